//! Test runners: how to find a command's runner, run some of its tests, and read the results.
//!
//! | File | Job |
//! |---|---|
//! | `interface` | The [`Runner`] trait, which is all that the rest of httpmut needs to run tests |
//! | `kind` | `RunnerKind`: everything that httpmut can know about one runner |
//! | `known/` | One file for each runner, and in `known/mod.rs` the registry that lists them |
//! | `detect` | Goes through the registry to find the runner of the user's command |
//! | `proposal` | The command that a project's files suggest |
//! | `protocol` | What httpmut and the plugins of all runners say to each other |
//! | `direct`, `test_process`, `attribution` | Start test processes without the build tool |
//! | `whole_command`, `programs` | The fallbacks for a command of no known runner |
//! | `build_tool`, `caches`, `folders` | Deal with the build tools and folders that the runners declare |
//! | `tapping`, `owners` | Put the library taps into the tests, and tell any tap which test is running |
//! | `results`, `printed`, `junit_xml` | Read what a runner reports |
//!
//! To add a runner, write a file in `known/` that defines a `RunnerKind`, and list it in
//! `known/mod.rs`. No other file needs to change, unless the runner needs a plugin or flags of its
//! own. `known/googletest.rs` is a short example.

mod assertion_style;
mod attribution;
mod build_tool;
pub(super) mod caches;
mod detect;
mod direct;
mod first_run;
mod folders;
mod hooks;
mod interface;
mod junit_xml;
mod kind;
mod known;
mod owners;
mod printed;
mod programs;
mod proposal;
mod protocol;
mod results;
mod tapping;
mod test_process;
#[cfg(test)]
mod tests;
mod whole_command;

pub(crate) use assertion_style::AssertionStyle;
pub(super) use detect::detect;
pub(crate) use folders::{Contents, FolderFilter};
pub(super) use interface::{Detected, Runner, TestRequest};
pub(super) use kind::FailureSigns;
pub(super) use known::{Bazel, announced_lines, failure_signs};
pub(crate) use known::{assertion_style, folder_filter, proposals};
pub(super) use owners::LoggedOwners;
pub(crate) use proposal::Proposal;
pub(super) use tapping::add_library_taps;
