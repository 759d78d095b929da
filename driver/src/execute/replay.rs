//! Serves one change outside a run: to the tests in the user's terminal, or to a debugger.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use super::baseline::refusal;
use super::caches;
use super::command::TestCommand;
use super::launcher::Launcher;
use super::serving::{Serving, Watched};
use super::system::{Cancel, Ending, Event, Stage, StageOptions};
use crate::exit::Exit;
use crate::mutation::{Mutant, MutantId, Subject};

/// The exit code that `timeout` has made usual.
const TIMED_OUT: u8 = 124;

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
    pub(crate) fn run(
        &self,
        command: &TestCommand,
        keep: bool,
        say: impl Fn(&str),
    ) -> Result<Exit> {
        let stage = Stage::new(self.watched.paths(), self.options)?;
        stage.watch_copies(&mut Vec::new())?;
        let command = command.staged(&mut Launcher::new(&stage, &Cancel::new()?))?.built();
        if caches::builds_in_place(&command) {
            stage.set_builds()?;
        }
        let (mut first_failure, mut events) = (None, Vec::new());
        for program in &command.programs {
            let slot = self.serving.slot(&stage)?;
            let ran = stage.launch_attached(&program.invocation, &slot, command.timeout, keep)?;
            let code = match ran.ending {
                Ending::Code(code) => code as u8,
                Ending::Signal(signal) => 128 + signal as u8,
                Ending::Cancelled => return Ok(Exit::Interrupted),
                Ending::TimedOut => {
                    say("The tests took longer than --timeout, and were ended.");
                    TIMED_OUT
                }
            };
            if let Some(folder) = ran.kept {
                say(&format!("The mutant's workspace is kept in {}", folder.display()));
            }
            first_failure = first_failure.or((code != 0).then_some(code));
            events.extend(ran.events);
        }
        // In a kept workspace the mutant is read from the disk, unseen.
        if !keep && !events.iter().any(|it| matches!(it, Event::Opened { served: true, .. })) {
            say("warning: the tests never opened the mutated file, so this shows nothing of it.");
        }
        let remarks = events.iter().filter_map(|event| match event {
            Event::Refused { address } => Some(refusal(address)),
            Event::Fault(why) => Some(format!("warning: interception failed: {why}.")),
            _ => None,
        });
        remarks.collect::<BTreeSet<_>>().iter().for_each(|remark| say(remark));
        Ok(Exit::OfTests(first_failure.unwrap_or(0)))
    }

    /// Leaves the change in `folder`, and gives the variables that switch it on.
    pub(crate) fn prepare(&self, folder: &Path) -> Result<Vec<(OsString, OsString)>> {
        let stage = Stage::lasting(folder, self.watched.paths(), self.options)?;
        Ok(self.serving.slot(&stage)?.env())
    }
}
