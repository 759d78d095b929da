//! How well the tests check each field. Where no tracer has seen the client, the uses are the fields in
//! which the tests notice some change.

use rustc_hash::FxHashMap;

use super::line::LineTraits;
use super::mistakes::{Mistake, MistakeFinder};
use super::state::{Gap, Use, UseState};
use crate::model::index::FieldNo;
use crate::model::score::{Fate, Score};
use crate::model::verdict::{Reason, Status};
use crate::model::verdicts::Verdicts;
use crate::mutation::{Kind, Part, RecordingTarget};

/// What became of the faults of each field, by the field's number.
pub(crate) struct FieldStates(Vec<Faults>);

#[derive(Clone, Copy, Default)]
struct Faults {
    plausible: Fate,
    others: Fate,
    /// False for an object or a null, which have no value to check.
    has_value: bool,
    /// Whether a test caught the plainest other value of a list or a string. That checks a field which
    /// no plausible operator applies to: a list of one element, or an empty string.
    has_caught_filling: bool,
    /// Whether a test objected to a plausible value or a filling. A crash of the client checks nothing.
    has_objection: bool,
}

impl FieldStates {
    pub(crate) fn of(verdicts: &Verdicts, score: &Score) -> Self {
        let index = verdicts.index;
        let mut fields = vec![Faults::default(); index.fields().len()];
        for (fault, fate) in index.faults().iter().zip(&score.fates) {
            let field = &mut fields[fault.field.index()];
            let side = if fault.plausible { &mut field.plausible } else { &mut field.others };
            *side = (*fate).max(*side);
        }
        for mutant in index.mutants().filter(|it| verdicts.status(*it) != Status::Unreached) {
            fields[index.field_of(mutant).index()].has_value |=
                !matches!(index.place(mutant).kind, Kind::Null | Kind::Object);
        }
        for (mutant, kill) in verdicts.kills() {
            let (target, own) = index.locate(*mutant);
            let is_filling = |recording: &RecordingTarget| match index.place(*mutant).kind {
                // A decoder refuses any element of another type, which is all that an empty list can get.
                Kind::Array
                    if recording.is_blank(own.place) && kill.reason != Reason::Assertion =>
                {
                    false
                }
                Kind::Array | Kind::String => recording.tests_value(own),
                _ => false,
            };
            let (field, is_filling) = (
                &mut fields[index.field_of(*mutant).index()],
                target.as_recording().is_some_and(is_filling),
            );
            let is_plausible = index.faults()[index.fault_of(*mutant).index()].plausible;
            field.has_caught_filling |= is_filling;
            field.has_objection |= (is_filling || is_plausible) && kill.has_objection();
        }
        Self(fields)
    }

    /// None if no test meets the field, or if the code needs it and it has no value to check.
    pub(crate) fn state(&self, field: FieldNo) -> Option<UseState> {
        let faults = self.0[field.index()];
        match (faults.plausible, faults.others) {
            (Fate::Caught, _) => Some(UseState::Checked),
            (Fate::Outside, _) if faults.has_caught_filling => Some(UseState::Checked),
            (Fate::Undecided, _) | (_, Fate::Undecided) => Some(UseState::Undecided),
            (Fate::Outside, Fate::Outside) => None,
            (_, Fate::Caught) => faults.has_value.then_some(UseState::Unchecked),
            _ => Some(UseState::Ignored),
        }
    }

    /// Whether the tests catch some change in the field, other than a plausible value.
    pub(crate) fn is_needed(&self, field: FieldNo) -> bool {
        self.0[field.index()].others == Fate::Caught
    }

    /// The fields that are checked, unchecked or ignored.
    pub(crate) fn decided(&self) -> impl Iterator<Item = (FieldNo, UseState)> {
        let fields = (0..self.0.len()).map(FieldNo::new);
        let states = fields.filter_map(|field| Some((field, self.state(field)?)));
        states.filter(|(_, state)| *state != UseState::Undecided)
    }

    pub(crate) fn in_state(&self, wanted: UseState) -> impl Iterator<Item = FieldNo> {
        self.decided().filter(move |(_, state)| *state == wanted).map(|(field, _)| field)
    }

    /// The field's state, if it counts as a use. An unchecked one needs a wrong value that passed.
    fn state_as_use(&self, field: FieldNo) -> Option<UseState> {
        let faults = self.0[field.index()];
        match self.state(field)? {
            UseState::Ignored => None,
            UseState::Unchecked if faults.plausible != Fate::Missed => None,
            UseState::Checked if !faults.has_objection => Some(UseState::Unchecked),
            state => Some(state),
        }
    }
}

/// The status as one use of the whole client. It is checked once a test that is given an error objects
/// to a success in its place. None if the tests notice no change of any status.
fn status(verdicts: &Verdicts, states: &FieldStates) -> Option<Use> {
    let (index, readers) = (verdicts.index, verdicts.readers());
    let mut used = Use::new(None, Part::Status, None);
    let (mut has_objection, mut is_open) = (false, false);
    for mutant in index.mutants().filter(|mutant| index.place(*mutant).part == Part::Status) {
        let field = index.field_of(mutant);
        if states.state_as_use(field).is_some() {
            used.fields.insert(field);
            used.tests.extend(
                readers.get(&index.target_of(mutant)).copied().unwrap_or_default().to_vec(),
            );
        }
        if index.turns_error_into_success(mutant) {
            has_objection |= verdicts.kills().get(&mutant).is_some_and(|it| it.has_objection());
            is_open |= verdicts.status(mutant) == Status::Pending && !verdicts.finished;
        }
    }
    used.state = match (has_objection, is_open) {
        (true, _) => UseState::Checked,
        (false, true) => UseState::Undecided,
        (false, false) => UseState::Unchecked,
    };
    used.gap = (used.state == UseState::Unchecked).then_some(Gap::NoError);
    (!used.fields.is_empty()).then_some(used)
}

pub(super) fn uses(verdicts: &Verdicts, states: &FieldStates) -> Vec<Use> {
    let index = verdicts.index;
    let mut uses = FxHashMap::default();
    for (position, field) in index.fields().iter().enumerate() {
        let state = states.state_as_use(FieldNo::new(position));
        let (Some(state), Some(recording)) = (state, index.target(field.target).as_recording())
        else {
            continue;
        };
        let place = recording.places()[field.place as usize];
        if place.part == Part::Status {
            continue;
        }
        let key = Some(recording.key(field.place).into());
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
    let mut uses: Vec<_> =
        uses.into_values().map(with_mistakes).chain(status(verdicts, states)).collect();
    uses.sort_by_key(|used| used.fields.first().copied());
    uses
}
