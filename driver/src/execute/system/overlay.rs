//! The driver's side of an overlay: the upper layers that take one execution's writes.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{XattrFlags, lgetxattr, setxattr};

use super::changes::ChangeTracker;
use super::layers::mirror_folder;
use super::request::{Mount, Xattrs};
use super::scratch;

/// What to cover with overlays, and where their upper layers go.
#[derive(Clone)]
pub(super) struct OverlayPlan {
    /// No folder is inside another, and one is the working folder or is above it.
    pub covered: Vec<PathBuf>,
    pub parent: PathBuf,
    pub xattrs: Xattrs,
}

/// The upper layers of one execution. They are removed on drop.
pub(super) struct Overlay {
    folder: PathBuf,
    pub mounts: Vec<Mount>,
    /// Follows the part of an upper layer that covers the working folder.
    pub tracker: ChangeTracker,
}

impl Overlay {
    /// `lower` folders hold files under their absolute paths, and hide the user's own. Each of
    /// `served` is a fixture's path and the file to put there.
    pub(super) fn new(
        plan: &OverlayPlan,
        working_folder: &Path,
        lower: &[&Path],
        served: &[(&Path, PathBuf)],
    ) -> io::Result<Self> {
        let draft = tempfile::Builder::new().prefix("overlay-").tempdir_in(&plan.parent)?;
        let upper = |path: &Path| {
            let index = plan.covered.iter().position(|folder| path.starts_with(folder))?;
            let inside = path.strip_prefix(&plan.covered[index]).ok()?;
            Some(draft.path().join(upper_name(index)).join(inside).components().collect())
        };
        let upper = |path: &Path| -> io::Result<PathBuf> {
            upper(path).ok_or_else(|| io::Error::other("no overlay covers a fixture"))
        };
        let mut mounts = Vec::new();
        for (index, folder) in plan.covered.iter().enumerate() {
            let work = format!("work-{index}");
            fs::create_dir(draft.path().join(&work))?;
            mirror_folder(folder, &upper(folder)?)?;
            let lower = lower.iter().map(|layer| below(layer, folder)).filter(|path| path.exists());
            mounts.push(Mount {
                folder: folder.into(),
                lower: lower.map(PathBuf::into_os_string).collect(),
                parent: draft.path().into(),
                upper: upper_name(index),
                work,
            });
        }
        mirror_folder(working_folder, &upper(working_folder)?)?;
        for (fixture, mutant) in served {
            // A build's copy of a fixture may be in a folder that only a lower layer has.
            let parent = fixture.parent().unwrap_or(fixture);
            let stored = lower.iter().map(|layer| below(layer, parent)).find(|path| path.exists());
            mirror_folder(stored.as_deref().unwrap_or(parent), &upper(parent)?)?;
            link_or_copy(mutant, &upper(fixture)?)?;
        }
        let tracker = ChangeTracker::new(upper(working_folder)?);
        Ok(Self { folder: draft.keep(), mounts, tracker })
    }

    /// Moves the upper layers into a new folder, in the form that [`Overlay::new`] takes as `lower`.
    pub(super) fn into_lower(self) -> io::Result<PathBuf> {
        let lower = self.folder.with_extension("kept");
        for mount in &self.mounts {
            let (folder, place) = (Path::new(&mount.folder), below(&lower, mount.folder.as_ref()));
            if let Some((original, mirror)) = folder.parent().zip(place.parent()) {
                mirror_folder(original, mirror)?;
            }
            fs::rename(self.folder.join(&mount.upper), place)?;
        }
        Ok(lower)
    }

    /// Whether a folder of the working folder was renamed to `path`. Its entries then differ from
    /// the original's though the upper layer has none of them.
    pub(super) fn is_renamed_folder(&self, path: &Path) -> bool {
        let no_room: &mut [u8] = &mut [];
        lgetxattr(self.tracker.folder().join(path), "trusted.overlay.redirect", no_room).is_ok()
    }
}

impl Drop for Overlay {
    fn drop(&mut self) {
        let _ = scratch::remove(&self.folder);
    }
}

fn upper_name(index: usize) -> String {
    format!("upper-{index}")
}

fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::hard_link(from, to).or_else(|_| {
        fs::copy(from, to)?;
        fs::File::open(to)?.set_modified(from.metadata()?.modified()?)
    })
}

/// Where the folder `root` holds an absolute path.
pub(super) fn below(root: &Path, absolute: &Path) -> PathBuf {
    root.join(absolute.strip_prefix("/").unwrap_or(absolute))
}

/// The kind of extended attributes that an upper layer in `folder` can have. Without any, as on a
/// tmpfs before Linux 6.6, the mount succeeds, but removing a folder fails with `EIO`.
pub(super) fn usable_xattrs(folder: &Path) -> Option<Xattrs> {
    let trial = tempfile::tempdir_in(folder).ok()?;
    let takes = |name: &str| setxattr(trial.path(), name, b"y", XattrFlags::empty()).is_ok();
    if takes("trusted.httpmut") {
        Some(Xattrs::Trusted)
    } else {
        takes("user.httpmut").then_some(Xattrs::User)
    }
}
