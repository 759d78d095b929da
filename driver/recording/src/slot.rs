//! Where a value is written in a file, and how to write another there.

use std::ops::Range;

use anyhow::{Result, anyhow};

use super::edit::Edit;
use super::syntax::json::{self, Syntax};
use super::syntax::render::{Dialect, render};
use super::syntax::strings::{self, Escapes, quoted};
use super::syntax::{Form, Kind, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Style {
    /// Bytes as they are.
    #[default]
    Raw,
    /// JSON inside a JSON document.
    JsonTree,
    /// A number in JSON or YAML. Other text is put in quotes.
    Number,
    JsonString,
    /// A JSON string for a reader that finds records by counting braces, even those in strings.
    JsonStringWithoutBraces,
    YamlString,
    YamlBinary,
    /// JSON as YAML values. The span starts at the key's colon.
    YamlTree,
    /// A number under a key that a non-empty JSON object lacks so far.
    NewProperty(&'static str),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Slot {
    pub(super) span: Range<usize>,
    pub(super) style: Style,
}

impl Slot {
    /// Where a scalar is.
    pub(super) fn of(value: Value) -> Self {
        let style = match value.form() {
            _ if value.is(Kind::Number) => Style::Number,
            Form::Json => Style::JsonString,
            Form::Binary => Style::YamlBinary,
            _ => Style::YamlString,
        };
        Self { span: value.span(), style }
    }

    /// Where a value of any type is, to be replaced by JSON text.
    pub(super) fn of_tree(value: Value) -> Self {
        match value.form() {
            Form::Json => Self { span: value.span(), style: Style::JsonTree },
            // Brackets can't take the place of a list that is not indented under its key.
            Form::Block
                if !value.key_span().is_empty() && value.entry_span().end == value.span().end =>
            {
                Self { span: value.key_span().end..value.span().end, style: Style::YamlTree }
            }
            _ => Self { span: value.span(), style: Style::YamlTree },
        }
    }

    pub(super) fn raw(span: Range<usize>) -> Self {
        Self { span, style: Style::Raw }
    }

    pub(super) fn write(&self, source: &[u8], value: &[u8]) -> Result<Edit> {
        let text = match self.style {
            Style::Raw | Style::JsonTree => value.to_vec(),
            Style::Number
                if matches!(value, [b'1'..=b'9', ..] | [b'0'])
                    && value.iter().all(u8::is_ascii_digit) =>
            {
                value.to_vec()
            }
            Style::Number | Style::JsonString => quoted(value, Escapes::Json),
            Style::JsonStringWithoutBraces => {
                let literal = String::from_utf8(quoted(value, Escapes::Json))?;
                literal.replace('{', "\\u007b").replace('}', "\\u007d").into_bytes()
            }
            Style::YamlString => quoted(value, Escapes::Yaml),
            Style::YamlBinary => quoted(strings::to_base64(value), Escapes::Few),
            Style::YamlTree => {
                let tree =
                    json::parse(value, Syntax::Strict).map_err(|flaw| anyhow!(flaw.cause))?;
                let has_colon = source[self.span.clone()].trim_ascii_start().starts_with(b":");
                let mut text = if has_colon { b": ".to_vec() } else { Vec::new() };
                render(tree.value(value, 0), Dialect::Yaml, &mut text);
                text
            }
            Style::NewProperty(key) => {
                [&quoted(key, Escapes::Few), &b": "[..], value, b","].concat()
            }
        };
        Ok(Edit::new(self.span.clone(), text))
    }

    /// Turns sorted edits of the slot's value into edits of `source` that leave the rest of the
    /// value spelt as it is. None where the value must be written whole.
    pub(super) fn carry(&self, source: &[u8], edits: &[Edit]) -> Option<Vec<Edit>> {
        let start = self.span.start;
        match self.style {
            Style::Raw | Style::JsonTree => {
                let moved = |edit: &Edit| {
                    Edit::new(start + edit.span.start..start + edit.span.end, edit.text.clone())
                };
                Some(edits.iter().map(moved).collect())
            }
            Style::JsonString if source[start] == b'"' => {
                let mut cursor = Literal { source, at: start + 1, decoded: 0, scratch: Vec::new() };
                let carried = |edit: &Edit| {
                    let mut text = Vec::with_capacity(edit.text.len() + 4);
                    strings::escape(&edit.text, Escapes::Json, &mut text);
                    Edit::new(cursor.find(edit.span.start)..cursor.find(edit.span.end), text)
                };
                Some(edits.iter().map(carried).collect())
            }
            _ => None,
        }
    }
}

/// Walks forward through a JSON string, in step with its decoded text.
struct Literal<'a> {
    source: &'a [u8],
    at: usize,
    decoded: usize,
    scratch: Vec<u8>,
}

impl Literal<'_> {
    fn find(&mut self, decoded: usize) -> usize {
        while self.decoded < decoded {
            let ahead = &self.source[self.at..self.at + decoded - self.decoded];
            let plain = memchr::memchr(b'\\', ahead).unwrap_or(ahead.len());
            self.at += plain;
            self.decoded += plain;
            if plain < ahead.len() {
                self.scratch.clear();
                self.at += strings::unescape(&self.source[self.at..], &mut self.scratch);
                self.decoded += self.scratch.len();
            }
        }
        self.at
    }
}
