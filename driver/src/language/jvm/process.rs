//! Makes a process that runs the tests of one module with httpmut's plugin.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::language::interface::*;

const COMMON_SOURCES: Files = files!["HttpmutMain.java", "HttpmutNotes.java"];
/// This folder, beside the plugin, registers it as a listener if it is on the class path.
const REGISTRATION: &str = "registration";
const LISTENERS: &str = "META-INF/services/org.junit.platform.launcher.TestExecutionListener";
/// These shorten the JVM's start-up, unless the build has options of the same kind.
const QUICK_START: [(&str, &str); 3] = [
    ("-XX:TieredStopAtLevel=1", "Tiered"),
    ("-XX:+UseSerialGC", "GC"),
    ("-XX:-UsePerfData", "Perf"),
];

pub(super) const fn adapter(name: &'static str) -> Adapter {
    Adapter::with_plugin(name, "junit", Reuse::Warm)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Framework {
    Platform,
    JUnit4,
    TestNg,
}

impl Framework {
    fn source(self) -> (&'static str, &'static str) {
        let &[platform, junit, test_ng] =
            files!["HttpmutPlatform.java", "HttpmutJUnit4.java", "HttpmutTestNG.java"];
        match self {
            Self::Platform => platform,
            Self::JUnit4 => junit,
            Self::TestNg => test_ng,
        }
    }
}

/// The reports that a build tool wrote into one folder during the first run.
pub(super) struct Reports {
    pub xml: Report,
    /// The classes that the files are named after.
    classes: BTreeSet<String>,
}

impl Reports {
    pub(super) fn read(folder: &Path, first_run: &FirstRun) -> Self {
        let (mut xml, mut classes) = (Vec::new(), BTreeSet::new());
        for entry in fs::read_dir(first_run.built.join(folder)).into_iter().flatten().flatten() {
            let modified = entry.metadata().and_then(|metadata| metadata.modified());
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(class) =
                name.strip_prefix("TEST-").and_then(|name| name.strip_suffix(".xml"))
                && modified.is_ok_and(|time| time >= first_run.started)
            {
                xml.extend(fs::read(entry.path()).unwrap_or_default());
                classes.insert(class.to_owned());
            }
        }
        Self { xml: Report::of_xml(&xml), classes }
    }

    /// The `wanted` tests as `class::method`. A report adds the arguments of a parameterised test to its
    /// method.
    fn tests(&self, wanted: fn(&&ReportedTest) -> bool) -> Vec<String> {
        let without_arguments = |test: &ReportedTest| {
            let (class, method) = test.name.split_once("::")?;
            Some(format!("{class}::{}", method.split(['(', '[']).next()?))
        };
        self.xml.tests.iter().filter(wanted).filter_map(without_arguments).collect()
    }
}

/// How a build tool ran the tests of one module.
pub(super) struct Module {
    /// The JVM with its options and environment, but without a class path or a main class.
    pub jvm: TestProcess,
    pub class_path: String,
    pub framework: Framework,
    pub reports: Reports,
}

/// One process for each of the `modules`, or none at all if one of them can't be started directly.
pub(super) fn processes(modules: Vec<Module>, first_run: &FirstRun) -> Result<Vec<TestProcess>> {
    let mut processes = Vec::new();
    for module in modules {
        if first_run.is_tapping && module.framework != Framework::Platform {
            return first_run.give_up("only the JUnit Platform says which test gets a response");
        }
        let scratch = tempfile::tempdir_in(first_run.hook_folder)?.keep();
        if !compile_plugin(&module, &scratch, first_run)? {
            return first_run
                .give_up("httpmut's plugin can't be compiled for this JVM and its tests");
        }
        processes.push(with_plugin(module, &scratch)?);
    }
    Ok(processes)
}

fn compile_plugin(module: &Module, scratch: &Path, first_run: &FirstRun) -> Result<bool> {
    let listeners = scratch.join(REGISTRATION).join(LISTENERS);
    fs::create_dir_all(listeners.parent().unwrap_or(scratch))?;
    fs::write(listeners, "HttpmutPlatform")?;
    let flags = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", &module.class_path];
    let mut args = Vec::from(flags.map(OsString::from));
    for (name, text) in COMMON_SOURCES.iter().copied().chain([module.framework.source()]) {
        fs::write(scratch.join(name), text)?;
        args.push(scratch.join(name).into());
    }
    let program = Path::new(&module.jvm.invocation.program).with_file_name("javac");
    if !program.exists() {
        return Ok(false);
    }
    (first_run.run_tool)(&Invocation { program: program.into(), args, env: Vec::new() })
}

fn with_plugin(module: Module, scratch: &Path) -> Result<TestProcess> {
    let Module { mut jvm, class_path, framework, reports } = module;
    let tests = reports.tests(|_| true);
    // The Platform's reports may have display names for classes, and TestNG's have one file for all.
    let classes = match framework {
        Framework::Platform => reports.classes.iter().map(String::as_str).collect(),
        _ => BTreeSet::from_iter(tests.iter().filter_map(|test| test.split("::").next())),
    };
    fs::write(scratch.join("classes"), Vec::from_iter(classes).join("\n"))?;
    fs::write(scratch.join("tests"), tests.join("\n"))?;
    fs::write(
        scratch.join("passed"),
        reports.tests(|test| test.outcome != TestOutcome::Skipped).join("\n"),
    )?;

    let args = &mut jvm.invocation.args;
    // A probe needs no coverage, and no record of its start.
    let is_needless = |word: &str| {
        word.starts_with("-javaagent:") && (word.contains("jacoco") || word.contains("_httpmut_"))
    };
    args.retain(|word| !is_needless(&word.to_string_lossy()));
    for (flag, kind) in QUICK_START {
        let is_alike = |word: &str| word.starts_with("-XX:") && word.contains(kind);
        if !args.iter().any(|word| is_alike(&word.to_string_lossy())) {
            args.push(flag.into());
        }
    }
    let class_path = format!("{}:{}", class_path.trim_end_matches(':'), scratch.display());
    let framework = framework.source().0.trim_end_matches(".java");
    args.extend(["-cp", &class_path, "HttpmutMain", framework].map(OsString::from));
    args.push(scratch.into());
    // The options in this variable are among the recorded ones already.
    jvm.invocation.env.retain(|(name, _)| name != "JAVA_TOOL_OPTIONS");
    Ok(jvm)
}

/// The folders that make the plugin of `process` listen in a build tool's own JVM, parted by commas.
pub(super) fn listener_path(process: &TestProcess) -> String {
    let scratch = process.invocation.args.last().map(PathBuf::from).unwrap_or_default();
    format!("{},{}", scratch.display(), scratch.join(REGISTRATION).display())
}
