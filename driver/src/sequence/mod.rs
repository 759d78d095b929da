//! Values that pass from one request to the next: found in recordings, planned, and recorded.
//!
//! An [`Api`] is read from a specification (`openapi`) or inferred from recordings (`recorded`).
//! `plan` turns it into sequences, which `print` shows and `record` runs.
//!
//! This folder builds on `recording`, and knows nothing of mutants or of running tests. Findings and
//! reports reach it only through `crate::links`.

mod answer;
mod api;
mod command;
mod factory;
mod names;
mod openapi;
mod plan;
mod print;
mod record;
mod recorded;
mod route;

pub(crate) use api::Api;
pub(crate) use factory::Factories;
pub(crate) use openapi::Document;
pub(crate) use plan::{Goal, Plan};
pub(crate) use print::{Format, Survey};
pub(crate) use record::{Header, Options, Outcome, Recorder};
pub(crate) use recorded::{CarriedValue, Coverage, Origin, Usage, carried_values, infer};
