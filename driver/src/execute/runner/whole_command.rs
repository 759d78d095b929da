//! The runner for any command that writes JUnit XML. The XML gives the tests' names, but there is
//! no way to choose among them, so every probe runs the whole command.

use std::time::Duration;

use anyhow::Result;

use super::interface::{Orders, Runner, Survey};
use super::junit_xml::ReportPaths;
use crate::execute::command::{Program, TestCommand};
use crate::execute::launcher::{Launch, Launcher};
use crate::execute::serving::Serving;
use crate::execute::transcript::Transcript;
use crate::exit::Exit;

struct WholeCommand {
    programs: Vec<Program>,
    reports: ReportPaths,
    /// This is added to the time limit of a selection, because all the other tests run too.
    extra_time: Duration,
}

pub(super) fn survey(
    command: &TestCommand,
    reports: ReportPaths,
    launcher: &mut Launcher,
) -> Result<Survey> {
    let mut runner =
        WholeCommand { programs: command.programs.clone(), reports, extra_time: Duration::ZERO };
    let transcript = runner.exact(launcher, &Serving::nothing(), command.timeout)?;
    if transcript.passed() && transcript.tests.is_empty() {
        return Err(Exit::Usage.because(format!(
            "the tests pass, but wrote no JUnit XML with a test case in it to {}. Give them the \
             flag that makes them write it there, or leave out --junit.",
            runner.reports.0[0].display()
        )));
    }
    runner.extra_time = transcript.wall * 3;
    Ok(Survey { runner: Box::new(runner), transcript })
}

impl Runner for WholeCommand {
    fn name(&self) -> &'static str {
        "the whole command, with names from its JUnit XML"
    }

    fn exact(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        timeout: Option<Duration>,
    ) -> Result<Transcript> {
        let mut transcript = Transcript::default();
        for program in &self.programs {
            let launch = Launch::fresh(&program.invocation, serving, timeout);
            let (execution, results) = self.reports.run(launcher, launch)?;
            transcript.append(results.into_transcript(&program.name, &execution));
        }
        Ok(transcript)
    }

    fn some(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        orders: &Orders,
    ) -> Result<Transcript> {
        let mut transcript =
            self.exact(launcher, serving, Some(orders.timeout + self.extra_time))?;
        let command_passed = transcript.passed();
        transcript.retain_tests(|test| orders.jobs.iter().any(|list| list.contains(test)));
        // If only other tests failed, the requested ones get no result, so that the caller turns to
        // the exact command and sees that failure.
        if transcript.passed() && !command_passed {
            transcript.retain_tests(|_| false);
        }
        Ok(transcript)
    }

    fn shares(&self) -> bool {
        false
    }
}
