//! Tries what this machine allows, and chooses the overlay that keeps the tests' writes private.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use nix::sys::statvfs::{FsFlags, statvfs};

use super::environment::Environment;
use super::layers::make_whiteout;
use super::namespaces::mount_points;
use super::options::{EnvironmentOptions, Intercept};
use super::overlay::{KernelPlan, OverlayPlan, usable_xattrs};
use super::request::{Namespaces, Request, Traps};
use super::scratch::home_and_temporary_folders;
use super::setting::Setting;
use crate::exit::Exit;
use crate::language::Invocation;

/// Upper layers take all of the tests' temporary files, so they go into memory only if this much is free.
const AMPLE_MEMORY: u64 = 2 << 30;

/// The value, or why this machine doesn't allow it.
type Allowed<T> = Result<T, String>;

impl Environment {
    /// An environment that watches `files`. It fails if it could not protect the user's files.
    pub(crate) fn new(files: &[PathBuf], options: &EnvironmentOptions) -> Result<Self> {
        let environment = Self::unconfigured(files, options)?;
        environment.reconfigure(options.clone())?;
        Ok(environment)
    }

    /// Fails, with the cause, if this machine doesn't allow the options.
    pub(super) fn reconfigure(&self, options: EnvironmentOptions) -> Result<()> {
        let is_chosen = matches!(options.intercept, Intercept::Seccomp | Intercept::Overlay);
        self.try_reconfigure(options)?.map_err(|why| match is_chosen {
            true => Exit::Usage.because(format_args!(
                "the chosen back end doesn't work here: {why}. Try --intercept auto"
            )),
            false => Exit::Usage.because(format_args!(
                "your files can't be protected here, so no test was run: {why}. Allow seccomp \
                 notification or user namespaces"
            )),
        })
    }

    /// Adopts the options, unless something stands in the way.
    pub(super) fn try_reconfigure(&self, options: EnvironmentOptions) -> Result<Allowed<()>> {
        let (intercept, seccomp) = (options.intercept, self.try_seccomp()?);
        if intercept == Intercept::Seccomp && seccomp.is_err() {
            return Ok(seccomp);
        }
        let can_sandbox = (options.sandbox || seccomp.is_err()) && self.try_sandbox()?.is_ok();
        let wants_kernel = intercept == Intercept::Overlay || options.needs_kernel_overlay;
        let mut setting = Setting {
            options,
            can_trap: seccomp.is_ok(),
            can_sandbox,
            ..(*self.setting()).clone()
        };
        let emulated = match wants_kernel {
            true => Err(None),
            false => seccomp.and_then(|()| self.emulated_overlay(&setting)).map_err(Some),
        };
        setting.overlay = match emulated {
            Ok(plan) => plan,
            Err(first) => match self.try_kernel_overlay(&setting)? {
                Ok(plan) => plan,
                Err(second) => {
                    return Ok(Err(
                        Vec::from_iter(first.into_iter().chain([second])).join(", and ")
                    ));
                }
            },
        };
        setting.table = self.write_table(&setting)?;
        self.adopt(setting);
        Ok(Ok(()))
    }

    fn try_seccomp(&self) -> Result<Allowed<()>> {
        let allowed = self.try_bare(|request| Request { traps: Some(Traps::All), ..request })?;
        Ok(allowed.map_err(|why| format!("seccomp notification is refused ({why})")))
    }

    fn try_sandbox(&self) -> Result<Allowed<()>> {
        let namespaces = Some(Namespaces { private_loopback: true, overlays: None });
        self.try_bare(|request| Request { namespaces, ..request })
    }

    /// Tries a request that has no confinement but what `confine` gives it.
    fn try_bare(&self, confine: impl FnOnce(Request) -> Request) -> Result<Allowed<()>> {
        let execution_dir = self.execution_dir("check")?;
        let request = execution_dir.request(&Invocation::default());
        self.try_request(confine(Request { traps: None, namespaces: None, ..request }))
    }

    /// The scratch folders that could hold upper layers, the better one first.
    fn parents_for_layers(&self, setting: &Setting) -> [&Path; 2] {
        let mut parents = [self.dir(), self.disk().path()];
        let [memory, disk] = parents.map(|parent| statvfs(parent).ok());
        let is_tight =
            memory.is_none_or(|it| it.blocks_available() * it.fragment_size() < AMPLE_MEMORY);
        // A first build may write more than fits in memory.
        if (is_tight || setting.keeps_build())
            && disk.is_some_and(|it| !it.flags().contains(FsFlags::ST_NOEXEC))
        {
            parents.reverse();
        }
        parents
    }

    fn emulated_overlay(&self, setting: &Setting) -> Allowed<OverlayPlan> {
        let mut why = String::new();
        for parent in self.parents_for_layers(setting) {
            let trial = tempfile::tempdir_in(parent);
            match trial.and_then(|trial| make_whiteout(&trial.path().join("deleted"))) {
                Ok(()) => return Ok(OverlayPlan { parent: parent.into(), kernel: None }),
                Err(error) => why = format!("{} can't hold an overlay ({error})", parent.display()),
            }
        }
        Err(why)
    }

    fn try_kernel_overlay(&self, setting: &Setting) -> Result<Allowed<OverlayPlan>> {
        let (points, needed) = (mount_points(), needed_folders(setting));
        let hidden = points.iter().chain(&setting.scratch_folders);
        if let Some(hidden) =
            hidden.into_iter().find(|path| needed.iter().any(|it| is_inside(path, it)))
        {
            return Ok(Err(format!("an overlay would hide {}", hidden.display())));
        }
        let (optional, sockets) = (optional_folders(setting, &needed, &points), service_sockets());
        let mut why = "no scratch folder has the extended attributes that an overlay needs".into();
        for parent in self.parents_for_layers(setting) {
            let Some(xattrs) = usable_xattrs(parent) else { continue };
            let (needed, optional, sockets) = (needed.clone(), optional.clone(), sockets.clone());
            let kernel = Some(KernelPlan { needed, optional, sockets, xattrs });
            let overlay = OverlayPlan { parent: parent.into(), kernel };
            let trial = Setting { overlay: overlay.clone(), ..setting.clone() };
            let execution_dir = self.slot_with("check", trial.into())?;
            let mut request = execution_dir.request(&Invocation::default());
            let _layers = execution_dir.overlay_for(&mut request)?;
            match self.try_request(request)? {
                Ok(()) => return Ok(Ok(overlay)),
                Err(refusal) => why = refusal,
            }
        }
        Ok(Err(why))
    }

    fn try_request(&self, request: Request) -> Result<Allowed<()>> {
        let keeper = self.keeper()?;
        let obstacle = keeper.obstacle(request)?;
        self.idle_keepers().push(keeper);
        Ok(obstacle.map_or(Ok(()), Err))
    }
}

fn is_inside(path: &Path, folder: &Path) -> bool {
    path.starts_with(folder) && path != folder
}

fn outermost(mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
}

fn needed_folders(setting: &Setting) -> Vec<PathBuf> {
    let mut folders = vec![setting.working_folder.clone()];
    if setting.options.intercept == Intercept::Overlay {
        folders.extend(setting.watched.files().filter_map(|file| Some(file.path.parent()?.into())));
    }
    outermost(folders)
}

/// The folders above the working folder, the home folder, and those for temporary files. An overlay
/// can't cover a folder with one of the mount `points` inside it.
fn optional_folders(setting: &Setting, needed: &[PathBuf], points: &[PathBuf]) -> Vec<PathBuf> {
    let above = setting.working_folder.ancestors().map(PathBuf::from);
    let can_be_covered = |folder: &PathBuf| {
        !points.iter().any(|point| is_inside(point, folder))
            && !needed
                .iter()
                .chain(&setting.options.writable)
                .any(|other| folder.starts_with(other))
    };
    outermost(above.chain(home_and_temporary_folders()).filter(can_be_covered).collect())
}

/// The Unix sockets that are bound on this machine.
fn service_sockets() -> Vec<PathBuf> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let paths = table
        .lines()
        .filter_map(|line| Path::new(&line[line.find(" /")? + 1..]).canonicalize().ok());
    outermost(
        paths.filter(|path| path.metadata().is_ok_and(|it| it.file_type().is_socket())).collect(),
    )
}
