//! Sets the [marks](httpmut_protocol::marks) by which the shim knows the reads that need the keeper.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use httpmut_protocol::marks::{COUNT, EVERYTHING, nanoseconds, position};
use rustix::time::{ClockId, clock_gettime};
use walkdir::WalkDir;

use super::layers::below;

/// The mark of the machine's own entry at `path`, if it has one there.
pub(super) fn mark_of(path: &Path) -> Option<usize> {
    let status = path.symlink_metadata().ok()?;
    Some(if status.is_symlink() { EVERYTHING } else { position(status.ino()) })
}

/// The marks for all that a layer changes.
pub(super) fn of_layer(layer: &Path) -> Vec<u8> {
    // The kernel stamps files by this clock, which lags behind the exact one.
    let now = clock_gettime(ClockId::RealtimeCoarse);
    let mut marks = vec![0; COUNT];
    marks.extend(nanoseconds(now.tv_sec, now.tv_nsec).to_ne_bytes());
    let mut set = |path: &Path| mark_of(path).into_iter().for_each(|mark| marks[mark] = 1);
    let mut folders = vec![Path::new("/").to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(below(layer, &folder)).into_iter().flatten().flatten() {
            let (path, is_folder) =
                (folder.join(entry.file_name()), entry.file_type().is_ok_and(|it| it.is_dir()));
            match path.symlink_metadata() {
                Err(_) => set(&folder),
                Ok(status) if status.is_dir() && is_folder => folders.push(path),
                Ok(status) if status.is_dir() => {
                    WalkDir::new(&path).into_iter().flatten().for_each(|hidden| set(hidden.path()))
                }
                Ok(_) => set(&path),
            }
        }
    }
    marks
}
