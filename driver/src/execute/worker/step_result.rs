//! Translates what a runner reports, in terms of files, into the planner's terms of targets.

use rustc_hash::FxHashSet;

use super::Session;
use crate::execute::baseline::side_effects;
use crate::execute::overrides::Overrides;
use crate::execute::process_results::{ProcessResults, TestRun};
use crate::execute::system::{Delivered, FileIndex};
use crate::execute::{answer, reason};
use crate::model::{AnswerKind, MutantNo, Reason, TargetNo};
use crate::mutation::{LiveChange, Mutant};
use crate::plan::{Change, Step, StepResult, TestEnding, TestFailure, TestResult};

impl Session<'_> {
    /// `results` are of running `step`, for which `overrides` were served.
    pub(super) fn step_result(
        &self,
        step: &Step,
        overrides: &Overrides,
        mut results: ProcessResults,
    ) -> StepResult {
        // An edited test file is served too, but is no changed target.
        results.opened.retain(|opening| self.owners.contains_key(&opening.file));
        let served = results.opened.iter().filter(|opening| opening.served);
        let served_files = served.map(|opening| opening.file).collect();
        let delivered: FxHashSet<_> = results.delivered.iter().map(|(one, _)| *one).collect();
        let (mut unserved, mut undelivered) = (Vec::new(), Vec::new());
        for change in &step.changes {
            for target in change.targets(self.index) {
                let is_served = match self.index.target(target).as_captured() {
                    _ if change.needs_tracer() => delivered
                        .iter()
                        .any(|it| it.recording == target.index() && it.changed.is_some()),
                    Some(_) => self.was_delivered(change, target, &delivered, &mut undelivered),
                    None => self.was_opened(change, target, overrides, &served_files),
                };
                unserved.extend((!is_served).then_some(target));
            }
        }
        StepResult {
            tests: results.tests.iter().map(test_result).collect(),
            outside: results.outside.as_ref().map(test_result),
            unserved,
            undelivered,
            served_opens: results.changes_served(),
            connections: results.connections + results.refused.len() as u32,
            target_writes: results.written.len() as u32,
            was_forked: false,
            remarks: side_effects(&results, &self.bed.watched).collect(),
            error: results.error,
            cancelled: results.cancelled,
            snapshots: results.snapshots.into(),
            output: results.output,
            wall: results.wall,
        }
    }

    /// Whether the files that `change` gives `target` are among the `served` ones.
    fn was_opened(
        &self,
        change: &Change,
        target: TargetNo,
        overrides: &Overrides,
        served: &FxHashSet<FileIndex>,
    ) -> bool {
        let mut files = self.bed.watched.files_of(self.index.target(target));
        files.retain(|file| overrides.files.iter().any(|(changed, _)| changed == file));
        match change {
            // A mutant is in one of its recording's files, so each changed file must be served.
            Change::Mutants(_) => files.iter().all(|file| served.contains(file)),
            // The other changes are to every file, and a test need not open every body file.
            _ => files.iter().any(|file| served.contains(file)),
        }
    }

    /// Whether `change` reached the client in the captured `target`. Of a pool that reached it in part,
    /// the other members are added to `undelivered`.
    fn was_delivered(
        &self,
        change: &Change,
        target: TargetNo,
        delivered: &FxHashSet<Delivered>,
        undelivered: &mut Vec<MutantNo>,
    ) -> bool {
        let (recording, number) = (self.index.recording(target), target.index());
        let has = |exchange, changed| {
            delivered.contains(&Delivered { recording: number, exchange, changed })
        };
        let exchange_of = |mutant: &Mutant| recording.places()[mutant.place as usize].exchange;
        let (reached, missed): (Vec<_>, Vec<_>) = (change
            .mutants_in(self.index, target)
            .into_iter())
        .partition(|mutant| has(exchange_of(mutant), Some(recording.live_mutant(*mutant).piece)));
        let head = Some(LiveChange::HEAD);
        match change {
            Change::Mutants(_) => {
                if !reached.is_empty() {
                    let numbers = missed.iter().map(|mutant| self.index.number_of(target, *mutant));
                    undelivered.extend(numbers.flatten());
                }
                !reached.is_empty()
            }
            // The client may skip a request because of the changed values, but must get no old ones.
            Change::OtherValues(_) => {
                !reached.is_empty() && !missed.iter().any(|mutant| has(exchange_of(mutant), None))
            }
            Change::Legal { .. } => {
                delivered.iter().any(|it| it.recording == number && it.changed.is_some())
            }
            _ => (0..recording.exchanges().len() as u32).any(|exchange| has(exchange, head)),
        }
    }
}

fn test_result(test: &TestRun) -> TestResult {
    let ending = match &test.failure {
        Some(detail) => {
            let (reason, (answer, is_crash)) = (reason::of(test), answer::of(test));
            // Without an agent, an exception that ends the whole process may be the client's.
            let has_died = detail.ending.is_some()
                && answer.exception.is_none()
                && matches!(reason, Reason::Exception | Reason::Crash);
            TestEnding::Failed(TestFailure {
                is_objection: answer.kind == AnswerKind::Objected
                    && reason != Reason::Timeout
                    && !has_died,
                is_crash,
                reason,
                answer,
                message: format!("{}\n{}\n", detail.raised, detail.code),
            })
        }
        None if test.skipped => TestEnding::Skipped,
        None => TestEnding::Passed,
    };
    TestResult {
        name: test.name.clone(),
        ending,
        connections: test.connections + u32::from(test.blocked),
    }
}
