//! Packs one recording's mutants into pools in which no two overlap.

use super::census::{Census, MutantNo};
use crate::mutation::Extent;

/// The most pools that one call fills: one a bit.
pub(super) const MOST_POOLS: usize = u64::BITS as usize;

/// Puts each mutant into the pool that `choose` picks from the bits of those it may join, or
/// leaves it out. `mutants` are of one recording and in order, and so is each pool.
///
/// Ancestors come first, so taking the lowest bit gives the fewest pools possible, and any choice
/// fits into that many.
pub(super) fn pack(
    census: &Census,
    mutants: impl IntoIterator<Item = MutantNo>,
    width: usize,
    mut choose: impl FnMut(MutantNo, u64) -> Option<usize>,
) -> Vec<Vec<MutantNo>> {
    let all = u64::MAX >> (MOST_POOLS - width.clamp(1, MOST_POOLS));
    let mut pools = vec![Vec::new(); all.count_ones() as usize];
    // The places around the current one: where each ends, and the pools closed to what is in it.
    let mut around: Vec<(u32, u64)> = Vec::new();
    let (mut current, mut taken) = (None, 0);
    for number in mutants {
        let (subject, mutant) = census.locate(number);
        if current.replace(mutant.place) != Some(mutant.place) {
            while around.pop_if(|(end, _)| *end <= mutant.place).is_some() {}
            taken = around.last().map_or(0, |place| place.1);
            around.push((census.place(number).end, taken));
        }
        let free = all & !taken;
        let Some(pool) = (free != 0).then(|| choose(number, free)).flatten() else { continue };
        pools[pool].push(number);
        taken |= 1 << pool;
        if let (Extent::Subtree, Some(place)) = (subject.extent(mutant), around.last_mut()) {
            place.1 |= 1 << pool;
        }
    }
    pools.retain(|pool| !pool.is_empty());
    pools
}

/// The positions of the set bits, lowest first.
pub(super) fn bits(mask: u64) -> impl Iterator<Item = usize> {
    let masks = std::iter::successors(Some(mask), |mask| Some(mask & mask.wrapping_sub(1)));
    masks.take_while(|mask| *mask != 0).map(|mask| mask.trailing_zeros() as usize)
}
