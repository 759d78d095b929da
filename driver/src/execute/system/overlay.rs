//! The driver's side of an overlay: the upper layer that takes one execution's writes.
//!
//! Every layer is a folder that holds files under their absolute paths.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{XattrFlags, lgetxattr, setxattr};

use super::changes::ChangeTracker;
use super::layers::{Layers, below, mirror_folder};
use super::request::{Emulation, KernelOverlays, Mount, Request, Xattrs};
use super::scratch;
use super::setting::Setting;

/// How each execution gets its overlay.
#[derive(Clone, Default)]
pub(super) struct OverlayPlan {
    /// Where the upper layers go.
    pub parent: PathBuf,
    /// Absent if the keeper emulates the overlay.
    pub kernel: Option<KernelPlan>,
}

/// The kernel can't cover the whole file system with one overlay, so it covers the folders in which
/// tests usually write, and makes the rest read-only.
#[derive(Clone)]
pub(super) struct KernelPlan {
    /// The working folder, and for the overlay back end the folders of fixtures outside it.
    pub needed: Vec<PathBuf>,
    /// None of these is inside another, or inside a needed folder.
    pub optional: Vec<PathBuf>,
    /// A service's socket can't be reached through an overlay, so these lie on top.
    pub sockets: Vec<PathBuf>,
    pub xattrs: Xattrs,
}

impl KernelPlan {
    /// Each folder comes before those above it.
    pub(super) fn covered(&self) -> impl Iterator<Item = &PathBuf> {
        self.needed.iter().chain(&self.optional)
    }
}

/// The upper layer of one execution. It is removed on drop.
pub(super) struct Overlay {
    folder: PathBuf,
    /// The layers between the upper one and the machine's own files, the topmost first.
    lower: Vec<PathBuf>,
    /// Follows the upper layer.
    pub tracker: ChangeTracker,
}

impl Overlay {
    /// Each of `served` is a fixture's path and the file to put there.
    pub(super) fn new(
        setting: &Setting,
        lower: Vec<PathBuf>,
        served: &[(&Path, PathBuf)],
    ) -> io::Result<Self> {
        let draft =
            tempfile::Builder::new().prefix("overlay-").tempdir_in(&setting.overlay.parent)?;
        let upper = draft.path().join("upper");
        mirror_folder(Path::new("/"), &upper)?;
        for (index, folder) in
            setting.overlay.kernel.iter().flat_map(KernelPlan::covered).enumerate()
        {
            fs::create_dir(draft.path().join(work_name(index)))?;
            mirror_folder(folder, &below(&upper, folder))?;
        }
        if setting.overlay.kernel.is_some() {
            // For an ordinary user, the kernel can't copy up another owner's folder on the way to these.
            for folder in &scratch::home_and_temporary_folders() {
                mirror_folder(folder, &below(&upper, folder))?;
            }
        }
        for (fixture, mutant) in served {
            // A build's copy of a fixture may be in a folder that only a lower layer has.
            let parent = fixture.parent().unwrap_or(fixture);
            let stored = lower.iter().map(|layer| below(layer, parent)).find(|path| path.exists());
            mirror_folder(stored.as_deref().unwrap_or(parent), &below(&upper, parent))?;
            link_or_copy(mutant, &below(&upper, fixture))?;
        }
        Ok(Self { folder: draft.keep(), lower, tracker: ChangeTracker::new(upper) })
    }

    pub(super) fn upper(&self) -> &Path {
        self.tracker.folder()
    }

    /// The files as an execution finds them at its start.
    pub(super) fn lower_layers(&self) -> Layers {
        Layers { folders: [&self.lower[..], &["/".into()]].concat(), ..Layers::default() }
    }

    /// Makes a request run in this overlay. If it `serves`, the tests read mutants from it.
    pub(super) fn cover(&self, request: &mut Request, setting: &Setting, serves: bool) {
        let texts = |paths: &[PathBuf]| Vec::from_iter(paths.iter().map(OsString::from));
        let Some(plan) = &setting.overlay.kernel else {
            request.emulation = Some(Emulation {
                layers: [vec![self.upper().into()], texts(&self.lower)].concat(),
                shared: texts(&setting.shared()),
                unlisted: texts(&setting.scratch_folders),
                marks: None,
            });
            return;
        };
        let mount = |(index, folder): (usize, &PathBuf)| {
            // The kernel refuses a lower layer that is inside another.
            let lower = self.lower.iter().filter(|layer| !layer.starts_with(folder));
            let lower = lower.map(|layer| below(layer, folder)).filter(|path| path.exists());
            Mount {
                folder: folder.into(),
                lower: lower.map(PathBuf::into_os_string).collect(),
                upper: below(self.upper(), folder).into(),
                work: self.folder.join(work_name(index)).into(),
                is_optional: index >= plan.needed.len(),
            }
        };
        request.namespaces.get_or_insert_default().overlays = Some(KernelOverlays {
            mounts: plan.covered().enumerate().map(mount).collect(),
            shared: [texts(&setting.shared()), texts(&plan.sockets)].concat(),
            parent: self.folder.clone().into(),
            xattrs: plan.xattrs,
            serves,
        });
    }

    /// Moves the upper layer to a folder that stays, to be a lower layer of other overlays.
    pub(super) fn into_lower(self) -> io::Result<PathBuf> {
        let lower = self.folder.with_extension("kept");
        fs::rename(self.upper(), &lower).map(|()| lower)
    }

    /// Whether the kernel has renamed one of the user's folders to `path`. Its entries then differ
    /// from the original's though the upper layer has none of them.
    pub(super) fn is_renamed_folder(&self, path: &Path) -> bool {
        let no_room: &mut [u8] = &mut [];
        lgetxattr(self.upper().join(path), "trusted.overlay.redirect", no_room).is_ok()
    }
}

impl Drop for Overlay {
    fn drop(&mut self) {
        let _ = scratch::remove(&self.folder);
    }
}

fn work_name(index: usize) -> String {
    format!("work-{index}")
}

fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::hard_link(from, to).or_else(|_| {
        fs::copy(from, to)?;
        fs::File::open(to)?.set_modified(from.metadata()?.modified()?)
    })
}

/// The kind of extended attributes that the kernel's upper layer can have in `folder`. Without any, as
/// on a tmpfs before Linux 6.6, the mount succeeds, but removing a folder fails with `EIO`.
pub(super) fn usable_xattrs(folder: &Path) -> Option<Xattrs> {
    let trial = tempfile::tempdir_in(folder).ok()?;
    let takes = |name: &str| setxattr(trial.path(), name, b"y", XattrFlags::empty()).is_ok();
    if takes("trusted.httpmut") {
        Some(Xattrs::Trusted)
    } else {
        takes("user.httpmut").then_some(Xattrs::User)
    }
}
