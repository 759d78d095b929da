//! The planner's only way to run tests. A worker starts processes and reports what happened in
//! them. It decides nothing.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::probe::Change;
use crate::model::{Answer, MutantNo, Reason, Rung, TargetNo, TestName};
use crate::turns::Turns;

pub(crate) trait Worker: Send {
    /// Runs the steps one after another in one process, and gives a result for each step that began.
    ///
    /// On [`Rung::Warm`] that is the process that ran the request before. On [`Rung::Shared`] and
    /// [`Rung::Forked`] it is a fork, where the tests allow that. Any other rung gets a new process.
    fn run(&mut self, rung: Rung, request: &Request) -> Result<Vec<StepResult>>;

    /// Ends the warm process, in which something has stayed behind.
    fn start_afresh(&mut self);
}

/// A worker for each of the jobs that run side by side. There may be spare jobs, which work while
/// another's tests sleep.
pub(crate) struct Jobs<'a> {
    pub workers: Vec<Box<dyn Worker + 'a>>,
    pub turns: Arc<Turns>,
}

/// What one process is to do.
pub(crate) struct Request<'a> {
    pub steps: Vec<Step<'a>>,
    /// The factor by which a derived time limit is stretched.
    pub patience: u32,
}

impl Request<'_> {
    /// Whether the tests must have the tracer in them. All the steps agree on that.
    pub(crate) fn needs_tracer(&self) -> bool {
        self.steps.iter().flat_map(|step| &step.changes).any(|change| change.needs_tracer())
    }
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
#[derive(Clone, Debug, Default)]
pub(crate) struct StepResult {
    /// The tests in the order in which they ran.
    pub tests: Vec<TestResult>,
    /// A failure that belongs to no test, such as a module that does not load.
    pub outside: Option<TestResult>,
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
    pub was_forked: bool,
    /// A failure of httpmut's own.
    pub error: Option<String>,
    pub cancelled: bool,
    /// What the user should know of the step's side effects.
    pub remarks: Vec<String>,
    /// What the watchers of `suggest` have noted of the tests' variables.
    pub snapshots: Arc<[String]>,
    pub output: Vec<u8>,
    pub wall: Duration,
}

impl StepResult {
    pub(crate) fn failures(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().chain(&self.outside).filter(|test| test.failure().is_some())
    }

    pub(super) fn passed(&self) -> impl Iterator<Item = &TestName> {
        let passed = self.tests.iter().filter(|test| matches!(test.ending, TestEnding::Passed));
        passed.map(|test| &test.name)
    }

    pub(super) fn skipped(&self) -> impl Iterator<Item = &TestName> {
        let skipped = self.tests.iter().filter(|test| matches!(test.ending, TestEnding::Skipped));
        skipped.map(|test| &test.name)
    }

    pub(super) fn has_timed_out(&self) -> bool {
        let mut failures = self.failures().filter_map(TestResult::failure);
        failures.any(|failure| failure.reason == Reason::Timeout)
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
    /// Whether the test itself found fault with what it got. Only that checks a use.
    pub is_objection: bool,
    /// Whether the client crashed. A test that expected another exception objects to that too.
    pub is_crash: bool,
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
