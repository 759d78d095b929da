//! The built-in operators. Each file has a table of them, and [`all`] lists the tables.

mod containers;
mod dates;
mod draw;
pub(super) mod drift;
pub(super) mod headers;
pub(super) mod parts;
mod plausible;
mod scalars;
mod status;
pub(super) mod unscored;
pub(super) mod words;

use super::site::Random;
use super::{Change, Effect, Extent, Part, Site};

pub(super) struct BuiltIn {
    pub(super) code: &'static str,
    pub(super) part: Part,
    /// Whether the operator applies at a place. This is called at every place of `part`, so it
    /// must be cheap.
    pub(super) applies: fn(&Site) -> bool,
    /// Makes the change at a place where the operator applies. The result must differ in meaning
    /// from what is recorded.
    pub(super) change: fn(&Site, &mut Random) -> Change,
    pub(super) effect: Effect,
    pub(super) extent: Extent,
    /// Whether the result parses as well as the recorded value, so that only a check catches it.
    pub(super) is_plausible: bool,
    /// The piece of a header's value that changes, if the rest of the value stays.
    pub(super) header_piece: Option<&'static str>,
    /// Whether the operator's mutant is the plainest way to learn if a test checks the value here.
    pub(super) tests_value: fn(&Site) -> bool,
}

impl BuiltIn {
    const fn new(
        code: &'static str,
        part: Part,
        applies: fn(&Site) -> bool,
        change: fn(&Site, &mut Random) -> Change,
    ) -> Self {
        Self {
            code,
            part,
            applies,
            change,
            effect: Effect::Other,
            extent: Extent::Subtree,
            is_plausible: !matches!(part, Part::Body),
            header_piece: None,
            tests_value: |_| false,
        }
    }

    const fn effect(self, effect: Effect) -> Self {
        let is_plausible = self.is_plausible || matches!(effect, Effect::OtherValue);
        Self { effect, is_plausible, ..self }
    }

    const fn plausible(self) -> Self {
        Self { is_plausible: true, ..self }
    }

    /// Declares that the operator leaves the members of its array or object as they are.
    const fn only_adds(self) -> Self {
        Self { extent: Extent::Node, ..self }
    }

    const fn header_piece(self, piece: &'static str) -> Self {
        Self { header_piece: Some(piece), ..self }
    }

    const fn tests_value(self) -> Self {
        self.tests_value_if(|_| true)
    }

    const fn tests_value_if(self, tests_value: fn(&Site) -> bool) -> Self {
        Self { tests_value, ..self }
    }

    pub(super) fn is_scored(&self) -> bool {
        unscored::OPERATORS.iter().all(|operator| operator.code != self.code)
    }

    /// Whether the operator applies at `site`, which is in XML or a form. Those have no null and no other
    /// types, and a document can't do without its root element.
    pub(super) fn fits_untyped(&self, site: &Site) -> bool {
        match self.effect {
            _ if self.is_drift() => false,
            Effect::Removes => site.place.depth > 1 || !site.json().is_xml(),
            Effect::Nulls | Effect::Retypes => false,
            _ => !site.is(super::Kind::Object),
        }
    }

    pub(super) fn is_drift(&self) -> bool {
        drift::OPERATORS.iter().any(|operator| operator.code == self.code)
    }
}

pub(super) fn all() -> impl Iterator<Item = &'static BuiltIn> {
    [
        status::OPERATORS,
        headers::OPERATORS,
        containers::OPERATORS,
        scalars::OPERATORS,
        drift::OPERATORS,
        unscored::OPERATORS,
    ]
    .into_iter()
    .flatten()
}
