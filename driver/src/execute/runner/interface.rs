//! What the rest of httpmut asks of a test runner.

use std::time::Duration;

use anyhow::Result;

use crate::execute::launcher::Launcher;
use crate::execute::serving::Serving;
use crate::execute::transcript::Transcript;
use crate::schedule::TestName;

/// A request to run some of the tests against one set of changed files.
pub(in crate::execute) struct Orders<'a> {
    /// One list of tests for each probe. There are several only if the runner [`Runner::shares`].
    pub jobs: Vec<&'a [TestName]>,
    /// Whether the rest of a list still runs after one of its tests has failed.
    pub keep_going: bool,
    pub may_fork: bool,
    pub timeout: Duration,
}

pub(in crate::execute) trait Runner: Sync {
    fn name(&self) -> &'static str;

    /// Runs the user's exact command.
    fn exact(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        timeout: Option<Duration>,
    ) -> Result<Transcript>;

    /// Runs the requested tests. A test whose result is in doubt is left out of the transcript,
    /// and the caller must then run it in another way.
    fn some(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        orders: &Orders,
    ) -> Result<Transcript>;

    /// Whether one process can run the lists of several probes, with a result for each test.
    fn shares(&self) -> bool;

    /// Runs several steps in one process, each with its own changed files, and returns a transcript
    /// for each step that began. A runner that can't swap files in a process runs only the first.
    fn in_turns(
        &self,
        launcher: &mut Launcher,
        steps: &[(Serving, Orders)],
    ) -> Result<Vec<Transcript>> {
        let first = steps.iter().take(1);
        first.map(|(serving, orders)| self.some(launcher, serving, orders)).collect()
    }
}

/// The runner that was detected, with an unmutated run that shows which test opens which file.
pub(in crate::execute) struct Survey {
    pub runner: Box<dyn Runner>,
    pub transcript: Transcript,
}
