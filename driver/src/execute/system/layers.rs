//! Folders that are read as one, and the way to make another folder look like them.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, lchown, symlink};
use std::path::{Path, PathBuf};

use nix::sys::stat::{Mode, SFlag, mknod};

use super::scratch;

/// Folders of the kernel's own, in which a write changes no file of the user's.
pub(super) const KERNEL_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];

/// All paths that the methods take are relative to the folders.
#[derive(Clone, Default)]
pub(super) struct Layers {
    /// An entry in an earlier folder hides one of the same name in a later folder.
    pub folders: Vec<PathBuf>,
    /// Paths that count as absent, whatever the folders have.
    pub removed: HashSet<PathBuf>,
    /// Whether a whiteout is an entry like any other, and not the absence of one.
    pub shows_whiteouts: bool,
}

impl Layers {
    /// One layer as it is on disk.
    pub(super) fn verbatim(layer: &Path) -> Self {
        Self { folders: vec![layer.into()], shows_whiteouts: true, ..Self::default() }
    }

    /// The part of layers that hold files by their absolute paths which is inside `folder`.
    pub(super) fn within(&self, folder: &Path) -> Self {
        Self {
            folders: self.folders.iter().map(|layer| below(layer, folder)).collect(),
            removed: inside(folder, &self.removed).collect(),
            shows_whiteouts: self.shows_whiteouts,
        }
    }

    /// Where the entry at `path` is stored, and its status.
    pub(super) fn find(&self, path: &Path) -> Option<(PathBuf, Metadata)> {
        if self.removed.contains(path) {
            return None;
        }
        let found = self.folders.iter().find_map(|folder| {
            let stored = folder.join(path);
            stored.symlink_metadata().ok().map(|status| (stored, status))
        });
        found.filter(|(_, status)| self.shows_whiteouts || !is_whiteout(status))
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
}

/// Where the folder `root` holds an absolute path.
pub(super) fn below(root: &Path, absolute: &Path) -> PathBuf {
    root.join(absolute.strip_prefix("/").unwrap_or(absolute))
}

/// Of `paths`, which are given from the root of the file system, those in `folder`, given from there.
pub(super) fn inside<'a>(
    folder: &'a Path,
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> impl Iterator<Item = PathBuf> {
    let folder = folder.strip_prefix("/").unwrap_or(folder);
    paths.into_iter().filter_map(move |path| Some(path.strip_prefix(folder).ok()?.to_owned()))
}

/// The kernel's whiteout is a device, which can't be made on a container's own overlay. So the emulated
/// overlay takes a named pipe that is sticky and that nobody may open.
const EMULATED_WHITEOUT: u32 = libc::S_IFIFO | libc::S_ISVTX;

/// A whiteout in a layer says that the entry of that name in the layers below has been deleted.
pub(super) fn is_whiteout(status: &Metadata) -> bool {
    status.mode() == EMULATED_WHITEOUT || status.file_type().is_char_device() && status.rdev() == 0
}

pub(super) fn make_whiteout(path: &Path) -> io::Result<()> {
    make_node(path, EMULATED_WHITEOUT)
}

fn make_node(path: &Path, mode: u32) -> io::Result<()> {
    Ok(mknod(
        path,
        SFlag::from_bits_truncate(mode & libc::S_IFMT),
        Mode::from_bits_truncate(mode),
        0,
    )?)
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
pub(super) fn copy_entry(source: &Path, destination: &Path, status: &Metadata) -> io::Result<()> {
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
    } else if status.file_type().is_fifo() || status.file_type().is_socket() {
        make_node(destination, status.mode())
    } else if is_whiteout(status) {
        // Where the kernel's whiteout can't be made, the entry that it hides only shows again.
        make_node(destination, status.mode()).or(Ok(()))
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
