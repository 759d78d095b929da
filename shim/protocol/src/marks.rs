//! Says which of the machine's own files the emulated overlay may show otherwise than the disk does.
//!
//! A file is marked once a layer hides it, and a folder once a layer adds a name to it or removes one.
//! The shim reads every unmarked file straight from the disk, which saves a round trip to the keeper.
//! Inode numbers share the marks, so a mark may also slow down the reads of an unchanged file.

use std::ffi::CStr;

use crate::kernel::{Fd, Mapping};

/// The name of the marks' file in a slot.
pub const FILE: &str = "marks";
/// The file has one byte for each mark, which is not zero if the mark is set.
pub const COUNT: usize = 1 << 16;
/// This mark stands for every file. It is set when a link changes, or the mode of a folder, since any
/// path may lead through those.
pub const EVERYTHING: usize = 0;

pub fn position(inode: u64) -> usize {
    1 + (inode % (COUNT as u64 - 1)) as usize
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
}
