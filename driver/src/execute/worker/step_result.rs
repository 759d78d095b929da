//! Translates what a runner reports, in terms of files, into the planner's terms of targets.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::execute::baseline::side_effects;
use crate::execute::overrides::{Overrides, WatchedFiles};
use crate::execute::process_results::{ProcessResults, TestRun};
use crate::execute::reason;
use crate::execute::system::FileIndex;
use crate::model::{MutantIndex, TargetNo};
use crate::plan::{Change, Step, StepResult, TestEnding, TestFailure, TestResult};

pub(super) struct Translator<'a> {
    index: &'a MutantIndex,
    watched: &'a WatchedFiles,
    /// The targets that each file belongs to.
    owners: FxHashMap<FileIndex, Vec<TargetNo>>,
}

impl<'a> Translator<'a> {
    pub(super) fn new(index: &'a MutantIndex, watched: &'a WatchedFiles) -> Self {
        Self { index, watched, owners: watched.owners(index.all_targets()) }
    }

    /// `results` are of running `step`, for which `overrides` were served.
    pub(super) fn step_result(
        &self,
        step: &Step,
        overrides: &Overrides,
        results: ProcessResults,
    ) -> StepResult {
        let owners = results.opened.iter().filter_map(|opening| self.owners.get(&opening.file));
        let served = results.opened.iter().filter(|opening| opening.served);
        let served_files = served.clone().map(|opening| opening.file).collect();
        let unserved = |change: &&Change| self.unserved(change, overrides, &served_files);
        StepResult {
            tests: results.tests.iter().map(test_result).collect(),
            outside: results.outside.as_ref().map(test_result),
            opened: owners.flatten().copied().collect::<BTreeSet<_>>(),
            unserved: step.changes.iter().flat_map(unserved).collect(),
            served_opens: served.count(),
            connections: results.connections + results.refused.len() as u32,
            target_writes: results.written.len() as u32,
            left_files: results.left_files,
            was_forked: false,
            remarks: side_effects(&results, self.watched).collect(),
            error: results.error,
            cancelled: results.cancelled,
            output: results.output,
            wall: results.wall,
        }
    }

    /// The targets of `change` whose changed files are not among the `served` ones.
    fn unserved(
        &self,
        change: &Change,
        overrides: &Overrides,
        served: &FxHashSet<FileIndex>,
    ) -> Vec<TargetNo> {
        let changed: FxHashSet<_> = overrides.files.iter().map(|(file, _)| *file).collect();
        let mut targets = change.targets(self.index);
        targets.retain(|target| {
            let mut files = self.watched.files_of(self.index.target(*target));
            files.retain(|file| changed.contains(file));
            match change {
                // A mutant is in one of its recording's files, so each changed file must be served.
                Change::Mutants(_) => !files.iter().all(|file| served.contains(file)),
                // The other changes are to every file, and a test need not open every body file.
                _ => !files.iter().any(|file| served.contains(file)),
            }
        });
        targets
    }
}

fn test_result(test: &TestRun) -> TestResult {
    let ending = match &test.failure {
        Some(detail) => TestEnding::Failed(TestFailure {
            reason: reason::of(test),
            message: format!("{}\n{}\n", detail.raised, detail.code),
        }),
        None if test.skipped => TestEnding::Skipped,
        None => TestEnding::Passed,
    };
    TestResult {
        name: test.name.clone(),
        ending,
        duration: test.wall,
        connections: test.connections + u32::from(test.blocked),
    }
}
