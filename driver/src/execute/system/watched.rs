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
pub(super) struct Entry {
    /// Absolute, and free of links but for its last part.
    pub path: PathBuf,
    pub kind: Kind,
    pub file: FileIndex,
    /// What names it in a slot: the file's index, or for a copy a number past them all.
    pub number: usize,
    pub inode: u64,
    pub size: u64,
}

#[derive(Clone, Default)]
pub(super) struct Watched {
    pub entries: Vec<Entry>,
    /// The numbers of each file's copies.
    pub copies: HashMap<FileIndex, Vec<usize>>,
    folders: HashSet<PathBuf>,
}

impl Watched {
    /// Watches another file that is served whatever `file` is.
    pub(super) fn add_copy(&mut self, path: &Path, file: FileIndex) -> io::Result<()> {
        let number = self.entries.len();
        self.add(path, file, number)?;
        self.copies.entry(file).or_default().push(number);
        Ok(())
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

    pub(super) fn files(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.kind == Kind::File)
    }

    pub(super) fn encode(&self, allow_network: bool) -> io::Result<Vec<u8>> {
        let path = |entry: &Entry| CString::new(entry.path.as_os_str().as_encoded_bytes());
        let paths = self.entries.iter().map(path).collect::<Result<Vec<_>, _>>()?;
        let mut rows: Vec<_> = (self.entries.iter().zip(&paths))
            .map(|(it, path)| Row {
                inode: it.inode,
                kind: it.kind,
                file: it.file as u32,
                entry: it.number as u32,
                path,
            })
            .collect();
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
        self.entries.push(Entry {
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

fn resolve_parent(path: &Path) -> io::Result<PathBuf> {
    match path.parent().zip(path.file_name()) {
        Some((parent, name)) => Ok(parent.canonicalize()?.join(name)),
        None => path.canonicalize(),
    }
}
