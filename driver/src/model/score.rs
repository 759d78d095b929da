//! Derives the score, and each field's class, from the verdicts.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use indicatif::HumanCount;
use serde::Serialize;

use super::index::FieldNo;
use super::verdict::{Reason, Status};
use super::verdicts::Verdicts;
use crate::mutation::{Kind, Part, RecordingTarget};

/// How well the tests check a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Class {
    /// A plausible wrong value is caught.
    Pinned,
    /// The code needs the field, yet no test checks its value.
    ShapeOnly,
    Ignored,
}

impl Class {
    pub(crate) const ALL: [Self; 3] = [Self::Pinned, Self::ShapeOnly, Self::Ignored];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Pinned => "pinned",
            Self::ShapeOnly => "shape-only",
            Self::Ignored => "ignored",
        }
    }
}

/// What the verdicts of its mutants make of a fault. Where they differ, the last of these counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    /// No test meets any of the fault's mutants.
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
    /// The class of each field, by its number. A field has none if it is undecided or unreached, or if it is
    /// an object or a null that the code needs, since those have no value to check.
    pub classes: Vec<Option<Class>>,
    /// How many of the faults that count towards the score have each fate.
    scored: BTreeMap<Fate, usize>,
    /// Whether the run left the faults that no use needs, so that a score would mislead.
    is_quick: bool,
}

#[derive(Clone, Copy)]
struct Faults {
    plausible: Fate,
    others: Fate,
    has_value: bool,
    /// Whether a test caught the plainest other value of a list or a string. That pins a field which
    /// no plausible operator applies to: a list of one element, or an empty string.
    has_caught_filling: bool,
}

impl Faults {
    fn class(self) -> Option<Class> {
        match (self.plausible, self.others) {
            (Fate::Caught, _) => Some(Class::Pinned),
            (Fate::Outside, _) if self.has_caught_filling => Some(Class::Pinned),
            (Fate::Undecided, _) | (_, Fate::Undecided) | (Fate::Outside, Fate::Outside) => None,
            (_, Fate::Caught) => self.has_value.then_some(Class::ShapeOnly),
            _ => Some(Class::Ignored),
        }
    }
}

impl Score {
    pub(crate) fn of(verdicts: &Verdicts) -> Self {
        let index = verdicts.index;
        let mut counts = [0; Status::ALL.len()];
        let mut fates = vec![Fate::Outside; index.faults().len()];
        let none = Faults {
            plausible: Fate::Outside,
            others: Fate::Outside,
            has_value: false,
            has_caught_filling: false,
        };
        let mut fields = vec![none; index.fields().len()];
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
            fields[index.field_of(mutant).index()].has_value |=
                !matches!(index.place(mutant).kind, Kind::Null | Kind::Object);
        }
        for (mutant, kill) in verdicts.kills() {
            let (target, own) = index.locate(*mutant);
            // A decoder refuses any element of another type, which is all that an empty list can get.
            let is_filling = |recording: &RecordingTarget| match index.place(*mutant).kind {
                Kind::Array
                    if recording.is_blank(own.place) && kill.reason != Reason::Assertion =>
                {
                    false
                }
                Kind::Array | Kind::String => recording.tests_value(own),
                _ => false,
            };
            fields[index.field_of(*mutant).index()].has_caught_filling |=
                target.as_recording().is_some_and(is_filling);
        }
        let mut scored = BTreeMap::new();
        for (fault, fate) in index.faults().iter().zip(&fates) {
            *scored.entry(*fate).or_default() += usize::from(fault.scored);
            let field = &mut fields[fault.field.index()];
            let side = if fault.plausible { &mut field.plausible } else { &mut field.others };
            *side = (*fate).max(*side);
        }
        let classes = fields.into_iter().map(Faults::class).collect();
        let counts = Status::ALL.into_iter().zip(counts).collect();
        Self {
            counts,
            reasons: reasons(verdicts),
            fates,
            classes,
            scored,
            is_quick: index.scope.quick,
        }
    }

    /// The counts of the reasons, the commonest first, such as `22 assertion, 1 exception`.
    pub(crate) fn split(&self) -> String {
        let mut reasons: Vec<_> = self.reasons.iter().collect();
        reasons.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let part = |(reason, count): (&Reason, &usize)| {
            let name = serde_json::json!(reason);
            format!("{} {}", HumanCount(*count as u64), name.as_str().unwrap_or_default())
        };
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

    pub(crate) fn classified(&self) -> impl Iterator<Item = (FieldNo, Class)> {
        let classes = self.classes.iter().enumerate();
        classes.filter_map(|(at, class)| Some((FieldNo::new(at), (*class)?)))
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
