//! Finds the recordings whose verdicts some changed files may change, by running the tests.
//!
//! A run of the whole suite shows only which test opens a file first: a later test may get the same
//! data from a cache or a fixture. So the affected tests also run on their own, where every cache is
//! cold. Whatever these runs leave unclear is a [`Doubt`], and then everything is judged again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::changed_file::{Affects, affects};
use super::set_up::SetUp;
use crate::execute::system::FileIndex;
use crate::execute::{Overrides, ProcessResults, TestBed, TestCommand, WatchedFiles};
use crate::model::{ReadMap, TargetNo, TestName};
use crate::mutation::Target;
use crate::recording::{Skipped, normalised};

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
    pub targets: BTreeSet<TargetNo>,
    /// The others, by their paths from the working folder.
    pub files: BTreeSet<PathBuf>,
}

impl Changes {
    pub(super) fn new(targets: &[Target], paths: &BTreeSet<PathBuf>) -> Self {
        let mut changes = Self { targets: BTreeSet::new(), files: paths.clone() };
        for (position, target) in targets.iter().enumerate() {
            for path in target.files().iter().map(|file| from_here(&file.path)) {
                if paths.contains(&path) {
                    changes.targets.insert(TargetNo::new(position));
                    changes.files.remove(&path);
                }
            }
        }
        changes
    }

    pub(super) fn is_empty(&self) -> bool {
        self.targets.is_empty() && self.files.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Impact {
    /// The recordings and source files whose verdicts may have changed.
    pub targets: BTreeSet<TargetNo>,
    /// The tests that changed, or that use a recording that did.
    pub tests: BTreeSet<TestName>,
    /// Which test opens which recording now.
    pub reads: ReadMap,
}

/// Gives the contents that a changed file had before, or `None` if the file is new.
pub(super) type OldContents<'a> = &'a dyn Fn(&Path) -> Result<Option<Vec<u8>>>;

/// Contents to hand to the tests in place of some files.
type Contents = [(FileIndex, Vec<u8>)];

/// The files and folders that the command may name, wherever they are.
pub(super) fn named_paths(command: &TestCommand) -> Vec<PathBuf> {
    let invocations = command.programs.iter().map(|program| &program.invocation);
    let programs = invocations.clone().filter_map(|call| which::which(&call.program).ok());
    let arguments = invocations.flat_map(|call| &call.args).map(PathBuf::from);
    programs.chain(arguments).map(|path| from_here(&path)).collect()
}

/// Fails with a [`Doubt`] if the impact can't be narrowed down. With `old`, the tests also run
/// as they were before, which shows what a test used until it was removed or emptied.
pub(super) fn impact(
    set_up: &mut SetUp,
    targets: &[Target],
    skipped: &[Skipped],
    changes: &Changes,
    old: Option<OldContents>,
) -> Result<Impact> {
    // Nothing shows any longer which tests used a file that is gone.
    if let Some(gone) = changes.files.iter().find(|path| !path.is_file()) {
        bail!(Doubt(format!("{} is gone", gone.display())));
    }
    let watched = WatchedFiles::of(targets, skipped).and(changes.files.iter().cloned());
    let command = &set_up.command.clone();
    let bed = set_up.bed_watching(watched)?;
    // The experiments must have the machine to themselves, since the tests may collide.
    bed.wait_for_companion()?;
    let (watched, baseline, reads) = (&bed.watched, &bed.baseline, bed.read_map(targets));
    let experiments = Experiments { command, targets, bed };

    let mut edits = Vec::new();
    for path in &changes.files {
        let tests = experiments.tests_affected_by(path, &baseline.results)?;
        if !tests.is_empty() {
            edits.push((path, tests));
        }
    }
    let users = experiments.users_of(&changes.targets, &reads)?;
    let mut impact = Impact { targets: changes.targets.clone(), ..Impact::default() };
    if edits.is_empty() && users.is_empty() {
        return Ok(Impact { reads, ..impact });
    }

    let old_files = match old {
        Some(old) => experiments.old_files(changes, old)?,
        None => Vec::new(),
    };
    let mut old_run = None;
    for (path, tests) in edits {
        let mut used = experiments.used_alone(&tests, &[], None)?;
        if let Some((file, _)) = old_files.iter().find(|(file, _)| watched.path(*file) == path) {
            let old_run = match &mut old_run {
                Some(run) => run,
                None => old_run.insert(experiments.run_as_before(&old_files)?),
            };
            let old_tests = experiments.tests_affected_by(path, old_run)?;
            used.extend(experiments.used_alone(&old_tests, &old_files, Some(*file))?);
        }
        // Such tests may still check data that other tests have left in memory.
        if used.is_empty() {
            bail!(Doubt(format!(
                "{} changed, and its tests open no recording themselves",
                path.display()
            )));
        }
        impact.targets.extend(used);
        impact.tests.extend(tests);
    }
    impact.targets.extend(experiments.used_alone(&users, &[], None)?);
    if !old_files.is_empty() {
        // A test that was edited too has run as it was above, perhaps under another name.
        let unedited = users.difference(&impact.tests).cloned().collect();
        impact.targets.extend(experiments.used_alone(&unedited, &old_files, None)?);
    }
    impact.tests.extend(users);

    impact.targets.extend(impact.tests.iter().flat_map(|test| reads.within_reach_of(test)));
    // Any test may run any code.
    let numbers = (0..targets.len()).map(TargetNo::new);
    impact.targets.extend(numbers.filter(|number| targets[number.index()].as_source().is_some()));
    Ok(Impact { reads, ..impact })
}

/// The tests, ready to be run with the recordings and the changed files watched.
struct Experiments<'a> {
    command: &'a TestCommand,
    targets: &'a [Target],
    bed: &'a TestBed,
}

impl Experiments<'_> {
    fn rerun(&self, tests: Option<&[TestName]>, files: &Contents) -> Result<ProcessResults> {
        self.bed.rerun(tests, &Overrides { files: files.to_vec(), ..Overrides::nothing() })
    }

    fn tests_affected_by(&self, path: &Path, run: &ProcessResults) -> Result<BTreeSet<TestName>> {
        let opens = run.opened.iter().filter(|open| self.bed.watched.path(open.file) == path);
        let openers: Vec<_> = opens.map(|open| Some(&run.tests[open.by?].name)).collect();
        match affects(path, self.command, &names(run), &openers) {
            Affects::Tests(tests) => Ok(tests),
            Affects::AllTests => bail!(Doubt::changed(path)),
        }
    }

    /// The tests that open one of the `changed` recordings, or that fail when those are corrupted.
    fn users_of(
        &self,
        changed: &BTreeSet<TargetNo>,
        reads: &ReadMap,
    ) -> Result<BTreeSet<TestName>> {
        let (mut users, mut corrupted) = (BTreeSet::new(), Vec::new());
        for number in changed {
            let target = &self.targets[number.index()];
            let Some(recording) = target.as_recording() else { continue };
            if reads.opened_for_all.contains(number) {
                let path = target.path().display();
                bail!(Doubt(format!("{path} changed, which is opened for all tests")));
            }
            if reads.openers(*number).next().is_some() {
                users.extend(reads.openers(*number).cloned());
                if target.as_captured().is_none() {
                    let unreadable = recording.recording().corrupt();
                    corrupted.extend(self.bed.watched.number(target, unreadable));
                }
            }
        }
        let all = names(&self.bed.baseline.results);
        if corrupted.is_empty() || users.len() == all.len() {
            return Ok(users);
        }
        let run = self.rerun(Some(&all), &corrupted)?;
        if run.outside.is_some() || run.error.is_some() || !has_run(&run, &all) {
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
        &self,
        tests: &BTreeSet<TestName>,
        overrides: &Contents,
        needed: Option<FileIndex>,
    ) -> Result<BTreeSet<TargetNo>> {
        // The suite's own order comes first, and then the tests that only the old files have.
        let mut ordered = names(&self.bed.baseline.results);
        ordered.retain(|test| tests.contains(test));
        let only_old: Vec<_> =
            tests.iter().filter(|test| !ordered.contains(test)).cloned().collect();
        ordered.extend(only_old);

        let (mut opened, mut played) = (BTreeSet::new(), BTreeSet::new());
        let mut has_read_needed = false;
        if let Some(first) = ordered.first() {
            let run = self.rerun(Some(&ordered), overrides)?;
            if !run.passed() || !has_run(&run, &ordered) {
                let test = run.failures().next().map_or(first, |test| &test.name);
                bail!(Doubt(format!(
                    "{test} is affected, and doesn't pass without the other tests"
                )));
            }
            has_read_needed =
                run.opened.iter().any(|open| open.served && Some(open.file) == needed);
            opened.extend(run.opened.iter().map(|open| open.file));
            played.extend(run.delivered.iter().map(|(one, _)| TargetNo::new(one.recording)));
        }
        if let Some(file) = needed.filter(|_| !has_read_needed) {
            bail!(Doubt::changed(self.bed.watched.path(file)));
        }
        let is_used = |target: &Target| {
            target.as_recording().is_some()
                && self.bed.watched.files_of(target).iter().any(|f| opened.contains(f))
        };
        let numbers = (0..self.targets.len()).map(TargetNo::new);
        Ok(numbers.filter(|number| is_used(&self.targets[number.index()])).chain(played).collect())
    }

    /// The earlier contents of each changed file that is not new.
    fn old_files(&self, changes: &Changes, old: OldContents) -> Result<Vec<(FileIndex, Vec<u8>)>> {
        let targets = changes.targets.iter().map(|number| &self.targets[number.index()]);
        let of_targets: BTreeSet<_> =
            targets.flat_map(|target| self.bed.watched.files_of(target)).collect();
        let mut files = Vec::new();
        for (file, path) in self.bed.watched.paths().iter().enumerate() {
            if of_targets.contains(&file) || changes.files.contains(path) {
                files.extend(old(&from_here(path))?.map(|contents| (file, contents)));
            }
        }
        Ok(files)
    }

    fn run_as_before(&self, old_files: &Contents) -> Result<ProcessResults> {
        let run = self.rerun(None, old_files)?;
        if !run.passed() {
            bail!(Doubt("the tests fail with the changed files as they were before".into()));
        }
        Ok(run)
    }
}

fn names(run: &ProcessResults) -> Vec<TestName> {
    run.tests.iter().map(|test| test.name.clone()).collect()
}

fn has_run(run: &ProcessResults, tests: &[TestName]) -> bool {
    let ran: BTreeSet<_> = run.tests.iter().map(|test| &test.name).collect();
    tests.iter().all(|test| ran.contains(test))
}

/// A path as it is from the working folder, if it is under it.
pub(super) fn from_here(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    normalised(path.strip_prefix(here).unwrap_or(path))
}
