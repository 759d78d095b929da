//! Goes through the pending mutants depth by depth, until each has a verdict.
//!
//! One mutant of each fault, its *representative*, goes first. It is one that the client reads, if there
//! is one, and from the lightest such recording. The fault's other mutants are its *siblings*. They mostly end as their representative did, so
//! they only fill up pools.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::forecast::Forecast;
use super::reads::Reads;
use super::round::{Queue, Round};
use crate::model::{FaultNo, MutantIndex, MutantNo, RunEvent, Status, TargetNo};
use crate::mutation::{Effect, Extent};
use crate::plan::bisect::Bisection;
use crate::plan::clues;
use crate::plan::depth::Depth;
use crate::plan::planner::{Planner, Stop};
use crate::plan::probe::{Change, Outcome, Probe};

/// Siblings down to this depth run right after their representatives, so that a run which is cut short
/// has decided the shallow fields. Deeper ones wait for the end, where they pack into fewer pools.
const SHALLOW: Depth = Depth::Body(2);

struct Search<'p, 'a, 'i> {
    planner: &'p mut Planner<'a, 'i>,
    forecast: Forecast<'i>,
    /// The mutants that are due, by the number of their target.
    queues: Vec<Queue>,
    /// The failed pools that are being split. Their members stay in the queues meanwhile.
    bisection: Bisection<MutantNo, ()>,
    /// The faults in the pools that failed in the last round, and are being split.
    faults_in_failed_pools: FxHashSet<(TargetNo, FaultNo)>,
    probes: usize,
}

pub(in crate::plan) fn decide(planner: &mut Planner) -> Result<(), Stop> {
    let index = planner.index;
    let reads = Reads::new(index, planner.verdicts().lookups());
    let (mut representatives, mut siblings) = divide_pending(planner, &reads);
    let mut search = Search {
        planner,
        forecast: Forecast::new(index, reads),
        queues: index.targets().map(|_| Queue::default()).collect(),
        bisection: Bisection::new(),
        faults_in_failed_pools: FxHashSet::default(),
        probes: 0,
    };
    let depth_of = |mutant: &MutantNo| Depth::of(index.place(*mutant));
    while let Some(depth) = representatives.iter().map(depth_of).min() {
        let mut due: Vec<_> = representatives.extract_if(.., |m| depth_of(m) == depth).collect();
        // What is inside a value that no test reads needs no representative.
        siblings.extend(due.extract_if(.., |mutant| search.forecast.is_unread(*mutant)));
        if due.is_empty() {
            continue;
        }
        search.planner.observer.phase(depth.name());
        let goes_now =
            |sibling: &mut MutantNo| depth_of(sibling) < depth && depth_of(sibling) <= SHALLOW;
        search.enqueue(due, siblings.extract_if(.., goes_now).collect());
        search.empty_queues()?;
    }
    search.planner.observer.phase("siblings");
    search.enqueue(Vec::new(), siblings);
    search.empty_queues()
}

/// Divides the pending mutants of the recordings into representatives and siblings.
fn divide_pending(planner: &Planner, reads: &Reads) -> (Vec<MutantNo>, Vec<MutantNo>) {
    let index = planner.index;
    let mut recordings: Vec<_> = index.recordings().collect();
    recordings
        .sort_by_cached_key(|target| (index.weight(*target), index.mutants_of(*target).len()));
    let pending = || {
        let mutants = recordings.iter().flat_map(|target| index.mutants_of(*target));
        mutants.filter(|mutant| planner.verdicts().is_pending(*mutant))
    };
    let mut firsts = vec![None; index.faults().len()];
    for mutant in pending() {
        let first = firsts[index.fault_of(mutant).index()].get_or_insert(mutant);
        if reads.of(index, mutant) < reads.of(index, *first) {
            *first = mutant;
        }
    }
    pending().partition(|mutant| {
        let is_first = firsts[index.fault_of(*mutant).index()] == Some(*mutant);
        // A header never fills a pool of a body, which a changed Content-Type could keep from being read.
        is_first || Depth::of(index.place(*mutant)) == Depth::Header
    })
}

/// The order of the mutants at one place. The most destructive goes first, since its survival says
/// the most about the others.
fn order_at_place(index: &MutantIndex, number: MutantNo) -> u8 {
    let (target, mutant) = index.locate(number);
    match index.effect(number) {
        Effect::Removes => 0,
        Effect::Nulls => 1,
        _ if target.extent(mutant) == Extent::Node => 4,
        _ if index.rules.is_plausible(mutant.operator) => 2,
        _ => 3,
    }
}

impl Search<'_, '_, '_> {
    fn enqueue(&mut self, mut representatives: Vec<MutantNo>, mut siblings: Vec<MutantNo>) {
        let index = self.planner.index;
        representatives.sort_by_cached_key(|m| (index.mutant(*m).place, order_at_place(index, *m)));
        for mutant in representatives {
            self.queues[index.target_of(mutant).index()].representatives.push(mutant);
        }
        siblings.sort_unstable();
        for mutant in siblings {
            self.queues[index.target_of(mutant).index()].siblings.push(mutant);
        }
    }

    /// Runs rounds until no mutant in the queues is pending.
    fn empty_queues(&mut self) -> Result<(), Stop> {
        let index = self.planner.index;
        loop {
            let verdicts = self.planner.verdicts();
            // A fault that has been caught since its pool failed is the likeliest cause of that.
            self.bisection.abandon(|suspects| {
                suspects.members().any(|mutant| verdicts.status(mutant) == Status::Covered)
            });
            let trials = self.bisection.next_trials(|mutant| verdicts.is_pending(mutant));
            let mut pools: Vec<_> = trials.iter().map(|trial| trial.members.clone()).collect();

            // A recording gets no new pool while one of its failed pools is being split.
            let splitting: BTreeSet<_> =
                pools.iter().map(|pool| index.target_of(pool[0])).collect();
            let waiting = self.queues.iter().filter(|queue| !queue.is_empty()).count();
            let mut round = Round::new(verdicts, &mut self.forecast, self.probes, waiting);
            for (target, queue) in index.targets().zip(&mut self.queues) {
                if !queue.is_empty() && !splitting.contains(&target) {
                    pools.extend(round.plan(queue));
                }
            }
            if pools.is_empty() {
                return self.planner.end_round();
            }

            let probe = |pool| Probe::selected(Change::Mutants(pool), self.planner.rung);
            let probes: Vec<_> = pools.into_iter().map(probe).collect();
            self.probes += probes.len();
            self.faults_in_failed_pools.clear();
            let mut trials = trials.into_iter();
            for (probe, outcome) in probes.iter().zip(self.planner.run(&probes)?) {
                let survived = self.take_in(probe, &outcome)?;
                // After a trial that fails, the rest of its pool just waits in the queue.
                if let Some(trial) = trials.next().filter(|_| survived) {
                    self.bisection.passed(trial);
                }
            }
        }
    }

    /// Records what the outcome proves, and says whether the probe's mutants survived.
    fn take_in(&mut self, probe: &Probe, outcome: &Outcome) -> Result<bool, Stop> {
        let members = probe.mutants();
        let clean_pass = match outcome {
            Outcome::Passed(pass) if pass.unopened.is_empty() => Some(pass),
            _ => None,
        };
        let clean_pass = clean_pass.filter(|pass| !self.planner.hides_members(members, pass));
        if let [mutant] = *members {
            self.planner.settle(mutant, outcome);
            if outcome.has_passed() || outcome.has_failed() {
                self.forecast.learn(mutant, outcome.has_failed());
            }
        } else if let Some(pass) = clean_pass {
            // A member that was not delivered stays in its queue, and joins a later pool.
            let mut mutants = members.to_vec();
            mutants.retain(|mutant| pass.undelivered.binary_search(mutant).is_err());
            mutants.iter().for_each(|mutant| self.forecast.learn(*mutant, false));
            self.planner.record(RunEvent::Survived { mutants, pooled: true });
        } else if self.planner.can_be_traced(probe, outcome)? {
            self.split(members, outcome);
        }
        Ok(clean_pass.is_some_and(|pass| pass.undelivered.is_empty()))
    }

    /// Has a failed pool bisected, unless another pool of its recording seems to have the same cause.
    /// Then its members wait in the queue until that is found.
    fn split(&mut self, pool: &[MutantNo], outcome: &Outcome) {
        let index = self.planner.index;
        let weight = |mutant| self.forecast.weight_in_failed_pool(mutant);
        let suspects = clues::suspects(index, pool, outcome, weight);
        let target = index.target_of(pool[0]);
        self.queues[target.index()].note_failed_pool();
        let fault_of = |mutant: MutantNo| (target, index.fault_of(mutant));
        if !suspects.mostly(|mutant| self.faults_in_failed_pools.contains(&fault_of(mutant))) {
            self.faults_in_failed_pools.extend(pool.iter().copied().map(fault_of));
            self.bisection.add_failing(suspects, ());
        }
    }
}
