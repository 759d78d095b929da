//! A probe, which is a question that the planner puts to the tests, and its answer.

use super::handed::Handed;
use crate::model::{
    Acceptance, Answer, MutantIndex, MutantNo, ReadMap, Reason, Rung, TargetNo, TestName, Trust,
};
use crate::mutation::{Mutant, Placed};

/// What the tests are served in place of the files on disk. Every list is in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    /// The files as they are.
    Nothing,
    /// One mutant, or a pool of them.
    Mutants(Vec<MutantNo>),
    /// The same meaning in other bytes. The tests must pass with it.
    Control(Vec<TargetNo>),
    /// A plausible other value in place of every value, whatever the scope of the run.
    OtherValues(Vec<TargetNo>),
    /// Contents that no parser can read.
    Corrupt(TargetNo),
    /// For each recording, exchanges whose request no longer matches, so that they cannot be played.
    BreakRequests(Vec<(TargetNo, Vec<u32>)>),
    /// The files as they are, and wrong values for some lines from the tracer.
    Handed(Handed),
    /// Legal responses in place of some of one recording's.
    Legal { target: TargetNo, changes: Vec<Placed>, is_pool: bool },
}

impl Change {
    /// What the tests must pass with, if a failure with this change of `targets` is to count.
    pub(super) fn control(&self, targets: Vec<TargetNo>) -> Self {
        match self {
            Self::Handed(handed) => Self::Handed(handed.control()),
            _ => Self::Control(targets),
        }
    }

    pub(super) fn is_control(&self) -> bool {
        matches!(self, Self::Control(_)) || matches!(self, Self::Handed(it) if it.is_control())
    }

    /// Whether the tests must have the tracer in them.
    pub(crate) fn needs_tracer(&self) -> bool {
        matches!(self, Self::Handed(_))
    }

    /// The change of an acceptance in `target`, for a test that now reads as `reads` say. None if this
    /// program lacks the user's operator that made it.
    pub(crate) fn of_acceptance(
        index: &MutantIndex,
        reads: &ReadMap,
        (target, accepted): &(TargetNo, Acceptance),
        test: &TestName,
    ) -> Option<Self> {
        if accepted.pool.is_some() {
            return Some(Self::OtherValues(reads.recordings_of(test, index)));
        }
        let operator = index.rules.operator_with_code(&accepted.operator)?;
        let mutant = index.number_of(*target, Mutant { place: accepted.place, operator })?;
        Some(Self::Mutants(vec![mutant]))
    }

    pub(crate) fn targets(&self, index: &MutantIndex) -> Vec<TargetNo> {
        match self {
            Self::Nothing => Vec::new(),
            Self::Mutants(mutants) => index.by_target(mutants).map(|(target, _)| target).collect(),
            Self::Control(targets) | Self::OtherValues(targets) => targets.clone(),
            Self::Corrupt(target)
            | Self::Handed(Handed { target, .. })
            | Self::Legal { target, .. } => vec![*target],
            Self::BreakRequests(broken) => broken.iter().map(|(target, _)| *target).collect(),
        }
    }

    /// The mutant or the pool, if the change is one.
    pub(crate) fn mutants(&self) -> &[MutantNo] {
        match self {
            Self::Mutants(mutants) => mutants,
            _ => &[],
        }
    }

    /// The mutants that the change applies to `target`.
    pub(crate) fn mutants_in(&self, index: &MutantIndex, target: TargetNo) -> Vec<Mutant> {
        match self {
            Self::Mutants(all) => {
                let start = all.partition_point(|mutant| index.target_of(*mutant) < target);
                let own = all[start..].iter().take_while(|m| index.target_of(**m) == target);
                own.map(|mutant| index.mutant(*mutant)).collect()
            }
            Self::OtherValues(_) => index.recording(target).other_values().collect(),
            _ => Vec::new(),
        }
    }
}

/// Which tests a probe runs. On [`Rung::Exact`] the user's command decides that instead.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tests {
    /// The readers of the changed target, up to the first failure.
    Selected,
    /// Each of these tests, also after a failure.
    Named(Vec<TestName>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Probe {
    pub change: Change,
    pub tests: Tests,
    /// The least trusted rung that may answer. The probe goes further down if it has to.
    pub rung: Rung,
    /// Whether a failure must repeat in another process, unless its message shows the change.
    pub is_repeated: bool,
}

impl Probe {
    pub(super) fn selected(change: Change, rung: Rung) -> Self {
        Self { change, tests: Tests::Selected, rung, is_repeated: false }
    }

    pub(super) fn single(mutant: MutantNo, rung: Rung) -> Self {
        Self::selected(Change::Mutants(vec![mutant]), rung)
    }

    pub(super) fn exact(change: Change) -> Self {
        Self::selected(change, Rung::Exact)
    }

    /// A probe of the named tests, by the fastest means that the run still trusts.
    pub(super) fn named(change: Change, tests: &[TestName]) -> Self {
        Self { tests: Tests::Named(tests.to_vec()), ..Self::selected(change, Rung::Warm) }
    }

    pub(crate) fn mutants(&self) -> &[MutantNo] {
        self.change.mutants()
    }

    pub(super) fn named_tests(&self) -> &[TestName] {
        match &self.tests {
            Tests::Named(tests) => tests,
            Tests::Selected => &[],
        }
    }

    /// A pool's failure is only a reason to split it. Any other probe's failure is taken as a fact.
    pub(super) fn is_pool(&self) -> bool {
        match &self.change {
            Change::Handed(Handed { is_pool, .. }) | Change::Legal { is_pool, .. } => *is_pool,
            change => change.mutants().len() > 1,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Passed(Pass),
    Failed(Failure),
    /// The probe gave no evidence either way, for this reason.
    Error(String),
}

impl Outcome {
    pub(crate) fn has_failed(&self) -> bool {
        matches!(self, Self::Failed(_))
    }

    pub(crate) fn has_passed(&self) -> bool {
        matches!(self, Self::Passed(_))
    }
}

/// No test failed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pass {
    /// The changed targets whose changed bytes no test was handed. The pass says nothing of them.
    pub unopened: Vec<TargetNo>,
    /// The members of a pool, in order, whose captured responses never reached the client although
    /// those of other members did. The pass says nothing of them either.
    pub undelivered: Vec<MutantNo>,
    /// The tests that were skipped, or expected to fail. They did not pass.
    pub skipped: Vec<TestName>,
    /// How often the tests connected to a service, or tried to rewrite a recording.
    pub side_effects: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    /// The tests that failed.
    pub tests: Vec<TestName>,
    /// Those of them that failed without objecting, as when the client crashed or hung.
    pub bystanders: Vec<TestName>,
    /// The tests that were skipped, or expected to fail.
    pub skipped: Vec<TestName>,
    /// The tests that ran and passed.
    pub passed: Vec<TestName>,
    pub reason: Reason,
    pub answer: Answer,
    /// Whether the client crashed in the first of the tests, even if that test expected an exception.
    pub is_crash: bool,
    /// What the failed tests said, which often names the field at fault.
    pub message: String,
    /// Whether the same tests have passed since, with the control.
    pub is_followed_by_pass: bool,
    /// The rung that produced the failure, and how often it happened.
    pub trust: Trust,
    /// The command's output. It is kept only for a probe that changed nothing.
    pub output: String,
}

impl Failure {
    /// Whether `test` ran to its end. A test gets no turn if another one hangs first.
    pub(super) fn has_ended(&self, test: &TestName) -> bool {
        [&self.tests, &self.passed, &self.skipped].iter().any(|tests| tests.contains(test))
    }
}
