//! What all executions of one run share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result};
use httpmut_protocol::view;

use super::execution::FileIndex;
use super::idle::Idle;
use super::keepers::Keeper;
use super::library::Library;
use super::options::{Intercept, StageOptions};
use super::scratch::Scratch;
use super::setting::{Sandbox, Setting};
use super::slot::Slot;
use super::watched::Watched;
use super::workspace::Workspace;
use crate::exit::Exit;

pub(crate) struct Stage {
    /// First, so that they have gone before the folders do.
    pub(super) keepers: Idle<Keeper>,
    pub(super) workspaces: Idle<Workspace>,
    pub(super) scratch: Scratch,
    /// By the file system's clock, which lags the precise one.
    pub(super) created: SystemTime,
    setting: Mutex<Arc<Setting>>,
    pub(super) library: Library,
    slots: AtomicU64,
}

impl Stage {
    /// A stage that watches `files`, in a scratch folder that goes with it.
    pub(crate) fn new(files: &[PathBuf], options: &StageOptions) -> Result<Self> {
        let watched = watch(files)?;
        // Each job may serve every file at once, and one more slot may be in preparation.
        let jobs = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        let room = watched.files().map(|file| file.size).sum::<u64>() * (jobs + 1) + (256 << 20);
        let stage = Self::in_scratch(Scratch::new(room)?, watched, options)?;
        stage.reconfigure(options.clone())?;
        Ok(stage)
    }

    /// A stage whose slots stay in `folder`, and work without the driver.
    pub(crate) fn lasting(
        folder: &Path,
        files: &[PathBuf],
        options: &StageOptions,
    ) -> Result<Self> {
        if options.sandbox || !matches!(options.intercept, Intercept::Auto | Intercept::Shim) {
            return Err(Exit::Usage.because(
                "only the shim works without the driver. Leave out --sandbox and --intercept, or \
                 run the debugger as the command: replay ID -- gdb ./test",
            ));
        }
        Self::in_scratch(Scratch::lasting(folder)?, watch(files)?, options)
    }

    fn in_scratch(scratch: Scratch, watched: Watched, options: &StageOptions) -> Result<Self> {
        if scratch.path().as_os_str().len() + "/slot-4294967296/now".len() > view::LONGEST_SLOT {
            let path = scratch.path().display();
            return Err(
                Exit::Usage.because(format_args!("{path} is too long; choose a shorter path"))
            );
        }
        let library = Library::install(&scratch)?;
        let table = scratch.write("table", &watched.encode(options.allow_network)?)?;
        let created = table.metadata()?.modified()?;
        let setting = Setting {
            options: StageOptions { intercept: Intercept::Auto, sandbox: false, ..options.clone() },
            sandbox: Sandbox::None,
            watched,
            table,
            preload: library.env.clone(),
            working_folder: std::env::current_dir().context("the working folder has gone")?,
            overlaid: Vec::new(),
            can_trap: false,
        };
        Ok(Self {
            keepers: Idle::default(),
            workspaces: Idle::default(),
            scratch,
            created,
            setting: Mutex::new(setting.into()),
            library,
            slots: AtomicU64::new(0),
        })
    }

    /// A folder for files that the tests need, such as a runner's plugin.
    pub(crate) fn dir(&self) -> &Path {
        self.scratch.path()
    }

    /// The watched files, by their paths without links.
    pub(crate) fn files_by_real_path(&self) -> HashMap<PathBuf, FileIndex> {
        self.setting().watched.files().map(|it| (it.path.clone(), it.file)).collect()
    }

    /// The options as settled so far.
    pub(crate) fn options(&self) -> StageOptions {
        self.setting().options.clone()
    }

    /// A private folder for one execution. `name` is what `HTTPMUT_MUTANT` shows.
    pub(crate) fn slot(&self, name: &str) -> Result<Slot> {
        let dir = self.dir().join(format!("slot-{}", self.slots.fetch_add(1, Ordering::Relaxed)));
        Slot::create(dir, name, self.setting(), self.scratch.temporary().is_none())
    }

    pub(super) fn setting(&self) -> Arc<Setting> {
        self.setting.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Slots made from now on have this setting.
    pub(super) fn adopt(&self, setting: Setting) {
        *self.setting.lock().unwrap_or_else(PoisonError::into_inner) = setting.into();
    }

    pub(super) fn keeper(&self) -> Result<Keeper> {
        (self.keepers.take().map_or_else(|| Keeper::spawn(self.scratch.temporary()), Ok))
            .context("can't start a process to watch the tests")
    }
}

fn watch(files: &[PathBuf]) -> Result<Watched> {
    let mut watched = Watched::default();
    for (file, path) in files.iter().enumerate() {
        watched.add(path, file, file).map_err(|error| {
            Exit::Usage.because(format_args!("can't watch {}: {error}", path.display()))
        })?;
    }
    Ok(watched)
}
