//! Turns a change into what an execution is served.
//!
//! This is where the two suppliers of responses part. A recording in a file is served as other bytes
//! for that file, and a captured one as a plan for the taps.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;

use super::system::{Environment, ExecutionDir, FileIndex, Products};
use crate::capture::{Plan, Taps};
use crate::model::{MutantIndex, TargetNo};
use crate::mutation::{Mutant, Placed, Target};
use crate::plan::Change;
use crate::recording::{Original, Served, Skipped};

/// The contents that one execution is served in place of some files.
#[derive(Clone, Default)]
pub(crate) struct Overrides {
    /// What `HTTPMUT_MUTANT` shows.
    pub name: String,
    pub files: Vec<(FileIndex, Vec<u8>)>,
    /// The encoded plan for each captured recording that changes.
    pub plans: Vec<(TargetNo, Vec<u8>)>,
    /// The wrong values that the tracer is to hand to single lines.
    pub handed: String,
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
        for (recording, plan) in &self.plans {
            execution_dir.serve_captured(recording.index(), plan)?;
        }
        if !self.handed.is_empty() {
            execution_dir.serve_handed(&self.handed)?;
        }
        Ok(execution_dir)
    }
}

/// The files whose opens are intercepted. A `FileIndex` is a position in this list.
#[derive(Clone)]
pub(crate) struct WatchedFiles {
    paths: Vec<PathBuf>,
    numbers: FxHashMap<PathBuf, FileIndex>,
    /// This is set if responses are captured too.
    pub(super) taps: Option<Arc<Taps>>,
}

impl WatchedFiles {
    pub(crate) fn new(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut watched = Self { paths: Vec::new(), numbers: FxHashMap::default(), taps: None };
        for path in paths {
            watched.numbers.entry(path.clone()).or_insert_with(|| {
                watched.paths.push(path);
                watched.paths.len() - 1
            });
        }
        watched
    }

    /// The files of all a run's `targets`, and taps for those that are captured. The `skipped` files
    /// are watched too, so that tests can't change them.
    pub(crate) fn of(targets: &[Target], skipped: &[Skipped]) -> Self {
        let skipped = skipped.iter().map(|file| file.path.clone()).filter(|path| path.is_file());
        let files = targets.iter().flat_map(files_on_disk);
        let watched = Self::new(files.map(|file| file.path.clone()).chain(skipped));
        watched.with_taps(Taps::delivering(targets).map(Arc::new))
    }

    pub(crate) fn with_taps(self, taps: Option<Arc<Taps>>) -> Self {
        Self { taps, ..self }
    }

    /// Watches some `more` files too.
    pub(crate) fn and(self, more: impl IntoIterator<Item = PathBuf>) -> Self {
        Self::new(self.paths.into_iter().chain(more)).with_taps(self.taps)
    }

    pub(crate) fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    pub(crate) fn path(&self, file: FileIndex) -> &Path {
        &self.paths[file]
    }

    pub(crate) fn has(&self, path: &Path) -> bool {
        self.numbers.contains_key(path)
    }

    pub(super) fn number_of(&self, path: &Path) -> FileIndex {
        self.numbers[path]
    }

    /// Leaves out the files that have gone. Their recordings can no longer be changed.
    pub(crate) fn without_missing(self) -> Self {
        Self::new(self.paths.into_iter().filter(|path| path.is_file())).with_taps(self.taps)
    }

    /// The numbers of a recording's files that are watched. A captured one has none.
    pub(crate) fn files_of(&self, target: &Target) -> Vec<FileIndex> {
        let numbers = files_on_disk(target).iter().map(|file| self.numbers.get(&file.path));
        numbers.flatten().copied().collect()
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

    /// Adds to `overrides` what serves `mutants` of `target`, which has that `number` in the run.
    pub(super) fn add_mutants(
        &self,
        overrides: &mut Overrides,
        (number, target): (TargetNo, &Target),
        mutants: &[Mutant],
    ) -> Result<()> {
        match target.as_captured() {
            Some(recording) => {
                overrides.plans.push((number, Plan::of_mutants(recording, mutants)?.encode()?));
            }
            None => overrides.files.extend(self.number(target, target.apply(mutants)?)),
        }
        Ok(())
    }

    /// The same for `changes` that are no mutants.
    pub(super) fn add_changes(
        &self,
        overrides: &mut Overrides,
        (number, target): (TargetNo, &Target),
        changes: &[Placed],
    ) -> Result<()> {
        let recording = target.as_recording().context("a source file has only mutants")?;
        match target.as_captured() {
            Some(_) => {
                overrides.plans.push((number, Plan::of_changes(recording, changes).encode()?))
            }
            None => overrides
                .files
                .extend(self.number(target, recording.apply_changes(changes.to_vec())?)),
        }
        Ok(())
    }

    /// Adds to `overrides` what `change` does to the target with that `number`.
    fn add_change(
        &self,
        overrides: &mut Overrides,
        index: &MutantIndex,
        change: &Change,
        number: TargetNo,
    ) -> Result<()> {
        let target = index.target(number);
        let served = match (change, target.as_captured()) {
            (Change::Nothing, _) => Vec::new(),
            (Change::Mutants(_) | Change::OtherValues(_), _) => {
                let mutants = change.mutants_in(index, number);
                return self.add_mutants(overrides, (number, target), &mutants);
            }
            (Change::Legal { changes, .. }, _) => {
                return self.add_changes(overrides, (number, target), changes);
            }
            (Change::Handed(handed), _) => {
                overrides.handed += &handed.encode();
                return Ok(());
            }
            (Change::Control(_), Some(recording)) => {
                overrides.plans.push((number, Plan::control(recording).encode()?));
                return Ok(());
            }
            (_, Some(_)) => bail!("its responses are captured, and only a file can be broken"),
            (Change::Control(_), None) => target.control()?,
            (Change::Corrupt(_), None) => index.recording(number).recording().corrupt(),
            (Change::BreakRequests(broken), None) => {
                let own = broken.iter().filter(|(target, _)| *target == number);
                let exchanges: Vec<_> = own.flat_map(|(_, exchanges)| exchanges.clone()).collect();
                let served = index.recording(number).recording().break_requests(&exchanges)?;
                served.context("it has no requests")?
            }
        };
        overrides.files.extend(self.number(target, served));
        Ok(())
    }

    /// What serves `changes` together. No two of them may change the same target.
    pub(super) fn overrides(&self, index: &MutantIndex, changes: &[&Change]) -> Result<Overrides> {
        let mut overrides = Overrides::nothing();
        for change in changes {
            for number in change.targets(index) {
                self.add_change(&mut overrides, index, change, number).with_context(|| {
                    format!("cannot change {}", index.target(number).path().display())
                })?;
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

fn files_on_disk(target: &Target) -> &[Original] {
    if target.as_captured().is_some() { &[] } else { target.files() }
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
        Change::Handed(_) => "handed".to_owned(),
        Change::Legal { .. } => "legal".to_owned(),
        Change::Corrupt(_) => "canary".to_owned(),
        Change::BreakRequests(_) => "wreck".to_owned(),
    }
}
