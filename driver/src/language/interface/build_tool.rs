//! A tool that builds the tests or caches their results, and how to tell that a command uses it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub(crate) type Variables = Vec<(OsString, OsString)>;

pub(crate) struct BuildTool {
    /// The names by which a command starts the tool.
    pub programs: &'static [&'static str],
    /// Whether the tool may be in use even if the command doesn't name it, as behind a script.
    pub may_be_hidden: fn() -> bool,
    pub builds: Builds,
    /// Gives the variables that keep the tool from replaying a cached pass, and from building in a
    /// daemon.
    pub cache_variables: fn() -> Variables,
    /// Gives the tool's cache, if that names its entries by their contents, and the agent makes the tool compile
    /// much again. What the unmutated tests add to it is kept for the next run.
    pub lasting_cache: fn() -> Option<PathBuf>,
}

/// What a tool builds in the working folder before the tests run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Builds {
    Nothing,
    /// It may compile code, but never from a fixture.
    CodeOnly,
    /// It may copy or compile fixtures too.
    FromFixtures,
}

impl BuildTool {
    pub(crate) const fn new(programs: &'static [&'static str], builds: Builds) -> Self {
        Self {
            programs,
            may_be_hidden: || false,
            builds,
            cache_variables: Vec::new,
            lasting_cache: || None,
        }
    }

    /// Whether the words of a command name the tool, even inside an `sh -c`.
    pub(crate) fn is_named_in(&self, text: &str) -> bool {
        let words = text.split([' ', '\t', '\n', ';', '&', '|', '(']);
        let mut names = words.filter_map(|word| word.rsplit('/').next());
        names.any(|name| self.programs.contains(&name))
    }
}

/// Runs a command that prints a tool's settings as JSON. Returns `None` if the tool is missing.
pub(crate) fn read_settings(command: &mut Command) -> Option<serde_json::Value> {
    let answer = command.stdin(Stdio::null()).stderr(Stdio::null()).output().ok()?;
    serde_json::from_slice(&answer.stdout).ok()
}
