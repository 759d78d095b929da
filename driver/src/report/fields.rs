//! The fields of each endpoint by their state, as `report --endpoint` prints them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Results;
use super::wording::{WIDTH, count};
use crate::mask;
use crate::model::{FieldNo, UseState};
use crate::mutation::Part;

/// An endpoint's fields in one state.
#[derive(Default)]
struct Group {
    count: usize,
    /// Without those that an ancestor's name stands for.
    names: Vec<(u16, String)>,
}

type Endpoint = BTreeMap<UseState, Group>;

/// What reports call a field in this state.
pub(super) fn word(state: UseState) -> &'static str {
    match state {
        UseState::Checked | UseState::Weak => "pinned",
        UseState::Unchecked => "shape-only",
        UseState::Ignored | UseState::NeverPresent => "ignored",
        UseState::Undecided => "undecided",
    }
}

/// Every field of the endpoints whose name has `text`.
pub(super) fn lines(results: &Results, text: &str) -> Vec<String> {
    let endpoints = ranked(results);
    let named = endpoints.iter().filter(|(name, _)| name.contains(text));
    let lines: Vec<_> = named.flat_map(describe).collect();
    let none = || vec![String::new(), format!("No endpoint has {text:?} in its name.")];
    if lines.is_empty() { none() } else { lines }
}

/// The endpoints, those with the most unchecked fields first.
fn ranked<'a>(results: &Results<'a>) -> Vec<(&'a str, Endpoint)> {
    let mut endpoints: Vec<_> = group(results).into_iter().collect();
    let number = |endpoint: &Endpoint, state| endpoint.get(&state).map_or(0, |group| group.count);
    endpoints.sort_by_key(|it| {
        Reverse((number(&it.1, UseState::Unchecked), number(&it.1, UseState::Ignored)))
    });
    endpoints
}

fn group<'a>(results: &Results<'a>) -> BTreeMap<&'a str, Endpoint> {
    let (index, fields) = (results.verdicts.index, &results.uses.fields);
    let is_ignored = |field: FieldNo| fields.state(field) == Some(UseState::Ignored);
    let parent = |field: FieldNo| index.fields()[field.index()].parent;
    // Whether a field is ignored with all that is in it. Children come after their parent.
    let mut wholly: Vec<_> =
        (0..index.fields().len()).map(|at| is_ignored(FieldNo::new(at))).collect();
    let mut has_children = vec![false; wholly.len()];
    for at in (0..wholly.len()).rev() {
        if let Some(parent) = parent(FieldNo::new(at)) {
            wholly[parent.index()] &= wholly[at];
            has_children[parent.index()] = true;
        }
    }

    let mut endpoints = BTreeMap::<_, Endpoint>::new();
    for (field, state) in fields.decided() {
        let name = index.field_name(field);
        let group = endpoints.entry(name.endpoint).or_default().entry(state).or_default();
        group.count += 1;
        if parent(field).is_some_and(|parent| wholly[parent.index()]) {
            continue;
        }
        let label = match name.part {
            Part::Status => "status".to_owned(),
            _ if wholly[field.index()] && has_children[field.index()] => {
                format!("{}/**", name.path)
            }
            _ if name.path.is_empty() => "(root)".to_owned(),
            _ => name.path,
        };
        group.names.push((name.depth, mask::text(&label).into_owned()));
    }
    let groups = endpoints.values_mut().flat_map(|endpoint| endpoint.values_mut());
    groups.for_each(|group| group.names.sort_by_key(|name| name.0));
    endpoints
}

fn describe((name, endpoint): &(&str, Endpoint)) -> Vec<String> {
    const INDENT: usize = 20;
    let mut lines = vec![String::new(), mask::text(name).into_owned()];
    for (state, group) in endpoint {
        let mut line = format!("  {:10} {:>6}", word(*state), count(group.count).to_string());
        for (_, name) in &group.names {
            let used = line.chars().count();
            if used > INDENT && used + 2 + name.chars().count() > WIDTH {
                lines.push(std::mem::replace(&mut line, " ".repeat(INDENT - 1)));
            }
            line += &format!("  {name}");
        }
        lines.push(line);
    }
    lines
}
