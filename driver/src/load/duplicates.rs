//! Leaves out files that only look like recordings: the body files of other recordings, and empty
//! cassettes.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::recording::{Recording, Skipped};

/// What the files read so far tell about the others.
#[derive(Default)]
pub(super) struct Duplicates {
    /// The files that some recording names as a body.
    body_files: FxHashSet<PathBuf>,
    /// The body files that a recording mutates already, so that no other does.
    claimed: FxHashSet<PathBuf>,
    /// Folders of cassettes whose recorder writes `[]` for an empty one.
    list_folders: FxHashSet<PathBuf>,
}

impl Duplicates {
    /// Remembers what `recording` tells about other files.
    pub(super) fn note(&mut self, recording: &Recording) {
        self.body_files.extend(recording.files()[1..].iter().map(|file| file.path.clone()));
        self.list_folders
            .extend(recording.path().parent().filter(|_| recording.is_list()).map(Path::to_owned));
    }

    fn is_body_file(&self, path: &Path) -> bool {
        self.body_files.contains(path)
    }

    /// Whether the recording has mutants of its own. Call this in order of path, once every
    /// recording has been noted.
    pub(super) fn keep(&mut self, recording: &mut Recording, skipped: &mut Vec<Skipped>) -> bool {
        let path = recording.path();
        if self.is_body_file(path) {
            return false;
        }
        if recording.is_empty_list()
            && path.parent().is_some_and(|folder| self.list_folders.contains(folder))
        {
            skipped
                .push(Skipped { path: path.to_owned(), reason: "it is an empty cassette".into() });
            return false;
        }
        skipped.extend_from_slice(recording.missing());
        recording.claim_body_files(&mut self.claimed);
        true
    }

    /// Sorts `skipped`, and takes out the files that turned out to be bodies.
    pub(super) fn tidy(&self, skipped: &mut Vec<Skipped>) {
        skipped.retain(|one| !self.is_body_file(&one.path));
        skipped.sort();
        skipped.dedup();
    }
}
