//! Decides what each call on a path does in the emulated overlay.

use std::ffi::CString;
use std::fs::File;
use std::mem::offset_of;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, lchown};
use std::path::{Path, PathBuf};

use httpmut_protocol::event::Line;
use httpmut_protocol::kernel::{Errno, passing};
use httpmut_protocol::socket::Address;
use httpmut_protocol::view::View;
use nix::sys::stat::{Mode, umask};
use rustc_hash::FxHashMap;
use rustix::fs::{AtFlags, CWD, linkat};

use super::super::call::{Action, Call, Operand};
use super::super::listener::{Answer, Listener};
use super::edit::Contents;
use super::listing::Listings;
use super::remote::Remote;
use super::resolve::Place;
use super::tree::{Entry, Tree, UPPER, c_path, errno};
use crate::execute::system::request::Emulation;
use crate::process_info;

pub(in super::super) struct EmulatedOverlay<'a> {
    pub(super) tree: Tree,
    pub(super) listener: &'a Listener,
    view: &'a View,
    listings: Listings,
    /// The address that each socket in a layer was bound to, by the socket's inode number.
    pub(super) socket_names: FxHashMap<u64, Address>,
}

impl<'a> EmulatedOverlay<'a> {
    pub(in super::super) fn new(
        emulation: &Emulation,
        listener: &'a Listener,
        view: &'a View,
    ) -> std::io::Result<Self> {
        let (listings, socket_names) = Default::default();
        Ok(Self { tree: Tree::new(emulation)?, listener, view, listings, socket_names })
    }

    /// Call after the driver has changed the upper layer.
    pub(in super::super) fn reread(&mut self) {
        self.tree.forget_all();
    }

    /// The place of the call's first or second path, which is `given`.
    pub(in super::super) fn place(
        &mut self,
        call: &Call,
        which: usize,
        (folder, given): &(i32, Vec<u8>),
    ) -> Result<Place, Errno> {
        let action = call.shape.action;
        let makes = matches!(action, Action::MakeFolder | Action::MakeNode | Action::Bind)
            || (action, which) == (Action::Link, 1);
        let is_on_name = makes || matches!(action, Action::Unlink | Action::Rename);
        let follows = !is_on_name && (call.follows_link() || given.ends_with(b"/"));
        let place = self.tree.resolve(call.caller, (*folder, given), follows)?;
        match place.entry {
            _ if !place.needs_folder => Ok(place),
            Entry::Missing { .. } if makes && action != Action::MakeFolder => Err(libc::ENOENT),
            Entry::Missing { .. } if action == Action::Open && call.has(libc::O_CREAT) => {
                Err(libc::EISDIR)
            }
            Entry::Link { .. } | Entry::File { .. } if !makes => Err(libc::ENOTDIR),
            _ => Ok(place),
        }
    }

    /// Where the entry at a place is on disk.
    pub(in super::super) fn stored(&self, place: &Place) -> Result<PathBuf, Errno> {
        Ok(self.tree.stored(place.entry.layer().ok_or(libc::ENOENT)?, &place.path))
    }

    /// Whether a place has a file that was there before the tests, and that they can't really change.
    pub(in super::super) fn is_users_file(&self, place: &Place) -> bool {
        place.entry.layer() == Some(self.tree.real()) && !self.tree.is_shared(&place.path)
    }

    /// Where the entry at a place was on disk when the run began, which is how fixtures are known.
    pub(in super::super) fn original(&self, place: &Place) -> CString {
        let (real, kept) = (self.tree.real(), self.tree.real() - 1);
        c_path(match place.entry.layer() {
            Some(layer) if layer >= kept => self.tree.stored(layer, &place.path),
            _ => Some(self.tree.stored(kept, &place.path))
                .filter(|kept| place.entry.exists() && kept.is_file())
                .unwrap_or_else(|| self.tree.stored(real, &place.path)),
        })
    }

    /// Lets `work` change, make or remove the file at a place, by the path that it is given.
    pub(in super::super) fn edit_file(
        &mut self,
        place: &Place,
        work: impl FnOnce(CString) -> Result<(), Errno>,
    ) -> Result<(), Errno> {
        if !place.entry.exists() {
            return self.tree.create(place, |stored| work(c_path(stored)));
        }
        if place.entry.is_folder() || self.tree.is_shared(&place.path) {
            return work(c_path(self.stored(place)?));
        }
        let done = work(c_path(self.tree.copy_up(&place.path, Contents::Needed)?));
        self.tree.hide_lower(&place.path).and(done)
    }

    /// Answers a call that names no path in the usual way.
    pub(in super::super) fn answer_without_path(&mut self, call: &Call) -> Result<Answer, Errno> {
        match call.shape.action {
            Action::ListFolder => self.listings.answer(&mut self.tree, self.listener, call),
            Action::CurrentFolder => self.current_folder(call),
            Action::Bind => self.bind(call),
            Action::SocketName => Ok(self.socket_name(call)),
            _ => Ok(Answer::GoAhead),
        }
    }

    /// Answers a call on one or two `places`. If it `is_on_descriptor`, its first path is empty.
    pub(in super::super) fn answer(
        &mut self,
        call: &Call,
        places: &[Place],
        is_on_descriptor: bool,
    ) -> Result<Answer, Errno> {
        let (place, action) = (&places[0], call.shape.action);
        let is_harmless = |place: &Place| {
            !(call.writes() || action == Action::Watch) || self.tree.is_shared(&place.path)
        };
        let is_harmless = places.iter().all(is_harmless);
        let goes_ahead = is_harmless && places.iter().all(|place| place.is_plain);
        Ok(match (action, &place.entry) {
            (Action::ReadLink, Entry::Link { target, .. }) => {
                self.read_link(call, place, target)?
            }
            (Action::Stat | Action::Access, &Entry::Folder { layers, is_own })
                if layers.is_merged() && layers.has(UPPER) =>
            {
                self.inspect_changed_folder(call, place, is_own).into()
            }
            _ if goes_ahead => Answer::GoAhead,
            (Action::Open, _) => self.open(call, place)?,
            (Action::ReadLink, entry) => {
                Err(if entry.exists() { libc::EINVAL } else { libc::ENOENT })?
            }
            (Action::Stat | Action::Access | Action::Inspect, _) => {
                call.repeat_on(&c_path(self.stored(place)?)).into()
            }
            (Action::MakeFolder | Action::MakeNode, _) => (self.tree)
                .create(place, |new| as_caller(call, &new.clone(), || call.repeat_on(&c_path(new))))
                .into(),
            (Action::Unlink, _) if is_harmless => {
                call.repeat_on(&c_path(self.stored(place)?)).into()
            }
            (Action::Unlink, _) => done(self.tree.remove(place, call.has(libc::AT_REMOVEDIR))),
            (Action::Rename, _) => done(self.rename(place, &places[1], call.flags() as u32)),
            (Action::Link, _) => done(self.link(place, &places[1])),
            (Action::Execute, _) => self.execute(call, place)?,
            (Action::ChangeFolder, _) => self.change_folder(call, place)?,
            (Action::Watch, _) => self.watch(call, place)?,
            _ => self.change(call, place, is_on_descriptor)?,
        })
    }

    /// Takes hold of the caller. A failure to do so is no fault of the tests, so it spoils their result.
    pub(super) fn hold(&self, call: &Call) -> Result<Remote, Errno> {
        Remote::hold(self.listener, call).inspect_err(|&errno| {
            if errno == libc::EPERM {
                self.view.log(Line::Fault(
                    "a test process can't be traced, so it can't enter, run or bind what the tests \
                     have made",
                ));
            }
        })
    }

    /// The path on disk at which a change of this entry stays private, if it must.
    fn changeable(&mut self, place: &Place) -> Result<PathBuf, Errno> {
        match self.tree.is_shared(&place.path) {
            true => self.stored(place),
            false => self.tree.copy_up(&place.path, Contents::Needed),
        }
    }

    /// Changes a file's mode, times, size, owner or extended attributes.
    fn change(
        &mut self,
        call: &Call,
        place: &Place,
        is_on_descriptor: bool,
    ) -> Result<Answer, Errno> {
        // The descriptor is of a file that is being written, which is private or shared already.
        if is_on_descriptor && self.tree.is_shared(&place.path) {
            return Ok(Answer::GoAhead);
        }
        if call.shape.action == Action::Truncate {
            self.tree.check_writable(place)?;
        }
        let is_users_folder = place.entry.is_folder() && self.is_users_file(place);
        match is_users_folder && call.shape.action == Action::ChangeMode {
            true => self.tree.mark_everything()?,
            false => self.tree.mark(&place.path)?,
        }
        let stored = self.changeable(place)?;
        if call.shape.operand != Operand::Descriptor {
            return Ok(call.repeat_on(&c_path(stored)).into());
        }
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(stored);
        Ok(call.repeat(file.map_err(errno)?.as_raw_fd() as usize)?.deliver(call.caller).into())
    }

    fn rename(&mut self, from: &Place, to: &Place, flags: u32) -> Result<(), Errno> {
        match [from, to].map(|place| self.tree.is_shared(&place.path)) {
            [false, false] => self.tree.rename(from, to, flags),
            [true, true] => std::fs::rename(&from.path, &to.path).map_err(errno),
            // As between file systems: `mv` and its like then copy and delete.
            _ => Err(libc::EXDEV),
        }
    }

    fn link(&mut self, from: &Place, to: &Place) -> Result<(), Errno> {
        let is_descriptor = from.path.starts_with("/proc");
        if from.entry.is_folder() {
            return Err(libc::EPERM);
        } else if to.entry.exists() {
            return Err(libc::EEXIST);
        } else if !is_descriptor && self.tree.is_shared(&from.path) != self.tree.is_shared(&to.path)
        {
            return Err(libc::EXDEV);
        }
        let source = self.changeable(from)?;
        let flags = if is_descriptor { AtFlags::SYMLINK_FOLLOW } else { AtFlags::empty() };
        self.tree.create(to, |new| linkat(CWD, source, CWD, new, flags).map_err(errno))
    }

    /// A link in `/proc` to an open file would tell that file's path in its layer.
    fn read_link(&self, call: &Call, place: &Place, target: &Path) -> Result<Answer, Errno> {
        let (shown, layer) = self.tree.unstored(target);
        if place.is_plain && layer == self.tree.real() {
            return Ok(Answer::GoAhead);
        }
        let (bytes, room) = (shown.as_os_str().as_bytes(), call.after_path(2) as u32 as usize);
        give(call, call.after_path(1), &bytes[..bytes.len().min(room)])
    }

    /// A folder keeps the inode of its bottom layer, but has the times and mode of the upper layer's.
    fn inspect_changed_folder(
        &self,
        call: &Call,
        place: &Place,
        is_own: bool,
    ) -> Result<i64, Errno> {
        let (bottom, upper) =
            (c_path(self.stored(place)?), c_path(self.tree.stored(UPPER, &place.path)));
        if call.shape.action == Action::Access {
            return call.repeat_on(if is_own { &upper } else { &bottom });
        }
        let (mut status, newer) =
            (call.repeat(bottom.as_ptr() as usize)?, call.repeat(upper.as_ptr() as usize)?);
        let [times, mode] = times_and_mode(call.shape.number);
        for range in [Some(times), is_own.then_some(mode)].into_iter().flatten() {
            if let Some((old, new)) =
                status.output.get_mut(range.clone()).zip(newer.output.get(range))
            {
                old.copy_from_slice(new);
            }
        }
        status.deliver(call.caller)
    }

    fn current_folder(&self, call: &Call) -> Result<Answer, Errno> {
        let stored = call.caller.descriptor_link(libc::AT_FDCWD).read_link().unwrap_or_default();
        let (path, layer) = self.tree.unstored(&stored);
        if layer == self.tree.real() || !stored.exists() {
            return Ok(Answer::GoAhead);
        }
        match c_path(path.into()).as_bytes_with_nul() {
            bytes if bytes.len() > call.arguments[1] => Err(libc::ERANGE),
            bytes => give(call, call.arguments[0], bytes),
        }
    }

    fn change_folder(&self, call: &Call, place: &Place) -> Result<Answer, Errno> {
        let (stored, mut remote) = (c_path(self.stored(place)?), self.hold(call)?);
        let result = remote.with_descriptor(&stored, |remote, descriptor| {
            remote.make(libc::SYS_fchdir, [descriptor, 0, 0, 0, 0, 0])
        });
        Ok(remote.finish(result))
    }

    /// The upper layer is watched, since all changes happen there.
    fn watch(&mut self, call: &Call, place: &Place) -> Result<Answer, Errno> {
        let (stored, mut remote) = (c_path(self.changeable(place)?), self.hold(call)?);
        let [inotify, _, mask, ..] = call.arguments;
        let inotify = passing(inotify as i32);
        let result = (remote.put(stored.as_bytes_with_nul()))
            .and_then(|path| remote.make(call.shape.number, [inotify, path, mask, 0, 0, 0]));
        Ok(remote.finish(result))
    }
}

/// Has `make` make the entry at `stored` with the caller's umask, and gives the entry to the caller.
pub(super) fn as_caller<T>(call: &Call, stored: &Path, make: impl FnOnce() -> T) -> T {
    let Some(maker) = process_info::file_maker(call.caller.0.as_raw()) else { return make() };
    let own_mask = umask(Mode::from_bits_truncate(maker.umask));
    let made = make();
    umask(own_mask);
    if maker.user != nix::unistd::geteuid().as_raw() {
        let _ = lchown(stored, Some(maker.user), Some(maker.group));
    }
    made
}

fn done(result: Result<(), Errno>) -> Answer {
    result.map(|()| 0).into()
}

/// Writes bytes to the caller's memory, for a call that returns their number.
fn give(call: &Call, address: usize, bytes: &[u8]) -> Result<Answer, Errno> {
    match call.caller.write(address, bytes) {
        true => Ok(Ok(bytes.len() as i64).into()),
        false => Err(libc::EFAULT),
    }
}

/// Where the result of a `stat` or `statx` has its times of modification and change, and its mode.
fn times_and_mode(number: libc::c_long) -> [Range<usize>; 2] {
    const TWO_TIMES: usize = size_of::<[libc::timespec; 2]>();
    let (times, mode, mode_size) = match number {
        libc::SYS_statx => (96, 28, size_of::<u16>()),
        _ => (offset_of!(libc::stat, st_mtime), offset_of!(libc::stat, st_mode), size_of::<u32>()),
    };
    [times..times + TWO_TIMES, mode..mode + mode_size]
}
