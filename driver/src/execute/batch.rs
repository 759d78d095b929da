//! Groups a round's jobs into processes. The groups don't depend on the number of jobs.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::judge::{Job, Judge};
use crate::schedule::{SubjectNo, TestName, Tests};

/// The jobs in a shared process. More would lose too much to a crash.
const FEWEST: usize = 2;
const MOST: usize = 48;
/// A recording of this weight takes so long that a process of its own costs nothing more.
const HEAVY: u64 = 4;

#[derive(Default)]
pub(super) struct Batch {
    /// Positions in the round.
    pub jobs: Vec<usize>,
    /// The tests that follow, unmutated, if the jobs share a process.
    pub control: Option<Vec<TestName>>,
    changed: BTreeSet<SubjectNo>,
    opened: BTreeSet<SubjectNo>,
    tests: FxHashSet<TestName>,
}

impl Batch {
    fn single(job: usize) -> Self {
        Self { jobs: vec![job], ..Self::default() }
    }

    /// Whether no test could meet another probe's change.
    fn admits(&self, judge: &Judge, subject: SubjectNo) -> bool {
        let selection = judge.selections.of(subject);
        !self.opened.contains(&subject)
            && self.changed.is_disjoint(&selection.footprint)
            && !selection.tests.iter().any(|test| self.tests.contains(test))
    }

    fn add(&mut self, judge: &Judge, job: usize, subject: SubjectNo) {
        let selection = judge.selections.of(subject);
        self.jobs.push(job);
        self.changed.insert(subject);
        self.opened.extend(&selection.footprint);
        self.tests.extend(selection.tests.iter().cloned());
    }
}

/// `share` allows several jobs in a process. `turn` varies the controls from round to round.
pub(super) fn group(judge: &Judge, jobs: &[Job], share: bool, turn: usize) -> Vec<Batch> {
    let census = judge.census;
    let is_light = |subject: &SubjectNo| {
        let selection = judge.selections.of(*subject);
        // A footprint without the recording itself has not been measured.
        let measured = selection.footprint.contains(subject);
        measured && selection.footprint.len() <= MOST && census.weight(*subject) < HEAVY
    };
    let light: Vec<_> = census.subjects().filter(|_| share).filter(is_light).collect();
    // A larger round has both more processes, to keep the cores busy, and more jobs in each.
    let size = (2 * jobs.len()).isqrt().min(MOST).min(light.len() / 2);

    let (mut done, mut open): (Vec<Batch>, Vec<Batch>) = (Vec::new(), Vec::new());
    for (at, job) in jobs.iter().enumerate() {
        let selected =
            size >= FEWEST && job.probe.tests == Tests::Selected && !job.tests.is_empty();
        match job.probe.change.subjects(census).as_slice() {
            [subject] if selected && light.binary_search(subject).is_ok() => {
                let fits = open.iter().position(|batch| batch.admits(judge, *subject));
                let fits = fits.unwrap_or_else(|| {
                    open.push(Batch::default());
                    open.len() - 1
                });
                open[fits].add(judge, at, *subject);
                if open[fits].jobs.len() == size {
                    open.remove(fits).seal(judge, &light, turn + at, &mut done);
                }
            }
            _ => done.push(Batch::single(at)),
        }
    }
    for (at, batch) in open.into_iter().enumerate() {
        batch.seal(judge, &light, turn + at, &mut done);
    }
    done
}

impl Batch {
    /// Gives the batch a control or, failing that, each job a process of its own.
    fn seal(mut self, judge: &Judge, light: &[SubjectNo], turn: usize, done: &mut Vec<Self>) {
        let mut candidates = light.iter().cycle().skip(turn % light.len()).take(light.len());
        match candidates.find(|subject| self.admits(judge, **subject)) {
            Some(subject) if self.jobs.len() >= FEWEST => {
                self.control = Some(judge.selections.of(*subject).tests.clone());
                done.push(self);
            }
            _ => done.extend(self.jobs.into_iter().map(Self::single)),
        }
    }
}
