//! Groups a round's jobs into processes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::judge::{Job, Judge};
use crate::schedule::{SubjectNo, TestName, Tests};

/// A shared process runs tests for about so long, or for eight times its start-up if that is
/// longer. More would lose too much to a crash, and leave one core to finish alone.
const LONGEST: Duration = Duration::from_millis(500);
/// All the changed files of a process exist at once, so their weights may add up to only this.
const HEAVIEST: u64 = 400;

#[derive(Default)]
pub(super) struct Batch {
    /// Positions in the round. A recording has at most one job in a turn.
    pub turns: Vec<Vec<usize>>,
    /// The recordings whose tests come last, unmutated, to show that the jobs left nothing behind
    /// that fails a test. A job that is alone needs none.
    pub controls: Vec<SubjectNo>,
    pub duration: Duration,
    weight: u64,
    /// It holds pools of recordings that every test opens, kept apart by their learnt readers. A
    /// reader may have been missed, so that is no way to judge a single mutant, whose failure is a
    /// verdict. A pool's is only a hint.
    trusts_learning: bool,
    /// The number of jobs that change each recording.
    changed: BTreeMap<SubjectNo, usize>,
    opened: BTreeSet<SubjectNo>,
    tests: FxHashSet<TestName>,
}

impl Batch {
    fn single(judge: &Judge, at: usize, job: &Job) -> Self {
        let duration = match job.tests.is_empty() {
            true => judge.baseline.slowest,
            false => judge.duration(&job.tests),
        };
        Self { turns: vec![vec![at]], duration, ..Self::default() }
    }

    /// Whether no test could meet another probe's change.
    fn admits(&self, judge: &Judge, subject: SubjectNo) -> bool {
        let selection = judge.selections.of(subject);
        if self.changed.contains_key(&subject) {
            return selection.repeatable;
        }
        !self.opened.contains(&subject)
            && !self.footprint(judge, subject).any(|opened| self.changed.contains_key(&opened))
            && !selection.tests.iter().any(|test| self.tests.contains(test))
    }

    fn footprint<'a>(
        &self,
        judge: &'a Judge,
        subject: SubjectNo,
    ) -> impl Iterator<Item = SubjectNo> + use<'a> {
        let (selections, trusting) = (&judge.selections, self.trusts_learning);
        let opened = selections.of(subject).footprint.iter().copied();
        opened.filter(move |it| !(trusting && selections.learnt.contains(it)))
    }

    fn add(&mut self, judge: &Judge, at: usize, subject: SubjectNo) {
        let selection = judge.selections.of(subject);
        let turn = self.changed.entry(subject).or_default();
        self.turns.resize(self.turns.len().max(*turn + 1), Vec::new());
        self.turns[*turn].push(at);
        *turn += 1;
        self.duration += judge.duration(&selection.tests);
        self.weight += judge.census.weight(subject);
        self.opened.extend(self.footprint(judge, subject));
        self.tests.extend(selection.tests.iter().cloned());
    }

    /// Tests that run more than once could spoil their own next run, so each such recording is a
    /// control. Otherwise any one will do: the quickest of a few, which `round` varies.
    fn controls(&self, judge: &Judge, sharing: &[SubjectNo], round: usize) -> Vec<SubjectNo> {
        let repeated = self.changed.iter().filter(|it| *it.1 > 1).map(|it| *it.0);
        let mut controls: Vec<_> = repeated.collect();
        if controls.is_empty() {
            let candidates = sharing.iter().cycle().skip(round % sharing.len()).take(sharing.len());
            let few = candidates.filter(|subject| self.admits(judge, **subject)).take(4);
            controls.extend(few.min_by_key(|it| judge.duration(&judge.selections.of(**it).tests)));
        }
        controls
    }
}

fn longest(judge: &Judge) -> Duration {
    LONGEST.max(judge.cost_of_a_process() * 8)
}

/// Whether `tests` are so quick that a process of their own would be much of their cost.
pub(super) fn is_short(judge: &Judge, tests: &[TestName]) -> bool {
    judge.duration(tests) < longest(judge) / 3
}

/// Whether a job does no other than run the selection of `subject` up to the first failure.
fn is_selection(judge: &Judge, job: &Job, subject: SubjectNo) -> bool {
    match job.probe.tests {
        Tests::Selected => true,
        Tests::Named(_) => job.tests.len() == 1 && job.tests == judge.selections.of(subject).tests,
        Tests::Isolated | Tests::Exact => false,
    }
}

/// The processes for `jobs`, to be run by so many `workers`.
pub(super) fn group(
    judge: &Judge,
    jobs: &[Job],
    share: bool,
    workers: usize,
    round: usize,
) -> Vec<Batch> {
    let census = judge.census;
    // A selection whose footprint lacks its own recording has not been proved.
    let is_proved = |it: &SubjectNo| judge.selections.of(*it).footprint.contains(it);
    let sharing: Vec<_> = census.subjects().filter(|_| share).filter(is_proved).collect();

    let (mut done, mut shared) = (Vec::new(), Vec::new());
    for (at, job) in jobs.iter().enumerate() {
        let single = Batch::single(judge, at, job);
        let fits = |subject| is_selection(judge, job, subject) && is_short(judge, &job.tests);
        let is_pool = job.probe.mutants().len() > 1;
        match job.probe.change.subjects(census).as_slice() {
            [subject] if !is_pool && judge.selections.learnt.contains(subject) => done.push(single),
            [subject] if fits(*subject) && sharing.binary_search(subject).is_ok() => {
                shared.push((*subject, at, single.duration));
            }
            _ => done.push(single),
        }
    }
    // A recording's jobs stay together, where one control serves them all.
    shared.sort();
    let each = shared.iter().map(|job| job.2).sum::<Duration>() / workers as u32;
    let full = each.div_f64(each.div_duration_f64(longest(judge)).ceil().max(1.0));

    let mut seal = |batch: Batch, at: usize| {
        let members = batch.turns.concat();
        let controls = batch.controls(judge, &sharing, round + at);
        if members.len() > 1 && !controls.is_empty() {
            done.push(Batch { controls, ..batch });
        } else {
            done.extend(members.into_iter().map(|at| Batch::single(judge, at, &jobs[at])));
        }
    };
    let mut open: Vec<Batch> = Vec::new();
    for (subject, at, _) in shared {
        let trusts_learning = judge.selections.learnt.contains(&subject);
        let admits =
            |it: &Batch| it.trusts_learning == trusts_learning && it.admits(judge, subject);
        let fits = open.iter().position(admits).unwrap_or_else(|| {
            open.push(Batch { trusts_learning, ..Batch::default() });
            open.len() - 1
        });
        open[fits].add(judge, at, subject);
        // Tests that can't run twice must leave other recordings over to be their control.
        let is_crowded = open[fits].changed.len() >= sharing.len() / 2
            && !judge.selections.of(subject).repeatable;
        if open[fits].duration >= full || open[fits].weight >= HEAVIEST || is_crowded {
            seal(open.remove(fits), at);
        }
    }
    open.into_iter().zip(0..).for_each(|(batch, at)| seal(batch, at));
    // The longest first, so that no worker is left to finish alone.
    done.sort_by_key(|batch| std::cmp::Reverse(batch.duration));
    done
}
