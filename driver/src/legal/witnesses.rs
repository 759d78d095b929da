//! What the run's own responses show of each key, across endpoints. A witness is a recorded value or object
//! which shows that the API may send something.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use itertools::Itertools;
use regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use super::shape::{Shape, is_mark};
use crate::mutation::{Change, Kind, Part, Place, Placed, RecordingTarget, Target, upwards};
use crate::recording::syntax::render::ascii;
use crate::recording::{Capture, Exchange, Origin, Value};

/// An object under one of these keys has whatever keys its owner needs.
const BAGS: &[&str] = &["embedded", "links", "meta", "metadata"];
/// What a wrapper adds to its subject is so many times shorter than the subject.
const WRAPPER_IS_SMALLER_BY: usize = 20;

/// One place in a body of JSON.
pub(super) struct Witness<'a> {
    pub recording: &'a RecordingTarget,
    pub place: u32,
    /// That of the object which has the value. A root has no keys around it.
    pub holder: Rc<Shape>,
    /// What [`Witnesses::fillings`] gives.
    fillings: OnceCell<Vec<(Kind, Shape)>>,
}

/// A key, a kind of value, and whether the value is blank. A root has the empty key.
type Entry<'a> = (Cow<'a, str>, Kind, bool);

#[derive(Default)]
pub(super) struct Witnesses<'a> {
    /// One value for each field and shape of its holder.
    values: FxHashMap<Entry<'a>, Vec<Witness<'a>>>,
    /// For each shape, one property of an object with that shape in each field.
    pub objects: Vec<Vec<Witness<'a>>>,
    /// The errors that have a body of JSON.
    pub errors: Vec<&'a Exchange>,
}

impl<'a> Witnesses<'a> {
    pub(super) fn of(targets: &'a [Target]) -> Self {
        let (mut all, mut shapes) = (Self::default(), FxHashMap::<Rc<Shape>, usize>::default());
        let (mut seen_objects, mut seen_values) = (FxHashSet::default(), FxHashSet::default());
        for recording in targets.iter().filter_map(Target::as_recording) {
            let is_typed =
                |it: &Exchange| it.own_json().is_some_and(|it| !it.framing().is_untyped());
            all.errors
                .extend(recording.exchanges().iter().filter(|it| is_error(it) && is_typed(it)));
            for (place, number) in recording.places().iter().zip(0..) {
                let exchange = recording.exchange_at(number);
                let is_holder = place.kind == Kind::Object || place.parent.is_none();
                if place.part != Part::Body
                    || !is_holder
                    || !is_typed(exchange)
                    || is_placeholder(recording, number)
                    || is_meant_to_be_malformed(exchange)
                {
                    continue;
                }
                let count = shapes.len();
                let entry = shapes.entry(Shape::of(recording.json(number)).into());
                let (holder, shape) = (Rc::clone(entry.key()), *entry.or_insert(count));
                all.objects.resize_with(shapes.len(), Vec::new);
                let witness = |place| Witness::new(recording, place, Rc::clone(&holder));
                let object = (shape, place.field, is_error(exchange));
                let values = match place.kind {
                    Kind::Object => Vec::from_iter(recording.children(number)),
                    _ => vec![number],
                };
                if place.kind == Kind::Object && seen_objects.insert(object) {
                    all.objects[shape].extend(values.first().copied().map(witness));
                }
                for value in values {
                    let (own, is_blank) =
                        (recording.places()[value as usize], recording.is_blank(value));
                    if seen_values.insert((object, own.field, own.kind, is_blank)) {
                        let entry = (recording.key(value), own.kind, is_blank);
                        all.values.entry(entry).or_default().push(witness(value));
                    }
                }
            }
        }
        all
    }

    /// The values of this `kind` under the key of `own`, in responses that say something of its response.
    pub(super) fn under_key(
        &self,
        own: &Witness<'a>,
        kind: Kind,
        is_blank: bool,
    ) -> impl Iterator<Item = &Witness<'a>> {
        let all = self.values.get(&(own.key(), kind, is_blank)).into_iter().flatten();
        all.filter(move |other| other.speaks_for(own))
    }

    /// What else stands under the key of a blank `witness`, in objects like its own.
    pub(super) fn fillings<'w>(&self, witness: &'w Witness<'a>) -> &'w [(Kind, Shape)] {
        witness.fillings.get_or_init(|| {
            let kinds = [Kind::Bool, Kind::Number, Kind::String, Kind::Array, Kind::Object];
            let filled = kinds.into_iter().flat_map(|kind| self.under_key(witness, kind, false));
            let near = filled.filter(|other| other.holder.is_like(&witness.holder));
            let shapes = near.map(|other| (other.own().kind, Shape::of(other.json())));
            shapes.unique_by(|(kind, shape)| (*kind, shape.hash_of_keys())).collect()
        })
    }
}

/// An object whose id is null stands for something that the API doesn't have, and is unlike the real ones.
fn is_placeholder(recording: &RecordingTarget, object: u32) -> bool {
    recording
        .children(object)
        .any(|it| recording.places()[it as usize].kind == Kind::Null && recording.key(it) == "id")
}

/// Tests of a parser also give it text that no API sends, and mostly say so in their names.
fn is_meant_to_be_malformed(exchange: &Exchange) -> bool {
    let says_so = |name: &str| regex!("(?i)invalid|malformed|corrupt|fail").is_match(name);
    exchange.capture().is_some_and(|Capture { origin, owner, .. }| {
        *origin == Origin::Parser && (says_so(&owner.name) || says_so(&owner.subtest))
    })
}

fn is_error(exchange: &Exchange) -> bool {
    exchange.status().is_some_and(|status| status >= 400)
}

impl<'a> Witness<'a> {
    pub(super) fn new(recording: &'a RecordingTarget, place: u32, holder: Rc<Shape>) -> Self {
        Self { recording, place, holder, fillings: OnceCell::new() }
    }

    pub(super) fn own(&self) -> &'a Place {
        &self.recording.places()[self.place as usize]
    }

    pub(super) fn json(&self) -> Value<'a> {
        self.recording.json(self.place)
    }

    pub(super) fn key(&self) -> Cow<'a, str> {
        self.recording.key(self.place)
    }

    /// The field of the object that has the value.
    pub(super) fn holder_field(&self) -> Option<u64> {
        Some(self.recording.places()[self.own().parent? as usize].field)
    }

    fn exchange(&self) -> &'a Exchange {
        self.recording.exchange_at(self.place)
    }

    /// An error says nothing of a success. Nor does the answer to a deletion, whose subject is gone.
    pub(super) fn speaks_for(&self, other: &Self) -> bool {
        let is_deletion =
            |it: &Self| it.exchange().recorded_request().is_some_and(|it| it.method == "DELETE");
        is_error(self.exchange()) == is_error(other.exchange())
            && (!is_deletion(self) || is_deletion(other))
    }

    /// Whether the two values are in objects that play the same part: under the same key or its plural, or one at the top of
    /// its body and the other in a wrapper.
    pub(super) fn has_role_of(&self, other: &Self) -> bool {
        let keys_above = |it: &Self| {
            let places = it.recording.places();
            let named = upwards(places, it.place).skip(1).filter(|at| {
                places[*at as usize].parent.is_some() && places[*at as usize].position().is_none()
            });
            Vec::from_iter(named.map(|at| it.recording.key(at)))
        };
        let (own, theirs) = (keys_above(self), keys_above(other));
        match (own.first(), theirs.first()) {
            (Some(key), _) if BAGS.contains(&key.trim_start_matches('_')) => {
                self.holder_field() == other.holder_field()
            }
            (Some(key), Some(their_key)) => {
                key.trim_end_matches('s') == their_key.trim_end_matches('s')
            }
            _ => own.len().max(theirs.len()) <= 1,
        }
    }

    /// Whether the object of `lacking`, which lacks this value, is of another kind for that reason. So it is if this value
    /// names the kind or is the subject, and if this value is a list in whose place the object has another list.
    pub(super) fn sets_apart(&self, lacking: &Self) -> bool {
        let is_other_list = |it: Value| it.is(Kind::Array) && !self.holder.has(it);
        let has_other_list = |holder| lacking.recording.json(holder).children().any(is_other_list);
        is_mark(self.json())
            || self.is_subject()
            || (self.own().kind == Kind::Array && lacking.own().parent.is_some_and(has_other_list))
    }

    /// Whether the value is the object that its response or its element is about, such as `domain` in the answer
    /// to `GET /domains/7`. Then the object around it is only a wrapper.
    pub(super) fn is_subject(&self) -> bool {
        let (own, key) = (self.own(), self.key());
        let Some(holder) = own.parent.filter(|_| own.kind == Kind::Object) else { return false };
        let mut segments = self.exchange().endpoint().rsplit('/').take(2);
        let is_named = self.recording.places()[holder as usize].parent.is_none()
            && segments.any(|it| it.strip_suffix('s') == Some(&key));
        let size = self.json().span().len();
        is_named || self.recording.json(holder).span().len() - size < size / WRAPPER_IS_SMALLER_BY
    }

    /// The changes that give this value the surroundings of `other`: the booleans and the state beside it, which may tell
    /// a client what to expect, and its further keys, which may stand in for this one.
    pub(super) fn surroundings_of(&self, other: &Self) -> Vec<Placed> {
        let beside = |it: &Self| {
            it.own().parent.into_iter().flat_map(|holder| it.recording.children(holder))
        };
        let flag = |place: u32| {
            let (value, key) = (self.recording.json(place), self.recording.key(place));
            let is_flag = value.is(Kind::Bool)
                || (value.is(Kind::String) && matches!(&*key, "state" | "status"));
            let theirs =
                beside(other).filter(|_| is_flag).find(|it| other.recording.key(*it) == key)?;
            let theirs = other.recording.json(theirs);
            (theirs.raw() != value.raw()).then(|| (place, Change::Replace(ascii(theirs))))
        };
        let own_keys = FxHashSet::from_iter(beside(self).map(|it| self.recording.key(it)));
        let member = |it: u32| {
            [
                json!(other.recording.key(it)).to_string().as_bytes(),
                b":",
                &ascii(other.recording.json(it)),
            ]
            .concat()
        };
        let members = Vec::from_iter(
            beside(other).filter(|it| !own_keys.contains(&other.recording.key(*it))).map(member),
        );
        let addition = self
            .own()
            .parent
            .filter(|_| !members.is_empty())
            .map(|holder| (holder, Change::Append(members.join(&b','))));
        beside(self).filter(|place| *place != self.place).filter_map(flag).chain(addition).collect()
    }

    /// Where a reader finds the witness, such as `GET forge.test/commits`.
    pub(super) fn origin(&self) -> String {
        let exchange = self.exchange();
        let has_request = exchange.recorded_request().is_some_and(|it| !it.method.is_empty());
        match self.recording.recording().owner().filter(|_| !has_request) {
            Some(owner) => format!("a response of {}", owner.name),
            None => exchange.endpoint().to_owned(),
        }
    }
}
