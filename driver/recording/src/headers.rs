//! Reads headers from a recorder's document.

use std::ops::Range;

use super::edit::Edit;
use super::exchange::Header;
use super::slot::Slot;
use super::syntax::{Form, Kind, Value};

pub(super) fn header(name: &str, value: Value) -> Option<Header> {
    let text = value.text()?.into_owned();
    Some(Header { name: name.to_owned(), value: text, slots: vec![Slot::of(value)], removal: None })
}

/// Reads every layout that recorders use: a map from a name to a value or to several, or a list
/// of pairs, of objects with a name or key and its values, or of names and values in turn.
pub(super) fn headers(list: Value) -> Vec<Header> {
    let items: Vec<_> = list.children().collect();
    let is_flat = list.is(Kind::Array) && items.iter().all(|item| !item.kind().is_container());
    let width = if is_flat { 2 } else { 1 };
    let mut found = Vec::new();
    let mut merged = Vec::new();
    for (position, entry) in items.chunks_exact(width).enumerate() {
        let (first, last) = (entry[0], entry[width - 1]);
        let (name, values) = match first.kind() {
            _ if list.is(Kind::Object) => (Some(first.key()), Some(first)),
            Kind::Object => {
                let name = first.get("key").or(first.get("name")).and_then(Value::text);
                (name, first.get("value").or(first.get("values")))
            }
            Kind::Array => (first.children().next().and_then(Value::text), first.children().nth(1)),
            _ => (first.text(), Some(last)),
        };
        let (Some(name), Some(values)) = (name, values) else { continue };
        let start = found.len();
        match values.kind() {
            Kind::Object if name == "<<" => merged.extend(headers(values)),
            Kind::Array if name == "<<" => merged.extend(values.children().flat_map(headers)),
            Kind::Array => found.extend(values.children().filter_map(|value| header(&name, value))),
            _ => found.extend(header(&name, values)),
        }
        if let Some(header) = found.get_mut(start).filter(|header| header.is("location"))
            // A key that is written as a tagged list starts before its span.
            && (list.is(Kind::Array) || first.form() == Form::Json || first.key_span().len() <= name.len() + 2)
        {
            header.removal = Some(removal(list, &items, position * width..(position + 1) * width));
        }
    }
    merged.retain(|header: &Header| !found.iter().any(|own| own.name == header.name));
    found.extend(merged);
    found
}

/// A request's headers, as names and values.
pub(super) fn pairs(list: Option<Value>) -> Vec<(String, String)> {
    list.into_iter().flat_map(headers).map(|header| (header.name, header.value)).collect()
}

/// Takes a run of `items` out of their list or map, along with one separator.
fn removal(list: Value, items: &[Value], run: Range<usize>) -> Edit {
    let own = items[run.start].entry_span().start..items[run.end - 1].entry_span().end;
    match (run.start.checked_sub(1), items.get(run.end)) {
        (Some(before), _) => Edit::new(items[before].entry_span().end..own.end, ""),
        (None, Some(after)) => Edit::new(own.start..after.entry_span().start, ""),
        (None, None) => {
            let span = Slot::of_tree(list).span;
            let colon = if list.form() == Form::Block && span != list.span() { ": " } else { "" };
            Edit::new(span, format!("{colon}{}", if list.is(Kind::Array) { "[]" } else { "{}" }))
        }
    }
}
