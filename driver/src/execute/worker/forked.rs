//! The worker that skips the tests' start-up, by forking a process that has done it already.
//!
//! The runner says where its process can wait to be forked. If it names no such place, or the process
//! is unfit to be forked there, the request gets a new process.

use anyhow::Result;

use super::session::Session;
use crate::execute::launcher::Launcher;
use crate::plan::{Request, StepResult, Worker};

pub(super) struct ForkedWorker<'a> {
    pub session: &'a Session<'a>,
    /// Keeps the waiting processes from one request to the next.
    pub launcher: Launcher<'a>,
}

impl Worker for ForkedWorker<'_> {
    fn run(&mut self, request: &Request) -> Result<Vec<StepResult>> {
        let forks_before = self.launcher.forks_made();
        let mut results = self.session.run(&mut self.launcher, request)?;
        for result in &mut results {
            result.was_forked = self.launcher.forks_made() > forks_before;
        }
        self.session.note_reuse(self.launcher.reuse_status());
        Ok(results)
    }
}
