//! The pooled schedule's first pass: stage by stage, every mutant is killed or cleared.
//!
//! One mutant of each fault, its *scout*, goes first, from the cheapest recording that has one.
//! The other mutants are *riders*: they mostly end as their scout did, so they fill its pools.

use rustc_hash::FxHashSet;

use super::census::{Census, FaultNo, MutantNo, SubjectNo};
use super::forecast::Forecast;
use super::ledger::Status;
use super::probe::{Failure, Outcome, Probe, Tests};
use super::round::{Queue, Round};
use super::stage::Stage;
use super::suspects::Suspects;
use super::trials::{Stopped, Trials};
use crate::mutation::{Effect, Extent};

/// Riders down to this stage run right after their scouts, so that a run that is cut short has
/// decided the shallow fields. Deeper ones wait for the end, where they pack into fewer pools.
const SHALLOW: Stage = Stage::Body(2);

struct Search<'t, 'a, 'c> {
    trials: &'t mut Trials<'a, 'c>,
    forecast: Forecast<'c>,
    queues: Vec<Queue>,
    suspects: Vec<(SubjectNo, Suspects)>,
    /// The faults in those pools that failed in the last round.
    chased: FxHashSet<(SubjectNo, FaultNo)>,
    probes: usize,
}

pub(super) fn decide(trials: &mut Trials) -> Result<(), Stopped> {
    let census = trials.census;
    let (mut scouts, mut riders) = enlist(trials);
    let mut search = Search {
        trials,
        forecast: Forecast::new(census),
        queues: census.subjects().map(|_| Queue::default()).collect(),
        suspects: Vec::new(),
        chased: FxHashSet::default(),
        probes: 0,
    };
    let stage_of = |mutant: &MutantNo| Stage::of(census.place(*mutant));
    while let Some(stage) = scouts.iter().map(stage_of).min() {
        let mut due: Vec<_> = scouts.extract_if(.., |it| stage_of(it) == stage).collect();
        riders.extend(due.extract_if(.., |it| search.forecast.is_unread(*it)));
        if due.is_empty() {
            continue;
        }
        search.trials.begin(stage.name());
        let riding = |it: &mut MutantNo| stage_of(it) < stage && stage_of(it) <= SHALLOW;
        search.clear(due, riders.extract_if(.., riding).collect())?;
    }
    search.trials.begin("riders");
    search.clear(Vec::new(), riders)
}

/// Divides the pending mutants into scouts and riders.
fn enlist(trials: &Trials) -> (Vec<MutantNo>, Vec<MutantNo>) {
    let census = trials.census;
    let mut subjects: Vec<_> = census.subjects().collect();
    subjects.sort_by_cached_key(|it| (census.weight(*it), census.mutants_of(*it).len()));
    let mut scouted = vec![false; census.faults().len()];
    let mutants = subjects.into_iter().flat_map(|subject| census.mutants_of(subject));
    mutants.filter(|mutant| trials.ledger.is_pending(*mutant)).partition(|mutant| {
        let first = !std::mem::replace(&mut scouted[census.fault_of(*mutant).index()], true);
        // Headers don't ride with bodies, which a changed Content-Type could keep from being read.
        first || Stage::of(census.place(*mutant)) == Stage::Header
    })
}

/// Within a place: the most destructive first, since its survival says the most about the others.
fn gentleness(census: &Census, number: MutantNo) -> u8 {
    let (subject, mutant) = census.locate(number);
    match census.effect(number) {
        Effect::Removes => 0,
        Effect::Nulls => 1,
        _ if subject.extent(mutant) == Extent::Node => 4,
        _ if census.rules.is_plausible(mutant.operator) => 2,
        _ => 3,
    }
}

impl Search<'_, '_, '_> {
    /// Runs rounds until none of these mutants is pending.
    fn clear(
        &mut self,
        mut scouts: Vec<MutantNo>,
        mut riders: Vec<MutantNo>,
    ) -> Result<(), Stopped> {
        let census = self.trials.census;
        scouts.sort_by_cached_key(|it| (census.mutant(*it).place, gentleness(census, *it)));
        riders.sort_unstable();
        scouts
            .into_iter()
            .for_each(|it| self.queues[census.subject_of(it).index()].representatives.push(it));
        riders
            .into_iter()
            .for_each(|it| self.queues[census.subject_of(it).index()].siblings.push(it));
        loop {
            let ledger = &self.trials.ledger;
            self.suspects.retain_mut(|(_, suspects)| {
                // A fault that has been caught since is the likeliest cause.
                suspects.mutants().all(|it| ledger.status(it) != Status::Covered)
                    && suspects.keep(|it| ledger.is_pending(it))
            });
            let mut narrowing = std::mem::take(&mut self.suspects);
            let mut pools: Vec<_> =
                narrowing.iter_mut().map(|it| it.1.take_likelier_half()).collect();

            let active = self.queues.iter().filter(|queue| !queue.is_empty()).count();
            let mut round = Round::new(ledger, &mut self.forecast, self.probes, active);
            for (subject, queue) in census.subjects().zip(&mut self.queues) {
                // A recording waits for its failed pools, whose members are still in its queue.
                if !queue.is_empty() && narrowing.iter().all(|it| it.0 != subject) {
                    pools.extend(round.plan(queue));
                }
            }
            if pools.is_empty() {
                return self.trials.pause();
            }

            let probes: Vec<_> =
                pools.into_iter().map(|it| Probe::of(it, Tests::Selected)).collect();
            self.probes += probes.len();
            let mut narrowing = narrowing.into_iter();
            self.chased.clear();
            for (probe, outcome) in probes.iter().zip(self.trials.run(&probes)?) {
                let passed = matches!(outcome, Outcome::Passed { .. });
                self.suspects.extend(narrowing.next().filter(|it| passed && !it.1.is_empty()));
                self.take_in(probe.mutants(), outcome);
            }
        }
    }

    fn take_in(&mut self, pool: &[MutantNo], outcome: Outcome) {
        let killed = match outcome {
            Outcome::Passed { .. } => Some(false),
            Outcome::Failed(_) if pool.len() == 1 => Some(true),
            _ => None,
        };
        if let Some(killed) = killed {
            for mutant in pool {
                self.forecast.learn(*mutant, killed);
            }
        }
        if let Some(failure) = self.trials.settle(pool, outcome) {
            self.chase(pool, &failure);
        }
    }

    /// Has a failed pool narrowed down, unless another of its recording seems to have the same
    /// cause. Then its members wait for that to be found. The recording goes on with one pool a
    /// round, since pools side by side tend to fail together.
    fn chase(&mut self, pool: &[MutantNo], failure: &Failure) {
        let (census, forecast) = (self.trials.census, &self.forecast);
        let suspects =
            Suspects::new(census, pool, failure, |mutant| forecast.weight_in_failed_pool(mutant));
        let subject = census.subject_of(pool[0]);
        self.queues[subject.index()].note_failed_pool();
        if !suspects.point_at(|it| self.chased.contains(&(subject, census.fault_of(it)))) {
            self.chased.extend(pool.iter().map(|it| (subject, census.fault_of(*it))));
            self.suspects.push((subject, suspects));
        }
    }
}
