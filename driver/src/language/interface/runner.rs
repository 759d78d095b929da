//! Everything that httpmut can know about one test runner.

use std::path::Path;

use anyhow::Result;

use super::{BuildTool, FirstRun, Invocation, Proposal, ReportPaths, TestProcess};

pub(crate) struct RunnerKind {
    pub hook: Option<Hook>,
    pub detection: Detection,
    pub build_tool: Option<BuildTool>,
    pub announcements: Option<Announcements>,
    /// The runner's usual command, if the working folder has the files of a project that uses it.
    pub propose: fn() -> Option<Proposal>,
}

impl RunnerKind {
    /// The default for the fields that a runner leaves out.
    pub(crate) const EMPTY: Self = Self {
        hook: None,
        detection: Detection::Never,
        build_tool: None,
        announcements: None,
        propose: || None,
    };
}

/// A plugin or wrapper that is injected into the first run of every command, because a command such
/// as `make check` doesn't show which runner it starts.
pub(crate) struct Hook {
    /// The name of the hook's file. If the tests fail and their output has this name, the hook is
    /// taken to be the cause, and the command is run again without it.
    pub name: &'static str,
    /// Writes the hook into a folder, and makes the invocation load it from there.
    pub inject: fn(&Path, &mut Invocation) -> Result<()>,
}

/// How to tell that a command uses the runner. A function returns nothing if it doesn't.
pub(crate) enum Detection {
    /// The runner's tests are run as plain programs.
    Never,
    /// The runner's plugin selects tests from inside the user's command.
    InCommand(InCommand),
    /// The command starts test processes, which httpmut can then start directly.
    Processes {
        find: fn(&FirstRun) -> Result<Vec<TestProcess>>,
        /// Finds the JUnit XML that the command writes, if that is how it reports its results.
        reports: Option<fn(&FirstRun) -> Option<ReportPaths>>,
    },
}

/// A plugin that selects tests from inside the user's command, and can run many steps in one process.
#[derive(Clone, Copy)]
pub(crate) struct InCommand {
    /// The name of the runner, and of its plugin in the protocol.
    pub name: &'static str,
    /// The file, in the hook folder, in which the plugin finds the modules of its `preload` note.
    pub preload_file: &'static str,
    /// Changes a command so that its probes take less time and more memory.
    pub spend_memory: fn(&mut Invocation),
}

/// How the lines start by which a runner without a plugin says which test is running. The test's name
/// is the rest of a line that starts or resumes it.
pub(crate) struct Announcements {
    pub starts: &'static [&'static str],
    pub resumes: &'static [&'static str],
    pub ends: &'static [&'static str],
    /// What parts a test's name from that of its subtest.
    pub before_subtest: Option<char>,
}

/// Pieces of text that tell why a test failed.
pub(crate) struct FailureSigns {
    /// A check failed.
    pub assertions: &'static [&'static str],
    /// An error was not handled. These count only if there is no sign of a failed check.
    pub exceptions: &'static [&'static str],
    /// An error was not handled, even if there is a sign of a failed check too.
    pub certain_exceptions: &'static [&'static str],
    /// An error comes from the way in which a response was served, and is no crash of the client.
    pub artefacts: &'static [&'static str],
    /// These methods run when a test takes an attribute or an element. If one fails, the test has missed a value.
    pub accessors: &'static [&'static str],
}

impl FailureSigns {
    pub(crate) const NONE: Self = Self {
        assertions: &[],
        exceptions: &[],
        certain_exceptions: &[],
        artefacts: &[],
        accessors: &[],
    };
}
