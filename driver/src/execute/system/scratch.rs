//! The folder that holds a run's shim, table and execution folders.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use nix::sys::statvfs::{FsFlags, statvfs};

use crate::exit::Exit;
use crate::whole_file;

const PREFIX: &str = "httpmut-stage-";
/// Made once the folder is locked. A folder with this in it and no lock has lost its driver.
const CLAIMED: &str = "claimed";

pub(super) struct Scratch {
    path: PathBuf,
    /// Held while a temporary folder is in use.
    lock: Option<File>,
}

impl Scratch {
    /// A private folder, in memory if `room` bytes are free there, and removed on drop.
    pub(super) fn new(room: u64) -> Result<Self> {
        let memory = PathBuf::from("/dev/shm");
        // Runners keep test programs there too.
        let usable = statvfs(&memory).ok().filter(|disk| {
            !disk.flags().contains(FsFlags::ST_NOEXEC) && !is_in_working_folder(&memory)
        });
        let free = usable.map_or(0, |disk| disk.blocks_available() * disk.fragment_size());
        sweep(&memory);
        sweep(&parent_on_disk()?);
        let in_memory = (free >= room).then(|| Self::under(&memory).ok()).flatten();
        in_memory.map_or_else(Self::on_disk, Ok)
    }

    /// The same, in the usual folder for temporary files.
    pub(super) fn on_disk() -> Result<Self> {
        let usual = parent_on_disk()?;
        Self::under(&usual).map_err(|error| {
            Exit::Usage.because(format_args!(
                "can't make a scratch folder in {}: {error}. Set TMPDIR to a writable folder",
                usual.display()
            ))
        })
    }

    /// A folder that stays.
    pub(super) fn lasting(path: &Path) -> Result<Self> {
        let made = fs::create_dir_all(path).and_then(|()| path.canonicalize());
        made.map(|path| Self { path, lock: None }).map_err(|error| {
            Exit::Usage.because(format_args!("can't make {}: {error}", path.display()))
        })
    }

    fn under(parent: &Path) -> std::io::Result<Self> {
        let private = fs::Permissions::from_mode(0o700);
        let mut builder = tempfile::Builder::new();
        let folder =
            builder.prefix(PREFIX).permissions(private).tempdir_in(parent.canonicalize()?)?;
        let lock = File::open(&folder)?;
        lock.lock()?;
        File::create(folder.path().join(CLAIMED))?;
        Ok(Self { path: folder.keep(), lock: Some(lock) })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces a file in one step, since a process may have the old one mapped.
    pub(super) fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.path.join(name);
        whole_file::write(&path, bytes).map_err(|error| unwritable(&path, &error))?;
        Ok(path)
    }

    pub(super) fn temporary(&self) -> Option<&Path> {
        self.lock.as_ref().map(|_| self.path())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.lock.is_some() {
            let _ = remove(&self.path);
        }
    }
}

/// The folder for temporary files. It must be outside the working folder, which tests see only
/// through an overlay.
pub(super) fn parent_on_disk() -> Result<PathBuf> {
    let usual = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
    let outside = usual.into_iter().find(|folder| !is_in_working_folder(folder));
    outside.map(|folder| folder.canonicalize().unwrap_or(folder)).ok_or_else(|| {
        Exit::Usage.because(
            "the working folder can't be protected, since it holds every folder for temporary \
             files. Run httpmut from the project's own folder",
        )
    })
}

/// The folders in which programs keep temporary files, by their paths without links.
pub(super) fn temporary_folders() -> Vec<PathBuf> {
    let usual = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()];
    usual.iter().flat_map(|folder| folder.canonicalize()).collect()
}

/// Those folders and the user's home folder, in all of which tests usually write.
pub(super) fn home_and_temporary_folders() -> Vec<PathBuf> {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    temporary_folders().into_iter().chain(home).collect()
}

fn is_in_working_folder(folder: &Path) -> bool {
    let both = folder.canonicalize().ok().zip(std::env::current_dir().ok());
    both.is_some_and(|(folder, here)| folder.starts_with(here))
}

fn is_scratch_folder(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
}

pub(super) fn unwritable(path: &Path, error: &std::io::Error) -> anyhow::Error {
    Exit::Usage.because(format_args!(
        "can't write {}: {error}. Make room there, or run fewer --jobs",
        path.display()
    ))
}

/// Removes a folder, even where a test or an overlay left parts of it unreadable.
pub(super) fn remove(folder: &Path) -> std::io::Result<()> {
    fn open_up(folder: &Path) {
        let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.for_each(|entry| open_up(&entry.path()));
    }
    fs::remove_dir_all(folder).or_else(|_| {
        open_up(folder);
        fs::remove_dir_all(folder)
    })
}

/// For a keeper whose driver has hung up. A dying driver's lock may go a moment after its socket,
/// and another keeper's tests may still be writing.
pub(super) fn remove_once_abandoned(folder: &Path) {
    for _ in 0..50 {
        if remove_if_abandoned(folder) {
            break;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Whether the folder is gone.
fn remove_if_abandoned(folder: &Path) -> bool {
    let Ok(handle) = File::open(folder) else { return true };
    handle.try_lock().is_ok() && remove(folder).is_ok()
}

/// Removes what this user's drivers left when they were killed together with their keepers.
fn sweep(parent: &Path) {
    let me = nix::unistd::geteuid().as_raw();
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if is_scratch_folder(&entry.path())
            && entry.metadata().is_ok_and(|status| status.is_dir() && status.uid() == me)
            && entry.path().join(CLAIMED).exists()
        {
            remove_if_abandoned(&entry.path());
        }
    }
}
