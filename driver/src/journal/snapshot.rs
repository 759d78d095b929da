//! Records the working folder's files when a run begins, so that a later run can tell what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::io::{self, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::folder::{Folder, unwritable};
use crate::language::{Contents, FolderFilter, folder_filter};
use crate::recording::normalised;
use crate::whole_file;

pub(super) const FILE: &str = "workspace.json";

/// Folders that change whenever tests run, or that no test depends on.
static CACHES: LazyLock<FolderFilter> =
    LazyLock::new(|| folder_filter(&[Contents::ToolState, Contents::BuildOutput]));
/// A run that reuses nothing hashes the files only up to these totals.
const MOST_HASHED_FILES: usize = 20_000;
const MOST_HASHED_BYTES: u64 = 512 << 20;
/// A run that reuses nothing keeps no snapshot of more files than this.
const MOST_FILES: usize = 500_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot(Vec<FileState>);

#[derive(Serialize, Deserialize)]
struct FileState {
    /// The path from the working folder.
    #[serde(with = "crate::stored_path")]
    path: PathBuf,
    /// A hash of the size and the times. It is absent if the file was edited during the run.
    stamp: Option<u64>,
    /// A hash of the contents. It is absent if the file was not read, or was edited during the run.
    hash: Option<u64>,
}

impl FileState {
    fn is_same(&self, other: &Self) -> bool {
        match (self.hash, other.hash) {
            (Some(own), Some(others)) => own == others,
            _ => self.stamp.is_some() && self.stamp == other.stamp,
        }
    }
}

impl Snapshot {
    /// Records the files under the working folder, except `output`, and the files and folders that
    /// are `named`. Unless the run `reuses` verdicts, the effort is limited.
    pub(crate) fn take(output: &Path, named: &[PathBuf], reuses: bool) -> Option<Self> {
        let output = output.canonicalize().ok();
        let is_left_out = |entry: &DirEntry| {
            let is_folder = entry.depth() > 0 && entry.file_type().is_dir();
            CACHES.skips(entry) || (is_folder && entry.path().canonicalize().ok() == output)
        };
        // An argument such as `..` or `/` is a root for the runner, and not a folder of tests.
        let working = std::env::current_dir().ok()?;
        let named = named
            .iter()
            .filter(|path| path.canonicalize().is_ok_and(|real| !working.starts_with(real)));

        let mut files = BTreeMap::new();
        for root in named.map(PathBuf::as_path).chain([Path::new(".")]) {
            let walk = WalkDir::new(root).follow_links(true).into_iter();
            for entry in walk.filter_entry(|entry| !is_left_out(entry)).flatten() {
                if entry.file_type().is_file()
                    && let Ok(metadata) = entry.path().metadata()
                {
                    files.insert(normalised(entry.path()), (metadata.len(), stamp(&metadata)));
                }
                if !reuses && files.len() > MOST_FILES {
                    return None;
                }
            }
        }
        let bytes: u64 = files.values().map(|(size, _)| size).sum();
        let hashes = reuses || (files.len() <= MOST_HASHED_FILES && bytes <= MOST_HASHED_BYTES);
        let states = files.into_par_iter().map(|(path, (_, stamp))| {
            let hash = if hashes { hash(&path).ok() } else { None };
            FileState { path, stamp: Some(stamp), hash }
        });
        Some(Self(states.collect()))
    }

    /// The files that are new, gone or different.
    pub(crate) fn changes_since(&self, earlier: &Self) -> BTreeSet<PathBuf> {
        let mut unmatched: BTreeMap<_, _> = earlier.0.iter().map(|old| (&old.path, old)).collect();
        let mut changed = BTreeSet::new();
        for file in &self.0 {
            if !unmatched.remove(&file.path).is_some_and(|old| old.is_same(file)) {
                changed.insert(file.path.clone());
            }
        }
        changed.extend(unmatched.into_keys().cloned());
        changed
    }

    pub(crate) fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok()
    }

    /// Stores `snapshot` beside a journal whose verdicts all hold for it.
    pub(crate) fn keep(snapshot: Option<&Self>, folder: &Folder) -> Result<()> {
        let Some(snapshot) = snapshot else { return Ok(()) };
        whole_file::write(&folder.path().join(FILE), &serde_json::to_vec(snapshot)?)
            .map_err(|error| unwritable(folder.path(), &error))
    }

    /// Marks the files that were edited during the run in `folder`. Its verdicts may come from
    /// either version, so such a file counts as changed next time even if the edit is undone.
    pub(crate) fn mark_edited(folder: &Folder) -> Result<()> {
        let Some(mut snapshot) = Self::read(folder.path()) else { return Ok(()) };
        let mut any_edited = false;
        for file in &mut snapshot.0 {
            if file.path.metadata().ok().map(|metadata| stamp(&metadata)) != file.stamp {
                (file.stamp, file.hash, any_edited) = (None, None, true);
            }
        }
        Self::keep(any_edited.then_some(&snapshot), folder)
    }
}

/// Whether `path` is at or under a folder in which tools keep their own state.
pub(crate) fn is_in_cache(path: &Path) -> bool {
    CACHES.covers(path)
}

/// The stamp includes the change time, which no program can set back.
fn stamp(file: &Metadata) -> u64 {
    let parts =
        [file.len() as i64, file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
    xxh3_64(parts.map(i64::to_le_bytes).as_flattened())
}

fn hash(path: &Path) -> io::Result<u64> {
    let mut hasher = Xxh3::new();
    io::copy(&mut BufReader::with_capacity(1 << 16, File::open(path)?), &mut hasher)?;
    Ok(hasher.digest())
}
