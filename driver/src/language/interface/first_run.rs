//! The first, unmutated run of the user's command, from which its runner is detected.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{FolderFilter, Program};

pub(crate) struct FirstRun<'a> {
    /// The command's programs, without any hook.
    pub programs: &'a [Program],
    /// The words of the command and of its `--build-cmd`.
    pub words: String,
    /// What each program printed.
    pub outputs: Vec<Vec<u8>>,
    /// Whether responses are captured.
    pub is_tapping: bool,
    pub started: SystemTime,
    /// The folder into which the hooks were written.
    pub hook_folder: &'a Path,
    /// The folder that has what the run built, since nothing reaches the working folder.
    pub built: PathBuf,
    /// The folders that a search for the run's reports can skip.
    pub skipped_folders: &'a FolderFilter,
    /// Why a runner that was recognised can't be started directly.
    pub obstacle: &'a OnceCell<&'static str>,
}

impl FirstRun<'_> {
    /// Gives no processes, and keeps the reason for the user.
    pub(crate) fn give_up<T>(&self, why: &'static str) -> anyhow::Result<Vec<T>> {
        self.obstacle.get_or_init(|| why);
        Ok(Vec::new())
    }

    pub(crate) fn printed(&self, text: &str) -> bool {
        self.outputs.iter().any(|output| memchr::memmem::find(output, text.as_bytes()).is_some())
    }
}
