//! The first phases of a run, by themselves, for `doctor`.

use super::phases::select;
use super::planner::{Planner, Stop};
use super::probe::{Change, Outcome, Probe};
use crate::model::{TargetNo, TestName};

/// The tests that a pooled run would select for each of `targets`. There are none for a target that
/// would be judged by the exact command.
pub(crate) fn select_tests(
    planner: &mut Planner,
    targets: &[TargetNo],
) -> Result<Vec<Vec<TestName>>, Stop> {
    select::propose(planner, true)?;
    planner.proved_selections(targets)
}

/// Runs the control of each of `targets` as a pooled run would, and says whether none failed.
pub(crate) fn controls_pass(planner: &mut Planner, targets: &[TargetNo]) -> Result<bool, Stop> {
    let control = |target: &TargetNo| Probe::selected(Change::Control(vec![*target]), planner.rung);
    let probes: Vec<_> = targets.iter().map(control).collect();
    Ok(!planner.run_whole(&probes)?.iter().any(Outcome::has_failed))
}
