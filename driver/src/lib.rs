//! Mutation testing for recorded HTTP responses.
//!
//! A [`Mutator`] gives the mutants of a [`Response`] in memory. An [`Operator`] adds a kind of
//! mutant, there or, through [`main_with`], to your own build of the `httpmut-drive` program.

#![warn(missing_docs)]

mod bazel;
mod build_copies;
mod capture;
mod cli;
mod debug_log;
mod execute;
mod exit;
mod export;
mod finding;
mod gate;
mod injected;
mod job_pool;
mod journal;
mod links;
mod literal;
mod load;
mod mask;
mod model;
mod mutation;
mod mutator;
mod options;
mod plan;
mod printable;
mod process_environment;
mod process_info;
mod recheck;
mod recording;
mod report;
mod run;
mod secrets;
mod sequence;
#[cfg(test)]
mod skipping;
mod source;
mod stored_path;
mod suggest;
mod trace;
mod turns;
mod waits;
mod whole_file;

pub use cli::{main, main_with};
#[cfg(any(test, fuzzing))]
pub use mutation::fuzzing::check_recording;
pub use mutation::{Effect, Operator, Part, Site};
pub use mutator::{Error, MutatedResponse, Mutator, MutatorBuilder, Response};
