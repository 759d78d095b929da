//! The test command that the files in the working folder suggest, for a user who has named none.

use std::fs;
use std::path::Path;

pub(crate) struct Proposal {
    /// The words of the command, which need no quotes.
    pub command: String,
    /// A shell command that fetches what the tests need, since they get no network.
    pub install: String,
    /// Whether a tracer sees these tests, so that `--quick` saves time.
    pub is_traced: bool,
}

impl Proposal {
    pub(crate) fn new(command: impl Into<String>, install: impl Into<String>) -> Self {
        Self { command: command.into(), install: install.into(), is_traced: false }
    }

    pub(crate) fn traced(self) -> Self {
        Self { is_traced: true, ..self }
    }
}

/// The first of `paths` that exists.
pub(crate) fn existing<'a>(paths: &[&'a str]) -> Option<&'a str> {
    paths.iter().copied().find(|path| Path::new(path).exists())
}

/// The text of a project's file, which is empty if there is none.
pub(crate) fn text_of(path: &str) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
