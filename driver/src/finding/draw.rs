//! Derives the findings from a run's verdicts and evidence.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::value::RawValue;

use super::advice;
use super::{Finding, Kind, rank, replay};
use crate::execute::assertion_style;
use crate::journal::Manifest;
use crate::links::{Link, links};
use crate::mask;
use crate::model::{
    Acceptance, CheckKind, Evidence, FieldNo, MutantNo, TargetNo, TestName, Verdicts, unchecked,
};
use crate::mutation::{self, Mutant, Part, RecordingTarget, Target};

/// Every finding, ranked. `shape_only` are the fields that the code needs and no test checks.
pub(crate) fn findings(
    manifest: &Manifest,
    verdicts: &Verdicts,
    shape_only: impl Iterator<Item = FieldNo>,
) -> Vec<Finding> {
    let index = verdicts.index;
    let links = index.targets().map(|_| OnceCell::new()).collect();
    let builder = Builder { manifest, verdicts, links };
    let mut findings = Vec::new();

    for (number, acceptance) in distinct_acceptances(verdicts) {
        findings.extend(builder.acceptance(number, acceptance));
    }

    let readers = readers(verdicts);
    let is_elsewhere = unchecked::is_also_elsewhere(index);
    for mutant in unchecked::examples(verdicts, shape_only.filter(|field| !is_elsewhere(*field))) {
        let readers = readers.get(&index.target_of(mutant)).copied().unwrap_or_default();
        findings.push(builder.shape_only(mutant, readers));
    }

    for &(number, exchange) in &verdicts.unreached {
        // A captured response that is not played again is no file for the user to delete.
        if let Target::Recording(recording) = index.target(number)
            && recording.recording().owner().is_none()
        {
            findings.push(unused(recording, exchange));
        }
    }
    rank::ranked(findings)
}

/// The tests that read each recording.
fn readers<'a>(verdicts: &'a Verdicts) -> FxHashMap<TargetNo, &'a [TestName]> {
    let mut readers = FxHashMap::default();
    for (number, evidence) in &verdicts.evidence {
        if let Evidence::Readers(tests) = evidence {
            readers.insert(*number, tests.as_slice());
        }
    }
    readers
}

/// The changes that tests accepted, with only one for each kind of change, test and field.
///
/// The evidence is sorted, and the last of each group is kept. That is the last exchange, which is
/// most likely what the test is about, and a 5xx rather than a 4xx, which is the clearer error.
fn distinct_acceptances<'a>(verdicts: &'a Verdicts) -> Vec<(TargetNo, &'a Acceptance)> {
    let mut distinct = BTreeMap::new();
    for (number, evidence) in &verdicts.evidence {
        let Evidence::Accepted(acceptance) = evidence else { continue };
        let place = verdicts.index.target(*number).places()[acceptance.place as usize];
        if verdicts.unreached.contains(&(*number, Some(place.exchange))) {
            continue;
        }
        // A pool changes every field, so its acceptance is not about any one of them.
        let field = acceptance.pool.is_none().then_some(place.field);
        distinct.insert((acceptance.kind, &acceptance.test, field), (*number, acceptance));
    }
    let mut distinct: Vec<_> = distinct.into_values().collect();
    distinct.sort_by_key(|&(number, acceptance)| (number, acceptance.place, acceptance));
    distinct
}

/// Builds the findings that are about a mutant.
struct Builder<'a> {
    manifest: &'a Manifest,
    verdicts: &'a Verdicts<'a>,
    /// The links in each recording, found when a finding first needs them.
    links: Vec<OnceCell<Vec<Link>>>,
}

impl Builder<'_> {
    /// None if this program lacks the user's operator that made the change.
    fn acceptance(&self, number: TargetNo, accepted: &Acceptance) -> Option<Finding> {
        let index = self.verdicts.index;
        let recording = index.recording(number);
        let operator = index.rules.operator_with_code(&accepted.operator)?;
        let mutant = Mutant { place: accepted.place, operator };
        let mut finding =
            self.about(Kind::of(accepted.kind), recording, mutant, Some(&accepted.test));
        finding.mutant = index.number_of(number, mutant);
        let path = finding.path.clone().unwrap_or_default();
        let shown = |json: &Option<Box<RawValue>>| {
            json.as_ref().map_or(String::new(), |json| json.get().to_owned())
        };
        finding.message = match accepted.kind {
            CheckKind::Empty if path.is_empty() => {
                "Passes when the list it fetched is empty.".into()
            }
            CheckKind::Empty => format!("Passes when the list {path} is empty."),
            CheckKind::Error => {
                let (before, after) = (shown(&finding.before), shown(&finding.after));
                format!("Passes when the status {before} becomes {after}.")
            }
            CheckKind::Values => "Passes with every value in its responses changed.".into(),
            CheckKind::Link => {
                let links = self.links[number.index()].get_or_init(|| links(recording));
                let link = links.iter().find(|link| link.place == accepted.place)?;
                let later = recording.exchanges()[link.exchange as usize].endpoint();
                let (later, usage) = (mask::text(later), link.usage.to_string());
                finding.suggestion = format!(
                    "match or assert the {} of {later}, and take the value from the response",
                    mask::text(&usage)
                );
                format!(
                    "Passes when {path} changes, though {later} carries it: the client hard-codes \
                     it, or the replay matches too loosely."
                )
            }
        };

        let id = accepted.pool.unwrap_or_else(|| recording.id(mutant));
        let is_one_file =
            accepted.pool.is_none_or(|id| id == Target::pool_id([index.target(number)]));
        let file = is_one_file.then_some(finding.file.as_str());
        // The replay must pass, so it runs this test alone if another may fail on the change.
        let is_killed =
            finding.mutant.is_some_and(|mutant| self.verdicts.kills().contains_key(&mutant));
        let test = (accepted.contested || is_killed).then_some(&*accepted.test);
        finding.replay = Some(replay::command(self.manifest, id, file, test));
        finding.id = Some(id);
        if accepted.pool.is_some() {
            finding.field = "every value".to_owned();
        }
        Some(finding)
    }

    fn shape_only(&self, number: MutantNo, readers: &[TestName]) -> Finding {
        let index = self.verdicts.index;
        let (recording, mutant) = (index.recording(index.target_of(number)), index.mutant(number));
        let test = match readers {
            [only] => Some(only),
            _ => None,
        };
        let finding = self.about(Kind::ShapeOnly, recording, mutant, test);
        let path = mask::text(&recording.folded_path(mutant.place)).into_owned();
        let name = if path.is_empty() { "the body" } else { &path };
        let id = recording.id(mutant);
        Finding {
            message: format!("The code needs {name}, yet no test checks its value."),
            id: Some(id),
            replay: Some(replay::command(self.manifest, id, Some(&finding.file), None)),
            verified: !self.verdicts.is_pooled(number),
            mutant: Some(number),
            ..finding
        }
    }

    /// A finding with the fields that follow from `mutant` filled in. The caller adds the rest.
    fn about(
        &self,
        kind: Kind,
        recording: &RecordingTarget,
        mutant: Mutant,
        test: Option<&TestName>,
    ) -> Finding {
        let row = mask::row(recording, mutant);
        let places = recording.places();
        let place = places[mutant.place as usize];
        let inside = places[mutant.place as usize..place.end as usize].iter();
        let length = (place.kind == mutation::Kind::Array)
            .then(|| inside.filter(|inner| inner.parent == Some(mutant.place)).count());
        let words = self.manifest.tests.iter().map(String::as_str);
        let style = assertion_style(test.map(|test| &**test).into_iter().chain(words));
        let field = match row.part {
            Part::Status => "status".to_owned(),
            _ if row.path.is_empty() => "(root)".to_owned(),
            _ => mask::text(&recording.folded_path(mutant.place)).into_owned(),
        };
        Finding {
            kind,
            test: test.map(|test| mask::text(test).into_owned()),
            exact_test: test.map(|test| test.to_string()),
            message: String::new(),
            suggestion: advice::assertion(style, &row, length),
            field: format!("{} {field}", row.endpoint),
            request: row.request,
            endpoint: Some(row.endpoint),
            exchange: Some(row.exchange),
            part: Some(row.part),
            path: Some(row.path),
            before: Some(row.before),
            after: Some(row.after),
            file: row.file,
            line: row.line,
            column: row.column,
            id: None,
            replay: None,
            verified: true,
            mutant: None,
        }
    }
}

/// The finding for an exchange that no test plays or, with no `index`, for a recording that no
/// test opens.
fn unused(recording: &RecordingTarget, index: Option<u32>) -> Finding {
    let file = recording.path().to_string_lossy().into_owned();
    let exchange = index.map(|index| &recording.exchanges()[index as usize]);
    let endpoint = exchange.map(|exchange| mask::text(exchange.endpoint()).into_owned());
    let request = exchange.map(|exchange| mask::text(exchange.request()).into_owned());
    let first_place = recording.places().iter().position(|place| Some(place.exchange) == index);
    let position = first_place.map(|place| recording.position(place as u32));
    let (message, suggestion) = match &request {
        Some(request) => (format!("No test plays {request}."), "remove the exchange"),
        None => ("No test opens this recording.".to_owned(), "delete the file"),
    };
    let field = match &endpoint {
        Some(endpoint) => format!("{file} {endpoint}"),
        None => file.clone(),
    };
    Finding {
        kind: Kind::Unused,
        test: None,
        exact_test: None,
        message,
        field,
        request,
        endpoint,
        exchange: index,
        part: None,
        path: None,
        before: None,
        after: None,
        file,
        line: position.map_or(1, |position| position.line),
        column: position.map_or(1, |position| position.column),
        suggestion: format!("{suggestion}, or restore the test that it was recorded for"),
        id: None,
        replay: None,
        verified: true,
        mutant: None,
    }
}
