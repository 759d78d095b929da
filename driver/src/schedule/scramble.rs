//! Changes so much of a response at once that a test which depends on it will fail.

use super::census::{Census, MutantNo};
use crate::mutation::{Change, Effect, Extent, Part, Place};

/// Which places are changed, and by what.
pub(crate) struct Scramble {
    places: fn(&Place, u32) -> bool,
    /// The effects to use where a place has a mutant with one of them.
    prefers: &'static [Effect],
}

/// One changes every leaf, and the other takes away everything at the top.
pub(crate) const SCRAMBLES: [Scramble; 2] = [
    Scramble { places: |place, at| place.end == at + 1, prefers: &[Effect::Retypes] },
    Scramble {
        places: |place, _| place.depth == 1 || place.part != Part::Body,
        prefers: &[Effect::Removes, Effect::ErrorStatus],
    },
];

impl Scramble {
    /// A pool out of `mutants`, which are of one recording and in order.
    pub(crate) fn of(&self, census: &Census, mutants: &[MutantNo]) -> Vec<MutantNo> {
        let place = |mutant: &MutantNo| census.mutant(*mutant).place;
        let rank = |number: &MutantNo| {
            let (subject, mutant) = census.locate(*number);
            let preferred = self.prefers.contains(&census.effect(*number));
            // Fewer clients tolerate a server error than a client error such as 404.
            let is_client_error = census.effect(*number) == Effect::ErrorStatus
                && matches!(
                    census.recording(census.subject_of(*number)).change(mutant),
                    Ok(Change::Status(..500))
                );
            (!preferred, is_client_error, subject.extent(mutant) == Extent::Node)
        };
        mutants
            .chunk_by(|a, b| place(a) == place(b))
            .filter(|here| (self.places)(census.place(here[0]), place(&here[0])))
            .filter_map(|here| here.iter().copied().min_by_key(rank))
            .collect()
    }
}
