//! The last run in a folder, in the terms of the next one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::manifest::{self, Manifest};
use super::reader;
use super::snapshot::Snapshot;
use crate::schedule::{Census, Entry, SubjectNo};

pub(crate) struct Earlier {
    pub snapshot: Snapshot,
    /// The files of its recordings.
    pub files: Vec<PathBuf>,
    /// The recordings that it had too, with the same contents.
    pub same: BTreeSet<SubjectNo>,
    /// Whether it was about just the same mutants.
    pub is_same_run: bool,
    /// Its entries, but for those about other recordings.
    pub entries: Vec<Entry>,
}

impl Earlier {
    /// Fails with the reason why nothing in `folder` bears on the run of `now`.
    pub(crate) fn read(folder: &Path, now: &Manifest, census: &Census) -> Result<Self, String> {
        if !folder.join(manifest::FILE).exists() {
            return Err(format!("{} holds no earlier run", folder.display()));
        }
        let unreadable = |_| format!("the run in {} can't be read", folder.display());
        let then = Manifest::read(folder).map_err(unreadable)?;
        if let Some(what) = now.other_terms(&then) {
            return Err(format!("{what} changed"));
        }
        let snapshot =
            Snapshot::read(folder).ok_or("the earlier run kept no record of the workspace")?;
        let numbers = then.positions_in(now);
        let same: BTreeSet<_> = numbers.iter().flatten().copied().collect();
        let judged = |it: &SubjectNo| census.scope.includes(*it);
        let subject = |recording: usize| numbers.get(recording).copied().flatten().filter(judged);
        let mut entries = Vec::new();
        reader::visit(folder, census, subject, |entry| {
            entries.extend(entry);
            true
        })
        .map_err(unreadable)?;
        let (files, is_same_run) = (then.files().collect(), now.difference(&then).is_none());
        Ok(Self { snapshot, files, same, is_same_run, entries })
    }
}
