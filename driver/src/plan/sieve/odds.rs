//! The chance that a mutant is caught, going by how like mutants have fared.
//!
//! The sieve asks about a likely catch alone, since a pool with it would only have to be split. A wrong
//! chance costs probes, and is never taken for a verdict.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{FieldNo, MutantIndex, MutantNo, TargetNo};
use crate::mutation::{Extent, upwards};

/// The chance of a mutant at a value that a test has been seen to check, or around that value.
const AT_A_CHECKED_PLACE: f32 = 0.5;

#[derive(Clone, Copy, Default)]
struct Tally {
    caught: u32,
    tried: u32,
}

impl Tally {
    /// One catch makes the next likely, also after a miss.
    fn chance(self) -> f32 {
        self.caught as f32 / (self.tried as f32 + 0.5)
    }
}

/// An operator, a key, and whether the tests need the value that has the key.
type Likeness = (usize, u64, bool);

pub(super) struct Odds<'i> {
    index: &'i MutantIndex,
    by_topic: FxHashMap<usize, Tally>,
    /// How the first mutant of each topic has fared.
    firsts: FxHashMap<Likeness, Tally>,
    needed_fields: FxHashSet<FieldNo>,
    /// The kinds of mutant that have kept the tests from loading.
    fatal: FxHashSet<Likeness>,
    /// The places with a catch that came after misses of its topic, and the places around those.
    checked: FxHashSet<(TargetNo, u32)>,
}

impl<'i> Odds<'i> {
    pub(super) fn new(index: &'i MutantIndex) -> Self {
        let (by_topic, firsts, needed_fields, fatal, checked) = Default::default();
        Self { index, by_topic, firsts, needed_fields, fatal, checked }
    }

    /// How many mutants of `topic` have had their answer.
    pub(super) fn tried(&self, topic: usize) -> u32 {
        self.by_topic.get(&topic).map_or(0, |tally| tally.tried)
    }

    pub(super) fn chance(&self, topic: usize, number: MutantNo) -> f32 {
        let (target, mutant) = self.index.locate(number);
        let Some(tally) = self.by_topic.get(&topic) else {
            return self.firsts.get(&self.likeness(number)).map_or(0.0, |tally| tally.chance());
        };
        let is_at_checked_place =
            self.checked.contains(&(self.index.target_of(number), mutant.place))
                && target.extent(mutant) == Extent::Subtree;
        tally.chance().max(if is_at_checked_place { AT_A_CHECKED_PLACE } else { 0.0 })
    }

    pub(super) fn learn(&mut self, topic: usize, mutant: MutantNo, is_caught: bool) {
        let (index, tried_before) = (self.index, self.tried(topic));
        let count = |tally: &mut Tally| {
            *tally = Tally { caught: tally.caught + u32::from(is_caught), tried: tally.tried + 1 };
        };
        count(self.by_topic.entry(topic).or_default());
        if tried_before == 0 {
            count(self.firsts.entry(self.likeness(mutant)).or_default());
        }
        if is_caught {
            self.needed_fields.insert(index.field_of(mutant));
        }
        if is_caught && tried_before > 0 {
            let (target, place) = (index.target_of(mutant), index.mutant(mutant).place);
            let around = upwards(index.target(target).places(), place);
            self.checked.extend(around.map(|at| (target, at)));
        }
    }

    pub(super) fn note_fatal(&mut self, mutant: MutantNo) {
        self.fatal.insert(self.likeness(mutant));
    }

    /// Whether `mutant` would probably spoil a process for the other probes in it.
    pub(super) fn may_be_fatal(&self, mutant: MutantNo) -> bool {
        self.fatal.contains(&self.likeness(mutant))
    }

    fn likeness(&self, mutant: MutantNo) -> Likeness {
        let index = self.index;
        let parent = index.fields()[index.field_of(mutant).index()].parent;
        let is_in_needed = index.place(mutant).depth <= 1
            || parent.is_some_and(|parent| self.needed_fields.contains(&parent));
        let key = xxhash_rust::xxh3::xxh3_64(index.key(mutant).as_bytes());
        (index.mutant(mutant).operator.index(), key, is_in_needed)
    }
}
