//! Values that pass from one request to the next: found in recordings, planned, and recorded.
//!
//! An [`Api`] is read from a specification (`openapi`) or inferred from recordings (`recorded`).
//! `plan` turns it into sequences, which `print` shows and `record` runs.

mod answer;
mod api;
mod command;
mod factory;
mod names;
mod openapi;
mod plan;
mod print;
pub(crate) mod record;
mod recorded;
mod route;

pub(crate) use api::Api;
pub(crate) use factory::Factories;
pub(crate) use openapi::Document;
pub(crate) use plan::{Goal, Plan};
pub(crate) use print::{Format, Survey};
pub(crate) use recorded::{Coverage, Link, infer, links};
