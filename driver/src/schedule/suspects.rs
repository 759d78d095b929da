//! Narrows a failed pool down to one mutant, likeliest first.

use rustc_hash::{FxHashMap, FxHashSet};

use super::census::{Census, MutantNo};
use super::probe::Failure;

/// How much likelier, in all, the mutants that a failure points at are than the others.
const ODDS_OF_A_CLUE: f32 = 8.0;

/// Mutants that failed together, each with a weight, heaviest first.
pub(super) struct Suspects(Vec<(MutantNo, f32)>);

impl Suspects {
    /// `risk` is a mutant's chance of a kill before `failure` was seen.
    pub(super) fn new(
        census: &Census,
        pool: &[MutantNo],
        failure: &Failure,
        risk: impl Fn(MutantNo) -> f32,
    ) -> Self {
        // Tests look at a list's first element more than at its hundredth.
        let mut ranks = FxHashMap::default();
        let weigh = |mutant: &MutantNo| {
            let key = (census.subject_of(*mutant), census.fault_of(*mutant));
            let rank: &mut f32 = ranks.entry(key).or_default();
            *rank += 1.0;
            (*mutant, risk(*mutant) / *rank)
        };
        let mut suspects = Self(pool.iter().map(weigh).collect());

        let separator = |c: char| !c.is_alphanumeric() && c != '_' && c != '-';
        let words: FxHashSet<&str> =
            failure.message.split(separator).filter(|it| !it.is_empty()).collect();
        suspects.favour(|mutant| words.contains(&*census.key(mutant)));
        suspects.favour(|mutant| failure.read.contains(&census.subject_of(mutant)));
        suspects.0.sort_by(|a, b| b.1.total_cmp(&a.1));
        suspects
    }

    fn favour(&mut self, is_clue: impl Fn(MutantNo) -> bool) {
        let clues: Vec<bool> = self.0.iter().map(|(mutant, _)| is_clue(*mutant)).collect();
        let weight = |wanted: bool| -> f32 {
            self.0.iter().zip(&clues).filter(|it| *it.1 == wanted).map(|it| it.0.1).sum()
        };
        let (named, others) = (weight(true), weight(false));
        if named > 0.0 {
            let factor = (ODDS_OF_A_CLUE * others / named).max(1.0);
            self.0.iter_mut().zip(clues).filter(|it| it.1).for_each(|it| it.0.1 *= factor);
        }
    }

    fn weight(&self) -> f32 {
        self.0.iter().map(|suspect| suspect.1).sum()
    }

    /// Drops the mutants that no longer need a verdict, and tells whether the cause of the
    /// failure is likely to be among the rest.
    pub(super) fn keep(&mut self, needed: impl Fn(MutantNo) -> bool) -> bool {
        let before = self.weight();
        self.0.retain(|(mutant, _)| needed(*mutant));
        self.weight() > before / 2.0
    }

    /// Takes out the next pool to probe, in order: the fewest mutants with about half the weight.
    /// If it passes, the cause is among those that are left.
    pub(super) fn take_likelier_half(&mut self) -> Vec<MutantNo> {
        let mut left = self.weight() * 0.4;
        let heavy = self.0.iter().take_while(|(_, weight)| {
            let wanted = left > 0.0;
            left -= weight;
            wanted
        });
        let count = heavy.count().min(self.0.len() / 2).max(1);
        in_order(self.0.drain(..count))
    }

    /// Whether the cause is likely to be one of the mutants that `fit`.
    pub(super) fn point_at(&self, fit: impl Fn(MutantNo) -> bool) -> bool {
        self.0.iter().filter(|it| fit(it.0)).map(|it| it.1).sum::<f32>() > self.weight() / 2.0
    }

    pub(super) fn mutants(&self) -> impl Iterator<Item = MutantNo> {
        self.0.iter().map(|suspect| suspect.0)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn into_mutants(self) -> Vec<MutantNo> {
        in_order(self.0.into_iter())
    }
}

fn in_order(suspects: impl Iterator<Item = (MutantNo, f32)>) -> Vec<MutantNo> {
    let mut mutants: Vec<_> = suspects.map(|suspect| suspect.0).collect();
    mutants.sort_unstable();
    mutants
}
