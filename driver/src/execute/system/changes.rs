//! Finds what an execution changed in a folder, by comparing the status of every entry.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub(super) struct ChangeTracker {
    folder: PathBuf,
    /// By path inside the folder. The folder itself has the empty path.
    stamps: BTreeMap<PathBuf, Stamp>,
}

#[derive(PartialEq, Eq)]
struct Stamp {
    inode: u64,
    mode: u32,
    owner: (u32, u32),
    modified: (i64, i64),
    /// A folder has neither, since an overlay keeps its own notes in a folder's attributes.
    size_and_change_time: Option<(u64, i64, i64)>,
}

impl ChangeTracker {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { stamps: stamps(&folder), folder }
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Takes the folder's present state for the unchanged one.
    pub(super) fn reset(&mut self) {
        self.stamps = stamps(&self.folder);
    }

    /// The paths that were made, changed or removed since the last reset, in order.
    pub(super) fn changed(&self) -> Vec<PathBuf> {
        let now = stamps(&self.folder);
        let paths: BTreeSet<_> = now.keys().chain(self.stamps.keys()).collect();
        paths.into_iter().filter(|&path| now.get(path) != self.stamps.get(path)).cloned().collect()
    }
}

impl Stamp {
    fn of(status: &Metadata) -> Self {
        let size_and_change_time = (status.len(), status.ctime(), status.ctime_nsec());
        Self {
            inode: status.ino(),
            mode: status.mode(),
            owner: (status.uid(), status.gid()),
            modified: (status.mtime(), status.mtime_nsec()),
            size_and_change_time: (!status.is_dir()).then_some(size_and_change_time),
        }
    }
}

fn stamps(top: &Path) -> BTreeMap<PathBuf, Stamp> {
    let mut stamps = BTreeMap::new();
    let mut pending = Vec::from_iter(top.symlink_metadata().map(|status| (PathBuf::new(), status)));
    while let Some((path, status)) = pending.pop() {
        if status.is_dir() {
            for entry in entries(&top.join(&path), &status) {
                pending.extend(entry.metadata().map(|found| (path.join(entry.file_name()), found)));
            }
        }
        stamps.insert(path, Stamp::of(&status));
    }
    stamps
}

/// Lists a folder, after opening it up if a test has closed it to its owner.
fn entries(folder: &Path, status: &Metadata) -> impl Iterator<Item = fs::DirEntry> + use<> {
    if status.mode() & 0o500 != 0o500 {
        let _ = fs::set_permissions(folder, Permissions::from_mode(status.mode() | 0o500));
    }
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Leaves out each folder that has a changed path inside it. `changed` must be in order.
pub(super) fn innermost(changed: &[PathBuf]) -> impl Iterator<Item = &PathBuf> {
    changed.iter().enumerate().filter_map(|(index, path)| {
        let next = changed.get(index + 1);
        next.is_none_or(|next| !next.starts_with(path)).then_some(path)
    })
}
