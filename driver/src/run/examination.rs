//! Does all that comes before a run's first mutant, to tell how the run would go.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Schedule;
use super::progress::USUAL_CONFIRMATIONS;
use crate::execute::system::{Cancel, Stage, StageOptions};
use crate::execute::{Baseline, Crew, Executor, Steadiness, TestCommand, Watched};
use crate::exit::Exit;
use crate::recording::Skipped;
use crate::schedule::{Census, Change, Outcome, Probe, SubjectNo, Suite, TestName, Tests};

/// The controls that are timed.
const SAMPLE: usize = 16;
/// The pools that a body of ordinary depth needs.
const USUAL_POOLS: usize = 40;

pub(crate) struct Examination<'a> {
    pub census: &'a Census,
    pub skipped: &'a [Skipped],
    pub command: &'a TestCommand,
    pub stage: &'a StageOptions,
    pub cancel: &'a Cancel,
    pub schedule: Schedule,
    pub jobs: usize,
}

pub(crate) struct Diagnosis {
    pub back_end: String,
    pub runner: &'static str,
    pub tests: usize,
    pub wall: Duration,
    pub steadiness: Steadiness,
    pub jobs: usize,
    /// The recordings that are opened, with their readers where those are known.
    pub read: Vec<(SubjectNo, Vec<TestName>)>,
    pub unread: Vec<SubjectNo>,
    /// None if no fork was tried.
    pub forking: Option<Result<(), String>>,
    pub mutants: usize,
    pub pooled: bool,
    /// If the tests catch nothing, and if they catch everything, the shorter first.
    pub expected: [Duration; 2],
    pub remarks: Vec<String>,
}

impl Examination<'_> {
    pub(crate) fn carry_out(&self) -> Result<Diagnosis> {
        let (census, started) = (self.census, Instant::now());
        let watched = Watched::of(census.subjects().map(|it| census.subject(it)), self.skipped);
        let stage = Stage::new(watched.paths(), self.stage)?;
        let mut crew = Crew::new(&stage, self.cancel, self.jobs);
        let mut baseline = Baseline::take(self.command, &mut crew)?;
        let (read, unread) = super::by_reach(census, &watched, &baseline, self.command)?;
        let steadiness = baseline.check_steadiness(&mut crew)?;
        let jobs = crew.jobs();
        let mut executor = Executor::new(census, &watched, &baseline, crew, &|_| {});
        executor.select_tests()?;
        let readers = executor.select(&read).unwrap_or_default();

        let control =
            |it: &SubjectNo| Probe { change: Change::Control(vec![*it]), tests: Tests::Selected };
        let sample = read.iter().step_by(read.len().div_ceil(SAMPLE).max(1)).cycle();
        let sample: Vec<_> =
            sample.take(read.len().clamp(jobs, SAMPLE.max(jobs))).map(control).collect();
        // The first round starts the processes that later ones are forked from.
        let mut outcomes = executor.run(&sample);
        let prepared = started.elapsed();
        outcomes.extend(executor.run(&sample));
        let selected = (started.elapsed() - prepared) / sample.len().max(1) as u32;
        if self.cancel.was_interrupted() {
            return Err(Exit::Interrupted.because("interrupted"));
        }

        let mutants = || read.iter().flat_map(|it| census.mutants_of(*it));
        let faults: rustc_hash::FxHashSet<_> = mutants().map(|it| census.fault_of(it)).collect();
        let mutants = mutants().count();
        let kills = if census.covers() { faults.len() } else { mutants };
        let exact = baseline.slowest / jobs as u32;
        let pooled = self.schedule.pools(exact, mutants);
        let times = |each: Duration, count: usize| each.mul_f64(count as f64);
        let mut expected = if pooled {
            let pools = times(selected, mutants.min(read.len() * USUAL_POOLS));
            let nothing_caught = pools + times(exact, mutants.min(USUAL_CONFIRMATIONS));
            [nothing_caught, nothing_caught + times(selected, kills)]
        } else {
            [times(exact, mutants), times(exact, kills)]
        };
        expected.sort();

        let mut remarks = [baseline.notices.clone(), baseline.remarks(&watched)].concat();
        if outcomes.iter().any(|outcome| matches!(outcome, Outcome::Failed(_))) {
            remarks.push(
                "The tests failed on a recording that had the same meaning in other bytes.".into(),
            );
        }
        remarks.dedup();
        let diagnosis = Diagnosis {
            back_end: stage.describe(),
            runner: baseline.runner(),
            tests: baseline.transcript.tests.len(),
            wall: baseline.transcript.wall,
            steadiness,
            jobs,
            read: read.iter().copied().zip(readers).collect(),
            unread,
            forking: executor.forking().map(|it| it.map_err(str::to_owned)),
            mutants,
            pooled,
            expected: expected.map(|time| prepared + time),
            remarks,
        };
        executor.finish().map(|()| diagnosis)
    }
}
