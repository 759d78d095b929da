//! The contents that the workspace's files had when a run began.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::Xxh3;

use super::folder::{Folder, unwritable};
use crate::recording::normalised;

pub(super) const FILE: &str = "workspace.json";

/// Folders that change whenever tests run, or that no test depends on.
const CACHES: &[&str] =
    &[".git", ".hg", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"];
/// A folder with one of these is a build cache, or a run's results.
const MARKS: &[&str] = &["CACHEDIR.TAG", super::line::FILE];
/// The most that a run reads on the chance that the next is incremental.
const MOST_FILES: usize = 20_000;
const MOST_BYTES: u64 = 512 << 20;

/// A hash of each file, by its path from the working folder.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Snapshot(BTreeMap<String, u64>);

impl Snapshot {
    /// Of the files under the working folder but not under `output`, and of those `named`. None if
    /// that is much to read and not `needed`.
    pub(crate) fn take(output: &Path, named: &[PathBuf], needed: bool) -> Option<Self> {
        let output = output.canonicalize().ok();
        let is_left_out = |entry: &DirEntry| {
            let path = entry.path();
            entry.depth() > 0
                && entry.file_type().is_dir()
                && (CACHES.iter().any(|name| entry.file_name() == *name)
                    || MARKS.iter().any(|mark| path.join(mark).exists())
                    || path.canonicalize().ok() == output)
        };
        let walk = WalkDir::new(".").follow_links(true).into_iter();
        let (mut paths, mut bytes) = (Vec::new(), 0);
        for (entry, count) in walk.filter_entry(|it| !is_left_out(it)).flatten().zip(1..) {
            if entry.file_type().is_file() {
                bytes += entry.metadata().map_or(0, |it| it.len());
                paths.push(entry.into_path());
            }
            if !needed && (count > MOST_FILES || bytes > MOST_BYTES) {
                return None;
            }
        }
        let paths = paths.iter().chain(named.iter().filter(|path| path.is_file()));
        let hashed =
            |path: &PathBuf| Some((normalised(path).to_string_lossy().into(), hash(path).ok()?));
        Some(Self(paths.filter_map(hashed).collect()))
    }

    /// The files that are new, gone or different.
    pub(crate) fn changes_since(&self, earlier: &Self) -> BTreeSet<PathBuf> {
        let paths = self.0.keys().chain(earlier.0.keys());
        paths.filter(|path| self.0.get(*path) != earlier.0.get(*path)).map(PathBuf::from).collect()
    }

    pub(super) fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok()
    }

    /// Keeps `snapshot` beside a journal. One that has been `resumed` in another workspace is true
    /// of neither.
    pub(crate) fn keep(snapshot: Option<&Self>, folder: &Folder, resumed: bool) -> Result<()> {
        let (folder, path) = (folder.path(), folder.path().join(FILE));
        let is_as_before = |now: &&Self| {
            Self::read(folder).is_some_and(|then| now.changes_since(&then).is_empty())
        };
        let kept = match snapshot.filter(|now| !resumed || is_as_before(now)) {
            Some(snapshot) => fs::write(path, serde_json::to_vec(snapshot)?),
            None if path.exists() => fs::remove_file(path),
            None => Ok(()),
        };
        kept.map_err(|error| unwritable(folder, &error))
    }
}

fn hash(path: &Path) -> io::Result<u64> {
    let mut hasher = Xxh3::new();
    io::copy(&mut BufReader::with_capacity(1 << 16, File::open(path)?), &mut hasher)?;
    Ok(hasher.digest())
}
