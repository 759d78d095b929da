//! Bazel's test targets, started straight from their runfiles. Each is one test.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::bazel::{BazelTests, Project, Target, Workshop, Written};
use crate::execute::build;
use crate::execute::command::{Program, TestCommand};
use crate::execute::launch::Launch;
use crate::execute::launcher::Launcher;
use crate::execute::overrides::Overrides;
use crate::execute::process_results::{Opening, ProcessResults};
use crate::execute::runner::interface::{Detected, Runner, TestRequest};
use crate::execute::system::{Ending, Environment, Execution, FileIndex, Invocation};
use crate::exit::Exit;
use crate::language::{Report, TestOutcome, through_shell};
use crate::source::Language;

/// Gives a test a temporary folder of its own, and starts it in its runfiles.
const START: &str = r#"export TEST_TMPDIR="$HTTPMUT_SLOT/tmp" && mkdir "$TEST_TMPDIR" &&
export TEST_UNDECLARED_OUTPUTS_DIR="$TEST_TMPDIR" && cd "$1" && shift && exec "$@""#;

pub(in crate::execute) struct Bazel {
    project: Arc<Project>,
    /// These are in the same order as the project's targets.
    targets: Vec<TestTarget>,
    /// The watched files that are compiled, with their paths in the workspace.
    sources: BTreeMap<FileIndex, PathBuf>,
}

struct TestTarget {
    program: Program,
    /// The watched files that the target depends on.
    files: Vec<FileIndex>,
}

pub(super) fn detect(command: &TestCommand, launcher: &mut Launcher) -> Result<Option<Detected>> {
    let Some(tests) = &command.extras.bazel else { return Ok(None) };
    let runner = Bazel::new(tests, launcher.environment())?;
    let unmutated_build = runner.build(&Overrides::nothing())?;
    if unmutated_build.ending != Ending::Code(0) {
        return Err(Exit::Baseline.because(format!(
            "the build fails unmutated, so nothing can be scored. Its output:\n\n{}\n\n\
             Make `bazel build` succeed, or leave the target out of --bazel-query.",
            String::from_utf8_lossy(&unmutated_build.output).trim_end()
        )));
    }
    let mut results = runner.exact(launcher, &Overrides::nothing(), command.timeout)?;
    if results.passed() {
        // Bazel's server compiles out of our sight. So a source file counts as opened by the targets
        // that depend on it if they fail to build when the file is replaced with garbage.
        for &file in runner.sources.keys() {
            let garbage =
                Overrides { files: vec![(file, b"}\n#error\n".to_vec())], ..Overrides::nothing() };
            let dependents = runner.dependents(&garbage);
            if !dependents.is_empty() && runner.build(&garbage)?.ending != Ending::Code(0) {
                let opening = |position| Opening { file, served: false, by: Some(position) };
                results.opened.extend(dependents.into_iter().map(opening));
            }
        }
    }
    Ok(Some(Detected { runner: Box::new(runner), results, fallback: None }))
}

/// The command that starts a target in the environment that `bazel test` would give it.
fn program_of(target: &Target, workshop: &Workshop, extra_args: &[OsString]) -> Program {
    let runfiles = workshop.runfiles(target);
    let mut env: Vec<(OsString, OsString)> = vec![
        ("TEST_WORKSPACE".into(), workshop.name.clone().into()),
        ("TEST_TARGET".into(), (&target.label).into()),
        ("TEST_BINARY".into(), target.executable.clone().into()),
        ("BAZEL_TEST".into(), "1".into()),
        ("TZ".into(), "UTC".into()),
    ];
    let folders = ["TEST_SRCDIR", "RUNFILES_DIR", "JAVA_RUNFILES", "PYTHON_RUNFILES"];
    env.extend(folders.map(|name| (name.into(), runfiles.clone().into())));
    env.extend(target.env.iter().map(|(name, value)| (name.into(), value.into())));
    let args = target.args.iter().map(OsString::from).chain(extra_args.to_vec()).collect();
    let folder = runfiles.join(&workshop.name);
    let test = Invocation { program: folder.join(&target.executable).into(), args, env };
    Program {
        name: target.label.as_str().into(),
        invocation: through_shell(START, [folder], &test),
    }
}

/// Runs one target, and adds its result to `results`. The target counts as skipped if it writes
/// JUnit XML where Bazel asks for it, and every test case in that was skipped.
fn run_target(
    program: &Program,
    launcher: &mut Launcher,
    overrides: &Overrides,
    timeout: Option<Duration>,
    results: &mut ProcessResults,
) -> Result<()> {
    let folder = tempfile::tempdir_in(launcher.environment().dir())?;
    let report = folder.path().join("test.xml");
    let mut invocation = program.invocation.clone();
    invocation.env.push(("XML_OUTPUT_FILE".into(), report.clone().into()));
    let execution = launcher.run(&Launch::fresh(&invocation, overrides, timeout))?;
    results.add_program(&program.name, &execution);

    let cases = Report::of_xml(&std::fs::read(report).unwrap_or_default()).tests;
    let all_skipped =
        !cases.is_empty() && cases.iter().all(|case| case.outcome == TestOutcome::Skipped);
    if let Some(test) = results.tests.last_mut() {
        test.skipped = all_skipped && test.failure.is_none();
    }
    Ok(())
}

impl Bazel {
    pub(in crate::execute) fn new(tests: &BazelTests, environment: &Environment) -> Result<Self> {
        let workshop = tests.project.workshop()?;
        let watched = environment.files_by_real_path();
        let (mut targets, mut sources) = (Vec::new(), BTreeMap::new());
        for target in &tests.project.targets {
            let mut files = Vec::new();
            for path in &target.files {
                let Ok(real_path) = path.canonicalize() else { continue };
                let Some(&file) = watched.get(&real_path) else { continue };
                files.push(file);
                if workshop.is_private() && !Language::of(path).is_empty() {
                    sources.entry(file).or_insert_with(|| path.clone());
                }
            }
            targets.push(TestTarget { program: program_of(target, workshop, &tests.args), files });
        }
        Ok(Self { project: Arc::clone(&tests.project), targets, sources })
    }

    /// The positions of the targets that depend on a changed file, or of all if no file is changed.
    fn dependents(&self, overrides: &Overrides) -> Vec<usize> {
        let is_affected = |position: &usize| {
            let target = &self.targets[*position];
            overrides.files.is_empty()
                || overrides.files.iter().any(|(file, _)| target.files.contains(file))
        };
        (0..self.targets.len()).filter(is_affected).collect()
    }

    /// The changed source files, which have to be written into the workspace before a build.
    fn changed_sources(&self, overrides: &Overrides) -> Written {
        let files =
            overrides.prebuilt.as_ref().map_or(&overrides.files, |prebuilt| &prebuilt.files);
        files
            .iter()
            .filter_map(|(file, bytes)| Some((self.sources.get(file)?.clone(), bytes.clone())))
            .collect()
    }

    /// Builds the `chosen` targets and then calls `test`. The inner error is a failed build's output.
    fn build_then<T>(
        &self,
        overrides: &Overrides,
        chosen: &[usize],
        test: impl FnOnce() -> T,
    ) -> Result<Result<T, Vec<u8>>> {
        let targets: Vec<&Target> =
            chosen.iter().map(|position| &self.project.targets[*position]).collect();
        self.project.workshop()?.with(self.changed_sources(overrides), &targets, test)
    }

    /// Builds the targets that depend on the changed files, and runs none.
    pub(in crate::execute) fn build(&self, overrides: &Overrides) -> Result<Execution> {
        let (code, output) = match self.build_then(overrides, &self.dependents(overrides), || ())? {
            Ok(()) => (0, Vec::new()),
            Err(output) => (1, output),
        };
        Ok(Execution { ending: Ending::Code(code), output, ..Execution::default() })
    }

    /// The commands of the targets that depend on the changed files, and whether a change is
    /// compiled into them.
    pub(in crate::execute) fn programs(&self, overrides: &Overrides) -> (Vec<Program>, bool) {
        let dependents = self.dependents(overrides).into_iter();
        let programs = dependents.map(|position| self.targets[position].program.clone());
        (programs.collect(), !self.changed_sources(overrides).is_empty())
    }

    fn run(
        &self,
        launcher: &mut Launcher,
        overrides: &Overrides,
        chosen: &[usize],
        timeout: Option<Duration>,
        keep_going: bool,
    ) -> Result<ProcessResults> {
        let mut results = ProcessResults::default();
        let Some(&first) = chosen.first() else { return Ok(results) };
        // A build with switches stays in Bazel's own output folder, so the launcher isn't given it.
        let served = Overrides { plans: Vec::new(), prebuilt: None, ..overrides.clone() };
        let outcome = self.build_then(overrides, chosen, || {
            for &position in chosen {
                let program = &self.targets[position].program;
                run_target(program, launcher, &served, timeout, &mut results)?;
                if !keep_going && !results.passed() {
                    break;
                }
            }
            anyhow::Ok(())
        });
        match outcome {
            Err(_) if launcher.is_cancelled() => results.cancelled = true,
            Err(error) => return Err(error),
            Ok(Ok(ran)) => ran?,
            Ok(Err(output)) => {
                results.add_program(&self.targets[first].program.name, &build::failure(output));
            }
        }
        // Bazel rebuilds by a file's contents, so a changed source file has surely been compiled. A
        // mutant behind a switch is different: the test opens a file to read the switch.
        if overrides.prebuilt.is_none() {
            for &(file, _) in &overrides.files {
                if self.sources.contains_key(&file) {
                    results.opened.push(Opening { file, served: true, by: None });
                }
            }
        }
        Ok(results)
    }
}

impl Runner for Bazel {
    /// Bazel hands its tests none of the variables that would load the tracer.
    fn may_take_tracer(&self) -> bool {
        false
    }

    fn name(&self) -> &'static str {
        "Bazel"
    }

    fn exact(
        &self,
        launcher: &mut Launcher,
        overrides: &Overrides,
        timeout: Option<Duration>,
    ) -> Result<ProcessResults> {
        self.run(launcher, overrides, &self.dependents(overrides), timeout, true)
    }

    fn some(&self, launcher: &mut Launcher, request: &TestRequest) -> Result<ProcessResults> {
        let names = request.lists.iter().copied().flatten();
        let chosen: Vec<_> = names
            .filter_map(|name| self.targets.iter().position(|target| target.program.name == *name))
            .collect();
        self.run(launcher, request.overrides, &chosen, Some(request.timeout), request.keep_going)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execute::system::{Cancel, EnvironmentOptions};

    #[test]
    fn a_target_is_skipped_if_all_the_cases_in_its_report_are() {
        let environment = Environment::new(&[], &EnvironmentOptions::default()).unwrap();
        let cancel = Cancel::new().unwrap();
        let (mut launcher, mut results) =
            (Launcher::new(&environment, &cancel), ProcessResults::default());
        let skipped = "<testcase><skipped/></testcase>";
        for cases in [skipped, &format!("{skipped}<testcase/>"), ""] {
            let args = ["-c", r#"echo "<testsuite>$0</testsuite>" >"$XML_OUTPUT_FILE""#, cases];
            let invocation =
                Invocation { program: "sh".into(), args: args.map(Into::into).into(), env: vec![] };
            let program = Program { name: cases.into(), invocation };
            run_target(&program, &mut launcher, &Overrides::nothing(), None, &mut results).unwrap();
        }
        let flags: Vec<_> = results.tests.iter().map(|test| test.skipped).collect();
        assert_eq!(flags, [true, false, false]);
    }
}
