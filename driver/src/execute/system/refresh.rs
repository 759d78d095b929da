//! Makes a build open the watched files, and never keep what it made of another probe's mutant.
//!
//! Build tools go by modification times. A served file has a new one, so serving a file its own
//! bytes is enough to have it read and built again.

use std::collections::HashSet;
use std::fs;

use anyhow::{Context, Result};

use super::environment::Environment;
use super::execution::{Event, FileIndex};
use super::execution_dir::ExecutionDir;
use super::options::EnvironmentOptions;

impl Environment {
    /// The command may compile before it tests, so later executions start from its baseline's build.
    pub(crate) fn keep_first_build(&self) -> Result<()> {
        self.reconfigure(EnvironmentOptions { keeps_first_build: true, ..self.options() })
    }

    /// From now on, executions may build from the watched files, and nothing that they build is kept.
    pub(crate) fn set_builds(&self) -> Result<()> {
        let options = EnvironmentOptions { builds: true, sandbox: true, ..self.options() };
        self.reconfigure(EnvironmentOptions { forks_share_sandbox: false, ..options })
    }
}

/// The files that an execution folder serves unchanged.
pub(super) struct Refreshed(HashSet<FileIndex>);

impl ExecutionDir {
    /// Call once the execution folder has its changed files.
    pub(super) fn refresh(&self) -> Result<Refreshed> {
        if !self.setting.options.builds
            || self.products.as_ref().is_some_and(|products| products.is_filled())
        {
            return Ok(Refreshed(HashSet::new()));
        }
        let originals = self.setting.watched.files().filter(|file| file.number == file.file);
        let (changed, mut others): (Vec<_>, Vec<_>) =
            originals.partition(|file| self.served(file.number).exists());
        // A probe starts from a build of the unchanged files, so only the changed ones are new.
        if !changed.is_empty() && self.products.is_none() {
            others.clear();
        }
        for file in &others {
            let bytes = fs::read(self.setting.stored(&file.path));
            self.serve(
                file.file,
                &bytes.with_context(|| format!("can't read {}", file.path.display()))?,
            )?;
        }
        Ok(Refreshed(others.iter().map(|file| file.file).collect()))
    }
}

impl Refreshed {
    /// Handing over an unchanged file is no proof of serving.
    pub(super) fn discount(&self, mut events: Vec<Event>) -> Vec<Event> {
        for event in &mut events {
            if let Event::Opened { file, served } = event {
                *served &= !self.0.contains(file);
            }
        }
        events
    }
}
