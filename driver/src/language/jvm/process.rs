//! Makes the processes that run a build tool's tests without it, from the records of the agent's plugin.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use walkdir::WalkDir;

use super::jar;
use crate::language::interface::*;

/// These shorten the JVM's start-up, unless the build has options of the same kind.
const QUICK_START: [(&str, &str); 3] = [
    ("-XX:TieredStopAtLevel=1", "Tiered"),
    ("-XX:+UseSerialGC", "GC"),
    ("-XX:-UsePerfData", "Perf"),
];

pub(super) const fn adapter(name: &'static str) -> Adapter {
    Adapter {
        is_traced: true,
        is_compiled: true,
        ..Adapter::with_plugin(name, "junit", Reuse::Warm)
    }
}

/// The folders of the `wanted` kind into which the `tool` wrote test results during the first run.
pub(super) fn report_folders(
    first_run: &FirstRun,
    tool: &BuildTool,
    wanted: fn(&Path) -> bool,
) -> Option<ReportPaths> {
    if !tool.is_named_in(&first_run.words) {
        return None;
    }
    let walk = WalkDir::new(&first_run.built).into_iter();
    let entries = walk.filter_entry(|entry| !first_run.skipped_folders.skips(entry)).flatten();
    let folder_of_report = |entry: walkdir::DirEntry| {
        let folder = entry.path().parent()?.strip_prefix(&first_run.built).ok()?;
        let name = entry.file_name().to_str().filter(|_| wanted(folder))?;
        let is_new = entry.metadata().ok()?.modified().ok()? >= first_run.started;
        (is_new && name.starts_with("TEST-") && name.ends_with(".xml")).then(|| folder.to_owned())
    };
    let folders = BTreeSet::from_iter(entries.filter_map(folder_of_report));
    (!folders.is_empty()).then(|| ReportPaths(folders.into_iter().collect()))
}

/// One process for each set of tests that the `tool` ran, or none at all if one can't be started directly.
pub(super) fn find(
    first_run: &FirstRun,
    tool: &BuildTool,
    adapter: &'static Adapter,
) -> Result<Vec<TestProcess>> {
    if !tool.is_named_in(&first_run.words) {
        return Ok(Vec::new());
    }
    if !jar::can_be_built() {
        return first_run.give_up("there is no javac to compile httpmut's agent with");
    }
    let (mut processes, mut known) = (Vec::new(), BTreeSet::new());
    for mut process in recorded_processes(first_run, "jvm", adapter)? {
        let list = process.invocation.args.last().map(fs::read_to_string);
        let tests = list.and_then(Result::ok).unwrap_or_default();
        if tests.lines().any(|test| !test.contains("::")) {
            return first_run.give_up("some of its tests are not methods");
        }
        // A first run that is repeated records the same tests again, perhaps with other properties.
        let before = known.len();
        known.extend(tests.lines().map(|test| (process.folder.clone(), test.to_owned())));
        if known.len() > before {
            complete(&mut process.invocation);
            processes.push(process);
        }
    }
    if processes.is_empty() {
        return first_run.give_up("no test of JUnit or TestNG was seen to run");
    }
    Ok(processes)
}

/// A record has the JVM's options, its class path, and the two arguments of the plugin's main class.
fn complete(jvm: &mut Invocation) {
    let mut last = jvm.args.split_off(jvm.args.len().saturating_sub(3)).into_iter();
    let is_for_coverage = |word: &str| word.starts_with("-javaagent:") && word.contains("jacoco");
    jvm.args.retain(|word| !is_for_coverage(&word.to_string_lossy()));
    for (flag, kind) in QUICK_START {
        let is_alike = |word: &str| word.starts_with("-XX:") && word.contains(kind);
        if !jvm.args.iter().any(|word| is_alike(&word.to_string_lossy())) {
            jvm.args.push(flag.into());
        }
    }
    let class_path = last.next().unwrap_or_default();
    let class_path = Vec::from_iter(class_path.to_string_lossy().split(':').map(unpackaged));
    jvm.args.extend(["-cp", &class_path.join(":"), "httpmut.plugin.Main"].map(OsString::from));
    jvm.args.extend(last);
    // The options in this variable are among the recorded ones already.
    jvm.env.retain(|(name, _)| name != jar::OPTIONS);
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
