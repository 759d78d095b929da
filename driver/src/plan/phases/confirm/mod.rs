//! Confirms the survivors: draws them into new pools, and runs those with the exact command.
//!
//! That finds the kills of tests which a selection lacks. It also finds most kills that a pool hid,
//! as when two fields that are asserted equal both become null.

mod drawing;
mod find_kills;
mod hiding;
mod narrowing;
mod run;

pub(in crate::plan) use run::survivors;
