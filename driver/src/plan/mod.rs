//! The planner, which decides everything that runs and what each result proves.
//!
//! It is pure: it starts no process and reads no clock, and sees the tests only through
//! [`Worker`]s. So all of it is tested against simulated suites. `decide` is the place to start
//! reading, and `docs/design.md` follows one response through it.
//!
//! Each of the `inquiries` is an `async` function that asks the `planner` for probes. No thread is
//! behind that: when every inquiry is waiting, all their probes run as one of the `waves`.

mod clues;
mod decide;
mod depth;
pub(crate) mod dry_run;
mod halving;
mod handed;
mod inquiries;
mod mutate_all;
pub(crate) mod named;
mod observer;
mod pack;
mod planner;
mod probe;
pub(crate) mod retry;
mod sieve;
#[cfg(test)]
mod simulation;
mod suite;
pub(crate) mod switches;
mod waves;
mod worker;

pub(crate) use decide::{Goals, decide};
pub(crate) use inquiries::bugs::BugSearch;
pub(crate) use inquiries::doubts::take_over_flakiness;
pub(crate) use observer::{Monitor, Observer, Unwatched};
pub(crate) use planner::{Planner, Stop};
pub(crate) use probe::{Change, Outcome};
pub(crate) use suite::{Leftovers, Suite};
pub(crate) use worker::{
    Jobs, Request, Step, StepResult, StepTests, TestEnding, TestFailure, TestResult, Worker,
};
