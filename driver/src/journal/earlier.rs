//! Reads the last run in a folder, with its mutants and recordings numbered as in the next run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::manifest::Manifest;
use super::reader;
use super::snapshot::Snapshot;
use crate::model::{MutantIndex, RunEvent, TargetNo};

pub(crate) struct Earlier {
    pub snapshot: Snapshot,
    /// The files of the earlier run's recordings.
    pub files: Vec<PathBuf>,
    /// The recordings that both runs have, with the same contents.
    pub unchanged: BTreeSet<TargetNo>,
    /// Whether both runs are about exactly the same mutants.
    pub is_same_run: bool,
    /// The journal's events, except those about recordings that changed or that the next run
    /// leaves out.
    pub events: Vec<RunEvent>,
}

impl Earlier {
    /// Fails with the reason why no verdict in `folder` can hold for the run of `next`.
    pub(crate) fn read(
        folder: &Path,
        next: &Manifest,
        index: &MutantIndex,
    ) -> Result<Self, String> {
        let name = folder.display();
        if !Manifest::exists_in(folder) {
            return Err(format!("{name} holds no earlier run"));
        }
        let unreadable = |_| format!("the run in {name} can't be read");
        let earlier = Manifest::read(folder).map_err(unreadable)?;
        if let Some(what) = next.difference_in_options(&earlier) {
            return Err(format!("{what} changed"));
        }
        let snapshot = Snapshot::read(folder)
            .ok_or("the earlier run kept no record of the working folder's files")?;
        let numbers = earlier.positions_in(next);
        let renumber = |position: usize| {
            let number = numbers.get(position).copied().flatten();
            number.filter(|number| index.scope.includes(*number))
        };
        let mut events = Vec::new();
        reader::visit(&folder.join(super::line::FILE), index, renumber, |event| {
            events.extend(event);
            true
        })
        .map_err(unreadable)?;
        Ok(Self {
            snapshot,
            files: earlier.files().collect(),
            unchanged: numbers.into_iter().flatten().collect(),
            is_same_run: next.difference(&earlier).is_none(),
            events,
        })
    }
}
