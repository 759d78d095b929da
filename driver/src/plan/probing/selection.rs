//! Which tests to run for a change to each target, and in which order.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::model::{FieldNo, TargetNo, TestName, test_file};
use crate::plan::suite::Suite;

/// Tests that depend on a target, and that were proved to pass by themselves with its control.
pub(super) struct Selection {
    /// The tests are in the suite's order.
    pub tests: Vec<TestName>,
    /// The targets that the tests open when they run by themselves.
    pub opens: BTreeSet<TargetNo>,
    pub sharing: Sharing,
    /// Whether the tests were proved in a warm process, and may run in one.
    pub is_warm: bool,
    /// The time that the tests take in a process that has run them before.
    pub duration: Duration,
    /// The time that a process of their own adds to that.
    pub overhead: Duration,
}

/// With which other probes a selection's tests can share a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sharing {
    /// The tests leave files behind, which a later probe would see.
    Never,
    /// The tests can run once in a process.
    WithOtherTargets,
    /// The tests pass again in the same process, and read their target again.
    WithAny,
}

#[derive(Default)]
pub(super) struct Selections {
    /// The tests that seem to depend on a target. They are proved when they are first needed, so
    /// that the first findings do not wait for every proof.
    pub unproved: BTreeMap<TargetNo, Vec<TestName>>,
    /// A target that is in neither map is judged by the exact command alone.
    pub proved: BTreeMap<TargetNo, Selection>,
    /// The recordings that are opened for all tests, but were seen to matter only to their selection.
    pub learnt: BTreeSet<TargetNo>,
    /// The targets whose tests were seen to fail in any order but the suite's.
    pub order_matters: BTreeSet<TargetNo>,
    /// The targets whose selection has gained a killer, until the planner takes note.
    pub widened: BTreeSet<TargetNo>,
    last_killer_of_field: FxHashMap<(TargetNo, FieldNo), TestName>,
    last_killer_of_target: FxHashMap<TargetNo, TestName>,
}

impl Selections {
    /// The target's proved tests. There are none if only the exact command will do.
    pub(super) fn tests(&self, target: TargetNo) -> &[TestName] {
        self.proved.get(&target).map_or(&[], |selection| &selection.tests)
    }

    /// Whether each of `targets` has a warm selection, and each of `tests` is in one of those.
    pub(super) fn are_warm(&self, targets: &[TargetNo], tests: &[TestName]) -> bool {
        let is_warm = |target| self.proved.get(target).is_some_and(|selection| selection.is_warm);
        let is_selected = |test| targets.iter().any(|target| self.tests(*target).contains(test));
        targets.iter().all(is_warm) && tests.iter().all(is_selected)
    }

    /// The target's tests for a mutant of `field`, with the test that is likeliest to fail first.
    pub(super) fn likeliest_first(&self, target: TargetNo, field: FieldNo) -> Vec<TestName> {
        let mut tests = self.tests(target).to_vec();
        if self.order_matters.contains(&target) {
            return tests;
        }
        let killer = self.last_killer_of_field.get(&(target, field));
        let killer = killer.or_else(|| self.last_killer_of_target.get(&target));
        if let Some(position) = tests.iter().position(|test| Some(test) == killer) {
            tests[..=position].rotate_right(1);
        }
        tests
    }

    /// Takes in the tests that killed a mutant. If the selection has none of them, they are added,
    /// and it has to be proved again.
    pub(super) fn note_kill(
        &mut self,
        suite: &Suite,
        (target, field): (TargetNo, FieldNo),
        killers: &[TestName],
    ) {
        let Some(killer) = killers.iter().find(|name| suite.is_test(name)) else { return };
        self.last_killer_of_field.insert((target, field), killer.clone());
        self.last_killer_of_target.insert(target, killer.clone());

        let selected = self.tests(target);
        if !selected.is_empty() && !killers.iter().any(|killer| selected.contains(killer)) {
            tracing::debug!(target = target.index(), %killer, "the selection lacked a killer");
            let wider = suite.in_order(selected.iter().chain(killers).cloned());
            self.unproved.insert(target, wider);
            self.widened.insert(target);
            // The killer does not open the target, so it gets the data from a test before it.
            self.order_matters.insert(target);
        }
    }
}

/// The tests that share a file with any of `tests`, or else all the tests. None if that adds no test.
pub(super) fn widen(suite: &Suite, tests: &[TestName]) -> Option<Vec<TestName>> {
    let files: BTreeSet<_> = tests.iter().map(|test| file_of(test)).collect();
    let in_those_files = suite.tests().iter().filter(|test| files.contains(file_of(test)));
    let choices = [in_those_files.cloned().collect(), suite.tests().to_vec()];
    choices.into_iter().find(|wider: &Vec<_>| wider.len() > tests.len())
}

fn file_of(test: &str) -> &str {
    test_file(test).unwrap_or(test)
}
