//! The table of watched files, which the driver writes once and every test process maps.
//!
//! It is a header, rows sorted by inode number, and their paths. A row matches only if its path
//! still leads to the same device and inode. So a reused inode number is never mistaken for a
//! fixture, no descriptor is held to prevent that, and the table also holds inside an overlay,
//! which keeps inode numbers but not devices.

use std::ffi::CStr;

use crate::kernel::{At, Errno, Fd, Mapping};

/// The last byte is the version of this format and of the slot's.
const MAGIC: u64 = u64::from_le_bytes(*b"httpmut1");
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
    pub inode: u64,
    pub kind: Kind,
    /// The file's index. Copies share one, and a folder has that of some file below it.
    pub file: u32,
    /// What names it in a slot. A copy has its own, as a test may write one from the other.
    pub entry: u32,
    /// Absolute, and itself no link unless the row is for one.
    pub path: &'a CStr,
}

pub fn encode(rows: &mut [Row], allow_network: bool) -> Vec<u8> {
    rows.sort_by_key(|row| row.inode);
    let mut words = vec![MAGIC, allow_network.into(), rows.len() as u64];
    let mut paths = Vec::new();
    let start = (HEADER_WORDS + rows.len() * ROW_WORDS) * 8;
    for row in rows {
        let (kind, path) = (row.kind as u64, (start + paths.len()) as u64);
        words.extend([row.inode, kind, row.file.into(), row.entry.into(), path]);
        paths.extend(row.path.to_bytes_with_nul());
    }
    words.into_iter().flat_map(u64::to_le_bytes).chain(paths).collect()
}

pub struct Table(Mapping);

impl Table {
    pub fn load(path: &CStr) -> Result<Self, Errno> {
        let table = Self(Fd::reading(path)?.map()?);
        if table.word(0) == Some(MAGIC) { Ok(table) } else { Err(libc::EPROTO) }
    }

    pub fn allows_network(&self) -> bool {
        self.word(1) == Some(1)
    }

    /// The row of the file that has this status.
    pub fn find(&self, status: &libc::stat) -> Option<Row<'_>> {
        self.numbered(status.st_ino).find(|row| {
            let now = At::cwd(row.path.as_ptr()).stat(false);
            now.is_ok_and(|now| (now.st_dev, now.st_ino) == (status.st_dev, status.st_ino))
        })
    }

    /// The rows with this inode number, on whatever device.
    pub fn numbered(&self, inode: u64) -> impl Iterator<Item = Row<'_>> {
        let count = self.count();
        let (mut low, mut high) = (0, count);
        while low < high {
            let middle = low.midpoint(high);
            if self.inode(middle) < Some(inode) { low = middle + 1 } else { high = middle }
        }
        let same = (low..count).take_while(move |&row| self.inode(row) == Some(inode));
        same.filter_map(|row| self.row(row))
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.count()).filter_map(|row| self.row(row))
    }

    fn count(&self) -> usize {
        self.word(2).unwrap_or(0) as usize
    }

    fn inode(&self, row: usize) -> Option<u64> {
        self.word(HEADER_WORDS + row * ROW_WORDS)
    }

    fn row(&self, row: usize) -> Option<Row<'_>> {
        let field = |field| self.word(HEADER_WORDS + row * ROW_WORDS + field);
        Some(Row {
            inode: field(0)?,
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
