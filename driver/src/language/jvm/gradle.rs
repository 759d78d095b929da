//! Gradle. Its tests run in a JVM of their own, without Gradle's start-up.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::process::{self, Framework, Module, Reports};
use crate::language::interface::*;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook { name: SCRIPT, inject }),
    detection: Detection::Processes { find, reports: Some(report_folders) },
    build_tool: Some(GRADLE),
    propose,
    ..RunnerKind::EMPTY
};

fn propose() -> Option<Proposal> {
    existing(&["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"])?;
    let gradle = existing(&["./gradlew"]).unwrap_or("gradle");
    Some(Proposal::new(format!("{gradle} --offline test"), format!("{gradle} test")))
}

const GRADLE: BuildTool = BuildTool {
    may_be_hidden: || {
        ["gradlew", "build.gradle", "build.gradle.kts"].iter().any(|file| Path::new(file).exists())
    },
    cache_variables,
    ..BuildTool::new(&["gradle", "gradlew"], Builds::FromFixtures)
};
const SCRIPT: &str = "_httpmut.gradle";

static ADAPTER: Adapter = Adapter { for_taps, ..process::adapter("the JVM under Gradle") };

/// A daemon that is running already would run the tests where they are served nothing and can write
/// anywhere. Gradle's build cache would replay a pass, and keep what was built from a mutant.
fn cache_variables() -> Variables {
    let mut options = std::env::var_os("GRADLE_OPTS").unwrap_or_default();
    options.push(" -Dorg.gradle.daemon=false -Dorg.gradle.caching=false");
    options.push(" -Dorg.gradle.configuration-cache=false -Dorg.gradle.vfs.watch=false");
    options.push(" -Dkotlin.compiler.execution.strategy=in-process");
    vec![("GRADLE_OPTS".into(), options)]
}

/// Gradle takes a script only as an argument, so one that another script starts gets none.
fn inject(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    let is_gradle =
        |word: &OsString| GRADLE.programs.iter().any(|name| Path::new(word).ends_with(name));
    let Some(position) =
        [&invocation.program].into_iter().chain(&invocation.args).position(is_gradle)
    else {
        return Ok(());
    };
    let script = hook_folder.join(SCRIPT);
    fs::write(&script, include_str!("agent/httpmut.gradle"))?;
    // The user's own flags would outweigh the variable.
    invocation.args.retain(|word| {
        !["--daemon", "--build-cache", "--configuration-cache"].iter().any(|flag| word == flag)
    });
    invocation.args.splice(position..position, ["--init-script".into(), script.into()]);
    Ok(())
}

/// Each test task that ran, with the folder of its reports.
fn tasks(first_run: &FirstRun) -> Result<Vec<(PathBuf, Module)>> {
    let mut tasks = Vec::new();
    for mut jvm in recorded_processes(first_run, "gradle", &ADAPTER)? {
        let mut own =
            jvm.invocation.args.drain(..3).map(|word| word.to_string_lossy().into_owned());
        let [folder, options, class_path] = std::array::from_fn(|_| own.next().unwrap_or_default());
        drop(own);
        let Some(folder) = inside_working_folder(Path::new(&folder)) else {
            return first_run.give_up("Gradle writes its reports outside the working folder");
        };
        let framework = match options {
            _ if options.starts_with("JUnitPlatform") => Framework::Platform,
            _ if options.starts_with("TestNG") => Framework::TestNg,
            _ => Framework::JUnit4,
        };
        let reports = Reports::read(&folder, first_run);
        tasks.push((folder, Module { jvm, class_path, framework, reports }));
    }
    Ok(tasks)
}

fn report_folders(first_run: &FirstRun) -> Option<ReportPaths> {
    let folders = Vec::from_iter(tasks(first_run).ok()?.into_iter().map(|(folder, _)| folder));
    (!folders.is_empty()).then_some(ReportPaths(folders))
}

fn find(first_run: &FirstRun) -> Result<Vec<TestProcess>> {
    let modules = Vec::from_iter(tasks(first_run)?.into_iter().map(|(_, module)| module));
    if modules.is_empty() && GRADLE.is_named_in(&first_run.words) {
        return first_run.give_up("Gradle is started by a script, or ran no test task");
    }
    process::processes(modules, first_run)
}

/// Has the plugin listen in Gradle's own JVM too, where it says which test is running.
fn for_taps(process: &mut TestProcess, exact: &mut Invocation) {
    exact.env.push(("HTTPMUT_LISTENER_PATH".into(), process::listener_path(process).into()));
}
