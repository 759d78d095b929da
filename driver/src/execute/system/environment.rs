//! What all executions of one run share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result};
use httpmut_protocol::view;

use super::cancel::Cancel;
use super::execution::{Event, FileIndex};
use super::execution_dir::ExecutionDir;
use super::keeper_handle::KeeperHandle;
use super::layers::{below, copy_with_parents, mirror_folder};
use super::library::Library;
use super::options::{EnvironmentOptions, Intercept, Tapping};
use super::overlay::OverlayPlan;
use super::request::Request;
use super::scratch::{Scratch, unwritable};
use super::services::{Service, ServiceGuard};
use super::setting::Setting;
use super::watch_list::WatchList;
use super::{kept, memory};
use crate::exit::Exit;
use crate::turns::Turns;

pub(crate) struct Environment {
    /// Fields drop in order, so the keepers end before the scratch folders are removed.
    keepers: Mutex<Vec<KeeperHandle>>,
    pub(super) scratch: Scratch,
    /// For what may be too large for memory. It is absent if `TMPDIR` can't be used.
    disk: Option<Scratch>,
    setting: Mutex<Arc<Setting>>,
    pub(super) library: Library,
    /// Numbers the execution folders and the tables.
    next_number: AtomicU64,
    /// The most resident bytes that a process of a baseline had, or zero before the first.
    baseline_memory: AtomicU64,
    services: Mutex<ServiceGuard>,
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
        environment.setting().mark_kept_files()?;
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
        let kept_root = disk.as_ref().unwrap_or(&scratch).path().join("kept");
        let table =
            scratch.write("table", &watched.encode(options.allow_network, &kept_root, false)?)?;
        let setting = Setting {
            options: EnvironmentOptions {
                intercept: Intercept::Auto,
                sandbox: false,
                ..options.clone()
            },
            overlay: OverlayPlan::default(),
            watched,
            table,
            preload: library.env.clone(),
            working_folder: std::env::current_dir().context("the working folder has gone")?,
            kept_root,
            can_trap: false,
            can_sandbox: false,
            scratch_folders: [&scratch]
                .into_iter()
                .chain(&disk)
                .map(|it| it.path().into())
                .collect(),
        };
        Ok(Self {
            keepers: Mutex::default(),
            scratch,
            disk,
            setting: Mutex::new(setting.into()),
            library,
            next_number: AtomicU64::new(0),
            baseline_memory: AtomicU64::new(0),
            services: Mutex::new(ServiceGuard::new(&options.servers)),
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
        let setting = self.setting();
        let (original, kept_folder) = (&setting.working_folder, setting.kept_folder());
        mirror_folder(original, &kept_folder).map_err(|error| unwritable(&kept_folder, &error))?;
        if setting.watched.files().map(|file| file.size).sum::<u64>() > kept::MOST_FIXTURE_BYTES {
            return Ok(());
        }
        for entry in setting.watched.files() {
            let Ok(inside) = entry.path.strip_prefix(original) else { continue };
            match copy_with_parents(original, &kept_folder, inside) {
                // The tests can't read such a file either.
                Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {}
                copied => copied.map_err(|error| unwritable(&kept_folder, &error))?,
            }
        }
        Ok(())
    }

    /// The folder that has what the baseline built, by the same paths as in the working folder.
    pub(crate) fn baseline_build(&self) -> PathBuf {
        self.setting().kept_folder()
    }

    /// Really adds to a tool's `cache` the entries that the baseline has made there. It changes no file.
    pub(crate) fn publish_new_files(&self, cache: &Path) -> Result<()> {
        let setting = self.setting();
        let cache = cache.canonicalize().unwrap_or(cache.to_owned());
        // A cache in the project is among the user's files.
        if !cache.is_absolute() || cache.starts_with(&setting.working_folder) {
            return Ok(());
        }
        kept::publish(&below(&setting.kept_root, &cache), &cache)
    }

    pub(super) fn disk(&self) -> &Scratch {
        self.disk.as_ref().unwrap_or(&self.scratch)
    }

    /// Writes a new table, and leaves those that running processes have mapped.
    pub(super) fn write_table(&self, setting: &Setting) -> Result<PathBuf> {
        let name = format!("table-{}", self.next_number.fetch_add(1, Ordering::Relaxed));
        let (allow_network, is_emulated) =
            (setting.options.allow_network, setting.overlay.kernel.is_none());
        self.scratch
            .write(&name, &setting.watched.encode(allow_network, &setting.kept_root, is_emulated)?)
    }

    /// Notes what the unmutated tests have needed.
    pub(super) fn note_baseline(&self, peak_memory: u64, used_services: Vec<Service>) {
        self.baseline_memory.fetch_max(peak_memory, Ordering::Relaxed);
        self.services.lock().unwrap_or_else(PoisonError::into_inner).close_all_but(used_services);
    }

    /// Whether the tests may change something that outlasts them, or that two executions would share.
    pub(crate) fn may_reach_outside(&self) -> bool {
        let Setting { options, can_trap, overlay, .. } = &*self.setting();
        let is_watched = *can_trap && overlay.kernel.is_none();
        let is_let_out = options.allow_network || !options.writable.is_empty();
        !is_watched
            || is_let_out
            || !options.servers.is_empty()
            || options.reset.is_some()
            || !self.used_services().is_empty()
    }

    /// The services that were running before, and that the unmutated tests were seen to use.
    pub(crate) fn used_services(&self) -> Vec<Service> {
        self.service_guard().used
    }

    pub(crate) fn has_reset(&self) -> bool {
        self.setting().options.reset.is_some()
    }

    /// Runs the command of `--reset`, if there is one.
    pub(crate) fn reset_service(&self, cancel: &Cancel) -> Result<()> {
        self.setting().options.reset.as_ref().map_or(Ok(()), |reset| reset.run(cancel))
    }

    /// Why a process that has started up with these `events` must not wait through a reset, if it must not.
    pub(crate) fn obstacle_to_waiting(&self, events: &[Event]) -> Option<&'static str> {
        let options = &self.setting().options;
        // Neither another machine nor a file that is really written shows in the events.
        let may_know_service = options.allow_network
            || !options.writable.is_empty()
            || events.iter().any(|event| matches!(event, Event::Connected { .. }));
        (options.reset.is_some() && may_know_service)
            .then_some("as they start, the tests may use a service, which --reset then puts back")
    }

    /// Closes the machine's services to all but baselines, until a baseline shows that it needs them.
    pub(crate) fn close_services(&self) {
        self.note_baseline(0, Vec::new());
    }

    pub(crate) fn has_private_loopback(&self) -> bool {
        self.setting().has_private_loopback()
    }

    /// Executions that start from now on have these taps.
    pub(crate) fn set_tapping(&self, tapping: Option<Tapping>) {
        let mut setting = (*self.setting()).clone();
        setting.options.tapping = tapping;
        self.adopt(setting);
    }

    /// Stops watching all but the `wanted` files, which keep their numbers. No baseline may follow.
    pub(crate) fn watch_only(&self, wanted: impl Fn(FileIndex) -> bool) -> Result<()> {
        let mut setting = (*self.setting()).clone();
        setting.watched.retain(wanted);
        setting.table = self.write_table(&setting)?;
        self.adopt(setting);
        Ok(())
    }

    /// The guard for the machine's own services. With `--allow-network`, it refuses nothing.
    pub(super) fn service_guard(&self) -> ServiceGuard {
        match self.setting().options.allow_network {
            true => ServiceGuard::default(),
            false => self.services.lock().unwrap_or_else(PoisonError::into_inner).clone(),
        }
    }

    /// Keeps a probe to what the unmutated tests have needed: their services and, unless the user has
    /// set a limit, about their memory.
    pub(super) fn limit_probe(&self, request: &mut Request) {
        request.services = self.service_guard();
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
        let idle = self.idle_keepers().pop();
        idle.map_or_else(spawn, Ok).context("can't start a process to watch the tests")
    }

    /// Keepers are costly to start, so one whose command has ended waits here for the next.
    pub(super) fn idle_keepers(&self) -> MutexGuard<'_, Vec<KeeperHandle>> {
        self.keepers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn watch(files: &[PathBuf]) -> Result<WatchList> {
    let mut watched = WatchList::default();
    for (file, path) in files.iter().enumerate() {
        watched.add(path, file).map_err(|error| {
            Exit::Usage.because(format_args!("can't watch {}: {error}", path.display()))
        })?;
    }
    Ok(watched)
}
