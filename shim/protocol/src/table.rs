//! The table of watched files, which the driver writes once and every test process maps.
//!
//! It is a header, rows sorted by key, and their paths. A file has a row under its inode number,
//! which finds it through any link, and another under a hash of its name, which still finds it
//! after an editor has replaced it or an overlay has renumbered it. A key only suggests a row. The
//! row matches if its path leads to the same device and inode at that moment.

use std::ffi::CStr;

use crate::kernel::{At, Errno, Fd, Mapping};

/// The last byte is the version of this format and of the slot's.
const MAGIC: u64 = u64::from_le_bytes(*b"httpmut2");
const HEADER_WORDS: usize = 3;
const ROW_WORDS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    /// A symbolic link by which a watched file was named.
    Link,
    /// A folder above a watched file, or a link to one.
    Folder,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// An inode number, or the [`hash`] of a name.
    pub key: u64,
    pub kind: Kind,
    /// The file's index. Copies share one, and a folder has that of some file below it.
    pub file: u32,
    /// What names it in a slot. A copy has its own, as a test may write one from the other.
    pub entry: u32,
    /// Absolute, and itself no link unless the row is for one.
    pub path: &'a CStr,
}

/// The FNV-1a hash, which needs no allocation and is the same in every process.
pub fn hash(bytes: &[u8]) -> u64 {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

pub fn encode(rows: &mut [Row], allow_network: bool) -> Vec<u8> {
    rows.sort_by_key(|row| row.key);
    let mut words = vec![MAGIC, allow_network.into(), rows.len() as u64];
    let mut paths = Vec::new();
    let start = (HEADER_WORDS + rows.len() * ROW_WORDS) * 8;
    for row in rows {
        let (kind, path) = (row.kind as u64, (start + paths.len()) as u64);
        words.extend([row.key, kind, row.file.into(), row.entry.into(), path]);
        paths.extend(row.path.to_bytes_with_nul());
    }
    words.into_iter().flat_map(u64::to_le_bytes).chain(paths).collect()
}

pub struct Table(Mapping);

impl Table {
    pub fn load(path: &CStr) -> Result<Self, Errno> {
        // SAFETY: the driver never changes a table in place. It renames a new file over the old.
        let table = Self(unsafe { Fd::reading_directly(path)?.map(libc::MAP_PRIVATE) }?);
        if table.word(0) == Some(MAGIC) { Ok(table) } else { Err(libc::EPROTO) }
    }

    pub fn allows_network(&self) -> bool {
        self.word(1) == Some(1)
    }

    /// The row of the file that has this status, and was reached by a path that ends in `name`.
    pub fn find(&self, status: &libc::stat, name: &[u8]) -> Option<Row<'_>> {
        self.with_key(status.st_ino).chain(self.with_key(hash(name))).find(|row| {
            let now = At::cwd(row.path.as_ptr()).stat(false);
            now.is_ok_and(|now| (now.st_dev, now.st_ino) == (status.st_dev, status.st_ino))
        })
    }

    pub fn with_key(&self, key: u64) -> impl Iterator<Item = Row<'_>> {
        let count = self.count();
        let (mut low, mut high) = (0, count);
        while low < high {
            let middle = low.midpoint(high);
            if self.key(middle) < Some(key) { low = middle + 1 } else { high = middle }
        }
        let same = (low..count).take_while(move |&row| self.key(row) == Some(key));
        same.filter_map(|row| self.row(row))
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.count()).filter_map(|row| self.row(row))
    }

    fn count(&self) -> usize {
        self.word(2).unwrap_or(0) as usize
    }

    fn key(&self, row: usize) -> Option<u64> {
        self.word(HEADER_WORDS + row * ROW_WORDS)
    }

    fn row(&self, row: usize) -> Option<Row<'_>> {
        let field = |field| self.word(HEADER_WORDS + row * ROW_WORDS + field);
        Some(Row {
            key: field(0)?,
            kind: *[Kind::File, Kind::Link, Kind::Folder].get(field(1)? as usize)?,
            file: field(2)? as u32,
            entry: field(3)? as u32,
            path: CStr::from_bytes_until_nul(self.0.bytes().get(field(4)? as usize..)?).ok()?,
        })
    }

    fn word(&self, index: usize) -> Option<u64> {
        self.0.bytes().get(index * 8..)?.first_chunk().copied().map(u64::from_le_bytes)
    }
}
