//! Serves one change outside a run: to the tests in the user's terminal, or to a debugger.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use anyhow::Result;

use super::baseline::{Baseline, refusal};
use super::caches;
use super::command::TestCommand;
use super::crew::Crew;
use super::launcher::Launcher;
use super::runner::{Bazel, Orders};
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
        changes: &[(&Subject, Vec<Mutant>)],
    ) -> Result<Self> {
        let mut files = Vec::new();
        for (subject, mutants) in changes {
            files.extend(watched.number(subject, subject.apply(mutants)?));
        }
        Ok(Self {
            watched,
            options,
            serving: Serving { name: id.to_string(), files, prebuilt: None },
        })
    }

    /// Runs each program with its own output, and ends as the first that failed did.
    pub(crate) fn run(
        &self,
        command: &TestCommand,
        test: Option<&str>,
        keep: bool,
        say: impl Fn(&str),
    ) -> Result<Exit> {
        let stage = Stage::new(self.watched.paths(), self.options)?;
        caches::watch_copies(&stage, &mut Vec::new())?;
        let mut staged = command.staged(&mut Launcher::new(&stage, &Cancel::new()?))?.built();
        let mut is_compiled_in = false;
        if let Some(tests) = &command.extras.bazel {
            let bazel = Bazel::new(tests, &stage)?;
            let build = bazel.build(&self.serving)?;
            if build.ending != Ending::Code(0) {
                say(&format!("{}\nThe build fails.", String::from_utf8_lossy(&build.output)));
                return Ok(Exit::OfTests(1));
            }
            (staged.programs, is_compiled_in) = bazel.programs(&self.serving);
        }
        if let Some(test) = test {
            staged.programs.retain(|program| *program.name == *test);
            if staged.programs.is_empty() {
                return self.run_test(command, test, say);
            }
        }
        let command = staged;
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
        if !keep
            && !is_compiled_in
            && !events.iter().any(|it| matches!(it, Event::Opened { served: true, .. }))
        {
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

    /// Runs one of a runner's tests, which is known only from a baseline.
    fn run_test(&self, command: &TestCommand, name: &str, say: impl Fn(&str)) -> Result<Exit> {
        let (stage, cancel) =
            (Stage::new(self.watched.paths(), self.options)?, Cancel::on_interrupt()?);
        let mut crew = Crew::new(&stage, &cancel, 1);
        let baseline = Baseline::take(command, &mut crew)?;
        let Some(test) = baseline.transcript.tests.iter().find(|test| *test.name == *name) else {
            return Err(Exit::Usage.because(format!(
                "--test: the command runs no test named {name:?}. Name it as a report does."
            )));
        };
        let timeout = baseline.ample_time();
        let jobs = vec![std::slice::from_ref(&test.name)];
        let orders = Orders { jobs, keep_going: true, may_fork: false, timeout };
        let ran = baseline.runner.some(crew.first(), &self.serving, &orders)?;
        std::io::stdout().write_all(&ran.output)?;
        if ran.cancelled {
            return Ok(Exit::Interrupted);
        }
        for complaint in ran.failures().filter_map(|test| test.complaint.as_ref()) {
            say(&format!("\n{}\n{}", complaint.code, complaint.raised));
        }
        if !ran.opened.iter().any(|opening| opening.served) {
            say("warning: the test never opened the mutated file, so this shows nothing of it.");
        }
        let passed = ran.passed() && !ran.tests.is_empty();
        say(&format!("\n{name} {}.", if passed { "passed" } else { "did not pass" }));
        Ok(Exit::OfTests(u8::from(!passed)))
    }

    /// Leaves the change in `folder`, and gives the variables that switch it on.
    pub(crate) fn prepare(&self, folder: &Path) -> Result<Vec<(OsString, OsString)>> {
        let stage = Stage::lasting(folder, self.watched.paths(), self.options)?;
        Ok(self.serving.slot(&stage)?.env())
    }
}
