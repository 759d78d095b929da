//! The worker that keeps a test process from one request to the next.
//!
//! The runner's plugin loads the user's code afresh for each step, but other state can stay behind.
//! If there is no such process, or it ends, the step's result is an error.

use anyhow::Result;

use super::session::Session;
use crate::execute::launcher::Launcher;
use crate::plan::{Request, StepResult, Worker};

pub(super) struct WarmWorker<'a> {
    pub session: &'a Session<'a>,
    pub launcher: Launcher<'a>,
}

impl Worker for WarmWorker<'_> {
    fn run(&mut self, request: &Request) -> Result<Vec<StepResult>> {
        let results = self.session.run(&mut self.launcher, request)?;
        self.session.note_reuse(self.launcher.reuse_status());
        Ok(results)
    }

    fn start_afresh(&mut self) {
        self.launcher.retire_servers();
    }
}
