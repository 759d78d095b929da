//! Changes so much of a response at once that a test which depends on it will fail.

use super::census::{Census, MutantNo};
use crate::mutation::{Extent, Part, Place};

/// Which places are changed, and by what.
pub(crate) struct Scramble {
    places: fn(&Place, u32) -> bool,
    /// Operators in order of preference; failing these, any.
    prefers: &'static [&'static str],
}

/// One changes every leaf, and the other takes away everything at the top.
pub(crate) const SCRAMBLES: [Scramble; 2] = [
    Scramble { places: |place, at| place.end == at + 1, prefers: &["PTC"] },
    Scramble {
        places: |place, _| place.depth == 1 || place.part != Part::Body,
        prefers: &["OPR", "OTPR", "R5XX"],
    },
];

impl Scramble {
    /// A pool out of `mutants`, which are of one recording and in order.
    pub(crate) fn of(&self, census: &Census, mutants: &[MutantNo]) -> Vec<MutantNo> {
        let place = |mutant: &MutantNo| census.mutant(*mutant).place;
        let rank = |mutant: &MutantNo| {
            let (subject, mutant) = census.locate(*mutant);
            let preferred = self.prefers.contains(&census.rules.code(mutant.operator));
            (!preferred, subject.extent(mutant) == Extent::Node)
        };
        mutants
            .chunk_by(|a, b| place(a) == place(b))
            .filter(|here| (self.places)(census.place(here[0]), place(&here[0])))
            .filter_map(|here| here.iter().copied().min_by_key(rank))
            .collect()
    }
}
