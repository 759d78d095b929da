//! Any command that writes JUnit XML, which gives its tests' names but no way to choose among them.

use std::time::Duration;

use anyhow::Result;

use super::joining::absorb;
use super::reports::Reports;
use super::{Orders, Runner, Survey};
use crate::execute::command::{Program, TestCommand};
use crate::execute::launcher::{Launch, Launcher};
use crate::execute::serving::Serving;
use crate::execute::transcript::Transcript;
use crate::exit::Exit;

struct Reported {
    programs: Vec<Program>,
    reports: Reports,
    /// A limit for some tests has to allow for all the others too.
    slack: Duration,
}

pub(super) fn survey(
    command: &TestCommand,
    reports: Reports,
    launcher: &mut Launcher,
) -> Result<Survey> {
    let mut runner =
        Reported { programs: command.programs.clone(), reports, slack: Duration::ZERO };
    let transcript = runner.exact(launcher, &Serving::nothing(), command.timeout)?;
    if transcript.passed() && transcript.tests.is_empty() {
        return Err(Exit::Usage.because(format!(
            "the tests pass, but wrote no JUnit XML with a test case in it to {}. Give them the \
             flag that makes them write it there, or leave out --junit.",
            runner.reports.0[0].display()
        )));
    }
    runner.slack = transcript.wall * 3;
    Ok(Survey { runner: Box::new(runner), transcript })
}

impl Runner for Reported {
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
            absorb(&mut transcript, results.transcribe(&program.name, &execution), |_| true);
        }
        Ok(transcript)
    }

    fn some(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        orders: &Orders,
    ) -> Result<Transcript> {
        let mut transcript = self.exact(launcher, serving, Some(orders.timeout + self.slack))?;
        let passed = transcript.passed();
        transcript.tests.retain(|test| orders.jobs.iter().any(|job| job.contains(&test.name)));
        transcript.opened.iter_mut().for_each(|opening| opening.by = None);
        // Only other tests failed, which the exact command will show.
        if transcript.passed() && !passed {
            transcript.tests.clear();
        }
        Ok(transcript)
    }

    fn shares(&self) -> bool {
        false
    }
}
