//! The files of a process that waits, which are put back after each of its forks or steps.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::changes::innermost;
use super::execution::Execution;
use super::execution_dir::ExecutionDir;
use super::keeper_handle::KeeperHandle;
use super::layers::{self, Layers, below, copy_with_parents, mirror_folder, names_in};
use super::overlay::{KernelPlan, Overlay};
use super::scratch::temporary_folders;
use super::writes::Writes;

/// What is put back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// A fork starts from the parked process's memory, so it must find that process's files.
    Everything,
    /// A process that runs its steps itself remembers the temporary folders that it has made.
    AllButTemporaryFiles,
}

/// All paths here are given from the root of the file system.
pub(super) struct ParkedFiles {
    overlay: Overlay,
    /// The parked process's folder in `/proc`.
    process: PathBuf,
    /// The files as they were when the process was parked. The first layer has what it wrote till then.
    layers: Layers,
    /// The folders in which changes stay, unless they are in the working folder.
    spared: Vec<PathBuf>,
    /// What the process had open when it was parked. Its temporary files had lost their names by then.
    opened_at_start: Vec<PathBuf>,
}

impl ParkedFiles {
    /// Saves what the process wrote while it started, in its execution folder.
    pub(super) fn new(
        mut overlay: Overlay,
        process: i32,
        execution_dir: &ExecutionDir,
        extent: Extent,
    ) -> Result<Self> {
        let (setting, start_up) = (&execution_dir.setting, execution_dir.dir().join("start-up"));
        let process = PathBuf::from(format!("/proc/{process}"));
        let mut layers = overlay.lower_layers();
        let spared = if extent == Extent::Everything { Vec::new() } else { temporary_folders() };
        if setting.overlay.kernel.is_some() {
            save_from_kernel(&overlay, &process.join("root"), &mut layers, &start_up)?;
        } else {
            // Otherwise a spared folder could go as a whole, with a change of the working folder in it.
            for folder in &spared {
                mirror_folder(folder, &below(overlay.upper(), folder))?;
            }
            Layers::verbatim(overlay.upper()).copy_to(&start_up)?;
        }
        layers.folders.insert(0, start_up);
        overlay.tracker.reset();
        Ok(Self { overlay, opened_at_start: open_files(&process), process, layers, spared })
    }

    /// Notes the changes of a fork or step in its `execution`, and undoes them. After an error, the
    /// next one would not find what the first did.
    pub(super) fn put_back(
        &mut self,
        execution: &mut Execution,
        execution_dir: &ExecutionDir,
        keeper: &KeeperHandle,
    ) -> Result<()> {
        let (setting, all) = (&execution_dir.setting, self.overlay.tracker.changed());
        Writes { execution_dir, before: &self.layers, upper: self.overlay.upper(), changed: &all }
            .add_to(execution, true);
        if all.is_empty() {
            return Ok(());
        }
        let is_in = |path: &Path, folder: &Path| Path::new("/").join(path).starts_with(folder);
        let is_spared = |path: &&PathBuf| {
            !is_in(path, &setting.working_folder) && self.spared.iter().any(|it| is_in(path, it))
        };
        let changed: Vec<_> = innermost(&all).filter(|path| !is_spared(path)).cloned().collect();
        match &setting.overlay.kernel {
            Some(plan) => self.restore_through_kernel(plan, &changed)?,
            None => {
                Layers::verbatim(&self.layers.folders[0])
                    .restore(self.overlay.upper(), &changed)?;
                keeper.reread_layers()?;
            }
        }
        self.overlay.tracker.reset();
        let is_in_use = |open: &PathBuf| {
            !self.opened_at_start.contains(open)
                && changed.iter().any(|path| is_removed(open, path))
        };
        ensure!(
            !open_files(&self.process).iter().any(is_in_use),
            "a file or folder was removed that the waiting process has open"
        );
        Ok(())
    }

    /// The upper layer of a mounted overlay may be changed only through the overlay.
    fn restore_through_kernel(&self, plan: &KernelPlan, changed: &[PathBuf]) -> io::Result<()> {
        let (view, mut rest) = (self.process.join("root"), changed.to_vec());
        let all = changed.iter().flat_map(|path| path.ancestors());
        for renamed in all.filter(|path| self.overlay.is_renamed_folder(path)) {
            layers::remove(&view.join(renamed))?;
        }
        for folder in plan.covered() {
            let inside = Vec::from_iter(layers::inside(folder, &rest));
            if !inside.is_empty() {
                self.layers.within(folder).restore(&below(&view, folder), &inside)?;
                rest.retain(|path| !Path::new("/").join(path).starts_with(folder));
            }
        }
        Ok(())
    }
}

/// Copies what has changed in the kernel's overlay to `start_up`, and notes in `layers` what has gone.
/// `view` leads to the root of the file system as the tests see it.
fn save_from_kernel(
    overlay: &Overlay,
    view: &Path,
    layers: &mut Layers,
    start_up: &Path,
) -> Result<()> {
    let changed = overlay.tracker.changed();
    ensure!(!changed.iter().any(|path| overlay.is_renamed_folder(path)), "it has renamed a folder");
    mirror_folder(view, start_up)?;
    for path in &changed {
        let Ok(status) = view.join(path).symlink_metadata() else {
            layers.removed.insert(path.clone());
            continue;
        };
        copy_with_parents(view, start_up, path)?;
        if status.is_dir() {
            let (before, now) = (layers.names(path), names_in(&view.join(path)));
            layers.removed.extend(before.difference(&now).map(|name| path.join(name)));
        }
    }
    Ok(())
}

fn open_files(process: &Path) -> Vec<PathBuf> {
    let descriptors = process.join("fd");
    let links = names_in(&descriptors).into_iter().map(|number| descriptors.join(number));
    links.chain([process.join("cwd")]).flat_map(fs::read_link).collect()
}

/// Whether the `open` file has been removed, and was at or below `path`. The kernel marks the path of
/// such a file.
fn is_removed(open: &Path, path: &Path) -> bool {
    let former = open.as_os_str().as_bytes().strip_suffix(b" (deleted)").map(OsStr::from_bytes);
    former.is_some_and(|former| Path::new(former).ancestors().any(|part| part.ends_with(path)))
}
