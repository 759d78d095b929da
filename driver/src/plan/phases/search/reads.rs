//! What the trace says about each place: whether the client reads it, and how.

use rustc_hash::FxHashMap;

use crate::model::{Access, Lookup, MutantIndex, MutantNo, TargetNo};

/// The variants go from the likeliest place for a kill to the least likely.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Read {
    /// A line takes the value, and would fail without it.
    Required,
    /// A line asks for the value or for one inside it, and may do without.
    Optional,
    /// There is no trace, or the client hands the enclosing value on without looking into it.
    #[default]
    Unknown,
    /// The client looks into the enclosing value, and never at this one.
    Never,
}

/// For each recording in which the client was seen to read something, the [`Read`] of each place.
#[derive(Default)]
pub(super) struct Reads(FxHashMap<TargetNo, Vec<Read>>);

impl Reads {
    pub(super) fn new<'a>(
        index: &MutantIndex,
        lookups: impl Iterator<Item = (TargetNo, &'a Lookup)>,
    ) -> Self {
        let mut by_target = FxHashMap::<_, Vec<_>>::default();
        for (target, lookup) in lookups {
            let count = index.target(target).places().len();
            let reads = by_target.entry(target).or_insert_with(|| vec![Read::Unknown; count]);
            let read = match lookup.access {
                Access::Required => Read::Required,
                _ => Read::Optional,
            };
            for &place in &lookup.places {
                reads[place as usize] = reads[place as usize].min(read);
            }
        }
        for (target, reads) in &mut by_target {
            let places = index.target(*target).places();
            let parents = places.iter().enumerate();
            let parents = parents.filter_map(|(place, at)| Some((place, at.parent? as usize)));
            // A parent comes before its members, so one pass in each direction is enough.
            let mut is_looked_into = vec![false; places.len()];
            for (place, parent) in parents.clone().rev() {
                if reads[place] < Read::Unknown {
                    reads[parent] = reads[parent].min(Read::Optional);
                    is_looked_into[parent] = true;
                }
            }
            for (place, parent) in parents {
                let is_passed_over = is_looked_into[parent] || reads[parent] == Read::Never;
                if reads[place] == Read::Unknown && is_passed_over {
                    reads[place] = Read::Never;
                }
            }
        }
        Self(by_target)
    }

    pub(super) fn of(&self, index: &MutantIndex, mutant: MutantNo) -> Read {
        let reads = self.0.get(&index.target_of(mutant));
        reads.map_or(Read::Unknown, |reads| reads[index.mutant(mutant).place as usize])
    }
}
