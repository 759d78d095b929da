//! Says which of the machine's own files the emulated overlay may show otherwise than the disk does.
//!
//! A file is marked once a layer hides it, and a folder once a layer adds a name to it or removes one.
//! The shim reads every unmarked file straight from the disk, which saves a round trip to the keeper.
//! Inode numbers share the marks, so a mark may also slow down the reads of an unchanged file.

use std::ffi::CStr;

use crate::kernel::{Fd, Mapping};

/// The name of the marks' file in a slot.
pub const FILE: &str = "marks";
/// The file has one byte for each mark, which is not zero if the mark is set. After the marks comes the
/// [time](nanoseconds) at which the driver began to set them, in the machine's byte order.
pub const COUNT: usize = 1 << 16;
/// This mark stands for every file. It is set when a link changes, or the mode of a folder, since any
/// path may lead through those.
pub const EVERYTHING: usize = 0;

pub fn position(inode: u64) -> usize {
    1 + (inode % (COUNT as u64 - 1)) as usize
}

/// A time since the epoch, as one number.
pub fn nanoseconds(seconds: i64, fraction: i64) -> i64 {
    seconds.saturating_mul(1_000_000_000).saturating_add(fraction)
}

pub struct Marks(Mapping);

impl Marks {
    pub fn load(path: &CStr) -> Option<Self> {
        // SAFETY: the file is never shortened, and is read only through `byte`.
        unsafe { Fd::reading_directly(path).ok()?.map(libc::MAP_SHARED) }.ok().map(Self)
    }

    pub fn has(&self, inode: u64) -> bool {
        [EVERYTHING, position(inode)].into_iter().any(|position| self.0.byte(position) != Some(0))
    }

    /// Whether a layer may have a name in this folder of the disk. A folder that has changed on disk may
    /// be newer than the layer's folder of the same path, and then it has no mark.
    pub fn may_have_names_in(&self, folder: &libc::stat) -> bool {
        let time = std::array::from_fn(|offset| self.0.byte(COUNT + offset).unwrap_or_default());
        self.has(folder.st_ino)
            || nanoseconds(folder.st_ctime, folder.st_ctime_nsec) >= i64::from_ne_bytes(time)
    }
}
