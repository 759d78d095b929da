//! The runner whose plugin selects tests from inside the user's command, and runs many steps in one process.

use std::fs;
use std::time::Duration;

use anyhow::Result;

use super::interface::{Detected, Runner, TestRequest};
use super::protocol::{self, Step, StepFiles};
use crate::execute::launch::{ForkPoint, Launch};
use crate::execute::launcher::Launcher;
use crate::execute::overrides::Overrides;
use crate::execute::process_results::ProcessResults;
use crate::execute::system::{Ending, Execution, FileIndex, Invocation, TriggerOn};
use crate::language::{FirstRun, Hook, InCommand, SELECT};
use crate::model::TestName;

struct PluginRunner {
    plugin: &'static str,
    command_name: TestName,
    /// The user's command, with a plugin that only watches.
    exact: Invocation,
    /// The same command, with a plugin that runs only the requested tests.
    selecting: Invocation,
    opened_while_loading: Vec<FileIndex>,
    /// How long a fork server may take to get ready.
    start_up_limit: Duration,
}

/// The plugin can select tests only in a command that starts exactly one session of its runner.
pub(super) fn detect(
    (plugin, hook): (InCommand, &Hook),
    first_run: &FirstRun,
    executions: &[Execution],
    launcher: &mut Launcher,
) -> Result<Option<Detected>> {
    let ([program], [execution]) = (first_run.programs, executions) else { return Ok(None) };
    let mut notes = protocol::read_notes(plugin.name, execution);
    if notes.sessions != 1 {
        return Ok(None);
    }
    let mut exact = program.invocation.clone();
    (hook.inject)(first_run.hook_folder, &mut exact)?;
    let mut results = read_exact(plugin.name, &program.name, execution);
    if notes.has_workers && results.passed() {
        // While workers run tests side by side, the log can't tell which of them opened a file.
        let mut serial = exact.clone();
        serial.env.push(("HTTPMUT_SERIAL".into(), "1".into()));
        let execution = launcher.run(&Launch::fresh(&serial, &Overrides::nothing(), None))?;
        notes = protocol::read_notes(plugin.name, &execution);
        results = read_exact(plugin.name, &program.name, &execution);
    }

    let preload = first_run.hook_folder.join(plugin.preload_file);
    fs::write(preload, notes.modules_to_preload.join("\n"))?;
    let mut selecting = exact.clone();
    selecting.env.push((SELECT.into(), plugin.name.into()));
    // Under a memory limit, using more memory could fail a test.
    if launcher.environment().options().memory_limit.is_none() {
        (plugin.spend_memory)(&mut selecting);
    }
    let runner = PluginRunner {
        plugin: plugin.name,
        command_name: program.name.clone(),
        exact,
        selecting,
        opened_while_loading: notes.opened_while_loading,
        start_up_limit: results.wall * 4 + Duration::from_secs(10),
    };
    Ok(Some(Detected { runner: Box::new(runner), results, fallback: None }))
}

/// Reads a run of the whole command. If a script around the runner tolerated a test's failure, that
/// test counts as skipped, like one that is expected to fail.
fn read_exact(plugin: &str, command_name: &TestName, execution: &Execution) -> ProcessResults {
    let mut results = protocol::read_notes(plugin, execution).results;
    if execution.ending == Ending::Code(0) {
        for test in &mut results.tests {
            test.skipped |= test.failure.take().is_some();
        }
    }
    results.into_process_results(command_name, execution)
}

fn step<'a>(request: &TestRequest<'a>, files: Option<StepFiles<'a>>) -> Step<'a> {
    let TestRequest { overrides, keep_going, .. } = *request;
    let lists = request.lists.iter().map(|list| list.iter().map(|test| &**test).collect());
    Step { files, keep_going, name: &overrides.name, lists: lists.collect() }
}

impl PluginRunner {
    /// If a changed file is read while the tests are loaded, the fork must come before that read.
    /// Otherwise it comes after the loading, where the plugin asks for it.
    fn fork_point(&self, overrides: &Overrides) -> ForkPoint<'_> {
        let is_early =
            overrides.files.iter().any(|(file, _)| self.opened_while_loading.contains(file));
        let (number, triggers) =
            if is_early { (1, self.opened_while_loading.as_slice()) } else { (0, &[][..]) };
        ForkPoint {
            key: (number, None),
            triggers,
            on: TriggerOn::Open,
            to_exit: false,
            timeout: self.start_up_limit,
        }
    }
}

impl Runner for PluginRunner {
    fn name(&self) -> &'static str {
        self.plugin
    }

    fn exact(
        &self,
        launcher: &mut Launcher,
        overrides: &Overrides,
        timeout: Option<Duration>,
    ) -> Result<ProcessResults> {
        let execution = launcher.run(&Launch::fresh(&self.exact, overrides, timeout))?;
        Ok(read_exact(self.plugin, &self.command_name, &execution))
    }

    fn some(&self, launcher: &mut Launcher, request: &TestRequest) -> Result<ProcessResults> {
        Ok(self.in_steps(launcher, std::slice::from_ref(request))?.swap_remove(0))
    }

    fn takes_steps(&self) -> bool {
        true
    }

    fn in_steps(
        &self,
        launcher: &mut Launcher,
        requests: &[TestRequest],
    ) -> Result<Vec<ProcessResults>> {
        let Some((first, later)) = requests.split_first() else { return Ok(Vec::new()) };
        // The changed files of each later step wait in a folder of their own.
        let folders = later.iter().map(|step| step.overrides.execution_dir(launcher.environment()));
        let folders = folders.collect::<Result<Vec<_>>>()?;
        let mut steps = vec![step(first, None)];
        for (request, folder) in later.iter().zip(&folders) {
            steps.push(step(request, Some(StepFiles::in_folder(folder.dir()))));
        }
        let encoded = protocol::encode_request(&steps)?;
        let execution = launcher.run(&Launch {
            request: Some(&encoded),
            fork: Some(self.fork_point(first.overrides)),
            ..Launch::fresh(&self.selecting, first.overrides, Some(first.timeout))
        })?;
        let read = |step: &Execution| {
            let reported = protocol::read_notes(self.plugin, step).results;
            reported.into_process_results(&self.command_name, step)
        };
        Ok(protocol::split_steps(self.plugin, execution, steps.len()).iter().map(read).collect())
    }

    fn shares(&self) -> bool {
        true
    }
}
