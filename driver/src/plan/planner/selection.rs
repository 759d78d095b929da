//! Chooses a probe's tests, its rung and its company, from what has been learnt of its targets.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::language::file_of_test;
use crate::model::{MutantIndex, Rung, TargetNo, TestName, test_file};
use crate::plan::probe::{Probe, Tests};
use crate::plan::suite::Suite;
use crate::plan::waves::{Company, PATIENT, Trial};

/// Tests that take longer than this, and than the command's start-up, gain nothing from sharing a
/// process: the evidence for a failure there would cost more.
const SLOW: Duration = Duration::from_secs(1);

/// How far the probes of a target may share a process, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sharing {
    Never,
    /// The tests can run once in a process.
    AtOnce,
    /// The tests are taken to pass again in the same process, and to read the target again.
    InTurn,
}

pub(super) struct Selection {
    /// The tests that depend on the target, in the suite's order.
    readers: Vec<TestName>,
    /// The tests that run in every probe of the target, since its readers don't work without them.
    companions: Vec<TestName>,
    pub sharing: Sharing,
    pub can_stay_warm: bool,
    /// The least trusted rung that may answer.
    pub least_rung: Rung,
    /// Whether tests have passed with other bytes in the target, and so don't check its size or checksum.
    pub tolerates_bytes: bool,
}

pub(super) struct Selections<'a> {
    index: &'a MutantIndex,
    suite: &'a Suite,
    by_target: Vec<Selection>,
    /// The targets that each test reads.
    read_by: FxHashMap<TestName, BTreeSet<TargetNo>>,
    /// The tests that have passed without the rest of the suite.
    pub have_passed: FxHashSet<TestName>,
    /// The tests that have passed although they had run in their process before.
    pub have_passed_again: FxHashSet<TestName>,
}

impl<'a> Selections<'a> {
    pub(super) fn new(index: &'a MutantIndex, suite: &'a Suite) -> Self {
        let mut selections = Self {
            index,
            suite,
            by_target: Vec::new(),
            read_by: FxHashMap::default(),
            have_passed: FxHashSet::default(),
            have_passed_again: FxHashSet::default(),
        };
        for target in index.targets() {
            selections.by_target.push(selections.hopeful(target));
            selections.add_readers(target, suite.reads.openers(target).cloned());
        }
        selections
    }

    /// The selection of a target about which nothing bad is known.
    fn hopeful(&self, target: TargetNo) -> Selection {
        let (suite, is_recording) =
            (self.suite, self.index.target(target).as_recording().is_some());
        let sharing = if !suite.can_share || !is_recording {
            Sharing::Never
        } else if suite.takes_steps && !suite.reads.opened_for_all.contains(&target) {
            Sharing::InTurn
        } else {
            Sharing::AtOnce
        };
        let needs_exact = suite.needs_exact.contains(&target);
        Selection {
            readers: Vec::new(),
            companions: Vec::new(),
            sharing,
            // A source file is compiled or imported once, so its mutants never get into a warm process.
            can_stay_warm: suite.can_stay_warm && is_recording,
            least_rung: if needs_exact { Rung::Exact } else { Rung::Warm },
            tolerates_bytes: false,
        }
    }

    pub(super) fn of(&mut self, target: TargetNo) -> &mut Selection {
        &mut self.by_target[target.index()]
    }

    pub(super) fn readers(&self, target: TargetNo) -> &[TestName] {
        &self.by_target[target.index()].readers
    }

    pub(super) fn add_readers(&mut self, target: TargetNo, tests: impl Iterator<Item = TestName>) {
        let readers = self.suite.in_order(tests.chain(self.readers(target).iter().cloned()));
        for test in &readers {
            self.read_by.entry(test.clone()).or_default().insert(target);
        }
        self.of(target).readers = readers;
    }

    /// Gives the target's probes more tests than those in `tried`: its readers, or else the tests in
    /// the same files, or else those in the same packages, or else all. Says whether any were left to add.
    pub(super) fn widen(&mut self, target: TargetNo, tried: &[TestName]) -> bool {
        let (suite, old) = (self.suite, &self.by_target[target.index()]);
        let tried: FxHashSet<_> = tried.iter().collect();
        let adds_any = |tests: &Vec<TestName>| tests.iter().any(|test| !tried.contains(test));
        // Another probe of the same wave may have widened the selection already.
        if adds_any(&old.companions) {
            return true;
        }
        let in_same = |group_of: fn(&str) -> Option<String>| {
            let known = old.readers.iter().chain(tried.iter().copied());
            let groups: BTreeSet<_> = known.map(|test| group_of(test)).collect();
            suite.tests().iter().filter(|test| groups.contains(&group_of(test))).cloned().collect()
        };
        let prefix = |test: &str| test_file(test).map(str::to_owned);
        let file =
            |test: &str| file_of_test(test).or(Some(test_file(test).unwrap_or(test).to_owned()));
        let choices = [old.readers.clone(), in_same(file), in_same(prefix), suite.tests().to_vec()];
        let Some(companions) = choices.into_iter().find(adds_any) else { return false };
        // The missing tests explain why a shortcut failed, so the shortcuts get another chance.
        let Selection { sharing, can_stay_warm, .. } = self.hopeful(target);
        let new = self.of(target);
        (new.companions, new.sharing, new.can_stay_warm) = (companions, sharing, can_stay_warm);
        true
    }

    /// The trial that answers `probe` most cheaply. It shares a step with at most `most` trials.
    pub(super) fn trial(&self, probe: &Probe, most: usize) -> Trial {
        let (suite, targets) = (self.suite, probe.change.targets(self.index));
        let selections = || targets.iter().map(|target| &self.by_target[target.index()]);
        let asked: &[TestName] = match (&probe.tests, &targets[..]) {
            (Tests::Named(tests), _) => tests,
            // Even a recording that no test depends on may keep them all from loading.
            (Tests::Selected, [target]) if self.readers(*target).is_empty() => {
                suite.tests().get(..1).unwrap_or_default()
            }
            (Tests::Selected, [target]) => self.readers(*target),
            (Tests::Selected, _) => &[],
        };
        let concerns = |selection: &&Selection| {
            targets.len() == 1 || selection.readers.iter().any(|test| asked.contains(test))
        };
        let companions = selections().filter(|it| !it.companions.is_empty()).filter(concerns);
        let companions = companions.flat_map(|selection| &selection.companions);
        let tests = suite.in_order(asked.iter().chain(companions).cloned());

        let is_warm = suite.can_stay_warm && selections().all(|selection| selection.can_stay_warm);
        let least = selections().map(|selection| selection.least_rung).max().unwrap_or_default();
        let rung = probe.rung.max(least).max(if is_warm { Rung::Warm } else { Rung::Shared });
        if rung == Rung::Exact || tests.is_empty() {
            return Self::exact_trial(probe, targets);
        }
        let company = match selections().map(|selection| selection.sharing).min() {
            _ if rung > Rung::Shared || self.are_slow(&tests) || !suite.can_share => Company::NONE,
            Some(Sharing::Never) => Company::NONE,
            Some(Sharing::InTurn) if most == usize::MAX => {
                let is_known = |test| self.have_passed_again.contains(test);
                // A pool's failure needs no evidence, and one that is repeated gets its control then.
                let needs_none = probe.is_pool() || probe.is_repeated;
                Company::InTurn { has_control: !(needs_none && tests.iter().all(is_known)) }
            }
            _ => Company::AtOnce(most),
        };
        Trial {
            change: probe.change.clone(),
            meets: self.met_by(&tests),
            keep_going: matches!(probe.tests, Tests::Named(_)),
            patience: if company == Company::NONE { patience(probe) } else { 1 },
            targets,
            tests,
            rung,
            company,
        }
    }

    pub(super) fn are_slow(&self, tests: &[TestName]) -> bool {
        self.suite.duration(tests) > SLOW.max(self.suite.start_up())
    }

    /// The targets that any of `tests` reads, in order.
    pub(super) fn met_by(&self, tests: &[TestName]) -> Vec<TargetNo> {
        let read = tests.iter().filter_map(|test| self.read_by.get(test)).flatten();
        Vec::from_iter(read.copied().collect::<BTreeSet<_>>())
    }

    pub(super) fn exact_trial(probe: &Probe, targets: Vec<TargetNo>) -> Trial {
        Trial {
            change: probe.change.clone(),
            targets,
            tests: Vec::new(),
            keep_going: false,
            meets: Vec::new(),
            rung: Rung::Exact,
            company: Company::NONE,
            patience: patience(probe),
        }
    }
}

/// A pool that runs out of time is only split, so it needs no patience.
fn patience(probe: &Probe) -> u32 {
    if probe.is_pool() { 1 } else { PATIENT }
}
