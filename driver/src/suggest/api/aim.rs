//! The places in an API's responses on which an assertion would meet a goal.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::language::{Scalar, Step, last_name};
use crate::mask;
use crate::model::{DESCRIPTIVE_KEYS, MutantIndex, MutantNo, Remedy, TargetNo, Verdicts, was_sent};
use crate::mutation::{Kind, Part, RecordingTarget, upwards};
use crate::plan::Change;
use crate::recording::syntax::render;
use crate::suggest::goal::{Attempt, Goal};
use crate::suggest::visit::{Visit, attempts_of};

/// A goal is tried on so many of a test's responses, from the last.
const MOST_RESPONSES: usize = 3;
/// Where any value of a response will do, so many are tried.
const MOST_VALUES: usize = 8;
/// A list whose JSON is longer is not written out.
const LONGEST_LIST: usize = 120;
/// The fields that tell one error of a route from another, with the best first.
const TELLING_OF_ERRORS: [&str; 11] = [
    "code", "loc", "field", "param", "path", "pointer", "type", "error", "detail", "message", "msg",
];

pub(super) struct Aim<'a> {
    pub attempt: &'a Attempt,
    /// The attempt's own mutant, or one of those in its pool.
    pub mutant: MutantNo,
    pub recording: &'a RecordingTarget,
    pub place: u32,
    index: &'a MutantIndex,
    pub remedy: Remedy,
}

/// The aims of `goal` in a visit, with the best first.
pub(super) fn aims<'a>(verdicts: &'a Verdicts, goal: &'a Goal, visit: &Visit) -> Vec<Aim<'a>> {
    let (index, target) = (verdicts.index, visit.1);
    let (recording, mut aims) = (index.recording(target), Vec::new());
    let mut per_response = 1;
    for attempt in attempts_of(goal, visit) {
        let mut mutants = attempt.change.mutants().to_vec();
        if matches!(attempt.change, Change::OtherValues(_)) {
            mutants.extend(recording.other_values().filter_map(|it| index.number_of(target, it)));
            per_response = MOST_VALUES;
        }
        aims.extend(mutants.into_iter().map(|mutant| {
            let own = index.mutant(mutant);
            Aim {
                attempt,
                mutant,
                recording,
                place: own.place,
                index,
                remedy: Remedy::of(recording, own),
            }
        }));
    }
    aims.retain(|aim| verdicts.is_of_api(target, aim.place));
    aims.sort_by_cached_key(|aim| (Reverse(aim.response()), aim.blandness()));
    let by_response = aims.into_iter().chunk_by(Aim::response);
    let best = by_response.into_iter().take(MOST_RESPONSES);
    best.flat_map(|(_, own)| own.unique_by(Aim::recorded).take(per_response)).collect()
}

/// The pools in which one test gets the mutants of `aims`. A pool changes scalars of one response that all
/// differ, so that an expression's old value tells which of them it holds.
pub(super) fn pools(aims: &[Aim]) -> Vec<Vec<MutantNo>> {
    let mut pools = Vec::<Vec<&Aim>>::new();
    for aim in aims.iter().unique_by(|aim| aim.mutant) {
        let goes_with = |other: &&Aim| {
            (aim.remedy, other.remedy) == (Remedy::Value, Remedy::Value)
                && aim.response() == other.response()
                && aim
                    .recorded()
                    .zip(other.recorded())
                    .is_some_and(|(one, other)| !one.is_same(&other))
        };
        match pools.iter_mut().find(|pool| pool.iter().all(goes_with)) {
            Some(pool) => pool.push(aim),
            None => pools.push(vec![aim]),
        }
    }
    pools.iter().map(|pool| pool.iter().map(|aim| aim.mutant).sorted().collect()).collect()
}

impl Aim<'_> {
    /// The recording, and the number of the exchange in it.
    pub(super) fn response(&self) -> (TargetNo, u32) {
        (self.attempt.target, self.recording.places()[self.place as usize].exchange)
    }

    pub(super) fn is_of_error(&self) -> bool {
        self.recording.exchange_at(self.place).status().is_some_and(|status| status >= 400)
    }

    /// The status or the scalar at the place.
    pub(super) fn recorded(&self) -> Option<Scalar> {
        scalar_at(self.recording, self.place)
    }

    /// The scalar that the mutant puts at the place.
    pub(super) fn replacement(&self) -> Option<Scalar> {
        Scalar::of_json(self.recording.describe(self.index.mutant(self.mutant)).after.get())
    }

    /// Whether no field of the response that is nearer to its top, or as near and earlier, has the same scalar.
    pub(super) fn is_outermost_of_its_value(&self) -> bool {
        let (own, places) = (self.recorded(), self.recording.places());
        let root = upwards(places, self.place).last().unwrap_or(self.place);
        let equals =
            (root..places[root as usize].end).filter(|it| scalar_at(self.recording, *it) == own);
        equals.min_by_key(|it| places[*it as usize].depth) == Some(self.place)
    }

    pub(super) fn is_secret(&self) -> bool {
        self.recorded().is_some() && shown_json(self.recording, self.place).is_none()
    }

    /// Whether the list at the place, or else around it, is short and may be written out.
    pub(super) fn is_of_plain_list(&self) -> bool {
        let (recording, places) = (self.recording, self.recording.places());
        let list = upwards(places, self.place).find(|it| places[*it as usize].kind == Kind::Array);
        list.is_some_and(|list| {
            !recording.children(list).any(|element| recording.is_volatile(element))
                && shown_json(recording, list).is_some_and(|json| json.len() <= LONGEST_LIST)
        })
    }

    /// The keys of the object at the place.
    pub(super) fn keys(&self) -> Vec<String> {
        self.recording.children(self.place).map(|it| self.recording.key(it).into_owned()).collect()
    }

    /// The key of the place, or of the list that it is in. It is empty for a whole body.
    pub(super) fn name(&self) -> String {
        let places = self.recording.places();
        let named =
            upwards(places, self.place).find(|it| places[*it as usize].position().is_none());
        named.map_or(String::new(), |place| self.recording.key(place).into_owned())
    }

    /// Whether an expression ends in the place's name, however its language spells that.
    pub(super) fn is_named_by(&self, steps: &[Step]) -> bool {
        let (own, other) = (letters(&self.name()), letters(last_name(steps)));
        match (self.remedy, steps.last()) {
            (Remedy::Status, Some(Step::Call(method))) => letters(method).contains("status"),
            (Remedy::Status, _) => other.contains("status") || other == "code",
            _ => own == other,
        }
    }

    /// Whether an expression might be what was sent for the place, as `user.id` and `user_id` might for `id`.
    pub(super) fn is_akin_to(&self, steps: &[Step]) -> bool {
        let (own, other) = (letters(&self.name()), letters(last_name(steps)));
        !own.is_empty() && !other.is_empty() && (own.ends_with(&other) || other.ends_with(&own))
    }

    /// The least is the value that says most about its response, and so is best where one assertion is enough.
    fn blandness(&self) -> impl Ord + use<> {
        let (recording, name) = (self.recording, self.name());
        let place = recording.places()[self.place as usize];
        let status = recording.exchange_at(self.place).status().unwrap_or_default();
        let is_body = place.part == Part::Body;
        let repeats_status =
            is_body && recording.scalar_text(self.place) == Some(status.to_string());
        let is_error = self.is_of_error();
        let names = if is_error { &TELLING_OF_ERRORS[..] } else { DESCRIPTIVE_KEYS };
        let is_echo = !is_error && is_body && was_sent(recording, self.place);
        let rank = names.iter().position(|it| *it == name).unwrap_or(names.len());
        (!is_echo, repeats_status || recording.is_volatile(self.place), rank, place.depth)
    }
}

/// None for a header, a list or an object.
pub(super) fn scalar_at(recording: &RecordingTarget, place: u32) -> Option<Scalar> {
    let own = recording.places()[place as usize];
    match own.part {
        Part::Status => Some(Scalar::Number(recording.exchange_at(place).status()?.to_string())),
        Part::Body if !own.kind.is_container() => {
            Scalar::of_json(&render::compact(recording.json(place)))
        }
        _ => None,
    }
}

/// The value at a place of a body, unless it holds a secret.
fn shown_json(recording: &RecordingTarget, place: u32) -> Option<String> {
    let json = render::compact(recording.json(place));
    (mask::value(recording, place, &json) == json).then_some(json)
}

/// A name without its case and its separators.
fn letters(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
