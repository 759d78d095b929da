//! Runs pools of survivors, and traces every failure among them to its mutants.

use std::collections::BTreeSet;

use rand_xoshiro::Xoshiro256PlusPlus;

use super::drawing::{Pool, draw, draw_among, join};
use super::narrowing::Narrowing;
use crate::model::{MutantNo, Rung, Status, TargetNo, TestName};
use crate::plan::bisect::Bisection;
use crate::plan::clues;
use crate::plan::planner::{Planner, Stop};
use crate::plan::probe::{Change, Outcome, Probe};

/// How many pools of single recordings are run in one round.
const POOLS_PER_ROUND: usize = 2048;

struct FailedPool {
    narrowing: Narrowing,
    /// How many members it had when it failed.
    size: usize,
    outcome: Outcome,
}

/// Runs `pools` of survivors on `rung`, and finds the kills in those that fail.
///
/// A pool that fails the exact command is first narrowed with only the tests that failed. That proves
/// nothing of the members that pass there, so they are all run on `rung` again. If narrowing has
/// explained nothing, the pool is bisected on `rung` itself.
pub(super) fn find_kills(
    planner: &mut Planner,
    mut pools: Vec<Pool>,
    rung: Rung,
    random: &mut Xoshiro256PlusPlus,
) -> Result<(), Stop> {
    let mut unexplained = Bisection::new();
    while !pools.is_empty() {
        pools.iter_mut().for_each(|pool| retain_survivors(planner, pool));
        pools.retain(|pool| !pool.is_empty());
        let probes: Vec<_> = pools.drain(..).map(|pool| probe_of(pool, rung)).collect();

        let mut failed = Vec::new();
        for (probe, outcome) in probes.iter().zip(planner.run(&probes)?) {
            if must_be_split(planner, probe, &outcome, &mut pools)? {
                let members = probe.mutants();
                let narrowing = Narrowing::new(members.to_vec(), failed_tests(planner, &outcome));
                failed.push(FailedPool { narrowing, size: members.len(), outcome });
            }
        }
        pools.extend(narrow(planner, &mut failed, random)?);

        let is_explained = |pool: &mut FailedPool| pool.narrowing.members.len() < pool.size;
        pools.extend(failed.extract_if(.., is_explained).map(|pool| pool.narrowing.members));
        if rung == Rung::Exact {
            drop_failures_by_chance(planner, &mut failed)?;
        }
        for FailedPool { narrowing, size, outcome } in failed {
            tracing::debug!(size, ?rung, "no narrower probe explains a failed pool");
            split(planner, &mut unexplained, &narrowing.members, &outcome, rung);
        }
    }
    bisect(planner, &mut unexplained, random)
}

/// Draws the survivors of each of `targets` into new pools, and runs those with its own tests.
pub(super) fn redraw(
    planner: &mut Planner,
    targets: &BTreeSet<TargetNo>,
    random: &mut Xoshiro256PlusPlus,
) -> Result<(), Stop> {
    let pools: Vec<_> = targets.iter().flat_map(|target| draw(planner, *target, random)).collect();
    for round in pools.chunks(POOLS_PER_ROUND) {
        find_kills(planner, round.to_vec(), planner.rung, random)?;
    }
    Ok(())
}

/// Narrows the `failed` pools side by side, and gives pools of the members that were set aside.
fn narrow(
    planner: &mut Planner,
    failed: &mut [FailedPool],
    random: &mut Xoshiro256PlusPlus,
) -> Result<Vec<Pool>, Stop> {
    loop {
        redraw_widened(planner, random)?;
        let (mut open, mut probes) = (Vec::new(), Vec::new());
        for FailedPool { narrowing, .. } in failed.iter_mut() {
            narrowing.drop_decided(planner);
            if let Some(probe) = narrowing.probe() {
                open.push(narrowing);
                probes.push(probe);
            }
        }
        if probes.is_empty() {
            break;
        }
        let outcomes = planner.run_whole(&probes)?;
        for ((narrowing, probe), outcome) in open.into_iter().zip(&probes).zip(outcomes) {
            narrowing.take_in(planner, probe, outcome);
        }
    }
    let mut aside: Pool = failed.iter().flat_map(|pool| pool.narrowing.set_aside.clone()).collect();
    aside.sort_unstable();
    let by_target = planner.index.by_target(&aside);
    Ok(join(by_target.map(|(_, mutants)| draw_among(planner, mutants.to_vec(), random))))
}

/// A test that a selection lacked may kill much more, which the recording's own pools find sooner.
fn redraw_widened(planner: &mut Planner, random: &mut Xoshiro256PlusPlus) -> Result<(), Stop> {
    let widened = planner.prober.take_widened();
    redraw(planner, &widened, random)
}

/// Runs the pools that have failed the exact command once again, and drops those that pass now. In a
/// suite that is known to be flaky their failures have been repeated already.
fn drop_failures_by_chance(
    planner: &mut Planner,
    failed: &mut Vec<FailedPool>,
) -> Result<(), Stop> {
    let failed_once = |pool: &mut FailedPool| matches!(&pool.outcome, Outcome::Failed(failure) if failure.trust.repeats == 1);
    let doubted: Vec<_> = failed.extract_if(.., failed_once).collect();
    let probe = |pool: &FailedPool| probe_of(pool.narrowing.members.clone(), Rung::Exact);
    let outcomes = planner.run_whole(&Vec::from_iter(doubted.iter().map(probe)))?;
    for (pool, outcome) in doubted.into_iter().zip(outcomes) {
        if outcome.has_passed() {
            planner.suspect_flakiness("they failed with some mutants, and then passed with them");
        } else {
            failed.push(pool);
        }
    }
    Ok(())
}

fn probe_of(pool: Pool, rung: Rung) -> Probe {
    Probe::selected(Change::Mutants(pool), rung)
}

/// The tests to narrow a pool with. There are none if it failed selected tests, which are cheap already.
fn failed_tests(planner: &Planner, outcome: &Outcome) -> Vec<TestName> {
    match outcome {
        Outcome::Failed(failure) if failure.trust.rung == Rung::Exact => {
            planner.suite.in_order(failure.tests.iter().cloned())
        }
        _ => Vec::new(),
    }
}

fn retain_survivors(planner: &Planner, pool: &mut Pool) {
    pool.retain(|mutant| planner.verdicts().status(*mutant) == Status::Survived);
}

/// Takes in the outcome of some survivors' probe, and says whether they have to be split. Members that
/// the tests did not get to, because of a change to another recording, are added to `again`.
fn must_be_split(
    planner: &mut Planner,
    probe: &Probe,
    outcome: &Outcome,
    again: &mut Vec<Pool>,
) -> Result<bool, Stop> {
    let (index, members) = (planner.index, probe.mutants());
    match (outcome, members) {
        (Outcome::Passed(pass), _) if planner.hides_members(members, pass) && probe.is_pool() => {
            Ok(true)
        }
        (Outcome::Passed(pass), _) => {
            let was_unopened = |mutant: &MutantNo| {
                pass.unopened.contains(&index.target_of(*mutant))
                    || pass.undelivered.binary_search(mutant).is_ok()
            };
            let unopened: Pool = members.iter().copied().filter(was_unopened).collect();
            if unopened.len() < members.len() {
                again.push(unopened);
            }
            Ok(false)
        }
        (_, [mutant]) => {
            planner.settle(*mutant, outcome);
            Ok(false)
        }
        _ => planner.can_be_traced(probe, outcome),
    }
}

/// Hands a failed pool to `bisection`.
fn split(
    planner: &Planner,
    bisection: &mut Bisection<MutantNo, Rung>,
    pool: &[MutantNo],
    outcome: &Outcome,
    rung: Rung,
) {
    if rung == Rung::Exact {
        // The cause may be two neighbours together. Halves that alternate are the likeliest to part
        // them, and both can run at once.
        for first in 0..2 {
            bisection.add_untried(pool.iter().copied().skip(first).step_by(2).collect(), rung);
        }
    } else {
        bisection.add_failing(clues::suspects(planner.index, pool, outcome, |_| 1.0), rung);
    }
}

/// Runs `bisection` until each of its members has passed, or has been run alone.
fn bisect(
    planner: &mut Planner,
    bisection: &mut Bisection<MutantNo, Rung>,
    random: &mut Xoshiro256PlusPlus,
) -> Result<(), Stop> {
    loop {
        redraw_widened(planner, random)?;
        let verdicts = planner.verdicts();
        let trials = bisection.next_trials(|mutant| verdicts.status(mutant) == Status::Survived);
        if trials.is_empty() {
            return planner.end_round();
        }
        let probes: Vec<_> =
            trials.iter().map(|trial| probe_of(trial.members.clone(), trial.context)).collect();
        let outcomes = planner.run(&probes)?;
        for ((trial, probe), outcome) in trials.into_iter().zip(&probes).zip(outcomes) {
            let mut again = Vec::new();
            let is_split = must_be_split(planner, probe, &outcome, &mut again)?;
            for pool in again {
                bisection.add_untried(pool, trial.context);
            }
            if is_split {
                split(planner, bisection, &trial.members, &outcome, trial.context);
            }
            if outcome.has_passed() && !is_split {
                bisection.passed(trial);
            } else {
                bisection.failed(trial);
            }
        }
    }
}
