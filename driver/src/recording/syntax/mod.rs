//! JSON, YAML, XML and forms, read into one tree that remembers where each value is written.

pub(super) mod aliases;
pub(crate) mod form;
pub(crate) mod json;
mod number;
mod owned;
pub(crate) mod pointer;
pub(crate) mod render;
pub(crate) mod strings;
mod tree;
pub(crate) mod xml;
pub(crate) mod yaml;

pub(super) use tree::Form;
pub(crate) use tree::{Kind, Tree, Value};

/// The deepest nesting that is read. It also bounds every recursion over a tree.
pub(super) const MAX_DEPTH: usize = 512;

/// Why some text could not be read, and where.
#[derive(Debug)]
pub(crate) struct Flaw {
    pub(crate) offset: usize,
    pub(crate) cause: String,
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
