//! The ways in which the client could go wrong. A line that reads `author` fails with a null there in all
//! its tests or in none, so that is one topic, however many responses have an author.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reads::{Handling, Played};
use crate::legal::{Legal, Shape};
use crate::lists;
use crate::model::{AnswerKind, CodeLine, Ground, Lookup, TargetNo, Variation, Verdicts};
use crate::mutation::{Effect, Kind, Part};

/// The code that a variant puts to the test.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject<'r> {
    /// A line that reads a key. A line that doesn't name its keys builds many kinds of object, so it also has
    /// a hash of the object's keys.
    Value(&'r CodeLine, Option<&'r str>, Option<u64>),
    /// The same for a file and a function that read from an object.
    Object(&'r str, &'r str, Option<u64>),
    /// The lines that handle a response as a whole, its status if that is an error and, since they may
    /// branch on it, the request's method.
    Response(Vec<&'r CodeLine>, Option<u16>, Option<String>),
}

/// What tells a variant from the others at its place, and its ground.
pub(super) type Sort = (Variation, u64, Ground);

/// A variant that would settle a topic.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    /// The topic's number.
    pub topic: usize,
    pub place: u32,
    pub sort: Sort,
}

/// The places with one likeness have variants of the same sorts. It has the key, a hash of the keys around it,
/// a hash of the value's form and, where that matters, the field.
type Likeness = (String, u64, u64, Option<u64>);

pub(super) struct Topics<'t, 'l, 'r> {
    verdicts: &'t Verdicts<'t>,
    legal: &'t Legal<'l>,
    /// The fields in which another string has crashed the client. Only there can a word be unknown to it.
    closed_fields: FxHashSet<u64>,
    /// A string that the test objects to when it changes. The test's message shows what the client has made of it.
    pinned_strings: FxHashMap<Played, u32>,
    numbers: FxHashMap<(Subject<'r>, Variation, u64), usize>,
    sorts: FxHashMap<Likeness, Vec<Sort>>,
    names_key: FxHashMap<(&'r CodeLine, Option<&'r str>), bool>,
}

impl<'t, 'l, 'r> Topics<'t, 'l, 'r> {
    pub(super) fn new(verdicts: &'t Verdicts, legal: &'t Legal<'l>) -> Self {
        let index = verdicts.index;
        let crashes = verdicts.kills().iter().filter(|(mutant, kill)| {
            let has_crashed = kill.answer.as_ref().is_some_and(|it| it.kind == AnswerKind::Crashed);
            has_crashed && index.effect(**mutant) == Effect::OtherValue
        });
        let closed_fields = crashes.map(|(mutant, _)| index.place(*mutant).field).collect();
        let mut pinned_strings = FxHashMap::default();
        for (mutant, kill) in verdicts.kills() {
            let place = index.place(*mutant);
            if (place.part, place.kind) == (Part::Body, Kind::String)
                && index.effect(*mutant) == Effect::OtherValue
            {
                for test in kill.objectors() {
                    let played = (index.target_of(*mutant), place.exchange, Some(test.clone()));
                    pinned_strings.entry(played).or_insert(index.mutant(*mutant).place);
                }
            }
        }
        let (numbers, sorts, names_key) = Default::default();
        Self { verdicts, legal, closed_fields, pinned_strings, numbers, sorts, names_key }
    }

    pub(super) fn count(&self) -> usize {
        self.numbers.len()
    }

    /// One offer for each topic that an exchange can settle.
    pub(super) fn offers(
        &mut self,
        target: TargetNo,
        exchange: u32,
        handling: &'r Handling,
    ) -> Vec<Offer> {
        let mut offers = self.of_values(target, handling);
        offers.extend(self.of_response(target, exchange, handling));
        offers.sort_by_key(|offer| (offer.topic, offer.sort.2));
        offers.dedup_by_key(|offer| offer.topic);
        offers
    }

    fn offer(&mut self, subject: Subject<'r>, place: u32, sort: Sort) -> Offer {
        let count = self.numbers.len();
        Offer {
            topic: *self.numbers.entry((subject, sort.0, sort.1)).or_insert(count),
            place,
            sort,
        }
    }

    fn sorts_at(&self, target: TargetNo, place: u32) -> Vec<Sort> {
        let variants = self.legal.variants_at(target, place).into_iter();
        variants.map(|it| (it.variation, it.detail(), it.ground)).collect()
    }

    /// The same for a place in a body, whose holder's keys have this hash.
    fn sorts_in_body(&mut self, target: TargetNo, place: u32, keys: u64) -> Vec<Sort> {
        let recording = self.verdicts.index.recording(target);
        let (own, value) = (recording.places()[place as usize], recording.json(place));
        let is_closed = self.closed_fields.contains(&own.field);
        // Another number may well be a member too, so no mutant shows that an enum of numbers is closed.
        let may_be_closed = is_closed || own.kind == Kind::Number;
        let form = match own.kind {
            // A time has a length of its own in each form, and a `T` after its date.
            Kind::String if value.raw().get(11) == Some(&b'T') => value.raw().len() as u64,
            Kind::Object => Shape::of(value).hash_of_keys(),
            _ => u64::from(recording.is_blank(place)),
        };
        let has_own = is_closed || self.legal.has_specification();
        let likeness = (
            recording.key(place).into(),
            keys,
            form.wrapping_mul(8) + own.kind as u64,
            has_own.then_some(own.field),
        );
        // Whether a list is a page depends on its response.
        let may_be_page = own.kind == Kind::Array && lists::role(recording, place).is_some();
        if may_be_page || recording.is_left_alone(place) {
            return self.sorts_at(target, place);
        }
        if !self.sorts.contains_key(&likeness) {
            let mut sorts = self.sorts_at(target, place);
            sorts.retain(|sort| {
                may_be_closed || !matches!(sort.0, Variation::ListedWord | Variation::UnknownWord)
            });
            self.sorts.insert(likeness.clone(), sorts);
        }
        self.sorts[&likeness].clone()
    }

    fn of_values(&mut self, target: TargetNo, handling: &'r Handling) -> Vec<Offer> {
        let recording = self.verdicts.index.recording(target);
        let (places, mut offers) = (recording.places(), Vec::new());
        let (mut hashes, mut seen) = (FxHashMap::default(), FxHashSet::default());
        for (&place, lookups) in &handling.readers {
            let own = places[place as usize];
            let Some(holder) = own.parent else { continue };
            let keys = *hashes
                .entry(holder)
                .or_insert_with(|| Shape::of(recording.json(holder)).hash_of_keys());
            // The line that takes a list of strings or numbers is the last to be seen with them.
            let element = recording
                .children(place)
                .next()
                .filter(|it| own.kind == Kind::Array && !places[*it as usize].kind.is_container());
            for lookup in lookups {
                let likeness = (own.field, own.kind, recording.is_blank(place), keys);
                if !seen.insert((likeness, Arc::as_ptr(lookup))) {
                    continue;
                }
                let (at, key) = (&lookup.at, lookup.key.as_deref());
                let kind_of_object = (!self.names_key(lookup)).then_some(keys);
                for value in [place].into_iter().chain(element) {
                    for sort in self.sorts_in_body(target, value, keys) {
                        let subject = match sort.0 {
                            Variation::NewProperty | Variation::Cut => continue,
                            // A response with another type there has gone into another model.
                            Variation::OtherType
                                if lookup.member.is_some()
                                    && matches!(sort.2, Ground::Recorded | Ground::SameKey) =>
                            {
                                continue;
                            }
                            Variation::BigId => Subject::Value(at, key, None),
                            _ => Subject::Value(at, key, kind_of_object),
                        };
                        offers.push(self.offer(subject, value, sort));
                    }
                }
                let subject = Subject::Object(&at.file, &at.function, kind_of_object);
                offers.push(self.offer(
                    subject,
                    holder,
                    (Variation::NewProperty, 0, Ground::Growth),
                ));
            }
        }
        offers
    }

    fn names_key(&mut self, lookup: &'r Lookup) -> bool {
        let (at, key) = (&lookup.at, lookup.key.as_deref());
        *self
            .names_key
            .entry((at, key))
            .or_insert_with(|| self.verdicts.text_of(at).contains(key.unwrap_or_default()))
    }

    fn of_response(
        &mut self,
        target: TargetNo,
        exchange: u32,
        handling: &'r Handling,
    ) -> Vec<Offer> {
        let recording = self.verdicts.index.recording(target);
        let (places, call) = (recording.places(), &handling.call);
        let first = places.partition_point(|place| place.exchange < exchange) as u32;
        let tops =
            std::iter::successors(Some(first), |place| Some(places.get(*place as usize)?.end));
        let tops = tops.map_while(|top| {
            Some((top, places.get(top as usize).filter(|it| it.exchange == exchange)?))
        });
        // A list that is the whole body has no key, and so no lookup of its own.
        let due = tops.filter(|(_, place)| place.part == Part::Status || place.kind == Kind::Array);
        let of_status: BTreeSet<_> =
            handling.lines(Part::Status).chain(&call.request).chain(&call.status_ignored).collect();
        let error =
            recording.exchanges()[exchange as usize].status().filter(|status| *status >= 300);
        let mut offers = Vec::new();
        let pinned = self
            .pinned_strings
            .get(&(target, exchange, call.test.clone()))
            .copied()
            .filter(|_| call.raw_read.is_some());
        for place in due.map(|(place, _)| place).chain(pinned) {
            for sort in self
                .sorts_at(target, place)
                .into_iter()
                .filter(|sort| Some(place) != pinned || sort.0 == Variation::Cut)
            {
                let lines = match sort.0 {
                    Variation::Cut if call.raw_read.is_none() => continue,
                    Variation::Cut => Vec::from_iter(call.raw_read.iter().chain(&call.parse)),
                    Variation::Charset | Variation::HeaderCase => {
                        Vec::from_iter(handling.lines(Part::Header).chain(&call.request).unique())
                    }
                    Variation::NoContent => Vec::from_iter(
                        of_status
                            .iter()
                            .copied()
                            .chain(&call.parse)
                            .chain(call.entry.iter().filter(|_| sort.2 == Ground::Specified)),
                    ),
                    Variation::EmptyList | Variation::EmptyPage => {
                        Vec::from_iter(call.parse.iter().chain(&call.entry))
                    }
                    _ => Vec::from_iter(of_status.iter().copied()),
                };
                let request = recording
                    .exchange_at(place)
                    .recorded_request()
                    .filter(|_| sort.0 == Variation::EmptyError);
                let method = request.map(|it| it.method.to_string());
                offers.push(self.offer(Subject::Response(lines, error, method), place, sort));
            }
        }
        offers
    }
}
