//! Test runners: how to run a suite, or some of its tests, and read the results. One file each.

mod attribution;
mod bazel;
mod clues;
mod framework;
mod go;
mod googletest;
mod joining;
mod junit;
mod lines;
mod maven;
mod node;
mod notes;
mod offers;
mod part;
mod programs;
mod pytest;
mod reports;
mod results;
mod survey;

use std::time::Duration;

use anyhow::Result;

use super::launcher::Launcher;
use super::serving::Serving;
use super::transcript::Transcript;
use crate::schedule::TestName;
pub(super) use bazel::Bazel;
pub(crate) use bazel::BazelTests;
pub(super) use survey::survey;

/// Some of the tests, to be run against one serving.
pub(super) struct Orders<'a> {
    /// Lists of tests, each for another probe. There are several only if the runner `shares`.
    pub jobs: Vec<&'a [TestName]>,
    /// Whether a job goes on after one of its tests has failed.
    pub keep_going: bool,
    pub may_fork: bool,
    pub timeout: Duration,
}

pub(super) trait Runner: Sync {
    fn name(&self) -> &'static str;

    /// Runs the user's exact command.
    fn exact(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        timeout: Option<Duration>,
    ) -> Result<Transcript>;

    /// Runs the ordered tests. One that the transcript lacks is asked for again in another way.
    fn some(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        orders: &Orders,
    ) -> Result<Transcript>;

    /// Whether one process can run several jobs, with a result for each test.
    fn shares(&self) -> bool;

    /// Runs one turn after another in one process, each against its own serving, and gives a
    /// transcript for each turn that began. A runner that can't change servings runs only the first.
    fn in_turns(
        &self,
        launcher: &mut Launcher,
        turns: &[(Serving, Orders)],
    ) -> Result<Vec<Transcript>> {
        let first = turns.iter().take(1);
        first.map(|(serving, orders)| self.some(launcher, serving, orders)).collect()
    }
}

/// A runner, with an unmutated run that shows which of its tests opens what.
pub(super) struct Survey {
    pub runner: Box<dyn Runner>,
    pub transcript: Transcript,
}
