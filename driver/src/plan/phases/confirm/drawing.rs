//! Draws survivors into new pools.

use rand::seq::IteratorRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::model::{MutantNo, Status, TargetNo};
use crate::plan::pack::{MOST_POOLS, bits, pack};
use crate::plan::planner::Planner;

/// Mutants that are served together, in order.
pub(super) type Pool = Vec<MutantNo>;

/// Pools of one recording's survivors, as few as possible, filled at random.
#[derive(Default)]
pub(super) struct Drawing {
    pools: Vec<Pool>,
    /// The survivors that may hide kills are kept apart, so that they hide nothing but each other.
    hiding: Vec<Pool>,
}

impl IntoIterator for Drawing {
    type Item = Pool;
    type IntoIter = std::vec::IntoIter<Pool>;

    fn into_iter(mut self) -> Self::IntoIter {
        self.pools.append(&mut self.hiding);
        self.pools.into_iter()
    }
}

pub(super) fn draw(
    planner: &Planner,
    target: TargetNo,
    random: &mut Xoshiro256PlusPlus,
) -> Drawing {
    draw_among(planner, planner.verdicts().with_status(target, Status::Survived).collect(), random)
}

/// Draws some mutants of one recording, which are in order.
pub(super) fn draw_among(
    planner: &Planner,
    mut undrawn: Vec<MutantNo>,
    random: &mut Xoshiro256PlusPlus,
) -> Drawing {
    let index = planner.index;
    // Statuses, headers and bodies are kept apart, since each can keep the next from being read.
    let kind_of = |mutant: MutantNo| (index.place(mutant).part, planner.may_hide(mutant));
    let mut drawing = Drawing::default();
    while let Some(&first) = undrawn.first() {
        let kind = kind_of(first);
        let alike = || undrawn.iter().copied().filter(|mutant| kind_of(*mutant) == kind);
        let fewest = pack(index, alike(), MOST_POOLS, |_, free| bits(free).next()).len();
        let pools = pack(index, alike(), fewest, |_, free| bits(free).choose(random));
        let mut drawn = pools.concat();
        drawn.sort_unstable();
        undrawn.retain(|mutant| drawn.binary_search(mutant).is_err());
        if planner.may_hide(first) {
            drawing.hiding.extend(pools);
        } else {
            drawing.pools.extend(pools);
        }
    }
    drawing
}

/// Joins the nth pools of all the recordings into one, so that one run of the suite serves them all.
pub(super) fn join(drawings: impl Iterator<Item = Drawing>) -> Vec<Pool> {
    let mut joined = Drawing::default();
    for drawing in drawings {
        for (all, own) in [(&mut joined.pools, drawing.pools), (&mut joined.hiding, drawing.hiding)]
        {
            all.resize(all.len().max(own.len()), Pool::new());
            for (joined_pool, pool) in all.iter_mut().zip(own) {
                joined_pool.extend(pool);
            }
        }
    }
    joined.into_iter().collect()
}
