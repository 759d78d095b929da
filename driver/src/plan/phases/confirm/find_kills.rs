//! Runs pools of survivors, and traces every failure among them to its mutants.

use super::drawing::Pool;
use crate::model::{MutantNo, Rung, Status};
use crate::plan::bisect::Bisection;
use crate::plan::clues;
use crate::plan::planner::{Planner, Stop};
use crate::plan::probe::{Change, Outcome, Probe, Tests};

/// Runs `pools` of survivors on `rung`, and finds the kills in those that fail.
///
/// A failed pool is first bisected with only the tests that failed, which is far cheaper. That proves
/// nothing of the members that pass there, so what is left of the pool is run on `rung` again. If the
/// cheaper way has found no kill, the pool is bisected on `rung` itself.
pub(super) fn find_kills(
    planner: &mut Planner,
    mut pools: Vec<Pool>,
    rung: Rung,
) -> Result<(), Stop> {
    let full = TestsOnRung { tests: Tests::Selected, rung };
    let mut unexplained = Bisection::new();
    while !pools.is_empty() {
        pools.iter_mut().for_each(|pool| retain_survivors(planner, pool));
        pools.retain(|pool| !pool.is_empty());
        let probes: Vec<_> = pools.drain(..).map(|pool| full.probe(pool)).collect();

        let (mut cheaply, mut failed) = (Bisection::new(), Vec::new());
        for (probe, outcome) in probes.iter().zip(planner.run(&probes)?) {
            if !must_be_split(planner, probe, &outcome, &mut pools)? {
                continue;
            }
            if let Some(way) = only_failed_tests(planner, &outcome) {
                split(planner, &mut cheaply, probe.mutants(), &outcome, way);
            }
            failed.push((probe.mutants().to_vec(), outcome));
        }
        bisect(planner, &mut cheaply)?;

        for (mut pool, outcome) in failed {
            let size = pool.len();
            retain_survivors(planner, &mut pool);
            if pool.len() < size {
                pools.push(pool);
            } else if rung == Rung::Exact && passes_this_time(planner, &pool, &outcome)? {
                planner
                    .suspect_flakiness("they failed with some mutants, and then passed with them");
            } else {
                tracing::debug!(size, ?rung, "no narrower probe explains a failed pool");
                split(planner, &mut unexplained, &pool, &outcome, full.clone());
            }
        }
    }
    bisect(planner, &mut unexplained)
}

/// Whether a pool that has failed the exact command passes it now. In a suite that is known to be
/// flaky the failure has been repeated already.
fn passes_this_time(planner: &mut Planner, pool: &Pool, before: &Outcome) -> Result<bool, Stop> {
    let failed_once = matches!(before, Outcome::Failed(failure) if failure.trust.repeats == 1);
    Ok(failed_once && planner.run_one(Probe::exact(Change::Mutants(pool.clone())))?.has_passed())
}

/// The tests and the rung with which a pool is run.
#[derive(Clone)]
struct TestsOnRung {
    tests: Tests,
    rung: Rung,
}

impl TestsOnRung {
    fn probe(&self, pool: Pool) -> Probe {
        Probe { change: Change::Mutants(pool), tests: self.tests.clone(), rung: self.rung }
    }
}

/// None if the failure names no test, or came from selected tests, which are cheap already.
fn only_failed_tests(planner: &Planner, outcome: &Outcome) -> Option<TestsOnRung> {
    let Outcome::Failed(failure) = outcome else { return None };
    let tests = planner.suite.in_order(failure.tests.iter().cloned());
    let is_cheaper = failure.trust.rung == Rung::Exact && !tests.is_empty();
    is_cheaper.then_some(TestsOnRung { tests: Tests::Named(tests), rung: Rung::Shared })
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
            let was_unopened =
                |mutant: &MutantNo| pass.unopened.contains(&index.target_of(*mutant));
            let unopened: Pool = members.iter().copied().filter(was_unopened).collect();
            if probe.tests == Tests::Selected && unopened.len() < members.len() {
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
    bisection: &mut Bisection<MutantNo, TestsOnRung>,
    pool: &[MutantNo],
    outcome: &Outcome,
    way: TestsOnRung,
) {
    if way.rung == Rung::Exact {
        // No member fails the narrower probes alone, so the cause is often two neighbours together.
        // Halves that alternate are the likeliest to part them, and both can run at once.
        for first in 0..2 {
            bisection.add_untried(pool.iter().copied().skip(first).step_by(2).collect(), way.clone());
        }
    } else {
        bisection.add_failing(clues::suspects(planner.index, pool, outcome, |_| 1.0), way);
    }
}

/// Runs `bisection` until each of its members has passed, or has been run alone.
fn bisect(
    planner: &mut Planner,
    bisection: &mut Bisection<MutantNo, TestsOnRung>,
) -> Result<(), Stop> {
    loop {
        let verdicts = planner.verdicts();
        let trials = bisection.next_trials(|mutant| verdicts.status(mutant) == Status::Survived);
        if trials.is_empty() {
            return planner.end_round();
        }
        let probes: Vec<_> =
            trials.iter().map(|trial| trial.context.probe(trial.members.clone())).collect();
        let outcomes = planner.run(&probes)?;
        for ((trial, probe), outcome) in trials.into_iter().zip(&probes).zip(outcomes) {
            let mut again = Vec::new();
            let is_split = must_be_split(planner, probe, &outcome, &mut again)?;
            for pool in again {
                bisection.add_untried(pool, trial.context.clone());
            }
            if is_split {
                split(planner, bisection, &trial.members, &outcome, trial.context.clone());
            }
            if outcome.has_passed() && !is_split {
                bisection.passed(trial);
            } else {
                bisection.failed(trial);
            }
        }
    }
}
