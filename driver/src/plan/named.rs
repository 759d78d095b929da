//! Runs named tests for `suggest`, which gives no verdicts.

use futures_util::future::join_all;

use super::planner::{Planner, Stop};
use super::probe::{Change, Outcome, Probe};
use super::worker::StepResult;
use crate::model::{Reason, TestName};

/// Runs each list of tests with its change, and gives what happened.
pub(crate) fn observe(
    planner: &Planner,
    runs: &[(Change, Vec<TestName>)],
) -> Result<Vec<StepResult>, Stop> {
    planner.run(join_all(runs.iter().map(|(change, tests)| planner.observe(change.clone(), tests))))
}

/// For each test, whether it fails with its change. Running out of time doesn't count.
pub(crate) fn failing(planner: &Planner, cases: &[(TestName, Change)]) -> Result<Vec<bool>, Stop> {
    let fails = async |(test, change): &(TestName, Change)| {
        let probe = Probe::named(change.clone(), std::slice::from_ref(test));
        matches!(planner.ask(&probe).await, Outcome::Failed(failure)
            if failure.tests.contains(test) && failure.reason != Reason::Timeout)
    };
    planner.run(join_all(cases.iter().map(fails)))
}
