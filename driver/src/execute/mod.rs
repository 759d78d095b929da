//! Runs the tests as the planner asks, and reports what happened.
//!
//! A `test_bed` takes the baseline, with a traced `companion` beside it. A `worker` then runs requests through the suite's `runner`, which
//! knows the test framework, and a `launcher`, which starts or forks its processes in `system`.

mod answer;
mod baseline;
mod build;
mod command;
mod companion;
mod launch;
mod launcher;
mod listing;
mod overrides;
mod prepare;
mod process_results;
mod profile;
mod reason;
mod replay;
mod runner;
mod servers;
mod shared_service;
mod steadiness;
mod switches;
pub(crate) mod system;
mod test_bed;
mod worker;

pub(crate) use crate::model::Steadiness;
pub(crate) use build::Build;
pub(crate) use command::{Extras, TestCommand};
pub(crate) use overrides::{Overrides, WatchedFiles};
pub(crate) use process_results::ProcessResults;
pub(crate) use profile::Profile;
pub(crate) use replay::{Replay, Replayed};
use runner::caches;
pub(crate) use switches::build_switches;
pub(crate) use test_bed::TestBed;
pub(crate) use worker::{Session, workers};
