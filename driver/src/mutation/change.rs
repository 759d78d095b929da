//! What an operator does, and the edits of a body's text that do it.

use std::collections::BTreeMap;

use crate::recording::syntax::strings::{Escapes, quoted};
use crate::recording::{Edit, Kind, Value};

/// New JSON is ASCII on one line, so that it suits any charset and any stream of lines.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    Status(u16),
    /// A header's new value; none to drop it.
    Header(Option<String>),
    /// Other JSON in the value's place.
    Replace(Vec<u8>),
    /// The property goes.
    Remove,
    /// The property gets another name.
    Rename(String),
    /// Elements or properties, with commas between, go at the end.
    Append(Vec<u8>),
    /// Copies of the elements at these positions go at the end.
    Repeat(Vec<usize>),
    /// The elements at these positions go.
    Drop(Vec<usize>),
    Move {
        from: usize,
        to: usize,
    },
    /// The body ends halfway through the value.
    Truncate,
}

impl Change {
    pub(super) fn string(text: impl AsRef<[u8]>) -> Self {
        Self::Replace(quoted(text, Escapes::Json))
    }

    pub(super) fn json(json: impl Into<Vec<u8>>) -> Self {
        Self::Replace(json.into())
    }
}

/// What one array or object loses and gains. Commas can be settled only once all of it is known.
struct Members<'a> {
    container: Value<'a>,
    /// Indices in the tree.
    removed: Vec<u32>,
    appended: Vec<u8>,
}

/// The sorted edits that make changes, each to a value with its parent, in the body's `text`.
pub(crate) fn edits<'a>(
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
            Change::Replace(json) => edits.push(Edit::new(span, json)),
            Change::Remove => note(parent.unwrap_or(value), &[value.index()], Vec::new()),
            Change::Rename(key) => {
                let namesakes = parent.into_iter().flat_map(Value::children);
                let namesakes = namesakes.filter(|other| other.exact_key() == value.exact_key());
                edits.extend(
                    namesakes.map(|one| Edit::new(one.key_span(), quoted(&key, Escapes::Json))),
                );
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
                // Just before a comma or a bracket, so that no character or escape is cut in two.
                let half = &text[span.start..span.start + span.len() / 2];
                let kept = half.iter().rposition(|byte| b",[{".contains(byte)).unwrap_or(0).max(1);
                edits.push(Edit::new(span.start + kept..text.len(), ""));
            }
            Change::Status(_) | Change::Header(_) => {}
        }
    }
    for members in containers.into_values() {
        members.settle(&mut edits);
    }
    Edit::sort(&mut edits);
    edits
}

impl Members<'_> {
    fn settle(mut self, edits: &mut Vec<Edit>) {
        self.removed.sort_unstable();
        let members: Vec<_> = self.container.children().collect();
        let is_named = |member: &Value| self.removed.binary_search(&member.index()).is_ok();
        // An earlier property of the same name would take the place of the one removed.
        let keys: rustc_hash::FxHashSet<_> = match self.container.kind() {
            Kind::Object => {
                members.iter().copied().filter(is_named).map(Value::exact_key).collect()
            }
            _ => Default::default(),
        };
        let goes = |member: &Value| {
            is_named(member) || (!keys.is_empty() && keys.contains(&member.exact_key()))
        };
        let mut any_kept = false;
        for (position, member) in members.iter().enumerate() {
            let own = member.entry_span();
            let span = match members.get(position + 1) {
                _ if !goes(member) => {
                    any_kept = true;
                    continue;
                }
                _ if any_kept => members[position - 1].span().end..own.end,
                Some(next) => own.start..next.entry_span().start,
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
