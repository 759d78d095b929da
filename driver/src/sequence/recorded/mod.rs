//! What recordings say about an API: their links, their operations, and their gaps.

mod coincidence;
mod coverage;
mod inferred;
mod link;
mod router;
mod template;
mod trace;
mod uses;

pub(crate) use coverage::Coverage;
pub(crate) use inferred::infer;
pub(crate) use link::{Link, links};
