//! Where a run's time goes, for those who tune httpmut.

use std::fmt::Write;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::transcript::Transcript;
use crate::schedule::{Outcome, Probe};

/// Names a file that gets the table at the end of a run.
const VARIABLE: &str = "HTTPMUT_PROFILE";

#[derive(Default)]
struct Phase {
    name: &'static str,
    wall: Duration,
    rounds: u64,
    /// Singles killed and survived, pools failed and passed, and other probes.
    probes: [u64; 5],
    executions: u64,
    /// Summed over the jobs, like the two after it.
    making_bytes: Duration,
    in_tests: Duration,
    in_processes: Duration,
}

struct Phases {
    all: Vec<Phase>,
    current: usize,
    since: Instant,
}

pub(super) struct Profile(Mutex<Phases>);

impl Profile {
    pub(super) fn new() -> Self {
        let all = vec![Phase { name: "selecting", ..Phase::default() }];
        Self(Mutex::new(Phases { all, current: 0, since: Instant::now() }))
    }

    fn update(&self, change: impl FnOnce(&mut Phase)) {
        let phases = &mut *self.0.lock().expect("no job panics");
        let phase = &mut phases.all[phases.current];
        phase.wall += std::mem::replace(&mut phases.since, Instant::now()).elapsed();
        change(phase);
    }

    pub(super) fn begin(&self, name: &'static str) {
        self.update(|_| {});
        let phases = &mut *self.0.lock().expect("no job panics");
        phases.current = phases.all.iter().position(|it| it.name == name).unwrap_or_else(|| {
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

    pub(super) fn execution(&self, transcript: &Transcript) {
        let in_tests: Duration = transcript.tests.iter().map(|test| test.wall).sum();
        self.update(|phase| {
            phase.executions += u64::from(transcript.entered);
            phase.in_tests += in_tests;
            phase.in_processes += transcript.wall;
        });
    }

    pub(super) fn round(&self, probes: &[Probe], outcomes: &[Outcome]) {
        self.update(|phase| {
            phase.rounds += 1;
            for (probe, outcome) in probes.iter().zip(outcomes) {
                let passed = usize::from(matches!(outcome, Outcome::Passed { .. }));
                phase.probes[[4, passed, 2 + passed][probe.mutants().len().min(2)]] += 1;
            }
        });
    }

    /// Writes the table, if the environment asks for it.
    pub(super) fn write(&self) -> anyhow::Result<()> {
        let Some(path) = std::env::var_os(VARIABLE) else { return Ok(()) };
        self.update(|_| {});
        let mut text =
            "phase        wall s  rounds  killed  survived  pools failed  passed  other  \
                        executions  bytes s  tests s  around s\n"
                .to_owned();
        for phase in &self.0.lock().expect("no job panics").all {
            let Phase { name, rounds, executions, probes: [a, b, c, d, e], .. } = phase;
            let [wall, bytes, tests, around] = [
                phase.wall,
                phase.making_bytes,
                phase.in_tests,
                phase.in_processes.saturating_sub(phase.in_tests),
            ]
            .map(|time| time.as_secs_f64());
            writeln!(
                text,
                "{name:12}{wall:7.1}{rounds:8}{a:8}{b:10}{c:14}{d:8}{e:7}{executions:12}\
                 {bytes:9.1}{tests:9.1}{around:10.1}"
            )?;
        }
        Ok(std::fs::write(path, text)?)
    }
}
