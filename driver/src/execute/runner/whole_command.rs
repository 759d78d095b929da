//! The runner for any command that writes JUnit XML. The XML gives the tests' names, but there is
//! no way to choose among them, so every probe runs the whole command.

use std::time::Duration;

use anyhow::Result;

use super::interface::{Detected, Runner, TestRequest};
use crate::execute::command::{Program, TestCommand};
use crate::execute::launch::Launch;
use crate::execute::launcher::Launcher;
use crate::execute::overrides::Overrides;
use crate::execute::process_results::ProcessResults;
use crate::exit::Exit;
use crate::language::ReportPaths;

struct WholeCommand {
    programs: Vec<Program>,
    reports: ReportPaths,
    /// This is added to the time limit of a selection, because all the other tests run too.
    extra_time: Duration,
}

pub(super) fn detect(
    command: &TestCommand,
    reports: ReportPaths,
    launcher: &mut Launcher,
) -> Result<Detected> {
    let mut runner =
        WholeCommand { programs: command.programs.clone(), reports, extra_time: Duration::ZERO };
    let results = runner.exact(launcher, &Overrides::nothing(), command.timeout)?;
    if results.passed() && results.tests.is_empty() {
        return Err(Exit::Usage.because(format!(
            "the tests pass, but wrote no JUnit XML with a test case in it to {}. Give them the \
             flag that makes them write it there, or leave out --junit.",
            runner.reports.0[0].display()
        )));
    }
    runner.extra_time = results.wall * 3;
    Ok(Detected { runner: Box::new(runner), results, fallback: None })
}

impl Runner for WholeCommand {
    fn name(&self) -> &'static str {
        "the whole command, with names from its JUnit XML"
    }

    fn exact(
        &self,
        launcher: &mut Launcher,
        overrides: &Overrides,
        timeout: Option<Duration>,
    ) -> Result<ProcessResults> {
        let mut results = ProcessResults::default();
        for program in &self.programs {
            let launch = Launch::fresh(&program.invocation, overrides, timeout);
            let (execution, reported) = self.reports.run(launcher, launch)?;
            results.append(reported.into_process_results(&program.name, &execution));
        }
        Ok(results)
    }

    fn some(&self, launcher: &mut Launcher, request: &TestRequest) -> Result<ProcessResults> {
        let mut results =
            self.exact(launcher, request.overrides, Some(request.timeout + self.extra_time))?;
        let command_passed = results.passed();
        results.retain_tests(|test| request.lists.iter().any(|list| list.contains(test)));
        // If only other tests failed, the requested ones get no result, so that the caller turns to
        // the exact command and sees that failure.
        if results.passed() && !command_passed {
            results.retain_tests(|_| false);
        }
        Ok(results)
    }
}
