//! Serves one change outside a run: to the tests in the user's terminal, or to a debugger.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use anyhow::Result;

use super::baseline::refusal;
use super::caches;
use super::command::TestCommand;
use super::launcher::Launcher;
use super::overrides::{Overrides, WatchedFiles};
use super::runner::Bazel;
use super::system::{Cancel, Ending, Environment, EnvironmentOptions, Event};
use super::test_bed::TestBed;
use crate::exit::Exit;
use crate::mutation::{Mutant, MutantId, Target};

/// The exit code that `timeout` has made usual.
const TIMED_OUT: u8 = 124;

pub(crate) struct Replay<'a> {
    watched: &'a WatchedFiles,
    options: &'a EnvironmentOptions,
    overrides: Overrides,
}

impl<'a> Replay<'a> {
    pub(crate) fn new(
        watched: &'a WatchedFiles,
        options: &'a EnvironmentOptions,
        id: MutantId,
        changes: &[(&Target, Vec<Mutant>)],
    ) -> Result<Self> {
        let mut files = Vec::new();
        for (target, mutants) in changes {
            files.extend(watched.number(target, target.apply(mutants)?));
        }
        Ok(Self {
            watched,
            options,
            overrides: Overrides { name: id.to_string(), files, prebuilt: None },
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
        let environment = Environment::new(self.watched.paths(), self.options)?;
        caches::watch_copies(&environment, &mut Vec::new())?;
        let mut prepared =
            command.prepared(&mut Launcher::new(&environment, &Cancel::new()?))?.built();
        let mut is_compiled_in = false;
        if let Some(tests) = &command.extras.bazel {
            let bazel = Bazel::new(tests, &environment)?;
            let build = bazel.build(&self.overrides)?;
            if build.ending != Ending::Code(0) {
                say(&format!("{}\nThe build fails.", String::from_utf8_lossy(&build.output)));
                return Ok(Exit::OfTests(1));
            }
            (prepared.programs, is_compiled_in) = bazel.programs(&self.overrides);
        }
        if let Some(test) = test {
            prepared.programs.retain(|program| *program.name == *test);
            if prepared.programs.is_empty() {
                return self.run_test(command, test, say);
            }
        }
        let command = prepared;
        if caches::builds_in_place(&command) {
            environment.set_builds()?;
        }
        let (mut first_failure, mut events) = (None, Vec::new());
        for program in &command.programs {
            let execution_dir = self.overrides.execution_dir(&environment)?;
            let ran = environment.launch_attached(
                &program.invocation,
                &execution_dir,
                command.timeout,
                keep,
            )?;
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
            && !events.iter().any(|event| matches!(event, Event::Opened { served: true, .. }))
        {
            say("warning: the tests never opened the mutated file, so this shows nothing of it.");
        }
        let remarks = events.iter().filter_map(|event| match event {
            Event::Refused { address } => Some(refusal(address)),
            Event::Error(why) => Some(format!("warning: interception failed: {why}.")),
            _ => None,
        });
        remarks.collect::<BTreeSet<_>>().iter().for_each(|remark| say(remark));
        Ok(Exit::OfTests(first_failure.unwrap_or(0)))
    }

    /// Runs one of a runner's tests, which is known only from a baseline.
    fn run_test(&self, command: &TestCommand, name: &str, say: impl Fn(&str)) -> Result<Exit> {
        let cancel = Cancel::on_interrupt()?;
        let bed = TestBed::start(self.watched.clone(), self.options, command, &cancel)?;
        let Some(test) = bed.baseline.results.tests.iter().find(|test| *test.name == *name) else {
            return Err(Exit::Usage.because(format!(
                "--test: the command runs no test named {name:?}. Name it as a report does."
            )));
        };
        let ran = bed.rerun(Some(std::slice::from_ref(&test.name)), &self.overrides)?;
        std::io::stdout().write_all(&ran.output)?;
        for failure in ran.failures().filter_map(|test| test.failure.as_ref()) {
            say(&format!("\n{}\n{}", failure.code, failure.raised));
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
        let environment = Environment::lasting(folder, self.watched.paths(), self.options)?;
        Ok(self.overrides.execution_dir(&environment)?.env())
    }
}
