//! Runs the tests against probes.

mod baseline;
mod batch;
mod build;
mod command;
mod crew;
mod dependence;
mod executor;
mod judge;
mod launcher;
mod learning;
mod listing;
mod profile;
mod readership;
mod reason;
mod replay;
mod rerun;
mod runner;
mod selection;
mod serving;
mod sharing;
mod switches;
pub(crate) mod system;
mod transcript;

pub(crate) use baseline::{Baseline, Steadiness};
pub(crate) use build::Build;
pub(crate) use command::{Extras, TestCommand};
pub(crate) use crew::Crew;
pub(crate) use executor::Executor;
pub(crate) use readership::Readership;
pub(crate) use replay::Replay;
use runner::caches;
pub(crate) use runner::{
    AssertionStyle, BazelTests, Contents, FolderFilter, assertion_style, folder_filter,
};
pub(crate) use serving::Watched;
pub(crate) use transcript::Transcript;
