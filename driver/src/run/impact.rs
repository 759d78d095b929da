//! Finds the recordings whose verdicts some changed files may change, by running the tests.
//!
//! A run of the whole suite shows only which test opens a file first: a later test may get the same
//! data from a cache or a fixture. So the affected tests also run on their own, where every cache is
//! cold. Whatever these runs leave unclear is a [`Doubt`], and then everything is judged again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::changed_file::{Affects, affects};
use crate::execute::system::{Cancel, FileIndex, Stage, StageOptions};
use crate::execute::{Baseline, Crew, Readership, TestCommand, Transcript, Watched};
use crate::mutation::Subject;
use crate::recording::{Skipped, normalised};
use crate::schedule::{SubjectNo, TestName};

/// What is needed to run the tests.
pub(crate) struct Tracer<'a> {
    pub skipped: &'a [Skipped],
    pub command: &'a TestCommand,
    pub stage: &'a StageOptions,
    pub cancel: &'a Cancel,
}

/// The reason why any verdict may have changed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Doubt(pub String);

impl Doubt {
    pub(super) fn changed(path: &Path) -> Self {
        Self(format!("{} changed", path.display()))
    }

    /// Separates a doubt from the errors that end the run.
    pub(super) fn catch<T>(result: Result<T>) -> Result<Result<T, Self>> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(error) => error.downcast().map(Err),
        }
    }
}

/// The files that are new, gone or different.
pub(super) struct Changes {
    /// The recordings, and the source files to mutate, among them.
    pub subjects: BTreeSet<SubjectNo>,
    /// The others, by their paths from the working folder.
    pub files: BTreeSet<PathBuf>,
}

impl Changes {
    pub(super) fn new(subjects: &[Subject], paths: &BTreeSet<PathBuf>) -> Self {
        let mut changes = Self { subjects: BTreeSet::new(), files: paths.clone() };
        for (position, subject) in subjects.iter().enumerate() {
            for path in subject.files().iter().map(|file| from_here(&file.path)) {
                if paths.contains(&path) {
                    changes.subjects.insert(SubjectNo::new(position));
                    changes.files.remove(&path);
                }
            }
        }
        changes
    }

    pub(super) fn is_empty(&self) -> bool {
        self.subjects.is_empty() && self.files.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Impact {
    /// The recordings and source files whose verdicts may have changed.
    pub subjects: BTreeSet<SubjectNo>,
    /// The tests that changed, or that use a recording that did.
    pub tests: BTreeSet<TestName>,
    /// Which test opens which recording now.
    pub readership: Readership,
}

/// Gives the contents that a changed file had before, or `None` if the file is new.
pub(super) type OldContents<'a> = &'a dyn Fn(&Path) -> Result<Option<Vec<u8>>>;

/// Contents to hand to the tests in place of some files.
type Overrides = [(FileIndex, Vec<u8>)];

impl Tracer<'_> {
    /// The files and folders that the command may name, wherever they are.
    pub(super) fn named_paths(&self) -> Vec<PathBuf> {
        let invocations = self.command.programs.iter().map(|program| &program.invocation);
        let programs = invocations.clone().filter_map(|call| which::which(&call.program).ok());
        let arguments = invocations.flat_map(|call| &call.args).map(PathBuf::from);
        programs.chain(arguments).map(|path| from_here(&path)).collect()
    }

    /// Fails with a [`Doubt`] if the impact can't be narrowed down. With `old`, the tests also run
    /// as they were before, which shows what a test used until it was removed or emptied.
    pub(super) fn impact(
        &self,
        subjects: &[Subject],
        changes: &Changes,
        old: Option<OldContents>,
    ) -> Result<Impact> {
        // Nothing shows any longer which tests used a file that is gone.
        if let Some(gone) = changes.files.iter().find(|path| !path.is_file()) {
            bail!(Doubt(format!("{} is gone", gone.display())));
        }
        let recordings = Watched::of(subjects, self.skipped);
        let watched = Watched::new(recordings.paths().iter().chain(&changes.files).cloned());
        let stage = Stage::new(watched.paths(), self.stage)?;
        let mut crew = Crew::new(&stage, self.cancel, 1);
        let baseline = Baseline::take(self.command, &mut crew)?;
        let readership = Readership::of(subjects, &watched, &baseline);
        let command = self.command;
        let mut trace = Trace { command, subjects, watched: &watched, baseline: &baseline, crew };

        let mut edits = Vec::new();
        for path in &changes.files {
            let tests = trace.tests_affected_by(path, &baseline.transcript)?;
            if !tests.is_empty() {
                edits.push((path, tests));
            }
        }
        let users = trace.users_of(&changes.subjects, &readership)?;
        let mut impact = Impact { subjects: changes.subjects.clone(), ..Impact::default() };
        if edits.is_empty() && users.is_empty() {
            return Ok(Impact { readership, ..impact });
        }

        let old_files = match old {
            Some(old) => trace.old_files(changes, old)?,
            None => Vec::new(),
        };
        let mut old_run = None;
        for (path, tests) in edits {
            let mut used = trace.used_alone(&tests, &[], None)?;
            if let Some((file, _)) = old_files.iter().find(|(file, _)| watched.path(*file) == path)
            {
                let old_run = match &mut old_run {
                    Some(run) => run,
                    None => old_run.insert(trace.run_as_before(&old_files)?),
                };
                let old_tests = trace.tests_affected_by(path, old_run)?;
                used.extend(trace.used_alone(&old_tests, &old_files, Some(*file))?);
            }
            // Such tests may still check data that other tests have left in memory.
            if used.is_empty() {
                bail!(Doubt(format!(
                    "{} changed, and its tests open no recording themselves",
                    path.display()
                )));
            }
            impact.subjects.extend(used);
            impact.tests.extend(tests);
        }
        impact.subjects.extend(trace.used_alone(&users, &[], None)?);
        if !old_files.is_empty() {
            // A test that was edited too has run as it was above, perhaps under another name.
            let unedited = users.difference(&impact.tests).cloned().collect();
            impact.subjects.extend(trace.used_alone(&unedited, &old_files, None)?);
        }
        impact.tests.extend(users);

        impact.subjects.extend(impact.tests.iter().flat_map(|test| readership.sources(test)));
        // Any test may run any code.
        let numbers = (0..subjects.len()).map(SubjectNo::new);
        impact
            .subjects
            .extend(numbers.filter(|number| subjects[number.index()].as_source().is_some()));
        Ok(Impact { readership, ..impact })
    }
}

/// The tests, ready to be run with the recordings and the changed files watched.
struct Trace<'a> {
    command: &'a TestCommand,
    subjects: &'a [Subject],
    watched: &'a Watched,
    baseline: &'a Baseline,
    crew: Crew<'a>,
}

impl Trace<'_> {
    fn tests_affected_by(&self, path: &Path, run: &Transcript) -> Result<BTreeSet<TestName>> {
        let opens = run.opened.iter().filter(|open| self.watched.path(open.file) == path);
        let openers: Vec<_> = opens.map(|open| Some(&run.tests[open.by?].name)).collect();
        match affects(path, self.command, &names(run), &openers) {
            Affects::Tests(tests) => Ok(tests),
            Affects::AllTests => bail!(Doubt::changed(path)),
        }
    }

    /// The tests that open one of the `changed` recordings, or that fail when those are corrupted.
    fn users_of(
        &mut self,
        changed: &BTreeSet<SubjectNo>,
        readership: &Readership,
    ) -> Result<BTreeSet<TestName>> {
        let (mut users, mut corrupted) = (BTreeSet::new(), Vec::new());
        for number in changed {
            let subject = &self.subjects[number.index()];
            let Some(recording) = subject.as_recording() else { continue };
            if readership.shared.contains(number) {
                let path = subject.path().display();
                bail!(Doubt(format!("{path} changed, which is opened for all tests")));
            }
            if readership.openers(*number).next().is_some() {
                users.extend(readership.openers(*number).cloned());
                corrupted.extend(self.watched.number(subject, recording.recording().corrupt()));
            }
        }
        let all = names(&self.baseline.transcript);
        if users.is_empty() || users.len() == all.len() {
            return Ok(users);
        }
        let run = self.baseline.rerun(&mut self.crew, Some(&all), &corrupted)?;
        if run.outside.is_some() || run.fault.is_some() || !has_run(&run, &all) {
            bail!(Doubt("the tests that use the changed recordings can't be told apart".into()));
        }
        users.extend(run.failures().map(|test| test.name.clone()));
        let served = run.opened.iter().filter(|open| open.served);
        users.extend(served.filter_map(|open| Some(run.tests[open.by?].name.clone())));
        Ok(users)
    }

    /// The recordings that `tests` open when no other test runs. `needed` is a file of `overrides`
    /// that the tests must be seen to read, and not take from a cache.
    fn used_alone(
        &mut self,
        tests: &BTreeSet<TestName>,
        overrides: &Overrides,
        needed: Option<FileIndex>,
    ) -> Result<BTreeSet<SubjectNo>> {
        // The suite's own order comes first, and then the tests that only the old files have.
        let mut ordered = names(&self.baseline.transcript);
        ordered.retain(|test| tests.contains(test));
        let only_old: Vec<_> =
            tests.iter().filter(|test| !ordered.contains(test)).cloned().collect();
        ordered.extend(only_old);

        let mut opened = BTreeSet::new();
        let mut has_read_needed = false;
        if let Some(first) = ordered.first() {
            let run = self.baseline.rerun(&mut self.crew, Some(&ordered), overrides)?;
            if !run.passed() || !has_run(&run, &ordered) {
                let test = run.failures().next().map_or(first, |test| &test.name);
                bail!(Doubt(format!(
                    "{test} is affected, and doesn't pass without the other tests"
                )));
            }
            has_read_needed =
                run.opened.iter().any(|open| open.served && Some(open.file) == needed);
            opened.extend(run.opened.iter().map(|open| open.file));
        }
        if let Some(file) = needed.filter(|_| !has_read_needed) {
            bail!(Doubt::changed(self.watched.path(file)));
        }
        let is_used = |subject: &Subject| {
            subject.as_recording().is_some()
                && self.watched.files_of(subject).iter().any(|f| opened.contains(f))
        };
        let numbers = (0..self.subjects.len()).map(SubjectNo::new);
        Ok(numbers.filter(|number| is_used(&self.subjects[number.index()])).collect())
    }

    /// The earlier contents of each changed file that is not new.
    fn old_files(&self, changes: &Changes, old: OldContents) -> Result<Vec<(FileIndex, Vec<u8>)>> {
        let subjects = changes.subjects.iter().map(|number| &self.subjects[number.index()]);
        let of_subjects: BTreeSet<_> =
            subjects.flat_map(|subject| self.watched.files_of(subject)).collect();
        let mut files = Vec::new();
        for (file, path) in self.watched.paths().iter().enumerate() {
            if of_subjects.contains(&file) || changes.files.contains(path) {
                files.extend(old(&from_here(path))?.map(|contents| (file, contents)));
            }
        }
        Ok(files)
    }

    fn run_as_before(&mut self, old_files: &Overrides) -> Result<Transcript> {
        let run = self.baseline.rerun(&mut self.crew, None, old_files)?;
        if !run.passed() {
            bail!(Doubt("the tests fail with the changed files as they were before".into()));
        }
        Ok(run)
    }
}

fn names(run: &Transcript) -> Vec<TestName> {
    run.tests.iter().map(|test| test.name.clone()).collect()
}

fn has_run(run: &Transcript, tests: &[TestName]) -> bool {
    let ran: BTreeSet<_> = run.tests.iter().map(|test| &test.name).collect();
    tests.iter().all(|test| ran.contains(test))
}

/// A path as it is from the working folder, if it is under it.
pub(super) fn from_here(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    normalised(path.strip_prefix(here).unwrap_or(path))
}
