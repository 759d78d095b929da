//! What all executions of one run share.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use httpmut_protocol::{variable, view};

use super::launch::Keeper;
use super::library::Library;
use super::options::StageOptions;
use super::scratch::Scratch;
use super::slot::Slot;
use super::watched::Watched;
use crate::exit::Exit;

pub(crate) struct Stage {
    /// First, so that they have gone before the folder does.
    pub(super) idle: Mutex<Vec<Keeper>>,
    pub(super) options: StageOptions,
    pub(super) watched: Watched,
    pub(super) scratch: Scratch,
    library: Library,
    table: PathBuf,
    slots: AtomicU64,
}

impl Stage {
    /// A stage that watches `files`, in a scratch folder that goes with it.
    pub(crate) fn new(files: &[PathBuf], options: &StageOptions) -> Result<Self> {
        let watched = watch(files)?;
        // Each job may serve every file at once, and one more slot may be in preparation.
        let jobs = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        let room = watched.files().map(|file| file.size).sum::<u64>() * (jobs + 1) + (256 << 20);
        Self::in_scratch(Scratch::new(room)?, watched, options)
    }

    /// A stage whose slots stay in `folder`, and work without the driver.
    pub(crate) fn lasting(
        folder: &Path,
        files: &[PathBuf],
        options: &StageOptions,
    ) -> Result<Self> {
        Self::in_scratch(Scratch::lasting(folder)?, watch(files)?, options)
    }

    fn in_scratch(scratch: Scratch, watched: Watched, options: &StageOptions) -> Result<Self> {
        if scratch.path().as_os_str().len() + "/slot-4294967296/now".len() > view::LONGEST_SLOT {
            let path = scratch.path().display();
            return Err(
                Exit::Usage.because(format_args!("{path} is too long; choose a shorter path"))
            );
        }
        Ok(Self {
            idle: Mutex::default(),
            options: options.clone(),
            library: Library::install(&scratch)?,
            table: scratch.write("table", &watched.encode(options.allow_network)?)?,
            watched,
            scratch,
            slots: AtomicU64::new(0),
        })
    }

    /// A folder for files that the tests need, such as a runner's plugin.
    pub(crate) fn dir(&self) -> &Path {
        self.scratch.path()
    }

    /// A private folder for one execution. `name` is what `HTTPMUT_MUTANT` shows.
    pub(crate) fn slot(&self, name: &str) -> Result<Slot> {
        let dir = self.dir().join(format!("slot-{}", self.slots.fetch_add(1, Ordering::Relaxed)));
        let mut env: Vec<(OsString, OsString)> = self.library.env.clone();
        env.push((variable::TABLE.into(), self.table.clone().into()));
        Slot::create(dir, name, env, self.scratch.temporary().is_none())
    }
}

fn watch(files: &[PathBuf]) -> Result<Watched> {
    let mut watched = Watched::default();
    for (file, path) in files.iter().enumerate() {
        watched.add(path, file).map_err(|error| {
            Exit::Usage.because(format_args!("can't watch {}: {error}", path.display()))
        })?;
    }
    Ok(watched)
}
