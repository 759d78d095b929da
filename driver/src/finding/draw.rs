//! Derives the findings from a run's verdicts and evidence.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::value::RawValue;

use super::{Finding, Kind, of_api, of_bugs, of_uses, rank};
use crate::journal::Manifest;
use crate::links::{Link, links};
use crate::mask;
use crate::model::{
    Acceptance, CheckKind, CodeLine, Evidence, FieldNo, TargetNo, TestName, UseState, Uses,
    Verdicts, unchecked,
};
use crate::mutation::{Effect, Mutant, RecordingTarget, Target};

/// Every finding, ranked.
pub(crate) fn findings(manifest: &Manifest, verdicts: &Verdicts, uses: &Uses) -> Vec<Finding> {
    let mut findings = of_bugs::findings(manifest, verdicts);
    // No test is to blame for an error that the client hides from it.
    let ignoring: FxHashSet<_> =
        verdicts.bugs().filter_map(|(_, bug)| bug.status_ignored.as_ref()).collect();
    let is_clients_fault = |finding: &Finding| {
        finding.ties.status_ignored.as_ref().is_some_and(|at| ignoring.contains(at))
    };
    findings
        .extend(of_single_tests(manifest, verdicts).into_iter().filter(|it| !is_clients_fault(it)));
    findings.extend(of_api::findings((manifest, verdicts), uses, &findings));
    findings.extend(of_uses::findings(manifest, verdicts, uses));
    findings.extend(shape_only(manifest, verdicts, uses));
    for &(number, exchange) in &verdicts.unreached {
        // A captured response that is not played again is no file for the user to delete.
        if let Target::Recording(recording) = verdicts.index.target(number)
            && recording.recording().owner().is_none()
        {
            let mut finding = unused(recording, exchange);
            finding.ties.unused = Some(number);
            findings.push(finding);
        }
    }
    rank::ranked(findings)
}

/// The findings that are each about one test, which a run has long before the others.
pub(crate) fn of_single_tests(manifest: &Manifest, verdicts: &Verdicts) -> Vec<Finding> {
    let links = verdicts.index.targets().map(|_| OnceCell::new()).collect();
    let ignored_statuses = verdicts.calls().filter_map(|(target, call)| {
        Some(((target, call.exchange, call.test.as_ref()), call.status_ignored.as_ref()?))
    });
    let builder =
        Builder { manifest, verdicts, links, ignored_statuses: ignored_statuses.collect() };
    let acceptances = grouped_acceptances(verdicts).into_iter();
    let finding = |acceptances: Vec<(TargetNo, Acceptance)>| {
        let (number, shown) = acceptances.last()?;
        let mut finding = builder.acceptance(*number, shown)?;
        finding.ties.acceptances = acceptances;
        Some(finding)
    };
    acceptances.filter_map(finding).collect()
}

/// A finding for each field that must be there, and whose value no test checks.
fn shape_only(manifest: &Manifest, verdicts: &Verdicts, uses: &Uses) -> Vec<Finding> {
    let index = verdicts.index;
    // Of the lines that read a field, one that is unchecked stands for it.
    let mut use_of_field = FxHashMap::default();
    for (position, used) in uses.all.iter().enumerate().filter(|(_, it)| it.at.is_some()) {
        for field in &used.fields {
            let known = use_of_field.entry(*field).or_insert(position);
            if used.state == UseState::Unchecked && uses.all[*known].state != UseState::Unchecked {
                *known = position;
            }
        }
    }
    let name_of =
        |field: FieldNo| (index.fields()[field.index()].target, index.field_name(field).path);
    let checked: FxHashSet<_> = uses.fields.in_state(UseState::Checked).map(name_of).collect();
    let (is_elsewhere, was_traced) = (unchecked::is_also_elsewhere(index), verdicts.was_traced());
    let is_checked_on_another_endpoint = |field: &FieldNo| match use_of_field.get(field) {
        Some(position) => matches!(uses.all[*position].state, UseState::Checked | UseState::Weak),
        None => was_traced && checked.contains(&name_of(*field)),
    };
    let fields = uses.fields.in_state(UseState::Unchecked);
    // Each field of an API is a use, and has that use's finding.
    let is_of_api = |field: &FieldNo| {
        let first = &index.fields()[field.index()];
        verdicts.is_of_api(first.target, first.place)
    };
    let fields = fields.filter(|field| {
        !is_elsewhere(*field) && !is_of_api(field) && !is_checked_on_another_endpoint(field)
    });

    let caught: FxHashSet<_> = verdicts
        .kills()
        .keys()
        .map(|mutant| (index.field_of(*mutant), index.effect(*mutant)))
        .collect();
    let readers = verdicts.readers();
    let finding = |number| {
        let (target, mutant, field) =
            (index.target_of(number), index.mutant(number), index.field_of(number));
        let recording = index.recording(target);
        let test = readers.get(&target).filter(|tests| tests.len() == 1).map(|tests| &tests[0]);
        let mut finding =
            Finding::of_mutant(Kind::ShapeOnly, (manifest, verdicts), (recording, mutant), test);
        let path = mask::text(&recording.folded_path(mutant.place)).into_owned();
        let name = value_name(&path);
        let is_caught = |effect| caught.contains(&(field, effect));
        finding.message = if is_caught(Effect::Retypes)
            && !is_caught(Effect::Removes)
            && !is_caught(Effect::Nulls)
        {
            format!("The code decodes {name}, and no test checks its value.")
        } else {
            format!("The code needs {name}, yet no test checks its value.")
        };
        finding.add_replay(manifest, recording.id(mutant), true, None);
        let has_own_finding = |position: &usize| uses.all[*position].state == UseState::Unchecked;
        finding.ties.about_use = use_of_field.get(&field).copied().filter(has_own_finding);
        Finding { verified: !verdicts.is_pooled(number), mutant: Some(number), ..finding }
    };
    unchecked::examples(verdicts, fields).into_iter().map(finding).collect()
}

/// The changes that tests accepted, in a group for each kind of change, test and field.
///
/// The evidence is sorted, and the last of each group is shown. That is the last exchange, which is
/// most likely what the test is about, and a 5xx rather than a 4xx, which is the clearer error.
fn grouped_acceptances(verdicts: &Verdicts) -> Vec<Vec<(TargetNo, Acceptance)>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (number, evidence) in &verdicts.evidence {
        let Evidence::Accepted(acceptance) = evidence else { continue };
        let place = verdicts.index.target(*number).places()[acceptance.place as usize];
        if verdicts.unreached.contains(&(*number, Some(place.exchange))) {
            continue;
        }
        // A pool changes every field, so its acceptance is not about any one of them.
        let field = acceptance.pool.is_none().then_some(place.field);
        let group = groups.entry((acceptance.kind, &acceptance.test, field)).or_default();
        group.push((*number, acceptance.clone()));
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_cached_key(|group| {
        group.last().map(|(number, shown)| (*number, shown.place, shown.clone()))
    });
    groups
}

/// A value's path as a sentence names it. That of a whole body is empty.
fn value_name(path: &str) -> &str {
    if path.is_empty() { "the body" } else { path }
}

/// Builds the findings that are about one test.
struct Builder<'a> {
    manifest: &'a Manifest,
    verdicts: &'a Verdicts<'a>,
    /// The links in each recording, found when a finding first needs them.
    links: Vec<OnceCell<Vec<Link>>>,
    /// For each recording, exchange and test in which nobody reads the status, the line that lets the response go.
    ignored_statuses: FxHashMap<(TargetNo, u32, Option<&'a TestName>), &'a CodeLine>,
}

impl Builder<'_> {
    /// None if this program lacks the user's operator that made the change.
    fn acceptance(&self, number: TargetNo, accepted: &Acceptance) -> Option<Finding> {
        let index = self.verdicts.index;
        let recording = index.recording(number);
        let operator = index.rules.operator_with_code(&accepted.operator)?;
        let mutant = Mutant { place: accepted.place, operator };
        let mut finding = Finding::of_mutant(
            Kind::of(accepted.kind),
            (self.manifest, self.verdicts),
            (recording, mutant),
            Some(&accepted.test),
        );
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
                let name = value_name(&path);
                let cause = match self.verdicts.is_of_api(number, accepted.place) {
                    true => "the test hard-codes it, or doesn't check that request's answer",
                    false => "the client hard-codes it, or the replay matches too loosely",
                };
                format!("Passes when {name} changes, though {later} carries it: {cause}.")
            }
        };

        let id = accepted.pool.unwrap_or_else(|| recording.id(mutant));
        let is_one_file =
            accepted.pool.is_none_or(|id| id == Target::pool_id([index.target(number)]));
        // The replay must pass, so it runs this test alone if another may fail on the change.
        let is_killed =
            finding.mutant.is_some_and(|mutant| self.verdicts.kills().contains_key(&mutant));
        let test = (accepted.contested || is_killed).then_some(&*accepted.test);
        finding.add_replay(self.manifest, id, is_one_file, test);
        finding.ties.ignores_file = accepted.ignores_file;
        finding.ties.is_of_error =
            recording.exchange_at(accepted.place).status().is_some_and(|status| status >= 400);
        if accepted.kind == CheckKind::Error {
            let exchange = recording.places()[accepted.place as usize].exchange;
            let line_in = |test| self.ignored_statuses.get(&(number, exchange, test)).copied();
            finding.ties.status_ignored = line_in(Some(&accepted.test)).or(line_in(None)).cloned();
        }
        finding.move_to_request(self.verdicts, number);
        if accepted.kind == CheckKind::Error && finding.ties.route.is_some() {
            finding.message = format!("{}, and the test would pass.", finding.opposite_outcome());
        }
        if accepted.pool.is_some() {
            finding.field = "every value".to_owned();
            self.explain_echo(number, accepted, &mut finding);
        }
        Some(finding)
    }

    /// A test that compares values, and yet passes with all of them changed, has both sides from the recording.
    fn explain_echo(&self, number: TargetNo, accepted: &Acceptance, finding: &mut Finding) {
        finding.ties.echo =
            self.verdicts.evidence.iter().find_map(|(target, evidence)| match evidence {
                Evidence::Echo { test, at }
                    if *target == number
                        && test.as_ref().is_none_or(|test| *test == accepted.test) =>
                {
                    Some(at.clone())
                }
                _ => None,
            });
        if finding.ties.echo.is_some() {
            finding.message = "Passes with every value changed, since its expected value comes from the fixture that it serves.".into();
            finding.suggestion = format!(
                "run with --capture, which leaves the test's copy alone, or write the values out: {}",
                finding.suggestion
            );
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
    let (line, column) = position.map_or((1, 1), |position| (position.line, position.column));
    Finding {
        message,
        field,
        request,
        endpoint,
        exchange: index,
        suggestion: format!("{suggestion}, or restore the test that it was recorded for"),
        ..Finding::at(Kind::Unused, file, line, column)
    }
}
