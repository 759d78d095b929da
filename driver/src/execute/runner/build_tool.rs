//! A tool that builds the tests or caches their results, and how to tell that a command uses it.

use std::ffi::OsString;
use std::process::{Command, Stdio};

use crate::execute::command::TestCommand;
use crate::execute::system::Invocation;

pub(super) type Variables = Vec<(OsString, OsString)>;

pub(super) struct BuildTool {
    /// The names by which a command starts the tool.
    pub programs: &'static [&'static str],
    /// Whether the tool may be in use even if the command doesn't name it, as behind a script.
    pub may_be_hidden: fn() -> bool,
    pub builds: Builds,
    /// Gives the variables that keep the tool from replaying a cached pass, and from building in a
    /// daemon.
    pub cache_variables: fn() -> Variables,
}

/// What a tool builds in the working folder before the tests run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Builds {
    Nothing,
    /// It may compile code, but never from a fixture.
    CodeOnly,
    /// It may copy or compile fixtures too.
    FromFixtures,
}

impl BuildTool {
    pub(super) const fn new(programs: &'static [&'static str], builds: Builds) -> Self {
        Self { programs, may_be_hidden: || false, builds, cache_variables: Vec::new }
    }

    /// Whether the command or its `--build-cmd` names the tool, even inside an `sh -c`.
    pub(super) fn is_named_by(&self, command: &TestCommand) -> bool {
        command.programs.first().is_some_and(|program| self.is_named_in(&program.invocation))
            || command.extras.build.as_ref().is_some_and(|build| self.is_word_of(&build.0))
    }

    pub(super) fn is_named_in(&self, invocation: &Invocation) -> bool {
        let mut texts = [&invocation.program].into_iter().chain(&invocation.args);
        texts.any(|text| self.is_word_of(&text.to_string_lossy()))
    }

    fn is_word_of(&self, text: &str) -> bool {
        let words = text.split([' ', '\t', '\n', ';', '&', '|', '(']);
        let mut names = words.filter_map(|word| word.rsplit('/').next());
        names.any(|name| self.programs.contains(&name))
    }
}

/// Runs a command that prints a tool's settings as JSON. Returns `None` if the tool is missing.
pub(super) fn read_settings(command: &mut Command) -> Option<serde_json::Value> {
    let answer = command.stdin(Stdio::null()).stderr(Stdio::null()).output().ok()?;
    serde_json::from_slice(&answer.stdout).ok()
}
