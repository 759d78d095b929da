//! Maven. The tests of Surefire and Failsafe run in a JVM of their own, without Maven's start-up.

use std::path::Path;

use anyhow::Result;

use super::{jar, process};
use crate::language::interface::*;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook { name: jar::NAME, inject }),
    detection: Detection::Processes {
        find: |first_run| process::find(first_run, &MAVEN, &ADAPTER),
        reports: Some(report_folders),
    },
    build_tool: Some(MAVEN),
    propose,
    ..RunnerKind::EMPTY
};

fn propose() -> Option<Proposal> {
    existing(&["pom.xml"])?;
    let maven = existing(&["./mvnw"]).unwrap_or("mvn");
    // Maven fetches some of its plugins only when it runs the tests.
    Some(Proposal::new(format!("{maven} -q -o test"), format!("{maven} -B test")))
}

const MAVEN: BuildTool = BuildTool::new(&["mvn", "mvnw"], Builds::FromFixtures);

static ADAPTER: Adapter = process::adapter("the JVM under Maven");

fn inject(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    match MAVEN.is_named_in(&invocation.words()) {
        true => jar::load("plugin", hook_folder, invocation),
        false => Ok(()),
    }
}

fn report_folders(first_run: &FirstRun) -> Option<ReportPaths> {
    let is_of_plugin = |folder: &Path| {
        folder.ends_with("surefire-reports") || folder.ends_with("failsafe-reports")
    };
    process::report_folders(first_run, &MAVEN, is_of_plugin)
}
