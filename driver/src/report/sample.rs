//! Chooses the mutants to show in a report that must be loaded whole.

use crate::model::{MutantNo, Status, Verdicts};

/// Up to here, a report shows every mutant and every element of every list.
const MOST_MUTANTS: usize = 20_000;

pub(super) struct Sample {
    /// In order.
    pub mutants: Vec<MutantNo>,
    /// If not, each fault is shown by the one mutant that says most about it.
    pub is_whole: bool,
}

impl Sample {
    pub(super) fn of(verdicts: &Verdicts) -> Self {
        let index = verdicts.index;
        if index.mutants().len() <= MOST_MUTANTS {
            return Self { mutants: verdicts.listed().collect(), is_whole: true };
        }
        let mut best = vec![(u8::MAX, MutantNo::new(0)); index.faults().len()];
        for mutant in verdicts.listed() {
            // The order in which they decide a fault's fate, so that the sample has the run's score.
            let rank = match verdicts.status(mutant) {
                Status::Killed => 0,
                Status::Timeout => 1,
                Status::Error => 2,
                Status::Pending => 3,
                Status::Survived => 4 + u8::from(verdicts.is_pooled(mutant)),
                Status::Covered | Status::Unreached | Status::Unviable => 6,
            };
            let slot = &mut best[index.fault_of(mutant).index()];
            *slot = (rank, mutant).min(*slot);
        }
        let mut mutants: Vec<_> =
            best.into_iter().filter(|it| it.0 < u8::MAX).map(|it| it.1).collect();
        mutants.sort_unstable();
        Self { mutants, is_whole: false }
    }
}
