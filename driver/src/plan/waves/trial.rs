//! One attempt to answer a probe, and what came of it.

use crate::model::{Rung, TargetNo, TestName};
use crate::plan::probe::Change;
use crate::plan::worker::StepResult;

/// The factor by which a time limit is stretched where a timeout by chance would do harm.
pub(in crate::plan) const PATIENT: u32 = 3;

/// With what else a trial may share its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::plan) enum Company {
    /// The trial has a step of its own, in a process with many. If `has_control`, the same tests
    /// then run with the control, with no other test in between.
    InTurn { has_control: bool },
    /// The trial shares one step with others, none of whose changes its tests can meet. The step has at
    /// most this many trials.
    AtOnce(usize),
    /// The step runs twice. In each run every other trial gets its control, so a test that fails
    /// because of the test before it fails with its control too.
    Alternating,
    /// The trial runs alone, right after its control has passed. So it meets a service as unmutated tests
    /// leave it. If the control doesn't pass, the trial doesn't run, and has the control's result.
    AfterControl,
}

impl Company {
    pub(in crate::plan) const NONE: Self = Self::AtOnce(1);
    pub(in crate::plan) const ANY: Self = Self::AtOnce(usize::MAX);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::plan) struct Trial {
    pub change: Change,
    /// The targets that the change changes.
    pub targets: Vec<TargetNo>,
    /// The tests, in the suite's order. There are none on [`Rung::Exact`].
    pub tests: Vec<TestName>,
    /// Whether the other tests still run after one has failed.
    pub keep_going: bool,
    /// The targets whose changes the tests could meet.
    pub meets: Vec<TargetNo>,
    pub rung: Rung,
    pub company: Company,
    /// The factor by which a derived time limit is stretched.
    pub patience: u32,
}

impl Trial {
    /// The same tests, with the same meaning in other bytes.
    pub(in crate::plan) fn control(&self) -> Self {
        Self { change: self.change.control(self.targets.clone()), keep_going: true, ..self.clone() }
    }
}

#[derive(Clone)]
pub(in crate::plan) struct Ran {
    /// What happened in the trial's step, without the tests and the targets of other trials.
    pub result: StepResult,
    /// The same of the trial's control, if the company has one and the process got that far.
    pub control: Option<StepResult>,
    /// How many trials shared the step or, if they ran in turn, the process.
    pub sharers: usize,
    /// Whether the control of an earlier trial in the process has failed.
    pub follows_trouble: bool,
}
