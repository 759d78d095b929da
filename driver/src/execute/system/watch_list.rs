//! Finds the inodes to watch: each file, the links that name it, and the folders above it.

use std::collections::{HashMap, HashSet};
use std::ffi::CString;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use httpmut_protocol::table::{self, Kind, Row};

use super::execution::FileIndex;

#[derive(Clone)]
pub(super) struct WatchedPath {
    /// Absolute, and free of links but for its last part.
    pub path: PathBuf,
    pub kind: Kind,
    pub file: FileIndex,
    /// What names it in an execution folder: the file's index, or for a copy a number past them all.
    pub number: usize,
    /// The number that the tests will see, as far as that is known beforehand.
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
        self.entries.push(WatchedPath {
            path: path.into(),
            kind: Kind::File,
            file,
            number,
            inode,
            size,
        });
        for folder in path.ancestors().skip(1).filter(|&folder| self.folders.insert(folder.into()))
        {
            let (path, kind) = (folder.to_owned(), Kind::Folder);
            self.entries.push(WatchedPath {
                path,
                kind,
                file,
                number,
                inode: inode_of(folder),
                size: 0,
            });
        }
        self.copies.entry(file).or_default().push(number);
    }

    /// The entries inside `original`, as they are in a copy of that folder.
    pub(super) fn in_copy(&self, original: &Path, copy: &Path) -> Vec<WatchedPath> {
        let moved = |entry: &WatchedPath| {
            let path = copy.join(entry.path.strip_prefix(original).ok()?);
            Some(WatchedPath { inode: inode_of(&path), path, ..entry.clone() })
        };
        self.entries.iter().filter_map(moved).collect()
    }

    pub(super) fn add(&mut self, path: &Path, file: FileIndex, number: usize) -> io::Result<()> {
        let (given, real) = (std::path::absolute(path)?, path.canonicalize()?);
        self.push(real.clone(), Kind::File, file, number)?;
        if given != real && given.is_symlink() {
            self.push(resolve_parent(&given)?, Kind::Link, file, number)?;
        }
        for folder in given.ancestors().skip(1).chain(real.ancestors().skip(1)) {
            if !self.folders.contains(folder) {
                self.folders.insert(folder.to_owned());
                self.push(resolve_parent(folder)?, Kind::Folder, file, number)?;
            }
        }
        Ok(())
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &WatchedPath> {
        self.entries.iter().filter(|entry| entry.kind == Kind::File)
    }

    pub(super) fn encode(&self, allow_network: bool) -> io::Result<Vec<u8>> {
        let path = |entry: &WatchedPath| CString::new(entry.path.as_os_str().as_encoded_bytes());
        let paths = self.entries.iter().map(path).collect::<Result<Vec<_>, _>>()?;
        let mut rows = Vec::new();
        for (entry, path) in self.entries.iter().zip(&paths) {
            let name = entry.path.file_name().unwrap_or_default().as_encoded_bytes();
            let (kind, file, number) = (entry.kind, entry.file as u32, entry.number as u32);
            let row = |key| Row { key, kind, file, entry: number, path };
            rows.extend([entry.inode, table::hash(name)].map(row));
        }
        Ok(table::encode(&mut rows, allow_network))
    }

    fn push(
        &mut self,
        path: PathBuf,
        kind: Kind,
        file: FileIndex,
        number: usize,
    ) -> io::Result<()> {
        let status = fs::symlink_metadata(&path)?;
        self.entries.push(WatchedPath {
            path,
            kind,
            file,
            number,
            inode: status.ino(),
            size: status.len(),
        });
        Ok(())
    }
}

/// Zero for a path that doesn't exist. Its row is then found by name.
pub(super) fn inode_of(path: &Path) -> u64 {
    path.symlink_metadata().map_or(0, |status| status.ino())
}

fn resolve_parent(path: &Path) -> io::Result<PathBuf> {
    match path.parent().zip(path.file_name()) {
        Some((parent, name)) => Ok(parent.canonicalize()?.join(name)),
        None => path.canonicalize(),
    }
}
