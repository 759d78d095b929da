//! How an environment intercepts and confines at present.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::layers::Layers;
use super::options::{EnvironmentOptions, Intercept};
use super::overlay::{OverlayPlan, below};
use super::watch_list::WatchList;

/// What keeps an execution's writes out of the working folder.
#[derive(Clone)]
pub(super) enum Protection {
    /// A fresh overlay for each process that is started.
    Overlay(OverlayPlan),
    /// A copy of the working folder for each job, which is restored after each execution.
    Copy,
}

#[derive(Clone)]
pub(super) struct Setting {
    pub options: EnvironmentOptions,
    pub protection: Protection,
    pub watched: WatchList,
    pub table: PathBuf,
    /// What makes a program load the shim.
    pub preload: Vec<(OsString, OsString)>,
    pub working_folder: PathBuf,
    /// Holds the [kept](super::kept) files under their absolute paths.
    pub kept_root: PathBuf,
    /// Whether this machine allows seccomp notification.
    pub can_trap: bool,
}

impl Setting {
    pub(super) fn uses_shim(&self) -> bool {
        matches!(self.options.intercept, Intercept::Auto | Intercept::Shim)
    }

    pub(super) fn uses_copies(&self) -> bool {
        matches!(self.protection, Protection::Copy)
    }

    /// The forks of one process share its loopback, whereas `--sandbox` promises one to each probe.
    pub(super) fn allows_forks(&self) -> bool {
        self.uses_shim() && (!self.options.sandbox || self.options.forks_share_sandbox)
    }

    /// Why one process can't be given one probe after another, if it can't.
    pub(super) fn obstacle_to_steps(&self) -> Option<&'static str> {
        if self.options.intercept == Intercept::Overlay {
            return Some("the overlay back end can't change what a running process is served");
        }
        self.options.sandboxes_each_probe.then_some("--sandbox gives each probe its own loopback")
    }

    pub(super) fn has_private_loopback(&self) -> bool {
        let options = &self.options;
        let wanted = options.sandbox
            && !options.share_loopback
            && options.servers.is_empty()
            && !self.uses_copies();
        // With neither the shim nor traps, it is the only network guard there is.
        let needed = options.intercept == Intercept::Overlay && !self.can_trap;
        !options.allow_network && (wanted || needed)
    }

    /// The working folder, and for the overlay back end the folders of fixtures outside it.
    pub(super) fn folders_to_overlay(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.working_folder.as_path()];
        if self.options.intercept == Intercept::Overlay {
            folders.extend(self.watched.files().filter_map(|file| file.path.parent()));
        }
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        folders.into_iter().map(Path::to_owned).collect()
    }

    /// Where the kept files of the working folder are.
    pub(super) fn kept_folder(&self) -> PathBuf {
        below(&self.kept_root, &self.working_folder)
    }

    /// The working folder as an execution finds it.
    pub(super) fn layers(&self) -> Layers {
        let folders = vec![self.kept_folder(), self.working_folder.clone()];
        Layers { folders, ..Layers::default() }
    }

    /// The file whose bytes an execution finds at an absolute path.
    pub(super) fn stored(&self, path: &Path) -> PathBuf {
        let kept = below(&self.kept_root, path);
        if kept.is_file() { kept } else { path.to_owned() }
    }
}
