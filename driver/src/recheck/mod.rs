//! Tries a run's findings again, on the tests as they are now.

mod edits;
mod outcome;

use std::collections::BTreeSet;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Finding, Kind};
use crate::journal::Suggestion;
use crate::model::{
    Evidence, MutantNo, RunEvent, Status, TargetNo, TestName, Use, Verdicts, unchecked,
};
use crate::plan::retry::{Retried, Retry};
use crate::plan::{Change, Observer, Outcome};
use crate::report::Results;
use crate::run::bug_search;
use crate::run::revisit::{Revisit, TestSetup};
use crate::trace::Trace;
use edits::Edits;
pub(crate) use outcome::{Standing, standings};

const CHANGED: &str = "its recording has changed, so only a new run can tell";

/// What a recheck has learnt.
pub(crate) struct Recheck {
    /// The events that bring the run's verdicts up to date.
    pub events: Vec<RunEvent>,
    /// For some findings, by their positions, what the user should know of how they were judged.
    notes: FxHashMap<usize, String>,
}

/// A change that a finding says goes unnoticed, and the event to record if it no longer does.
struct Check {
    finding: usize,
    change: Change,
    tests: Vec<TestName>,
    if_noticed: RunEvent,
}

/// `findings` are some of those in `results`.
pub(crate) fn recheck(
    results: &Results,
    findings: &[&Finding],
    setup: &TestSetup,
) -> Result<Recheck> {
    let (verdicts, index) = (results.verdicts, results.verdicts.index);
    let revisit = Revisit::start(index, setup, [])?;
    let edits = Edits::since(verdicts, &revisit, setup.is_same_command);
    let mut recheck = Recheck { events: vec![RunEvent::Rechecked], notes: FxHashMap::default() };
    recheck.events.extend(edits.of_tests.iter().cloned());
    let is_about_code = findings.iter().any(|finding| finding.kind.is_about_code());
    if is_about_code && edits.has_changed_client && edits.runs_every_test {
        recheck.events.extend(Trace::take(&revisit.bed, index, None)?.replacing(verdicts));
    }
    let mut working = verdicts.without_passes();
    recheck.events.iter().for_each(|event| working.apply(event));

    let mut checks = Vec::new();
    for (position, finding) in findings.iter().enumerate() {
        checks.extend(recheck.checks_of((position, finding), &revisit, &edits));
    }
    let known: FxHashSet<_> = results.uses.all.iter().map(Use::identity).collect();
    let chosen = findings.iter().filter_map(|finding| finding.ties.about_use);
    let chosen: FxHashSet<_> =
        chosen.map(|position| results.uses.all[position].identity()).collect();
    let search = bug_search(index, setup.specification.as_ref());
    let bugs = findings.iter().flat_map(|finding| &finding.ties.bugs);
    let bugs = bugs.filter(|(target, _)| revisit.is_current(*target)).cloned().collect();
    let retry = Retry {
        bugs: (&search, bugs),
        recordings: edits.recordings(),
        guesses: guesses(results, findings, &revisit, &edits),
        is_wanted: &|used| chosen.contains(&used.identity()) || !known.contains(&used.identity()),
        trace_again: &|so_far| edits.trace_changed_tests(so_far),
        fields: survivors(verdicts, findings, &revisit),
        checks: checks.iter().map(|check| (check.change.clone(), check.tests.clone())).collect(),
    };
    let mut learnt = Learnt::default();
    let Retried { outcomes, unserved } =
        revisit.with_planner(&mut working, &mut learnt, |planner| retry.run(planner))?;
    learnt.0.retain(|event| is_worth_keeping(event, verdicts, &working));
    recheck.events.extend(learnt.0);
    checks.into_iter().zip(outcomes).for_each(|(check, outcome)| recheck.judge(check, &outcome));
    for (position, finding) in findings.iter().enumerate() {
        if finding.ties.bugs.iter().any(|(_, bug)| unserved.contains(&bug.id)) {
            recheck.notes.insert(position, "its test no longer gets that response".to_owned());
        }
    }
    Ok(recheck)
}

impl Recheck {
    /// The checks that decide a finding about one test or about something unused. What needs no test
    /// is decided at once.
    fn checks_of(
        &mut self,
        (position, finding): (usize, &Finding),
        revisit: &Revisit,
        edits: &Edits,
    ) -> Vec<Check> {
        let (index, reads) = (revisit.index, &revisit.reads);
        let mut checks = Vec::new();
        let mut note = |text: &str| _ = self.notes.insert(position, text.to_owned());
        let of_bugs = finding.ties.bugs.iter().map(|(target, _)| *target);
        let mut targets =
            finding.mutant.map(|mutant| index.target_of(mutant)).into_iter().chain(of_bugs);
        if targets.any(|target| !revisit.is_current(target)) {
            note(CHANGED);
        }
        if finding.kind == Kind::Untested {
            note("only a new run can tell whether a test meets it now");
        }
        for own @ (target, accepted) in &finding.ties.acceptances {
            let if_noticed = RunEvent::Retracted(*target, Evidence::Accepted(accepted.clone()));
            // A test that has gone may only have a new name.
            let tests = match reads.has_test(&accepted.test) {
                true => vec![accepted.test.clone()],
                false => edits.new_readers(*target),
            };
            let Some(first) = tests.first() else {
                if edits.runs_every_test {
                    note("its test has gone");
                    self.events.push(if_noticed);
                } else {
                    note("this command doesn't run its test");
                }
                continue;
            };
            match Change::of_acceptance(index, reads, own, first) {
                Some(change)
                    if change.targets(index).into_iter().all(|one| revisit.is_current(one)) =>
                {
                    checks.push(Check { finding: position, change, tests, if_noticed });
                }
                _ => note(CHANGED),
            }
        }
        if let Some(target) = finding.ties.unused {
            let if_noticed = RunEvent::NoLongerUnused { target, exchange: finding.exchange };
            let recording = index.recording(target).recording();
            match finding.exchange {
                _ if !recording.path().exists() => self.events.push(if_noticed),
                None => self.events.extend(reads.is_opened(target).then_some(if_noticed)),
                Some(_) if !revisit.is_current(target) => note(CHANGED),
                Some(exchange) if recording.can_break_requests() => {
                    let (change, tests) = (
                        Change::BreakRequests(vec![(target, vec![exchange])]),
                        edits.readers(target),
                    );
                    checks.push(Check { finding: position, change, tests, if_noticed });
                }
                Some(_) => note("only a new run can tell whether it is played now"),
            }
        }
        checks
    }

    fn judge(&mut self, check: Check, outcome: &Outcome) {
        let note = match outcome {
            Outcome::Failed(failure) => {
                let needs_every_test = matches!(check.if_noticed, RunEvent::Retracted(..));
                if !needs_every_test || check.tests.iter().all(|test| failure.tests.contains(test))
                {
                    self.events.push(check.if_noticed);
                }
                return;
            }
            Outcome::Passed(pass) if !pass.skipped.is_empty() => "its test is skipped",
            Outcome::Passed(pass) if !pass.unopened.is_empty() => {
                "its test no longer gets that response"
            }
            Outcome::Error(why) => why,
            Outcome::Passed(_) => return,
        };
        self.notes.insert(check.finding, note.to_owned());
    }
}

/// For each unchecked use, the mutant that `suggest` has proved or else the finding's own, if its test
/// has changed.
fn guesses(
    results: &Results,
    findings: &[&Finding],
    revisit: &Revisit,
    edits: &Edits,
) -> Vec<(MutantNo, Option<TestName>)> {
    let (index, uses) = (revisit.index, &results.uses.all);
    let guess = |finding: &&Finding| {
        let used = &uses[finding.ties.about_use?];
        let Some(Suggestion::Proved { test, mutant: Some(id), .. }) = &finding.ties.suggestion
        else {
            return used.example.clone().filter(|_| finding.kind == Kind::Unchecked);
        };
        let recordings = revisit.reads.recordings_of(test, index);
        let mut mutants = recordings.into_iter().flat_map(|target| index.mutants_of(target));
        Some((mutants.find(|mutant| index.id(*mutant) == *id)?, Some(test.clone())))
    };
    let is_worth_a_try = |(mutant, test): &(MutantNo, Option<TestName>)| {
        revisit.is_current(index.target_of(*mutant))
            && test.as_ref().is_some_and(|test| edits.changed_tests.contains(test))
    };
    findings.iter().filter_map(guess).filter(is_worth_a_try).collect()
}

/// For each field whose value no test checked, its survivors with the finding's own first.
fn survivors(verdicts: &Verdicts, findings: &[&Finding], revisit: &Revisit) -> Vec<Vec<MutantNo>> {
    let (index, mut by_field) = (verdicts.index, unchecked::survivors(verdicts));
    let can_be_tried =
        |target: TargetNo| revisit.is_current(target) && revisit.reads.is_opened(target);
    let of_field = |finding: &&Finding| {
        let shown = finding.mutant.filter(|_| finding.kind == Kind::ShapeOnly)?;
        let mut mutants = by_field.remove(&index.field_of(shown))?;
        mutants.retain(|mutant| can_be_tried(index.target_of(*mutant)));
        mutants.sort_by_key(|mutant| *mutant != shown);
        Some(mutants)
    };
    findings.iter().filter_map(of_field).collect()
}

#[derive(Default)]
struct Learnt(Vec<RunEvent>);

impl Observer for Learnt {
    fn event(&mut self, event: &RunEvent) {
        self.0.push(event.clone());
    }
}

/// A recheck adds to what the run knows, and takes back only the bugs that it has tried again.
fn is_worth_keeping(event: &RunEvent, before: &Verdicts, after: &Verdicts) -> bool {
    match event {
        RunEvent::Killed { mutant, .. } => after.kills().contains_key(mutant),
        RunEvent::Survived { mutants, .. } => {
            let statuses: BTreeSet<_> =
                mutants.iter().map(|mutant| before.status(*mutant)).collect();
            statuses.iter().all(|status| matches!(status, Status::Pending | Status::Covered))
        }
        RunEvent::Passed { .. }
        | RunEvent::Code { .. }
        | RunEvent::Evidence(..)
        | RunEvent::Retracted(..)
        | RunEvent::Remark(_) => true,
        _ => false,
    }
}
