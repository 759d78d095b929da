//! Decides whether an array is the list that a request fetched, or only a detail of the response.

use crate::mutation::{Kind, RecordingTarget, upwards};

/// The keys under which common API conventions wrap the list that was asked for.
const CONTENTS: &[&str] = &[
    "data", "items", "results", "records", "entries", "value", "values", "hits", "nodes", "edges",
    "docs", "rows", "objects", "content", "elements", "list",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The array is what the request asked for. Any test that makes the request should notice if
    /// the array is empty.
    Fetched,
    /// The array is some other top-level property. Only a test that checks its elements should
    /// notice if it is empty.
    Beside,
}

/// The role of the array at `place`. None if the array is too deep in the body to have either.
pub(crate) fn role(recording: &RecordingTarget, place: u32) -> Option<Role> {
    let places = recording.places();
    let array = places[place as usize];
    let Some(parent) = array.parent else { return Some(Role::Fetched) };
    if upwards(places, parent).any(|ancestor| places[ancestor as usize].kind == Kind::Array) {
        return None;
    }
    let has_wrapper_key = CONTENTS.contains(&recording.key(place).to_ascii_lowercase().as_str());
    let is_top_level = array.depth == 1;
    let (array_size, parent_size) = (array.end - place, places[parent as usize].end - parent);
    let is_most_of_body = is_top_level && 2 * array_size >= parent_size;
    if has_wrapper_key || is_most_of_body {
        Some(Role::Fetched)
    } else if is_top_level {
        Some(Role::Beside)
    } else {
        None
    }
}
