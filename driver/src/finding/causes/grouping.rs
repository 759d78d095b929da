//! Decides which findings one change would fix together.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::definitions::TestDefinitions;
use crate::finding::{Finding, Kind};
use crate::model::{CodeLine, Lookup, TargetNo, Use, Uses, Verdicts, similarity};
use crate::mutation::Part;

/// A missing key that is at least this similar to a present one looks like a misspelling of it.
const MISSPELLING: f64 = 0.8;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group {
    /// A key that looks misspelt is a cause by itself, wherever it is looked up.
    Misspelling { key: Arc<str> },
    /// A function that fetches further pages.
    Paging { file: Arc<str>, function: Arc<str> },
    /// The uses in one function, with findings of this kind. Unchecked and weak values go together.
    Function { kind: Kind, file: Arc<str>, function: Arc<str> },
    /// A function that reads a body although nothing in the client has read the status.
    StatusUnread { file: Arc<str>, function: Arc<str> },
    /// The tests of one file that compare a value with the recording itself.
    Echo { file: Arc<str> },
    /// The tests of one file, which mostly share their helpers and their habits. Where the file is not
    /// known, `holder` is one test.
    Tests { kind: Kind, holder: String, ignore_file: bool },
    /// The findings of this kind about one field, or one endpoint.
    Response { kind: Kind, name: String },
    /// The tests that check nothing in the body of an error.
    ErrorBodies,
    /// The recordings and exchanges that no test uses.
    Unused,
}

pub(super) fn looks_misspelt(used: &Use) -> bool {
    let pair = used.key.as_deref().zip(used.nearest.as_deref());
    pair.is_some_and(|(key, near)| similarity(key, near) >= MISSPELLING)
}

pub(super) struct Grouper<'a> {
    verdicts: &'a Verdicts<'a>,
    uses: &'a Uses,
    lookups: HashMap<TargetNo, Vec<&'a Lookup>>,
    definitions: TestDefinitions<'a>,
}

impl<'a> Grouper<'a> {
    pub(super) fn new(verdicts: &'a Verdicts<'a>, uses: &'a Uses) -> Self {
        let lookups = verdicts.lookups().into_group_map();
        Self { verdicts, uses, lookups, definitions: TestDefinitions::new(verdicts) }
    }

    /// The finding's group, and the line of code to show for it.
    pub(super) fn group_of(&self, finding: &Finding) -> (Group, Option<CodeLine>) {
        let used = finding.ties.about_use.map(|position| &self.uses.all[position]);
        if let Some((used, at)) = used.and_then(|used| Some((used, used.at.as_ref()?))) {
            let (file, function) = (at.file.clone(), at.function.clone());
            let group = match (finding.kind, &used.key) {
                (_, Some(key)) if looks_misspelt(used) => Group::Misspelling { key: key.clone() },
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
        if let Some(at) = &finding.ties.echo {
            return (Group::Echo { file: at.file.clone() }, Some(at.clone()));
        }
        if let Some(at) = self.reader_of_error_page(finding) {
            return (
                Group::StatusUnread { file: at.file.clone(), function: at.function.clone() },
                Some(at.clone()),
            );
        }
        let kind = finding.kind;
        match (kind, &finding.exact_test) {
            (Kind::Unused, _) => (Group::Unused, None),
            (_, Some(test)) if finding.ties.is_of_error && kind == Kind::NoValueChecked => {
                (Group::ErrorBodies, self.definitions.of(test))
            }
            (Kind::ShapeOnly, _) | (_, None) => {
                (Group::Response { kind, name: finding.endpoint.clone().unwrap_or_default() }, None)
            }
            (Kind::LinkIgnored, Some(test)) => {
                (Group::Response { kind, name: finding.field.clone() }, self.definitions.of(test))
            }
            (_, Some(test)) => {
                let at = self.definitions.of(test);
                let holder = at.as_ref().map_or(test.as_str(), |at| &at.file).to_owned();
                (Group::Tests { kind, holder, ignore_file: finding.ties.ignores_file }, at)
            }
        }
    }

    /// For an error that a test accepts: a line that reads the body, if no line reads the status.
    fn reader_of_error_page(&self, finding: &Finding) -> Option<&'a CodeLine> {
        let (index, mutant) =
            (self.verdicts.index, finding.mutant.filter(|_| finding.kind == Kind::ErrorAccepted)?);
        let (target, exchange) = (index.target_of(mutant), index.place(mutant).exchange);
        let is_of_response = |lookup: &&&Lookup| {
            lookup.test.as_deref().is_none_or(|test| {
                Some(&*crate::secrets::conceal(test)) == finding.exact_test.as_deref()
            }) && lookup
                .places
                .iter()
                .any(|place| index.target(target).places()[*place as usize].exchange == exchange)
        };
        let mut lookups = self.lookups.get(&target)?.iter().filter(is_of_response);
        if lookups.clone().any(|lookup| lookup.part == Part::Status) {
            return None;
        }
        lookups.find(|lookup| lookup.part == Part::Body).map(|lookup| &lookup.at)
    }
}
