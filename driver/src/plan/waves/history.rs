//! Remembers what has been served since each test last passed. If the tests break, one of those changes
//! may have made them leave something behind.

use rustc_hash::FxHashMap;

use super::trial::{Company, Ran, Trial};
use crate::model::{Rung, TestName};
use crate::plan::probe::Change;

/// A longer history starts again, since no user would look through it.
const MOST_CHANGES: usize = 1 << 16;

/// The positions are among the `changes`.
#[derive(Default)]
pub(in crate::plan) struct History {
    /// What has been served since the exact command last passed, in order.
    changes: Vec<Change>,
    /// For each test, the first change that may have done harm after it last passed.
    since: FxHashMap<TestName, usize>,
    /// For each test that has then failed unmutated, the end of the changes before that.
    until: FxHashMap<TestName, usize>,
}

impl History {
    /// Takes the trials of one batch, and what came of those that ran.
    pub(super) fn add(&mut self, trials: &[&Trial], all: &[Ran]) {
        if all.iter().any(|ran| ran.result.cancelled || ran.result.error.is_some()) {
            return;
        }
        let has_passed_exact = trials[0].rung == Rung::Exact
            && all.iter().all(|ran| ran.result.failures().next().is_none());
        if has_passed_exact || self.changes.len() >= MOST_CHANGES {
            *self = Self::default();
        }
        let (start, mut failed_unmutated) = (self.changes.len(), Vec::new());
        for (trial, Ran { result, control, .. }) in trials.iter().zip(all) {
            let is_in_turn = matches!(trial.company, Company::InTurn { .. });
            // A test may pass with the very change that spoils its clean-up.
            let own = if is_in_turn { self.changes.len() } else { start };
            let is_unmutated = trial.change == Change::Nothing || trial.change.is_control();
            let has_run = trial.company != Company::AfterControl
                || control.as_ref().is_some_and(|it| it.failures().next().is_none());
            self.changes.extend((!is_unmutated && has_run).then(|| trial.change.clone()));
            let after_control = if is_in_turn { self.changes.len() } else { start };
            let controls = control.iter().flat_map(|it| it.passed()).map(|it| (it, after_control));
            for (test, position) in result.passed().map(|test| (test, own)).chain(controls) {
                self.since.insert(test.clone(), position);
                self.until.remove(test);
            }
            let unmutated = control.iter().chain(is_unmutated.then_some(result));
            failed_unmutated.extend(unmutated.flat_map(|it| it.failures()).map(|it| &it.name));
        }
        for test in failed_unmutated {
            self.until.entry(test.clone()).or_insert(self.changes.len());
        }
    }

    /// The changes between the last pass of any of the `tests` and their first failure unmutated.
    pub(in crate::plan) fn before_failure_of(&self, tests: &[TestName]) -> &[Change] {
        let start = tests.iter().filter_map(|test| self.since.get(test)).max().map_or(0, |it| *it);
        let ends = tests.iter().filter_map(|test| self.until.get(test)).filter(|it| **it > start);
        &self.changes[start..ends.min().map_or(self.changes.len(), |it| *it)]
    }
}
