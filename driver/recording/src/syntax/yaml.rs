//! YAML into a tree of spans.

use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, Span, StructureStyle, Tag};
use rustc_hash::FxHashMap;

use super::tree::{Form, Kind, Tree};
use super::{Flaw, MAX_DEPTH, number};

/// How many values aliases may stand for. Without a limit, a few lines can stand for billions.
const MAX_ALIASED: u64 = 10_000_000;

/// Reads every document as a root.
pub fn parse(source: &[u8]) -> Result<Tree, Flaw> {
    let text = std::str::from_utf8(source).map_err(|error| {
        Flaw::at(error.valid_up_to(), "the text is not UTF-8; save the file as UTF-8")
    })?;
    let options = granit_parser::options! {
        block_scalar_eof_without_line_feed: true,
        emit_comments: false,
        flow_nesting_limit: MAX_DEPTH + 1,
        block_nesting_limit: MAX_DEPTH + 1,
    };
    let mut builder = Builder { source, ..Builder::default() };
    for item in Parser::new_from_str_with_options(text, options) {
        let (event, span) = item
            .map_err(|error| Flaw::at(error.marker().byte_offset().unwrap_or(0), error.info()))?;
        builder.take(event, span)?;
    }
    Ok(builder.tree)
}

/// How large a node is once its aliases are followed.
#[derive(Clone, Copy, Default)]
struct Bulk {
    values: u64,
    height: usize,
}

/// A collection whose end has not come yet.
struct Open {
    index: usize,
    anchor: usize,
    bulk: Bulk,
    key: Option<(Range<usize>, String)>,
}

#[derive(Default)]
struct Builder<'a> {
    source: &'a [u8],
    tree: Tree,
    open: Vec<Open>,
    anchors: FxHashMap<usize, (u32, Bulk)>,
    aliased: u64,
    /// The start and the text of a key that is written as a list, until that list ends.
    key_in_list: Option<(Range<usize>, String)>,
    /// Where the last token that was seen ends.
    reached: usize,
}

impl Builder<'_> {
    fn take(&mut self, event: Event, span: Span) -> Result<(), Flaw> {
        let mut range = span.byte_range().unwrap_or(self.reached..self.reached);
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                if style.is_literal() || style.is_folded() {
                    range = self.block_scalar(range.end);
                } else if style.is_omitted() {
                    range = self.omitted();
                }
                self.reached = range.end;
                if let Some((_, text)) = &mut self.key_in_list {
                    text.push_str(&value);
                    return Ok(());
                }
                if let Some(key) = self.awaited_key() {
                    let tag_start = span.tag_start().and_then(|start| start.byte_offset());
                    *key = Some((tag_start.unwrap_or(range.start)..range.end, value.into_owned()));
                    return Ok(());
                }
                let (kind, form) = resolve(&value, style, tag.as_deref());
                let index = self.push(range, kind, form, tag.as_deref())?;
                if !style.is_omitted() {
                    self.tree.decoded[index].text = value.into_owned();
                }
                self.finish(index, anchor_id, Bulk { values: 1, height: 0 });
            }
            Event::Alias { anchor_id, .. } => self.alias(range, anchor_id)?,
            // PyYAML writes a key of a subclass of `str`, such as aiohttp's, as a tagged list of its text.
            Event::SequenceStart { tag: Some(_), .. } if self.awaited_key().is_some() => {
                self.key_in_list = Some((range, String::new()));
            }
            Event::SequenceEnd { .. } if self.key_in_list.is_some() => {
                let (key, end) = (self.key_in_list.take(), self.reached);
                if let Some(awaited) = self.awaited_key() {
                    *awaited = key.map(|(span, text)| (span.start..end.max(span.start), text));
                }
            }
            Event::SequenceStart { style, anchor_id, tag, .. } => {
                self.begin(range, Kind::Array, style, anchor_id, tag.as_deref())?;
            }
            Event::MappingStart { style, anchor_id, tag, .. } => {
                self.begin(range, Kind::Object, style, anchor_id, tag.as_deref())?;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(range),
            _ => {}
        }
        Ok(())
    }

    fn awaited_key(&mut self) -> Option<&mut Option<(Range<usize>, String)>> {
        let open = self.open.last_mut()?;
        (self.tree.nodes[open.index].kind == Kind::Object && open.key.is_none())
            .then_some(&mut open.key)
    }

    /// The parser's span leaves out the `|` or `>` line, and runs on into the next line's indent.
    fn block_scalar(&self, end: usize) -> Range<usize> {
        let mut start = self.reached;
        let until = |from: usize, stop: fn(&u8) -> bool| {
            self.source[from..].iter().position(stop).map_or(self.source.len(), |at| from + at)
        };
        loop {
            start = match self.source.get(start) {
                None | Some(b'|' | b'>') => break,
                Some(b'#') => until(start, |byte| matches!(byte, b'\n' | b'\r')),
                Some(b'!' | b'&') => until(start, u8::is_ascii_whitespace),
                Some(_) => start + 1,
            };
        }
        let end = end.max(until(start, u8::is_ascii_whitespace));
        start..start + self.source[start..end].trim_ascii_end().len()
    }

    /// An empty span after the `:` or `-` that has no value.
    fn omitted(&self) -> Range<usize> {
        let rest = &self.source[self.reached..];
        let end = match rest.trim_ascii_start() {
            [b':' | b'-', after @ ..] => self.source.len() - after.len(),
            _ => self.reached,
        };
        end..end
    }

    fn push(
        &mut self,
        range: Range<usize>,
        kind: Kind,
        form: Form,
        tag: Option<&Tag>,
    ) -> Result<usize, Flaw> {
        if self.awaited_key().is_some() {
            return Err(Flaw::at(range.start, "a key is not plain text"));
        }
        let key = self.open.last_mut().and_then(|open| open.key.take());
        let (key_span, key) = key.unwrap_or((range.start..range.start, String::new()));
        let index = self.tree.open(form, kind, (&key, key_span), range);
        self.tree.decoded[index].tag = tag.map(Tag::original);
        Ok(index)
    }

    fn begin(
        &mut self,
        range: Range<usize>,
        kind: Kind,
        style: StructureStyle,
        anchor: usize,
        tag: Option<&Tag>,
    ) -> Result<(), Flaw> {
        if self.open.len() == MAX_DEPTH {
            return Err(Flaw::too_deep(range.start));
        }
        let form = if style == StructureStyle::Flow { Form::Flow } else { Form::Block };
        let index = self.push(range, kind, form, tag)?;
        self.open.push(Open { index, anchor, bulk: Bulk { values: 1, height: 1 }, key: None });
        Ok(())
    }

    fn end(&mut self, range: Range<usize>) {
        let Some(open) = self.open.pop() else { return };
        let next = self.tree.nodes.len() as u32;
        let node = &mut self.tree.nodes[open.index];
        // The event's span may run on over a comment, and is empty for a pair without braces.
        let closed = !range.is_empty() && matches!(self.source[range.start], b']' | b'}');
        if node.form == Form::Flow && closed {
            self.reached = range.start + 1;
        }
        (node.end, node.next) = ((self.reached as u32).max(node.start), next);
        self.finish(open.index, open.anchor, open.bulk);
    }

    fn alias(&mut self, range: Range<usize>, anchor: usize) -> Result<(), Flaw> {
        let Some(&(target, bulk)) = self.anchors.get(&anchor) else {
            return Err(Flaw::at(range.start, "an alias refers to a key, or to a value around it"));
        };
        self.aliased += bulk.values;
        if self.aliased > MAX_ALIASED {
            let cause = format!("aliases stand for more than the limit of {MAX_ALIASED} values");
            return Err(Flaw::limit(range.start, cause));
        }
        if self.open.len() + bulk.height > MAX_DEPTH {
            return Err(Flaw::too_deep(range.start));
        }
        self.reached = range.end;
        let index = self.push(range, self.tree.nodes[target as usize].kind, Form::Alias, None)?;
        self.tree.decoded[index].target = target;
        self.finish(index, 0, bulk);
        Ok(())
    }

    fn finish(&mut self, index: usize, anchor: usize, bulk: Bulk) {
        if anchor != 0 {
            self.anchors.insert(anchor, (index as u32, bulk));
        }
        if let Some(parent) = self.open.last_mut() {
            parent.bulk.values += bulk.values;
            parent.bulk.height = parent.bulk.height.max(bulk.height + 1);
        }
    }
}

fn resolve(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> (Kind, Form) {
    let suffix = tag.map_or("", Tag::suffix);
    if suffix == "binary" {
        return (Kind::String, Form::Binary);
    }
    if !style.is_plain() {
        return (Kind::String, Form::Quoted);
    }
    let kind = match text {
        _ if style.is_omitted() => Kind::Null,
        _ if suffix.ends_with("str") || suffix.ends_with("unicode") => Kind::String,
        "~" | "null" | "Null" | "NULL" => Kind::Null,
        "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Kind::Bool,
        // To PyYAML an exponent without a decimal point, as in a hash like 12e45, is text.
        _ if text.contains(['e', 'E']) && !text.contains('.') => Kind::String,
        _ if number::number_length(text.as_bytes()) == Some(text.len()) => Kind::Number,
        _ => Kind::String,
    };
    (kind, Form::Plain)
}
