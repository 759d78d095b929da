//! Weighs the mutants of a failed pool by how likely each is the cause.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bisect::Suspects;
use super::probe::Outcome;
use crate::model::{MutantIndex, MutantNo};

/// The mutants that a clue points at are, together, this many times as likely as all the others.
const ODDS_OF_A_CLUE: f32 = 8.0;

/// `risk` is a mutant's chance of a kill before the pool's `outcome` was known.
pub(super) fn suspects(
    index: &MutantIndex,
    pool: &[MutantNo],
    outcome: &Outcome,
    risk: impl Fn(MutantNo) -> f32,
) -> Suspects<MutantNo> {
    // Tests look at a list's first element more than at its hundredth, so the nth mutant of a fault
    // in a target gets an nth of the weight.
    let mut seen = FxHashMap::<_, f32>::default();
    let mut weighted = Vec::with_capacity(pool.len());
    for &mutant in pool {
        let ordinal = seen.entry((index.target_of(mutant), index.fault_of(mutant))).or_default();
        *ordinal += 1.0;
        weighted.push((mutant, risk(mutant) / *ordinal));
    }

    if let Outcome::Failed(failure) = outcome {
        let is_separator = |c: char| !c.is_alphanumeric() && c != '_' && c != '-';
        let words: FxHashSet<&str> =
            failure.message.split(is_separator).filter(|word| !word.is_empty()).collect();
        favour(&mut weighted, |mutant| words.contains(&*index.key(mutant)));
        favour(&mut weighted, |mutant| failure.read.contains(&index.target_of(mutant)));
    }
    Suspects::weighted(weighted)
}

/// Raises the weights of the mutants that a clue `points_at`, unless they are high enough already.
fn favour(weighted: &mut [(MutantNo, f32)], points_at: impl Fn(MutantNo) -> bool) {
    let (favoured, others): (Vec<_>, Vec<_>) =
        weighted.iter_mut().partition(|(mutant, _)| points_at(*mutant));
    let total =
        |group: &[&mut (MutantNo, f32)]| -> f32 { group.iter().map(|(_, weight)| *weight).sum() };
    if total(&favoured) > 0.0 {
        let factor = (ODDS_OF_A_CLUE * total(&others) / total(&favoured)).max(1.0);
        for (_, weight) in favoured {
            *weight *= factor;
        }
    }
}
