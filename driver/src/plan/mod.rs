//! The planner, which decides everything that runs and what each result proves.
//!
//! It is pure: it starts no process and reads no clock, and sees the tests only through
//! [`Worker`]s. So all of it is tested against simulated suites. `decide` is the place to start
//! reading, and `docs/design.md` follows one mutant through it.

mod bisect;
mod clues;
mod decide;
mod depth;
pub(crate) mod dry_run;
mod mutate_all;
pub(crate) mod named;
mod observer;
mod pack;
mod phases;
mod planner;
mod probe;
mod probing;
pub(crate) mod retry;
#[cfg(test)]
mod simulation;
mod suite;
pub(crate) mod switches;
mod worker;

pub(crate) use decide::{Goals, decide};
pub(crate) use observer::{Monitor, Observer, Unwatched};
pub(crate) use phases::doubts::take_over_flakiness;
pub(crate) use planner::{Planner, Stop};
pub(crate) use probe::{Change, Outcome, Probe};
pub(crate) use suite::Suite;
pub(crate) use worker::{
    Jobs, Request, Step, StepResult, StepTests, TestEnding, TestFailure, TestResult, Worker,
    Workers,
};
