//! The working folder as every execution must find it, and the way to make a folder look like that.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, lchown, symlink};
use std::path::{Path, PathBuf};

use super::scratch;

/// Folders that are read as one. All paths that the methods take are relative to them.
#[derive(Clone, Default)]
pub(super) struct Layers {
    /// An entry in an earlier folder hides one of the same name in a later folder.
    pub folders: Vec<PathBuf>,
    /// Paths that count as absent, whatever the folders have.
    pub removed: HashSet<PathBuf>,
    /// Set if the layers are written out as a copy in another place.
    pub copy: Option<CopyRules>,
}

#[derive(Clone)]
pub(super) struct CopyRules {
    /// An absolute link into one of these folders is made to lead into the copy.
    pub originals: Vec<PathBuf>,
    /// Folders that are linked to, and not copied.
    pub linked: HashSet<PathBuf>,
}

impl Layers {
    /// Where the entry at `path` is stored, and its status.
    pub(super) fn find(&self, path: &Path) -> Option<(PathBuf, Metadata)> {
        if self.removed.contains(path) {
            return None;
        }
        self.folders.iter().find_map(|folder| {
            let stored = folder.join(path);
            stored.symlink_metadata().ok().map(|status| (stored, status))
        })
    }

    pub(super) fn names(&self, folder: &Path) -> BTreeSet<OsString> {
        self.folders.iter().flat_map(|layer| names_in(&layer.join(folder))).collect()
    }

    /// Makes `target`, which must be an empty folder, a whole copy.
    pub(super) fn copy_to(&self, target: &Path) -> io::Result<()> {
        self.restore(target, &[PathBuf::new()])
    }

    /// Undoes the changes to these paths in `target`. It follows no link that a test left there.
    pub(super) fn restore(&self, target: &Path, changed: &[PathBuf]) -> io::Result<()> {
        let visits = changed.iter().flat_map(|path| path.ancestors()).collect();
        Restoration { layers: self, target, visits }.entry(Path::new(""))
    }
}

struct Restoration<'a> {
    layers: &'a Layers,
    target: &'a Path,
    /// The changed paths and the folders above them.
    visits: HashSet<&'a Path>,
}

impl Restoration<'_> {
    fn entry(&self, path: &Path) -> io::Result<()> {
        // Collecting drops a trailing slash, with which the kernel would follow a link.
        let destination: PathBuf = self.target.join(path).components().collect();
        let Some((stored, status)) = self.layers.find(path) else { return remove(&destination) };
        if let Some(target) = self.link_target(path, &stored, &status)? {
            remove(&destination)?;
            return symlink(target, destination);
        }
        if status.is_dir() {
            return self.folder(path, &destination, &status);
        }
        match copy_entry(&stored, &destination, &status) {
            // The user has just deleted the file, or the tests couldn't have read it either.
            Err(_) if is_unreadable(&stored) => Ok(()),
            result => result,
        }
    }

    fn folder(&self, path: &Path, destination: &Path, status: &Metadata) -> io::Result<()> {
        if !destination.symlink_metadata().is_ok_and(|present| present.is_dir()) {
            remove(destination)?;
            fs::create_dir(destination)?;
        }
        fs::set_permissions(destination, Permissions::from_mode(0o700))?;
        let (present, wanted) = (names_in(destination), self.layers.names(path));
        for name in present.union(&wanted) {
            let child = path.join(name);
            if self.visits.contains(child.as_path()) || !present.contains(name) {
                self.entry(&child)?;
            }
        }
        copy_attributes(status, destination)
    }

    /// Where the entry must lead, if it is to be a link.
    fn link_target(
        &self,
        path: &Path,
        stored: &Path,
        status: &Metadata,
    ) -> io::Result<Option<PathBuf>> {
        let target = status.is_symlink().then(|| stored.read_link()).transpose()?;
        let Some(rules) = &self.layers.copy else { return Ok(target) };
        let Some(target) = target else {
            // A service that listens on a socket is reached only through the original.
            let is_linked = rules.linked.contains(path) || status.file_type().is_socket();
            let original = self.layers.folders.last().map(|folder| folder.join(path));
            return Ok(original.filter(|_| is_linked));
        };
        let inside = rules.originals.iter().find_map(|folder| target.strip_prefix(folder).ok());
        // A link to its own counterpart stands for a linked folder, in a copy of a copy.
        let moved = inside.filter(|&inside| inside != path).map(|inside| self.target.join(inside));
        Ok(Some(moved.unwrap_or(target)))
    }
}

/// Copies one entry from the folder `from` to the folder `to`, with the folders above it.
pub(super) fn copy_with_parents(from: &Path, to: &Path, path: &Path) -> io::Result<()> {
    let (source, destination) = (from.join(path), to.join(path));
    let status = source.symlink_metadata()?;
    if status.is_dir() {
        return mirror_folder(&source, &destination);
    }
    if let Some((source, destination)) = source.parent().zip(destination.parent()) {
        mirror_folder(source, destination)?;
    }
    copy_entry(&source, &destination, &status)
}

/// Makes the folder `mirror` and its missing parents, each with the attributes of its counterpart
/// in `original`, which it will hide in an overlay. The owner may always write to it.
pub(super) fn mirror_folder(original: &Path, mirror: &Path) -> io::Result<()> {
    if mirror.symlink_metadata().is_ok_and(|status| status.is_dir()) {
        return Ok(());
    }
    if let Some(parent) = mirror.parent() {
        mirror_folder(original.parent().unwrap_or(original), parent)?;
    }
    remove(mirror)?;
    fs::create_dir(mirror)?;
    let status = original.metadata()?;
    copy_attributes(&status, mirror)?;
    fs::set_permissions(mirror, Permissions::from_mode(status.mode() | 0o700))
}

/// Copies anything but a folder. A file that is there already keeps its inode, since a parked
/// process may have it open.
fn copy_entry(source: &Path, destination: &Path, status: &Metadata) -> io::Result<()> {
    let is_plain_file = |present: Metadata| present.is_file() && present.nlink() == 1;
    if status.is_file() && destination.symlink_metadata().is_ok_and(is_plain_file) {
        fs::set_permissions(destination, Permissions::from_mode(0o600))?;
    } else {
        remove(destination)?;
    }
    if status.is_file() {
        io::copy(&mut File::open(source)?, &mut File::create(destination)?)?;
        copy_attributes(status, destination)
    } else if status.is_symlink() {
        symlink(source.read_link()?, destination)
    } else if status.file_type().is_fifo() {
        let mode = nix::sys::stat::Mode::from_bits_truncate(status.mode());
        Ok(nix::unistd::mkfifo(destination, mode)?)
    } else {
        Ok(())
    }
}

fn copy_attributes(status: &Metadata, destination: &Path) -> io::Result<()> {
    // Build tools go by this time, and would otherwise build everything again.
    File::open(destination)?.set_modified(status.modified()?)?;
    fs::set_permissions(destination, status.permissions())?;
    // Only root can give a file away, and only root's tests could tell the difference.
    let _ = lchown(destination, Some(status.uid()), Some(status.gid()));
    Ok(())
}

fn is_unreadable(file: &Path) -> bool {
    let is_denied = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::PermissionDenied);
    file.symlink_metadata().map_or(true, |status| status.is_file())
        && File::open(file).is_err_and(|error| is_denied(error.kind()))
}

pub(super) fn names_in(folder: &Path) -> BTreeSet<OsString> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
}

/// Removes whatever is at a path, if anything is.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(status) if status.is_dir() => scratch::remove(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
