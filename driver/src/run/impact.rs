//! Finds the tests that some changed files bear on, by running them once with those files watched.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::execute::system::{Cancel, Stage, StageOptions};
use crate::execute::{Baseline, Crew, Readership, TestCommand, Watched};
use crate::mutation::Subject;
use crate::recording::{Skipped, normalised};
use crate::schedule::{SubjectNo, TestName};

/// Sources that may have been built into something else before the tests ran.
const COMPILED: &[&str] = &[
    "c", "h", "cc", "cpp", "cxx", "hpp", "rs", "go", "java", "kt", "scala", "cs", "swift", "ex",
    "exs", "ts", "tsx", "pyx",
];

/// What is needed to run the tests.
pub(crate) struct Tracer<'a> {
    pub skipped: &'a [Skipped],
    pub command: &'a TestCommand,
    pub options: &'a StageOptions,
    pub cancel: &'a Cancel,
}

/// How a changed file, other than a recording, comes to the tests.
pub(super) enum Bearing {
    /// It is these tests' own code, or only they read it.
    On(BTreeSet<TestName>),
    /// Any test may depend on it.
    OnAll,
    /// It is a source of which the programs may be built.
    Built,
}

pub(super) struct Impact {
    pub readership: Readership,
    pub bearings: Vec<(PathBuf, Bearing)>,
}

impl Impact {
    /// Whether any of `tests` may read a recording.
    pub(super) fn reaches(&self, tests: &BTreeSet<TestName>, subject: SubjectNo) -> bool {
        match self.readership.shared.contains(&subject) {
            true => !tests.is_empty(),
            false => self.readership.openers(subject).any(|test| tests.contains(test)),
        }
    }
}

/// The recordings that have a file among `changed`, and the other files.
pub(super) fn divide(
    subjects: &[Subject],
    changed: &BTreeSet<PathBuf>,
) -> (BTreeSet<SubjectNo>, BTreeSet<PathBuf>) {
    let (mut recordings, mut others) = (BTreeSet::new(), changed.clone());
    for (at, subject) in subjects.iter().enumerate() {
        for path in subject.files().iter().map(|file| from_here(&file.path)) {
            recordings.extend(changed.contains(&path).then(|| SubjectNo::new(at)));
            others.remove(&path);
        }
    }
    (recordings, others)
}

impl Tracer<'_> {
    /// The files that the command may name, wherever they are.
    pub(crate) fn programs(&self) -> Vec<PathBuf> {
        let invocations = self.command.programs.iter().map(|program| &program.invocation);
        let programs = invocations.clone().filter_map(|it| which::which(&it.program).ok());
        let arguments = invocations.flat_map(|it| &it.args).map(PathBuf::from);
        programs.chain(arguments).map(|path| from_here(&path)).collect()
    }

    pub(super) fn trace(
        &self,
        subjects: &[Subject],
        changed: &BTreeSet<PathBuf>,
    ) -> Result<Impact> {
        let changed: Vec<_> = changed.iter().filter(|path| path.is_file()).collect();
        let guises: Vec<_> = changed.iter().map(|path| guises(path)).collect();
        let recordings = Watched::of(subjects, self.skipped);
        let watched = Watched::new([recordings.paths(), &guises.concat()].concat());
        let stage = Stage::new(watched.paths(), self.options)?;
        let baseline = Baseline::take(self.command, &mut Crew::new(&stage, self.cancel, 1))?;
        let (transcript, programs) = (&baseline.transcript, &self.command.programs);
        let readership = Readership::of(subjects, &watched, &baseline);
        let is_program = |test: &TestName| programs.iter().any(|program| program.name == *test);

        let mut bearings = Vec::new();
        for (path, guises) in changed.into_iter().zip(guises) {
            let openings = transcript.opened.iter();
            let openers: Vec<_> = openings
                .filter(|it| guises.iter().any(|guise| guise == watched.path(it.file)))
                .map(|it| it.by.map(|at| transcript.tests[at].name.clone()))
                .collect();
            let run = programs.iter().filter(|it| is_same(&it.invocation.program, path));
            let mut own: BTreeSet<_> = run.map(|program| program.name.clone()).collect();
            let holds = |test: &&TestName| {
                let module = test.split_once("::").map(|it| Path::new(it.0));
                module.is_some_and(|it| path.ends_with(it) || it.ends_with(path))
            };
            own.extend(readership.opens.keys().filter(holds).cloned());

            // Programs share no memory, so what one opens is its own affair.
            let bearing = if readership.opens.keys().all(is_program) && !openers.contains(&None) {
                own.extend(openers.into_iter().flatten());
                match own.is_empty() {
                    true if is_binary(path) => Bearing::OnAll,
                    _ if is_compiled(path) => Bearing::Built,
                    true if programs.len() == 1
                        && programs[0].name.contains(&*path.to_string_lossy()) =>
                    {
                        Bearing::OnAll
                    }
                    _ => Bearing::On(own),
                }
            } else if !own.is_empty() && own.iter().all(|test| !is_program(test)) {
                if is_imported(path) { Bearing::OnAll } else { Bearing::On(own) }
            } else if !own.is_empty() || !openers.is_empty() || is_binary(path) {
                Bearing::OnAll
            } else if is_compiled(path) {
                Bearing::Built
            } else {
                continue;
            };
            bearings.push((path.clone(), bearing));
        }
        Ok(Impact { readership, bearings })
    }
}

/// A path as it is from the working folder, if it is under it.
pub(super) fn from_here(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    normalised(path.strip_prefix(here).unwrap_or(path))
}

fn is_same(program: impl AsRef<Path>, path: &Path) -> bool {
    let program = which::which(program.as_ref()).ok().and_then(|it| it.canonicalize().ok());
    program.is_some() && program == path.canonicalize().ok()
}

/// A file, and what Python opens in its place once it has compiled it.
fn guises(path: &Path) -> Vec<PathBuf> {
    let mut guises = vec![path.to_owned()];
    if let (Some(stem), true) = (path.file_stem(), path.extension().is_some_and(|it| it == "py")) {
        let start = [stem.as_encoded_bytes(), b"."].concat();
        let cached = std::fs::read_dir(path.with_file_name("__pycache__")).into_iter().flatten();
        let cached =
            cached.flatten().filter(|it| it.file_name().as_encoded_bytes().starts_with(&start));
        guises.extend(cached.map(|it| it.path()));
    }
    guises
}

fn is_compiled(path: &Path) -> bool {
    path.extension().is_some_and(|it| COMPILED.iter().any(|known| it == *known))
}

/// The kernel and the loader read a program or a library without an open that could be seen.
fn is_binary(path: &Path) -> bool {
    let mut magic = [0; 4];
    let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic));
    read.is_ok() && magic == *b"\x7fELF"
}

/// Whether a file near a test module seems to import it, which takes no second open.
fn is_imported(module: &Path) -> bool {
    let stem = module.file_stem().unwrap_or_default().to_string_lossy();
    let imports = |line: &str| {
        line.contains(&*stem) && ["import", "require"].iter().any(|word| line.contains(word))
    };
    let top = module.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty()).last();
    let near = match top {
        Some(top) => walkdir::WalkDir::new(top),
        None => walkdir::WalkDir::new(".").max_depth(1),
    };
    let mut near = near.into_iter().flatten().map(|entry| normalised(entry.path()));
    near.any(|path| {
        path.extension() == module.extension()
            && path != module
            && std::fs::read_to_string(&path).is_ok_and(|text| text.lines().any(imports))
    })
}
