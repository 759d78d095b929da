//! What a call on a watched file does within one slot. Every back end decides here.
//!
//! A slot holds at most one of three entries for a file: the bytes to serve, what the test wrote,
//! or a mark that the test deleted it. With none, the test reads the original.

use std::ffi::{CStr, c_int};

use crate::event::Line;
use crate::kernel::{At, Errno, Fd};
use crate::table::{self, Kind, Row, Table};
use crate::text::{self, Text};
use crate::{LOG, SERVED, WRITTEN, network};

const DELETED: &str = "deleted-";
const DELETED_FOLDER: &str = "deleted-folder-";

/// The longest path of a slot that leaves room for the names in it.
pub const LONGEST_SLOT: usize = text::CAPACITY - 48;

/// The path to make a call on, or `None` for the one that the test gave.
pub type Route = Result<Option<Text>, Errno>;

/// The result of a call that was dealt with here, or `None` if it should go ahead.
pub type Handled = Option<Result<(), Errno>>;

enum State {
    Original,
    Served(Text),
    Written(Text),
    Deleted,
}

pub struct View {
    table: Table,
    slot: Text,
}

impl View {
    pub fn load(table: &CStr, slot: &CStr) -> Result<Self, Errno> {
        let slot = Text::new(slot.to_bytes()).and('/');
        let table = Table::load(table).inspect_err(|_| {
            append(&slot, Line::Fault("the table of watched files can't be loaded"));
        })?;
        Ok(Self { table, slot })
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The path of `name` in the slot.
    pub fn path(&self, name: &str) -> Text {
        self.slot.clone().and(name)
    }

    pub fn log(&self, line: Line) {
        append(&self.slot, line);
    }

    /// The watched file at a path.
    pub fn file(&self, at: At, follow: bool) -> Option<Row<'_>> {
        self.find(at, follow, |status| !has_folder_type(status))
            .filter(|row| row.kind == Kind::File)
    }

    /// Where the bytes to serve for a file are, if it has any.
    pub fn served(&self, row: Row) -> Option<Text> {
        Some(self.entry(SERVED, row)).filter(exists)
    }

    pub fn stat(&self, row: Row) -> Route {
        match self.state(row) {
            State::Original => Ok(None),
            State::Served(path) | State::Written(path) => Ok(Some(path)),
            State::Deleted => Err(libc::ENOENT),
        }
    }

    /// A path in the result exists already, so it must be opened without `O_EXCL`.
    pub fn open(&self, row: Row, flags: c_int) -> Route {
        let has = |flag| flags & flag == flag;
        if has(libc::O_DIRECTORY) {
            return Ok(None);
        }
        if has(libc::O_PATH) {
            return self.stat(row);
        }
        let state = self.state(row);
        let deleted = matches!(state, State::Deleted);
        if deleted && !has(libc::O_CREAT) {
            return Err(libc::ENOENT);
        }
        if !deleted && has(libc::O_CREAT | libc::O_EXCL) {
            return Err(libc::EEXIST);
        }
        if deleted || has(libc::O_TRUNC) {
            return self.replace(row, None).map(Some);
        }
        let access = flags & libc::O_ACCMODE;
        if access != libc::O_WRONLY {
            self.log(Line::Opened { file: row.file, served: matches!(state, State::Served(_)) });
        }
        match state {
            _ if access != libc::O_RDONLY => self.change_contents(row),
            State::Served(path) | State::Written(path) => Ok(Some(path)),
            State::Original | State::Deleted => Ok(None),
        }
    }

    /// For a call that may change a file's bytes in place. What is read from the file afterwards
    /// is the test's own work, and no proof that the mutant was served.
    pub fn change_contents(&self, row: Row) -> Route {
        if let Some(served) = self.served(row) {
            let written = self.entry(WRITTEN, row);
            let renamed = At::direct(served.as_ptr()).rename(At::direct(written.as_ptr()));
            // Another process of the test may have renamed it first.
            if let Some(errno) = renamed.err().filter(|&errno| errno != libc::ENOENT) {
                self.fault(errno);
            }
        }
        self.change(row)
    }

    /// For a call that changes a file's mode or times.
    pub fn change(&self, row: Row) -> Route {
        match self.state(row) {
            State::Original => self.replace(row, Some(&Fd::reading(row.path)?)).map(Some),
            State::Served(path) | State::Written(path) => {
                self.log(Line::Wrote { file: row.file });
                Ok(Some(path))
            }
            State::Deleted => Err(libc::ENOENT),
        }
    }

    pub fn unlink(&self, at: At) -> Handled {
        let row = self.row(at, false)?;
        match row.kind {
            Kind::Folder if is_folder(at) => None,
            Kind::Folder => Some(self.refuse(row, libc::EPERM)),
            Kind::File | Kind::Link => Some(self.delete(row)),
        }
    }

    /// As `unlinkat`.
    pub fn unlink_with(&self, at: At, flags: c_int) -> Handled {
        if flags & libc::AT_REMOVEDIR == 0 { self.unlink(at) } else { self.remove_folder(at) }
    }

    /// A watched folder is never empty on disk, so its removal only seems to succeed.
    pub fn remove_folder(&self, at: At) -> Handled {
        let row = self.row(at, false).filter(|row| row.kind == Kind::Folder)?;
        matches!(self.state(row), State::Deleted)
            .then(|| self.create(&self.deleted_folder(row)).map(drop))
    }

    pub fn make_folder(&self, at: At) -> Handled {
        let row = self.row(at, false).filter(|row| row.kind == Kind::Folder)?;
        At::direct(self.deleted_folder(row).as_ptr()).unlink().ok().map(Ok)
    }

    pub fn rename(&self, from: At, to: At, flags: u32) -> Handled {
        let (source, target) = (self.row(from, false), self.row(to, false));
        let either = source.or(target)?;
        let folder = [source, target].into_iter().flatten().find(|row| row.kind == Kind::Folder);
        Some(match (source, target, folder) {
            (Some(source), Some(target), _) if source.path == target.path => Ok(()),
            // As between file systems: `mv` and its like then copy and delete, file by file.
            (.., Some(folder)) => self.refuse(folder, libc::EXDEV),
            _ if flags & !libc::RENAME_NOREPLACE != 0 => self.refuse(either, libc::EINVAL),
            _ => self
                .copy((from, source), (to, target), flags == 0)
                .and_then(|()| source.map_or_else(|| from.unlink(), |row| self.delete(row))),
        })
    }

    /// A second name for a fixture would be taken for the fixture, so the test gets a copy.
    pub fn link(&self, from: At, to: At, flags: c_int) -> Handled {
        let follow = flags & libc::AT_SYMLINK_FOLLOW != 0;
        let (source, target) = (self.file(from, follow), self.file(to, false));
        source.or(target)?;
        Some(self.copy((from, source), (to, target), false))
    }

    /// Whether the guard refuses the `sockaddr` in these bytes. A refusal is logged.
    pub fn refuses(&self, address: &[u8]) -> bool {
        let outside = network::address(address).filter(network::leaves);
        let refused = outside.filter(|_| !self.table.allows_network());
        refused.inspect(|address| self.log_refusal(Text::new(b"").and(address).bytes())).is_some()
    }

    /// Logs an attempt to connect to the `sockaddr` in these bytes, if that is a local service.
    pub fn log_connection(&self, address: &[u8]) {
        if network::is_local_service(address) {
            self.log(Line::Connected);
        }
    }

    pub fn log_refusal(&self, address: &[u8]) {
        self.log(Line::Refused(address.utf8_chunks().next().map_or("", |chunk| chunk.valid())));
    }

    /// Whether a listing of `folder` should leave out the entry with this name.
    pub fn hides(&self, folder: c_int, name: &CStr) -> bool {
        let entry = At { folder, path: name.as_ptr() };
        self.table.with_key(table::hash(name.to_bytes())).any(|row| row.kind != Kind::Folder)
            && self.row(entry, false).is_some_and(|row| exists(&self.entry(DELETED, row)))
    }

    /// Whatever is watched at a path.
    pub fn row(&self, at: At, follow: bool) -> Option<Row<'_>> {
        self.find(at, follow, |_| true)
    }

    /// The row at a path, if the path exists and its status is `wanted`.
    fn find(&self, at: At, follow: bool, wanted: fn(&libc::stat) -> bool) -> Option<Row<'_>> {
        let status = at.stat(follow).ok().filter(wanted)?;
        // SAFETY: the kernel has read a whole path from this pointer, so it is a C string.
        self.table.find(&status, last_name(unsafe { CStr::from_ptr(at.path) }))
    }

    /// Whether `path` could lead to a watched file, given the `status` of what the disk has there.
    pub fn may_watch(&self, path: &CStr, status: Option<&libc::stat>) -> bool {
        let keys = [Some(table::hash(last_name(path))), status.map(|status| status.st_ino)];
        !status.is_some_and(has_folder_type)
            && keys.into_iter().flatten().any(|key| self.table.with_key(key).next().is_some())
    }

    fn deleted_folder(&self, row: Row) -> Text {
        self.path(DELETED_FOLDER).and(table::hash(row.path.to_bytes()))
    }

    fn entry(&self, prefix: &str, row: Row) -> Text {
        self.path(prefix).and(row.entry)
    }

    fn state(&self, row: Row) -> State {
        let present = |prefix| Some(self.entry(prefix, row)).filter(exists);
        (present(SERVED).map(State::Served))
            .or_else(|| present(WRITTEN).map(State::Written))
            .or_else(|| present(DELETED).map(|_| State::Deleted))
            .unwrap_or(State::Original)
    }

    fn refuse(&self, row: Row, errno: Errno) -> Result<(), Errno> {
        self.log(Line::Wrote { file: row.file });
        Err(errno)
    }

    fn delete(&self, row: Row) -> Result<(), Errno> {
        if matches!(self.state(row), State::Deleted) {
            return Err(libc::ENOENT);
        }
        self.create(&self.entry(DELETED, row))?;
        self.keep_only(DELETED, row);
        Ok(())
    }

    fn replace(&self, row: Row, contents: Option<&Fd>) -> Result<Text, Errno> {
        let path = self.entry(WRITTEN, row);
        let file = self.create(&path)?;
        if let Some(contents) = contents {
            contents.copy_to(&file).inspect_err(|&errno| self.fault(errno))?;
        }
        self.keep_only(WRITTEN, row);
        Ok(path)
    }

    fn keep_only(&self, kept: &str, row: Row) {
        for prefix in [SERVED, WRITTEN, DELETED].into_iter().filter(|&prefix| prefix != kept) {
            let _ = At::direct(self.entry(prefix, row).as_ptr()).unlink();
        }
        self.log(Line::Wrote { file: row.file });
    }

    fn copy(
        &self,
        (from, source): (At, Option<Row>),
        (to, target): (At, Option<Row>),
        overwrite: bool,
    ) -> Result<(), Errno> {
        if is_folder(from) {
            return Err(libc::ENOTDIR);
        }
        let taken = match target {
            Some(row) => !matches!(self.state(row), State::Deleted),
            None => to.stat(false).is_ok(),
        };
        if taken && !overwrite {
            return Err(libc::EEXIST);
        }
        let routed = source.map_or(Ok(None), |row| self.open(row, libc::O_RDONLY))?;
        let from = routed.as_ref().map_or(from, |path| At::cwd(path.as_ptr()));
        let contents = from.open(libc::O_RDONLY, 0)?;
        match target {
            Some(row) => self.replace(row, Some(&contents)).map(drop),
            None => {
                if taken {
                    to.unlink()?;
                }
                contents.copy_to(&to.open(libc::O_WRONLY | libc::O_CREAT | libc::O_EXCL, 0o666)?)
            }
        }
    }

    fn create(&self, path: &Text) -> Result<Fd, Errno> {
        let flags = libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC;
        At::direct(path.as_ptr()).open(flags, 0o644).inspect_err(|&errno| self.fault(errno))
    }

    fn fault(&self, errno: Errno) {
        let why = Text::new(b"a write to a fixture can't be diverted: error ").and(errno);
        self.log(Line::Fault(why.c_str().to_str().unwrap_or_default()));
    }
}

fn last_name(path: &CStr) -> &[u8] {
    path.to_bytes().rsplit(|&byte| byte == b'/').find(|name| !name.is_empty()).unwrap_or_default()
}

fn exists(path: &Text) -> bool {
    At::direct(path.as_ptr()).stat(false).is_ok()
}

fn is_folder(at: At) -> bool {
    at.stat(false).is_ok_and(|status| has_folder_type(&status))
}

fn has_folder_type(status: &libc::stat) -> bool {
    status.st_mode & libc::S_IFMT == libc::S_IFDIR
}

/// The log is opened for each line, since tests close and count descriptors.
fn append(slot: &Text, line: Line) {
    let path = slot.clone().and(LOG);
    let log = At::direct(path.as_ptr()).open(libc::O_WRONLY | libc::O_APPEND, 0);
    if log.and_then(|log| log.write(Text::new(b"").and(line).and('\n').bytes())).is_err() {
        // This needs no room and no descriptor, and tells the driver that a line was lost.
        let _ = At::direct(path.as_ptr()).unlink();
    }
}
