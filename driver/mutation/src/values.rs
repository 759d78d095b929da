//! The pool that gives every value in some recordings a plausible wrong value.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Effect, FILLED_NULL, Kind, Mutant, MutantId, Part, RecordingTarget, Target};

impl RecordingTarget {
    /// One mutant with [`Effect::OtherValue`] for each boolean, number and string of the bodies, in
    /// order. A place may have several, which can't be applied together, so the first is taken. An API's
    /// tests often assert that a field is null or empty, so in its responses those are filled too.
    pub fn other_values(&self) -> impl Iterator<Item = Mutant> {
        let is_other_value = |mutant: &Mutant| {
            let (rules, place) = (self.rules(), self.places()[mutant.place as usize]);
            let fills = || match place.kind {
                Kind::Null => rules.code(mutant.operator) == FILLED_NULL && place.parent.is_some(),
                Kind::Array | Kind::String => {
                    self.is_blank(mutant.place) && self.tests_value(*mutant)
                }
                _ => false,
            };
            place.part == Part::Body
                && (rules.effect(mutant.operator) == Effect::OtherValue
                    || (self.exchange_at(mutant.place).asker().is_some() && fills()))
        };
        let by_place = self.mutants().chunk_by(|one, next| one.place == next.place);
        by_place.filter_map(move |mutants| mutants.iter().copied().find(is_other_value))
    }
}

impl Target {
    /// The id of the pool of these recordings' other values. It depends only on their paths, which
    /// must be in order.
    pub fn pool_id<'a>(targets: impl IntoIterator<Item = &'a Self>) -> MutantId {
        let paths = targets.into_iter().map(|target| target.path().as_os_str());
        MutantId(paths.fold(1, |id, path| xxh3_64_with_seed(path.as_encoded_bytes(), id)))
    }
}
