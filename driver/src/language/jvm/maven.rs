//! Maven. The tests of Surefire and Failsafe run in a JVM of their own, without Maven's start-up.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use walkdir::WalkDir;

use super::process::{self, Framework, Module, Reports};
use crate::language::interface::*;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook { name: RECORDER_JAR, inject }),
    detection: Detection::Processes { find, reports: Some(report_folders) },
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

static ADAPTER: Adapter = Adapter { for_taps, ..process::adapter("the JVM under Maven") };

const SUREFIRE_REPORTS: &str = "surefire-reports";
const FAILSAFE_REPORTS: &str = "failsafe-reports";
const RECORDER_JAR: &str = "_httpmut_recorder.jar";

/// The JVM or Surefire sets the properties that start with these, so they are not passed on.
const BUILT_IN_PROPERTIES: [&str; 10] = [
    "java.",
    "jdk.",
    "sun.",
    "os.",
    "line.",
    "path.",
    "file.sep",
    "native.",
    "surefire.",
    "user.dir",
];

/// The folders into which Surefire or Failsafe wrote test results during the first run.
fn report_folders(first_run: &FirstRun) -> Option<ReportPaths> {
    if !MAVEN.is_named_in(&first_run.words) {
        return None;
    }
    let walk = WalkDir::new(&first_run.built).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| !first_run.skipped_folders.skips(entry)).flatten();
    let folders: Vec<_> = entries
        .filter_map(|entry| Some(entry.path().strip_prefix(&first_run.built).ok()?.to_owned()))
        .filter(|path| path.ends_with(SUREFIRE_REPORTS) || path.ends_with(FAILSAFE_REPORTS))
        .filter(|folder| !Reports::read(folder, first_run).xml.tests.is_empty())
        .collect();
    (!folders.is_empty()).then_some(ReportPaths(folders))
}

/// Has each JVM of the first run load the recorder. Without it, tests are started with no options.
fn inject(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    let records = hook_folder.join(RECORDS);
    let needs_quoting = hook_folder.to_string_lossy().contains([' ', '\'', '"', '=']);
    if MAVEN.is_named_in(&invocation.words()) && records.exists() && !needs_quoting {
        let jar = hook_folder.join(RECORDER_JAR);
        if jar.exists() || build_recorder(hook_folder)? {
            let agent = format!("-javaagent:{}={}", jar.display(), records.display());
            invocation.append("JAVA_TOOL_OPTIONS", &agent);
        }
    }
    Ok(())
}

/// Says whether a JDK was found that builds the recorder. Any JVM from Java 8 on can load that.
fn build_recorder(folder: &Path) -> Result<bool> {
    fs::write(folder.join("HttpmutRecorder.java"), include_str!("agent/HttpmutRecorder.java"))?;
    fs::write(folder.join("manifest"), "Premain-Class: HttpmutRecorder\n")?;
    let tools =
        std::env::var_os("JAVA_HOME").map_or(PathBuf::new(), |home| Path::new(&home).join("bin"));
    let succeeds = |tool: &str, args: &[&str]| {
        let mut command = Command::new(tools.join(tool));
        let ran = command.arg("-J-XX:TieredStopAtLevel=1").args(args).current_dir(folder).output();
        ran.is_ok_and(|output| output.status.success())
    };
    Ok(succeeds("javac", &["-source", "8", "-target", "8", "-cp", ".", "HttpmutRecorder.java"])
        && succeeds("jar", &["cfm", RECORDER_JAR, "manifest", "HttpmutRecorder.class"]))
}

fn find(first_run: &FirstRun) -> Result<Vec<TestProcess>> {
    let Some(ReportPaths(folders)) = report_folders(first_run) else { return Ok(Vec::new()) };
    if first_run.is_tapping && folders.iter().any(|folder| folder.ends_with(FAILSAFE_REPORTS)) {
        return first_run.give_up("Failsafe doesn't say which test gets a response");
    }
    let recorded = recorded_processes(first_run, "surefire", &ADAPTER)?;
    let modules = folders.iter().map(|folder| module(Reports::read(folder, first_run), &recorded));
    match modules.collect() {
        Some(modules) => process::processes(modules, first_run),
        None => first_run.give_up("Maven's reports don't show how its tests can be started"),
    }
}

/// The `reports` have the properties of the JVM that wrote them, and a `recorded` one has its options.
fn module(reports: Reports, recorded: &[TestProcess]) -> Option<Module> {
    let properties: BTreeMap<_, _> = reports.xml.properties.iter().cloned().collect();
    let folder = inside_working_folder(Path::new(properties.get("user.dir")?))?;
    let program = Path::new(properties.get("java.home")?).join("bin/java").into();
    // Surefire and Failsafe may start JVMs in one folder. A JVM's own properties are in its report.
    let is_reported =
        |word: &str| match word.strip_prefix("-D").and_then(|pair| pair.split_once('=')) {
            Some((name, value)) => properties.get(name).is_some_and(|reported| reported == value),
            None => true,
        };
    let fits = |jvm: &&TestProcess| {
        jvm.folder == folder
            && jvm.invocation.args.iter().all(|word| is_reported(&word.to_string_lossy()))
    };
    let original = recorded.iter().filter(fits).max_by_key(|jvm| jvm.invocation.args.len());
    let mut invocation =
        Invocation { program, ..original.map(|jvm| jvm.invocation.clone()).unwrap_or_default() };
    // Surefire turns assertions on once its JVM has started.
    invocation.args.insert(0, "-ea".into());
    for (name, value) in &properties {
        if !BUILT_IN_PROPERTIES.iter().any(|prefix| name.starts_with(prefix)) {
            invocation.args.push(format!("-D{name}={value}").into());
        }
    }

    let mut entries: Vec<_> =
        properties.get("surefire.test.class.path")?.split(':').map(unpackaged).collect();
    entries.retain(|entry| !entry.is_empty());
    let find_jar =
        |name: &str| entries.iter().find(|entry| entry.ends_with(".jar") && entry.contains(name));
    let framework = if let Some(engine) = find_jar("/junit-platform-engine-") {
        // Surefire downloads the launcher in the same version as the engine, but keeps it off the path.
        let launcher = engine.replace("junit-platform-engine", "junit-platform-launcher");
        entries.push(launcher);
        Framework::Platform
    } else if find_jar("/testng-").is_some() {
        Framework::TestNg
    } else {
        find_jar("/junit-4").map(|_| Framework::JUnit4)?
    };
    let jvm = TestProcess { adapter: &ADAPTER, label: String::new(), invocation, folder };
    Some(Module { jvm, class_path: entries.join(":"), framework, reports })
}

/// Failsafe puts the project's jar on the class path. The folder that it was made from takes its place,
/// since a fixture can't be changed inside a jar.
fn unpackaged(entry: &str) -> String {
    let path = Path::new(entry);
    let is_built = path.parent().is_some_and(|folder| folder.ends_with("target"));
    if is_built && entry.ends_with(".jar") && inside_working_folder(path).is_some() {
        return path.with_file_name("classes").to_string_lossy().into_owned();
    }
    entry.to_owned()
}

/// Has the plugin listen in Surefire's own JVM too, where it says which test is running.
fn for_taps(process: &mut TestProcess, exact: &mut Invocation) {
    let option = format!("-Dmaven.test.additionalClasspath={}", process::listener_path(process));
    exact.append("MAVEN_OPTS", &option);
}
