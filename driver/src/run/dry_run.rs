//! Does all that comes before a run's first mutant, to tell how the run would go.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::progress::USUAL_CONFIRMATIONS;
use super::reach::Reach;
use super::{RunInput, SetUp};
use crate::execute::{self, Session, Steadiness};
use crate::model::{TargetNo, TestName, Verdicts};
use crate::options::Schedule;
use crate::plan::{Planner, Stop, Unwatched, dry_run};

/// How many controls are timed.
const SAMPLE: usize = 16;
/// The pools that a body of ordinary depth needs.
const USUAL_POOLS: usize = 40;

pub(crate) struct Diagnosis {
    pub back_end: String,
    pub runner: &'static str,
    pub tests: usize,
    pub wall: Duration,
    pub steadiness: Steadiness,
    pub jobs: usize,
    /// The recordings that are opened, with their readers where those are known.
    pub read: Vec<(TargetNo, Vec<TestName>)>,
    pub unread: Vec<TargetNo>,
    /// Whether a process waits for probes, or why not. None if that was not tried.
    pub reuse: Option<Result<(), String>>,
    /// Whether such a process runs the probes itself, and is not forked.
    pub is_warm: bool,
    pub mutants: usize,
    pub pooled: bool,
    /// The time of the run if the tests catch nothing, and if they catch everything, the shorter first.
    pub expected: [Duration; 2],
    pub remarks: Vec<String>,
}

impl Diagnosis {
    pub(crate) fn of(set_up: &mut SetUp, input: &RunInput, schedule: Schedule) -> Result<Self> {
        let (index, started) = (&input.index, Instant::now());
        let (command, jobs) = (set_up.command.clone(), set_up.jobs);
        let bed = set_up.final_bed(index, &input.skipped)?;
        let reach = Reach::of(index, bed, &command)?;
        let (mutants, Reach { read, unread }) = (reach.mutants(index), reach);
        let steadiness = bed.repeat_side_by_side(jobs, true)?;
        let (bed, baseline, jobs) = (&*bed, &bed.baseline, steadiness.jobs(jobs));

        let session = Session::new(index, bed, None, crate::trace::install_hander);
        let (mut verdicts, mut observer) = (Verdicts::new(index), Unwatched);
        let workers = execute::workers(&session, bed, jobs, false);
        let planner = Planner::new(
            &mut verdicts,
            &session.suite,
            workers,
            (&mut observer, &Unwatched),
            true,
        )?;
        let readers = dry_run::select_tests(&planner, &read).map_err(Stop::into_error)?;

        let spread = read.iter().copied().step_by(read.len().div_ceil(SAMPLE).max(1)).cycle();
        let sample: Vec<_> = spread.take(read.len().clamp(jobs, SAMPLE.max(jobs))).collect();
        let run_sample = || dry_run::controls_pass(&planner, &sample).map_err(Stop::into_error);
        // The first round starts the processes that later ones are forked from, so it is not timed.
        let mut controls_pass = run_sample()?;
        let prepared = started.elapsed();
        controls_pass &= run_sample()?;
        let selected = (started.elapsed() - prepared) / sample.len().max(1) as u32;

        let all = read.iter().flat_map(|target| index.mutants_of(*target));
        let faults: rustc_hash::FxHashSet<_> = all.map(|mutant| index.fault_of(mutant)).collect();
        let kills = if index.covers() { faults.len().min(mutants) } else { mutants };
        let exact = baseline.slowest / jobs as u32;
        let pooled = schedule.pools(exact, mutants, index.scope.quick);
        let times = |each: Duration, count: usize| each.mul_f64(count as f64);
        let mut expected = if pooled {
            let pools = times(selected, mutants.min(read.len() * USUAL_POOLS));
            let nothing_caught = pools + times(exact, mutants.min(USUAL_CONFIRMATIONS));
            [nothing_caught, nothing_caught + times(selected, kills)]
        } else {
            [times(exact, mutants), times(exact, kills)]
        };
        expected.sort();

        let mut remarks = [baseline.notices.clone(), baseline.remarks(&bed.watched)].concat();
        if !controls_pass {
            remarks.push(
                "The tests failed on a recording that had the same meaning in other bytes.".into(),
            );
        }
        remarks.dedup();
        Ok(Self {
            back_end: bed.describe_back_end(),
            runner: baseline.runner(),
            tests: baseline.results.tests.len(),
            wall: baseline.results.wall,
            steadiness,
            jobs,
            read: read.iter().copied().zip(readers).collect(),
            unread,
            reuse: session.reuse(),
            is_warm: session.suite.can_stay_warm,
            mutants,
            pooled,
            expected: expected.map(|time| prepared + time),
            remarks,
        })
    }
}
