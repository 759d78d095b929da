//! Maven. Surefire's tests on the JUnit Platform run in a JVM of their own, without Maven's
//! start-up. Any other tests run through Maven, and get their names from its XML reports.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use walkdir::WalkDir;

use crate::execute::launcher::{Launch, Launcher};
use crate::execute::overrides::Overrides;
use crate::execute::runner::assertion_style::{AssertionStyle, member_name};
use crate::execute::runner::build_tool::{BuildTool, Builds};
use crate::execute::runner::first_run::FirstRun;
use crate::execute::runner::hooks;
use crate::execute::runner::junit_xml::{ReportPaths, XmlReport};
use crate::execute::runner::kind::{Detection, FailureSigns, RunnerKind};
use crate::execute::runner::test_process::{Adapter, Reporting, TestProcess};
use crate::execute::system::{Ending, Invocation, inside_working_folder};

pub(super) static RUNNER: RunnerKind = RunnerKind {
    detection: Detection::Processes { find, reports: Some(report_folders) },
    build_tool: Some(MAVEN),
    signs: FailureSigns {
        assertions: &["AssertionError", "AssertionFailedError", "ComparisonFailure"],
        exceptions: &["Exception in thread"],
        ..FailureSigns::NONE
    },
    assertion_styles: &[AssertionStyle {
        words: &["java", "kt", "mvn", "mvnw", "gradle", "gradlew"],
        status: "response.statusCode()",
        header: |name| format!("response.headers().firstValue({name}).get()"),
        member: |key| Some(format!(".get{}()", member_name(key)?)),
        element: |index| format!(".get({index})"),
        length: |list| format!("{list}.size()"),
        equals: |actual, expected| {
            let is_long = expected.parse::<i64>().is_ok() && expected.parse::<i32>().is_err();
            format!("assertEquals({expected}{}, {actual});", if is_long { "L" } else { "" })
        },
        ..AssertionStyle::NEUTRAL
    }],
    ..RunnerKind::EMPTY
};

const MAVEN: BuildTool = BuildTool::new(&["mvn", "mvnw"], Builds::FromFixtures);

static ADAPTER: Adapter = Adapter {
    name: "JUnit under Maven",
    select: |_, _| {},
    reporting: Reporting::Plugin("junit"),
    for_taps,
};

const SUREFIRE_REPORTS: &str = "surefire-reports";
const FAILSAFE_REPORTS: &str = "failsafe-reports";
const SELECTOR_CLASS: &str = "HttpmutSelector";
/// This folder, beside the selector, registers it as a listener if it is on the class path.
const REGISTRATION: &str = "registration";
const LISTENERS: &str = "META-INF/services/org.junit.platform.launcher.TestExecutionListener";

/// The first flag turns assertions on, as Surefire does. The others shorten the JVM's start-up.
const JVM_FLAGS: [&str; 4] =
    ["-ea", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"];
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
    if !MAVEN.is_named_by(first_run.command) {
        return None;
    }
    let walk = WalkDir::new(&first_run.built).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| !first_run.skipped_folders.skips(entry)).flatten();
    let folders: Vec<_> = entries
        .filter_map(|entry| Some(entry.path().strip_prefix(&first_run.built).ok()?.to_owned()))
        .filter(|path| path.ends_with(SUREFIRE_REPORTS) || path.ends_with(FAILSAFE_REPORTS))
        .filter(|folder| !read_reports(folder, first_run).results.tests.is_empty())
        .collect();
    (!folders.is_empty()).then_some(ReportPaths(folders))
}

/// Reads the XML files that the first run wrote into `folder`.
fn read_reports(folder: &Path, first_run: &FirstRun) -> XmlReport {
    let mut xml = Vec::new();
    for entry in fs::read_dir(first_run.built.join(folder)).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        let is_xml = entry.path().extension().is_some_and(|extension| extension == "xml");
        if is_xml && modified.is_ok_and(|time| time >= first_run.started) {
            xml.extend(fs::read(entry.path()).unwrap_or_default());
        }
    }
    XmlReport::parse(&xml)
}

/// One JVM for each module, or none at all if some tests can't be started directly.
fn find(first_run: &FirstRun, launcher: &mut Launcher) -> Result<Vec<TestProcess>> {
    let Some(ReportPaths(folders)) = report_folders(first_run) else { return Ok(Vec::new()) };
    // Failsafe's tests depend on the phases around them. They run against the packaged jar and the
    // services that Maven starts, and a later goal decides whether their failure fails the build.
    if folders.iter().any(|folder| folder.ends_with(FAILSAFE_REPORTS)) {
        return Ok(Vec::new());
    }
    let mut processes = Vec::new();
    for (number, folder) in folders.iter().enumerate() {
        let scratch = first_run.hook_folder.join(format!("junit-{number}"));
        match module_process(read_reports(folder, first_run), &scratch, launcher)? {
            Some(process) => processes.push(process),
            None => return Ok(Vec::new()),
        }
    }
    Ok(processes)
}

/// Compiles the selector into `scratch`, and makes the command that starts it in the way in which
/// Surefire started its JVM. Surefire's report has that JVM's properties.
fn module_process(
    report: XmlReport,
    scratch: &Path,
    launcher: &mut Launcher,
) -> Result<Option<TestProcess>> {
    let properties: BTreeMap<_, _> = report.properties.into_iter().collect();
    let needed = ["java.home", "surefire.test.class.path", "user.dir"];
    let [Some(java_home), Some(class_path), Some(folder)] = needed.map(|name| properties.get(name))
    else {
        return Ok(None);
    };
    let Some(platform_jar) = launcher_jar(class_path) else { return Ok(None) };
    let Some(folder) = inside_working_folder(Path::new(folder)) else {
        return Ok(None);
    };
    let class_path =
        format!("{}:{platform_jar}:{}", class_path.trim_end_matches(':'), scratch.display());
    let java_tool = |name: &str, args: Vec<OsString>| Invocation {
        program: Path::new(java_home).join("bin").join(name).into(),
        args,
        env: Vec::new(),
    };

    let listeners = scratch.join(REGISTRATION).join(LISTENERS);
    fs::create_dir_all(listeners.parent().unwrap_or(scratch))?;
    fs::write(listeners, SELECTOR_CLASS)?;
    let source = scratch.join(format!("{SELECTOR_CLASS}.java"));
    fs::write(&source, include_str!("HttpmutSelector.java"))?;
    let flags = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", &class_path].map(OsString::from);
    let javac = java_tool("javac", flags.into_iter().chain([source.into()]).collect());
    if !Path::new(&javac.program).exists()
        || launcher.run(&Launch::fresh(&javac, &Overrides::nothing(), None))?.ending
            != Ending::Code(0)
    {
        return Ok(None);
    }

    // The report adds the arguments of a parameterised test to its method's name.
    let tests = report.results.tests.iter();
    let methods: BTreeSet<_> =
        tests.filter_map(|test| test.name.split(['(', '[']).next()).collect();
    let all_tests = scratch.join("tests");
    fs::write(&all_tests, Vec::from_iter(methods).join("\n"))?;

    let mut args = Vec::from(JVM_FLAGS.map(OsString::from));
    for (name, value) in &properties {
        if !BUILT_IN_PROPERTIES.iter().any(|prefix| name.starts_with(prefix)) {
            args.push(format!("-D{name}={value}").into());
        }
    }
    args.extend(["-cp".into(), class_path.into(), SELECTOR_CLASS.into(), all_tests.into()]);
    let invocation = java_tool("java", args);
    Ok(Some(TestProcess { adapter: &ADAPTER, label: String::new(), invocation, folder }))
}

/// Has the selector listen in Surefire's own JVM too, where it says which test is running.
fn for_taps(process: &mut TestProcess, exact: &mut Invocation) {
    // The last argument is a file beside the selector.
    let Some(scratch) = process.invocation.args.last().and_then(|file| Path::new(file).parent())
    else {
        return;
    };
    let folders = format!("{},{}", scratch.display(), scratch.join(REGISTRATION).display());
    hooks::append(exact, "MAVEN_OPTS", &format!("-Dmaven.test.additionalClasspath={folders}"));
}

/// Surefire downloads the JUnit Platform's launcher in the same version as its engine, but keeps it
/// off the tests' class path.
fn launcher_jar(class_path: &str) -> Option<String> {
    let engine = class_path.split(':').find(|jar| jar.contains("junit-platform-engine"))?;
    let launcher = engine.replace("junit-platform-engine", "junit-platform-launcher");
    Path::new(&launcher).exists().then_some(launcher)
}
