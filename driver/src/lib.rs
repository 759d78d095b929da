//! Mutation testing for recorded HTTP responses.
//!
//! A [`Mutator`] gives the mutants of a [`Response`] in memory. An [`Operator`] adds a kind of
//! mutant, there or, through [`main_with`], to your own build of the `httpmut-drive` program.
//!
//! ```
//! use httpmut::{Mutator, Operator, Response, Site};
//! use serde_json::{Value, json};
//!
//! struct Refund;
//!
//! impl Operator for Refund {
//!     fn code(&self) -> &str {
//!         "REFUND"
//!     }
//!
//!     fn mutate(&self, site: &Site) -> Option<Value> {
//!         (site.key() == "amount").then(|| site.value().as_i64())?.map(|cents| json!(-cents))
//!     }
//! }
//!
//! let mutator = Mutator::builder().with(Refund).operators(["REFUND"]).build()?;
//! let response = Response::new(200, [], r#"{"amount": 250}"#);
//! let bodies: Vec<_> = mutator.mutants(&response)?.map(|mutant| mutant.response.body).collect();
//! assert_eq!(bodies, [br#"{"amount": -250}"#]);
//! # Ok::<(), httpmut::Error>(())
//! ```

#![warn(missing_docs)]

mod build_copies;
mod capture;
mod cli;
mod databases;
mod debug_log;
mod execute;
mod export;
mod finding;
mod formula;
mod gate;
mod job_pool;
mod journal;
mod language;
mod legal;
mod links;
mod lists;
mod load;
mod mask;
mod model;
mod mutator;
mod options;
mod plan;
mod printable;
mod process_environment;
mod process_info;
mod recheck;
mod report;
mod run;
#[cfg(test)]
mod skipping;
mod suggest;
mod trace;
mod transport;
mod turns;
mod waits;

use httpmut_base::{exit, secrets, stored_path, whole_file};
use httpmut_mutation as mutation;
use httpmut_recording as recording;
use httpmut_source::{self as source, bazel};

pub use cli::{main, main_with};
#[cfg(fuzzing)]
pub use mutation::fuzzing::check_recording;
#[doc(inline)]
pub use mutation::{Effect, Operator, Part, Site};
pub use mutator::{Error, MutatedResponse, Mutator, MutatorBuilder, Response};
