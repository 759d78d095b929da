//! Decides which findings one change would fix together.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::definitions::TestDefinitions;
use crate::finding::{Finding, Kind};
use crate::model::{Bug, CodeLine, Route, Uses, Variation, Verdicts};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group {
    /// The bugs with the variations of one family. `holder` is the key, the function or the file that they
    /// have in common, and is empty where one habit of the whole client is behind them.
    Bugs { family: Variation, holder: String },
    /// A key that looks misspelt is a cause by itself, wherever it is looked up.
    Misspelling { key: Arc<str> },
    /// A function that fetches further pages.
    Paging { file: Arc<str>, function: Arc<str> },
    /// The uses in one function, with findings of this kind. Unchecked and weak values go together.
    Function { kind: Kind, file: Arc<str>, function: Arc<str> },
    /// The tests of one file that compare a value with the recording itself.
    Echo { file: Arc<str> },
    /// The tests of one file, which mostly share their helpers and their habits. Where the file is not
    /// known, `holder` is one test.
    Tests { kind: Kind, holder: String, ignore_file: bool },
    /// The findings of this kind about one field, or one endpoint.
    Response { kind: Kind, name: String },
    /// The findings of this kind about the outcome of an API's route, or else about its fields.
    Route { kind: Kind, route: Route, is_of_outcome: bool },
    /// The routes whose tests would not notice a new field.
    NewFields,
    /// The operations of the specification that no test calls, or the statuses that no test gets.
    Untested { are_statuses: bool },
    /// The tests that check nothing in the body of an error.
    ErrorBodies,
    /// The recordings and exchanges that no test uses.
    Unused,
}

pub(super) struct Grouper<'a> {
    uses: &'a Uses,
    /// For each function that takes keys for granted, the key among them that most functions take for granted.
    leading_keys: HashMap<String, String>,
    definitions: TestDefinitions<'a>,
}

impl<'a> Grouper<'a> {
    pub(super) fn new(verdicts: &'a Verdicts<'a>, uses: &'a Uses, findings: &[Finding]) -> Self {
        let bugs = findings.iter().filter_map(Finding::bug).filter(|bug| bug.variation.is_of_key());
        let pairs = Vec::from_iter(
            bugs.map(|bug| (function_of(bug), bug.key.as_deref().unwrap_or_default().to_owned())),
        );
        let counts = pairs.iter().unique().map(|(_, key)| key.clone()).counts();
        let leading_keys =
            pairs.into_iter().into_grouping_map().max_by_key(|_, key| (counts[key], key.clone()));
        Self { uses, leading_keys, definitions: TestDefinitions::new(verdicts) }
    }

    /// The finding's group, and the line of code to show for it.
    pub(super) fn group_of(&self, finding: &Finding) -> (Group, Option<CodeLine>) {
        if let Some(bug) = finding.bug() {
            return (self.group_of_bug(bug), Some(bug.at.clone()));
        }
        let used = finding.ties.about_use.map(|position| &self.uses.all[position]);
        if let Some((used, at)) = used.and_then(|used| Some((used, used.at.as_ref()?))) {
            let (file, function) = (at.file.clone(), at.function.clone());
            let group = match (finding.kind, &used.key) {
                (_, Some(key)) if used.looks_misspelt() => Group::Misspelling { key: key.clone() },
                (Kind::Unchecked | Kind::ShapeOnly, _) if used.is_paging() => {
                    Group::Paging { file, function }
                }
                (Kind::Weak | Kind::ShapeOnly, _) => {
                    Group::Function { kind: Kind::Unchecked, file, function }
                }
                (kind, _) => Group::Function { kind, file, function },
            };
            return (group, Some(at.clone()));
        }
        let (kind, request_line) = (finding.kind, finding.ties.request_line.clone());
        match (kind, finding.ties.route.clone()) {
            (Kind::Untested, _) => {
                return (Group::Untested { are_statuses: finding.part.is_some() }, None);
            }
            (Kind::NewFieldAccepted, _) => return (Group::NewFields, request_line),
            (Kind::ErrorAccepted | Kind::Unchecked, Some(route)) => {
                let is_of_outcome = used.is_none_or(|used| !used.is_counted());
                return (Group::Route { kind, route, is_of_outcome }, request_line);
            }
            _ => {}
        }
        if let Some(at) = &finding.ties.echo {
            return (Group::Echo { file: at.file.clone() }, Some(at.clone()));
        }
        let line_of = |test| request_line.clone().or_else(|| self.definitions.of(test));
        match (kind, &finding.exact_test) {
            (Kind::Unused, _) => (Group::Unused, None),
            (_, Some(test)) if finding.ties.is_of_error && kind == Kind::NoValueChecked => {
                (Group::ErrorBodies, line_of(test))
            }
            (Kind::ShapeOnly, _) | (_, None) => {
                (Group::Response { kind, name: finding.endpoint.clone().unwrap_or_default() }, None)
            }
            (Kind::LinkIgnored, Some(test)) => {
                (Group::Response { kind, name: finding.field.clone() }, self.definitions.of(test))
            }
            (_, Some(test)) => {
                let at = line_of(test);
                let holder = at.as_ref().map_or(test.as_str(), |at| &at.file).to_owned();
                (Group::Tests { kind, holder, ignore_file: finding.ties.ignores_file }, at)
            }
        }
    }

    fn group_of_bug(&self, bug: &Bug) -> Group {
        let holder = match bug.variation.family() {
            // One key may be null in many classes, and one class may take many keys for granted.
            Variation::Null => self.leading_keys[&function_of(bug)].clone(),
            // A line that must check the status needs another fix than a line that handles an error badly.
            Variation::GatewayPage if bug.status_ignored.is_some() => {
                format!("{} unchecked", bug.at.file)
            }
            Variation::GatewayPage | Variation::NoContent => bug.at.file.to_string(),
            _ => String::new(),
        };
        Group::Bugs { family: bug.variation.family(), holder }
    }
}

fn function_of(bug: &Bug) -> String {
    format!("{} {}", bug.at.file, bug.at.function)
}
