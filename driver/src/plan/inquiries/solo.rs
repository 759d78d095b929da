//! Mutants that each get a process of their own: source mutants, and all under `--schedule solo`.

use std::collections::VecDeque;

use futures_util::future::join_all;
use rustc_hash::FxHashSet;

use crate::model::{MutantNo, Rung};
use crate::plan::depth::Depth;
use crate::plan::planner::Planner;
use crate::plan::probe::Probe;

/// How many mutants get a process of their own in one wave. A driver that is killed loses its wave.
const PER_WAVE: usize = 64;

/// Gives each of `mutants` a probe of its own, and records the verdicts.
pub(in crate::plan) async fn settle_singly(
    planner: &Planner<'_, '_>,
    mutants: &[MutantNo],
    rung: Rung,
) {
    let settle = async |mutant: &MutantNo| planner.settle(&Probe::single(*mutant, rung)).await;
    for some in mutants.chunks(PER_WAVE) {
        join_all(some.iter().map(settle)).await;
    }
}

pub(in crate::plan) async fn decide_sources(planner: &Planner<'_, '_>) {
    planner.begin("source");
    let index = planner.index;
    let mutants = index.sources().flat_map(|source| index.mutants_of(source));
    let pending: Vec<_> = mutants.filter(|mutant| planner.verdicts().is_pending(*mutant)).collect();
    // A process that is forked or shared has been built already, with another mutant.
    settle_singly(planner, &pending, planner.rung.max(Rung::Fresh)).await;
}

/// The reference schedule: the exact command, once for each pending mutant.
pub(in crate::plan) async fn decide_all(planner: &Planner<'_, '_>) {
    planner.begin("solo");
    let index = planner.index;
    let pending = index.mutants().filter(|mutant| planner.verdicts().is_pending(*mutant));
    let mut queue: Vec<_> = pending.collect();
    queue.sort_by_key(|mutant| Depth::of(index.place(*mutant)));
    let mut queue = VecDeque::from(queue);
    while !queue.is_empty() {
        // A wave has one mutant of a fault, since its kill would cover the others.
        let mut faults = FxHashSet::default();
        let (mut wave, mut later) = (Vec::new(), Vec::new());
        while wave.len() < PER_WAVE
            && let Some(mutant) = queue.pop_front()
        {
            if !planner.verdicts().is_pending(mutant) {
                continue;
            }
            if !index.covers() || faults.insert(index.fault_of(mutant)) {
                wave.push(mutant);
            } else {
                later.push(mutant);
            }
        }
        for mutant in later.into_iter().rev() {
            queue.push_front(mutant);
        }
        settle_singly(planner, &wave, Rung::Exact).await;
    }
}
