//! Puts the survivors through differently drawn pools, to find kills that the first pass hid.

use std::collections::BTreeSet;

use rand::seq::IteratorRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashSet;

use super::census::{Census, MutantNo, SubjectNo};
use super::ledger::Status;
use super::pack::{MOST_POOLS, bits, pack};
use super::probe::{Outcome, Probe, Tests};
use super::suspects::Suspects;
use super::trials::{Stopped, Trials};

/// Pools across recordings are large, so only so many are probed in one round.
const ROUND: usize = 32;

/// Draws the survivors of `subjects` into new pools, and returns the recordings that had a kill
/// after all. With the exact command, a pool spans the recordings.
pub(super) fn redraw(
    trials: &mut Trials,
    subjects: &BTreeSet<SubjectNo>,
    tests: &Tests,
    random: &mut Xoshiro256PlusPlus,
) -> Result<BTreeSet<SubjectNo>, Stopped> {
    trials.begin(if *tests == Tests::Exact { "confirming" } else { "redrawing" });
    let mut pools: Vec<Vec<MutantNo>> = Vec::new();
    for subject in subjects {
        let survivors = trials.ledger.with_status(*subject, Status::Survived).collect();
        let first = if *tests == Tests::Exact { 0 } else { pools.len() };
        for (pool, at) in draw(trials.census, survivors, random).into_iter().zip(first..) {
            pools.resize(pools.len().max(at + 1), Vec::new());
            pools[at].extend(pool);
        }
    }
    let kills_before: FxHashSet<MutantNo> = trials.ledger.kills().keys().copied().collect();
    let size = if *tests == Tests::Exact { ROUND } else { ROUND * MOST_POOLS };
    while !pools.is_empty() {
        if *tests == Tests::Exact {
            trials.witness.confirming(pools.len());
        }
        let round = pools.drain(..size.min(pools.len()));
        hunt(trials, round.map(|pool| Probe::of(pool, tests.clone())).collect())?;
    }
    trials.witness.confirming(0);
    let found = trials.ledger.kills().keys().filter(|it| !kills_before.contains(it));
    Ok(found.map(|mutant| trials.census.subject_of(*mutant)).collect())
}

/// As few pools as the survivors fit in, filled at random. Statuses, headers and bodies are kept
/// apart, since each can keep the next from being read.
fn draw(
    census: &Census,
    mut survivors: Vec<MutantNo>,
    random: &mut Xoshiro256PlusPlus,
) -> Vec<Vec<MutantNo>> {
    let mut pools = Vec::new();
    while let Some(first) = survivors.first() {
        let part = census.place(*first).part;
        let lane = || survivors.iter().copied().filter(|it| census.place(*it).part == part);
        let width = pack(census, lane(), MOST_POOLS, |_, free| bits(free).next()).len();
        let drawn = pack(census, lane(), width, |_, free| bits(free).choose(random));
        let mut placed = drawn.concat();
        placed.sort_unstable();
        survivors.retain(|mutant| placed.binary_search(mutant).is_err());
        pools.extend(drawn);
    }
    pools
}

/// Probes pools of survivors, and splits those that fail until every kill in them is found.
fn hunt(trials: &mut Trials, mut whole: Vec<Probe>) -> Result<(), Stopped> {
    let census = trials.census;
    let mut narrowing: Vec<(Suspects, Tests)> = Vec::new();
    loop {
        let survived = |mutant: MutantNo| trials.ledger.status(mutant) == Status::Survived;
        let (mut probes, mut rests) = (Vec::new(), Vec::new());
        for (mut suspects, tests) in std::mem::take(&mut narrowing) {
            if suspects.keep(survived) {
                probes.push(Probe::of(suspects.take_likelier_half(), tests.clone()));
                rests.push((suspects, tests));
            } else {
                whole.push(Probe::of(suspects.into_mutants(), tests));
            }
        }
        for probe in whole.drain(..) {
            let pool: Vec<_> = probe.mutants().iter().copied().filter(|it| survived(*it)).collect();
            probes.extend((!pool.is_empty()).then(|| Probe::of(pool, probe.tests)));
        }
        if probes.is_empty() {
            return trials.pause();
        }

        let mut rests = rests.into_iter();
        for (probe, outcome) in probes.iter().zip(trials.run(&probes)?) {
            let pool = probe.mutants();
            match (rests.next(), &outcome) {
                (Some(rest), Outcome::Passed { .. }) => narrowing.push(rest),
                (Some((rest, tests)), _) => whole.push(Probe::of(rest.into_mutants(), tests)),
                (None, _) => {}
            }
            match outcome {
                // A change in one recording kept the tests from another, which gets a second try.
                Outcome::Passed { unopened } if probe.tests == Tests::Exact => {
                    let runs = census.by_subject(pool).filter(|run| unopened.contains(&run.0));
                    let missed: Vec<_> = runs.flat_map(|run| run.1).copied().collect();
                    whole.extend(
                        (missed.len() < pool.len()).then(|| Probe::of(missed, Tests::Exact)),
                    );
                }
                Outcome::Passed { .. } | Outcome::NotRun => {}
                Outcome::Failed(_) | Outcome::Error(_) => {
                    let Some(failure) = trials.settle(pool, outcome) else { continue };
                    // The other tests have passed with all of this pool, and needn't run again.
                    let tests = match failure.complete {
                        true => Tests::Named(failure.tests.clone()),
                        false => probe.tests.clone(),
                    };
                    narrowing.push((Suspects::new(census, pool, &failure, |_| 1.0), tests));
                }
            }
        }
    }
}
