//! The working folder of a process that waits, which is put back after each of its forks or steps.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::execution::Execution;
use super::execution_dir::ExecutionDir;
use super::layers::{self, Layers, copy_with_parents, mirror_folder, names_in};
use super::overlay::below;
use super::private_folder::PrivateFolder;
use super::setting::Setting;
use super::writes::Writes;

pub(super) struct ParkedFolder {
    folder: PrivateFolder,
    /// The parked process's folder in `/proc`.
    process: PathBuf,
    /// Leads to the working folder as that process sees it.
    view: PathBuf,
    /// The working folder as it was when the process was parked.
    layers: Layers,
    /// What the process changed as it started.
    changed_at_start: Vec<PathBuf>,
}

impl ParkedFolder {
    /// Saves what the process wrote while it started, in the new folder `start_up`.
    pub(super) fn new(
        mut folder: PrivateFolder,
        process: i32,
        setting: &Setting,
        start_up: PathBuf,
    ) -> Result<Self> {
        let process = PathBuf::from(format!("/proc/{process}"));
        let changed = folder.tracker().changed();
        let view = match &folder {
            PrivateFolder::Overlay(overlay) => {
                let renamed = changed.iter().any(|path| overlay.is_renamed_folder(path));
                ensure!(!renamed, "it has renamed a folder");
                below(&process.join("root"), &setting.working_folder)
            }
            PrivateFolder::Copy(workspace) => workspace.folder().to_owned(),
        };
        let mut layers = folder.layers(setting);
        mirror_folder(&view, &start_up)?;
        for path in &changed {
            let Ok(status) = view.join(path).symlink_metadata() else {
                layers.removed.insert(path.clone());
                continue;
            };
            copy_with_parents(&view, &start_up, path)?;
            if status.is_dir() {
                let (before, now) = (layers.names(path), names_in(&view.join(path)));
                layers.removed.extend(before.difference(&now).map(|name| path.join(name)));
            }
        }
        layers.folders.insert(0, start_up);
        folder.tracker().reset();
        Ok(Self { folder, process, view, layers, changed_at_start: changed })
    }

    /// Notes the changes of a fork or step in its `execution`, and undoes them. After an error, the
    /// next one would not find what the first did.
    pub(super) fn put_back(
        &mut self,
        execution: &mut Execution,
        execution_dir: &ExecutionDir,
    ) -> Result<()> {
        let changed = self.folder.tracker().changed();
        Writes { execution_dir, before: &self.layers, after: &self.view, changed: &changed }
            .add_to(execution, true);
        if changed.is_empty() {
            return Ok(());
        }
        if let PrivateFolder::Overlay(overlay) = &self.folder {
            for renamed in changed.iter().filter(|path| overlay.is_renamed_folder(path)) {
                layers::remove(&self.view.join(renamed))?;
            }
        }
        self.layers.restore(&self.view, &changed)?;
        self.folder.tracker().reset();
        let is_in_use = |open: &PathBuf| changed.iter().any(|path| is_removed(open, path));
        ensure!(
            !open_files(&self.process).iter().any(is_in_use),
            "a file or folder was removed that the waiting process has open"
        );
        Ok(())
    }

    /// The folder, with all that has changed in it since the process was started.
    pub(super) fn into_changed(mut self) -> (PrivateFolder, Vec<PathBuf>) {
        self.changed_at_start.extend(self.folder.tracker().changed());
        self.changed_at_start.sort();
        self.changed_at_start.dedup();
        (self.folder, self.changed_at_start)
    }
}

fn open_files(process: &Path) -> Vec<PathBuf> {
    let descriptors = process.join("fd");
    let links = names_in(&descriptors).into_iter().map(|number| descriptors.join(number));
    links.chain([process.join("cwd")]).flat_map(fs::read_link).collect()
}

/// Whether the `open` file has been removed, and was at or below `path` in the working folder. The
/// kernel marks the path of such a file.
fn is_removed(open: &Path, path: &Path) -> bool {
    let former = open.as_os_str().as_bytes().strip_suffix(b" (deleted)").map(OsStr::from_bytes);
    former.is_some_and(|former| Path::new(former).ancestors().any(|part| part.ends_with(path)))
}
