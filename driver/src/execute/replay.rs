//! Serves one change outside a run: to the tests in the user's terminal, or to a debugger.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use super::command::TestCommand;
use super::serving::{Serving, Watched};
use super::system::{Ending, Stage, StageOptions};
use crate::exit::Exit;
use crate::mutation::{Mutant, MutantId, Subject};

pub(crate) struct Replay<'a> {
    watched: &'a Watched,
    options: &'a StageOptions,
    serving: Serving,
}

impl<'a> Replay<'a> {
    pub(crate) fn new(
        watched: &'a Watched,
        options: &'a StageOptions,
        id: MutantId,
        subject: &Subject,
        mutants: &[Mutant],
    ) -> Result<Self> {
        let files = watched.number(subject, subject.apply(mutants)?);
        Ok(Self { watched, options, serving: Serving { name: id.to_string(), files } })
    }

    /// Runs each program with its own output, and ends as the first that failed did.
    pub(crate) fn run(&self, command: &TestCommand) -> Result<Exit> {
        let stage = Stage::new(self.watched.paths(), self.options)?;
        let mut first_failure = None;
        for program in &command.programs {
            let code =
                match stage.launch_attached(&program.invocation, &self.serving.slot(&stage)?)? {
                    Ending::Code(code) => code as u8,
                    Ending::Signal(signal) => 128 + signal as u8,
                    Ending::TimedOut | Ending::Cancelled => return Ok(Exit::Interrupted),
                };
            first_failure = first_failure.or((code != 0).then_some(code));
        }
        Ok(Exit::OfTests(first_failure.unwrap_or(0)))
    }

    /// Leaves the change in `folder`, and gives the variables that switch it on.
    pub(crate) fn prepare(&self, folder: &Path) -> Result<Vec<(OsString, OsString)>> {
        let stage = Stage::lasting(folder, self.watched.paths(), self.options)?;
        Ok(self.serving.slot(&stage)?.env())
    }
}
