//! Finds the inodes to watch: each file, the links that name it, and the folders above it.

use std::collections::{HashMap, HashSet};
use std::ffi::CString;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use httpmut_protocol::table::{self, Kind, Row};

use super::execution::FileIndex;
use super::layers::below;

#[derive(Clone)]
pub(super) struct WatchedPath {
    /// Absolute, and free of links but for its last part.
    pub path: PathBuf,
    pub kind: Kind,
    pub file: FileIndex,
    /// What names it in an execution folder: the file's index, or for a copy a number past them all.
    pub number: usize,
    pub inode: u64,
    pub size: u64,
}

#[derive(Clone, Default)]
pub(super) struct WatchList {
    pub entries: Vec<WatchedPath>,
    /// The numbers of each file's copies.
    pub copies: HashMap<FileIndex, Vec<usize>>,
    folders: HashSet<PathBuf>,
}

impl WatchList {
    /// Watches another file that is served whatever `file` is. Tests find it at `path`, which has
    /// no links and need not exist outside their private folder.
    pub(super) fn add_copy(&mut self, path: &Path, status: &fs::Metadata, file: FileIndex) {
        let (number, inode, size) = (self.entries.len(), status.ino(), status.len());
        let copy = WatchedPath { path: path.into(), kind: Kind::File, file, number, inode, size };
        self.entries.push(copy.clone());
        for folder in path.ancestors().skip(1).filter(|&folder| self.folders.insert(folder.into()))
        {
            let (path, inode) = (folder.to_owned(), inode_of(folder));
            self.entries.push(WatchedPath { path, kind: Kind::Folder, inode, size: 0, ..copy });
        }
        self.copies.entry(file).or_default().push(number);
    }

    pub(super) fn add(&mut self, path: &Path, file: FileIndex) -> io::Result<()> {
        let (given, real) = (std::path::absolute(path)?, path.canonicalize()?);
        self.push(real.clone(), Kind::File, file)?;
        if given != real && given.is_symlink() {
            self.push(resolve_parent(&given)?, Kind::Link, file)?;
        }
        for folder in given.ancestors().skip(1).chain(real.ancestors().skip(1)) {
            if !self.folders.contains(folder) {
                self.folders.insert(folder.to_owned());
                self.push(resolve_parent(folder)?, Kind::Folder, file)?;
            }
        }
        Ok(())
    }

    /// Keeps the `wanted` files with their links and copies, and the folders that lead to those.
    pub(super) fn retain(&mut self, wanted: impl Fn(FileIndex) -> bool) {
        self.copies.retain(|file, _| wanted(*file));
        self.entries.retain(|entry| entry.kind == Kind::Folder || wanted(entry.file));
        let mut first_below = HashMap::new();
        for entry in self.entries.iter().rev().filter(|entry| entry.kind != Kind::Folder) {
            let folders = entry.path.ancestors().skip(1);
            first_below
                .extend(folders.map(|folder| (folder.to_owned(), (entry.file, entry.number))));
        }
        self.entries.retain_mut(|entry| {
            if entry.kind != Kind::Folder || wanted(entry.file) {
                return true;
            }
            let real = entry.path.canonicalize().unwrap_or_default();
            first_below.get(&real).map(|first| (entry.file, entry.number) = *first).is_some()
        });
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &WatchedPath> {
        self.entries.iter().filter(|entry| entry.kind == Kind::File)
    }

    /// The table for tests that find some of the entries in the layer `kept`. The keeper itself sees
    /// no layers, so `for_keeper` adds rows for the paths in that layer.
    pub(super) fn encode(
        &self,
        allow_network: bool,
        kept: &Path,
        for_keeper: bool,
    ) -> io::Result<Vec<u8>> {
        let c_path = |path: &Path| CString::new(path.as_os_str().as_encoded_bytes());
        let mut keyed = Vec::new();
        for entry in &self.entries {
            let name = entry.path.file_name().unwrap_or_default().as_encoded_bytes();
            let stored = below(kept, &entry.path);
            let kept_inode = stored.symlink_metadata().ok().map(|status| status.ino());
            let keys = [entry.inode, table::hash(name)].into_iter().chain(kept_inode);
            keyed.push((entry, c_path(&entry.path)?, keys.collect()));
            if let Some(inode) = kept_inode.filter(|_| for_keeper) {
                keyed.push((entry, c_path(&stored)?, vec![inode]));
            }
        }
        let mut rows = Vec::new();
        for (entry, path, keys) in &keyed {
            let (kind, file, number) = (entry.kind, entry.file as u32, entry.number as u32);
            rows.extend(keys.iter().map(|&key| Row { key, kind, file, entry: number, path }));
        }
        Ok(table::encode(&mut rows, allow_network))
    }

    fn push(&mut self, path: PathBuf, kind: Kind, file: FileIndex) -> io::Result<()> {
        let status = fs::symlink_metadata(&path)?;
        let (inode, size) = (status.ino(), status.len());
        self.entries.push(WatchedPath { path, kind, file, number: file, inode, size });
        Ok(())
    }
}

/// Zero for a path that doesn't exist. Its row is then found by name.
fn inode_of(path: &Path) -> u64 {
    path.symlink_metadata().map_or(0, |status| status.ino())
}

fn resolve_parent(path: &Path) -> io::Result<PathBuf> {
    match path.parent().zip(path.file_name()) {
        Some((parent, name)) => Ok(parent.canonicalize()?.join(name)),
        None => path.canonicalize(),
    }
}
