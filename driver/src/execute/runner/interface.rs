//! What the rest of httpmut asks of a test runner.

use std::time::Duration;

use anyhow::Result;

use crate::execute::launcher::Launcher;
use crate::execute::overrides::Overrides;
use crate::execute::process_results::ProcessResults;
use crate::model::TestName;

/// A request to run some of the tests against one set of changed files.
pub(in crate::execute) struct TestRequest<'a> {
    pub overrides: &'a Overrides,
    /// One list of tests for each probe. There are several only if the runner [`Runner::shares`].
    pub lists: Vec<&'a [TestName]>,
    /// Whether the rest of a list still runs after one of its tests has failed.
    pub keep_going: bool,
    /// The limit for the whole process, which may run later steps too.
    pub timeout: Duration,
}

pub(in crate::execute) trait Runner: Sync {
    fn name(&self) -> &'static str;

    /// Runs the user's exact command.
    fn exact(
        &self,
        launcher: &mut Launcher,
        overrides: &Overrides,
        timeout: Option<Duration>,
    ) -> Result<ProcessResults>;

    /// Runs all the tests unmutated, in the quickest way in which they get all the exact command's responses.
    fn again(&self, launcher: &mut Launcher, timeout: Duration) -> Result<ProcessResults> {
        self.exact(launcher, &Overrides::nothing(), Some(timeout))
    }

    /// Runs the requested tests. A test whose result is in doubt is left out of the results,
    /// and the caller must then run it in another way.
    fn some(&self, launcher: &mut Launcher, request: &TestRequest) -> Result<ProcessResults>;

    /// What a process of selected tests takes outside them, if such processes can stand in for the
    /// exact command when all the tests run [`again`](Self::again).
    fn start_up(&self) -> Option<Duration> {
        None
    }

    /// Whether one process can run the lists of several probes, with a result for each test.
    fn shares(&self) -> bool {
        false
    }

    /// Whether the runner can keep a process warm, and run probe after probe in it.
    fn stays_warm(&self) -> bool {
        false
    }

    /// Whether the tests may be in a language that has a tracer.
    fn may_take_tracer(&self) -> bool {
        true
    }

    /// Why the tests take no tracer, as a clause, if those of their language usually do.
    fn why_untraced(&self) -> Option<&'static str> {
        None
    }

    /// Whether [`in_steps`](Self::in_steps) runs all its steps.
    fn takes_steps(&self) -> bool {
        false
    }

    /// Runs several steps in one process, each with its own changed files, and returns a results
    /// for each step that began. A runner that can't swap files in a process runs only the first.
    fn in_steps(
        &self,
        launcher: &mut Launcher,
        steps: &[TestRequest],
    ) -> Result<Vec<ProcessResults>> {
        steps.iter().take(1).map(|request| self.some(launcher, request)).collect()
    }
}

/// The runner that was detected, with an unmutated run that shows which test opens which file.
pub(in crate::execute) struct Detected {
    pub runner: Box<dyn Runner>,
    pub results: ProcessResults,
    /// Why every probe has to run the whole command, if it has.
    pub fallback: Option<&'static str>,
}
