//! What an execution's writes mean for its result.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::changes::innermost;
use super::execution::{Ending, Event, Execution};
use super::execution_dir::ExecutionDir;
use super::kept::is_bytecode;
use super::layers::{Layers, below, inside};
use super::snapshots;

/// The changes that one execution made in its overlay.
pub(super) struct Writes<'a> {
    pub execution_dir: &'a ExecutionDir,
    /// The file system as the execution found it.
    pub before: &'a Layers,
    /// Has the new contents of the `changed` paths, which are given from the root of the file system.
    pub upper: &'a Path,
    pub changed: &'a [PathBuf],
}

impl Writes<'_> {
    /// If it `checks_snapshots`, an execution that passed by updating a snapshot becomes a failure.
    pub(super) fn add_to(&self, execution: &mut Execution, checks_snapshots: bool) {
        let written = self.with_contents(&execution.events);
        let before = self.before.within(&self.execution_dir.setting.working_folder);
        let is_updated = |(path, after): &(&PathBuf, &PathBuf)| {
            let before = before.find(path).map(|(stored, _)| stored);
            snapshots::is_updated(path, before.as_deref(), after)
        };
        if checks_snapshots
            && execution.ending == Ending::Code(0)
            && let Some((snapshot, _)) = written.iter().find(is_updated)
        {
            execution.ending = Ending::Code(1);
            execution.output.extend(snapshots::failure_message(snapshot).bytes());
        }
        // Only the kernel's overlays leave some folders read-only.
        if self.execution_dir.setting.overlay.kernel.is_some()
            && execution.ending != Ending::Code(0)
            && String::from_utf8_lossy(&execution.output)
                .to_lowercase()
                .contains("read-only file system")
        {
            let why = "a write was refused in a folder that no overlay covers. Allow seccomp, or give \
                       --allow-write";
            execution.events.push(Event::Error(why.into()));
        }
    }

    /// Each changed path, and where its new contents are. A write to a fixture went to the execution folder.
    fn with_contents(&self, events: &[Event]) -> BTreeMap<PathBuf, PathBuf> {
        let setting = &self.execution_dir.setting;
        let after = below(self.upper, &setting.working_folder);
        let in_folder = inside(&setting.working_folder, innermost(self.changed))
            .filter(|path| !is_bytecode(path));
        let mut written: BTreeMap<_, _> =
            in_folder.map(|path| (path.clone(), after.join(path))).collect();
        let mut fixtures = Vec::from_iter(events.iter().filter_map(|event| match event {
            Event::Wrote { file } => Some(*file),
            _ => None,
        }));
        fixtures.sort_unstable();
        for fixture in setting.watched.files() {
            if fixture.number == fixture.file && fixtures.binary_search(&fixture.file).is_ok() {
                let path = fixture.path.strip_prefix(&setting.working_folder);
                let path = path.unwrap_or(&fixture.path).to_owned();
                written.entry(path).or_insert_with(|| self.execution_dir.written(fixture.number));
            }
        }
        written
    }
}
