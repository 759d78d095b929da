//! Finds the places where a surviving mutant hides the kills in its pool.
//!
//! A changed id can send the tests to other data, so that nothing beside that id matters any more.
//! Almost every pool has a mutant of the id, so drawing again seldom helps. A kill that was found late
//! shows such a place: the tests pass with that mutant when they should fail.

use std::collections::BTreeMap;

use rand_xoshiro::Xoshiro256PlusPlus;

use super::drawing::{Pool, draw_among};
use crate::model::{MutantIndex, MutantNo, Reason, Status};
use crate::plan::bisect::{Bisection, Suspects};
use crate::plan::planner::{Planner, Stop};
use crate::plan::probe::{Change, Probe, Tests};

/// Where more places than this hide one kill, nearly any change does, and parting them would not help.
const MOST_PLACES: usize = 8;

/// Tries one of the `late_kills` for each recording and killer, and notes the places that hide it.
pub(super) fn find_hiding_places(
    planner: &mut Planner,
    late_kills: &[MutantNo],
    random: &mut Xoshiro256PlusPlus,
) -> Result<(), Stop> {
    let (index, kills) = (planner.index, planner.verdicts().kills());
    let examples: BTreeMap<_, _> = late_kills
        .iter()
        .filter_map(|mutant| Some((*mutant, kills.get(mutant)?)))
        .filter(|(_, kill)| kill.reason != Reason::Timeout)
        .map(|(mutant, kill)| ((index.target_of(mutant), kill.tests.first().cloned()), mutant))
        .collect();
    for killed in examples.into_values() {
        if planner.run_one(probe_with(planner, killed, &[]))?.has_failed() {
            find_places_that_hide(planner, killed, random)?;
        }
    }
    Ok(())
}

fn find_places_that_hide(
    planner: &mut Planner,
    killed: MutantNo,
    random: &mut Xoshiro256PlusPlus,
) -> Result<(), Stop> {
    let index = planner.index;
    let survivors = planner.verdicts().with_status(index.target_of(killed), Status::Survived);
    let suspects = survivors.filter(|it| !planner.may_hide(*it) && are_apart(index, *it, killed));
    let mut bisection = Bisection::new();
    for pool in draw_among(planner, suspects.collect(), random) {
        bisection.add_untried(pool, ());
    }
    let mut found = 0;
    while found < MOST_PLACES {
        let trials = bisection.next_trials(|mutant| !planner.may_hide(mutant));
        if trials.is_empty() {
            break;
        }
        let probes = trials.iter().map(|trial| probe_with(planner, killed, &trial.members));
        let outcomes = planner.run_whole(&Vec::from_iter(probes))?;
        // The bisection looks for the causes of a pass here, so a pass is what it calls a failure.
        for (trial, outcome) in trials.into_iter().zip(outcomes) {
            if !outcome.has_passed() {
                bisection.passed(trial);
                continue;
            }
            if let [only] = trial.members[..] {
                found += usize::from(planner.note_hiding_place(only));
            } else {
                let members = trial.members.iter().map(|member| (*member, 1.0));
                bisection.add_failing(Suspects::weighted(members.collect()), ());
            }
            bisection.failed(trial);
        }
    }
    Ok(())
}

fn probe_with(planner: &Planner, killed: MutantNo, others: &[MutantNo]) -> Probe {
    let mut pool: Pool = [others, &[killed]].concat();
    pool.sort_unstable();
    Probe { change: Change::Mutants(pool), tests: Tests::Selected, rung: planner.rung }
}

/// Whether neither mutant's place holds the other's. Both are of one recording.
fn are_apart(index: &MutantIndex, left: MutantNo, right: MutantNo) -> bool {
    let ends_before = |first, second| index.place(first).end <= index.mutant(second).place;
    ends_before(left, right) || ends_before(right, left)
}
