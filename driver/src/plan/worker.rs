//! The planner's only way to run tests. A worker starts processes and reports what happened in
//! them. It decides nothing.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::probe::Change;
use crate::model::{Answer, MutantNo, Reason, Rung, TargetNo, TestName};
use crate::turns::Turns;

pub(crate) trait Worker: Send {
    /// Runs the steps one after another in one process, and gives a result for each step that began.
    /// That is only the first if the runner cannot change the served files within a process.
    fn run(&mut self, request: &Request) -> Result<Vec<StepResult>>;

    /// Ends any process that still has the state of earlier requests.
    fn start_afresh(&mut self) {}
}

/// The workers of one job, which is one of the `--jobs` that run side by side.
pub(crate) struct Workers<'a> {
    /// Starts a new process for each request.
    pub fresh: Box<dyn Worker + 'a>,
    /// Forks a waiting process for each request, where the tests allow that.
    pub forked: Box<dyn Worker + 'a>,
    /// Runs each request, which has one step, in the process that ran the one before.
    pub warm: Box<dyn Worker + 'a>,
}

/// The workers of every job. There may be spare jobs, which work while another's tests sleep.
pub(crate) struct Jobs<'a> {
    pub workers: Vec<Workers<'a>>,
    pub turns: Arc<Turns>,
}

impl<'a> Workers<'a> {
    pub(super) fn for_rung(&mut self, rung: Rung) -> &mut (dyn Worker + 'a) {
        match rung {
            Rung::Warm => &mut *self.warm,
            Rung::Shared | Rung::Forked => &mut *self.forked,
            Rung::Fresh | Rung::Exact => &mut *self.fresh,
        }
    }
}

/// What one process is to do.
pub(crate) struct Request<'a> {
    pub steps: Vec<Step<'a>>,
    /// The factor by which a derived time limit is stretched.
    pub patience: u32,
}

/// Some tests, run while some changes are served.
pub(crate) struct Step<'a> {
    /// No two of these change the same target.
    pub changes: Vec<&'a Change>,
    pub tests: StepTests<'a>,
}

pub(crate) enum StepTests<'a> {
    /// Whatever the user's exact command runs.
    Exact,
    /// One list of tests for each probe. Unless `keep_going`, a list ends at its first failure.
    Lists { lists: Vec<&'a [TestName]>, keep_going: bool },
}

/// What happened during one step.
#[derive(Debug, Default)]
pub(crate) struct StepResult {
    /// The tests in the order in which they ran.
    pub tests: Vec<TestResult>,
    /// A failure that belongs to no test, such as a module that does not load.
    pub outside: Option<TestResult>,
    /// The targets that were opened, changed or not.
    pub opened: BTreeSet<TargetNo>,
    /// The changed targets whose changed bytes no test was handed.
    pub unserved: Vec<TargetNo>,
    /// The mutants of the other changed targets whose captured responses never reached the client.
    pub undelivered: Vec<MutantNo>,
    /// How many opens were handed changed bytes, and how many pieces of captured responses changed.
    pub served_opens: usize,
    /// How many connections to a service were attempted, refused ones included.
    pub connections: u32,
    /// How many attempts were made to change a target on disk.
    pub target_writes: u32,
    /// Whether the process left something in its working folder that a later test could read.
    pub left_files: bool,
    pub was_forked: bool,
    /// A failure of httpmut's own.
    pub error: Option<String>,
    pub cancelled: bool,
    /// What the user should know of the step's side effects.
    pub remarks: Vec<String>,
    /// What the watchers of `suggest` have noted of the tests' variables.
    pub snapshots: Vec<String>,
    pub output: Vec<u8>,
    pub wall: Duration,
}

impl StepResult {
    pub(crate) fn failures(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().chain(&self.outside).filter(|test| test.failure().is_some())
    }

    /// Whether each of `tests` ran, and nothing failed.
    pub(super) fn passed_all(&self, tests: &[TestName]) -> bool {
        self.tests.len() == tests.len()
            && self.failures().next().is_none()
            && self.error.is_none()
            && !self.cancelled
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TestResult {
    pub name: TestName,
    pub ending: TestEnding,
    pub duration: Duration,
    /// How many connections to a local service the test attempted.
    pub connections: u32,
}

#[derive(Clone, Debug)]
pub(crate) enum TestEnding {
    Passed,
    /// The test was skipped, or was expected to fail.
    Skipped,
    Failed(TestFailure),
}

#[derive(Clone, Debug)]
pub(crate) struct TestFailure {
    pub reason: Reason,
    pub answer: Answer,
    pub message: String,
}

impl TestResult {
    pub(crate) fn failure(&self) -> Option<&TestFailure> {
        match &self.ending {
            TestEnding::Failed(failure) => Some(failure),
            TestEnding::Passed | TestEnding::Skipped => None,
        }
    }
}
