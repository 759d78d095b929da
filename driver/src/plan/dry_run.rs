//! The first steps of a run, by themselves, for `doctor`.

use futures_util::future::join_all;

use super::inquiries::readers;
use super::planner::{Planner, Stop};
use super::probe::{Change, Outcome, Probe};
use crate::model::{Rung, TargetNo, TestName};

fn control(target: &TargetNo) -> Probe {
    Probe::selected(Change::Control(vec![*target]), Rung::Warm)
}

/// The tests that a pooled run would select for each of `targets`. There are none for a target that
/// would be judged by the exact command.
pub(crate) fn select_tests(
    planner: &Planner,
    targets: &[TargetNo],
) -> Result<Vec<Vec<TestName>>, Stop> {
    planner.run(readers::find(planner, true))?;
    controls_pass(planner, targets)?;
    Ok(targets.iter().map(|target| planner.trial(&control(target)).tests).collect())
}

/// Runs the control of each of `targets` as a pooled run would, and says whether none failed.
pub(crate) fn controls_pass(planner: &Planner, targets: &[TargetNo]) -> Result<bool, Stop> {
    let ask = async |target| planner.ask(&control(target)).await;
    Ok(!planner.run(join_all(targets.iter().map(ask)))?.iter().any(Outcome::has_failed))
}
