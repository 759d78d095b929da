//! Gives every mutant of the recordings a verdict, from the statuses down to the deepest fields.
//!
//! At each depth one mutant of each fault goes first: one that the client reads, if there is one, in
//! the lightest recording. The fault's other mutants mostly end as that one did, so they fill large pools.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{FieldNo, MutantIndex, MutantNo, Rung, TargetNo, TestName};
use crate::mutation::upwards;
use crate::plan::depth::Depth;
use crate::plan::pack::pools;
use crate::plan::planner::Planner;
use crate::plan::probe::{Change, Probe};
use crate::plan::sieve::{Goal, Sieve};

/// Down to this depth, a fault's other mutants follow its first at once, so that a run which is cut short
/// has decided the shallow fields. Deeper ones wait for the end, where they pack into fewer pools.
const SHALLOW: Depth = Depth::Body(2);
/// At each depth, one in this many recordings goes ahead of the others.
const ONE_IN: usize = 12;

/// For each place that the client reads, or reads inside, a test in which it does.
type Reads = FxHashMap<(TargetNo, u32), Option<TestName>>;

struct PendingFaults<'p, 'a, 'i> {
    planner: &'p Planner<'a, 'i>,
    reads: Reads,
    /// In a quick run: the fields that have a kill, each with whether that is of a plausible value.
    caught_fields: FxHashSet<(FieldNo, bool)>,
}

impl Goal for PendingFaults<'_, '_, '_> {
    fn refresh(&mut self) {
        let (index, verdicts) = (self.planner.index, self.planner.verdicts());
        let kills = verdicts.kills().keys().filter(|_| index.scope.quick);
        let faults = kills.map(|mutant| &index.faults()[index.fault_of(*mutant).index()]);
        self.caught_fields.extend(faults.map(|fault| (fault.field, fault.plausible)));
    }

    /// A quick run needs only each field's state. One catch of a plausible value settles that, and after
    /// any other catch only the plausible values can change it.
    fn topic(&self, mutant: MutantNo) -> Option<usize> {
        let index = self.planner.index;
        let (number, has) =
            (index.fault_of(mutant).index(), |key| self.caught_fields.contains(&key));
        let fault = &index.faults()[number];
        // A list or an empty string has no plausible value, and is checked if filling it is caught.
        let (target, own) = index.locate(mutant);
        let fills = || target.as_recording().is_some_and(|recording| recording.tests_value(own));
        let is_settled = (has((fault.field, true))
            || (has((fault.field, fault.plausible)) && !fills()))
            && !index.turns_error_into_success(mutant);
        let topic = if index.scope.quick {
            2 * fault.field.index() + usize::from(fault.plausible)
        } else {
            number
        };
        (!is_settled && self.planner.verdicts().is_pending(mutant)).then_some(topic)
    }

    fn probe(&self, mutants: Vec<MutantNo>) -> Probe {
        Probe::selected(Change::Mutants(mutants), Rung::Warm)
    }

    /// A test that has killed a mutant at the same place, or reads the place, or has killed the nearest.
    fn likely_killer(&self, mutant: MutantNo) -> Option<TestName> {
        let (index, verdicts) = (self.planner.index, self.planner.verdicts());
        let (target, place) = (index.target_of(mutant), index.mutant(mutant).place);
        let distance = |other: &MutantNo| index.mutant(*other).place.abs_diff(place);
        let nearest = verdicts.kills_in(target).min_by_key(|(other, _)| distance(other));
        let killer = |is_near: bool| {
            let (_, kill) = nearest.filter(|(other, _)| is_near || distance(other) == 0)?;
            kill.tests.first().cloned()
        };
        let reader = || self.reads.get(&(target, place)).cloned().flatten();
        killer(false).or_else(reader).or_else(|| killer(true))
    }
}

pub(in crate::plan) async fn decide(planner: &Planner<'_, '_>) {
    let index = planner.index;
    let mut goal =
        PendingFaults { planner, reads: reads(planner), caught_fields: FxHashSet::default() };
    let mut by_depth = BTreeMap::<_, Vec<_>>::new();
    for mutant in index.recordings().flat_map(|target| index.mutants_of(target)) {
        if planner.verdicts().is_pending(mutant) {
            by_depth.entry(stage_of(index, mutant)).or_default().push(mutant);
        }
    }
    let weights: Vec<_> = index.targets().map(|target| index.weight(target)).collect();
    // A changed status or an emptied list keeps the client from reading the other mutants.
    let group = |mutant: MutantNo| {
        index.faults()[index.fault_of(mutant).index()].per_exchange.then_some(mutant)
    };
    let (mut sieve, mut deep) = (Sieve::new(planner), Vec::new());
    for ((_, depth), mut mutants) in by_depth {
        planner.begin(depth.name());
        if index.scope.quick {
            sieve.add(pools(index, mutants, group));
            sieve.sift(&mut goal, 1).await;
            continue;
        }
        // What is inside a value that no test needs will be missed, so none of it goes first.
        let needed: FxHashSet<_> =
            planner.verdicts().kills().keys().map(|one| index.field_of(*one)).collect();
        let may_be_needed = |mutant: &&MutantNo| {
            let parent = index.fields()[index.field_of(**mutant).index()].parent;
            depth <= Depth::Body(1) || parent.is_none_or(|parent| needed.contains(&parent))
        };
        let mut firsts = FxHashMap::default();
        for &mutant in mutants.iter().filter(may_be_needed) {
            let target = index.target_of(mutant);
            let is_read = goal.reads.contains_key(&(target, index.mutant(mutant).place));
            let rank = (!is_read, weights[target.index()], mutant);
            let first = firsts.entry(index.fault_of(mutant)).or_insert(rank);
            *first = rank.min(*first);
        }
        // What a few recordings show of like mutants spares the others from splitting their pools.
        let (mut few, mut others) = (Vec::new(), Vec::new());
        let mut firsts: Vec<_> = firsts.into_values().map(|(.., mutant)| mutant).collect();
        firsts.sort_unstable();
        for (position, (_, own)) in index.by_target(&firsts).enumerate() {
            if position % ONE_IN == 0 { few.extend(own) } else { others.extend(own) }
        }
        for some in [few, others] {
            sieve.add(pools(index, some, group));
            sieve.sift(&mut goal, usize::MAX).await;
        }

        mutants.retain(|mutant| planner.verdicts().is_pending(*mutant));
        if depth > SHALLOW {
            deep.append(&mut mutants);
        }
        sieve.add(pools(index, mutants, group));
        // A value that one test checks fails all these pools, so the first shows it before the rest run.
        sieve.sift(&mut goal, 1).await;
    }
    deep.sort_unstable();
    sieve.add(pools(index, deep, group));
    sieve.sift(&mut goal, 1).await;
}

/// A quick run tries all plausible values first, since a catch of one spares the field's other mutants.
fn stage_of(index: &MutantIndex, mutant: MutantNo) -> (bool, Depth) {
    let depth = Depth::of(index.place(mutant));
    match index.faults()[index.fault_of(mutant).index()].plausible {
        true if index.scope.quick => (false, depth.min(Depth::Body(1))),
        _ => (true, depth),
    }
}

fn reads(planner: &Planner) -> Reads {
    let mut reads = Reads::default();
    for (target, lookup) in planner.verdicts().lookups() {
        let places = planner.index.target(target).places();
        for &read in &lookup.places {
            for place in upwards(places, read) {
                reads.entry((target, place)).or_insert_with(|| lookup.test.clone());
            }
        }
    }
    reads
}
