//! Bazel's test targets, started straight from their runfiles. Each is one test.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::{Orders, Runner, Survey};
use crate::bazel::{Project, Target, Written};
use crate::execute::build::{self, through_shell};
use crate::execute::command::Program;
use crate::execute::launcher::{Launch, Launcher};
use crate::execute::serving::Serving;
use crate::execute::system::{Ending, Execution, FileIndex, Invocation, Stage};
use crate::execute::transcript::{Opening, Transcript};
use crate::exit::Exit;
use crate::source::Language;

const START: &str = r#"export TEST_TMPDIR="$HTTPMUT_SLOT/tmp" && mkdir "$TEST_TMPDIR" &&
export TEST_UNDECLARED_OUTPUTS_DIR="$TEST_TMPDIR" && cd "$1" && shift && exec "$@""#;

/// The tests of a Bazel query, with the arguments that each gets beside its own.
#[derive(Clone, Debug)]
pub(crate) struct BazelTests {
    pub project: Arc<Project>,
    pub args: Vec<OsString>,
}

pub(in crate::execute) struct Bazel {
    project: Arc<Project>,
    /// For each target: how it starts, and the watched files that it depends on.
    targets: Vec<(Program, Vec<FileIndex>)>,
    /// The watched files that are compiled, by their paths in the workspace.
    sources: Vec<(FileIndex, PathBuf)>,
}

/// A source file counts as opened by its targets if they don't build when it is garbage.
pub(super) fn survey(
    tests: &BazelTests,
    launcher: &mut Launcher,
    timeout: Option<Duration>,
) -> Result<Survey> {
    let runner = Bazel::new(tests, launcher.stage())?;
    let plain = runner.build(&Serving::nothing())?;
    if plain.ending != Ending::Code(0) {
        return Err(Exit::Baseline.because(format!(
            "the build fails unmutated, so nothing can be scored. Its output:\n\n{}\n\n\
             Make `bazel build` succeed, or leave the target out of --bazel-query.",
            String::from_utf8_lossy(&plain.output).trim_end()
        )));
    }
    let mut transcript = runner.exact(launcher, &Serving::nothing(), timeout)?;
    let has_passed = transcript.passed();
    for (file, _) in runner.sources.iter().filter(|_| has_passed) {
        let garbage =
            Serving { files: vec![(*file, b"}\n#error\n".to_vec())], ..Serving::nothing() };
        let dependents = runner.dependents(&garbage);
        if !dependents.is_empty() && runner.build(&garbage)?.ending != Ending::Code(0) {
            let opening = |at| Opening { file: *file, served: false, by: Some(at) };
            transcript.opened.extend(dependents.into_iter().map(opening));
        }
    }
    Ok(Survey { runner: Box::new(runner), transcript })
}

impl Bazel {
    pub(in crate::execute) fn new(tests: &BazelTests, stage: &Stage) -> Result<Self> {
        let (workshop, mut targets, mut sources) = (tests.project.workshop()?, vec![], vec![]);
        let watched = stage.files_by_real_path();
        for target in &tests.project.targets {
            let number = |path: &PathBuf| watched.get(&path.canonicalize().ok()?).copied();
            let files: Vec<_> =
                target.files.iter().filter_map(|it| Some((number(it)?, it))).collect();
            let compiled = files.iter().filter(|it| !Language::of(it.1).is_empty());
            sources
                .extend(compiled.filter(|_| workshop.is_private()).map(|it| (it.0, it.1.clone())));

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
            let args = target.args.iter().map(OsString::from).chain(tests.args.clone()).collect();
            let folder = runfiles.join(&workshop.name);
            let test = Invocation { program: folder.join(&target.executable).into(), args, env };
            let invocation = through_shell(START, [folder], &test);
            let program = Program { name: target.label.as_str().into(), invocation };
            targets.push((program, files.into_iter().map(|it| it.0).collect()));
        }
        sources.sort();
        sources.dedup_by_key(|it| it.0);
        Ok(Self { project: Arc::clone(&tests.project), targets, sources })
    }

    /// The targets that depend on a file of `serving`, or all if it has none.
    fn dependents(&self, serving: &Serving) -> Vec<usize> {
        let depends =
            |at: &usize| serving.files.iter().any(|it| self.targets[*at].1.contains(&it.0));
        (0..self.targets.len()).filter(|at| serving.files.is_empty() || depends(at)).collect()
    }

    fn written(&self, serving: &Serving) -> Written {
        let files = serving.prebuilt.as_ref().map_or(&serving.files, |it| &it.files);
        let path = |file: &FileIndex| self.sources.iter().find(|it| it.0 == *file);
        files
            .iter()
            .filter_map(|(file, bytes)| Some((path(file)?.1.clone(), bytes.clone())))
            .collect()
    }

    fn with<T>(
        &self,
        serving: &Serving,
        chosen: &[usize],
        test: impl FnOnce() -> T,
    ) -> Result<Result<T, Vec<u8>>> {
        let targets: Vec<&Target> = chosen.iter().map(|at| &self.project.targets[*at]).collect();
        self.project.workshop()?.with(self.written(serving), &targets, test)
    }

    /// Builds the targets that depend on `serving`, and runs none.
    pub(in crate::execute) fn build(&self, serving: &Serving) -> Result<Execution> {
        let failure = self.with(serving, &self.dependents(serving), || ())?.err();
        let ending = Ending::Code(i32::from(failure.is_some()));
        Ok(Execution { ending, output: failure.unwrap_or_default(), ..Execution::default() })
    }

    /// How to start the targets that depend on `serving`, and whether that was compiled into them.
    pub(in crate::execute) fn programs(&self, serving: &Serving) -> (Vec<Program>, bool) {
        let programs = self.dependents(serving).into_iter().map(|at| self.targets[at].0.clone());
        (programs.collect(), !self.written(serving).is_empty())
    }

    fn run(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        chosen: &[usize],
        timeout: Option<Duration>,
        keep_going: bool,
    ) -> Result<Transcript> {
        let mut transcript = Transcript::default();
        // The switches are in Bazel's outputs, which need no sandbox to keep them.
        let served =
            Serving { name: serving.name.clone(), files: serving.files.clone(), prebuilt: None };
        let tested = self.with(serving, chosen, || {
            for program in chosen.iter().map(|at| &self.targets[*at].0) {
                let execution =
                    launcher.run(&Launch::fresh(&program.invocation, &served, timeout))?;
                transcript.add_program(&program.name, &execution);
                if !keep_going && !transcript.passed() {
                    break;
                }
            }
            anyhow::Ok(())
        });
        match tested {
            Err(_) if launcher.is_cancelled() => transcript.cancelled = true,
            tested => match tested? {
                Ok(ran) => ran?,
                Err(output) => {
                    transcript
                        .add_program(&self.targets[chosen[0]].0.name, &build::failure(output));
                }
            },
        }
        // Bazel goes by contents, so it has compiled them. A switch gives its own proof.
        let compiled =
            serving.files.iter().filter(|file| self.sources.iter().any(|it| it.0 == file.0));
        let compiled = compiled.filter(|_| serving.prebuilt.is_none());
        transcript.opened.extend(compiled.map(|it| Opening { file: it.0, served: true, by: None }));
        Ok(transcript)
    }
}

impl Runner for Bazel {
    fn name(&self) -> &'static str {
        "Bazel"
    }

    fn exact(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        timeout: Option<Duration>,
    ) -> Result<Transcript> {
        self.run(launcher, serving, &self.dependents(serving), timeout, true)
    }

    fn some(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        orders: &Orders,
    ) -> Result<Transcript> {
        let names = orders.jobs.iter().copied().flatten();
        let chosen: Vec<_> = names
            .filter_map(|name| self.targets.iter().position(|it| it.0.name == *name))
            .collect();
        self.run(launcher, serving, &chosen, Some(orders.timeout), orders.keep_going)
    }

    fn shares(&self) -> bool {
        false
    }
}
