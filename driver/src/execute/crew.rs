//! Spreads tasks over the jobs.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::launcher::Launcher;
use super::system::{Cancel, Stage};

/// One launcher a job.
pub(crate) struct Crew<'a>(Vec<Launcher<'a>>);

impl<'a> Crew<'a> {
    pub(crate) fn new(stage: &'a Stage, cancel: &'a Cancel, jobs: usize) -> Self {
        Self((0..jobs.max(1)).map(|_| Launcher::new(stage, cancel)).collect())
    }

    pub(crate) fn jobs(&self) -> usize {
        self.0.len()
    }

    pub(super) fn shrink_to_one(&mut self) {
        self.0.truncate(1);
    }

    pub(super) fn first(&mut self) -> &mut Launcher<'a> {
        &mut self.0[0]
    }

    /// Starts the tasks in their order, and answers in that order.
    pub(super) fn map<T: Sync, R: Send>(
        &mut self,
        tasks: &[T],
        work: impl Fn(&mut Launcher, &T) -> R + Sync,
    ) -> Vec<R> {
        let next = AtomicUsize::new(0);
        let shift = |launcher: &mut Launcher| -> Vec<(usize, R)> {
            let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            turns.map_while(|at| Some((at, work(launcher, tasks.get(at)?)))).collect()
        };
        let mut answers = std::thread::scope(|scope| {
            let (first, others) = self.0.split_first_mut().expect("a crew has a job");
            let others = others.iter_mut().take(tasks.len().saturating_sub(1));
            let threads: Vec<_> = others.map(|launcher| scope.spawn(|| shift(launcher))).collect();
            let mut answers = shift(first);
            for thread in threads {
                answers.extend(thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            }
            answers
        });
        answers.sort_by_key(|answer| answer.0);
        answers.into_iter().map(|answer| answer.1).collect()
    }
}
