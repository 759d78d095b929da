//! Test runners: how to find a command's runner, run some of its tests, and read the results.
//!
//! | File | Job |
//! |---|---|
//! | `interface` | The [`Runner`] trait, which is all that the rest of httpmut needs to run tests |
//! | `detect` | Asks each language to find the runner of the user's command |
//! | `protocol` | The requests to the plugins of all runners, and their notes |
//! | `in_command` | Runs tests through a plugin inside the user's command |
//! | `direct`, `test_process`, `attribution` | Start test processes without the build tool |
//! | `bazel` | Runs the targets of a Bazel query |
//! | `whole_command`, `programs` | The fallbacks for a command of no known runner |
//! | `caches` | Deals with the build tools that the runners declare |
//! | `owners` | Tells any tap which test is running |
//! | `results`, `reports` | Weigh what a runner reports |
//!
//! What is particular to one runner is in `language`.

mod attribution;
mod bazel;
pub(super) mod caches;
mod detect;
mod direct;
mod in_command;
mod interface;
mod owners;
mod programs;
mod protocol;
mod reports;
mod results;
mod test_process;
#[cfg(test)]
mod tests;
mod whole_command;

pub(super) use bazel::Bazel;
pub(super) use detect::{FirstLook, detect};
pub(super) use interface::{Detected, Runner, TestRequest};
pub(super) use owners::LoggedOwners;
