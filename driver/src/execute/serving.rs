//! Turns a change into the bytes that stand in for files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::system::{FileIndex, Products, Slot, Stage};
use crate::mutation::Subject;
use crate::recording::{Served, Skipped};
use crate::schedule::{Census, Change, SubjectNo};

/// The files of one execution.
#[derive(Default)]
pub(crate) struct Serving {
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

impl Serving {
    pub(crate) fn nothing() -> Self {
        Self { name: "baseline".to_owned(), ..Self::default() }
    }

    pub(super) fn slot(&self, stage: &Stage) -> Result<Slot> {
        let mut slot = stage.slot(&self.name)?;
        slot.products = self.prebuilt.as_ref().map(|it| Arc::clone(&it.products));
        self.files.iter().try_for_each(|(file, bytes)| slot.serve(*file, bytes))?;
        Ok(slot)
    }
}

/// The files that a stage watches.
pub(crate) struct Watched {
    paths: Vec<PathBuf>,
    numbers: FxHashMap<PathBuf, FileIndex>,
}

impl Watched {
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

    /// What can't be mutated is still the user's, and is kept from harm with the rest.
    pub(crate) fn of<'a>(
        subjects: impl IntoIterator<Item = &'a Subject>,
        skipped: &[Skipped],
    ) -> Self {
        let skipped = skipped.iter().map(|it| it.path.clone()).filter(|path| path.is_file());
        let files = subjects.into_iter().flat_map(|subject| subject.files());
        Self::new(files.map(|file| file.path.clone()).chain(skipped))
    }

    pub(crate) fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    pub(crate) fn path(&self, file: FileIndex) -> &Path {
        &self.paths[file]
    }

    /// The numbers of a recording's files, which must be watched.
    pub(crate) fn files_of(&self, subject: &Subject) -> Vec<FileIndex> {
        subject.files().iter().map(|file| self.numbers[&file.path]).collect()
    }

    /// For each file, the positions in `subjects` of those that it belongs to.
    pub(super) fn owners(&self, subjects: &[Subject]) -> FxHashMap<FileIndex, Vec<SubjectNo>> {
        let mut owners: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (at, subject) in subjects.iter().enumerate() {
            for file in self.files_of(subject) {
                owners.entry(file).or_default().push(SubjectNo::new(at));
            }
        }
        owners
    }

    pub(crate) fn number(
        &self,
        subject: &Subject,
        served: Vec<Served>,
    ) -> Vec<(FileIndex, Vec<u8>)> {
        let files = self.files_of(subject);
        served.into_iter().map(|served| (files[served.file], served.bytes)).collect()
    }

    pub(super) fn serve(&self, census: &Census, change: &Change) -> Result<Serving> {
        let mut files = Vec::new();
        let mut add = |number: SubjectNo, served: Result<Vec<Served>>| {
            let subject = census.subject(number);
            let path = subject.path().display();
            let served = served.with_context(|| format!("cannot change {path}"))?;
            files.extend(self.number(subject, served));
            anyhow::Ok(())
        };
        let name = match change {
            Change::Mutants(mutants) => {
                for (subject, run) in census.by_subject(mutants) {
                    let run: Vec<_> = run.iter().map(|mutant| census.mutant(*mutant)).collect();
                    add(subject, census.subject(subject).apply(&run))?;
                }
                match mutants.as_slice() {
                    [mutant] => census.id(*mutant).to_string(),
                    _ => "pool".to_owned(),
                }
            }
            Change::Control(subjects) => {
                for &subject in subjects {
                    add(subject, census.subject(subject).control())?;
                }
                "control".to_owned()
            }
            Change::Values(subjects) => {
                for &subject in subjects {
                    let recording = census.recording(subject);
                    add(subject, recording.apply(&recording.other_values().collect::<Vec<_>>()))?;
                }
                Subject::pool_id(subjects.iter().map(|it| census.subject(*it))).to_string()
            }
            Change::Canary(subject) => {
                add(*subject, Ok(census.recording(*subject).recording().corrupt()))?;
                "canary".to_owned()
            }
            Change::Wreck(wrecks) => {
                for (subject, exchanges) in wrecks {
                    let broken = census.recording(*subject).recording().break_requests(exchanges);
                    add(*subject, broken.and_then(|served| served.context("it has no requests")))?;
                }
                "wreck".to_owned()
            }
        };
        Ok(Serving { name, files, prebuilt: None })
    }
}
