//! What recordings say about an API: their links, their operations, and their gaps.

mod carried;
mod coincidence;
mod coverage;
mod inferred;
mod router;
mod template;
mod trace;
mod uses;

pub(crate) use carried::{CarriedValue, Usage, carried_values};
pub(crate) use coverage::Coverage;
pub(crate) use inferred::infer;
pub(crate) use trace::Origin;
