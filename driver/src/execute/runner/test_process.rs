//! One process that runs tests: how to choose its tests, and how to read their results.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use httpmut_protocol::variable;

use super::protocol::{self, Step};
use super::results::ReportedResults;
use crate::execute::build::through_shell;
use crate::execute::command::TestCommand;
use crate::execute::launch::{Launch, Reuse};
use crate::execute::launcher::Launcher;
use crate::execute::overrides::Overrides;
use crate::execute::system::{Execution, Invocation};
use crate::model::TestName;

/// The most bytes of test names that are put on a command line. The kernel allows one argument
/// 128 KiB, and escaping may double a name.
const LONGEST_SELECTION: usize = 60_000;
/// The bytes that an adapter may add to each name, as separators.
const SEPARATOR_ALLOWANCE: usize = 24;

/// How to talk to the processes of one test framework.
pub(super) struct Adapter {
    pub name: &'static str,
    /// Changes a command line so that it runs these tests (or all, for `None`) and reports each
    /// result. It does no harm if more tests run.
    pub select: fn(&mut Invocation, Option<&[&str]>),
    pub reporting: Reporting,
    /// If responses are captured, this changes a process and the user's command so that both say
    /// which test is running.
    pub for_taps: fn(&mut TestProcess, &mut Invocation),
    /// How the plugin runs steps as a step server.
    pub reuse: Reuse,
    /// Changes a command line that runs all the process's tests into that of its step server.
    pub for_steps: fn(&mut Invocation),
}

pub(super) enum Reporting {
    /// The plugin with this name takes the request and writes notes, as [`protocol`] describes.
    Plugin(&'static str),
    /// This function parses the output, which doesn't tell which test opened which file.
    Printed(fn(&[u8]) -> ReportedResults),
}

impl Adapter {
    /// The adapter of a runner whose `plugin` needs no change to the command line.
    pub(super) const fn with_plugin(
        name: &'static str,
        plugin: &'static str,
        reuse: Reuse,
    ) -> Self {
        let reporting = Reporting::Plugin(plugin);
        Self { name, select: |_, _| {}, reporting, for_taps: |_, _| {}, reuse, for_steps: |_| {} }
    }

    /// The adapter of a test binary, whose output `read` parses.
    pub(super) const fn printing(
        name: &'static str,
        select: fn(&mut Invocation, Option<&[&str]>),
        read: fn(&[u8]) -> ReportedResults,
    ) -> Self {
        let (reporting, for_taps) = (Reporting::Printed(read), TestProcess::announce_in);
        Self { name, select, reporting, for_taps, reuse: Reuse::Never, for_steps: |_| {} }
    }

    pub(super) fn read(&self, execution: &Execution) -> ReportedResults {
        match self.reporting {
            Reporting::Plugin(plugin) => protocol::read_notes(plugin, execution).results,
            Reporting::Printed(parse) => parse(&execution.output),
        }
    }
}

/// A test binary, a test file or a whole runner.
pub(super) struct TestProcess {
    pub adapter: &'static Adapter,
    /// Unless it is empty, this is put before each test's name to tell it from other processes'.
    pub label: String,
    pub invocation: Invocation,
    /// Where the process starts, relative to the working folder.
    pub folder: PathBuf,
}

impl TestProcess {
    /// One process for each of the command's programs, if each is a binary with `marker` in it.
    pub(super) fn of_binaries(
        command: &TestCommand,
        marker: &str,
        adapter: &'static Adapter,
    ) -> Vec<Self> {
        let programs = &command.programs;
        if !programs.iter().all(|program| is_binary_with(&program.invocation, marker)) {
            return Vec::new();
        }
        let processes = programs.iter().map(|program| Self {
            adapter,
            label: if programs.len() > 1 { program.name.to_string() } else { String::new() },
            invocation: program.invocation.clone(),
            folder: PathBuf::new(),
        });
        processes.collect()
    }

    /// Has the process print its tests' names under its label, also where `exact` starts it directly.
    pub(super) fn announce_in(&mut self, exact: &mut Invocation) {
        self.invocation.env.push((variable::LABEL.into(), self.label.clone().into()));
        if self.invocation.program == exact.program {
            *exact = self.command_line(None);
        }
    }

    /// The name that httpmut uses for a test that the process calls `short_name`.
    pub(super) fn full_name(&self, short_name: &str) -> TestName {
        match self.label.as_str() {
            "" => short_name.into(),
            label => format!("{label}::{short_name}").into(),
        }
    }

    /// The reverse of [`Self::full_name`].
    pub(super) fn short_name<'a>(&self, full_name: &'a str) -> &'a str {
        full_name.strip_prefix(&*self.full_name("")).unwrap_or(full_name)
    }

    /// The command line that runs the tests with these short names, or all of them.
    pub(super) fn command_line(&self, tests: Option<&[&str]>) -> Invocation {
        let fits = |tests: &&[&str]| {
            let length: usize = tests.iter().map(|test| test.len() + SEPARATOR_ALLOWANCE).sum();
            length < LONGEST_SELECTION
        };
        let mut invocation = self.invocation.clone();
        (self.adapter.select)(&mut invocation, tests.filter(fits));
        if let Reporting::Plugin(plugin) = self.adapter.reporting {
            invocation.env.push(protocol::select_variable(plugin));
        }
        if self.folder.as_os_str().is_empty() {
            return invocation;
        }
        let script = r#"cd "./$1" && shift && exec "$@""#;
        through_shell(script, [&self.folder], &invocation)
    }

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

fn is_binary_with(invocation: &Invocation, marker: &str) -> bool {
    let Ok(path) = which::which(&invocation.program) else { return false };
    let Ok(bytes) = std::fs::read(path) else { return false };
    bytes.starts_with(b"\x7fELF") && memchr::memmem::find(&bytes, marker.as_bytes()).is_some()
}
