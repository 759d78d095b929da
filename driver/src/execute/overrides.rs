//! Turns a change into the bytes that stand in for files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::system::{Environment, ExecutionDir, FileIndex, Products};
use crate::model::{MutantIndex, MutantNo, TargetNo};
use crate::mutation::Target;
use crate::plan::Change;
use crate::recording::{Served, Skipped};

/// The contents that one execution is served in place of some files.
#[derive(Default)]
pub(crate) struct Overrides {
    /// What `HTTPMUT_MUTANT` shows.
    pub name: String,
    pub files: Vec<(FileIndex, Vec<u8>)>,
    /// A build to use, in place of a new one.
    pub prebuilt: Option<Arc<Prebuilt>>,
}

/// A build from other contents of some source files.
pub(crate) struct Prebuilt {
    pub files: Vec<(FileIndex, Vec<u8>)>,
    pub products: Arc<Products>,
}

impl Overrides {
    pub(crate) fn nothing() -> Self {
        Self { name: "baseline".to_owned(), ..Self::default() }
    }

    pub(super) fn execution_dir(&self, environment: &Environment) -> Result<ExecutionDir> {
        let mut execution_dir = environment.execution_dir(&self.name)?;
        execution_dir.products = self.prebuilt.as_ref().map(|build| Arc::clone(&build.products));
        self.files.iter().try_for_each(|(file, bytes)| execution_dir.serve(*file, bytes))?;
        Ok(execution_dir)
    }
}

/// The files whose opens are intercepted. A `FileIndex` is a position in this list.
#[derive(Clone)]
pub(crate) struct WatchedFiles {
    paths: Vec<PathBuf>,
    numbers: FxHashMap<PathBuf, FileIndex>,
}

impl WatchedFiles {
    pub(crate) fn new(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut watched = Self { paths: Vec::new(), numbers: FxHashMap::default() };
        for path in paths {
            watched.numbers.entry(path.clone()).or_insert_with(|| {
                watched.paths.push(path);
                watched.paths.len() - 1
            });
        }
        watched
    }

    /// The files of `targets`. The `skipped` files are watched too, so that tests can't change them.
    pub(crate) fn of<'a>(
        targets: impl IntoIterator<Item = &'a Target>,
        skipped: &[Skipped],
    ) -> Self {
        let skipped = skipped.iter().map(|file| file.path.clone()).filter(|path| path.is_file());
        let files = targets.into_iter().flat_map(|target| target.files());
        Self::new(files.map(|file| file.path.clone()).chain(skipped))
    }

    pub(crate) fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    pub(crate) fn path(&self, file: FileIndex) -> &Path {
        &self.paths[file]
    }

    /// The numbers of a recording's files, which must be watched.
    pub(crate) fn files_of(&self, target: &Target) -> Vec<FileIndex> {
        target.files().iter().map(|file| self.numbers[&file.path]).collect()
    }

    /// For each file, the positions in `targets` of those that it belongs to.
    pub(super) fn owners(&self, targets: &[Target]) -> FxHashMap<FileIndex, Vec<TargetNo>> {
        let mut owners: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (at, target) in targets.iter().enumerate() {
            for file in self.files_of(target) {
                owners.entry(file).or_default().push(TargetNo::new(at));
            }
        }
        owners
    }

    pub(crate) fn number(&self, target: &Target, served: Vec<Served>) -> Vec<(FileIndex, Vec<u8>)> {
        let files = self.files_of(target);
        served.into_iter().map(|served| (files[served.file], served.bytes)).collect()
    }

    /// The files for serving `changes` together. No two of them may change the same target.
    pub(super) fn overrides(&self, index: &MutantIndex, changes: &[&Change]) -> Result<Overrides> {
        let mut overrides = Overrides::nothing();
        for change in changes {
            for (number, served) in changed_files(index, change) {
                let target = index.target(number);
                let served =
                    served.with_context(|| format!("cannot change {}", target.path().display()))?;
                overrides.files.extend(self.number(target, served));
            }
        }
        match changes {
            [] => {}
            [change] => overrides.name = name_of(index, change),
            _ => overrides.name = "shared".to_owned(),
        }
        Ok(overrides)
    }
}

/// The new contents of each target that `change` changes.
fn changed_files(index: &MutantIndex, change: &Change) -> Vec<(TargetNo, Result<Vec<Served>>)> {
    let each = |make: &dyn Fn(TargetNo) -> Result<Vec<Served>>| {
        change.targets(index).into_iter().map(|target| (target, make(target))).collect()
    };
    match change {
        Change::Nothing => Vec::new(),
        Change::Mutants(mutants) => {
            let apply = |(target, numbers): (TargetNo, &[MutantNo])| {
                let mutants: Vec<_> = numbers.iter().map(|number| index.mutant(*number)).collect();
                (target, index.target(target).apply(&mutants))
            };
            index.by_target(mutants).map(apply).collect()
        }
        Change::Control(_) => each(&|target| index.target(target).control()),
        Change::OtherValues(_) => each(&|target| {
            let recording = index.recording(target);
            recording.apply(&Vec::from_iter(recording.other_values()))
        }),
        Change::Corrupt(_) => each(&|target| Ok(index.recording(target).recording().corrupt())),
        Change::BreakRequests(broken) => {
            let break_requests = |(target, exchanges): &(TargetNo, Vec<u32>)| {
                let served = index.recording(*target).recording().break_requests(exchanges);
                (*target, served.and_then(|served| served.context("it has no requests")))
            };
            broken.iter().map(break_requests).collect()
        }
    }
}

/// The value of `HTTPMUT_MUTANT`. Users' scripts may depend on these names.
fn name_of(index: &MutantIndex, change: &Change) -> String {
    match change {
        Change::Nothing => Overrides::nothing().name,
        Change::Mutants(mutants) => match mutants[..] {
            [mutant] => index.id(mutant).to_string(),
            _ => "pool".to_owned(),
        },
        Change::Control(_) => "control".to_owned(),
        Change::OtherValues(targets) => {
            Target::pool_id(targets.iter().map(|target| index.target(*target))).to_string()
        }
        Change::Corrupt(_) => "canary".to_owned(),
        Change::BreakRequests(_) => "wreck".to_owned(),
    }
}
