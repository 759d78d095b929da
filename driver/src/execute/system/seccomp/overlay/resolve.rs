//! Follows a path that a test gave, through links and layers, to the place that it names.

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use httpmut_protocol::kernel::Errno;

use super::super::caller::Caller;
use super::tree::{Entry, Tree};

/// The kernel gives up after following this many links.
const MOST_LINKS: usize = 40;

pub(in super::super) struct Place {
    /// As the tests see it: absolute, and without links.
    pub path: PathBuf,
    pub(super) entry: Entry,
    /// Whether the kernel, which knows nothing of the layers, would arrive at the same inode.
    pub(super) is_plain: bool,
    /// Whether the path ends in `.` or `..`, by which a folder can't be moved or removed.
    pub(super) ends_in_dots: bool,
    /// Whether the path ends in a slash, so that only a folder can be there.
    pub(super) needs_folder: bool,
}

impl Tree {
    /// The place of `given`, which is relative to the caller's descriptor `folder`. Its last part need
    /// not exist. An empty path names the descriptor's own file.
    pub(super) fn resolve(
        &mut self,
        caller: Caller,
        (folder, given): (i32, &[u8]),
        follows_last_link: bool,
    ) -> Result<Place, Errno> {
        let mut walk = Walk { caller, path: PathBuf::from("/"), is_plain: true, is_in_self: false };
        let needs_folder = given.ends_with(b"/");
        let mut rest = given.to_vec();
        if given.is_empty() {
            rest = caller.descriptor_link(folder).into_os_string().into_vec();
            walk.is_in_self = true;
        } else if !given.starts_with(b"/") {
            let start = caller.descriptor_link(folder).read_link().map_err(|_| libc::EBADF)?;
            if !start.is_absolute() {
                return Err(libc::ENOTDIR);
            }
            let (path, layer) = self.unstored(&start);
            (walk.path, walk.is_plain) = (path.into(), layer == self.real());
        }
        let follows_last_link = follows_last_link || given.is_empty();
        let entry = walk.follow(self, rest, follows_last_link)?;
        let last = given.rsplit(|&byte| byte == b'/').find(|name| !name.is_empty());
        let ends_in_dots = matches!(last, Some(b"." | b".."));
        Ok(Place { path: walk.path, entry, is_plain: walk.is_plain, ends_in_dots, needs_folder })
    }
}

struct Walk {
    caller: Caller,
    path: PathBuf,
    is_plain: bool,
    /// Whether the walk has come through `/proc/self`.
    is_in_self: bool,
}

impl Walk {
    fn follow(
        &mut self,
        tree: &mut Tree,
        mut rest: Vec<u8>,
        follows_last_link: bool,
    ) -> Result<Entry, Errno> {
        for _ in 0..=MOST_LINKS {
            if rest.starts_with(b"/") {
                let (path, layer) = tree.unstored(Path::new(OsStr::from_bytes(&rest)));
                self.is_plain &= layer == tree.real();
                (rest, self.path) = (path.as_os_str().as_bytes().to_vec(), "/".into());
            }
            let mut names =
                rest.split(|&byte| byte == b'/').filter(|name| !name.is_empty()).peekable();
            let target = loop {
                match names.next() {
                    None => {
                        let entry = tree.entry(&self.path)?;
                        self.note(tree, &entry);
                        return Ok(entry);
                    }
                    Some(b".") => continue,
                    Some(b"..") => {
                        self.path.pop();
                        continue;
                    }
                    Some(name) => self.path.push(OsStr::from_bytes(name)),
                }
                let mut entry = tree.entry(&self.path)?;
                self.note(tree, &entry);
                let is_last = names.peek().is_none();
                if let Entry::Link { layer, target } = &entry
                    && (follows_last_link || !is_last)
                {
                    match self.target_of_link(target, is_last) {
                        Some(target) => break target,
                        None => entry = Entry::File { layer: *layer, kind: self.kind_of_target() },
                    }
                }
                match entry {
                    _ if is_last => return Ok(entry),
                    Entry::Folder { .. } => {}
                    Entry::Missing { .. } => return Err(libc::ENOENT),
                    _ => return Err(libc::ENOTDIR),
                }
            };
            self.path.pop();
            let parts: Vec<_> = [target.as_os_str().as_bytes()].into_iter().chain(names).collect();
            rest = parts.join(&b'/');
        }
        Err(libc::ELOOP)
    }

    fn note(&mut self, tree: &Tree, entry: &Entry) {
        self.is_plain &= match entry {
            Entry::Missing { is_deleted } => !is_deleted,
            entry => entry.layer() == Some(tree.real()),
        };
    }

    /// Where the link at the walk's path leads the caller. `None` for a link in `/proc` to an open
    /// file that only the kernel can follow: a pipe, a deleted file, or a file that is being written.
    fn target_of_link(&mut self, target: &Path, is_last: bool) -> Option<PathBuf> {
        let Ok(inside) = self.path.strip_prefix("/proc") else { return Some(target.into()) };
        if matches!(inside.to_str(), Some("self" | "thread-self")) {
            self.is_in_self = true;
            return Some(self.caller.0.to_string().into());
        }
        if inside.components().count() == 1 {
            return Some(target.into());
        }
        // Landlock closes the links of processes outside the tests.
        self.is_plain &= self.is_in_self;
        let is_written = || {
            inside.parent().is_some_and(|folder| folder.ends_with("fd"))
                && self.path.symlink_metadata().is_ok_and(|link| link.mode() & libc::S_IWUSR != 0)
        };
        let has_path =
            target.is_absolute() && !target.as_os_str().as_bytes().ends_with(b" (deleted)");
        (has_path && !(is_last && is_written())).then(|| target.into())
    }

    fn kind_of_target(&self) -> u32 {
        self.path.metadata().map_or(libc::S_IFREG, |status| status.mode() & libc::S_IFMT)
    }
}
