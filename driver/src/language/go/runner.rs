//! Go's test binaries: those that `go test` builds, and those that the user names.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::overlay::{self, GO_ENV};
use super::printed;
use crate::language::interface::*;

pub(super) static WITH_AGENT: RunnerKind = RunnerKind {
    hook: Some(Hook { name: overlay::NAME, inject: overlay::inject }),
    detection: Detection::Processes { find: find_with_agent, reports: None },
    build_tool: Some(BuildTool {
        programs: &["go", "gotestsum"],
        may_be_hidden: is_near_module,
        builds: Builds::Nothing,
        cache_variables,
        lasting_cache: || Some(GO_ENV.as_ref()?.gocache.clone()),
    }),
    propose,
    ..RunnerKind::EMPTY
};

/// The hook of this runner records the binaries of the other one too.
pub(super) static WITHOUT_AGENT: RunnerKind = RunnerKind {
    hook: Some(Hook { name: WRAPPER_NAME, inject: inject_wrapper }),
    detection: Detection::Processes { find: find_without_agent, reports: None },
    announcements: Some(printed::ANNOUNCEMENTS),
    ..RunnerKind::EMPTY
};

fn propose() -> Option<Proposal> {
    existing(&["go.mod"]).map(|_| Proposal::new("go test ./...", "go mod download").traced())
}

static AGENT: Adapter = Adapter {
    select: |invocation, _| drop_flags(&mut invocation.args),
    is_traced: true,
    is_compiled: true,
    ..Adapter::with_plugin("go test", "go", Reuse::Never)
};

static UNFIT: Adapter = Adapter {
    why_untraced: Some(
        "Go built the tests without httpmut's agent, which doesn't fit its version or was displaced by \
         another -overlay",
    ),
    ..printed::ADAPTER
};

static PREBUILT: Adapter = printed::ADAPTER;

/// Drops the flags that hide results, or write into a folder that `go test` has removed by now.
pub(super) fn drop_flags(args: &mut Vec<OsString>) {
    let dropped = ["gocoverdir=", "coverprofile=", "testlogfile=", "v=", "failfast"];
    args.retain(|word| {
        let flag = word.to_str().and_then(|word| word.strip_prefix("-test."));
        !flag.is_some_and(|flag| dropped.iter().any(|start| flag.starts_with(start)))
    });
}

const WRAPPER_NAME: &str = "keep-go-test";

/// Whether the working folder is in a Go module, or has one directly below it.
fn is_near_module() -> bool {
    let here = std::env::current_dir().unwrap_or_default();
    let has_module = |folder: &Path| folder.join("go.mod").exists();
    let mut below = fs::read_dir(&here).into_iter().flatten().flatten();
    here.ancestors().any(has_module) || below.any(|entry| has_module(&entry.path()))
}

/// `-count=1` turns off Go's cache of passed tests. Go is asked for the user's flags, because they
/// may come from its settings file, which the variable would hide.
fn cache_variables() -> Variables {
    let flags = GO_ENV.iter().map(|go| format!("{} -count=1", go.goflags));
    flags.map(|flags| ("GOFLAGS".into(), flags.into())).collect()
}

fn inject_wrapper(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    // Only a command that may involve Go has been given `GOFLAGS`.
    let Some(flags) = invocation.variable("GOFLAGS") else { return Ok(()) };
    let has_own_wrapper = flags.to_string_lossy().contains("-exec");
    let wrapper = hook_folder.join(WRAPPER_NAME);
    let needs_quoting = wrapper.to_string_lossy().contains([' ', '\'', '"']);
    if !has_own_wrapper && !needs_quoting {
        fs::write(&wrapper, include_str!("agent/keep-go-test"))?;
        invocation.env.push(("HTTPMUT_WORKING_FOLDER".into(), std::env::current_dir()?.into()));
        invocation.append("GOFLAGS", &format!("'-exec=/bin/sh {}'", wrapper.display()));
    }
    Ok(())
}

fn find_with_agent(first_run: &FirstRun) -> Result<Vec<TestProcess>> {
    let mut processes = recorded_processes(first_run, "go-agent", &AGENT)?;
    for TestProcess { invocation, .. } in &mut processes {
        let settings = overlay::settings_file(first_run.hook_folder);
        invocation.env.push((overlay::VARIABLE.into(), settings.into()));
        // The race detector otherwise sleeps for a second at the end of each process.
        invocation.append("GORACE", "atexit_sleep_ms=0");
    }
    Ok(processes)
}

fn find_without_agent(first_run: &FirstRun) -> Result<Vec<TestProcess>> {
    let mut processes = recorded_processes(first_run, "go", &UNFIT)?;
    if processes.is_empty() {
        // Every test binary has this function.
        return Ok(TestProcess::of_binaries(first_run.programs, "testing.runTests", &PREBUILT));
    }
    for process in &mut processes {
        process.label = process.folder.to_string_lossy().into_owned();
    }
    Ok(processes)
}
