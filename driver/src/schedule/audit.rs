//! Re-runs seeded samples of the verdicts, each on its own.

use std::collections::BTreeSet;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::census::{MutantNo, SubjectNo};
use super::ledger::Entry;
use super::probe::Tests;
use super::trials::{Stopped, Trials};

/// The kills that are re-run. A run over part of the recordings takes its share, down to a third.
const KILLS: usize = 24;

/// Re-runs pooled survivors of `subjects` singly, and returns the recordings in which one was killed.
pub(super) fn survivors(
    trials: &mut Trials,
    subjects: &BTreeSet<SubjectNo>,
    random: &mut Xoshiro256PlusPlus,
) -> Result<BTreeSet<SubjectNo>, Stopped> {
    trials.begin("auditing");
    let census = trials.census;
    // Every fault has the same chance, or the elements of one long list would fill the sample.
    let mut picks: Vec<(u32, Option<MutantNo>)> = vec![(0, None); census.faults().len()];
    let mutants = subjects.iter().flat_map(|it| census.mutants_of(*it));
    for mutant in mutants.filter(|mutant| trials.ledger.is_pooled(*mutant)) {
        let (seen, pick) = &mut picks[census.fault_of(mutant).index()];
        *seen += 1;
        if random.random_range(0..*seen) == 0 {
            *pick = Some(mutant);
        }
    }
    let mut sample: Vec<_> = picks.into_iter().filter_map(|pick| pick.1).collect();
    sample.shuffle(random);
    sample.truncate((trials.ledger.probes as usize / 40).clamp(16, 256));

    trials.singly(&sample, &Tests::Selected)?;
    let missed: Vec<_> =
        sample.iter().filter(|it| trials.ledger.kills().contains_key(it)).collect();
    trials.record(Entry::Audit { sampled: sample.len() as u64, missed: missed.len() as u64 });
    Ok(missed.into_iter().map(|mutant| census.subject_of(*mutant)).collect())
}

/// Re-runs some kills in fresh processes, and all of them if the tests prove flaky.
pub(super) fn kills(trials: &mut Trials, random: &mut Xoshiro256PlusPlus) -> Result<(), Stopped> {
    trials.begin("auditing");
    let tests = if trials.tests == Tests::Exact { Tests::Exact } else { Tests::Isolated };
    // A timeout has been repeated already, and is the slowest thing to repeat.
    let killed = |it: &MutantNo| trials.ledger.status(*it) == super::Status::Killed;
    let all: Vec<_> = trials.ledger.kills().keys().copied().filter(killed).collect();
    if !trials.is_flaky() {
        let census = trials.census;
        let judged = census.subjects().filter(|it| census.scope.includes(*it)).count();
        let share = (KILLS * judged).div_ceil(census.subjects().len().max(1)).max(KILLS / 3);
        let sample: Vec<_> = all.sample(random, share).copied().collect();
        trials.singly(&sample, &tests)?;
        if sample.iter().any(|mutant| !trials.ledger.kills().contains_key(mutant)) {
            trials.suspect_flakiness("a mutant was killed once, and survived the next time");
        }
    }
    if trials.is_flaky() { trials.singly(&all, &trials.tests.clone()) } else { Ok(()) }
}
