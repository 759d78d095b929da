//! Runs named tests for `suggest`, which gives no verdicts.

use super::planner::{Planner, Stop};
use super::probe::{Change, Outcome, Probe};
use super::worker::StepResult;
use crate::model::{Reason, TestName};

/// Runs each list of tests with its change, and gives what happened.
pub(crate) fn observe(
    planner: &mut Planner,
    runs: Vec<(Change, Vec<TestName>)>,
) -> Result<Vec<StepResult>, Stop> {
    let in_order = |(change, tests)| (change, planner.suite.in_order(tests));
    let runs: Vec<_> = runs.into_iter().map(in_order).collect();
    planner.prober.observe(&runs)?.ok_or(Stop::Interrupted)
}

/// For each test, whether it fails with its change. Running out of time doesn't count.
pub(crate) fn failing(
    planner: &mut Planner,
    cases: &[(TestName, Change)],
) -> Result<Vec<bool>, Stop> {
    let probe = |(test, change): &(TestName, Change)| {
        Probe::named(change.clone(), std::slice::from_ref(test))
    };
    let outcomes = planner.run_whole(&Vec::from_iter(cases.iter().map(probe)))?;
    let has_failed = |(outcome, (test, _)): (Outcome, &(TestName, Change))| {
        matches!(outcome, Outcome::Failed(failure)
            if failure.tests.contains(test) && failure.reason != Reason::Timeout)
    };
    Ok(outcomes.into_iter().zip(cases).map(has_failed).collect())
}
