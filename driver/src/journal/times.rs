//! Reads how long each recording's probes took in an earlier run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::line::Line;
use super::manifest::Manifest;
use super::reader;

/// The milliseconds that each target's probes took, by its path.
pub(crate) type Times = BTreeMap<PathBuf, u64>;

/// The times of the run in `folder`. There are none if the folder holds no run.
pub(crate) fn read_times(folder: &Path) -> Result<Times> {
    let mut times = Times::new();
    if !Manifest::exists_in(folder) {
        return Ok(times);
    }
    let manifest = Manifest::read(folder)?;
    reader::visit_lines(&folder.join(super::line::FILE), |line| {
        let Line::Spent { recording, milliseconds } = line else { return true };
        let Some(path) = manifest.path_of(recording) else { return false };
        *times.entry(path.to_owned()).or_default() += milliseconds;
        true
    })?;
    Ok(times)
}
