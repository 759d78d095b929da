//! Serves one change outside a run: to the tests in the user's terminal, or to a debugger.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use anyhow::Result;

use super::baseline::refusal;
use super::command::TestCommand;
use super::launcher::Launcher;
use super::overrides::{Overrides, WatchedFiles};
use super::runner::Bazel;
use super::system::{Cancel, Ending, Environment, EnvironmentOptions, Event};
use super::test_bed::TestBed;
use super::{answer, caches};
use crate::exit::Exit;
use crate::model::TargetNo;
use crate::mutation::{Mutant, MutantId, Placed, Target};

/// The exit code that `timeout` has made usual.
const TIMED_OUT: u8 = 124;

pub(crate) struct Replay<'a> {
    watched: &'a WatchedFiles,
    options: &'a EnvironmentOptions,
    overrides: Overrides,
}

/// What changes in one target.
pub(crate) enum Replayed {
    Mutants(Vec<Mutant>),
    LegalResponse(Vec<Placed>),
}

impl<'a> Replay<'a> {
    pub(crate) fn new(
        watched: &'a WatchedFiles,
        options: &'a EnvironmentOptions,
        id: MutantId,
        targets: &[Target],
        changes: &[(TargetNo, Replayed)],
    ) -> Result<Self> {
        let mut overrides = Overrides { name: id.to_string(), ..Overrides::default() };
        for (number, change) in changes {
            let target = (*number, &targets[number.index()]);
            match change {
                Replayed::Mutants(mutants) => {
                    watched.add_mutants(&mut overrides, target, mutants)?
                }
                Replayed::LegalResponse(changes) => {
                    watched.add_changes(&mut overrides, target, changes)?
                }
            }
        }
        Ok(Self { watched, options, overrides })
    }

    /// Runs each program with its own output, and ends as the first that failed did.
    pub(crate) fn run(
        &self,
        command: &TestCommand,
        test: Option<&str>,
        keep: bool,
        say: impl Fn(&str),
    ) -> Result<Exit> {
        if !self.overrides.plans.is_empty() {
            if keep {
                return Err(needs_driver("--keep"));
            }
            return self.run_after_baseline(command, test, say);
        }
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
                return self.run_after_baseline(command, Some(test), say);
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
            if ran.ending == Ending::Cancelled {
                return Ok(Exit::Interrupted);
            }
            let code = exit_code(ran.ending, &say);
            if let Some(folder) = ran.kept {
                say(&format!("The mutant's workspace is kept in {}", folder.display()));
            }
            first_failure = first_failure.or((code != 0).then_some(code));
            events.extend(ran.events);
        }
        if !is_compiled_in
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

    /// Runs the test with that `name`, or all. Only a baseline shows how the runner selects a test, and
    /// how it tells the taps which test is running.
    fn run_after_baseline(
        &self,
        command: &TestCommand,
        name: Option<&str>,
        say: impl Fn(&str),
    ) -> Result<Exit> {
        let cancel = Cancel::on_interrupt()?;
        let mut command = command.clone();
        for program in &mut command.programs {
            program.invocation.env.push(("HTTPMUT_REPLAY".into(), "1".into()));
        }
        let bed = TestBed::start(self.watched.clone(), self.options, &command, &cancel)?;
        let find = |name: &str| {
            let found = bed.baseline.results.tests.iter().find(|test| *test.name == *name);
            found.map(|test| std::slice::from_ref(&test.name)).ok_or_else(|| {
                Exit::Usage.because(format!(
                    "--test: the command runs no test named {name:?}. Name it as a report does."
                ))
            })
        };
        let ran = bed.rerun(name.map(find).transpose()?, &self.overrides)?;
        std::io::stdout().write_all(&crate::secrets::hide(&ran.output))?;
        if ran.changes_served() == 0 {
            say(match self.overrides.plans.is_empty() {
                true => {
                    "warning: the test never opened the mutated file, so this shows nothing of it."
                }
                false => "warning: no test got the mutated response, so this shows nothing of it.",
            });
        }
        let failures = || ran.failures().filter_map(|test| test.failure.as_ref());
        let Some(name) = name else {
            return Ok(Exit::OfTests(match failures().find_map(|failure| failure.ending) {
                Some(ending) => exit_code(ending, &say),
                None => u8::from(!ran.passed()),
            }));
        };
        failures().for_each(|failure| say(&format!("\n{}", answer::traceback(failure))));
        let passed = ran.passed() && !ran.tests.is_empty();
        say(&format!("\n{name} {}.", if passed { "passed" } else { "did not pass" }));
        Ok(Exit::OfTests(u8::from(!passed)))
    }

    /// Leaves the change in `folder`, and gives the variables that switch it on.
    pub(crate) fn prepare(&self, folder: &Path) -> Result<Vec<(OsString, OsString)>> {
        if !self.overrides.plans.is_empty() {
            return Err(needs_driver("--print-env"));
        }
        let environment = Environment::lasting(folder, self.watched.paths(), self.options)?;
        Ok(self.overrides.execution_dir(&environment)?.env())
    }
}

/// The code with which a shell would report this ending.
fn exit_code(ending: Ending, say: &impl Fn(&str)) -> u8 {
    match ending {
        Ending::Code(code) => code as u8,
        Ending::Signal(signal) => 128 + signal as u8,
        Ending::Cancelled => Exit::Interrupted.code(),
        Ending::TimedOut => {
            say("The tests took longer than --timeout, and were ended.");
            TIMED_OUT
        }
    }
}

fn needs_driver(flag: &str) -> anyhow::Error {
    Exit::Usage.because(format!(
        "{flag} needs a mutant in a file. This one is of a captured response, which exists only \
         while httpmut runs the tests. Leave out {flag}, or see the change with `show`."
    ))
}
