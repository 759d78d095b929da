//! Which tests to run for a change to each recording.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::transcript::Transcript;
use crate::schedule::{Census, FieldNo, Probe, SubjectNo, TestName};

/// How one recording is probed.
#[derive(Clone, Default)]
pub(super) struct Selection {
    /// The tests that depend on it, in the suite's order. Empty if only the exact command will do.
    pub tests: Vec<TestName>,
    /// The recordings that those tests open when they run by themselves.
    pub footprint: BTreeSet<SubjectNo>,
    /// Whether they pass again in the same process, and read the recording again.
    pub repeatable: bool,
    /// The test that caught its latest mutant.
    favourite: Option<TestName>,
    /// Its tests were seen to fail in another order.
    pub ordered: bool,
}

impl Selection {
    pub(super) fn new(
        tests: Vec<TestName>,
        footprint: BTreeSet<SubjectNo>,
        repeatable: bool,
    ) -> Self {
        Self { tests, footprint, repeatable, ..Self::default() }
    }
}

pub(super) struct Selections {
    of: Vec<Selection>,
    /// All the tests, in the order in which the baseline ran them.
    pub all: Vec<TestName>,
    /// The recordings that are opened for all tests, and that were seen to matter to no test
    /// outside their selection.
    pub learnt: BTreeSet<SubjectNo>,
    ranks: FxHashMap<TestName, usize>,
    killers: FxHashMap<(SubjectNo, FieldNo), TestName>,
}

impl Selections {
    pub(super) fn new(census: &Census, baseline: &Transcript) -> Self {
        let (mut all, mut ranks) = (Vec::new(), FxHashMap::default());
        for test in &baseline.tests {
            ranks.entry(test.name.clone()).or_insert_with(|| {
                all.push(test.name.clone());
                all.len()
            });
        }
        let of = vec![Selection::default(); census.subjects().len()];
        Self { of, all, learnt: BTreeSet::new(), ranks, killers: FxHashMap::default() }
    }

    pub(super) fn of(&self, subject: SubjectNo) -> &Selection {
        &self.of[subject.index()]
    }

    pub(super) fn of_mut(&mut self, subject: SubjectNo) -> &mut Selection {
        &mut self.of[subject.index()]
    }

    pub(super) fn is_test(&self, name: &TestName) -> bool {
        self.ranks.contains_key(name)
    }

    /// The real tests among `names`, each once, in the suite's order.
    pub(super) fn in_order(&self, names: impl IntoIterator<Item = TestName>) -> Vec<TestName> {
        let mut tests: Vec<_> = names.into_iter().filter(|name| self.is_test(name)).collect();
        tests.sort_by_key(|name| self.ranks[name]);
        tests.dedup();
        tests
    }

    /// The tests that share a file with any of `tests`, or else all of them. None if that is no
    /// more than `tests`.
    pub(super) fn widen(&self, tests: &[TestName]) -> Option<Vec<TestName>> {
        let files: BTreeSet<_> = tests.iter().map(|test| file_of(test)).collect();
        let beside =
            self.all.iter().filter(|test| files.contains(file_of(test))).cloned().collect();
        [beside, self.all.clone()].into_iter().find(|wider: &Vec<_>| wider.len() > tests.len())
    }

    /// The tests for a probe of `subject`, with the likeliest killer first.
    pub(super) fn for_probe(
        &self,
        census: &Census,
        subject: SubjectNo,
        probe: &Probe,
    ) -> Vec<TestName> {
        let selection = self.of(subject);
        let mut tests = selection.tests.clone();
        if let ([mutant], false) = (probe.mutants(), selection.ordered) {
            let killer = self.killers.get(&(subject, census.field_of(*mutant)));
            let first = killer.or(selection.favourite.as_ref());
            if let Some(at) = tests.iter().position(|test| Some(test) == first) {
                tests[..=at].rotate_right(1);
            }
        }
        tests
    }

    /// Takes in a kill, and tells whether a killer was missing from the selection.
    pub(super) fn credit(
        &mut self,
        subject: SubjectNo,
        field: FieldNo,
        killers: &[TestName],
    ) -> bool {
        let Some(first) = killers.iter().find(|name| self.is_test(name)) else { return false };
        self.killers.insert((subject, field), first.clone());
        let known = &self.of(subject).tests;
        let missing = !known.is_empty() && !killers.iter().any(|killer| known.contains(killer));
        if missing {
            self.of_mut(subject).tests = self.in_order(known.iter().chain(killers).cloned());
        }
        self.of_mut(subject).favourite = Some(first.clone());
        missing
    }
}

fn file_of(test: &str) -> &str {
    test.split_once("::").map_or(test, |parts| parts.0)
}
