//! Keeps build tools from replaying a cached pass, and from keeping what they make of a mutant.

use std::path::PathBuf;

use anyhow::Result;

use crate::execute::command::TestCommand;
use crate::execute::system::Environment;
use crate::language::{BuildTool, Builds, Contents, Variables, folder_filter, runners};

fn tools_of(command: &TestCommand) -> impl Iterator<Item = &'static BuildTool> {
    let tools = runners().filter_map(|kind| kind.build_tool.as_ref());
    tools.filter(|tool| tool.is_named_in(&command.words()))
}

/// Whether the command could leave a mutant, or something built from one, in a build folder.
pub(in crate::execute) fn builds_in_place(command: &TestCommand) -> bool {
    tools_of(command).any(|tool| tool.builds == Builds::FromFixtures)
}

/// Whether the command's first run may compile something that later runs should start from.
pub(in crate::execute) fn may_compile(command: &TestCommand) -> bool {
    command.extras.build.is_none() && tools_of(command).any(|tool| tool.builds != Builds::Nothing)
}

/// The variables for every execution of `command`.
pub(in crate::execute) fn guard(command: &TestCommand) -> Variables {
    possible_tools(command).flat_map(|tool| (tool.cache_variables)()).collect()
}

/// The caches that are to keep what the unmutated tests of `command` compile.
pub(in crate::execute) fn lasting(command: &TestCommand) -> impl Iterator<Item = PathBuf> {
    // What `--build-cmd` builds has no agent.
    let tools = possible_tools(command).filter(|_| command.extras.build.is_none());
    tools.filter_map(|tool| (tool.lasting_cache)())
}

fn possible_tools(command: &TestCommand) -> impl Iterator<Item = &'static BuildTool> {
    let tools = runners().filter_map(|kind| kind.build_tool.as_ref());
    tools.filter(|tool| tool.is_named_in(&command.words()) || (tool.may_be_hidden)())
}

/// Calls [`Environment::watch_copies`] for all folders in which a build could have put copies of fixtures.
pub(in crate::execute) fn watch_copies(
    environment: &Environment,
    notices: &mut Vec<String>,
) -> Result<bool> {
    let filter = folder_filter(&[Contents::ToolState, Contents::Dependencies]);
    environment.watch_copies(|entry| filter.skips(entry), notices)
}
