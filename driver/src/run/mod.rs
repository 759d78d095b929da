//! Wires the pipeline into a run.

pub(crate) mod budget;
mod changed_file;
pub(crate) mod discovery;
pub(crate) mod dry_run;
mod git;
mod impact;
mod input;
mod observer;
mod progress;
mod reach;
pub(crate) mod reuse;
pub(crate) mod revisit;
mod set_up;
mod shard;
mod since;
mod sources;
mod start;
mod untested;

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use httpmut_sequence::Specification;
use indicatif::HumanCount;

use crate::execute::system::Cancel;
use crate::execute::{self, Session, Steadiness, TestBed, TestCommand};
use crate::journal::{Folder, Journal, Manifest, Snapshot};
use crate::legal::Legal;
use crate::model::{MutantIndex, RunEvent, Verdicts};
use crate::options::{Schedule, usual_specification};
use crate::plan::{self, BugSearch, Goals, Planner, Stop};
pub(crate) use input::RunInput;
use observer::{RunMonitor, RunObserver};
use progress::Progress;
use reach::Reach;
pub(crate) use set_up::{SetUp, test_command};
pub(crate) use start::Started;

pub(crate) struct Run<'a> {
    pub index: &'a MutantIndex,
    pub manifest: &'a Manifest,
    pub folder: &'a Folder,
    pub command: &'a TestCommand,
    pub cancel: &'a Cancel,
    pub schedule: Schedule,
    pub jobs: usize,
    /// Whether more executions may start while those of the jobs are asleep.
    pub may_exceed_jobs: bool,
    /// When the time budget ends.
    pub deadline: Option<Instant>,
    pub resume: bool,
    pub snapshot: Option<&'a Snapshot>,
    /// What an earlier run found that still holds.
    pub reused: &'a [RunEvent],
    pub kill_matrix: bool,
    /// What `--openapi` names, and its file.
    pub specification: Option<(&'a Specification, &'a Path)>,
    /// What the summary must say of responses that the run leaves out.
    pub remarks: &'a [String],
    /// How many responses the tests get that could not be captured.
    pub left_out: usize,
    /// What [`reuse::asked`] gives for the run's options.
    pub asked: String,
}

impl<'a> Run<'a> {
    /// Runs until every mutant has its verdict, the time is up or the user interrupts.
    /// `taken_over` is set to the number of verdicts that earlier runs have left.
    fn carry_out(
        &self,
        Started { mut bed, reach, trace }: Started,
        taken_over: &mut usize,
    ) -> Result<Verdicts<'a>> {
        let index = self.index;
        let open = if self.resume { Journal::resume } else { Journal::start };
        let (mut journal, mut verdicts) = open(self.folder, self.manifest, index)?;
        Snapshot::keep(self.snapshot, self.folder)?;
        journal.take_over(self.reused, &mut verdicts)?;
        if verdicts.finished && !verdicts.is_bug_search_open() {
            return Ok(verdicts);
        }

        *taken_over = self.deadline.map_or(0, |_| budget::count_verdicts(&verdicts));
        let is_traced = trace.lookups().next().is_some();
        let mut shown = trace.events(&verdicts);
        shown.extend(
            (self.left_out > verdicts.left_out).then_some(RunEvent::LeftOut(self.left_out)),
        );
        shown.extend(self.remarks.iter().cloned().map(RunEvent::Remark));
        journal.take_over(&shown, &mut verdicts)?;
        let of_specification = self.event_of_specification(&verdicts, is_traced);
        journal.take_over(of_specification.as_slice(), &mut verdicts)?;
        shown.extend(of_specification);
        self.keep_set_up(true, bed.side_by_side)?;
        let steadiness = bed.check_steadiness(self.jobs)?;
        self.keep_set_up(true, bed.side_by_side)?;
        tracing::debug!("set-up is over");
        let jobs = steadiness.jobs(self.jobs);
        let exact_per_probe = bed.baseline.slowest / jobs as u32;
        // `auto` goes by measured times, but survivors that an earlier run pooled must be confirmed.
        let pooled = self.schedule.pools(exact_per_probe, reach.mutants(index), index.scope.quick)
            || index.mutants().any(|mutant| verdicts.is_pooled(mutant));
        let progress = Progress::new(pooled || index.scope.quick, exact_per_probe, self.deadline);
        tracing::debug!(
            back_end = bed.describe_back_end(),
            runner = bed.baseline.runner(),
            ?steadiness,
            jobs,
            pooled
        );
        for notice in &bed.baseline.notices {
            tracing::debug!(notice, "the baseline changed how the tests run");
            progress.say(notice);
        }
        progress.say(&outlook(index, &bed, &reach, pooled, jobs));
        for event in &shown {
            if let RunEvent::Remark(remark) = event {
                progress.say(remark);
            }
        }

        let mut known = reach.events(index);
        known.push(RunEvent::Tests(
            bed.baseline.results.tests.iter().map(|test| test.name.clone()).collect(),
        ));
        if steadiness == Steadiness::Colliding {
            let remark =
                "The tests collide with each other side by side, so they ran one at a time.";
            known.push(RunEvent::Remark(remark.into()));
        }
        let mut switches = None;
        if self.schedule != Schedule::Solo {
            let sources = index.sources().filter(|source| reach.read.contains(source));
            let mut pending: Vec<_> = sources.flat_map(|source| index.mutants_of(source)).collect();
            pending.retain(|mutant| verdicts.is_pending(*mutant));
            let (built, events) = execute::build_switches(index, &bed, self.command, &pending)?;
            switches = built;
            known.extend(events);
        }

        let session = Session::new(index, &bed, switches, crate::trace::install_hander);
        let monitor = RunMonitor::new(&progress, self.cancel, self.deadline, bed.baseline.slowest);
        let mut observer = RunObserver {
            journal,
            manifest: self.manifest,
            progress: &progress,
            profile: &session.profile,
            cancel: self.cancel,
            written: Ok(()),
            printed: Default::default(),
        };
        // More executions at once are safe only if two were seen to pass side by side.
        let lends_turns = self.may_exceed_jobs && jobs > 1 && steadiness == Steadiness::Steady;
        let workers = execute::workers(&session, &bed, jobs, lends_turns);
        let planner = Planner::new(
            &mut verdicts,
            &session.suite,
            workers,
            (&mut observer, &monitor),
            pooled,
        )?;
        known.into_iter().for_each(|event| planner.record(event));
        let goals = Goals {
            kill_matrix: self.kill_matrix,
            is_shard: self.manifest.shard.is_some(),
            baseline_failed_once: steadiness == Steadiness::Flaky,
            has_time_budget: self.deadline.is_some(),
        };
        let specification = self.specification.map(|(specification, _)| specification);
        let decided = plan::decide(&planner, goals, Some(&bug_search(index, specification)));
        drop(planner);
        observer.finish()?;
        session.profile.write()?;
        match decided {
            Ok(()) | Err(Stop::Interrupted) => Ok(verdicts),
            Err(stop) => Err(stop.into_error()),
        }
    }

    /// What no test meets of the specification or, if the project has one that is not given, the flag for it.
    fn event_of_specification(&self, verdicts: &Verdicts, is_traced: bool) -> Option<RunEvent> {
        if let Some((specification, file)) = self.specification {
            let untested = untested::find(verdicts, specification, file);
            if verdicts.left_out > 0 && !untested.is_empty() {
                return Some(RunEvent::Remark(format!(
                    "Since responses were left out, it is not known what no test meets of {}.",
                    file.display()
                )));
            }
            return (untested.len() + verdicts.untested.len() > 0)
                .then_some(RunEvent::Untested(untested));
        }
        let path = usual_specification()?.display().to_string();
        let gain = match is_traced {
            true => format!("also try the responses that {path} allows"),
            false if verdicts.of_api().is_empty() => return None,
            false => format!("see which operations of {path} no test calls"),
        };
        Some(RunEvent::Remark(format!("To {gain}, give --openapi {path}.")))
    }
}

pub(crate) fn bug_search<'a>(
    index: &'a MutantIndex,
    specification: Option<&'a Specification>,
) -> BugSearch<'a> {
    BugSearch {
        legal: Legal::new(index.all_targets(), specification),
        keep_code: crate::trace::code_events,
    }
}

/// The line with which a run says what it is about to do.
fn outlook(index: &MutantIndex, bed: &TestBed, reach: &Reach, pooled: bool, jobs: usize) -> String {
    let has_sources = index.sources().next().is_some();
    let files = if has_sources { "files" } else { "recordings" };
    let means = match (pooled, has_sources) {
        (true, false) => "pooled",
        (true, true) => "by the fastest means",
        (false, _) => "one process each",
    };
    let is_captured = index.all_targets().iter().any(|target| target.as_captured().is_some());
    let verb = if is_captured { "play" } else { "open" };
    format!(
        "The tests pass in {:.2?} and {verb} {} of {} {files}. {} mutants, {means}, {jobs} at a time.",
        bed.baseline.results.wall,
        reach.read.len(),
        index.targets().len(),
        HumanCount(reach.mutants(index) as u64),
    )
}
