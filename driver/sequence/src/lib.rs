//! Values that pass from one request to the next: found in recordings, planned, and recorded.
//!
//! An [`Api`] is read from a specification (`openapi`) or inferred from recordings (`recorded`).
//! `plan` turns it into sequences, which `print` shows and `record` runs.
//!
//! A [`Specification`] says which responses the same document allows.
//!
//! This crate knows nothing of mutants or of running tests.

mod answer;
mod api;
mod command;
mod factory;
mod openapi;
mod plan;
mod print;
mod record;
mod recorded;
mod specification;

pub use api::Api;
pub use factory::Factories;
pub use openapi::Document;
pub use plan::{Goal, Plan};
pub use print::{Format, Survey};
pub use record::{Header, Options, Outcome, Recorder};
pub use recorded::{Coverage, infer};
pub use specification::{Allowed, Specification};
