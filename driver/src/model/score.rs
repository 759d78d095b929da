//! Derives the score from the verdicts.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use indicatif::HumanCount;

use super::verdict::{Reason, Status};
use super::verdicts::Verdicts;
use crate::mutation::Part;

/// What the verdicts of its mutants make of a fault. Where they differ, the last of these counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    /// No test meets any of the fault's mutants.
    #[default]
    Outside,
    Missed,
    /// No mutant is killed, but some lack a verdict.
    Undecided,
    Caught,
}

pub(crate) struct Score {
    pub counts: BTreeMap<Status, usize>,
    /// How many faults were caught for each reason. One with several kills counts for the most
    /// telling, so the numbers add up to the caught faults.
    pub reasons: BTreeMap<Reason, usize>,
    /// The fate of each fault, by its number.
    pub fates: Vec<Fate>,
    /// How many of the faults that count towards the score have each fate.
    scored: BTreeMap<Fate, usize>,
    /// Whether the run left the faults that no use needs, so that a score would mislead.
    is_quick: bool,
}

impl Score {
    pub(crate) fn of(verdicts: &Verdicts) -> Self {
        let index = verdicts.index;
        let mut counts = [0; Status::ALL.len()];
        let mut fates = vec![Fate::Outside; index.faults().len()];
        for mutant in index.mutants() {
            let status = verdicts.status(mutant);
            counts[status as usize] += usize::from(verdicts.is_listed(mutant));
            let fate = match status {
                _ if index.place(mutant).part == Part::Source => continue,
                Status::Killed | Status::Timeout | Status::Covered => Fate::Caught,
                Status::Survived => Fate::Missed,
                Status::Pending | Status::Error => Fate::Undecided,
                Status::Unreached | Status::Unviable => continue,
            };
            let fault = &mut fates[index.fault_of(mutant).index()];
            *fault = fate.max(*fault);
        }
        let mut scored = BTreeMap::new();
        for (fault, fate) in index.faults().iter().zip(&fates) {
            *scored.entry(*fate).or_default() += usize::from(fault.scored);
        }
        let counts = Status::ALL.iter().copied().zip(counts).collect();
        Self { counts, reasons: reasons(verdicts), fates, scored, is_quick: index.scope.quick }
    }

    /// The counts of the reasons, the commonest first, such as `22 assertion, 1 exception`.
    pub(crate) fn split(&self) -> String {
        let mut reasons: Vec<_> = self.reasons.iter().collect();
        reasons.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let part = |(reason, count): (_, &usize)| format!("{} {reason}", HumanCount(*count as u64));
        reasons.into_iter().map(part).collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn faults(&self, fate: Fate) -> usize {
        self.scored.get(&fate).copied().unwrap_or(0)
    }

    pub(crate) fn decided(&self) -> usize {
        self.faults(Fate::Caught) + self.faults(Fate::Missed)
    }

    /// Caught faults over decided faults, from 0 to 100.
    pub(crate) fn percent(&self) -> Option<f64> {
        let decided = self.decided();
        (decided > 0 && !self.is_quick)
            .then(|| 100.0 * self.faults(Fate::Caught) as f64 / decided as f64)
    }
}

fn reasons(verdicts: &Verdicts) -> BTreeMap<Reason, usize> {
    let mut of_fault = BTreeMap::new();
    for (mutant, kill) in verdicts
        .kills()
        .iter()
        .filter(|(mutant, _)| verdicts.index.place(**mutant).part != Part::Source)
        .filter(|(mutant, _)| {
            verdicts.index.faults()[verdicts.index.fault_of(**mutant).index()].scored
        })
    {
        let reason = of_fault.entry(verdicts.index.fault_of(*mutant)).or_insert(kill.reason);
        *reason = kill.reason.min(*reason);
    }
    let mut reasons = BTreeMap::new();
    of_fault.into_values().for_each(|reason| *reasons.entry(reason).or_default() += 1);
    reasons
}
