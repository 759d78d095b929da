//! How a stage intercepts and confines at present, and so what job a keeper is given.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::execution::Invocation;
use super::job::{Job, Namespaces, Traps};
use super::options::{Intercept, StageOptions};
use super::slot::Slot;
use super::watched::Watched;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sandbox {
    None,
    /// A fresh overlay for each execution.
    Overlay,
    /// A copy of the working folder for each job.
    Copy,
}

#[derive(Clone)]
pub(super) struct Setting {
    pub options: StageOptions,
    pub sandbox: Sandbox,
    pub watched: Watched,
    pub table: PathBuf,
    /// What makes a program load the shim.
    pub preload: Vec<(OsString, OsString)>,
    pub working_folder: PathBuf,
    /// The folders to overlay, if any.
    pub overlaid: Vec<OsString>,
    /// Whether the overlay back end can trap connections.
    pub can_trap: bool,
}

impl Setting {
    pub(super) fn uses_shim(&self) -> bool {
        matches!(self.options.intercept, Intercept::Auto | Intercept::Shim)
    }

    pub(super) fn allows_forks(&self) -> bool {
        let shared = self.sandbox == Sandbox::Overlay && self.options.forks_share_sandbox;
        self.uses_shim() && (self.sandbox == Sandbox::None || shared)
    }

    pub(super) fn has_private_loopback(&self) -> bool {
        let options = &self.options;
        let wanted = self.sandbox == Sandbox::Overlay && !options.share_loopback;
        // With neither the shim nor traps, it is the only network guard there is.
        let needed = options.intercept == Intercept::Overlay && !self.can_trap;
        !options.allow_network && (wanted || needed)
    }

    /// The working folder, and for the overlay back end the folders of fixtures outside it.
    pub(super) fn folders_to_overlay(&self) -> Vec<OsString> {
        let mut folders = vec![self.working_folder.as_path()];
        if self.options.intercept == Intercept::Overlay {
            folders.extend(self.watched.files().filter_map(|file| file.path.parent()));
        }
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        folders.into_iter().map(Path::as_os_str).map(OsString::from).collect()
    }

    pub(super) fn job(&self, invocation: &Invocation, slot: &Slot) -> Job {
        let mut invocation = invocation.clone();
        invocation.env.extend(if self.uses_shim() { slot.env() } else { slot.env_without_shim() });
        let serves = self.options.intercept == Intercept::Overlay;
        Job {
            invocation,
            memory_limit: self.options.memory_limit,
            slot: slot.dir().into(),
            table: self.table.clone().into(),
            traps: match self.options.intercept {
                Intercept::Seccomp => Some(Traps::All),
                _ if serves && self.can_trap && !self.options.allow_network => Some(Traps::Network),
                _ => None,
            },
            namespaces: (serves || self.sandbox == Sandbox::Overlay).then(|| Namespaces {
                overlaid: self.overlaid.clone(),
                products: None,
                private_loopback: self.has_private_loopback(),
                serves,
            }),
            ..Job::default()
        }
    }
}

impl Slot {
    pub(super) fn job(&self, invocation: &Invocation) -> Job {
        self.setting.job(invocation, self)
    }
}
