//! Maven's tests on the JUnit Platform, which run in a JVM of their own, without Maven's start-up.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;
use walkdir::WalkDir;

use super::clues::Clues;
use super::notes;
use super::part::{Dialect, Part};
use super::reports::{Report, Reports};
use crate::execute::caches;
use crate::execute::launcher::{Launch, Launcher};
use crate::execute::serving::Serving;
use crate::execute::system::{Ending, Invocation, inside_working_folder};

static JUNIT: Dialect = Dialect {
    name: "JUnit under Maven",
    select: notes::select,
    read: notes::read,
    attributes: true,
};

/// Assertions, as Surefire has them, and a quick start.
const JVM_FLAGS: [&str; 4] =
    ["-ea", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"];
/// The properties that a JVM sets for itself.
const OWN_PROPERTIES: [&str; 10] = [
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

/// The folders in which Surefire has just written reports.
pub(super) fn reports(clues: &Clues) -> Option<Reports> {
    if !caches::mentions(clues.command, &["mvn", "mvnw"]) {
        return None;
    }
    let is_searched = |it: &walkdir::DirEntry| {
        ![".git", "src", "node_modules"].iter().any(|name| it.file_name() == *name)
    };
    let entries = WalkDir::new(clues.built)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_searched)
        .flatten();
    let folders =
        entries.filter(|it| it.file_name() == "surefire-reports").map(|it| it.into_path());
    let folders = folders.filter_map(|path| Some(path.strip_prefix(clues.built).ok()?.to_owned()));
    let folders = folders.map(|inside| Path::new(".").join(inside));
    let folders: Vec<_> = folders.filter(|it| !read(it, clues).results.ended.is_empty()).collect();
    (!folders.is_empty()).then_some(Reports(folders))
}

fn read(folder: &Path, clues: &Clues) -> Report {
    let files = fs::read_dir(clues.built.join(folder)).into_iter().flatten().flatten();
    let is_new = |it: &fs::DirEntry| {
        it.metadata().and_then(|it| it.modified()).is_ok_and(|it| it >= clues.since)
    };
    let files = files.filter(is_new).map(|it| it.path());
    let reports = files.filter(|it| it.extension().is_some_and(|it| it == "xml"));
    Report::parse(&reports.filter_map(|it| fs::read(it).ok()).collect::<Vec<_>>().concat())
}

/// A part for each module, unless one of them can't be started directly.
pub(super) fn detect(clues: &Clues, launcher: &mut Launcher) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for folder in reports(clues).map_or(Vec::new(), |reports| reports.0) {
        let home = clues.folder.join(format!("junit-{}", parts.len()));
        let Some(part) = module(read(&folder, clues), &home, launcher)? else {
            return Ok(Vec::new());
        };
        parts.push(part);
    }
    Ok(parts)
}

/// Surefire's report tells how it started the JVM.
fn module(report: Report, home: &Path, launcher: &mut Launcher) -> Result<Option<Part>> {
    let properties: BTreeMap<_, _> = report.properties.into_iter().collect();
    let known = ["java.home", "surefire.test.class.path", "user.dir"].map(|it| properties.get(it));
    let [Some(java), Some(classes), Some(folder)] = known else { return Ok(None) };
    let (Some(platform), Some(folder)) =
        (launcher_jar(classes), inside_working_folder(Path::new(folder)))
    else {
        return Ok(None);
    };
    let classes = format!("{}:{platform}:{}", classes.trim_end_matches(':'), home.display());
    let (source, tests) = (home.join("HttpmutConductor.java"), home.join("tests"));
    fs::create_dir_all(home)?;
    fs::write(&source, include_str!("HttpmutConductor.java"))?;
    let names = report.results.ended.iter().filter_map(|test| test.name.split(['(', '[']).next());
    fs::write(&tests, Vec::from_iter(names.collect::<BTreeSet<_>>()).join("\n"))?;

    let tool = |name: &str, args: Vec<OsString>| Invocation {
        program: Path::new(java).join("bin").join(name).into(),
        args,
        env: Vec::new(),
    };
    let flags = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", &classes].map(OsString::from);
    let javac = tool("javac", flags.into_iter().chain([source.into()]).collect());
    if !Path::new(&javac.program).exists()
        || launcher.run(&Launch::fresh(&javac, &Serving::nothing(), None))?.ending
            != Ending::Code(0)
    {
        return Ok(None);
    }
    let given =
        properties.iter().filter(|it| !OWN_PROPERTIES.iter().any(|own| it.0.starts_with(own)));
    let mut args = Vec::from(JVM_FLAGS.map(OsString::from));
    args.extend(given.map(|(name, value)| format!("-D{name}={value}").into()));
    args.extend(["-cp".into(), classes.into(), "HttpmutConductor".into(), tests.into()]);
    let invocation = tool("java", args);
    Ok(Some(Part { dialect: &JUNIT, label: String::new(), invocation, folder }))
}

/// Surefire fetches the launcher that goes with the engine, but keeps it off the class path.
fn launcher_jar(classes: &str) -> Option<String> {
    let engine = classes.split(':').find(|jar| jar.contains("junit-platform-engine"))?;
    Some(engine.replace("junit-platform-engine", "junit-platform-launcher"))
        .filter(|it| Path::new(it).exists())
}
