//! Spreads tasks over the jobs that run side by side, each of which has some state of its own.

use std::sync::Mutex;

use anyhow::{Context, Result};
use rayon::iter::{ParallelBridge, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// One thread for each job. `J` is the state of a job.
pub(crate) struct JobPool<J> {
    threads: ThreadPool,
    /// Each lock is only ever taken by the thread with the same index.
    jobs: Vec<Mutex<J>>,
}

impl<J: Send> JobPool<J> {
    /// There must be at least one job.
    pub(crate) fn new(jobs: Vec<J>) -> Result<Self> {
        let threads = ThreadPoolBuilder::new().num_threads(jobs.len()).build();
        let threads = threads.context("cannot start a thread for each job")?;
        Ok(Self { threads, jobs: jobs.into_iter().map(Mutex::new).collect() })
    }

    pub(crate) fn count(&self) -> usize {
        self.threads.current_num_threads()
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
        let run = |(position, task)| {
            let thread = rayon::current_thread_index().expect("the pool runs every task");
            (position, work(&mut self.jobs[thread].lock().expect("no job panics"), task))
        };
        let mut results: Vec<(usize, R)> =
            self.threads.install(|| tasks.iter().enumerate().par_bridge().map(run).collect());
        results.sort_by_key(|(position, _)| *position);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
