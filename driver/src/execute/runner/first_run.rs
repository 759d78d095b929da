//! The first, unmutated run of the user's command, from which its runner is detected.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::folders::FolderFilter;
use crate::execute::command::TestCommand;
use crate::execute::system::Execution;

pub(super) struct FirstRun<'a> {
    /// The command, without any hook.
    pub command: &'a TestCommand,
    /// One execution for each of the command's programs.
    pub executions: &'a [Execution],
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
    pub(super) fn give_up<T>(&self, why: &'static str) -> anyhow::Result<Vec<T>> {
        self.obstacle.get_or_init(|| why);
        Ok(Vec::new())
    }

    pub(super) fn printed(&self, text: &str) -> bool {
        let mut outputs = self.executions.iter().map(|execution| &execution.output);
        outputs.any(|output| memchr::memmem::find(output, text.as_bytes()).is_some())
    }
}
