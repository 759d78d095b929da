//! Hides credentials in everything that a run prints or reports.
//!
//! A secret is known by the name that it goes under (`names`) or by its own form. `text` finds both
//! in URLs and messages, and `json` in the values of a recording.
//!
//! A value that an `environment` or a `request` has given a secret's name is hidden under any other
//! name too. `learn` adds those that are not `ordinary` to the known `crate::secrets`.

mod environment;
mod json;
mod learn;
mod names;
mod ordinary;
mod request;
mod text;

pub(crate) use json::{row, source_row, value};
pub(crate) use names::is_secret;
pub(crate) use text::{message, text};

pub(crate) use crate::secrets::MASK;
pub(crate) use environment::{learn_from_process, learn_from_start};
pub(crate) use request::{learn_from_recordings, learn_from_request};
