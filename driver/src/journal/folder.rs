//! Claims an output folder for one run.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::debug_log;
use crate::exit::Exit;

pub(crate) const DEFAULT_FOLDER: &str = "httpmut.out";

/// The report, which goes with the journal that it was drawn from.
pub(crate) const PAGE_FILE: &str = "report.html";
const DEBUG_LOG: &str = "debug.log";
/// Keeps the folder out of git, and marks it as one that may be overwritten.
const IGNORE: &str = "# Results of httpmut\n*\n";

/// An output folder that no other run is using.
pub(crate) struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Makes the folder if need be. What it holds stays until a journal is started in it.
    pub(crate) fn claim(path: &Path) -> Result<Self> {
        let failed = |error| unwritable(path, &error);
        fs::create_dir_all(path).map_err(failed)?;
        let lock = File::open(path).map_err(failed)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Exit::Usage.because(format!(
                "another run is using {}. Wait for it, or give this one another --output.",
                path.display()
            )));
        }
        let ignore = path.join(".gitignore");
        if fs::read_to_string(&ignore).ok().as_deref() != Some(IGNORE) {
            if fs::read_dir(path).map_err(failed)?.next().is_some() && !holds_a_run(path) {
                return Err(Exit::Usage.because(format!(
                    "{} holds files that are not httpmut's. Give --output a new or empty folder.",
                    path.display()
                )));
            }
            fs::write(ignore, IGNORE).map_err(failed)?;
        }
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    pub(crate) fn start_debug_log(&self) -> Result<()> {
        debug_log::start(&self.path.join(DEBUG_LOG)).map_err(|error| unwritable(&self.path, &error))
    }

    pub(crate) fn has_run(&self) -> bool {
        holds_a_run(&self.path)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

/// A folder that comes back as a CI artifact has often lost its hidden files.
pub(super) fn holds_a_run(path: &Path) -> bool {
    [super::manifest::FILE, super::line::FILE].iter().all(|name| path.join(name).is_file())
}

pub(super) fn unwritable(path: &Path, error: &io::Error) -> anyhow::Error {
    Exit::Usage.because(format!(
        "cannot write the results to {}: {error}. Give --output a writable folder with room.",
        path.display()
    ))
}
