//! Translates changes into edits of an XML body.

use httpmut_recording::syntax::xml::escaped;
use httpmut_recording::{Edit, Kind, Value};

use super::change::{Change, as_text};

/// Only the changes of the operators that fit a body without types are made.
pub(super) fn edits(text: &[u8], value: Value, change: Change) -> Vec<Edit> {
    // The key span of a value is its whole element or attribute.
    let elements: Vec<_> = value.children().map(Value::key_span).collect();
    let remove = |span: &std::ops::Range<usize>| Edit::new(span.clone(), "");
    match change {
        Change::Remove | Change::Replace(_) if value.is(Kind::Array) => {
            elements.iter().map(remove).collect()
        }
        Change::Remove => vec![remove(&value.key_span())],
        Change::Replace(json) => vec![Edit::new(value.span(), escaped(&as_text(&json)))],
        Change::Drop(positions) => positions.iter().map(|&at| remove(&elements[at])).collect(),
        Change::Repeat(positions) => {
            let copies: Vec<_> = positions.iter().map(|&at| &text[elements[at].clone()]).collect();
            vec![Edit::new(value.span().end..value.span().end, copies.concat())]
        }
        Change::Move { from, to } => {
            let mut moved = elements.clone();
            let element = moved.remove(from);
            moved.insert(to, element);
            let changed = elements.into_iter().zip(moved).filter(|(old, new)| old != new);
            changed.map(|(old, new)| Edit::new(old, &text[new])).collect()
        }
        _ => Vec::new(),
    }
}
