//! Source mutants, each in a probe of its own.

use super::probe::Tests;
use super::trials::{Stopped, Trials};

pub(super) fn decide(trials: &mut Trials) -> Result<(), Stopped> {
    trials.begin("source");
    let census = trials.census;
    let mutants = census.sources().flat_map(|subject| census.mutants_of(subject));
    let pending: Vec<_> = mutants.filter(|it| trials.ledger.is_pending(*it)).collect();
    // A process that is forked or shared has been built already, for another mutant.
    let tests = if trials.tests == Tests::Exact { Tests::Exact } else { Tests::Isolated };
    trials.singly(&pending, &tests)
}
