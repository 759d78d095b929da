//! Wires the pipeline into a run.

pub(crate) mod budget;
mod changed_file;
pub(crate) mod discovery;
pub(crate) mod examination;
mod findings;
mod git;
mod impact;
mod progress;
pub(crate) mod reuse;
mod scribe;
#[cfg(test)]
mod search_benchmark;
pub(crate) mod shard;
pub(crate) mod since;
mod sources;

use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::HumanCount;

use crate::execute::system::{Cancel, Stage, StageOptions};
use crate::execute::{Baseline, Crew, Executor, Readership, Steadiness, TestCommand, Watched};
use crate::finding::Inquiry;
use crate::journal::{Folder, Journal, Manifest, Snapshot};
use crate::schedule::{
    self, Census, Entry, Ledger, Status, Stopped, SubjectNo, Suite, Tests, Trials,
};
use findings::Reserving;
pub(crate) use impact::Tracer;
use progress::Progress;
use scribe::Scribe;

/// `auto` keeps to the plain schedule for a run that it would finish in this time.
const SOLO_UP_TO: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
pub(crate) enum Schedule {
    /// Solo if that would take under ten seconds, and pooled otherwise
    Auto,
    /// The reference: the exact command, in a fresh process, once per mutant
    Solo,
    /// Every accelerator: selected tests, pools, shared and forked processes
    Pooled,
}

impl Schedule {
    /// `exact` is what one execution of the exact command adds to the wall time.
    fn pools(self, exact: Duration, mutants: usize) -> bool {
        match self {
            Self::Auto => exact.mul_f64(mutants as f64) > SOLO_UP_TO,
            schedule => schedule == Self::Pooled,
        }
    }
}

pub(crate) struct Run<'a> {
    pub census: &'a Census,
    pub manifest: &'a Manifest,
    pub folder: &'a Folder,
    pub command: &'a TestCommand,
    pub stage: &'a StageOptions,
    pub cancel: &'a Cancel,
    pub schedule: Schedule,
    pub jobs: usize,
    /// When the time budget ends.
    pub deadline: Option<Instant>,
    pub resume: bool,
    pub snapshot: Option<&'a Snapshot>,
    /// What an earlier run found that still holds.
    pub reused: &'a [Entry],
    pub kill_matrix: bool,
}

impl<'a> Run<'a> {
    /// Runs until every mutant has its verdict, the time is up or the user interrupts.
    pub(crate) fn carry_out(&self) -> Result<Ledger<'a>> {
        let census = self.census;
        let subjects = census.subjects().map(|subject| census.subject(subject));
        let watched = Watched::of(subjects, &self.manifest.skipped);
        let stage = Stage::new(watched.paths(), self.stage)?;
        let mut crew = Crew::new(&stage, self.cancel, self.jobs);
        let stamps = sources::Stamps::of(self.command);
        let mut baseline = Baseline::take(self.command, &mut crew)?;
        stamps.check(self.command)?;
        let (read, unread) = by_reach(census, &watched, &baseline, self.command)?;

        let open = if self.resume { Journal::resume } else { Journal::start };
        let (mut journal, mut ledger) = open(self.folder, self.manifest, census)?;
        Snapshot::keep(self.snapshot, self.folder)?;
        journal.take_over(self.reused, &mut ledger)?;
        if ledger.finished {
            return Ok(ledger);
        }
        let steadiness = baseline.check_steadiness(&mut crew)?;
        let exact = baseline.slowest / crew.jobs() as u32;
        let pooled = self.schedule.pools(exact, count_mutants(census, &read));
        let progress = Progress::new(pooled, exact, self.deadline);
        baseline.notices.iter().for_each(|notice| progress.say(notice));
        progress.say(&outlook(census, &baseline, &read, pooled, crew.jobs()));

        let tick = |probes| progress.tick(probes);
        let mut executor = Executor::new(census, &watched, &baseline, crew, &tick);
        let readership = Readership::of(census.all_subjects(), &watched, &baseline);
        let learns = !readership.shared.is_empty() && census.scope.only.is_none();
        if !pooled {
            executor.distrust();
        }
        if pooled || learns || self.kill_matrix {
            executor.select_tests()?;
        }
        let mut known = Vec::from_iter(sources::unopened(census, &unread));
        known.extend(unread.iter().map(|it| Entry::Unreached { subject: *it, exchange: None }));
        if self.schedule != Schedule::Solo {
            let pending = read.iter().flat_map(|it| ledger.with_status(*it, Status::Pending));
            known.extend(executor.build_switches(self.command, pending)?);
        }

        let mut scribe = Scribe::new(journal, &progress, self.cancel);
        let tests = if pooled { Tests::Selected } else { Tests::Exact };
        let mut suite = Reserving::new(&mut executor, self.deadline);
        let mut trials = Trials::new(&mut ledger, &mut suite, &mut scribe, tests.clone());
        known.into_iter().for_each(|entry| trials.record(entry));
        heed(&mut trials, steadiness);
        match self.decide(&mut trials, &readership, &read, &progress) {
            Ok(()) => trials.record(Entry::Finished),
            // With what time is left, if any.
            Err(Stopped) if !trials.is_flaky() => {
                let mut trials = Trials::new(&mut ledger, &mut executor, &mut scribe, tests);
                findings::verify(&mut trials, self.manifest.shard.is_some()).ok();
            }
            Err(Stopped) => {}
        }
        scribe.finish()?;
        executor.finish()?;
        Ok(ledger)
    }

    /// All the probes of a run, for the files that the tests `read`.
    fn decide(
        &self,
        trials: &mut Trials,
        readership: &Readership,
        read: &[SubjectNo],
        progress: &Progress,
    ) -> Result<(), Stopped> {
        let recordings =
            read.iter().copied().filter(|it| self.census.subject(*it).as_recording().is_some());
        let herald = findings::herald(self.manifest, progress);
        Inquiry::new(readership).conduct(trials, recordings.collect(), herald)?;
        schedule::decide(trials)?;
        findings::verify(trials, self.manifest.shard.is_some())?;
        schedule::fill_matrix(trials, if self.kill_matrix { read } else { &[] })
    }
}

fn count_mutants(census: &Census, subjects: &[SubjectNo]) -> usize {
    subjects.iter().map(|it| census.mutants_of(*it).len()).sum()
}

/// The line with which a run says what it is about to do.
fn outlook(
    census: &Census,
    baseline: &Baseline,
    read: &[SubjectNo],
    pooled: bool,
    jobs: usize,
) -> String {
    let has_sources = census.sources().next().is_some();
    let files = if has_sources { "files" } else { "recordings" };
    let means = match (pooled, has_sources) {
        (true, false) => "pooled",
        (true, true) => "by the fastest means",
        (false, _) => "one process each",
    };
    format!(
        "The tests pass in {:.2?} and open {} of {} {files}. {} mutants, {means}, {jobs} at a time.",
        baseline.transcript.wall,
        read.len(),
        census.subjects().len(),
        HumanCount(count_mutants(census, read) as u64),
    )
}

fn heed(trials: &mut Trials, steadiness: Steadiness) {
    match steadiness {
        Steadiness::Steady => {}
        Steadiness::Colliding => trials.record(Entry::Remark(
            "The tests collide with each other side by side, so they ran one at a time.".into(),
        )),
        Steadiness::Flaky => trials.suspect_flakiness("they failed unmutated, having passed"),
    }
}

/// The recordings that the baseline opened, of which there must be one, and the others.
fn by_reach(
    census: &Census,
    watched: &Watched,
    baseline: &Baseline,
    command: &TestCommand,
) -> Result<(Vec<SubjectNo>, Vec<SubjectNo>)> {
    let opened = baseline.opened();
    let is_opened = |it| watched.files_of(census.subject(it)).iter().any(|it| opened.contains(it));
    let (mut read, mut unread): (Vec<_>, Vec<_>) = census.subjects().partition(|it| is_opened(*it));
    if read.is_empty() && census.recordings().next().is_none() {
        return Err(sources::none_opened(census, &unread));
    }
    if read.is_empty() {
        return Err(baseline.read_nothing(command, &format!("the {} recordings", unread.len())));
    }
    read.retain(|it| census.scope.includes(*it));
    unread.retain(|it| census.scope.includes(*it));
    Ok((read, unread))
}
