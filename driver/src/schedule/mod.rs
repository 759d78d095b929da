//! Which probe comes next. Pure: it sees the tests only as a [`Suite`], and never the clock.
//!
//! Work goes in rounds, and a round depends only on the seed and on the rounds before it, so the
//! verdicts are the same for any number of jobs.

mod audit;
mod census;
mod confirm;
mod draw;
mod evidence;
mod forecast;
mod hunt;
mod ledger;
mod matrix;
mod pack;
mod probe;
mod reach;
mod round;
mod scramble;
mod search;
#[cfg(test)]
mod simulation;
mod solo;
mod source;
mod stage;
mod suspects;
#[cfg(test)]
mod tests;
mod trials;

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

pub(crate) use census::{Census, FieldNo, MutantNo, Scope, Strategy, SubjectNo};
pub(crate) use evidence::{Acceptance, Evidence, Lapse};
pub(crate) use ledger::{Entry, Kill, Ledger, Status};
pub(crate) use matrix::fill_matrix;
pub(crate) use probe::{Change, Failure, Outcome, Probe, Reason, Suite, TestName, Tests};
pub(crate) use scramble::SCRAMBLES;
pub(crate) use trials::{Stopped, Trials, Witness};

/// Gives every pending mutant a verdict: pooled, unless the trials run the exact command.
pub(crate) fn decide(trials: &mut Trials) -> Result<(), Stopped> {
    let census = trials.census;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(census.scope.seed);
    reach::check_controls(trials)?;
    if census.scope.only.is_none() {
        reach::find_unplayed(trials)?;
    }
    source::decide(trials)?;
    let mut first = true;
    // A kill that is withdrawn leaves the mutants it had covered pending again.
    while std::mem::take(&mut first) || census.mutants().any(|it| trials.ledger.is_pending(it)) {
        let was_flaky = trials.is_flaky();
        if trials.tests == Tests::Exact {
            solo::decide(trials)?;
        } else {
            search::decide(trials)?;
            confirm::survivors(trials, &mut random)?;
        }
        // In a suite known to be flaky from the start, every kill has been repeated already.
        if !was_flaky {
            audit::kills(trials, &mut random)?;
        }
    }
    if census.scope.only.is_none() {
        reach::check_canaries(trials)?;
    }
    trials.pause()
}
