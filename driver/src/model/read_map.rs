//! Which test opens which target when nothing is mutated.

use std::collections::{BTreeMap, BTreeSet};

use super::index::{MutantIndex, TargetNo};
use super::verdict::TestName;

#[derive(Default)]
pub(crate) struct ReadMap {
    /// Every test, with the targets that it opens itself.
    opened_by: BTreeMap<TestName, BTreeSet<TargetNo>>,
    /// The same pairs, by target.
    openers: BTreeMap<TargetNo, BTreeSet<TestName>>,
    /// The targets that are opened on behalf of all tests: at import, by a fixture that many tests
    /// share, or by a build.
    pub opened_for_all: BTreeSet<TargetNo>,
}

impl ReadMap {
    /// Each of `opens` is a target, with the test that opened it unless that was for all tests.
    pub(crate) fn new(
        tests: impl IntoIterator<Item = TestName>,
        opens: impl IntoIterator<Item = (TargetNo, Option<TestName>)>,
    ) -> Self {
        let opened_by = tests.into_iter().map(|test| (test, BTreeSet::new())).collect();
        let mut map = Self { opened_by, ..Self::default() };
        for (target, test) in opens {
            if let Some(test) = test {
                map.openers.entry(target).or_default().insert(test.clone());
                map.opened_by.entry(test).or_default().insert(target);
            } else {
                map.opened_for_all.insert(target);
            }
        }
        map
    }

    pub(crate) fn tests(&self) -> impl ExactSizeIterator<Item = &TestName> {
        self.opened_by.keys()
    }

    pub(crate) fn has_test(&self, test: &TestName) -> bool {
        self.opened_by.contains_key(test)
    }

    pub(crate) fn is_opened(&self, target: TargetNo) -> bool {
        self.openers.contains_key(&target) || self.opened_for_all.contains(&target)
    }

    /// The tests that open `target` themselves.
    pub(crate) fn openers(&self, target: TargetNo) -> impl Iterator<Item = &TestName> {
        self.openers.get(&target).into_iter().flatten()
    }

    /// Whether `test` opens `target` itself.
    pub(crate) fn opens(&self, test: &TestName, target: TargetNo) -> bool {
        self.opened_by.get(test).is_some_and(|targets| targets.contains(&target))
    }

    /// Those of the targets within reach of `test` that are recordings.
    pub(crate) fn recordings_of(&self, test: &TestName, index: &MutantIndex) -> Vec<TargetNo> {
        let mut targets = self.within_reach_of(test);
        targets.retain(|target| index.target(*target).as_recording().is_some());
        targets
    }

    /// The targets that `test` opens, or that are opened on its behalf, in order.
    pub(crate) fn within_reach_of(&self, test: &TestName) -> Vec<TargetNo> {
        let own = self.opened_by.get(test);
        own.map_or(Vec::new(), |own| own.union(&self.opened_for_all).copied().collect())
    }
}
