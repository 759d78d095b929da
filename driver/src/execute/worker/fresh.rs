//! The worker that starts a new process for each request.

use anyhow::Result;

use super::session::Session;
use crate::execute::launcher::Launcher;
use crate::plan::{Request, StepResult, Worker};

pub(super) struct FreshWorker<'a> {
    pub session: &'a Session<'a>,
    pub launcher: Launcher<'a>,
}

impl Worker for FreshWorker<'_> {
    fn run(&mut self, request: &Request) -> Result<Vec<StepResult>> {
        self.session.run(&mut self.launcher, request)
    }
}
