//! Runs the tests against probes.

mod baseline;
mod batch;
mod command;
mod crew;
mod dependence;
mod executor;
mod judge;
mod launcher;
mod profile;
mod reason;
mod replay;
mod runner;
mod selection;
mod serving;
pub(crate) mod system;
mod transcript;

pub(crate) use baseline::{Baseline, Steadiness};
pub(crate) use command::TestCommand;
pub(crate) use crew::Crew;
pub(crate) use executor::Executor;
pub(crate) use replay::Replay;
pub(crate) use serving::Watched;
