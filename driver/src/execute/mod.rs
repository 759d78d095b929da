//! Runs the tests against probes.

pub(crate) mod system;
