//! Answers rounds of probes as cheaply as the trust ladder allows.
//!
//! `prober` chooses each probe's tests from its `selection`, and `grouping` puts the probes into
//! processes. `sharing` runs a process that has several probes, and `alone` one that has a single
//! probe. `ladder` judges the results, and whatever a rung leaves in doubt goes to a more trusted one.

mod alone;
mod grouping;
mod job;
mod ladder;
mod prober;
mod proof;
mod selection;
mod sharing;
mod warm;

pub(super) use prober::Prober;
