//! The runner for any programs: each is one test, and its exit code is the result.

use std::time::Duration;

use anyhow::Result;

use super::interface::{Detected, Runner, TestRequest};
use crate::execute::command::{Program, TestCommand};
use crate::execute::launch::{ForkPoint, Launch};
use crate::execute::launcher::Launcher;
use crate::execute::overrides::Overrides;
use crate::execute::process_results::ProcessResults;
use crate::execute::system::{Execution, FileIndex, TriggerOn};
use crate::model::TestName;

/// A program that ends sooner than this has no start-up that is worth skipping by a fork.
const WORTH_FORKING: Duration = Duration::from_millis(15);
/// With up to this many files, each file gets its own fork server, parked where the file is first
/// touched, so a fork also skips the tests before that. More servers would take too much memory.
const MOST_FORK_SERVERS: usize = 8;

struct Programs {
    programs: Vec<Program>,
    /// The files that each program opens, or none if the program is not worth forking.
    fork_triggers: Vec<Vec<FileIndex>>,
}

/// Runs each program of the command once, unmutated.
pub(super) fn launch_all(command: &TestCommand, launcher: &mut Launcher) -> Result<Vec<Execution>> {
    let unmutated = Overrides::nothing();
    let launch = |program: &Program| {
        launcher.run(&Launch::fresh(&program.invocation, &unmutated, command.timeout))
    };
    command.programs.iter().map(launch).collect()
}

/// Takes each of the executions of [`launch_all`] as one test.
pub(super) fn transcript_of(command: &TestCommand, executions: &[Execution]) -> ProcessResults {
    let mut results = ProcessResults::default();
    for (program, execution) in command.programs.iter().zip(executions) {
        results.add_program(&program.name, execution);
    }
    results
}

/// Makes the runner from the `results` of an unmutated run of all the programs.
pub(super) fn detect(command: &TestCommand, results: ProcessResults) -> Detected {
    let mut fork_triggers = vec![Vec::new(); results.tests.len()];
    for opening in &results.opened {
        if let Some(position) = opening.by
            && results.tests[position].wall > WORTH_FORKING
        {
            fork_triggers[position].push(opening.file);
        }
    }
    for files in &mut fork_triggers {
        files.sort_unstable();
        files.dedup();
    }
    let runner = Programs { programs: command.programs.clone(), fork_triggers };
    Detected { runner: Box::new(runner), results, fallback: None }
}

impl Programs {
    fn fork_point(&self, position: usize, request: &TestRequest) -> Option<ForkPoint<'_>> {
        let opened = self.fork_triggers.get(position).filter(|files| !files.is_empty())?;
        let file_count: usize = self.fork_triggers.iter().map(Vec::len).sum();
        let only_trigger = match request.overrides.files.as_slice() {
            [(changed, _)] if file_count <= MOST_FORK_SERVERS => {
                opened.iter().find(|file| *file == changed)
            }
            _ => None,
        };
        Some(ForkPoint {
            key: (position, only_trigger.copied()),
            triggers: only_trigger.map_or(opened.as_slice(), std::slice::from_ref),
            on: TriggerOn::Touch,
            to_exit: true,
            timeout: request.timeout,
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
        overrides: &Overrides,
        timeout: Option<Duration>,
    ) -> Result<ProcessResults> {
        let mut results = ProcessResults::default();
        for program in &self.programs {
            let execution =
                launcher.run(&Launch::fresh(&program.invocation, overrides, timeout))?;
            results.add_program(&program.name, &execution);
        }
        Ok(results)
    }

    fn some(&self, launcher: &mut Launcher, request: &TestRequest) -> Result<ProcessResults> {
        let mut results = ProcessResults::default();
        let position_of =
            |name: &TestName| self.programs.iter().position(|program| program.name == *name);
        for position in request.lists.iter().copied().flatten().filter_map(position_of) {
            let program = &self.programs[position];
            let fresh =
                Launch::fresh(&program.invocation, request.overrides, Some(request.timeout));
            let launch = Launch { fork: self.fork_point(position, request), ..fresh };
            results.add_program(&program.name, &launcher.run(&launch)?);
            if !request.keep_going && !results.passed() {
                break;
            }
        }
        Ok(results)
    }
}
