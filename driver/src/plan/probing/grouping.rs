//! Groups a round's probes into processes. The grouping changes what a round costs, and never
//! what counts as evidence.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::ladder::{Ladder, Prepared};
use super::selection::{Selection, Sharing};
use crate::model::{Rung, TargetNo, TestName};
use crate::plan::probe::Tests;
use crate::plan::suite::Suite;

/// A shared process runs tests for about this long, or for [`START_UPS`] times its start-up if that
/// is longer. A longer one would lose too much to a crash, and leave one job to finish alone.
const LONGEST: Duration = Duration::from_millis(500);
const START_UPS: u32 = 8;
/// Tests are worth sharing a process only if at least this many runs of them fit into it.
const FEWEST_SHARERS: u32 = 3;
/// About how many more times a failed probe's tests run when the failure is cross-checked.
const CROSS_CHECK_RUNS: u32 = 4;
/// All the changed files of a process exist at once, in memory, and may add up to this size.
const MOST_BYTES: usize = 200 << 20;

/// How the probes of one process are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    /// A step serves the changes of several targets at once.
    Together,
    /// Each probe has a step of its own, after a step that runs the same tests unmutated.
    Alternating,
}

/// The probes of one process.
pub(super) struct Batch {
    pub layout: Layout,
    /// For each step that serves changes, the positions of its probes in the round.
    pub steps: Vec<Vec<usize>>,
    /// The time that the process is expected to spend in tests.
    pub duration: Duration,
}

impl Batch {
    pub(super) fn alone(position: usize, duration: Duration) -> Self {
        Self { layout: Layout::Together, steps: vec![vec![position]], duration }
    }
}

/// A probe that may share a process.
struct Sharer<'a> {
    position: usize,
    target: TargetNo,
    selection: &'a Selection,
    layout: Layout,
    /// Whether every test opens the target, so that its readers had to be learnt.
    is_learnt: bool,
    rung: Rung,
    /// The targets whose changes the probe's tests could meet.
    meets: Vec<TargetNo>,
    duration: Duration,
}

/// A batch that can take more probes.
struct OpenBatch {
    batch: Batch,
    is_learnt: bool,
    rung: Rung,
    bytes: usize,
    /// How many probes change each target.
    changed: BTreeMap<TargetNo, usize>,
    opened: BTreeSet<TargetNo>,
    tests: FxHashSet<TestName>,
}

impl OpenBatch {
    fn like(sharer: &Sharer) -> Self {
        Self {
            batch: Batch { layout: sharer.layout, steps: Vec::new(), duration: Duration::ZERO },
            is_learnt: sharer.is_learnt,
            rung: sharer.rung,
            bytes: 0,
            changed: BTreeMap::new(),
            opened: BTreeSet::new(),
            tests: FxHashSet::default(),
        }
    }

    /// Whether no test would meet another probe's change, or run twice when it cannot.
    fn admits(&self, sharer: &Sharer) -> bool {
        if (self.batch.layout, self.is_learnt, self.rung)
            != (sharer.layout, sharer.is_learnt, sharer.rung)
        {
            return false;
        }
        if self.changed.contains_key(&sharer.target) {
            return sharer.selection.sharing == Sharing::WithAny;
        }
        !self.opened.contains(&sharer.target)
            && !sharer.meets.iter().any(|target| self.changed.contains_key(target))
            && !sharer.selection.tests.iter().any(|test| self.tests.contains(test))
    }

    fn add(&mut self, ladder: &Ladder, sharer: &Sharer) {
        let earlier_probes = self.changed.entry(sharer.target).or_default();
        let step = match sharer.layout {
            Layout::Together => *earlier_probes,
            Layout::Alternating => self.batch.steps.len(),
        };
        *earlier_probes += 1;
        if step == self.batch.steps.len() {
            self.batch.steps.push(Vec::new());
        }
        self.batch.steps[step].push(sharer.position);
        self.batch.duration += sharer.duration;
        let files = ladder.index.target(sharer.target).files();
        self.bytes += files.iter().map(|file| file.bytes.len()).sum::<usize>();
        self.opened.extend(&sharer.meets);
        self.tests.extend(sharer.selection.tests.iter().cloned());
    }
}

fn longest(overhead: Duration) -> Duration {
    LONGEST.max(overhead * START_UPS)
}

/// Whether `tests` are so quick that the `overhead` of a process would be much of their cost.
pub(super) fn is_worth_sharing(suite: &Suite, tests: &[TestName], overhead: Duration) -> bool {
    suite.can_share && suite.duration(tests) * FEWEST_SHARERS < longest(overhead)
}

/// None if the probe needs a process of its own, or is cheaper in one.
fn as_sharer<'a>(ladder: &Ladder<'a>, position: usize, probe: &Prepared) -> Option<Sharer<'a>> {
    let (Rung::Warm | Rung::Shared, [target]) = (probe.rung, probe.targets.as_slice()) else {
        return None;
    };
    let selection = ladder.selections.proved.get(target)?;
    let runs_the_selection = match probe.probe.tests {
        Tests::Selected => true,
        // In a shared process a list ends at its first failure, so only a lone test can be named.
        Tests::Named(_) => probe.tests.len() == 1 && probe.tests == selection.tests,
    };
    if !runs_the_selection || !is_worth_sharing(ladder.suite, &probe.tests, selection.overhead) {
        return None;
    }

    let learnt = &ladder.selections.learnt;
    let is_learnt = learnt.contains(target);
    let (layout, runs) = match selection.sharing {
        Sharing::Never => return None,
        _ if probe.probe.is_pool() => (Layout::Together, 1),
        // A learnt selection may lack a reader. Only pools can afford that: they are confirmed later.
        _ if is_learnt => return None,
        // The evidence for a failure would take more steps of a warm process than it saves.
        _ if probe.rung == Rung::Warm => return None,
        // Any other failure needs more runs of its tests as evidence, which must beat a new process.
        Sharing::WithAny if selection.duration < selection.overhead => (Layout::Alternating, 2),
        Sharing::WithOtherTargets if selection.duration * CROSS_CHECK_RUNS < selection.overhead => {
            (Layout::Together, 1)
        }
        Sharing::WithAny | Sharing::WithOtherTargets => return None,
    };
    let meets = selection.opens.iter().filter(|opened| !(is_learnt && learnt.contains(opened)));
    Some(Sharer {
        position,
        target: *target,
        selection,
        layout,
        is_learnt,
        rung: probe.rung,
        meets: meets.copied().collect(),
        duration: ladder.suite.duration(&probe.tests) * runs,
    })
}

/// The processes for `probes`, to be run by so many `jobs`. The longest come first, so that no job
/// is left to finish alone.
pub(super) fn group(ladder: &Ladder, probes: &[Prepared], jobs: usize) -> Vec<Batch> {
    let (mut batches, mut sharers) = (Vec::new(), Vec::new());
    for (position, probe) in probes.iter().enumerate() {
        if let Some(sharer) = as_sharer(ladder, position, probe) {
            sharers.push(sharer);
        } else {
            let duration = match probe.rung {
                Rung::Exact => ladder.suite.exact_duration,
                _ => ladder.suite.duration(&probe.tests),
            };
            batches.push(Batch::alone(position, duration));
        }
    }
    sharers.sort_by_key(|sharer| sharer.target);

    // Each job gets the same number of batches, all of about the same length.
    let overhead = sharers.iter().map(|sharer| sharer.selection.overhead).min().unwrap_or_default();
    let per_job = sharers.iter().map(|sharer| sharer.duration).sum::<Duration>() / jobs as u32;
    let batches_per_job = per_job.div_duration_f64(longest(overhead)).ceil().max(1.0);
    let full = per_job.div_f64(batches_per_job);

    let mut open: Vec<OpenBatch> = Vec::new();
    for sharer in &sharers {
        let position = open.iter().position(|batch| batch.admits(sharer)).unwrap_or_else(|| {
            open.push(OpenBatch::like(sharer));
            open.len() - 1
        });
        open[position].add(ladder, sharer);
        if open[position].batch.duration >= full || open[position].bytes >= MOST_BYTES {
            batches.push(open.remove(position).batch);
        }
    }
    batches.extend(open.into_iter().map(|open| open.batch));
    batches.sort_by_key(|batch| std::cmp::Reverse(batch.duration));
    batches
}
