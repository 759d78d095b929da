//! pytest, through a plugin that is injected into whichever command starts it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use crate::execute::launch::{ForkPoint, Launch};
use crate::execute::launcher::Launcher;
use crate::execute::overrides::Overrides;
use crate::execute::process_results::ProcessResults;
use crate::execute::runner::assertion_style::AssertionStyle;
use crate::execute::runner::first_run::FirstRun;
use crate::execute::runner::folders::Contents::{Dependencies, ToolState};
use crate::execute::runner::folders::FolderRule;
use crate::execute::runner::interface::{Detected, Runner, TestRequest};
use crate::execute::runner::kind::{Detection, FailureSigns, Hook, RunnerKind};
use crate::execute::runner::protocol::{self, Step, StepFiles};
use crate::execute::system::{Ending, Execution, FileIndex, Invocation, TriggerOn, prepend};
use crate::injected::Injected;
use crate::literal::Escapes;
use crate::model::TestName;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook { name: PLUGIN_MODULE, inject }),
    detection: Detection::InCommand(detect),
    build_tool: None,
    signs: FailureSigns {
        assertions: &["AssertionError", "Failed: DID NOT"],
        exceptions: &["Traceback (most recent call last)", "TypeError"],
        ..FailureSigns::NONE
    },
    announcements: None,
    folders: &[
        FolderRule::named(ToolState, "__pycache__"),
        FolderRule::named(ToolState, ".{pytest,mypy,ruff}_cache"),
        FolderRule::named(Dependencies, ".{tox,nox}"),
        FolderRule::named(Dependencies, "site-packages"),
        FolderRule::containing(Dependencies, &["pyvenv.cfg"]),
    ],
    assertion_styles: &[
        AssertionStyle {
            words: &["unittest"],
            equals: |actual, expected| format!("self.assertEqual({actual}, {expected})"),
            ..STYLE
        },
        STYLE,
    ],
    propose: super::python_project::propose,
};

const STYLE: AssertionStyle = AssertionStyle {
    words: &["py", "pytest", "python", "python3", "tox", "vcrpy"],
    status: "response.status_code",
    constants: ["True", "False", "None"],
    escapes: Escapes::FixedWidth,
    length: |list| format!("len({list})"),
    equals: |actual, expected| format!("assert {actual} == {expected}"),
    ..AssertionStyle::NEUTRAL
};

/// The plugin's name in the protocol.
const PLUGIN: &str = "pytest";
const PLUGIN_MODULE: &str = "_httpmut_pytest";

struct Pytest {
    command_name: TestName,
    /// The user's command, with a plugin that only watches.
    exact: Invocation,
    /// The same command, with a plugin that runs only the requested tests.
    selecting: Invocation,
    opened_while_loading: Vec<FileIndex>,
    /// How long a fork server may take to get ready.
    start_up_limit: Duration,
}

/// The plugin has a folder to itself, because everything in that folder can be imported.
fn plugin_folder(hook_folder: &Path) -> PathBuf {
    hook_folder.join("python")
}

fn inject(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    let plugin = [("python/_httpmut_pytest.py", include_str!("_httpmut_pytest.py"))];
    invocation.load_first(&Injected::write(hook_folder, &plugin, &[])?)?;
    invocation.env.push(prepend("PYTEST_PLUGINS", PLUGIN_MODULE, ","));
    Ok(())
}

/// These variables trade memory for time. Parsing a large recording copies it again and again,
/// each time with the page faults of fresh memory, and makes many objects that are in no cycle. So
/// glibc is told to keep large blocks (the user's own tunables win), and Python to look for cycles
/// less often.
fn memory_for_time() -> [(OsString, OsString); 2] {
    let keep = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=536870912";
    [prepend("GLIBC_TUNABLES", keep, ":"), ("HTTPMUT_GC_THRESHOLD".into(), "20000".into())]
}

/// The plugin can select tests only in a command that starts exactly one pytest session.
fn detect(first_run: &FirstRun, launcher: &mut Launcher) -> Result<Option<Detected>> {
    let ([program], [execution]) = (first_run.command.programs.as_slice(), first_run.executions)
    else {
        return Ok(None);
    };
    let mut notes = protocol::read_notes(PLUGIN, execution);
    if notes.sessions != 1 {
        return Ok(None);
    }
    let mut exact = program.invocation.clone();
    inject(first_run.hook_folder, &mut exact)?;
    let mut results = read_exact(&program.name, execution);
    if notes.has_workers && results.passed() {
        // While xdist runs tests side by side, the log can't tell which of them opened a file.
        let mut serial = exact.clone();
        serial.env.push(("HTTPMUT_SERIAL".into(), "1".into()));
        let execution = launcher.run(&Launch::fresh(&serial, &Overrides::nothing(), None))?;
        notes = protocol::read_notes(PLUGIN, &execution);
        results = read_exact(&program.name, &execution);
    }

    let preload = plugin_folder(first_run.hook_folder).join("preload.txt");
    fs::write(preload, notes.modules_to_preload.join("\n"))?;
    let mut selecting = exact.clone();
    selecting.env.push(protocol::select_variable(PLUGIN));
    // Under a memory limit, using more memory could fail a test.
    if launcher.environment().options().memory_limit.is_none() {
        selecting.env.extend(memory_for_time());
    }
    let runner = Pytest {
        command_name: program.name.clone(),
        exact,
        selecting,
        opened_while_loading: notes.opened_while_loading,
        start_up_limit: results.wall * 4 + Duration::from_secs(10),
    };
    Ok(Some(Detected { runner: Box::new(runner), results, fallback: None }))
}

/// Reads a run of the whole command. If a script around pytest tolerated a test's failure, that
/// test counts as skipped, like one that is expected to fail.
fn read_exact(command_name: &TestName, execution: &Execution) -> ProcessResults {
    let mut results = protocol::read_notes(PLUGIN, execution).results;
    if execution.ending == Ending::Code(0) {
        for test in &mut results.tests {
            test.skipped |= test.failure.take().is_some();
        }
    }
    results.into_process_results(command_name, execution)
}

fn step<'a>(
    overrides: &'a Overrides,
    request: &TestRequest<'a>,
    files: Option<StepFiles<'a>>,
) -> Step<'a> {
    let lists = request.lists.iter().map(|list| list.iter().map(|test| &**test).collect());
    Step { files, keep_going: request.keep_going, name: &overrides.name, lists: lists.collect() }
}

impl Pytest {
    /// Runs a first step and then the `later` ones. Returns at least the first step's results.
    fn run_steps(
        &self,
        launcher: &mut Launcher,
        overrides: &Overrides,
        request: &TestRequest,
        later: &[(Overrides, TestRequest)],
    ) -> Result<Vec<ProcessResults>> {
        // The changed files of each later step wait in a folder of their own.
        let folders =
            later.iter().map(|(overrides, _)| overrides.execution_dir(launcher.environment()));
        let folders = folders.collect::<Result<Vec<_>>>()?;
        let mut steps = vec![step(overrides, request, None)];
        for ((overrides, request), folder) in later.iter().zip(&folders) {
            steps.push(step(overrides, request, Some(StepFiles::in_folder(folder.dir()))));
        }
        let encoded = protocol::encode_request(&steps)?;

        let execution = launcher.run(&Launch {
            request: Some(&encoded),
            fork: Some(self.fork_point(overrides)),
            ..Launch::fresh(&self.selecting, overrides, Some(request.timeout))
        })?;
        let read = |step: Execution| {
            protocol::read_notes(PLUGIN, &step)
                .results
                .into_process_results(&self.command_name, &step)
        };
        Ok(protocol::split_steps(PLUGIN, execution, steps.len()).into_iter().map(read).collect())
    }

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

impl Runner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn exact(
        &self,
        launcher: &mut Launcher,
        overrides: &Overrides,
        timeout: Option<Duration>,
    ) -> Result<ProcessResults> {
        let execution = launcher.run(&Launch::fresh(&self.exact, overrides, timeout))?;
        Ok(read_exact(&self.command_name, &execution))
    }

    fn some(
        &self,
        launcher: &mut Launcher,
        overrides: &Overrides,
        request: &TestRequest,
    ) -> Result<ProcessResults> {
        Ok(self.run_steps(launcher, overrides, request, &[])?.swap_remove(0))
    }

    fn in_steps(
        &self,
        launcher: &mut Launcher,
        steps: &[(Overrides, TestRequest)],
    ) -> Result<Vec<ProcessResults>> {
        let Some(((overrides, request), later)) = steps.split_first() else {
            return Ok(Vec::new());
        };
        self.run_steps(launcher, overrides, request, later)
    }

    fn shares(&self) -> bool {
        true
    }
}
