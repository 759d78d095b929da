//! How an environment intercepts and confines at present.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::layers::below;
use super::options::{EnvironmentOptions, Intercept};
use super::overlay::OverlayPlan;
use super::watch_list::WatchList;

#[derive(Clone)]
pub(super) struct Setting {
    pub options: EnvironmentOptions,
    pub overlay: OverlayPlan,
    pub watched: WatchList,
    pub table: PathBuf,
    /// What makes a program load the shim.
    pub preload: Vec<(OsString, OsString)>,
    pub working_folder: PathBuf,
    /// Holds the [kept](super::kept) files under their absolute paths.
    pub kept_root: PathBuf,
    /// Whether this machine allows seccomp notification.
    pub can_trap: bool,
    /// Whether this machine allows a private loopback.
    pub can_sandbox: bool,
    /// The first has what the tests and their plugins share with the driver.
    pub scratch_folders: Vec<PathBuf>,
}

impl Setting {
    pub(super) fn uses_shim(&self) -> bool {
        matches!(self.options.intercept, Intercept::Auto | Intercept::Shim)
    }

    /// Whether probes start from what the baseline has built.
    pub(super) fn keeps_build(&self) -> bool {
        self.options.keeps_first_build && !self.options.builds
    }

    /// The files and folders that the tests really change.
    pub(super) fn shared(&self) -> Vec<PathBuf> {
        [&self.scratch_folders[..1], &self.options.writable].concat()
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
        // Without traps, it is the only guard against a program that the shim misses.
        let wanted = (options.sandbox || !self.can_trap)
            && !options.share_loopback
            && options.servers.is_empty();
        let needed = options.intercept == Intercept::Overlay && !self.can_trap;
        self.can_sandbox && !options.allow_network && (wanted || needed)
    }

    /// Where the kept files of the working folder are.
    pub(super) fn kept_folder(&self) -> PathBuf {
        below(&self.kept_root, &self.working_folder)
    }

    /// The file whose bytes an execution finds at an absolute path.
    pub(super) fn stored(&self, path: &Path) -> PathBuf {
        let kept = below(&self.kept_root, path);
        if kept.is_file() { kept } else { path.to_owned() }
    }
}
