//! The worker that runs real processes for the planner.
//!
//! All the workers of a run go through its `session`, which turns a request into files and a runner's
//! results into the planner's.

mod session;
mod step_result;

use std::sync::Arc;

use anyhow::Result;

use super::launch::Reuse;
use super::launcher::Launcher;
use super::test_bed::TestBed;
use crate::model::Rung;
use crate::plan::{Jobs, Request, StepResult, Worker};
use crate::turns::Turns;
pub(crate) use session::Session;

/// How many executions may sleep at once, while others take their turns.
const SPARE_JOBS: usize = 62;

struct Launchers<'a> {
    /// Starts a new process for each request.
    fresh: Launcher<'a>,
    /// Forks a process that has started up already. Where the runner names no place at which one can
    /// wait, or the process is unfit to be forked there, the request gets a new process.
    forking: Launcher<'a>,
    /// Keeps a process whose agent loads the user's code afresh for each step. If there is no such
    /// process, or it ends, the step's result is an error.
    warm: Launcher<'a>,
}

impl<'a> Launchers<'a> {
    /// A spare job doesn't fork, because a parked process for each would take too much memory.
    fn new(launcher: impl Fn() -> Launcher<'a>, is_spare: bool) -> Self {
        let with = |reuse| launcher().with_reuse(if is_spare { Reuse::Never } else { reuse });
        Self { fresh: launcher(), forking: with(Reuse::Forks), warm: with(Reuse::Warm) }
    }
}

struct ProcessWorker<'a> {
    session: &'a Session<'a>,
    is_spare: bool,
    plain: Launchers<'a>,
    /// Those whose processes have the tracer in them. They are made when they are first needed.
    traced: Option<Launchers<'a>>,
}

impl Worker for ProcessWorker<'_> {
    fn run(&mut self, rung: Rung, request: &Request) -> Result<Vec<StepResult>> {
        let (session, is_spare) = (self.session, self.is_spare);
        let launchers = if request.needs_tracer() {
            let tracer = session.tracer()?;
            let launcher = || session.bed.launcher().injecting(tracer);
            self.traced.get_or_insert_with(|| Launchers::new(launcher, is_spare))
        } else {
            &mut self.plain
        };
        let launcher = match rung {
            Rung::Warm => &mut launchers.warm,
            Rung::Shared | Rung::Forked => &mut launchers.forking,
            Rung::Fresh | Rung::Exact => &mut launchers.fresh,
        };
        let forks_before = launcher.forks_made();
        let mut results = self.session.run(launcher, request)?;
        for result in &mut results {
            result.was_forked = launcher.forks_made() > forks_before;
        }
        self.session.note_reuse(launcher.reuse_status());
        Ok(results)
    }

    fn start_afresh(&mut self) {
        self.traced.iter_mut().chain([&mut self.plain]).for_each(|it| it.warm.retire_servers());
    }
}

/// The workers for so many `jobs`. If `lends_turns`, more executions start while some are asleep.
pub(crate) fn workers<'a>(
    session: &'a Session<'a>,
    bed: &'a TestBed,
    jobs: usize,
    lends_turns: bool,
) -> Jobs<'a> {
    let worker = |is_spare| -> Box<dyn Worker + 'a> {
        let plain = Launchers::new(|| bed.launcher(), is_spare);
        Box::new(ProcessWorker { session, is_spare, plain, traced: None })
    };
    let mut workers = Vec::from_iter((0..jobs).map(|_| worker(false)));
    let turns = Arc::new(Turns::new(jobs));
    // A spare job could answer no probe that needs a warm process.
    if lends_turns && !session.suite.can_stay_warm {
        bed.environment.lend_turns_while_asleep(Arc::clone(&turns));
        workers.extend((0..SPARE_JOBS).map(|_| worker(true)));
    }
    Jobs { workers, turns }
}
