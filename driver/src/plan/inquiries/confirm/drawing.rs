//! Draws survivors into new pools.

use rand::seq::IteratorRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::model::MutantNo;
use crate::plan::pack::{MOST_POOLS, Packed, bits, pack};
use crate::plan::planner::Planner;

/// Mutants that are served together, in order.
pub(super) type Pool = Vec<MutantNo>;

/// As few pools as possible, filled at random. The mutants are of one recording, and in order.
pub(super) fn draw(
    planner: &Planner,
    mut undrawn: Vec<MutantNo>,
    random: &mut Xoshiro256PlusPlus,
) -> Vec<Pool> {
    let index = planner.index;
    // Statuses, headers and bodies are kept apart, since each can keep the next from being read. The
    // survivors that may hide kills get pools in which they hide nothing but each other.
    let kind_of = |mutant: MutantNo| (index.place(mutant).part, planner.may_hide(mutant));
    let mut all = Vec::new();
    while let Some(&first) = undrawn.first() {
        let kind = kind_of(first);
        let alike = || undrawn.iter().copied().filter(|mutant| kind_of(*mutant) == kind);
        let fewest = pack(index, alike(), MOST_POOLS, |free| bits(free).next()).pools.len();
        let Packed { pools, left_out } =
            pack(index, alike(), fewest, |free| bits(free).choose(random));
        undrawn.retain(|mutant| kind_of(*mutant) != kind || left_out.binary_search(mutant).is_ok());
        all.extend(pools);
    }
    all
}
