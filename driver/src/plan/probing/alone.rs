//! Answers a probe that shares no process, and takes it down the trust ladder when its rung leaves the
//! outcome in doubt.

use anyhow::Result;

use super::job::{Job, PATIENT};
use super::ladder::{Ladder, Prepared, has_timed_out};
use super::warm;
use crate::model::Rung;
use crate::plan::probe::Outcome;
use crate::plan::worker::StepResult;

/// How often the exact command is run before a probe without evidence is given up as an error.
const EXACT_TRIES: usize = 3;

/// Answers a probe by itself, on the first rung that gives a clear answer: in the warm process,
/// with its tests in a process of their own, or with the exact command.
pub(super) fn run(ladder: &Ladder, job: &mut Job, probe: &Prepared) -> Result<Outcome> {
    if probe.rung == Rung::Warm {
        match warm::run(ladder, job, probe)? {
            Ok(outcome) => return Ok(outcome),
            Err(doubt) => ladder.log_descent(probe, Rung::Warm, doubt),
        }
    }
    if probe.rung < Rung::Exact {
        let result = run_patiently(ladder, job, probe, probe.rung.max(Rung::Shared))?;
        let rung = if result.was_forked { Rung::Forked } else { Rung::Fresh };
        match ladder.judge_tests(job, probe, &result, rung)? {
            Ok(outcome) => return Ok(outcome),
            Err(doubt) => ladder.log_descent(probe, rung, doubt),
        }
    }
    let mut outcome = Outcome::NotRun;
    for _ in 0..EXACT_TRIES {
        outcome = ladder.judge_exact(probe, &run_patiently(ladder, job, probe, Rung::Exact)?);
        if !matches!(outcome, Outcome::Error(_)) {
            break;
        }
    }
    Ok(outcome)
}

/// A derived time limit can be missed on a busy machine, so a timeout that would be taken as a
/// fact must happen twice, once with more time. That try comes first, since it lets a client that
/// only backs off get to its end.
fn run_patiently(
    ladder: &Ladder,
    job: &mut Job,
    probe: &Prepared,
    rung: Rung,
) -> Result<StepResult> {
    let step = || probe.step(rung);
    let needs_patience = !probe.probe.is_pool() && !ladder.suite.has_fixed_timeout;
    if needs_patience {
        let result = job.run_step(rung, step(), PATIENT)?;
        if !has_timed_out(&result) {
            return Ok(result);
        }
    }
    job.run_step(rung, step(), 1)
}
