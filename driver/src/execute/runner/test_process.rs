//! Runs the processes that a language's runner has found, and reads their results.

use std::time::Duration;

use anyhow::Result;

use super::protocol::{self, Step};
use super::results::ReportedResults;
use crate::execute::launch::{Launch, Reuse};
use crate::execute::launcher::Launcher;
use crate::execute::overrides::Overrides;
use crate::execute::system::Execution;
use crate::language::{Adapter, Reporting, TestProcess};
use crate::model::TestName;

impl Adapter {
    pub(super) fn read(&self, execution: &Execution) -> ReportedResults {
        match self.reporting {
            Reporting::Plugin(plugin) => protocol::read_notes(plugin, execution).results,
            Reporting::Printed(parse) => parse(&execution.output).into(),
        }
    }
}

impl TestProcess {
    /// Runs lists of tests, which are given by their full names.
    pub(super) fn run(
        &self,
        launcher: &mut Launcher,
        overrides: &Overrides,
        lists: &[Vec<&TestName>],
        keep_going: bool,
        timeout: Duration,
    ) -> Result<Execution> {
        let lists: Vec<Vec<&str>> = lists
            .iter()
            .map(|list| list.iter().map(|test| self.short_name(test)).collect())
            .collect();
        let invocation = self.command_line(Some(&lists.concat()));
        let request = match self.adapter.reporting {
            Reporting::Plugin(_) => Some(protocol::encode_request(&[Step {
                files: None,
                keep_going,
                name: &overrides.name,
                lists,
            }])?),
            Reporting::Printed(_) => None,
        };
        let launch = Launch::fresh(&invocation, overrides, Some(timeout));
        let mut server = self.command_line(None);
        (self.adapter.for_steps)(&mut server);
        let server = (self.adapter.reuse != Reuse::Never).then_some((self.adapter.reuse, &server));
        launcher.run(&Launch { request: request.as_deref(), server, ..launch })
    }

    /// The results of an execution of this process, under the tests' full names.
    pub(super) fn results(&self, execution: &Execution) -> ReportedResults {
        self.adapter.read(execution).renamed(|short_name| self.full_name(short_name))
    }
}
