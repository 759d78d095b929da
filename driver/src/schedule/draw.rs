//! Draws one recording's survivors into new pools.
//!
//! A deep body takes several pools for each level, since a value can't change together with what is
//! inside it. But most of the depth is usually *sheltered*: inside a value that can be null, or of
//! another type, with no test noticing. The pools are made for the other survivors, which put that
//! very claim to the test, and the sheltered ones fill them up.

use std::ops::Range;

use rand::seq::IteratorRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::census::{MutantNo, SubjectNo};
use super::ledger::{Ledger, Status};
use super::pack::{MOST_POOLS, bits, pack};
use crate::mutation::Effect;

/// Up to so many pools are drawn even for sheltered survivors.
const FEW_POOLS: usize = 10;
/// The effects that leave nothing of a value but its key.
const WIPING: [Effect; 2] = [Effect::Nulls, Effect::Retypes];

/// The survivors of a recording that have not been drawn yet.
pub(super) struct Undrawn {
    subject: SubjectNo,
    survivors: Vec<MutantNo>,
}

impl Undrawn {
    pub(super) fn of(ledger: &Ledger, subject: SubjectNo) -> Self {
        Self { subject, survivors: ledger.with_status(subject, Status::Survived).collect() }
    }

    /// Takes out pools that are filled at random, or none if only sheltered survivors are left.
    /// Statuses, headers and bodies are kept apart, since each can keep the next from being read.
    pub(super) fn draw(
        &mut self,
        ledger: &Ledger,
        random: &mut Xoshiro256PlusPlus,
    ) -> Vec<Vec<MutantNo>> {
        let census = ledger.census;
        self.survivors.retain(|it| ledger.status(*it) == Status::Survived);
        let shelters = shelters(ledger, self.subject);
        let is_exposed = |mutant: &MutantNo| {
            let place = census.mutant(*mutant).place;
            let next = shelters.partition_point(|shelter| shelter.end <= place);
            !shelters.get(next).is_some_and(|shelter| shelter.contains(&place))
        };
        let fewest = |mutants: &mut dyn Iterator<Item = MutantNo>| {
            pack(census, mutants, MOST_POOLS, |_, free| bits(free).next()).len()
        };
        let mut pools = Vec::new();
        while let Some(first) = self.survivors.iter().copied().find(is_exposed) {
            let part = census.place(first).part;
            let lane =
                || self.survivors.iter().copied().filter(|it| census.place(*it).part == part);
            let width = fewest(&mut lane().filter(is_exposed));
            let width = width.max(fewest(&mut lane()).min(FEW_POOLS));
            let drawn = pack(census, lane(), width, |_, free| bits(free).choose(random));
            let mut placed = drawn.concat();
            placed.sort_unstable();
            self.survivors.retain(|mutant| placed.binary_search(mutant).is_err());
            pools.extend(drawn);
        }
        pools
    }
}

/// The places inside each outermost value that survived being wiped, and has no kill in it.
fn shelters(ledger: &Ledger, subject: SubjectNo) -> Vec<Range<u32>> {
    let census = ledger.census;
    let place = |mutant: MutantNo| census.mutant(mutant).place;
    let is_killed = |it: &MutantNo| matches!(ledger.status(*it), Status::Killed | Status::Timeout);
    let killed: Vec<u32> = census.mutants_of(subject).filter(is_killed).map(place).collect();
    let wipes = |it: &MutantNo| WIPING.contains(&census.effect(*it));
    let wiped: Vec<_> = ledger.with_status(subject, Status::Survived).filter(wipes).collect();

    let mut shelters: Vec<Range<u32>> = Vec::new();
    for mutants in wiped.chunk_by(|a, b| place(*a) == place(*b)) {
        let inside = place(mutants[0]) + 1..census.place(mutants[0]).end;
        let next_kill = killed.get(killed.partition_point(|it| *it < inside.start));
        let survived = |effect| mutants.iter().any(|mutant| census.effect(*mutant) == effect);
        if WIPING.into_iter().all(survived)
            && !next_kill.is_some_and(|it| inside.contains(it))
            && shelters.last().is_none_or(|last| last.end < inside.start)
        {
            shelters.push(inside);
        }
    }
    shelters
}
