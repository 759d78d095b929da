//! The order of the work: statuses, headers, then bodies from the top down.

use crate::mutation::{Part, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Status,
    Header,
    /// A depth from 1: a root goes with its children.
    Body(u16),
}

impl Stage {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Status => "statuses",
            Self::Header => "headers",
            Self::Body(1) => "depth 1",
            Self::Body(2) => "depth 2",
            Self::Body(_) => "deeper",
        }
    }

    pub(super) fn of(place: &Place) -> Self {
        match place.part {
            Part::Status => Self::Status,
            Part::Header => Self::Header,
            Part::Body | Part::Source => Self::Body(place.depth.max(1)),
        }
    }
}
