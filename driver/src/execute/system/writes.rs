//! What an execution's writes mean for its result.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::changes::innermost;
use super::execution::{Ending, Event, Execution};
use super::execution_dir::ExecutionDir;
use super::kept::is_bytecode;
use super::layers::Layers;
use super::snapshots;

/// The changes that one execution made to its private working folder.
pub(super) struct Writes<'a> {
    pub execution_dir: &'a ExecutionDir,
    /// The folder as the execution found it.
    pub before: &'a Layers,
    /// Has the new contents of the `changed` paths.
    pub after: &'a Path,
    pub changed: &'a [PathBuf],
}

impl Writes<'_> {
    /// Lists the changes in the execution. If it `checks_snapshots`, one that passed by updating a
    /// snapshot becomes a failure.
    pub(super) fn add_to(&self, execution: &mut Execution, checks_snapshots: bool) {
        let written = self.with_contents(&execution.events);
        let is_updated = |(path, after): &(&PathBuf, &PathBuf)| {
            let before = self.before.find(path).map(|(stored, _)| stored);
            snapshots::is_updated(path, before.as_deref(), after)
        };
        if checks_snapshots
            && execution.ending == Ending::Code(0)
            && let Some((snapshot, _)) = written.iter().find(is_updated)
        {
            execution.ending = Ending::Code(1);
            execution.output.extend(snapshots::failure_message(snapshot).bytes());
        }
        execution.changed = written.into_keys().collect();
    }

    /// Each changed path, and where its new contents are. A write to a fixture went to the execution folder.
    fn with_contents(&self, events: &[Event]) -> BTreeMap<PathBuf, PathBuf> {
        let in_folder = innermost(self.changed).filter(|path| !is_bytecode(path));
        let mut written: BTreeMap<_, _> =
            in_folder.map(|path| (path.clone(), self.after.join(path))).collect();
        let mut fixtures = Vec::from_iter(events.iter().filter_map(|event| match event {
            Event::Wrote { file } => Some(*file),
            _ => None,
        }));
        fixtures.sort_unstable();
        let setting = &self.execution_dir.setting;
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
