//! One process that runs tests: how to choose its tests, and how to read their results.

use std::path::PathBuf;
use std::sync::Arc;

use httpmut_protocol::variable;

use super::{Invocation, Program, Report, through_shell};

/// The most bytes of test names that are put on a command line. The kernel allows one argument
/// 128 KiB, and escaping may double a name.
const LONGEST_SELECTION: usize = 60_000;
/// The bytes that an adapter may add to each name, as separators.
const SEPARATOR_ALLOWANCE: usize = 24;

/// The variable that tells the plugin with this name to obey the request.
pub(crate) const SELECT: &str = "HTTPMUT_SELECT";

/// How the tests' start-up is saved for later probes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reuse {
    Never,
    /// Each probe runs in a fork of a process that has started up.
    Forks,
    /// One process runs probe after probe, and loads the user's code afresh for each.
    Warm,
}

/// How to talk to the processes of one test framework.
pub(crate) struct Adapter {
    pub name: &'static str,
    /// Changes a command line so that it runs these tests (or all, for `None`) and reports each
    /// result. It does no harm if more tests run.
    pub select: fn(&mut Invocation, Option<&[&str]>),
    pub reporting: Reporting,
    /// If responses are captured, this changes a process and the user's command so that both say
    /// which test is running.
    pub for_taps: fn(&mut TestProcess, &mut Invocation),
    /// Whether the processes can take a tracer.
    pub is_traced: bool,
    /// Why they can't, as a clause, if those of their language usually can.
    pub why_untraced: Option<&'static str>,
    /// Whether the user's command builds the processes first, and so takes much longer than they do.
    pub is_compiled: bool,
    /// How the plugin runs steps as a step server.
    pub reuse: Reuse,
    /// Changes a command line that runs all the process's tests into that of its step server.
    pub for_steps: fn(&mut Invocation),
}

pub(crate) enum Reporting {
    /// The plugin with this name takes the request and writes notes, as `docs/agent.md` describes.
    Plugin(&'static str),
    /// This function parses the output, which doesn't tell which test opened which file.
    Printed(fn(&[u8]) -> Report),
}

impl Adapter {
    /// The adapter of a runner whose `plugin` needs no change to the command line.
    pub(crate) const fn with_plugin(
        name: &'static str,
        plugin: &'static str,
        reuse: Reuse,
    ) -> Self {
        let reporting = Reporting::Plugin(plugin);
        Self {
            name,
            select: |_, _| {},
            reporting,
            for_taps: |_, _| {},
            is_traced: false,
            is_compiled: false,
            why_untraced: None,
            reuse,
            for_steps: |_| {},
        }
    }

    /// The adapter of a test binary, whose output `read` parses.
    pub(crate) const fn printing(
        name: &'static str,
        select: fn(&mut Invocation, Option<&[&str]>),
        read: fn(&[u8]) -> Report,
    ) -> Self {
        let (reporting, for_taps) = (Reporting::Printed(read), TestProcess::announce_in);
        Self { select, reporting, for_taps, ..Self::with_plugin(name, "", Reuse::Never) }
    }
}

/// A test binary, a test file or a whole runner.
pub(crate) struct TestProcess {
    pub adapter: &'static Adapter,
    /// Unless it is empty, this is put before each test's name to tell it from other processes'.
    pub label: String,
    pub invocation: Invocation,
    /// Where the process starts, relative to the working folder.
    pub folder: PathBuf,
}

impl TestProcess {
    /// One process for each of the command's programs, if each is a binary with `marker` in it.
    pub(crate) fn of_binaries(
        programs: &[Program],
        marker: &str,
        adapter: &'static Adapter,
    ) -> Vec<Self> {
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
    pub(crate) fn announce_in(&mut self, exact: &mut Invocation) {
        self.invocation.env.push((variable::LABEL.into(), self.label.clone().into()));
        if self.invocation.program == exact.program {
            *exact = self.command_line(None);
        }
    }

    /// The name that httpmut uses for a test that the process calls `short_name`.
    pub(crate) fn full_name(&self, short_name: &str) -> Arc<str> {
        match self.label.as_str() {
            "" => short_name.into(),
            label => format!("{label}::{short_name}").into(),
        }
    }

    /// The reverse of [`Self::full_name`].
    pub(crate) fn short_name<'a>(&self, full_name: &'a str) -> &'a str {
        full_name.strip_prefix(&*self.full_name("")).unwrap_or(full_name)
    }

    /// The command line that runs the tests with these short names, or all of them.
    pub(crate) fn command_line(&self, tests: Option<&[&str]>) -> Invocation {
        let fits = |tests: &&[&str]| {
            let length: usize = tests.iter().map(|test| test.len() + SEPARATOR_ALLOWANCE).sum();
            length < LONGEST_SELECTION
        };
        let mut invocation = self.invocation.clone();
        (self.adapter.select)(&mut invocation, tests.filter(fits));
        if let Reporting::Plugin(plugin) = self.adapter.reporting {
            invocation.env.push((SELECT.into(), plugin.into()));
        }
        if self.folder.as_os_str().is_empty() {
            return invocation;
        }
        let script = r#"cd "./$1" && shift && exec "$@""#;
        through_shell(script, [&self.folder], &invocation)
    }
}

fn is_binary_with(invocation: &Invocation, marker: &str) -> bool {
    let Ok(path) = which::which(&invocation.program) else { return false };
    let Ok(bytes) = std::fs::read(path) else { return false };
    bytes.starts_with(b"\x7fELF") && memchr::memmem::find(&bytes, marker.as_bytes()).is_some()
}
