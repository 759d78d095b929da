//! Packs one recording's mutants into pools in which no two overlap.
//!
//! Two mutants overlap if they are at one place, or if one replaces a value that holds the other. A
//! set of pools is a bit set.

use crate::model::{MutantIndex, MutantNo};
use crate::mutation::Extent;

/// The most pools that one call can fill.
pub(super) const MOST_POOLS: usize = u64::BITS as usize;

/// A place that holds the current one, or the current one itself.
struct Enclosing {
    /// The number of the first place after it.
    end: u32,
    /// The pools that nothing inside the place may join.
    closed: u64,
}

/// What [`pack`] has made of its mutants. Every list is in order.
pub(super) struct Packed {
    pub pools: Vec<Vec<MutantNo>>,
    /// The mutants for which no pool was free.
    pub left_out: Vec<MutantNo>,
}

/// Puts each mutant into the pool that `choose` picks from the set of those that it may join, if any.
/// `mutants` are of one recording and in order.
///
/// Enclosing places come first. Always picking the lowest pool therefore gives the fewest pools
/// possible, and any other choice fits into that many too.
pub(super) fn pack(
    index: &MutantIndex,
    mutants: impl IntoIterator<Item = MutantNo>,
    width: usize,
    mut choose: impl FnMut(u64) -> Option<usize>,
) -> Packed {
    let width = width.clamp(1, MOST_POOLS);
    let all = u64::MAX >> (MOST_POOLS - width);
    let (mut pools, mut left_out) = (vec![Vec::new(); width], Vec::new());
    let mut enclosing: Vec<Enclosing> = Vec::new();
    let (mut current_place, mut taken) = (None, 0);
    for number in mutants {
        let (target, mutant) = index.locate(number);
        if current_place.replace(mutant.place) != Some(mutant.place) {
            while enclosing.pop_if(|place| place.end <= mutant.place).is_some() {}
            taken = enclosing.last().map_or(0, |place| place.closed);
            enclosing.push(Enclosing { end: index.place(number).end, closed: taken });
        }
        let Some(pool) = choose(all & !taken) else {
            left_out.push(number);
            continue;
        };
        pools[pool].push(number);
        taken |= 1 << pool;
        if let (Extent::Subtree, Some(place)) = (target.extent(mutant), enclosing.last_mut()) {
            place.closed |= 1 << pool;
        }
    }
    pools.retain(|pool| !pool.is_empty());
    Packed { pools, left_out }
}

/// The positions of the set bits, lowest first.
pub(super) fn bits(mask: u64) -> impl Iterator<Item = usize> {
    let masks = std::iter::successors(Some(mask), |mask| Some(mask & mask.wrapping_sub(1)));
    masks.take_while(|mask| *mask != 0).map(|mask| mask.trailing_zeros() as usize)
}

/// Packs `mutants`, which are in order, into the fewest pools. Mutants share a pool only if they have
/// the same target and the same `group`.
pub(super) fn pools<G: Ord>(
    index: &MutantIndex,
    mutants: impl IntoIterator<Item = MutantNo>,
    group: impl Fn(MutantNo) -> G,
) -> Vec<Vec<MutantNo>> {
    let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
    for mutant in mutants {
        groups.entry((index.target_of(mutant), group(mutant))).or_default().push(mutant);
    }
    let mut pools = Vec::new();
    for mut unpacked in groups.into_values() {
        while !unpacked.is_empty() {
            let packed = pack(index, unpacked, MOST_POOLS, |free| bits(free).next());
            pools.extend(packed.pools);
            unpacked = packed.left_out;
        }
    }
    pools
}
