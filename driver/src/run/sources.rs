//! What a run checks of its source files before it believes a build.

use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;

use crate::execute::TestCommand;
use crate::exit::Exit;
use crate::model::{MutantIndex, RunEvent, TargetNo};

/// When each test program was last written, outside the overlays.
pub(super) struct Stamps(Vec<Option<SystemTime>>);

impl Stamps {
    pub(super) fn of(command: &TestCommand) -> Self {
        let built = command.programs.iter().filter(|_| command.extras.build.is_some());
        let stamp = |path: &Path| path.metadata().ok()?.modified().ok();
        Self(built.map(|program| stamp(program.invocation.program.as_ref())).collect())
    }

    /// Fails if the unmutated build really wrote a test program, where a mutant's would stay behind.
    pub(super) fn check(&self, command: &TestCommand) -> Result<()> {
        let now = Self::of(command);
        let Some(at) = self.0.iter().zip(&now.0).position(|(then, now)| then != now) else {
            return Ok(());
        };
        Err(Exit::Usage.because(format!(
            "--build-cmd really changes {}, so a mutant would be left there. Build without a \
             daemon or a container, and into a folder that --allow-write doesn't name.",
            command.programs[at].invocation.program.display()
        )))
    }
}

/// A remark on the source files among `unread`, if there are any.
pub(super) fn unopened(index: &MutantIndex, unread: &[TargetNo]) -> Option<RunEvent> {
    let names = names(index, unread);
    let remark = format!("The build never opens {names}, whose mutants are unreached.");
    (!names.is_empty()).then_some(RunEvent::Remark(remark))
}

/// The error for a run whose files are all `unread` source files.
pub(super) fn none_opened(index: &MutantIndex, unread: &[TargetNo]) -> anyhow::Error {
    Exit::Baseline.because(format!(
        "the build never opens {}, so no mutant could reach the tests. Name the files that are \
         compiled, not copies of them, and check that the build compiles a file again when it is \
         newer than its object.",
        names(index, unread)
    ))
}

fn names(index: &MutantIndex, targets: &[TargetNo]) -> String {
    let sources = targets.iter().filter_map(|number| index.target(*number).as_source());
    let mut paths: Vec<_> = sources.map(|source| source.path().display().to_string()).collect();
    let more = paths.drain(paths.len().min(5)..).count();
    paths.extend((more > 0).then(|| format!("and {more} more source files")));
    paths.join(", ")
}
