//! Tries what this machine allows, and chooses how the working folder is protected.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use nix::unistd::{AccessFlags, access, getegid, geteuid};

use super::environment::Environment;
use super::execution::Invocation;
use super::options::{EnvironmentOptions, Intercept};
use super::overlay::{OverlayPlan, usable_xattrs};
use super::request::{Request, Traps, Xattrs};
use super::setting::{Protection, Setting};
use crate::exit::Exit;

/// The value, or why this machine doesn't allow it.
type Allowed<T> = Result<T, String>;

impl Environment {
    /// An environment that watches `files`. It fails if it could not protect the working folder.
    pub(crate) fn new(files: &[PathBuf], options: &EnvironmentOptions) -> Result<Self> {
        let environment = Self::unconfigured(files, options)?;
        environment.reconfigure(options.clone())?;
        Ok(environment)
    }

    /// Fails, with the cause, if this machine doesn't allow the options.
    pub(super) fn reconfigure(&self, options: EnvironmentOptions) -> Result<()> {
        let is_chosen = options.intercept != Intercept::Auto;
        self.try_reconfigure(options)?.map_err(|why| match is_chosen {
            true => Exit::Usage.because(format_args!(
                "the chosen back end doesn't work here: {why}. Try --intercept auto"
            )),
            false => Exit::Usage.because(format_args!(
                "the working folder can't be protected here: {why}. Allow user namespaces or \
                 seccomp. Or give --intercept shim, with which a static or Go program can still \
                 change the folder by an absolute path"
            )),
        })
    }

    /// Adopts the options, unless something stands in the way.
    pub(super) fn try_reconfigure(&self, options: EnvironmentOptions) -> Result<Allowed<()>> {
        let (intercept, seccomp) = (options.intercept, self.try_seccomp()?);
        let mut setting =
            Setting { options, can_trap: seccomp.is_ok(), ..(*self.setting()).clone() };
        if intercept == Intercept::Seccomp && seccomp.is_err() {
            return Ok(seccomp);
        }
        setting.protection = match (self.try_overlay(&setting)?, seccomp) {
            (Ok(plan), _) => Protection::Overlay(plan),
            (Err(why), _) if intercept == Intercept::Overlay => return Ok(Err(why)),
            // Nothing would stop a write to the original by a program that the shim misses.
            (Err(why), Err(unguarded)) if intercept == Intercept::Auto => {
                return Ok(Err(format!("{why}, and {unguarded}")));
            }
            (Err(_), _) => Protection::Copy,
        };
        self.adopt(setting);
        Ok(Ok(()))
    }

    fn try_seccomp(&self) -> Result<Allowed<()>> {
        let execution_dir = self.execution_dir("check")?;
        let request = Request {
            traps: Some(Traps::All),
            namespaces: None,
            ..execution_dir.request(&Invocation::default())
        };
        Ok(self
            .try_request(request)?
            .map_err(|why| format!("seccomp notification is refused ({why})")))
    }

    fn try_overlay(&self, setting: &Setting) -> Result<Allowed<OverlayPlan>> {
        let serves = setting.options.intercept == Intercept::Overlay;
        if setting.options.avoids_overlay && !serves {
            return Ok(Err("the tests fail in an overlay".into()));
        }
        let covered = setting.folders_to_overlay();
        let mut parents = [self.dir(), self.disk().path()];
        if let Some(hidden) = hidden_by(&covered, &parents) {
            return Ok(Err(format!("an overlay would hide {}", hidden.display())));
        }
        // A first build may write more than fits in memory.
        if setting.options.keeps_first_build && !setting.options.builds {
            parents.reverse();
        }
        let mut why = "no scratch folder has the extended attributes that an overlay needs".into();
        for parent in parents {
            let Some(xattrs) = usable_xattrs(parent) else { continue };
            if xattrs == Xattrs::User && !serves && has_other_owner(&setting.working_folder) {
                return Ok(Err("the working folder has another owner or group".into()));
            }
            let plan = OverlayPlan { covered: covered.clone(), parent: parent.into(), xattrs };
            let protection = Protection::Overlay(plan.clone());
            let execution_dir =
                self.slot_with("check", Setting { protection, ..setting.clone() }.into())?;
            let mut request = execution_dir.request(&Invocation::default());
            let _layers = self.lend_folder(&mut request, &execution_dir)?;
            match self.try_request(request)? {
                Ok(()) => return Ok(Ok(plan)),
                Err(refusal) => why = refusal,
            }
        }
        Ok(Err(why))
    }

    fn try_request(&self, request: Request) -> Result<Allowed<()>> {
        let keeper = self.keeper()?;
        let obstacle = keeper.obstacle(request)?;
        self.keepers.put(keeper);
        Ok(obstacle.map_or(Ok(()), Err))
    }
}

/// A mount point or scratch folder inside one of the `covered` folders.
fn hidden_by(covered: &[PathBuf], scratch: &[&Path]) -> Option<PathBuf> {
    let mounts = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
    let mounts = String::from_utf8_lossy(&mounts);
    let points = mounts.lines().filter_map(|line| line.split(' ').nth(4));
    let points = points.map(|point| PathBuf::from(point.replace("\\040", " ")));
    let is_inside =
        |path: &PathBuf| covered.iter().any(|folder| path.starts_with(folder) && path != folder);
    points.chain(scratch.iter().map(PathBuf::from)).find(is_inside)
}

/// In a user namespace, an overlay can't copy up a file whose owner or group is another's, even if
/// this user may write to it.
fn has_other_owner(folder: &Path) -> bool {
    let own = (geteuid().as_raw(), getegid().as_raw());
    folder.metadata().is_ok_and(|status| (status.uid(), status.gid()) != own)
        && access(folder, AccessFlags::W_OK).is_ok()
}
