//! Lists a folder that is in several layers.
//!
//! How far a listing has got must follow its descriptor through `dup`, `fork` and `rewinddir`, as the
//! kernel's own offset does. So each answer replaces the descriptor with a new one for the same
//! folder, whose offset is a bookmark.

use std::collections::BTreeMap;
use std::fs::{File, FileType};
use std::io::{Seek, SeekFrom};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::rc::Rc;

use httpmut_protocol::kernel::Errno;

use super::super::call::Call;
use super::super::listener::{Answer, Listener};
use super::tree::{Entry, Name, Tree, errno};

/// The offset of a listing that has ended. Other bookmarks follow it. No file system is likely to use
/// these offsets, and all accept them.
const END: u64 = 0x68_0000_0000;
/// So many unfinished listings are remembered.
const MOST_BOOKMARKS: usize = 1024;
/// The bytes of a `linux_dirent64` before its name.
const HEADER: usize = 19;

#[derive(Default)]
pub(super) struct Listings {
    /// For each bookmark, the names of its listing and how many of them have been given.
    bookmarks: BTreeMap<u64, (Rc<[Name]>, usize)>,
}

impl Listings {
    /// Answers `getdents64`.
    pub(super) fn answer(
        &mut self,
        tree: &mut Tree,
        listener: &Listener,
        call: &Call,
    ) -> Result<Answer, Errno> {
        let [descriptor, buffer, room, ..] = call.arguments;
        let link = call.caller.descriptor_link(descriptor as i32);
        let Some(opened) = link.read_link().ok().filter(|opened| opened.is_absolute()) else {
            return Ok(Answer::GoAhead);
        };
        let (folder, layer) = tree.unstored(&opened);
        let layers = match tree.entry(folder) {
            Ok(Entry::Folder { layers, .. }) => layers,
            Ok(Entry::Missing { is_deleted: true }) => return Err(libc::ENOENT),
            _ => return Ok(Answer::GoAhead),
        };
        if !layers.is_merged() && layers.has(layer) && !tree.has_unlisted(folder) {
            return Ok(Answer::GoAhead);
        }
        let (offset, flags) = call.caller.offset_and_flags(descriptor as i32).ok_or(libc::EBADF)?;
        let (names, given) = match (offset, self.bookmarks.get(&offset)) {
            (END, _) => return Ok(Ok(0).into()),
            (_, Some(bookmark)) => bookmark.clone(),
            (0, _) => {
                let dots = [".", ".."].map(|name| {
                    let status = opened.join(name).metadata().ok();
                    let inode = status.as_ref().map_or(1, MetadataExt::ino);
                    Name { name: name.into(), inode, kind: status.map(|it| it.file_type()) }
                });
                (dots.into_iter().chain(tree.names(layers, folder)?).collect(), 0)
            }
            // The kernel began this listing, when the folder was in one layer.
            _ => return Ok(Answer::GoAhead),
        };
        let (bytes, count) = encode(&names[given..], room as u32 as usize);
        if count == 0 {
            return Err(libc::EINVAL);
        }
        if !call.caller.write(buffer, &bytes) {
            return Err(libc::EFAULT);
        }
        let mut replacement = File::open(link).map_err(errno)?;
        replacement.seek(SeekFrom::Start(self.bookmark(names, given + count))).map_err(errno)?;
        listener.add(call.id, replacement.as_raw_fd(), Some(descriptor as i32), flags)?;
        Ok(Ok(bytes.len() as i64).into())
    }

    fn bookmark(&mut self, names: Rc<[Name]>, given: usize) -> u64 {
        if given == names.len() {
            return END;
        }
        let offset = self.bookmarks.last_key_value().map_or(END, |(last, _)| *last) + 1;
        self.bookmarks.insert(offset, (names, given));
        if self.bookmarks.len() > MOST_BOOKMARKS {
            self.bookmarks.pop_first();
        }
        offset
    }
}

/// The records of as many names as fit in `room` bytes, and their number.
fn encode(names: &[Name], room: usize) -> (Vec<u8>, usize) {
    let mut bytes = Vec::new();
    for (count, Name { name, inode, kind }) in names.iter().enumerate() {
        let length = (HEADER + name.len() + 1).next_multiple_of(8);
        let end = bytes.len() + length;
        if end > room {
            return (bytes, count);
        }
        bytes.extend(inode.to_ne_bytes());
        bytes.extend(END.to_ne_bytes());
        bytes.extend((length as u16).to_ne_bytes());
        bytes.push(kind.map_or(libc::DT_UNKNOWN, type_code));
        bytes.extend(name.as_bytes());
        bytes.resize(end, 0);
    }
    (bytes, names.len())
}

fn type_code(kind: FileType) -> u8 {
    let codes = [
        (kind.is_file(), libc::DT_REG),
        (kind.is_dir(), libc::DT_DIR),
        (kind.is_symlink(), libc::DT_LNK),
        (kind.is_fifo(), libc::DT_FIFO),
        (kind.is_socket(), libc::DT_SOCK),
    ];
    codes.into_iter().find(|(is, _)| *is).map_or(libc::DT_UNKNOWN, |(_, code)| code)
}
