//! Proves that some tests can stand for the whole suite in the probes of one target.

use std::time::Duration;

use anyhow::Result;

use super::job::{Job, PATIENT, step_of_all};
use super::ladder::Unclear;
use super::selection::{Selection, Sharing};
use crate::model::{MutantIndex, Rung, TargetNo, TestName};
use crate::plan::mutate_all::MutateAll;
use crate::plan::probe::Change;
use crate::plan::suite::Suite;
use crate::plan::worker::{Request, StepResult, TestEnding};

pub(super) struct Candidate {
    pub target: TargetNo,
    pub tests: Vec<TestName>,
    pub rung: Rung,
    /// Whether to find out if the tests can run more than once in a process.
    pub try_repeating: bool,
    /// Whether the tests must be seen to open the control. That of a source file may be a build with
    /// every switch off, which opens nothing.
    pub must_open: bool,
}

pub(super) enum Proof {
    Holds(Selection),
    /// The tests cannot stand for the suite, for this reason.
    Fails(&'static str),
    Cancelled,
}

/// Runs the candidate's tests by themselves, with the target's control. To see whether they can be
/// repeated, the same process then runs them with nothing changed, and with the control again.
pub(super) fn prove(
    (index, suite): (&MutantIndex, &Suite),
    job: &mut Job,
    candidate: &Candidate,
) -> Result<Proof> {
    if candidate.rung == Rung::Warm {
        match prove_warm((index, suite), job, candidate)? {
            Ok(selection) => return Ok(Proof::Holds(selection)),
            Err(why) => tracing::debug!(
                path = ?index.target(candidate.target).path(),
                "the selected tests get no warm process: {why}"
            ),
        }
    }
    let tests = &candidate.tests;
    let control = Change::Control(vec![candidate.target]);
    let mut steps = vec![step_of_all(&control, tests)];
    if candidate.try_repeating {
        steps.extend([step_of_all(&Change::Nothing, tests), step_of_all(&control, tests)]);
    }
    let results =
        job.run(candidate.rung.max(Rung::Shared), &Request { steps, patience: PATIENT })?;

    let Some(first) = results.first().filter(|first| !first.cancelled) else {
        return Ok(Proof::Cancelled);
    };
    if !first.passed_all(tests) {
        return Ok(Proof::Fails("they do not pass by themselves"));
    }
    if skips_more(suite, first) {
        return Ok(Proof::Fails("one is skipped without the others"));
    }
    if candidate.must_open && first.served_opens == 0 {
        return Ok(Proof::Fails("they do not open the target by themselves"));
    }

    // Fewer opens in the last step would mean that the tests cache the target between steps.
    let served_opens: Vec<_> = results.iter().map(|result| result.served_opens).collect();
    let is_like_the_first = |result: &StepResult| {
        result.passed_all(tests) && !skips_more(suite, result) && result.target_writes == 0
    };
    let sharing = if results.iter().any(|result| result.left_files) {
        Sharing::Never
    } else if served_opens == [first.served_opens, 0, first.served_opens]
        && results.iter().all(is_like_the_first)
    {
        Sharing::WithAny
    } else {
        Sharing::WithOtherTargets
    };
    let in_tests = |result: &StepResult| result.tests.iter().map(|test| test.duration).sum();
    let complete = results.iter().filter(|result| result.passed_all(tests));
    // A runner may round a quick test's time down to nothing.
    let measured = complete.map(in_tests).min().filter(|time: &Duration| !time.is_zero());
    let duration = measured.unwrap_or_else(|| suite.duration(tests));
    let wall: Duration = results.iter().map(|result| result.wall).sum();
    Ok(Proof::Holds(Selection {
        tests: tests.clone(),
        opens: first.opened.clone(),
        sharing,
        is_warm: false,
        duration,
        overhead: wall.saturating_sub(duration * results.len() as u32),
    }))
}

/// Runs the candidate's tests with the target's control, then with the target changed all over, and
/// then with the control again. It gives a selection only if the second step ends as it would in a new
/// process, and leaves nothing that fails the third.
fn prove_warm(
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
        job.start_afresh();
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

/// Whether a test was skipped that the exact command runs.
fn skips_more(suite: &Suite, result: &StepResult) -> bool {
    let mut skipped = result.tests.iter().filter(|test| matches!(test.ending, TestEnding::Skipped));
    skipped.any(|test| !suite.skipped.contains(&test.name))
}
