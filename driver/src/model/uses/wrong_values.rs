//! Chooses the mutants to which a test must object, for a read to be checked.

use super::line::LineTraits;
use super::state::Use;
use crate::model::index::{MutantIndex, MutantNo, TargetNo};
use crate::model::lookup::{Access, Aspect, Lookup};
use crate::mutation::{Effect, Part};

/// The mutants for one of the places that `lookup` has read. `line` is the line of the use.
pub(super) fn at(
    index: &MutantIndex,
    (target, place): (TargetNo, u32),
    lookup: &Lookup,
    used: &Use,
    line: &LineTraits,
) -> Vec<MutantNo> {
    let recording = index.recording(target);
    let here = || index.mutants_at(target, place..place + 1);
    let with_effect = |effect| here().find(|mutant| index.effect(*mutant) == effect);
    if used.part == Part::Status {
        let status = recording.exchange_at(place).status().unwrap_or_default();
        // An older trace comes with no answers about one success in place of another.
        let is_handled = line.handles(status) && (status >= 300 || lookup.can_be_handed);
        return here().filter(|mutant| is_handled && index.is_other_success(*mutant)).collect();
    }
    if lookup.access == Access::Presence {
        return Vec::from_iter(with_effect(Effect::Removes));
    }
    // Another address for the next page only makes the replay fail. The end of the list is what a
    // client that ignores pages would see.
    if let Some(ends_list) = with_effect(Effect::Nulls).filter(|_| used.is_paging()) {
        return vec![ends_list];
    }
    let end = recording.places()[place as usize].end;
    let places = match lookup.aspect {
        Aspect::Whole => place..end,
        Aspect::Length => place..place + 1,
        Aspect::Elements => place + 1..end,
    };
    let mut mutants = Vec::new();
    for inner in places.filter(|inner| *inner == place || !recording.is_blank(*inner)) {
        let mut here = index.mutants_at(target, inner..inner + 1);
        let before = mutants.len();
        mutants.extend(here.clone().filter(|mutant| recording.tests_value(index.mutant(*mutant))));
        if mutants.len() == before {
            mutants.extend(here.find(|mutant| index.effect(*mutant) == Effect::OtherValue));
        }
    }
    mutants
}
