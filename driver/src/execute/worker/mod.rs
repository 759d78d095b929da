//! The workers that run real processes for the planner.
//!
//! `fresh` starts a new process for each request, and `forked` forks a waiting one. Both go through
//! the run's `session`, which turns a request into files and a runner's results into the planner's.

mod forked;
mod fresh;
mod session;
mod step_result;

use super::test_bed::TestBed;
use crate::plan::Workers;
use forked::ForkedWorker;
use fresh::FreshWorker;
pub(crate) use session::Session;

/// The workers for so many `jobs`.
pub(crate) fn workers<'a>(
    session: &'a Session<'a>,
    bed: &'a TestBed,
    jobs: usize,
) -> Vec<Workers<'a>> {
    let of_one_job = |_| Workers {
        fresh: Box::new(FreshWorker { session, launcher: bed.launcher() }),
        forked: Box::new(ForkedWorker { session, launcher: bed.launcher().with_forks() }),
    };
    (0..jobs).map(of_one_job).collect()
}
