//! The built-in operators: a table in each file, and a line in [`all`].

mod containers;
mod dates;
mod draw;
mod drift;
mod headers;
mod plausible;
mod scalars;
mod status;

use super::site::Random;
use super::{Change, Part, Site};

pub(super) struct BuiltIn {
    pub(super) code: &'static str,
    pub(super) part: Part,
    /// Asked at every place of that part, so it must be cheap.
    pub(super) applies: fn(&Site) -> bool,
    /// Asked only where it applies. The result must differ in meaning from what is recorded.
    pub(super) change: fn(&Site, &mut Random) -> Change,
}

impl BuiltIn {
    const fn new(
        code: &'static str,
        part: Part,
        applies: fn(&Site) -> bool,
        change: fn(&Site, &mut Random) -> Change,
    ) -> Self {
        Self { code, part, applies, change }
    }

    pub(super) fn is_drift(&self) -> bool {
        drift::OPERATORS.iter().any(|operator| operator.code == self.code)
    }

    pub(super) fn is_plausible(&self) -> bool {
        self.part != Part::Body || matches!(self.code, "BPR" | "NPR" | "PVR" | "AER" | "AEE")
    }
}

pub(super) fn all() -> impl Iterator<Item = &'static BuiltIn> {
    [
        status::OPERATORS,
        headers::OPERATORS,
        containers::OPERATORS,
        scalars::OPERATORS,
        drift::OPERATORS,
    ]
    .into_iter()
    .flatten()
}
