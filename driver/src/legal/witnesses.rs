//! What the run's own responses show of each key, across endpoints. A witness is a recorded value or object
//! which shows that the API may send something.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::mutation::{Kind, Part, Place, RecordingTarget, Target};
use crate::recording::{Exchange, Value};

/// Two objects are of one kind if the keys that both have are at least this share of all their keys.
const LEAST_OVERLAP: f64 = 0.6;
/// Objects whose strings under one of these keys differ are of different kinds.
const DISCRIMINATORS: [&str; 6] = ["type", "kind", "object", "event", "@type", "__typename"];

/// One place in a body of JSON.
#[derive(Clone, Copy)]
pub(super) struct Witness<'a> {
    pub recording: &'a RecordingTarget,
    pub place: u32,
}

pub(super) struct Witnesses<'a> {
    /// One value for each field, kind of value and set of neighbours. A root has the empty key.
    by_key: FxHashMap<Cow<'a, str>, Vec<Witness<'a>>>,
    /// One object for each field and set of keys, under each of those keys.
    by_member: FxHashMap<Cow<'a, str>, Vec<Witness<'a>>>,
    /// The errors that have a body of JSON.
    pub errors: Vec<&'a Exchange>,
}

/// A hash of the keys of the object at `place`, in any order.
pub(crate) fn shape_of(recording: &RecordingTarget, place: u32) -> u64 {
    let keys = recording.json(place).children().map(|property| xxh3_64(&property.exact_key()));
    keys.fold(0, u64::wrapping_add)
}

impl<'a> Witnesses<'a> {
    pub(super) fn of(targets: &'a [Target]) -> Self {
        let (by_key, by_member, errors) = Default::default();
        let (mut all, mut seen) = (Self { by_key, by_member, errors }, FxHashSet::default());
        for recording in targets.iter().filter_map(Target::as_recording) {
            let is_typed =
                |it: &Exchange| it.own_json().is_some_and(|it| !it.framing().is_untyped());
            all.errors
                .extend(recording.exchanges().iter().filter(|it| is_error(it) && is_typed(it)));
            for (place, number) in recording.places().iter().zip(0..) {
                let witness = Witness { recording, place: number };
                let is_holder = place.kind == Kind::Object || place.parent.is_none();
                if place.part != Part::Body || !is_holder || !is_typed(witness.exchange()) {
                    continue;
                }
                let shape =
                    (place.field, shape_of(recording, number), is_error(witness.exchange()));
                let is_new_shape = seen.insert((shape, None));
                let properties = recording.children(number).filter(|_| place.kind == Kind::Object);
                for value in properties.chain(place.parent.is_none().then_some(number)) {
                    let (own, value) =
                        (recording.places()[value as usize], Witness { recording, place: value });
                    if seen.insert((
                        shape,
                        Some((own.field, own.kind, recording.is_blank(value.place))),
                    )) {
                        all.by_key.entry(value.key()).or_default().push(value);
                    }
                    if is_new_shape && value.place != number {
                        all.by_member.entry(value.key()).or_default().push(witness);
                    }
                }
            }
        }
        all
    }

    /// The values under the key of `own`, in responses that are errors just if its own is.
    pub(super) fn under_key_of(
        &self,
        own: Witness<'a>,
    ) -> impl Iterator<Item = Witness<'a>> + Clone {
        let all = self.by_key.get(&own.key()).into_iter().flatten().copied();
        all.filter(move |other| is_error(other.exchange()) == is_error(own.exchange()))
    }

    /// The objects of the same kind as `own`.
    pub(super) fn objects_like(&self, own: Witness<'a>) -> Vec<Witness<'a>> {
        let mut lists = Vec::from_iter(own.keys().iter().filter_map(|key| self.by_member.get(key)));
        // An object that shares most of the keys has one of the rarer half.
        lists.sort_by_key(|list| list.len());
        lists.truncate(lists.len() / 2 + 1);
        let mut seen = FxHashSet::default();
        let others = lists.into_iter().flatten().copied();
        let others = others.filter(|it| seen.insert((std::ptr::from_ref(it.recording), it.place)));
        others.filter(|other| own.is_like(*other)).collect()
    }
}

fn is_error(exchange: &Exchange) -> bool {
    exchange.status().is_some_and(|status| status >= 400)
}

impl<'a> Witness<'a> {
    pub(super) fn own(self) -> &'a Place {
        &self.recording.places()[self.place as usize]
    }

    pub(super) fn json(self) -> Value<'a> {
        self.recording.json(self.place)
    }

    pub(super) fn key(self) -> Cow<'a, str> {
        self.recording.key(self.place)
    }

    pub(super) fn keys(self) -> BTreeSet<Cow<'a, str>> {
        self.json().children().map(Value::key).collect()
    }

    pub(super) fn parent(self) -> Option<Self> {
        Some(Self { place: self.own().parent?, ..self })
    }

    fn exchange(self) -> &'a Exchange {
        self.recording.exchange_at(self.place)
    }

    /// Whether two objects are of one kind.
    pub(super) fn is_like(self, other: Self) -> bool {
        let (own, others) = (self.keys(), other.keys());
        let shared = own.intersection(&others).count();
        let tells_apart = |key: &&str| {
            let [one, another] = [self, other].map(|it| it.json().get(key).and_then(Value::text));
            one.is_some() && another.is_some() && one != another
        };
        shared as f64 >= LEAST_OVERLAP * (own.len() + others.len() - shared) as f64
            && is_error(self.exchange()) == is_error(other.exchange())
            && !DISCRIMINATORS.iter().any(tells_apart)
    }

    /// Where a reader finds the witness, such as `GET forge.test/commits`.
    pub(super) fn origin(self) -> String {
        let exchange = self.exchange();
        let has_request = exchange.recorded_request().is_some_and(|it| !it.method.is_empty());
        match self.recording.recording().owner().filter(|_| !has_request) {
            Some(owner) => format!("a response of {}", owner.name),
            None => exchange.endpoint().to_owned(),
        }
    }
}
