//! Runs the doubted kills again, in the way that the run now requires.

use futures_util::future::join_all;

use crate::model::{MutantNo, Rung, Status};
use crate::plan::planner::{Planner, REPEATS, Stop};
use crate::plan::probe::Probe;

/// If an earlier run or the baseline found the tests flaky, so does the planner, for every target.
pub(crate) fn take_over_flakiness(
    planner: &Planner,
    baseline_failed_once: bool,
) -> Result<(), Stop> {
    let was_flaky = |target| planner.verdicts().required(target).repeats >= REPEATS;
    if planner.index.targets().any(was_flaky) {
        planner.suspect_flakiness("an earlier run found them to be");
    }
    if baseline_failed_once {
        planner.run(planner.check_unmutated())?;
        planner.suspect_flakiness("they failed unmutated, having passed");
    }
    Ok(())
}

/// The doubted kills that still matter, since no other kill covers them.
pub(in crate::plan) fn due(planner: &Planner) -> Vec<(MutantNo, Rung)> {
    let verdicts = planner.verdicts();
    let doubted = verdicts.doubted().iter();
    let uncovered = doubted.filter(|(mutant, _)| verdicts.status(**mutant) == Status::Pending);
    uncovered.map(|(mutant, kill)| (*mutant, kill.trust.rung)).collect()
}

/// A kill that repeats stands again. Only the exact command can overturn one.
pub(in crate::plan) async fn repeat_kills(planner: &Planner<'_, '_>) {
    let repeat = async |(mutant, found_on): (MutantNo, Rung)| {
        let probe = Probe::single(mutant, planner.rung.max(found_on));
        let outcome = planner.ask(&probe).await;
        if outcome.has_failed() || probe.rung == Rung::Exact {
            planner.take_in(&probe, &outcome);
        } else {
            planner.settle(&Probe::single(mutant, Rung::Exact)).await;
        }
    };
    join_all(due(planner).into_iter().map(repeat)).await;
}
