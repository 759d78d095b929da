//! JSON, YAML, XML and forms, read into one tree that remembers where each value is written.

pub(super) mod aliases;
pub mod form;
pub mod json;
mod number;
mod owned;
pub mod pointer;
pub mod render;
pub mod strings;
mod tree;
pub mod xml;
pub mod yaml;

pub(super) use tree::Form;
pub use tree::{Kind, Tree, Value};

/// The deepest nesting that is read. It also bounds every recursion over a tree.
pub(super) const MAX_DEPTH: usize = 512;

/// Why some text could not be read, and where.
#[derive(Debug)]
pub struct Flaw {
    pub offset: usize,
    pub cause: String,
    /// The text may be sound, but is past one of the stated limits.
    pub(super) past_limit: bool,
}

impl Flaw {
    pub(super) fn at(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into(), past_limit: false }
    }

    pub(super) fn limit(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into(), past_limit: true }
    }

    fn too_deep(offset: usize) -> Self {
        Self::limit(
            offset,
            format!("values are nested deeper than the limit of {MAX_DEPTH} levels"),
        )
    }
}
