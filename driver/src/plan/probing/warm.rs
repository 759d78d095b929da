//! Answers probes in a warm process, without taking an earlier probe's leftovers for a verdict.
//!
//! Leftovers can fail a later probe's tests, or hand them old responses in place of the changed ones.
//! So a selection is first proved to be free of both, and a failure counts only if the same tests have
//! passed unmutated in the step before it.

use std::time::Duration;

use anyhow::Result;

use super::job::{Job, PATIENT, step_of_all};
use super::ladder::{Ladder, Prepared, Unclear};
use super::proof::{Candidate, skips_more};
use super::selection::{Selection, Sharing};
use crate::model::{MutantIndex, Rung};
use crate::plan::mutate_all::MutateAll;
use crate::plan::probe::{Change, Outcome};
use crate::plan::suite::Suite;
use crate::plan::worker::StepResult;

/// Runs the candidate's tests with the target's control, then with the target changed all over, and
/// then with the control again. It gives a selection only if the second step ends as it would in a new
/// process, and leaves nothing that fails the third.
pub(super) fn prove(
    (index, suite): (&MutantIndex, &Suite),
    job: &mut Job,
    candidate: &Candidate,
) -> Result<Result<Selection, Unclear>> {
    let (target, tests) = (candidate.target, &candidate.tests);
    let control = Change::Control(vec![target]);
    let pool = MutateAll::Top.pool(index, &Vec::from_iter(index.mutants_of(target)));
    let changed = if pool.is_empty() { control.clone() } else { Change::Mutants(pool) };
    let mut run = |rung, change| job.run_step(rung, step_of_all(change, tests), PATIENT);
    let passes = |result: &StepResult| {
        result.passed_all(tests) && !skips_more(suite, result) && result.served_opens > 0
    };

    let first = run(Rung::Warm, &control)?;
    if !passes(&first) {
        return Ok(Err("they do not pass there, or do not open the target"));
    }
    if run(Rung::Warm, &changed)?.passed_all(tests)
        && !run(Rung::Fresh, &changed)?.passed_all(tests)
    {
        return Ok(Err("they keep the responses of an earlier step"));
    }
    let last = run(Rung::Warm, &control)?;
    if !passes(&last) {
        job.start_afresh()?;
        return Ok(Err("they do not pass again"));
    }
    let measured: Duration = last.tests.iter().map(|test| test.duration).sum();
    let duration = if measured.is_zero() { suite.duration(tests) } else { measured };
    Ok(Ok(Selection {
        tests: tests.clone(),
        opens: last.opened,
        sharing: if last.left_files { Sharing::Never } else { Sharing::WithOtherTargets },
        is_warm: true,
        duration,
        overhead: last.wall.saturating_sub(duration),
    }))
}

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
        job.start_afresh()?;
        return Ok(Err("its tests fail unmutated in the warm process"));
    }
    let answer = run_changed(job, PATIENT)?;
    job.expects_pass = answer.as_ref().is_ok_and(Outcome::has_passed);
    Ok(answer)
}
