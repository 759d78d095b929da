//! Mutation testing for recorded HTTP responses.

mod cli;
mod execute;
mod exit;
mod export;
mod journal;
mod mutation;
mod recording;
mod report;
mod run;
mod schedule;
mod sequence;

pub use cli::{main, main_with};
pub use mutation::{Operator, Part, Site};
