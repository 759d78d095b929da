//! Everything that httpmut can know about one test runner. Each file in `known/` fills this in.

use std::path::Path;

use anyhow::Result;

use super::assertion_style::AssertionStyle;
use super::build_tool::BuildTool;
use super::first_run::FirstRun;
use super::folders::FolderRule;
use super::interface::Detected;
use super::junit_xml::ReportPaths;
use super::proposal::Proposal;
use super::test_process::TestProcess;
use crate::execute::command::TestCommand;
use crate::execute::launcher::Launcher;
use crate::execute::system::Invocation;

pub(super) struct RunnerKind {
    pub hook: Option<Hook>,
    pub detection: Detection,
    pub build_tool: Option<BuildTool>,
    pub signs: FailureSigns,
    pub announcements: Option<Announcements>,
    /// The folders that the runner and its language keep for themselves.
    pub folders: &'static [FolderRule],
    /// How its users write an assertion. Where several styles fit, the first one is used.
    pub assertion_styles: &'static [AssertionStyle],
    /// The runner's usual command, if the working folder has the files of a project that uses it.
    pub propose: fn() -> Option<Proposal>,
}

impl RunnerKind {
    /// The default for the fields that a runner leaves out.
    pub(super) const EMPTY: Self = Self {
        hook: None,
        detection: Detection::Never,
        build_tool: None,
        signs: FailureSigns::NONE,
        announcements: None,
        folders: &[],
        assertion_styles: &[],
        propose: || None,
    };
}

/// A plugin or wrapper that is injected into the first run of every command, because a command such
/// as `make check` doesn't show which runner it starts.
pub(super) struct Hook {
    /// The name of the hook's file. If the tests fail and their output has this name, the hook is
    /// taken to be the cause, and the command is run again without it.
    pub name: &'static str,
    /// Writes the hook into a folder, and makes the invocation load it from there.
    pub inject: fn(&Path, &mut Invocation) -> Result<()>,
}

/// How to tell that a command uses the runner. A function returns nothing if it doesn't.
pub(super) enum Detection {
    /// The runner's tests are run as plain programs.
    Never,
    /// httpmut's own flags name the runner, so nothing has to be run to find out.
    ByFlags(fn(&TestCommand, &mut Launcher) -> Result<Option<Detected>>),
    /// The runner's plugin selects tests from inside the user's command.
    InCommand(fn(&FirstRun, &mut Launcher) -> Result<Option<Detected>>),
    /// The command starts test processes, which httpmut can then start directly.
    Processes {
        find: fn(&FirstRun, &mut Launcher) -> Result<Vec<TestProcess>>,
        /// Finds the JUnit XML that the command writes, if that is how it reports its results.
        reports: Option<fn(&FirstRun) -> Option<ReportPaths>>,
    },
}

/// How the lines start by which a runner without a plugin says which test is running. The test's name
/// is the rest of a line that starts or resumes it.
pub(super) struct Announcements {
    pub starts: &'static [&'static str],
    pub resumes: &'static [&'static str],
    pub ends: &'static [&'static str],
    /// What parts a test's name from that of its subtest.
    pub before_subtest: Option<char>,
}

/// Pieces of text that tell why a test failed.
pub(in crate::execute) struct FailureSigns {
    /// A check failed.
    pub assertions: &'static [&'static str],
    /// An error was not handled. These count only if there is no sign of a failed check.
    pub exceptions: &'static [&'static str],
    /// An error was not handled, even if there is a sign of a failed check too.
    pub certain_exceptions: &'static [&'static str],
}

impl FailureSigns {
    pub(super) const NONE: Self =
        Self { assertions: &[], exceptions: &[], certain_exceptions: &[] };
}
