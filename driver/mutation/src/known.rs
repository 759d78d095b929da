//! An operator of any origin, and the traits that it declares.

use std::sync::Arc;

use super::operators::BuiltIn;
use super::{Effect, Extent, Operator, Part};

pub(super) enum Known {
    BuiltIn(&'static BuiltIn),
    /// An operator on source code, by its code.
    Source(&'static str),
    /// A user's operator, from a table of the settings or from Rust.
    Custom(Arc<dyn Operator>),
}

impl Known {
    pub(super) fn code(&self) -> &str {
        match self {
            Self::BuiltIn(operator) => operator.code,
            Self::Source(code) => code,
            Self::Custom(operator) => operator.code(),
        }
    }

    pub(super) fn effect(&self) -> Effect {
        match self {
            Self::BuiltIn(operator) => operator.effect,
            Self::Source(_) => Effect::Other,
            Self::Custom(operator) => operator.effect(),
        }
    }

    pub(super) fn extent(&self) -> Extent {
        match self {
            Self::BuiltIn(operator) => operator.extent,
            Self::Source(_) | Self::Custom(_) => Extent::Subtree,
        }
    }

    pub(super) fn is_plausible(&self) -> bool {
        match self {
            Self::BuiltIn(operator) => operator.is_plausible,
            _ => matches!(self.effect(), Effect::OtherValue | Effect::ErrorStatus),
        }
    }

    pub(super) fn is_scored(&self) -> bool {
        !matches!(self, Self::BuiltIn(operator) if !operator.is_scored())
    }

    /// Whether the operator is known to change only statuses.
    pub(super) fn changes_status(&self) -> bool {
        match self {
            Self::BuiltIn(operator) => operator.part == Part::Status,
            _ => self.effect() == Effect::ErrorStatus,
        }
    }

    /// Whether `name`, in any case, is the operator's code or the name of a set that it is in.
    pub(super) fn is_selected_by(&self, name: &str) -> bool {
        let sets: &[&str] = match self {
            Self::BuiltIn(operator) if operator.is_drift() => &["all", "drift"],
            _ if !self.is_scored() => &[],
            Self::Source(_) => &["all", "default", "source"],
            _ if self.changes_status() => &["all", "default", "status"],
            _ => &["all", "default"],
        };
        self.code().eq_ignore_ascii_case(name)
            || sets.iter().any(|set| set.eq_ignore_ascii_case(name))
    }
}
