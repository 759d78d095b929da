//! Any programs: each is one test, and its exit code is the result.

use std::time::Duration;

use anyhow::Result;

use super::{Orders, Runner, Survey};
use crate::execute::command::{Program, TestCommand};
use crate::execute::launcher::{ForkPoint, Launch, Launcher};
use crate::execute::serving::Serving;
use crate::execute::system::{FileIndex, TriggerOn};
use crate::execute::transcript::Transcript;
use crate::schedule::TestName;

/// A program that is done sooner has no start-up worth skipping.
const WORTH_FORKING: Duration = Duration::from_millis(15);
/// With no more files than this, each has a waiting process of its own, which also skips the tests
/// that come before its first touch. With more, they would take too much memory.
const OWN_FORK_POINTS: usize = 8;

struct Programs {
    programs: Vec<Program>,
    /// For each program that is worth forking, the files that it opens.
    opens: Vec<Vec<FileIndex>>,
}

/// Runs each program once, unmutated.
pub(super) fn run_all(command: &TestCommand, launcher: &mut Launcher) -> Result<Transcript> {
    let runner = Programs { programs: command.programs.clone(), opens: Vec::new() };
    runner.exact(launcher, &Serving::nothing(), command.timeout)
}

/// `transcript` is of an unmutated run of all the programs.
pub(super) fn survey(command: &TestCommand, transcript: Transcript) -> Survey {
    let mut runner = Programs { programs: command.programs.clone(), opens: Vec::new() };
    for (at, test) in transcript.tests.iter().enumerate() {
        let opened = transcript.opened.iter().filter(|it| it.by == Some(at));
        let mut files: Vec<_> =
            opened.map(|it| it.file).filter(|_| test.wall > WORTH_FORKING).collect();
        files.sort_unstable();
        files.dedup();
        runner.opens.push(files);
    }
    Survey { runner: Box::new(runner), transcript }
}

impl Programs {
    fn fork_point(&self, at: usize, serving: &Serving, timeout: Duration) -> Option<ForkPoint<'_>> {
        let opens = self.opens.get(at).filter(|opens| !opens.is_empty())?;
        let few = self.opens.iter().map(Vec::len).sum::<usize>() <= OWN_FORK_POINTS;
        let own = match serving.files.as_slice() {
            [(file, _)] if few => opens.iter().find(|it| *it == file),
            _ => None,
        };
        let triggers = own.map_or(opens.as_slice(), std::slice::from_ref);
        Some(ForkPoint {
            key: (at, own.copied()),
            triggers,
            on: TriggerOn::Touch,
            to_exit: true,
            timeout,
        })
    }
}

impl Runner for Programs {
    fn name(&self) -> &'static str {
        "programs, judged by their exit codes"
    }

    fn exact(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        timeout: Option<Duration>,
    ) -> Result<Transcript> {
        let mut transcript = Transcript::default();
        for program in &self.programs {
            let execution = launcher.run(&Launch::fresh(&program.invocation, serving, timeout))?;
            transcript.add_program(&program.name, &execution);
        }
        Ok(transcript)
    }

    fn some(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        orders: &Orders,
    ) -> Result<Transcript> {
        let mut transcript = Transcript::default();
        let position =
            |name: &TestName| self.programs.iter().position(|program| program.name == *name);
        for at in orders.jobs.iter().copied().flatten().filter_map(position) {
            let program = &self.programs[at];
            let fork = self.fork_point(at, serving, orders.timeout).filter(|_| orders.may_fork);
            let launch = Launch {
                fork,
                ..Launch::fresh(&program.invocation, serving, Some(orders.timeout))
            };
            transcript.add_program(&program.name, &launcher.run(&launch)?);
            if !orders.keep_going && !transcript.passed() {
                break;
            }
        }
        Ok(transcript)
    }

    fn shares(&self) -> bool {
        false
    }
}
