//! The order of the work: statuses, then headers, then bodies from the top down.

use crate::mutation::{Part, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Depth {
    Status,
    Header,
    /// The depth in a body, from 1. A root counts as 1, like its children.
    Body(u16),
}

impl Depth {
    pub(super) fn of(place: &Place) -> Self {
        match place.part {
            Part::Status => Self::Status,
            Part::Header => Self::Header,
            _ => Self::Body(place.depth.max(1)),
        }
    }

    /// The name of the stage in which a run is at this depth.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Status => "statuses",
            Self::Header => "headers",
            Self::Body(1) => "depth 1",
            Self::Body(2) => "depth 2",
            Self::Body(_) => "deeper",
        }
    }
}
