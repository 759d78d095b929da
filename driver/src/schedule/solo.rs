//! The reference schedule: the exact command, once per mutant.

use rustc_hash::FxHashSet;

use super::probe::Tests;
use super::stage::Stage;
use super::trials::{Stopped, Trials};

/// Small enough that a killed driver loses little, large enough to keep every job busy.
const ROUND: usize = 64;

pub(super) fn decide(trials: &mut Trials) -> Result<(), Stopped> {
    trials.begin("solo");
    let census = trials.census;
    let mut queue: Vec<_> = census.mutants().filter(|m| trials.ledger.is_pending(*m)).collect();
    queue.sort_by_key(|mutant| Stage::of(census.place(*mutant)));
    let mut queue = std::collections::VecDeque::from(queue);
    while !queue.is_empty() {
        // One mutant of a fault at a time, since its kill would cover the others.
        let mut faults = FxHashSet::default();
        let (mut round, mut later) = (Vec::new(), Vec::new());
        while round.len() < ROUND
            && let Some(mutant) = queue.pop_front()
        {
            if !trials.ledger.is_pending(mutant) {
                continue;
            }
            match !census.covers() || faults.insert(census.fault_of(mutant)) {
                true => round.push(mutant),
                false => later.push(mutant),
            }
        }
        later.into_iter().rev().for_each(|mutant| queue.push_front(mutant));
        trials.singly(&round, &Tests::Exact)?;
    }
    Ok(())
}
