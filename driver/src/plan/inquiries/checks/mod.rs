//! The per-test checks, which find out what each test lets pass: an error, an empty list, other values.
//!
//! A verdict cannot tell that, since a kill covers its fault for all tests. The checks of the lightest
//! recordings are in the first wave, so that their findings are the first thing that a run shows.

mod check;
mod run;

pub(in crate::plan) use run::Checker;
