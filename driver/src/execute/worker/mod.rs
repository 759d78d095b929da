//! The workers that run real processes for the planner.
//!
//! `fresh` starts a new process for each request, `forked` forks a waiting one, and `warm` keeps one.
//! All go through the run's `session`, which turns a request into files and a runner's results into the planner's.

mod forked;
mod fresh;
mod session;
mod step_result;
mod warm;

use std::sync::Arc;

use super::launch::Reuse;
use super::test_bed::TestBed;
use crate::plan::{Jobs, Workers};
use crate::turns::Turns;
use forked::ForkedWorker;
use fresh::FreshWorker;
pub(crate) use session::Session;
use warm::WarmWorker;

/// How many executions may sleep at once, while others take their turns.
const SPARE_JOBS: usize = 62;

/// The workers for so many `jobs`. If `lends_turns`, more executions start while some are asleep.
pub(crate) fn workers<'a>(
    session: &'a Session<'a>,
    bed: &'a TestBed,
    jobs: usize,
    lends_turns: bool,
) -> Jobs<'a> {
    let fresh = || Box::new(FreshWorker { session, launcher: bed.launcher() });
    let usual = |_| Workers {
        fresh: fresh(),
        forked: Box::new(ForkedWorker {
            session,
            launcher: bed.launcher().with_reuse(Reuse::Forks),
        }),
        warm: Box::new(WarmWorker { session, launcher: bed.launcher().with_reuse(Reuse::Warm) }),
    };
    let (mut workers, turns) = (Vec::from_iter((0..jobs).map(usual)), Arc::new(Turns::new(jobs)));
    // A spare job could answer no probe that needs a warm process.
    if lends_turns && !session.suite.can_stay_warm {
        bed.environment.lend_turns_while_asleep(Arc::clone(&turns));
        // A spare job doesn't fork, because a parked process for each would take too much memory.
        workers.extend((0..SPARE_JOBS).map(|_| Workers {
            fresh: fresh(),
            forked: fresh(),
            warm: fresh(),
        }));
    }
    Jobs { workers, turns }
}
