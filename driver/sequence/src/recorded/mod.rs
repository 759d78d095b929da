//! What recordings say about an API: their links, their operations, and their gaps.

mod coverage;
mod inferred;
mod router;
mod template;

pub use coverage::Coverage;
pub(crate) use coverage::Tally;
pub use inferred::infer;
pub(crate) use router::Router;
