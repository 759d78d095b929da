//! The runner that starts [`TestProcess`]es directly, without the build tool or script that the
//! user's command goes through.

use std::time::Duration;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::attribution;
use super::interface::{Detected, Runner, TestRequest};
use crate::execute::command::{Program, TestCommand};
use crate::execute::launch::{Launch, Reuse};
use crate::execute::launcher::Launcher;
use crate::execute::overrides::Overrides;
use crate::execute::process_results::{Opening, ProcessResults, TestRun};
use crate::language::{Reporting, TestProcess};
use crate::model::TestName;

struct DirectRunner {
    /// The user's exact command.
    programs: Vec<Program>,
    /// Whether the exact command is a build tool that copies the fixtures.
    copies_fixtures: bool,
    /// Each process, with the full names of its tests.
    processes: Vec<(TestProcess, FxHashSet<TestName>)>,
    /// What the processes take outside their tests, all together, if they can stand in for the exact
    /// command: they are much quicker, and get all its responses.
    start_up: Option<Duration>,
    /// The full name for each short name, or `None` if two processes have that short name.
    full_names: FxHashMap<TestName, Option<TestName>>,
}

/// Runs each process by itself, unmutated. The inner error says why the processes can't stand in for
/// the command, of which `exact` is an unmutated run.
pub(super) fn detect(
    command: &TestCommand,
    mut processes: Vec<TestProcess>,
    copies_fixtures: bool,
    exact: &ProcessResults,
    launcher: &mut Launcher,
) -> Result<Result<Detected, &'static str>> {
    let mut runner = DirectRunner {
        programs: command.programs.clone(),
        copies_fixtures,
        processes: Vec::new(),
        start_up: None,
        full_names: FxHashMap::default(),
    };
    let is_tapping = launcher.environment().options().tapping.is_some();
    if is_tapping {
        prepare_for_taps(&mut processes, &mut runner.programs, launcher)?;
    }
    let timeout = exact.wall * 10 + Duration::from_secs(30);
    let mut results = ProcessResults::default();
    for process in processes {
        let Some(run) = attribution::run_all(&process, launcher, timeout)? else {
            return Ok(Err("its tests fail when they are started without the rest of it"));
        };
        let tests: FxHashSet<_> = run.tests.iter().map(|test| test.name.clone()).collect();
        for test in &tests {
            let entry = runner.full_names.entry(process.short_name(test).into());
            entry.and_modify(|ambiguous| *ambiguous = None).or_insert(Some(test.clone()));
        }
        results.append(run);
        runner.processes.push((process, tests));
    }
    if (results.opened.is_empty() && !is_tapping) || results.tests.is_empty() {
        return Ok(Err("its tests open no fixture when they are started without the rest of it"));
    }

    let start_up = results.wall.saturating_sub(results.tests.iter().map(|test| test.wall).sum());
    let recordings_in = |run: &ProcessResults| {
        FxHashSet::from_iter(run.delivered.iter().map(|(response, _)| response.recording))
    };
    let can_stand_in = runner.processes.iter().all(|(process, _)| process.adapter.is_compiled)
        && recordings_in(exact).is_subset(&recordings_in(&results));
    runner.start_up = can_stand_in.then_some(start_up);

    // A file that only the exact command opens is read by another part of it, such as a compiler.
    if !copies_fixtures {
        let seen: FxHashSet<_> = results.opened.iter().map(|opening| opening.file).collect();
        let others = exact.opened.iter().filter(|opening| !seen.contains(&opening.file));
        results.opened.extend(others.map(|opening| Opening { by: None, ..*opening }));
    }
    results.wall = exact.wall;
    Ok(Ok(Detected { runner: Box::new(runner), results, fallback: None }))
}

/// Makes the processes, and the user's `programs` too, say which test is running.
fn prepare_for_taps(
    processes: &mut [TestProcess],
    programs: &mut [Program],
    launcher: &mut Launcher,
) -> Result<()> {
    for (position, process) in processes.iter_mut().enumerate() {
        // Several programs are test binaries, each of which is one process.
        let program = &mut programs[position.min(programs.len() - 1)];
        (process.adapter.for_taps)(process, &mut program.invocation);
        if let Reporting::Printed(_) = process.adapter.reporting {
            launcher.environment().watch_printed_lines(launcher.notices())?;
        }
    }
    Ok(())
}

impl DirectRunner {
    /// The full name of a test that the command's program at `position` has reported.
    fn full_name(&self, position: usize, reported: &str) -> TestName {
        // Several programs are test binaries, each of which is one process.
        if self.programs.len() > 1 {
            let (process, _) = &self.processes[position];
            return process.full_name(reported);
        }
        self.full_names.get(reported).cloned().flatten().unwrap_or_else(|| reported.into())
    }
}

impl Runner for DirectRunner {
    fn may_take_tracer(&self) -> bool {
        self.processes.iter().any(|(process, _)| process.adapter.is_traced)
    }

    fn why_untraced(&self) -> Option<&'static str> {
        self.processes.iter().find_map(|(process, _)| process.adapter.why_untraced)
    }

    fn start_up(&self) -> Option<Duration> {
        self.start_up
    }

    fn stays_warm(&self) -> bool {
        self.processes.iter().all(|(process, _)| process.adapter.reuse == Reuse::Warm)
    }

    fn name(&self) -> &'static str {
        let (process, _) = &self.processes[0];
        process.adapter.name
    }

    fn exact(
        &self,
        launcher: &mut Launcher,
        overrides: &Overrides,
        timeout: Option<Duration>,
    ) -> Result<ProcessResults> {
        let mut results = ProcessResults::default();
        for (position, program) in self.programs.iter().enumerate() {
            let execution =
                launcher.run(&Launch::fresh(&program.invocation, overrides, timeout))?;
            let (process, _) = &self.processes[position];
            let reported = process.adapter.read(&execution);
            let reported = reported.renamed(|name| self.full_name(position, name));
            results.append(reported.into_process_results(&program.name, &execution));
        }
        if self.copies_fixtures {
            // The build tool renews its copies of the fixtures, which is no write by a test. The
            // tests' own writes are seen when their processes run directly.
            results.written.clear();
        }
        Ok(results)
    }

    fn again(&self, launcher: &mut Launcher, timeout: Duration) -> Result<ProcessResults> {
        if self.start_up.is_none() {
            return self.exact(launcher, &Overrides::nothing(), Some(timeout));
        }
        let mut results = ProcessResults::default();
        for (process, _) in &self.processes {
            let (invocation, unmutated) = (process.command_line(None), Overrides::nothing());
            let execution = launcher.run(&Launch::fresh(&invocation, &unmutated, Some(timeout)))?;
            let name = &self.programs[0].name;
            results.append(process.results(&execution).into_process_results(name, &execution));
        }
        Ok(results)
    }

    fn some(&self, launcher: &mut Launcher, request: &TestRequest) -> Result<ProcessResults> {
        let mut results = ProcessResults::default();
        for (process, its_tests) in &self.processes {
            // A crash or a hang takes the later tests with it, so the process is started again for those,
            // for as long as each start gives a new result.
            loop {
                let lists = remaining_lists(request, its_tests, &results);
                if lists.is_empty() {
                    break;
                }
                let TestRequest { overrides, keep_going, timeout, .. } = *request;
                let execution = process.run(launcher, overrides, &lists, keep_going, timeout)?;
                let reported = process.results(&execution);
                let mut run = reported.into_process_results(&self.programs[0].name, &execution);
                let requested: FxHashSet<_> = lists.into_iter().flatten().collect();
                run.retain_tests(|test| requested.contains(test));
                let has_new_result = !run.tests.is_empty();
                results.append(run);
                if results.cancelled || results.outside.is_some() || results.error.is_some() {
                    return Ok(results);
                }
                if !has_new_result {
                    break;
                }
            }
        }
        Ok(results)
    }

    fn shares(&self) -> bool {
        true
    }
}

/// The requested tests that are among `available` and still need a result.
fn remaining_lists<'a>(
    request: &TestRequest<'a>,
    available: &FxHashSet<TestName>,
    so_far: &ProcessResults,
) -> Vec<Vec<&'a TestName>> {
    let finished: FxHashSet<_> = so_far.tests.iter().map(|test| &test.name).collect();
    // Each hang costs the whole time limit, so a list ends at its first even if it is to keep going.
    let ends_its_list = |test: &&TestRun| !request.keep_going || test.has_timed_out();
    let last: FxHashSet<_> = so_far.failures().filter(ends_its_list).map(|it| &it.name).collect();
    let mut lists = Vec::new();
    for list in &request.lists {
        if list.iter().any(|test| last.contains(test)) {
            continue;
        }
        let is_due = |test: &&TestName| available.contains(*test) && !finished.contains(test);
        lists.push(list.iter().filter(is_due).collect::<Vec<_>>());
    }
    lists.retain(|list| !list.is_empty());
    lists
}
