//! The uses of a client that no tracer has seen. Each is a field in which the tests notice some change.

use rustc_hash::{FxHashMap, FxHashSet};

use super::mistakes::{LineTraits, Mistake, MistakeFinder};
use super::state::{Use, UseState};
use crate::model::index::FieldNo;
use crate::model::score::{Class, Fate, Score};
use crate::model::verdicts::Verdicts;
use crate::mutation::Part;

pub(super) fn uses(verdicts: &Verdicts, score: &Score) -> Vec<Use> {
    let index = verdicts.index;
    let mut states = vec![None; index.fields().len()];
    for (fault, _) in
        index.faults().iter().zip(&score.fates).filter(|(_, fate)| **fate == Fate::Undecided)
    {
        states[fault.field.index()] = Some(UseState::Undecided);
    }
    let missed = index
        .faults()
        .iter()
        .zip(&score.fates)
        .filter(|(fault, fate)| fault.plausible && **fate == Fate::Missed);
    let with_missed_value: FxHashSet<_> = missed.map(|(fault, _)| fault.field).collect();
    for (field, class) in score.classified() {
        states[field.index()] = match class {
            Class::Pinned => Some(UseState::Checked),
            Class::ShapeOnly => with_missed_value.contains(&field).then_some(UseState::Unchecked),
            Class::Ignored => None,
        };
    }

    let mut uses = FxHashMap::default();
    for (position, (field, state)) in index.fields().iter().zip(states).enumerate() {
        let (Some(state), Some(recording)) = (state, index.target(field.target).as_recording())
        else {
            continue;
        };
        let place = recording.places()[field.place as usize];
        let key = (place.part != Part::Status).then(|| recording.key(field.place).into());
        let fields = [FieldNo::new(position)].into();
        uses.insert(
            place.field,
            (Use { state, fields, ..Use::new(None, place.part, key) }, None::<Vec<Mistake>>),
        );
    }

    // A field is weak if one mistake gives the same at all its places, whichever of them are checked.
    let (readers, mut finder) = (verdicts.readers(), MistakeFinder::new(index));
    for target in index.recordings() {
        for (place, number) in index.target(target).places().iter().zip(0..) {
            let Some((used, common)) = uses.get_mut(&place.field) else { continue };
            used.tests.extend(readers.get(&target).copied().unwrap_or_default().iter().cloned());
            if used.state == UseState::Checked
                && common.as_ref().is_none_or(|common| !common.is_empty())
            {
                let mut mistakes = finder.at(target, number, &LineTraits::default(), false);
                mistakes.retain(|mistake| {
                    common.as_ref().is_none_or(|common| common.contains(mistake))
                });
                *common = Some(mistakes);
            }
        }
    }
    let with_mistakes = |(mut used, common): (Use, Option<Vec<Mistake>>)| {
        used.mistakes = common.unwrap_or_default();
        if !used.mistakes.is_empty() {
            used.state = UseState::Weak;
        }
        used
    };
    let mut uses: Vec<_> = uses.into_values().map(with_mistakes).collect();
    uses.sort_by_key(|used| used.fields.first().copied());
    uses
}
