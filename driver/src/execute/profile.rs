//! Where a run's time goes, for those who tune httpmut.

use std::fmt::Write;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::process_results::ProcessResults;

/// Names a file that gets the table at the end of a run.
const VARIABLE: &str = "HTTPMUT_PROFILE";

#[derive(Default)]
struct Stage {
    name: &'static str,
    wall: Duration,
    waves: u64,
    processes: u64,
    tests: u64,
    /// This time and the two after it are summed over the jobs.
    making_bytes: Duration,
    in_tests: Duration,
    in_processes: Duration,
}

struct Stages {
    all: Vec<Stage>,
    current: usize,
    since: Instant,
}

pub(crate) struct Profile(Mutex<Stages>);

impl Profile {
    pub(super) fn new() -> Self {
        let all = vec![Stage { name: "starting", ..Stage::default() }];
        Self(Mutex::new(Stages { all, current: 0, since: Instant::now() }))
    }

    fn update(&self, change: impl FnOnce(&mut Stage)) {
        let stages = &mut *self.0.lock().expect("no job panics");
        let stage = &mut stages.all[stages.current];
        stage.wall += std::mem::replace(&mut stages.since, Instant::now()).elapsed();
        change(stage);
    }

    pub(crate) fn begin(&self, name: &'static str) {
        self.update(|_| {});
        let stages = &mut *self.0.lock().expect("no job panics");
        stages.current =
            stages.all.iter().position(|stage| stage.name == name).unwrap_or_else(|| {
                stages.all.push(Stage { name, ..Stage::default() });
                stages.all.len() - 1
            });
    }

    pub(super) fn making_bytes<T>(&self, make: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let made = make();
        self.update(|stage| stage.making_bytes += start.elapsed());
        made
    }

    pub(super) fn execution(&self, results: &ProcessResults) {
        let in_tests: Duration = results.tests.iter().map(|test| test.wall).sum();
        self.update(|stage| {
            stage.processes += u64::from(!results.wall.is_zero());
            stage.tests += results.tests.len() as u64;
            stage.in_tests += in_tests;
            stage.in_processes += results.wall;
        });
    }

    pub(crate) fn wave(&self) {
        self.update(|stage| stage.waves += 1);
    }

    /// Writes the table, if the environment asks for it.
    pub(crate) fn write(&self) -> anyhow::Result<()> {
        let Some(path) = std::env::var_os(VARIABLE) else { return Ok(()) };
        self.update(|_| {});
        let mut text =
            "stage                wall s  waves  processes   tests  bytes s  tests s  around s\n"
                .to_owned();
        for stage in &self.0.lock().expect("no job panics").all {
            let Stage { name, waves, processes, tests: count, .. } = stage;
            let [wall, bytes, tests, around] = [
                stage.wall,
                stage.making_bytes,
                stage.in_tests,
                stage.in_processes.saturating_sub(stage.in_tests),
            ]
            .map(|time| time.as_secs_f64());
            writeln!(
                text,
                "{name:20}{wall:7.1}{waves:7}{processes:11}{count:8}{bytes:9.1}{tests:9.1}{around:10.1}"
            )?;
        }
        Ok(std::fs::write(path, text)?)
    }
}
