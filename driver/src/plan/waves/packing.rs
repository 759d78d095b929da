//! Packs the trials of a wave into batches, each of which is one task for a job.
//!
//! The packing changes what a wave costs, and never what counts as evidence.

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::trial::{Company, Trial};
use crate::model::{MutantIndex, Rung, TargetNo, TestName};
use crate::plan::suite::Suite;

/// A batch runs tests for about this long, or for [`START_UPS`] times a process's start-up if that is
/// longer. A longer batch would lose too much to a hang, and leave one job to finish alone.
const LONGEST: Duration = Duration::from_secs(1);
const START_UPS: u32 = 8;
/// All the changed files of a batch exist at once, in memory, and may add up to this size.
const MOST_BYTES: usize = 200 << 20;

/// Trials that can be served at once, because no test runs twice or meets another trial's change.
#[derive(Default)]
pub(in crate::plan) struct Independent {
    count: usize,
    changed: FxHashSet<TargetNo>,
    met: FxHashSet<TargetNo>,
    tests: FxHashSet<TestName>,
}

impl Independent {
    /// Adds `trial` if it is independent of the others, and says whether it is.
    pub(in crate::plan) fn admit(&mut self, trial: &Trial) -> bool {
        let clashes = trial.targets.iter().any(|target| self.met.contains(target))
            || trial.tests.iter().any(|test| self.tests.contains(test))
            || trial.meets.iter().any(|target| self.changed.contains(target));
        if !clashes {
            self.count += 1;
            self.changed.extend(&trial.targets);
            self.met.extend(trial.targets.iter().chain(&trial.meets));
            self.tests.extend(trial.tests.iter().cloned());
        }
        !clashes
    }
}

pub(super) struct Packer<'a> {
    pub index: &'a MutantIndex,
    pub suite: &'a Suite,
    pub trials: &'a [Trial],
    pub jobs: usize,
    /// What a process adds to the time of its tests.
    pub start_up: Duration,
}

/// The positions of some trials in their wave. They have one rung and one kind of company, all or
/// none need the tracer, and they are in the order of their tests.
pub(super) type Batch = Vec<usize>;

impl Packer<'_> {
    /// The longest batches come first, so that no job is left to finish alone.
    pub(super) fn batches(&self) -> Vec<Batch> {
        let mut kinds = BTreeMap::<_, Batch>::new();
        for (position, trial) in self.trials.iter().enumerate() {
            let company = match trial.company {
                Company::InTurn { .. } => Company::InTurn { has_control: true },
                company => company,
            };
            // A change in a file that is read at start-up keeps its whole batch from being forked.
            let is_read_early =
                trial.targets.iter().any(|it| self.suite.reads.opened_for_all.contains(it));
            let kind = (trial.rung, trial.change.needs_tracer(), is_read_early, company);
            kinds.entry(kind).or_default().push(position);
        }
        let mut batches = Vec::new();
        for ((.., company), mut positions) in kinds {
            positions.sort_by_cached_key(|position| {
                let tests = &self.trials[*position].tests;
                Vec::from_iter(tests.iter().map(|test| self.suite.position(test)))
            });
            match company {
                Company::NONE | Company::AfterControl => {
                    batches.extend(positions.into_iter().map(|only| vec![only]))
                }
                Company::InTurn { .. } => batches.push(positions),
                Company::AtOnce(most) => batches.extend(self.independent_sets(positions, most)),
                Company::Alternating => {
                    batches.extend(self.independent_sets(positions, usize::MAX));
                }
            }
        }
        let total: Duration = batches.iter().map(|batch| self.duration(batch)).sum();
        let mut batches: Vec<_> = batches.iter().flat_map(|batch| self.cut(batch, total)).collect();
        batches.sort_by_cached_key(|batch| std::cmp::Reverse(self.duration(batch)));
        batches
    }

    fn independent_sets(&self, positions: Vec<usize>, most: usize) -> Vec<Batch> {
        let mut sets = Vec::<(Independent, Batch)>::new();
        for position in positions {
            let trial = &self.trials[position];
            let fits = sets.iter_mut().position(|(set, _)| set.count < most && set.admit(trial));
            let number = fits.unwrap_or_else(|| {
                let mut set = Independent::default();
                set.admit(trial);
                sets.push((set, Vec::new()));
                sets.len() - 1
            });
            sets[number].1.push(position);
        }
        sets.into_iter().map(|(_, batch)| batch).collect()
    }

    /// Cuts `batch` into parts that keep every job busy. The parts of a long batch get ever shorter,
    /// so that the last ones even out the jobs. `total` is the duration of the whole wave.
    fn cut(&self, batch: &[usize], total: Duration) -> Vec<Batch> {
        let (jobs, worthwhile) = (self.jobs as u32, self.start_up * START_UPS);
        let shortest = worthwhile.min(total / jobs);
        let (mut parts, mut left) = (Vec::<Batch>::new(), self.duration(batch));
        let (mut room, mut bytes) = (Duration::ZERO, 0);
        for (number, &position) in batch.iter().enumerate() {
            let trial = &self.trials[position];
            // Trials of the same tests stay together if they can, since one control then serves all.
            let has_other_tests =
                number == 0 || self.trials[batch[number - 1]].tests != trial.tests;
            let is_overlong =
                || self.duration(&parts[parts.len() - 1]) >= 2 * LONGEST.max(worthwhile);
            if (room.is_zero() && (has_other_tests || is_overlong())) || bytes >= MOST_BYTES {
                parts.push(Vec::new());
                (room, bytes) = ((left / (2 * jobs)).min(LONGEST).max(shortest), 0);
            }
            let duration = self.duration(&[position]);
            (room, left) = (room.saturating_sub(duration), left.saturating_sub(duration));
            let files = trial.targets.iter().flat_map(|target| self.index.target(*target).files());
            bytes += files.map(|file| file.bytes.len()).sum::<usize>();
            parts.last_mut().expect("the first trial starts a part").push(position);
        }
        parts
    }

    fn duration(&self, batch: &[usize]) -> Duration {
        let duration = |position: &usize| match &self.trials[*position] {
            Trial { rung: Rung::Exact, .. } => self.suite.exact_duration,
            trial => self.suite.duration(&trial.tests),
        };
        batch.iter().map(duration).sum()
    }
}
