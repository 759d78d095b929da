//! Spreads tasks over the jobs that run side by side, each of which has some state of its own.

use std::sync::{Arc, Mutex, TryLockError};

use anyhow::{Context, Result};
use rayon::iter::{ParallelBridge, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::turns::Turns;

/// One thread for each job. `J` is the state of a job.
pub(crate) struct JobPool<J> {
    threads: ThreadPool,
    jobs: Vec<Mutex<J>>,
    turns: Arc<Turns>,
}

impl<J: Send> JobPool<J> {
    /// There must be at least one job.
    pub(crate) fn new(jobs: Vec<J>) -> Result<Self> {
        let turns = Arc::new(Turns::new(jobs.len()));
        Self::taking_turns(jobs, turns)
    }

    /// The jobs past the count of `turns` are spare: they work only while another has lent its turn.
    pub(crate) fn taking_turns(jobs: Vec<J>, turns: Arc<Turns>) -> Result<Self> {
        let threads = ThreadPoolBuilder::new().num_threads(jobs.len()).build();
        let threads = threads.context("cannot start a thread for each job")?;
        Ok(Self { threads, jobs: jobs.into_iter().map(Mutex::new).collect(), turns })
    }

    /// How many jobs work at once.
    pub(crate) fn count(&self) -> usize {
        self.turns.count()
    }

    pub(crate) fn each(&mut self) -> impl Iterator<Item = &mut J> {
        self.jobs.iter_mut().map(|job| job.get_mut().expect("no job panics"))
    }

    /// Starts the tasks in their order, and gives their results in that order.
    pub(crate) fn map<T: Sync, R: Send>(
        &self,
        tasks: &[T],
        work: impl Fn(&mut J, &T) -> R + Sync,
    ) -> Vec<R> {
        let run = |(position, task, _turn)| {
            // There are as many jobs as threads, so one is free, though perhaps not in the first pass.
            let free = self.jobs.iter().cycle().find_map(|job| match job.try_lock() {
                Err(TryLockError::WouldBlock) => None,
                locked => Some(locked.expect("no job panics")),
            });
            (position, work(&mut free.expect("there is a job"), task))
        };
        let in_turn = (0..).zip(tasks).map(|(position, task)| (position, task, self.turns.take()));
        let mut results: Vec<(usize, R)> =
            self.threads.install(|| in_turn.par_bridge().map(run).collect());
        results.sort_by_key(|(position, _)| *position);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
