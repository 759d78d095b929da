//! Where a run's time goes, for those who tune httpmut.

use std::fmt::Write;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::process_results::ProcessResults;
use crate::plan::{Outcome, Probe};

/// Names a file that gets the table at the end of a run.
const VARIABLE: &str = "HTTPMUT_PROFILE";

#[derive(Default)]
struct Phase {
    name: &'static str,
    wall: Duration,
    rounds: u64,
    killed: u64,
    survived: u64,
    failed_pools: u64,
    passed_pools: u64,
    other_probes: u64,
    executions: u64,
    /// This time and the two after it are summed over the jobs.
    making_bytes: Duration,
    in_tests: Duration,
    in_processes: Duration,
}

struct Phases {
    all: Vec<Phase>,
    current: usize,
    since: Instant,
}

pub(crate) struct Profile(Mutex<Phases>);

impl Profile {
    pub(super) fn new() -> Self {
        let all = vec![Phase { name: "starting", ..Phase::default() }];
        Self(Mutex::new(Phases { all, current: 0, since: Instant::now() }))
    }

    fn update(&self, change: impl FnOnce(&mut Phase)) {
        let phases = &mut *self.0.lock().expect("no job panics");
        let phase = &mut phases.all[phases.current];
        phase.wall += std::mem::replace(&mut phases.since, Instant::now()).elapsed();
        change(phase);
    }

    pub(crate) fn begin(&self, name: &'static str) {
        self.update(|_| {});
        let phases = &mut *self.0.lock().expect("no job panics");
        phases.current =
            phases.all.iter().position(|phase| phase.name == name).unwrap_or_else(|| {
                phases.all.push(Phase { name, ..Phase::default() });
                phases.all.len() - 1
            });
    }

    pub(super) fn making_bytes<T>(&self, make: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let made = make();
        self.update(|phase| phase.making_bytes += start.elapsed());
        made
    }

    pub(super) fn execution(&self, results: &ProcessResults) {
        let in_tests: Duration = results.tests.iter().map(|test| test.wall).sum();
        self.update(|phase| {
            phase.executions += u64::from(results.entered);
            phase.in_tests += in_tests;
            phase.in_processes += results.wall;
        });
    }

    pub(crate) fn round(&self, probes: &[Probe], outcomes: &[Outcome]) {
        self.update(|phase| {
            phase.rounds += 1;
            for (probe, outcome) in probes.iter().zip(outcomes) {
                *match (probe.mutants().len(), outcome.has_passed()) {
                    (0, _) => &mut phase.other_probes,
                    (1, false) => &mut phase.killed,
                    (1, true) => &mut phase.survived,
                    (_, false) => &mut phase.failed_pools,
                    (_, true) => &mut phase.passed_pools,
                } += 1;
            }
        });
    }

    /// Writes the table, if the environment asks for it.
    pub(crate) fn write(&self) -> anyhow::Result<()> {
        let Some(path) = std::env::var_os(VARIABLE) else { return Ok(()) };
        self.update(|_| {});
        let mut text =
            "phase        wall s  rounds  killed  survived  pools failed  passed  other  \
                        executions  bytes s  tests s  around s\n"
                .to_owned();
        for phase in &self.0.lock().expect("no job panics").all {
            let Phase {
                name,
                rounds,
                executions,
                killed,
                survived,
                failed_pools,
                passed_pools,
                other_probes,
                ..
            } = phase;
            let [wall, bytes, tests, around] = [
                phase.wall,
                phase.making_bytes,
                phase.in_tests,
                phase.in_processes.saturating_sub(phase.in_tests),
            ]
            .map(|time| time.as_secs_f64());
            writeln!(
                text,
                "{name:12}{wall:7.1}{rounds:8}{killed:8}{survived:10}{failed_pools:14}\
                 {passed_pools:8}{other_probes:7}{executions:12}\
                 {bytes:9.1}{tests:9.1}{around:10.1}"
            )?;
        }
        Ok(std::fs::write(path, text)?)
    }
}
