//! Python's unittest, through a plugin that every Python process loads.

use std::path::Path;

use anyhow::Result;

use crate::execute::launch::Reuse;
use crate::execute::launcher::Launcher;
use crate::execute::runner::first_run::FirstRun;
use crate::execute::runner::hooks;
use crate::execute::runner::kind::{Detection, Hook, RunnerKind};
use crate::execute::runner::test_process::{Adapter, TestProcess};
use crate::execute::system::Invocation;
use crate::injected::{Injected, files};

/// The signs of a failure and the styles of an assertion are pytest's too, and are in its file.
pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook { name: PLUGIN_FOLDER, inject }),
    detection: Detection::Processes { find, reports: None },
    ..RunnerKind::EMPTY
};

const PLUGIN_FOLDER: &str = "_httpmut_unittest";
const FILES: [(&str, &str); 2] =
    files!["python/_httpmut_unittest/__init__.py", "python/_httpmut_unittest/runner.py"];

static ADAPTER: Adapter = Adapter::with_plugin("unittest", "unittest", Reuse::Forks);

fn inject(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    invocation.load_first(&Injected::write(&hook_folder.join(PLUGIN_FOLDER), &FILES, &[])?)
}

fn find(first_run: &FirstRun, _: &mut Launcher) -> Result<Vec<TestProcess>> {
    hooks::recorded_processes(first_run, ADAPTER.name, &ADAPTER)
}
