//! What a framework is recognised by.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::part::{Dialect, Part};
use crate::execute::command::TestCommand;
use crate::execute::system::Invocation;
use crate::execute::transcript::Transcript;

pub(super) struct Clues<'a> {
    pub command: &'a TestCommand,
    /// An unmutated run of the command with all offers, and when it began.
    pub exact: &'a Transcript,
    pub since: SystemTime,
    /// Has the hooks and, in `records`, a folder for each process that took one up.
    pub folder: &'a Path,
    /// Has what that run built, since nothing reaches the working folder.
    pub built: &'a Path,
}

impl Clues<'_> {
    /// A part for each of the command's programs, if all of them have `mark` in their file.
    pub(super) fn binaries(&self, mark: &str, dialect: &'static Dialect) -> Vec<Part> {
        let programs = &self.command.programs;
        let is_marked = |invocation: &Invocation| {
            let file = which::which(&invocation.program).ok().and_then(|path| fs::read(path).ok());
            file.is_some_and(|it| {
                it.starts_with(b"\x7fELF") && memchr::memmem::find(&it, mark.as_bytes()).is_some()
            })
        };
        if !programs.iter().all(|program| is_marked(&program.invocation)) {
            return Vec::new();
        }
        let parts = programs.iter().map(|program| Part {
            dialect,
            label: if programs.len() > 1 { program.name.to_string() } else { String::new() },
            invocation: program.invocation.clone(),
            folder: PathBuf::new(),
        });
        parts.collect()
    }
}
