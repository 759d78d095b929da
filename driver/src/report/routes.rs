//! What the tests of an API notice, by route and status.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use super::Results;
use super::wording::{WIDTH, counted, one_line, wrapped};
use crate::finding::field_name;
use crate::mask;
use crate::model::{ApiAspect, Route, TestName, UseState};

pub(super) const COLUMNS: [&str; 5] = ["ROUTE", "TESTS", "STATUS", "FIELDS", "NOT CHECKED"];
/// The most characters of a route's name that the summary's table shows.
const LONGEST_NAME: usize = 48;

/// One route with one status.
#[derive(Default, Serialize)]
pub(super) struct Row {
    endpoint: String,
    status: Option<u16>,
    tests: usize,
    /// Whether a test notices an error in place of a success, or a success in place of an error.
    outcome: Option<UseState>,
    /// Whether a test notices a new field.
    new_field: Option<UseState>,
    /// The names of the fields by their state.
    fields: BTreeMap<UseState, Vec<String>>,
}

impl Row {
    fn name(&self) -> String {
        Route { endpoint: self.endpoint.clone(), status: self.status }.to_string()
    }

    fn in_state(&self, state: UseState) -> &[String] {
        self.fields.get(&state).map_or(&[], Vec::as_slice)
    }

    /// A text for each of [`COLUMNS`]. The last names as many fields as fit in `room` characters.
    pub(super) fn cells(&self, room: usize) -> [String; 5] {
        let outcome = match self.outcome {
            Some(UseState::Checked) => "yes",
            Some(UseState::Unchecked) => "NO",
            Some(_) => "?",
            None => "-",
        };
        let fields = match self.fields.values().map(Vec::len).sum() {
            0 => "-".to_owned(),
            _ if self.fields.contains_key(&UseState::Undecided) => "?".to_owned(),
            all => format!("{}/{all}", self.in_state(UseState::Checked).len()),
        };
        let unchecked = self.in_state(UseState::Unchecked);
        let named = |count: usize| {
            let more = (count < unchecked.len()).then(|| format!("+{}", unchecked.len() - count));
            unchecked[..count].iter().cloned().chain(more).join(" ")
        };
        let fitting = (1..=unchecked.len()).map(named).take_while(|it| it.chars().count() <= room);
        let names = fitting.last().unwrap_or_else(|| named(unchecked.len().min(1)));
        [self.name(), self.tests.to_string(), outcome.to_owned(), fields, names]
    }
}

/// The worst first: those whose outcome no test notices, then the successes with the most unchecked fields.
pub(super) fn rows(results: &Results) -> Vec<Row> {
    let mut routes = BTreeMap::<&Route, (Row, BTreeSet<&TestName>)>::new();
    for (used, api) in results.uses.all.iter().filter_map(|used| Some((used, used.api.as_ref()?))) {
        let (row, tests) = routes.entry(&api.route).or_default();
        tests.extend(&used.tests);
        match &api.aspect {
            ApiAspect::Outcome => row.outcome = Some(used.state),
            ApiAspect::NewField => row.new_field = Some(used.state),
            ApiAspect::Field { path, .. } => {
                row.fields.entry(used.state).or_default().push(field_name(path));
            }
        }
    }
    let ranked = routes.into_iter().sorted_by_key(|(route, (row, _))| {
        let unchecked = row.in_state(UseState::Unchecked).len();
        (
            row.outcome != Some(UseState::Unchecked),
            unchecked == 0,
            route.is_error(),
            Reverse(unchecked),
        )
    });
    let named = |(route, (row, tests)): (&Route, (Row, BTreeSet<_>))| Row {
        endpoint: mask::text(&route.endpoint).into_owned(),
        status: route.status,
        tests: tests.len(),
        ..row
    };
    ranked.map(named).collect()
}

/// The summary's table, with at most so many rows.
pub(super) fn table(results: &Results, most: usize) -> Vec<String> {
    let all = rows(results);
    let (shown, rest) = all.split_at(all.len().min(most));
    let Some(longest) = shown.iter().map(|row| row.name().chars().count()).max() else {
        return Vec::new();
    };
    let width = longest.clamp(COLUMNS[0].len(), LONGEST_NAME);
    let line = |[name, tests, outcome, fields, names]: [String; 5]| {
        // The end of a route says more than its start.
        let (name, excess) = (one_line(&name), name.chars().count().saturating_sub(width));
        let name = match name.split_once(' ').filter(|_| excess > 0) {
            Some((method, rest)) => {
                format!("{method} ...{}", String::from_iter(rest.chars().skip(excess + 3)))
            }
            None => name,
        };
        format!("{name:width$}  {tests:>5}  {outcome:6}  {fields:>6}  {}", one_line(&names))
    };
    let head = line(COLUMNS.map(String::from));
    let room = WIDTH - (head.len() - COLUMNS[4].len());
    let mut lines = vec![String::new(), head];
    lines.extend(shown.iter().map(|row| line(row.cells(room)).trim_end().to_owned()));
    if !rest.is_empty() {
        let more = counted(rest.len(), "more route is", "more routes are");
        lines.push(format!("{more} in `httpmut-drive report --endpoint ''`."));
    }
    lines.push(String::new());
    lines
}

/// All that is known of the routes whose name has `text`.
pub(super) fn lines(results: &Results, text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for row in rows(results).iter().filter(|row| row.name().contains(text)) {
        lines.push(String::new());
        lines.push(format!("{}, in {}", row.name(), counted(row.tests, "test", "tests")));
        let others = [(row.outcome, "(the status)"), (row.new_field, "(a new field)")];
        for (state, label) in [
            (UseState::Checked, "  checked    "),
            (UseState::Unchecked, "  unchecked  "),
            (UseState::Undecided, "  undecided  "),
        ] {
            let others =
                others.iter().filter(|(own, _)| *own == Some(state)).map(|(_, name)| *name);
            let names = others.chain(row.in_state(state).iter().map(String::as_str)).join("  ");
            lines.extend(wrapped(label, &names).into_iter().filter(|_| !names.is_empty()));
        }
    }
    lines
}
