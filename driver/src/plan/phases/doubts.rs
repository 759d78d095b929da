//! Runs the doubted kills again, in the way that the run now requires.

use crate::model::{MutantNo, Rung, Status};
use crate::plan::planner::{Planner, REPEATS, SINGLES_PER_ROUND, Stop};
use crate::plan::probe::Probe;

/// If an earlier run or the baseline found the tests flaky, so does the planner, for every target.
pub(crate) fn take_over_flakiness(
    planner: &mut Planner,
    baseline_failed_once: bool,
) -> Result<(), Stop> {
    let (index, verdicts) = (planner.index, planner.verdicts());
    let was_flaky = index.targets().any(|target| verdicts.required(target).repeats >= REPEATS);
    if was_flaky {
        planner.suspect_flakiness("an earlier run found them to be");
    }
    if baseline_failed_once {
        planner.explain_failed_control("they failed unmutated, having passed")?;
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
pub(in crate::plan) fn doubted_kills(planner: &mut Planner) -> Result<(), Stop> {
    planner.observer.phase("repeating");
    for round in due(planner).chunks(SINGLES_PER_ROUND) {
        let probe = |(mutant, found_on): &(MutantNo, Rung)| {
            Probe::single(*mutant, planner.rung.max(*found_on))
        };
        let probes: Vec<_> = round.iter().map(probe).collect();
        let mut not_repeated = Vec::new();
        for (probe, outcome) in probes.iter().zip(planner.run(&probes)?) {
            let mutant = probe.mutants()[0];
            if outcome.has_failed() || probe.rung == Rung::Exact {
                planner.settle(mutant, &outcome);
            } else {
                not_repeated.push(mutant);
            }
        }
        planner.settle_singly(&not_repeated, Rung::Exact)?;
    }
    Ok(())
}
