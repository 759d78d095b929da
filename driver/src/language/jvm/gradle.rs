//! Gradle. Its tests run in a JVM of their own, without Gradle's start-up.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::{jar, process};
use crate::language::interface::*;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook { name: SCRIPT, inject }),
    detection: Detection::Processes {
        find: |first_run| process::find(first_run, &GRADLE, &ADAPTER),
        reports: Some(report_folders),
    },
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

static ADAPTER: Adapter = process::adapter("the JVM under Gradle");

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
    jar::load("plugin", hook_folder, invocation)
}

fn report_folders(first_run: &FirstRun) -> Option<ReportPaths> {
    let is_of_task = |folder: &Path| folder.parent().is_some_and(|it| it.ends_with("test-results"));
    process::report_folders(first_run, &GRADLE, is_of_task)
}
