//! Answers probes in a warm process, without taking an earlier probe's leftovers for a verdict.
//!
//! Leftovers can fail a later probe's tests, or hand them old responses in place of the changed ones.
//! So `proof` first shows a selection to be free of both, and a failure counts only if the same tests have
//! passed unmutated in the step before it.

use anyhow::Result;

use super::job::{Job, PATIENT, step_of_all};
use super::ladder::{Ladder, Prepared, Unclear};
use crate::model::Rung;
use crate::plan::probe::{Change, Outcome};

/// Answers one probe. A pool's failure only has it split, so a pool needs no unmutated step before it.
///
/// A pass needs none either. A round's probes tend to end alike, so after a pass the job first tries
/// the next probe without that step, and starts over if it fails.
pub(super) fn run(
    ladder: &Ladder,
    job: &mut Job,
    probe: &Prepared,
) -> Result<Result<Outcome, Unclear>> {
    let run_changed = |job: &mut Job, patience| {
        let result = job.run_step(Rung::Warm, probe.step(Rung::Warm), patience)?;
        ladder.judge_tests(job, probe, &result, Rung::Warm)
    };
    if probe.probe.is_pool() {
        return run_changed(job, 1);
    }
    if job.expects_pass {
        match run_changed(job, PATIENT)? {
            Ok(Outcome::Failed(_)) => job.expects_pass = false,
            answer => return Ok(answer),
        }
    }
    let unmutated = step_of_all(&Change::Nothing, &probe.tests);
    if !job.run_step(Rung::Warm, unmutated, PATIENT)?.passed_all(&probe.tests) {
        job.start_afresh();
        return Ok(Err("its tests fail unmutated in the warm process"));
    }
    let answer = run_changed(job, PATIENT)?;
    job.expects_pass = answer.as_ref().is_ok_and(Outcome::has_passed);
    Ok(answer)
}
