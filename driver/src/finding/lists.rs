//! Tells the list that a request fetched from those that are only part of the answer.

use crate::mutation::{Kind, Subject};

/// What envelopes call their contents.
const CONTENTS: &[&str] = &[
    "data", "items", "results", "records", "entries", "value", "values", "hits", "nodes", "edges",
    "docs", "rows", "objects", "content", "elements", "list",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The answer itself: any test that fetches it should notice that it is empty.
    Fetched,
    /// A top-level property: only a test that checks its elements should.
    Beside,
}

/// The role of the array at a place. None for one that is deep in the answer.
pub(super) fn role(subject: &Subject, at: u32) -> Option<Role> {
    let places = subject.places();
    let list = places[at as usize];
    let Some(parent) = list.parent else { return Some(Role::Fetched) };
    let mut above = std::iter::successors(Some(parent), |it| places[*it as usize].parent);
    if above.any(|it| places[it as usize].kind == Kind::Array) {
        return None;
    }
    let is_named = CONTENTS.contains(&subject.key(at).to_ascii_lowercase().as_str());
    let is_most = list.depth == 1 && 2 * (list.end - at) >= places[parent as usize].end - parent;
    match is_named || is_most {
        true => Some(Role::Fetched),
        false => (list.depth == 1).then_some(Role::Beside),
    }
}
