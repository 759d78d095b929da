//! Serves the misses again in other company, and with the exact command.
//!
//! That finds the kills of tests which don't seem to read a recording. It also finds most kills that a
//! pool hid, as when two fields that are asserted equal both become null.

mod drawing;
mod exact;
mod survivors;

pub(in crate::plan) use exact::serve_exactly;
pub(in crate::plan) use survivors::survivors;
