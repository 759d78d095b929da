//! Collects the trials that are waiting, and runs them as a wave: in as few processes as keep every
//! job busy, with a change of its own for each test.

mod history;
mod job;
mod packing;
mod trial;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use futures_channel::oneshot;
use rustc_hash::{FxHashMap, FxHashSet};

use super::observer::Monitor;
use super::suite::{Leftovers, Suite};
use super::worker::{Jobs, StepResult};
use crate::job_pool::JobPool;
use crate::model::{MutantIndex, Rung, TargetNo, TestName};
use history::History;
use job::Job;
pub(super) use packing::Independent;
use packing::Packer;
pub(super) use trial::{Company, PATIENT, Ran, Trial};

/// The first wave has about this many tests, so that the first findings come soon. Each later one may
/// have four times as many, up to the largest: a driver that is killed loses its wave.
const FIRST_WAVE: usize = 64;
const LARGEST_WAVE: usize = 4096;
/// What a process is taken to add to the time of its tests, at least.
const LEAST_START_UP: Duration = Duration::from_millis(10);

struct Waiting {
    trial: Trial,
    answer: oneshot::Sender<Ran>,
}

/// What a wave has shown beside the answers to its trials.
#[derive(Default)]
pub(super) struct Wave {
    pub passed_tests: FxHashSet<TestName>,
    pub has_passed_exact: bool,
    pub was_cut_short: bool,
    pub remarks: BTreeSet<String>,
}

pub(super) struct Waves<'a> {
    index: &'a MutantIndex,
    suite: &'a Suite,
    jobs: RefCell<JobPool<Job<'a>>>,
    pub monitor: &'a dyn Monitor,
    waiting: RefCell<Vec<Waiting>>,
    size: Cell<usize>,
    /// What a process added to the time of its tests in the last wave.
    start_up: Cell<Duration>,
    /// The time that each target's own trials have taken.
    pub spent: RefCell<BTreeMap<TargetNo, Duration>>,
    /// Whether batches are started although the monitor says that time is short.
    pub is_wrapping_up: Cell<bool>,
    /// This stays empty for tests that can leave nothing behind.
    pub history: RefCell<History>,
}

impl<'a> Waves<'a> {
    pub(super) fn new(
        index: &'a MutantIndex,
        suite: &'a Suite,
        Jobs { workers, turns }: Jobs<'a>,
        monitor: &'a dyn Monitor,
    ) -> Result<Self> {
        Ok(Self {
            index,
            suite,
            jobs: JobPool::taking_turns(workers.into_iter().map(Job::new).collect(), turns)?.into(),
            monitor,
            waiting: RefCell::default(),
            size: Cell::new(FIRST_WAVE),
            start_up: Cell::new(LEAST_START_UP),
            spent: RefCell::default(),
            is_wrapping_up: Cell::new(false),
            history: RefCell::default(),
        })
    }

    /// Waits for a wave to run `trial`. If the run is stopped first, that never happens.
    pub(super) async fn run(&self, trial: Trial) -> Ran {
        let (answer, ran) = oneshot::channel();
        self.waiting.borrow_mut().push(Waiting { trial, answer });
        ran.await.expect("a trial waits until it is answered")
    }

    /// The wall time for which the jobs have been busy, on average.
    pub(super) fn busy(&self) -> Duration {
        let mut jobs = self.jobs.borrow_mut();
        jobs.each().map(|job| job.busy).sum::<Duration>() / jobs.count() as u32
    }

    /// Runs the next wave, and answers its trials.
    pub(super) fn run_next(&self) -> Result<Wave> {
        let (trials, mut askers) = self.merge(self.take_next());
        anyhow::ensure!(!trials.is_empty(), "the planner waits, but has asked for nothing");
        let mut jobs = self.jobs.borrow_mut();
        let (index, suite, start_up) = (self.index, self.suite, self.start_up.get());
        let batches =
            Packer { index, suite, trials: &trials, jobs: jobs.count(), start_up }.batches();
        tracing::debug!(trials = trials.len(), batches = batches.len(), "a wave");
        let (monitor, is_wrapping_up) = (self.monitor, self.is_wrapping_up.get());
        let answers = jobs.map(&batches, |job, batch| {
            if !is_wrapping_up && monitor.is_time_short() {
                return anyhow::Ok(None);
            }
            let busy_before = job.busy;
            let ran = job.run(&Vec::from_iter(batch.iter().map(|position| &trials[*position])))?;
            monitor.probes_ended(ran.len() as u64);
            Ok(Some((ran, job.busy - busy_before)))
        });

        let (mut wave, mut start_ups) = (Wave::default(), Vec::new());
        for (batch, answer) in batches.iter().zip(answers) {
            let Some((all, busy)) = answer? else {
                wave.was_cut_short = true;
                continue;
            };
            if suite.leftovers != Leftovers::None {
                let own = Vec::from_iter(batch.iter().map(|position| &trials[*position]));
                self.history.borrow_mut().add(&own, &all);
            }
            let expected =
                suite.duration(batch.iter().flat_map(|position| &trials[*position].tests));
            start_ups.extend((!expected.is_zero()).then(|| busy.saturating_sub(expected)));
            for (&position, ran) in batch.iter().zip(all) {
                if ran.result.cancelled || ran.control.as_ref().is_some_and(|it| it.cancelled) {
                    wave.was_cut_short = true;
                    continue;
                }
                if let [target] = trials[position].targets[..] {
                    *self.spent.borrow_mut().entry(target).or_default() +=
                        busy / batch.len() as u32;
                }
                wave.take_note(&trials[position], &ran);
                answer_all(std::mem::take(&mut askers[position]), &trials[position], ran);
            }
        }
        // The trials that their process did not get to join the next wave.
        self.waiting.borrow_mut().extend(askers.into_iter().flatten());
        start_ups.sort_unstable();
        if let Some(median) = start_ups.get(start_ups.len().saturating_sub(1) / 2) {
            self.start_up.set(LEAST_START_UP.max(*median));
        }
        wave.remarks = jobs.each().flat_map(|job| std::mem::take(&mut job.remarks)).collect();
        Ok(wave)
    }

    /// Takes the trials of the lightest recordings first. Their answers cost least, and one catch
    /// settles a use or a fault for the heavy ones too.
    fn take_next(&self) -> Vec<Waiting> {
        let mut waiting = self.waiting.borrow_mut();
        waiting.retain(|one| !one.answer.is_canceled());
        waiting.sort_by_cached_key(|one| {
            one.trial.targets.first().map(|target| (self.index.weight(*target), *target))
        });
        let mut room = self.size.replace(LARGEST_WAVE.min(self.size.get() * 4));
        let fits = |one: &&Waiting| {
            let had_room = room > 0;
            room = room.saturating_sub(one.trial.tests.len().clamp(1, FIRST_WAVE / 4));
            had_room
        };
        let count = waiting.iter().take_while(fits).count();
        waiting.drain(..count).collect()
    }

    /// Makes one trial of those that are alike, and gives each with all who wait for it. Trials that
    /// could not share a step because they have the same change run their tests as one.
    fn merge(&self, waiting: Vec<Waiting>) -> (Vec<Trial>, Vec<Vec<Waiting>>) {
        let (mut positions, mut askers) = (FxHashMap::default(), Vec::<Vec<Waiting>>::new());
        for one in waiting {
            let mut key = one.trial.clone();
            if matches!(key.company, Company::ANY | Company::Alternating) && key.keep_going {
                (key.tests, key.meets) = (Vec::new(), Vec::new());
            }
            let position = *positions.entry(key).or_insert(askers.len());
            askers.resize_with(askers.len().max(position + 1), Vec::new);
            askers[position].push(one);
        }
        let merged = |all: &Vec<Waiting>| {
            let trials = || all.iter().map(|one| &one.trial);
            let meets: BTreeSet<_> = trials().flat_map(|trial| &trial.meets).copied().collect();
            let tests = self.suite.in_order(trials().flat_map(|trial| &trial.tests).cloned());
            Trial { tests, meets: Vec::from_iter(meets), ..all[0].trial.clone() }
        };
        (askers.iter().map(merged).collect(), askers)
    }
}

fn answer_all(askers: Vec<Waiting>, merged: &Trial, ran: Ran) {
    let trials: Vec<_> = askers.iter().map(|one| &one.trial).collect();
    let mut answers = Vec::new();
    if trials.iter().any(|trial| trial.tests != merged.tests) {
        let mut controls = ran.control.map(|control| job::share_out(control, &trials).into_iter());
        let sharers = ran.sharers + askers.len() - 1;
        for result in job::share_out(ran.result, &trials) {
            let control = controls.as_mut().and_then(Iterator::next);
            answers.push(Ran { result, control, sharers, follows_trouble: false });
        }
    } else {
        answers.resize(askers.len(), ran);
    }
    for (asker, ran) in askers.into_iter().zip(answers) {
        // An inquiry that has been given up no longer listens.
        _ = asker.answer.send(ran);
    }
}

impl Wave {
    fn take_note(&mut self, trial: &Trial, Ran { result, control, .. }: &Ran) {
        let both = [result].into_iter().chain(control);
        self.passed_tests.extend(both.flat_map(StepResult::passed).cloned());
        self.has_passed_exact |= trial.rung == Rung::Exact
            && result.failures().next().is_none()
            && result.error.is_none();
    }
}
