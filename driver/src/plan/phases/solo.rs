//! Mutants that each get a process of their own: source mutants, and all under `--schedule solo`.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::model::Rung;
use crate::plan::depth::Depth;
use crate::plan::planner::{Planner, SINGLES_PER_ROUND, Stop};

pub(in crate::plan) fn decide_sources(planner: &mut Planner) -> Result<(), Stop> {
    planner.observer.phase("source");
    let index = planner.index;
    let mutants = index.sources().flat_map(|source| index.mutants_of(source));
    let pending: Vec<_> = mutants.filter(|mutant| planner.verdicts().is_pending(*mutant)).collect();
    // A process that is forked or shared has been built already, with another mutant.
    planner.settle_singly(&pending, planner.rung.max(Rung::Fresh))
}

/// The reference schedule: the exact command, once for each pending mutant.
pub(in crate::plan) fn decide_all(planner: &mut Planner) -> Result<(), Stop> {
    planner.observer.phase("solo");
    let index = planner.index;
    let pending = index.mutants().filter(|mutant| planner.verdicts().is_pending(*mutant));
    let mut queue: Vec<_> = pending.collect();
    queue.sort_by_key(|mutant| Depth::of(index.place(*mutant)));
    let mut queue = VecDeque::from(queue);
    while !queue.is_empty() {
        // A round has one mutant of a fault, since its kill would cover the others.
        let mut faults = FxHashSet::default();
        let (mut round, mut later) = (Vec::new(), Vec::new());
        while round.len() < SINGLES_PER_ROUND
            && let Some(mutant) = queue.pop_front()
        {
            if !planner.verdicts().is_pending(mutant) {
                continue;
            }
            if !index.covers() || faults.insert(index.fault_of(mutant)) {
                round.push(mutant);
            } else {
                later.push(mutant);
            }
        }
        for mutant in later.into_iter().rev() {
            queue.push_front(mutant);
        }
        planner.settle_singly(&round, Rung::Exact)?;
    }
    Ok(())
}
