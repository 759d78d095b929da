//! Pools that change so much of a response at once that any test which depends on it will fail.

use crate::model::{MutantIndex, MutantNo};
use crate::mutation::{Effect, Extent, Part, Place, upwards};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MutateAll {
    /// Gives every value that has no children another type.
    Leaves,
    /// Removes everything at the top of the body, and changes the status and the headers.
    Top,
    /// Removes the outermost keys of the body. A list at the top keeps its length.
    Keys,
}

impl MutateAll {
    /// A client that tolerates one of these seldom tolerates the other.
    pub(super) const ALL: [Self; 2] = [Self::Leaves, Self::Top];

    /// A pool with one of `mutants` at each place to change. They are of one target, and in order.
    pub(super) fn pool(self, index: &MutantIndex, mutants: &[MutantNo]) -> Vec<MutantNo> {
        let place_number = |mutant: &MutantNo| index.mutant(*mutant).place;
        let by_place = mutants.chunk_by(|left, right| place_number(left) == place_number(right));
        by_place
            .filter(|here| self.changes_place_of(index, here[0]))
            .filter_map(|here| here.iter().copied().min_by_key(|mutant| self.rank(index, *mutant)))
            .collect()
    }

    fn changes_place_of(self, index: &MutantIndex, mutant: MutantNo) -> bool {
        let place = index.place(mutant);
        match self {
            Self::Leaves => place.end == index.mutant(mutant).place + 1,
            Self::Top => place.depth == 1 || place.part != Part::Body,
            Self::Keys => {
                let places = index.target(index.target_of(mutant)).places();
                let is_key = |place: &Place| place.parent.is_some() && place.position().is_none();
                let mut around = upwards(places, index.mutant(mutant).place).skip(1);
                is_key(place) && !around.any(|outer| is_key(&places[outer as usize]))
            }
        }
    }

    /// The lowest rank goes to the wanted effect, and the next to any that replaces the whole value.
    fn rank(self, index: &MutantIndex, number: MutantNo) -> u8 {
        let (target, mutant) = index.locate(number);
        match (self, index.effect(number)) {
            (Self::Leaves, Effect::Retypes)
            | (Self::Top | Self::Keys, Effect::Removes | Effect::ErrorStatus) => 0,
            _ if target.extent(mutant) == Extent::Subtree => 1,
            _ => 2,
        }
    }
}
