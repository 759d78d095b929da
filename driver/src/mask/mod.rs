//! Hides credentials in everything that a run prints or reports.
//!
//! A secret is known by the name that it goes under (`names`) or by its own form. `text` finds both
//! in URLs and messages, and `json` in the values of a recording.

mod json;
mod names;
mod text;

pub(crate) use json::{row, source_row, value};
pub(crate) use names::is_secret;
pub(crate) use text::{message, text};

/// What is shown in place of a secret.
pub(crate) const MASK: &str = "***";
