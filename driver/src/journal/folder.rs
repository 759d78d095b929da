//! Claims an output folder for one run.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::copies::{self, Packed};
use crate::debug_log;
use crate::exit::Exit;
use crate::model::MutantIndex;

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
    /// The copies for the next journal, if they have been made ahead.
    copies: Mutex<Option<Vec<Packed>>>,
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
        Ok(Self { path: path.to_owned(), _lock: lock, copies: Mutex::default() })
    }

    pub(crate) fn start_debug_log(&self) -> Result<()> {
        debug_log::start(&self.path.join(DEBUG_LOG)).map_err(|error| unwritable(&self.path, &error))
    }

    /// Does the slow part of starting a journal for the targets of `index`, and writes nothing yet. The
    /// copies lack only the secrets that are known by now.
    pub(crate) fn prepare_copies(&self, index: &MutantIndex) {
        *self.copies.lock().unwrap_or_else(PoisonError::into_inner) = copies::pack(index).ok();
    }

    pub(super) fn take_copies(&self, index: &MutantIndex) -> io::Result<Vec<Packed>> {
        let prepared = self.copies.lock().unwrap_or_else(PoisonError::into_inner).take();
        prepared.map_or_else(|| copies::pack(index), Ok)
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
