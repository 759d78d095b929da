//! Changes the tree by changing only its upper layer.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::path::{Path, PathBuf};

use httpmut_protocol::kernel::Errno;
use nix::unistd::{AccessFlags, access};
use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::resolve::Place;
use super::tree::{Entry, LayerSet, Tree, UPPER, errno};
use crate::execute::system::layers::{self, is_whiteout, make_whiteout};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contents {
    Needed,
    /// The caller is about to empty the file.
    Unneeded,
}

impl Tree {
    /// Gives the upper layer its own copy of an entry, and returns the path of that copy. The copy of
    /// a folder starts empty, since the folders of all layers are read as one.
    pub(super) fn copy_up(&mut self, path: &Path, contents: Contents) -> Result<PathBuf, Errno> {
        let (upper, entry) = (self.stored(UPPER, path), self.entry(path)?);
        let top = match entry {
            Entry::Folder { layers, .. } => layers.top(),
            _ => entry.layer().ok_or(libc::ENOENT)?,
        };
        let Some(parent) = path.parent().filter(|_| top != UPPER) else { return Ok(upper) };
        let (upper_parent, source) =
            (self.copy_up(parent, Contents::Needed)?, self.stored(top, path));
        let status = source.symlink_metadata().map_err(errno)?;
        // The copy of another user's file is this user's, who needs the owner's rights to it.
        let rights = if self.is_own(&status) {
            0
        } else if status.is_dir() {
            0o700
        } else {
            0o600
        };
        let copy = || {
            if status.is_dir() {
                fs::create_dir(&upper)?;
            } else if status.is_file() && contents == Contents::Unneeded {
                fs::File::create(&upper)?;
            } else {
                layers::copy_entry(&source, &upper, &status)?;
            }
            if status.is_symlink() {
                return Ok(());
            }
            let _ = lchown(&upper, Some(status.uid()), Some(status.gid()));
            fs::set_permissions(&upper, Permissions::from_mode(status.mode() | rights))
        };
        if !status.is_dir() {
            self.mark(path)?;
        }
        self.forget(path);
        despite_mode(&upper_parent, copy)
            .inspect_err(|_| drop(layers::remove(&upper)))
            .map_err(errno)?;
        Ok(upper)
    }

    /// Fails if the user may not write to the file that a lower layer has at this place.
    pub(super) fn check_writable(&self, place: &Place) -> Result<(), Errno> {
        match place.entry.layer().filter(|&layer| layer != UPPER) {
            Some(layer) => check_access(&self.stored(layer, &place.path)),
            None => Ok(()),
        }
    }

    /// Readies a folder for a new or removed name, and returns its path in the upper layer.
    pub(super) fn prepare_folder(&mut self, folder: &Path) -> Result<PathBuf, Errno> {
        // In a folder of the user's own, the mode of the upper layer's copy decides.
        if let Entry::Folder { layers, is_own: false } = self.entry(folder)? {
            check_access(&self.stored(layers.bottom(), folder))?;
        }
        self.mark(folder)?;
        self.copy_up(folder, Contents::Needed)
    }

    /// Has `make` make a new entry at its path in the upper layer.
    pub(super) fn create<T>(
        &mut self,
        place: &Place,
        make: impl FnOnce(PathBuf) -> Result<T, Errno>,
    ) -> Result<T, Errno> {
        let Entry::Missing { is_deleted } = place.entry else { return Err(libc::EEXIST) };
        if self.is_shared(&place.path) {
            return make(place.path.clone());
        }
        self.prepare_folder(parent(&place.path)?)?;
        let upper = self.stored(UPPER, &place.path);
        if !is_deleted {
            return make(upper);
        }
        layers::remove(&upper).map_err(errno)?;
        let made = make(upper);
        self.hide_lower(&place.path)?;
        made
    }

    pub(super) fn remove(&mut self, place: &Place, wants_folder: bool) -> Result<(), Errno> {
        if place.entry.exists() {
            check_access(&self.prepare_folder(parent(&place.path)?)?)?;
        }
        self.check_replaceable(place, wants_folder)?;
        self.clear_upper(&place.path)?;
        self.hide_lower(&place.path)
    }

    pub(super) fn rename(&mut self, from: &Place, to: &Place, flags: u32) -> Result<(), Errno> {
        let flags = RenameFlags::from_bits_retain(flags);
        let swaps = flags.contains(RenameFlags::EXCHANGE);
        if !from.entry.exists() || swaps && !to.entry.exists() {
            return Err(libc::ENOENT);
        } else if flags.contains(RenameFlags::NOREPLACE) && to.entry.exists() {
            return Err(libc::EEXIST);
        } else if from.ends_in_dots || to.ends_in_dots || self.holds_shared(&from.path) {
            return Err(libc::EBUSY);
        } else if to.needs_folder && !from.entry.is_folder() {
            return Err(libc::ENOTDIR);
        } else if from.path == to.path {
            return Ok(());
        } else if to.path.starts_with(&from.path) || swaps && from.path.starts_with(&to.path) {
            return Err(libc::EINVAL);
        } else if to.entry.exists() && !swaps {
            self.check_replaceable(to, from.entry.is_folder())?;
        }
        for place in [from, to] {
            let folder = self.prepare_folder(parent(&place.path)?)?;
            check_access(&folder)?;
        }
        self.copy_up_all(&from.path)?;
        if swaps {
            self.copy_up_all(&to.path)?;
        }
        let [source, target] = [from, to].map(|place| self.stored(UPPER, &place.path));
        // Renaming a file to another of its own names does nothing.
        let inode = |path: &Path| path.symlink_metadata().map(|status| status.ino()).ok();
        if inode(&source) == inode(&target) {
            return Ok(());
        }
        // From here until the lower layers are hidden again, they show through.
        let mut moved = || {
            remove_whiteouts(&source)?;
            match swaps {
                true => remove_whiteouts(&target)?,
                false => self.clear_upper(&to.path)?,
            }
            renameat_with(CWD, &source, CWD, &target, flags).map_err(errno)
        };
        let moved = moved();
        if from.entry.is_folder() || to.entry.is_folder() {
            self.forget_all();
        }
        self.hide_lower(&from.path).and(self.hide_lower(&to.path)).and(moved)
    }

    /// Makes the upper layer's entry at `path`, or its absence, all that the tests find there.
    pub(super) fn hide_lower(&mut self, path: &Path) -> Result<(), Errno> {
        self.forget(path);
        let layers = self.layers_of(parent(path)?)?;
        self.hide(layers.without_upper(), path)
    }

    fn hide(&self, lower: LayerSet, path: &Path) -> Result<(), Errno> {
        let upper = self.stored(UPPER, path);
        self.mark(path)?;
        match (self.entry_in(lower, path)?, upper.symlink_metadata()) {
            (Entry::Missing { .. }, _) => Ok(()),
            (_, Err(_)) => make_whiteout(&upper).map_err(errno),
            (Entry::Folder { layers, .. }, Ok(status)) if status.is_dir() => {
                let hide_all = || {
                    let names = self.names(layers, path)?;
                    names.iter().try_for_each(|found| self.hide(layers, &path.join(&found.name)))
                };
                despite_mode(&upper, || hide_all().map_err(io::Error::from_raw_os_error))
                    .map_err(errno)
            }
            _ => Ok(()),
        }
    }

    /// Fails as the kernel would on removing this entry as a folder, or as anything else.
    fn check_replaceable(&self, place: &Place, as_folder: bool) -> Result<(), Errno> {
        match place.entry {
            Entry::Missing { .. } => Err(libc::ENOENT),
            Entry::Folder { .. } if !as_folder => Err(libc::EISDIR),
            Entry::Folder { .. } if place.ends_in_dots => Err(libc::EINVAL),
            Entry::Folder { layers, .. } => {
                let has_names = self.names(layers, &place.path).is_ok_and(|all| !all.is_empty());
                match has_names || self.holds_shared(&place.path) {
                    true => Err(libc::ENOTEMPTY),
                    false => Ok(()),
                }
            }
            _ if as_folder => Err(libc::ENOTDIR),
            _ => Ok(()),
        }
    }

    /// Removes what the upper layer has at `path`, which is at most a folder of whiteouts.
    fn clear_upper(&mut self, path: &Path) -> Result<(), Errno> {
        self.forget(path);
        let upper = self.stored(UPPER, path);
        remove_whiteouts(&upper)?;
        match upper.symlink_metadata() {
            Ok(status) if status.is_dir() => fs::remove_dir(upper).map_err(errno),
            Ok(_) => fs::remove_file(upper).map_err(errno),
            Err(_) => Ok(()),
        }
    }

    fn copy_up_all(&mut self, path: &Path) -> Result<(), Errno> {
        self.mark(path)?;
        self.copy_up(path, Contents::Needed)?;
        match self.entry(path)? {
            Entry::Folder { layers, .. } if layers.is_merged() => {
                (self.names(layers, path)?.iter())
                    .try_for_each(|found| self.copy_up_all(&path.join(&found.name)))
            }
            _ => Ok(()),
        }
    }
}

fn parent(path: &Path) -> Result<&Path, Errno> {
    path.parent().ok_or(libc::EBUSY)
}

/// A read-only mount is no obstacle, since the write goes elsewhere.
fn check_access(path: &Path) -> Result<(), Errno> {
    match access(path, AccessFlags::W_OK) {
        Err(nix::errno::Errno::EACCES) => Err(libc::EACCES),
        _ => Ok(()),
    }
}

/// Removes the whiteouts in and below a folder of the upper layer.
fn remove_whiteouts(folder: &Path) -> Result<(), Errno> {
    if !folder.symlink_metadata().is_ok_and(|status| status.is_dir()) {
        return Ok(());
    }
    for found in fs::read_dir(folder).into_iter().flatten().flatten() {
        match found.metadata() {
            Ok(status) if is_whiteout(&status) => {
                despite_mode(folder, || fs::remove_file(found.path())).map_err(errno)?;
            }
            Ok(status) if status.is_dir() => remove_whiteouts(&found.path())?,
            _ => {}
        }
    }
    Ok(())
}

/// Does bookkeeping in a folder of the upper layer, even if its mode forbids the tests to write there.
fn despite_mode(folder: &Path, work: impl Fn() -> io::Result<()>) -> io::Result<()> {
    match work() {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            let before = folder.metadata()?.permissions();
            fs::set_permissions(folder, Permissions::from_mode(before.mode() | 0o700))?;
            let done = work();
            fs::set_permissions(folder, before).and(done)
        }
        done => done,
    }
}
