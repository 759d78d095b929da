//! What all executions of one run share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result};
use httpmut_protocol::table::Kind;
use httpmut_protocol::view;

use super::execution::FileIndex;
use super::execution_dir::ExecutionDir;
use super::keeper_handle::KeeperHandle;
use super::layers::{copy_with_parents, mirror_folder};
use super::library::Library;
use super::options::{EnvironmentOptions, Intercept};
use super::overlay::below;
use super::pool::Pool;
use super::request::Request;
use super::scratch::{Scratch, unwritable};
use super::setting::{Protection, Setting};
use super::watch_list::{WatchList, inode_of};
use super::workspace::Workspace;
use super::{kept, memory};
use crate::exit::Exit;
use crate::turns::Turns;

pub(crate) struct Environment {
    /// Fields drop in order, so the keepers end before the scratch folders are removed.
    pub(super) keepers: Pool<KeeperHandle>,
    pub(super) workspaces: Pool<Workspace>,
    pub(super) scratch: Scratch,
    /// For what may be too large for memory. It is absent if `TMPDIR` can't be used.
    disk: Option<Scratch>,
    setting: Mutex<Arc<Setting>>,
    pub(super) library: Library,
    /// Numbers the execution folders and the tables.
    next_number: AtomicU64,
    /// The most resident bytes that a process of a baseline had, or zero before the first.
    baseline_memory: AtomicU64,
    pub(super) first_copy: OnceLock<PathBuf>,
    /// How many copies of the working folder have gone to parked processes.
    pub(super) parked_copies: AtomicU64,
    /// This is set if an execution that is asleep lends its job's turn.
    pub(super) turns: OnceLock<Arc<Turns>>,
    /// The contents that every execution is served in place of some files.
    edited_files: Mutex<Vec<(FileIndex, Vec<u8>)>>,
}

impl Environment {
    /// An environment that watches `files`, in scratch folders that go with it. It has yet to try what
    /// the machine allows.
    pub(super) fn unconfigured(files: &[PathBuf], options: &EnvironmentOptions) -> Result<Self> {
        let watched = watch(files)?;
        // Each job may serve every file at once, and one more execution folder may be in preparation.
        let jobs = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        let room = watched.files().map(|file| file.size).sum::<u64>() * (jobs + 1) + (256 << 20);
        let scratch = Scratch::new(room)?;
        // The overlay back end covers each fixture's folder, and would hide a scratch folder there.
        let is_beside_fixture = |disk: &Scratch| {
            let mut folders = watched.files().filter_map(|file| file.path.parent());
            folders.any(|folder| disk.path().starts_with(folder))
        };
        let disk = Scratch::on_disk().ok().filter(|disk| !is_beside_fixture(disk));
        let environment = Self::in_scratch(scratch, disk, watched, options)?;
        environment.keep_fixtures()?;
        Ok(environment)
    }

    /// An environment whose execution folders stay in `folder`, and work without the driver.
    pub(crate) fn lasting(
        folder: &Path,
        files: &[PathBuf],
        options: &EnvironmentOptions,
    ) -> Result<Self> {
        if options.sandbox || !matches!(options.intercept, Intercept::Auto | Intercept::Shim) {
            return Err(Exit::Usage.because(
                "only the shim works without the driver. Leave out --sandbox and --intercept, or \
                 run the debugger as the command: replay ID -- gdb ./test",
            ));
        }
        Self::in_scratch(Scratch::lasting(folder)?, None, watch(files)?, options)
    }

    fn in_scratch(
        scratch: Scratch,
        disk: Option<Scratch>,
        watched: WatchList,
        options: &EnvironmentOptions,
    ) -> Result<Self> {
        if scratch.path().as_os_str().len() + "/slot-4294967296/now".len() > view::LONGEST_SLOT {
            let path = scratch.path().display();
            return Err(
                Exit::Usage.because(format_args!("{path} is too long; choose a shorter path"))
            );
        }
        let library = Library::install(&scratch)?;
        let table = scratch.write("table", &watched.encode(options.allow_network)?)?;
        let setting = Setting {
            options: EnvironmentOptions {
                intercept: Intercept::Auto,
                sandbox: false,
                ..options.clone()
            },
            protection: Protection::Copy,
            watched,
            table,
            preload: library.env.clone(),
            working_folder: std::env::current_dir().context("the working folder has gone")?,
            kept_root: disk.as_ref().unwrap_or(&scratch).path().join("kept"),
            can_trap: false,
        };
        Ok(Self {
            keepers: Pool::default(),
            workspaces: Pool::default(),
            scratch,
            disk,
            setting: Mutex::new(setting.into()),
            library,
            next_number: AtomicU64::new(0),
            baseline_memory: AtomicU64::new(0),
            first_copy: OnceLock::new(),
            parked_copies: AtomicU64::new(0),
            turns: OnceLock::new(),
            edited_files: Mutex::default(),
        })
    }

    /// From now on, every new process must be started by a job that has one of these `turns`.
    pub(crate) fn lend_turns_while_asleep(&self, turns: Arc<Turns>) {
        self.turns.get_or_init(|| turns);
    }

    /// Has the tests find the fixtures in the working folder as they are now, whatever the user
    /// saves there later.
    fn keep_fixtures(&self) -> Result<()> {
        let mut setting = (*self.setting()).clone();
        let (original, kept_folder) = (&setting.working_folder, setting.kept_folder());
        mirror_folder(original, &kept_folder).map_err(|error| unwritable(&kept_folder, &error))?;
        if setting.watched.files().map(|file| file.size).sum::<u64>() > kept::MOST_FIXTURE_BYTES {
            return Ok(());
        }
        for entry in setting.watched.entries.iter_mut().filter(|entry| entry.kind == Kind::File) {
            let Ok(inside) = entry.path.strip_prefix(original) else { continue };
            match copy_with_parents(original, &kept_folder, inside) {
                Ok(()) => entry.inode = inode_of(&below(&setting.kept_root, &entry.path)),
                // The tests can't read such a file either.
                Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {}
                Err(error) => return Err(unwritable(&kept_folder, &error)),
            }
        }
        setting.table = self.write_table(&setting.watched, setting.options.allow_network)?;
        self.adopt(setting);
        Ok(())
    }

    /// The folder that has what the baseline built, by the same paths as in the working folder.
    pub(crate) fn baseline_build(&self) -> PathBuf {
        self.setting().kept_folder()
    }

    pub(super) fn disk(&self) -> &Scratch {
        self.disk.as_ref().unwrap_or(&self.scratch)
    }

    /// Writes a new table, and leaves those that running processes have mapped.
    pub(super) fn write_table(&self, watched: &WatchList, allow_network: bool) -> Result<PathBuf> {
        let name = format!("table-{}", self.next_number.fetch_add(1, Ordering::Relaxed));
        self.scratch.write(&name, &watched.encode(allow_network)?)
    }

    pub(super) fn note_baseline_memory(&self, peak: u64) {
        self.baseline_memory.fetch_max(peak, Ordering::Relaxed);
    }

    /// Gives a probe's request the default memory limit, unless the user has set one.
    pub(super) fn limit_memory(&self, request: &mut Request) {
        if request.memory_limit.is_none() {
            let peak = self.baseline_memory.load(Ordering::Relaxed);
            request.resident_limit = memory::default_limit((peak > 0).then_some(peak));
        }
    }

    /// A folder for files that the tests need, such as a runner's plugin.
    pub(crate) fn dir(&self) -> &Path {
        self.scratch.path()
    }

    /// The watched files, by their paths without links.
    pub(crate) fn files_by_real_path(&self) -> HashMap<PathBuf, FileIndex> {
        self.setting().watched.files().map(|entry| (entry.path.clone(), entry.file)).collect()
    }

    /// The options as settled so far.
    pub(crate) fn options(&self) -> EnvironmentOptions {
        self.setting().options.clone()
    }

    /// A private folder for one execution. `name` is what `HTTPMUT_MUTANT` shows.
    pub(crate) fn execution_dir(&self, name: &str) -> Result<ExecutionDir> {
        let execution_dir = self.slot_with(name, self.setting())?;
        for (file, bytes) in &*self.edited_files.lock().unwrap_or_else(PoisonError::into_inner) {
            execution_dir.serve(*file, bytes)?;
        }
        Ok(execution_dir)
    }

    /// Every process that starts from now on finds these contents in these files.
    pub(crate) fn serve_edited(&self, files: Vec<(FileIndex, Vec<u8>)>) {
        *self.edited_files.lock().unwrap_or_else(PoisonError::into_inner) = files;
    }

    pub(super) fn slot_with(&self, name: &str, setting: Arc<Setting>) -> Result<ExecutionDir> {
        let number = self.next_number.fetch_add(1, Ordering::Relaxed);
        let dir = self.dir().join(format!("slot-{number}"));
        ExecutionDir::create(dir, name, setting, self.scratch.temporary().is_none())
    }

    pub(super) fn setting(&self) -> Arc<Setting> {
        self.setting.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Slots made from now on have this setting.
    pub(super) fn adopt(&self, setting: Setting) {
        *self.setting.lock().unwrap_or_else(PoisonError::into_inner) = setting.into();
    }

    pub(super) fn keeper(&self) -> Result<KeeperHandle> {
        let folders = [self.disk().temporary(), self.scratch.temporary()];
        let spawn = || KeeperHandle::spawn(&Vec::from_iter(folders.into_iter().flatten()));
        (self.keepers.take().map_or_else(spawn, Ok))
            .context("can't start a process to watch the tests")
    }
}

fn watch(files: &[PathBuf]) -> Result<WatchList> {
    let mut watched = WatchList::default();
    for (file, path) in files.iter().enumerate() {
        watched.add(path, file, file).map_err(|error| {
            Exit::Usage.because(format_args!("can't watch {}: {error}", path.display()))
        })?;
    }
    Ok(watched)
}
