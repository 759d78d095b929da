//! What rechecks have learnt since a run. It is kept beside the run's journal, in the same lines, so that
//! a later run never takes it for its own.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::folder::{Folder, unwritable};
use super::line::Line;
use super::reader;
use crate::model::{MutantIndex, RunEvent, Verdicts};
use crate::whole_file;

pub(super) const FILE: &str = "rechecks.jsonl";

/// Brings the run's `verdicts` up to date with the rechecks in `folder`, if there are any.
pub(crate) fn apply(folder: &Path, verdicts: &mut Verdicts) -> Result<()> {
    let path = folder.join(FILE);
    if path.exists() {
        reader::visit_own(&path, verdicts.index, |event| verdicts.apply(&event))?;
    }
    Ok(())
}

/// Stores the `events` of one recheck, after those of the earlier ones if `keeps_earlier`.
pub(crate) fn store(
    folder: &Folder,
    index: &MutantIndex,
    events: &[RunEvent],
    keeps_earlier: bool,
) -> Result<()> {
    let (path, failed) = (folder.path().join(FILE), |error| unwritable(folder.path(), &error));
    let mut bytes = Vec::new();
    if keeps_earlier && path.exists() {
        bytes = fs::read(&path).map_err(failed)?;
    }
    for event in events {
        bytes.extend(Line::of(index, event).encode()?);
    }
    whole_file::write(&path, &bytes).map_err(failed)
}
