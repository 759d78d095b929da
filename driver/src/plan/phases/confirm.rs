//! Confirms the survivors: draws them into new pools, and runs those with the exact command.
//!
//! That finds the kills of tests which a selection lacks. It also finds most kills that a pool hid,
//! as when two fields that are asserted equal both become null.

use std::collections::BTreeSet;

use rand::seq::IteratorRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashSet;

use super::audit;
use crate::model::{Evidence, MutantNo, RunEvent, Rung, Status, TargetNo, Verdicts};
use crate::mutation::MutantId;
use crate::plan::bisect::Bisection;
use crate::plan::clues;
use crate::plan::pack::{MOST_POOLS, bits, pack};
use crate::plan::planner::{Planner, Stop};
use crate::plan::probe::{Change, Outcome, Probe, Tests};

/// How many pools with mutants of every recording are run in one round. They are large.
const JOINED_POOLS_PER_ROUND: usize = 32;
/// How many pools of single recordings are run in one round.
const POOLS_PER_ROUND: usize = 2048;

type Pool = Vec<MutantNo>;

/// Confirms the survivors of each recording, unless an earlier run has confirmed just those.
pub(in crate::plan) fn survivors(
    planner: &mut Planner,
    random: &mut Xoshiro256PlusPlus,
) -> Result<(), Stop> {
    let (index, verdicts) = (planner.index, planner.verdicts());
    let is_due = |target: &TargetNo| {
        confirmation(verdicts, *target)
            .is_some_and(|confirmed| !verdicts.evidence.contains(&(*target, confirmed)))
    };
    let due: BTreeSet<_> = index.recordings().filter(is_due).collect();

    planner.observer.phase("confirming");
    let mut known_kills: FxHashSet<_> = planner.verdicts().kills().keys().copied().collect();
    let mut joined = join(due.iter().map(|target| draw(planner, *target, random)));
    while !joined.is_empty() {
        planner.observer.pools_left(joined.len());
        let round = joined.drain(..JOINED_POOLS_PER_ROUND.min(joined.len())).collect();
        find_kills(planner, round, Rung::Exact)?;
    }
    planner.observer.pools_left(0);
    audit::survivors(planner, &due, random)?;

    // Where the first pools hid one kill they may hide more, so such a recording is drawn again, with
    // its own tests, until a drawing shows nothing new.
    loop {
        let kills = planner.verdicts().kills().keys();
        let new_kills = kills.filter(|mutant| known_kills.insert(**mutant));
        let targets: BTreeSet<_> = new_kills.map(|mutant| index.target_of(*mutant)).collect();
        if targets.is_empty() {
            break;
        }
        planner.observer.phase("redrawing");
        let pools: Vec<_> = targets.iter().flat_map(|t| draw(planner, *t, random)).collect();
        for round in pools.chunks(POOLS_PER_ROUND) {
            find_kills(planner, round.to_vec(), planner.rung)?;
        }
    }

    for target in due {
        if let Some(confirmed) = confirmation(planner.verdicts(), target) {
            planner.record(RunEvent::Evidence(target, confirmed));
        }
    }
    Ok(())
}

/// The evidence that would say that the present survivors of `target` are confirmed, if it has any.
fn confirmation(verdicts: &Verdicts, target: TargetNo) -> Option<Evidence> {
    let survivors = verdicts.with_status(target, Status::Survived);
    let ids = survivors.map(|mutant| verdicts.index.id(mutant).0);
    ids.reduce(|all, id| all ^ id).map(|all| Evidence::Confirmed(MutantId(all)))
}

/// Pools of one recording's survivors, as few as possible, filled at random.
#[derive(Default)]
struct Drawing {
    pools: Vec<Pool>,
    /// The survivors that make a test skip are kept apart, so that they hide nothing but each other.
    skipping: Vec<Pool>,
}

impl IntoIterator for Drawing {
    type Item = Pool;
    type IntoIter = std::vec::IntoIter<Pool>;

    fn into_iter(mut self) -> Self::IntoIter {
        self.pools.append(&mut self.skipping);
        self.pools.into_iter()
    }
}

fn draw(planner: &Planner, target: TargetNo, random: &mut Xoshiro256PlusPlus) -> Drawing {
    let index = planner.index;
    let mut undrawn: Vec<_> = planner.verdicts().with_status(target, Status::Survived).collect();
    // Statuses, headers and bodies are kept apart, since each can keep the next from being read.
    let kind_of = |mutant: MutantNo| (index.place(mutant).part, planner.causes_skip(mutant));
    let mut drawing = Drawing::default();
    while let Some(&first) = undrawn.first() {
        let kind = kind_of(first);
        let alike = || undrawn.iter().copied().filter(|mutant| kind_of(*mutant) == kind);
        let fewest = pack(index, alike(), MOST_POOLS, |_, free| bits(free).next()).len();
        let pools = pack(index, alike(), fewest, |_, free| bits(free).choose(random));
        let mut drawn = pools.concat();
        drawn.sort_unstable();
        undrawn.retain(|mutant| drawn.binary_search(mutant).is_err());
        if planner.causes_skip(first) {
            drawing.skipping.extend(pools);
        } else {
            drawing.pools.extend(pools);
        }
    }
    drawing
}

/// Joins the nth pools of all the recordings into one, so that one run of the suite serves them all.
fn join(drawings: impl Iterator<Item = Drawing>) -> Vec<Pool> {
    let mut joined = Drawing::default();
    for drawing in drawings {
        for (all, own) in
            [(&mut joined.pools, drawing.pools), (&mut joined.skipping, drawing.skipping)]
        {
            all.resize(all.len().max(own.len()), Pool::new());
            for (joined_pool, pool) in all.iter_mut().zip(own) {
                joined_pool.extend(pool);
            }
        }
    }
    joined.into_iter().collect()
}

/// Runs `pools` of survivors on `rung`, and finds the kills in those that fail.
///
/// A failed pool is first bisected with only the tests that failed, which is far cheaper. That proves
/// nothing of the members that pass there, so what is left of the pool is run on `rung` again. If the
/// cheaper way has found no kill, the pool is bisected on `rung` itself.
fn find_kills(planner: &mut Planner, mut pools: Vec<Pool>, rung: Rung) -> Result<(), Stop> {
    let index = planner.index;
    let full = Way { tests: Tests::Selected, rung };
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
                cheaply
                    .add_failing(clues::suspects(index, probe.mutants(), &outcome, |_| 1.0), way);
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
                let suspects = clues::suspects(index, &pool, &outcome, |_| 1.0);
                unexplained.add_failing(suspects, full.clone());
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
struct Way {
    tests: Tests,
    rung: Rung,
}

impl Way {
    fn probe(&self, pool: Pool) -> Probe {
        Probe { change: Change::Mutants(pool), tests: self.tests.clone(), rung: self.rung }
    }
}

/// None if the failure names no test, or came from selected tests, which are cheap already.
fn only_failed_tests(planner: &Planner, outcome: &Outcome) -> Option<Way> {
    let Outcome::Failed(failure) = outcome else { return None };
    let tests = planner.suite.in_order(failure.tests.iter().cloned());
    let is_cheaper = failure.trust.rung == Rung::Exact && !tests.is_empty();
    is_cheaper.then_some(Way { tests: Tests::Named(tests), rung: Rung::Shared })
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

/// Runs `bisection` until each of its members has passed, or has been run alone.
fn bisect(planner: &mut Planner, bisection: &mut Bisection<MutantNo, Way>) -> Result<(), Stop> {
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
            let split = must_be_split(planner, probe, &outcome, &mut again)?;
            for pool in again {
                bisection.add_untried(pool, trial.context.clone());
            }
            if split {
                let suspects = clues::suspects(planner.index, &trial.members, &outcome, |_| 1.0);
                bisection.add_failing(suspects, trial.context.clone());
            }
            if outcome.has_passed() && !split {
                bisection.passed(trial);
            } else {
                bisection.failed(trial);
            }
        }
    }
}
