//! Finds the line and column at which a part of a response is written.

use super::slot::Style;
use super::syntax::json;
use super::{Body, Recording};

/// A point in a recording's main file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    /// In bytes, from 0.
    pub offset: u32,
}

/// A part of one response.
#[derive(Clone, Copy, Debug)]
pub enum Spot {
    Status,
    /// By its index in the exchange's headers.
    Header(usize),
    /// By its index in the body's tree.
    Value(u32),
}

impl Recording {
    /// The positions of many spots, which come grouped by exchange, in one pass over the file.
    /// A value in an encoded body, or in another file, has the position of the body.
    pub fn positions(&self, spots: impl Iterator<Item = (usize, Spot)>) -> Vec<Position> {
        let mut values = (usize::MAX, Vec::new());
        let offset = |(index, spot): (usize, Spot)| {
            let exchange = &self.exchanges[index];
            self.original_offset(match spot {
                Spot::Status => exchange.status_slots[0].0.span.start,
                Spot::Header(header) => exchange.headers[header].slots[0].span.start,
                Spot::Value(value) => {
                    if values.0 != index {
                        values = (index, exchange.body().map(value_offsets).unwrap_or_default());
                    }
                    values.1[value as usize]
                }
            })
        };
        let mut order: Vec<_> = spots.map(offset).zip(0..).collect();
        order.sort_unstable();
        let text = self.original_text();
        let mut positions = vec![Position::default(); order.len()];
        let (mut line, mut column, mut reached) = (1, 1, json::after_bom(text));
        for (offset, index) in order {
            for at in reached..offset.min(text.len()) {
                match text[at] {
                    b'\r' if text.get(at + 1) == Some(&b'\n') => {}
                    b'\n' | b'\r' => (line, column) = (line + 1, 1),
                    0x80..0xC0 => {}
                    _ => column += 1,
                }
            }
            reached = reached.max(offset);
            positions[index] = Position { line, column, offset: offset as u32 };
        }
        positions
    }

    pub(super) fn line_of(&self, offset: usize) -> usize {
        let text = self.original_text().trim_ascii_end();
        let before = &text[..self.original_offset(offset).min(text.len())];
        let ending = if text.contains(&b'\n') { b'\n' } else { b'\r' };
        memchr::memchr_iter(ending, before).count() + 1
    }

    fn original_text(&self) -> &[u8] {
        if self.layers.is_empty() { &self.files[0].bytes } else { &self.text }
    }

    /// Where an offset was before aliases were spelt out. What is inside one is at the alias.
    fn original_offset(&self, offset: usize) -> usize {
        self.spelt_out.iter().rev().fold(offset, |mut offset, edits| {
            for edit in edits {
                if offset < edit.span.start + edit.text.len() {
                    return offset.min(edit.span.start);
                }
                offset = offset + edit.span.len() - edit.text.len();
            }
            offset
        })
    }
}

/// Where each of the body's values starts in the main file.
fn value_offsets(body: &Body) -> Vec<usize> {
    let starts = (0..body.value_count() as u32).map(|index| body.value(index).span().start);
    let slot = &body.slot;
    let exact = match slot.style {
        _ if body.file > 0 || !body.layers.is_empty() => None,
        Style::Raw | Style::JsonTree => Some(starts.map(|start| slot.span.start + start).collect()),
        _ if body.framing.is_untyped() => None,
        Style::JsonString | Style::JsonStringWithoutBraces | Style::YamlString => {
            align(body, starts)
        }
        _ => None,
    };
    exact.unwrap_or_else(|| vec![body.mention; body.value_count()])
}

/// Escaping and line folding leave JSON's punctuation alone, so a value that follows the text's
/// n-th mark also follows the literal's n-th mark.
fn align(body: &Body, starts: impl Iterator<Item = usize>) -> Option<Vec<usize>> {
    let marks = |text: &[u8]| -> Vec<usize> {
        (0..text.len()).filter(|&at| b"{}[],:".contains(&text[at])).collect()
    };
    let literal = &body.source[body.slot.span.clone()];
    let (in_text, in_literal) = (marks(body.text()), marks(literal));
    let find = |start: usize| {
        let passed = in_text.partition_point(|&mark| mark < start);
        if in_text.get(passed) == Some(&start) {
            return body.slot.span.start + in_literal[passed];
        }
        let mut at = passed.checked_sub(1).map_or(0, |last| in_literal[last] + 1);
        loop {
            at += match literal[at..] {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => 1,
                [b'\\', b'n' | b'r' | b't' | b' ' | b'\r' | b'\n', ..] => 2,
                _ => return body.slot.span.start + at,
            };
        }
    };
    (in_text.len() == in_literal.len()).then(|| starts.map(find).collect())
}
