//! Translates changes into edits of a body's text.

use std::collections::BTreeMap;

use httpmut_recording::syntax::form;
use httpmut_recording::syntax::strings::{Escapes, quoted};
use httpmut_recording::{Edit, Kind, Value};

use super::change::{Change, as_text};
use super::xml_edits;

/// The members that one array or object loses and gains. They are collected before any edit is
/// made, because which commas stay depends on all of them.
struct Members<'a> {
    container: Value<'a>,
    /// The removed members, by their indices in the body's tree.
    removed: Vec<u32>,
    appended: Vec<u8>,
}

/// Translates `changes` into sorted edits of the body's `text`. Each item is a value, its parent,
/// and the change to the value.
pub fn edits<'a>(
    text: &[u8],
    changes: impl IntoIterator<Item = (Value<'a>, Option<Value<'a>>, Change)>,
) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut containers = BTreeMap::new();
    let mut note = |container: Value<'a>, removed: &[u32], appended: Vec<u8>| {
        let new = || Members { container, removed: Vec::new(), appended: Vec::new() };
        let members = containers.entry(container.index()).or_insert_with(new);
        members.removed.extend(removed);
        members.appended.extend(appended);
    };
    for (value, parent, change) in changes {
        let span = value.span();
        let elements = || value.children().collect::<Vec<_>>();
        match change {
            change if value.is_xml() => edits.extend(xml_edits::edits(text, value, change)),
            Change::Replace(json) if value.is_url_encoded() => {
                edits.push(Edit::new(span, form::escaped(&as_text(&json))))
            }
            Change::Replace(json) => edits.push(Edit::new(span, json)),
            Change::Remove => note(parent.unwrap_or(value), &[value.index()], Vec::new()),
            Change::Rename(key) => {
                // An object may repeat a key, and then every occurrence must be renamed.
                for sibling in parent.into_iter().flat_map(Value::children) {
                    if sibling.exact_key() == value.exact_key() {
                        edits.push(Edit::new(sibling.key_span(), quoted(&key, Escapes::Json)));
                    }
                }
            }
            Change::Append(members) => note(value, &[], members),
            Change::Repeat(positions) => {
                let elements = elements();
                let copies: Vec<_> = positions.iter().map(|&at| elements[at].raw()).collect();
                note(value, &[], copies.join(&b','));
            }
            Change::Drop(positions) => {
                let elements = elements();
                let removed: Vec<_> = positions.iter().map(|&at| elements[at].index()).collect();
                note(value, &removed, Vec::new());
            }
            Change::Move { from, to } => {
                let run = &elements()[from.min(to)..=from.max(to)];
                let mut moved = run.to_vec();
                if from < to {
                    moved.rotate_left(1)
                } else {
                    moved.rotate_right(1)
                }
                edits.extend(
                    run.iter().zip(moved).map(|(old, new)| Edit::new(old.span(), new.raw())),
                );
            }
            Change::Truncate => {
                // The cut is made before a comma or bracket, so it splits no character or escape.
                let half = &text[span.start..span.start + span.len() / 2];
                let kept = half.iter().rposition(|byte| b",[{".contains(byte)).unwrap_or(0).max(1);
                edits.push(Edit::new(span.start + kept..text.len(), ""));
            }
            Change::Status(_)
            | Change::Header(_)
            | Change::HeaderName(_)
            | Change::Reply(_)
            | Change::Cut => {}
        }
    }
    for members in containers.into_values() {
        members.push_edits(&mut edits);
    }
    Edit::sort(&mut edits);
    edits
}

impl Members<'_> {
    fn has_last_comma(&self, end_of_members: usize) -> bool {
        let rest = &self.container.raw()[end_of_members - self.container.span().start..];
        rest.trim_ascii_start().starts_with(b",")
    }

    fn push_edits(mut self, edits: &mut Vec<Edit>) {
        self.removed.sort_unstable();
        let members: Vec<_> = self.container.children().collect();
        let is_listed = |member: &Value| self.removed.binary_search(&member.index()).is_ok();
        // If an object repeats a removed key, every occurrence must go, or a parser would use another.
        let keys: rustc_hash::FxHashSet<_> = match self.container.kind() {
            Kind::Object => {
                members.iter().copied().filter(is_listed).map(Value::exact_key).collect()
            }
            _ => Default::default(),
        };
        let is_removed = |member: &Value| {
            is_listed(member) || (!keys.is_empty() && keys.contains(&member.exact_key()))
        };
        let mut any_kept = false;
        for (position, member) in members.iter().enumerate() {
            if !is_removed(member) {
                any_kept = true;
                continue;
            }
            // A member goes with the comma before it or, if no earlier one stays, the comma after it.
            let own = member.entry_span();
            let span = match members.get(position + 1) {
                _ if any_kept => members[position - 1].span().end..own.end,
                Some(next) => own.start..next.entry_span().start,
                // JSON5 may have a comma after the last member too, which can't stay by itself.
                None if self.appended.is_empty() && self.has_last_comma(own.end) => {
                    own.start..self.container.span().end - 1
                }
                None => own,
            };
            edits.push(Edit::new(span, ""));
        }
        if !self.appended.is_empty() {
            let end =
                members.last().map_or(self.container.span().start + 1, |last| last.span().end);
            let comma: &[u8] = if any_kept { b"," } else { b"" };
            edits.push(Edit::new(end..end, [comma, &self.appended].concat()));
        }
    }
}
