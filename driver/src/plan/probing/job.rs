//! One of the jobs that run side by side, with an account of what it has run.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::model::{Rung, TestName};
use crate::plan::probe::Change;
use crate::plan::worker::{Request, Step, StepResult, StepTests, Workers};

/// The factor by which a time limit is stretched where a timeout by chance would do harm.
pub(super) const PATIENT: u32 = 3;

pub(super) struct Job<'a> {
    workers: Workers<'a>,
    /// The time that the job's processes have taken.
    pub busy: Duration,
    /// The remarks of the job's processes that have not been passed on yet.
    pub remarks: BTreeSet<String>,
    /// Whether the last probe that had the warm process to itself passed.
    pub expects_pass: bool,
}

impl<'a> Job<'a> {
    pub(super) fn new(workers: Workers<'a>) -> Self {
        Self { workers, busy: Duration::ZERO, remarks: BTreeSet::new(), expects_pass: false }
    }

    pub(super) fn run(&mut self, rung: Rung, request: &Request) -> Result<Vec<StepResult>> {
        let mut results = self.workers.for_rung(rung).run(request)?;
        for result in &mut results {
            self.busy += result.wall;
            self.remarks.extend(result.remarks.drain(..));
        }
        Ok(results)
    }

    /// Replaces the warm process, in which something has stayed behind.
    pub(super) fn start_afresh(&mut self) {
        self.workers.warm.start_afresh();
    }

    pub(super) fn run_step(&mut self, rung: Rung, step: Step, patience: u32) -> Result<StepResult> {
        let results = self.run(rung, &Request { steps: vec![step], patience })?;
        results.into_iter().next().context("a worker gave no result")
    }
}

/// A step that runs every one of `tests` with `change`, also after a failure.
pub(super) fn step_of_all<'a>(change: &'a Change, tests: &'a [TestName]) -> Step<'a> {
    Step { changes: vec![change], tests: StepTests::Lists { lists: vec![tests], keep_going: true } }
}
