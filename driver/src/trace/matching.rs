//! Finds the places in the recordings that the tracer's notes are about.
//!
//! A parsed document is known by its contents, since the recorder, a mock or the test itself may have
//! copied it on the way. A status or a header is known by its request.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::Echoes;
use super::notes::{Head, Note, Reader};
use crate::model::{
    Access, CodeLine, Evidence, Lookup, MutantIndex, ReadMap, TargetNo, TestName, similarity,
};
use crate::mutation::Part;
use crate::recording::syntax::{json, pointer};
use crate::recording::{Exchange, Kind, Value, url};

/// A recording, and the number of a place or of an exchange in it.
type Address = (TargetNo, u32);

/// The objects and the lists of objects in the recordings that the tests open, by their keys.
pub(super) struct Containers {
    by_shape: FxHashMap<u64, Vec<Address>>,
    shapes: Vec<Vec<String>>,
}

/// The value itself or, in a list, its first element, if that is an object.
fn first_object(mut value: Value) -> Option<Value> {
    while value.is(Kind::Array) {
        value = value.children().next()?;
    }
    value.is(Kind::Object).then_some(value)
}

fn shape(object: Value) -> u64 {
    object
        .properties()
        .into_iter()
        .fold(0, |hash, property| hash.wrapping_add(xxh3_64(&property.exact_key())))
}

impl Containers {
    pub(super) fn of(index: &MutantIndex, reads: &ReadMap) -> Self {
        let (mut by_shape, mut shapes) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for target in index.recordings().filter(|target| reads.is_opened(*target)) {
            let recording = index.recording(target);
            for (_, number) in
                recording.places().iter().zip(0..).filter(|(place, _)| place.kind.is_container())
            {
                let Some(object) = first_object(recording.json(number)) else { continue };
                let alike = by_shape.entry(shape(object)).or_default();
                if alike.is_empty() {
                    shapes.push(
                        object.children().map(|property| property.key().into_owned()).collect(),
                    );
                }
                alike.push((target, number));
            }
        }
        Self { by_shape, shapes }
    }

    pub(super) fn shapes(&self) -> &[Vec<String>] {
        &self.shapes
    }
}

/// What tells a parsed document from others.
struct Document {
    kind: Kind,
    shape: u64,
    meaning: u64,
}

impl Document {
    fn of(text: &str) -> Option<Self> {
        let tree = json::parse(text.as_bytes(), json::Syntax::Loose).ok()?;
        let root = tree.roots(text.as_bytes()).next()?;
        Some(Self { kind: root.kind(), shape: shape(first_object(root)?), meaning: root.meaning() })
    }
}

/// The places or exchanges that a note may be about, and the test that got them, if it is known.
#[derive(Clone, Default)]
struct Found {
    addresses: Arc<[Address]>,
    test: Option<TestName>,
}

type UseKey = (CodeLine, Part, Option<Arc<str>>);

struct Matcher<'a> {
    index: &'a MutantIndex,
    reads: &'a ReadMap,
    containers: &'a Containers,
    documents: FxHashMap<String, Document>,
    found_documents: FxHashMap<(String, Option<TestName>), Found>,
    found_heads: FxHashMap<(Head, Option<TestName>), Found>,
    meanings: FxHashMap<Address, u64>,
    /// The places of a container's members, by key or by position.
    members: FxHashMap<Address, FxHashMap<String, u32>>,
    lookups: BTreeMap<(TargetNo, UseKey, Option<TestName>, Access), Lookup>,
    /// The keys that a line found in something that no recording has, and that are so not always missing.
    found_elsewhere: FxHashSet<UseKey>,
}

/// The lookups in each recording, and the echoes.
pub(super) fn match_notes(
    index: &MutantIndex,
    reads: &ReadMap,
    containers: &Containers,
    notes: Vec<Note>,
) -> (BTreeMap<TargetNo, Vec<Lookup>>, Echoes) {
    let documents = notes.iter().filter_map(|note| match note {
        Note::Document { id, text } => Some((id.clone(), Document::of(text)?)),
        _ => None,
    });
    let mut matcher = Matcher {
        index,
        reads,
        containers,
        documents: documents.collect(),
        found_documents: FxHashMap::default(),
        found_heads: FxHashMap::default(),
        meanings: FxHashMap::default(),
        members: FxHashMap::default(),
        lookups: BTreeMap::new(),
        found_elsewhere: FxHashSet::default(),
    };
    let mut echoes = BTreeSet::new();
    for note in notes {
        match note {
            Note::Document { .. } | Note::Declined { .. } => {}
            Note::Value { document, .. } if matcher.is_other_json(&document) => {}
            Note::Value { reader, how, document, pointer, key } => {
                matcher.add_value(reader, how, document, &pointer, key)
            }
            Note::Head { reader, how, key, head } => matcher.add_head(reader, how, head, key),
            Note::Echo { reader: Reader { at, test }, document } => {
                let Found { addresses, test } = matcher.find_document(document, test);
                let echo = |(target, _): &Address| {
                    (*target, Evidence::Echo { test: test.clone(), at: at.clone() })
                };
                echoes.extend(addresses.iter().map(echo));
            }
        }
    }

    let mut lookups = BTreeMap::<_, Vec<_>>::new();
    for ((target, key, _, access), mut lookup) in matcher.lookups {
        if access != Access::Missing || !matcher.found_elsewhere.contains(&key) {
            lookup.places.sort_unstable();
            lookup.places.dedup();
            lookups.entry(target).or_default().push(lookup);
        }
    }
    (lookups, echoes)
}

/// Keeps the items that `fit`, unless none does.
fn prefer<T>(items: &mut Vec<T>, mut fit: impl FnMut(&T) -> bool) -> bool {
    let any_fits = items.iter().any(&mut fit);
    if any_fits {
        items.retain(fit);
    }
    any_fits
}

impl Matcher<'_> {
    /// What `find` gives among the recordings that `test` opens, with the test. If that is nothing, what
    /// it gives among all. Asking in this order keeps the cost of a test from growing with the suite.
    fn nearest_to_test(
        reads: &ReadMap,
        test: Option<TestName>,
        mut find: impl FnMut(Option<&[TargetNo]>) -> Vec<Address>,
    ) -> (Vec<Address>, Option<TestName>) {
        let test = test.filter(|test| reads.has_test(test));
        match test.as_ref().map(|test| find(Some(&reads.within_reach_of(test)))) {
            Some(own) if !own.is_empty() => (own, test),
            _ => (find(None), None),
        }
    }

    /// Whether no recording has an object with the document's keys. Only a tracer without shapes notes it.
    fn is_other_json(&self, id: &str) -> bool {
        self.documents.get(id).is_some_and(|it| !self.containers.by_shape.contains_key(&it.shape))
    }

    fn find_document(&mut self, id: String, test: Option<TestName>) -> Found {
        let key = (id, test);
        if let Some(found) = self.found_documents.get(&key) {
            return found.clone();
        }
        let Some(document) = self.documents.get(&key.0) else { return Found::default() };
        let index = self.index;
        let place = |(target, number): &Address| index.target(*target).places()[*number as usize];
        let is_captured = |(target, _): &Address| index.target(*target).as_captured().is_some();
        let alike = self.containers.by_shape.get(&document.shape).map_or(&[][..], Vec::as_slice);
        let alike_in = |target: &TargetNo| {
            let from = alike.partition_point(|(other, _)| other < target);
            &alike[from..alike.partition_point(|(other, _)| other <= target)]
        };
        let mut is_equal = |address: &Address| {
            let meaning = || index.recording(address.0).json(address.1).meaning();
            *self.meanings.entry(*address).or_insert_with(meaning) == document.meaning
        };
        let (mut addresses, test) = Self::nearest_to_test(self.reads, key.1.clone(), |targets| {
            let mut addresses = match targets {
                Some(targets) => targets.iter().flat_map(alike_in).copied().collect(),
                None => alike.to_vec(),
            };
            addresses.retain(|address| place(address).kind == document.kind);
            // A captured response may have other values in each run, so its keys must do.
            addresses.retain(|address| {
                (is_captured(address) && place(address).parent.is_none()) || is_equal(address)
            });
            addresses
        });
        prefer(&mut addresses, is_equal);
        prefer(&mut addresses, |address| place(address).parent.is_none());
        let found = Found { addresses: addresses.into(), test };
        self.found_documents.entry(key).or_insert(found).clone()
    }

    fn find_head(&mut self, head: Head, test: Option<TestName>) -> Found {
        let key = (head, test);
        if let Some(found) = self.found_heads.get(&key) {
            return found.clone();
        }
        let (index, head) = (self.index, &key.0);
        let exchange =
            |(target, number): &Address| &index.recording(*target).exchanges()[*number as usize];
        let with_status = |target: TargetNo| {
            let count = index.target(target).as_recording().map_or(0, |it| it.exchanges().len());
            let addresses = (0..count as u32).map(move |number| (target, number));
            addresses.filter(move |address| exchange(address).status() == Some(head.status))
        };
        let reads = self.reads;
        let (mut addresses, test) =
            Self::nearest_to_test(reads, key.1.clone(), |targets| match targets {
                Some(targets) => targets.iter().copied().flat_map(with_status).collect(),
                None => index
                    .recordings()
                    .filter(|it| reads.is_opened(*it))
                    .flat_map(with_status)
                    .collect(),
            });
        let wanted = url::parts(&head.url);
        let recorded = |address: &Address| exchange(address).recorded_request();
        let has_path = |address: &Address| {
            recorded(address)
                .is_some_and(|request| url::segments(&request.url) == url::segments(&head.url))
        };
        let may_differ = |exchange: &Exchange| {
            exchange.capture().is_some() || exchange.recorded_request().is_none()
        };
        if !head.url.is_empty() && !prefer(&mut addresses, has_path) {
            addresses.retain(|address| may_differ(exchange(address)));
        }
        prefer(&mut addresses, |address| {
            recorded(address)
                .is_some_and(|request| request.method.eq_ignore_ascii_case(&head.method))
        });
        prefer(&mut addresses, |address| {
            recorded(address)
                .is_some_and(|request| is_same_query(url::parts(&request.url).query, wanted.query))
        });
        let found = Found { addresses: addresses.into(), test };
        self.found_heads.entry(key).or_insert(found).clone()
    }

    fn members_of(&mut self, (target, container): Address) -> &FxHashMap<String, u32> {
        let recording = self.index.recording(target);
        let name = |member: u32| match recording.places()[member as usize].position() {
            Some(position) => position.to_string(),
            None => recording.key(member).into_owned(),
        };
        let members =
            || recording.children(container).map(|member| (name(member), member)).collect();
        self.members.entry((target, container)).or_insert_with(members)
    }

    fn add_value(
        &mut self,
        reader: Reader,
        how: Access,
        document: String,
        path: &str,
        key: Arc<str>,
    ) {
        let Found { addresses, test } = self.find_document(document, reader.test);
        let mut reads = Vec::new();
        for &(target, root) in &*addresses {
            let object = pointer::keys(path)
                .try_fold(root, |place, step| self.members_of((target, place)).get(&step).copied());
            let Some(members) = object.map(|object| self.members_of((target, object))) else {
                continue;
            };
            reads.push((
                target,
                members.get(&*key).copied().ok_or_else(|| nearest(&key, members.keys().cloned())),
            ));
        }
        self.add((reader.at, Part::Body, Some(key)), test, how, reads);
    }

    fn add_head(&mut self, reader: Reader, how: Access, head: Head, key: Option<Arc<str>>) {
        let Found { addresses, test } = self.find_head(head, reader.test);
        let part = if key.is_some() { Part::Header } else { Part::Status };
        let name = key.as_deref().unwrap_or_default();
        let mut reads = Vec::new();
        for &(target, exchange) in &*addresses {
            let recording = self.index.recording(target);
            let places = recording.places();
            let first = places.partition_point(|place| place.exchange < exchange) as u32;
            let is_in_head = |number: &u32| {
                places
                    .get(*number as usize)
                    .is_some_and(|place| place.exchange == exchange && place.part != Part::Body)
            };
            let place = (first..).take_while(is_in_head).find(|number| {
                places[*number as usize].part == part && recording.key(*number) == name
            });
            let names = recording.exchanges()[exchange as usize]
                .headers()
                .iter()
                .map(|header| header.name.to_ascii_lowercase());
            reads.push((target, place.ok_or_else(|| nearest(name, names))));
        }
        self.add((reader.at, part, key), test, how, reads);
    }

    /// Each of `reads` has the place that has the key or, if there is none, the nearest key.
    fn add(
        &mut self,
        key: UseKey,
        test: Option<TestName>,
        access: Access,
        mut reads: Vec<(TargetNo, Result<u32, Option<String>>)>,
    ) {
        // The client or a test may have added the key, or taken it out.
        reads.retain(|(_, place)| place.is_err() == (access == Access::Missing));
        if reads.is_empty() && access != Access::Missing {
            self.found_elsewhere.insert(key.clone());
        }
        for (target, place) in reads {
            let lookup = self
                .lookups
                .entry((target, key.clone(), test.clone(), access))
                .or_insert_with(|| {
                    let (at, part, key) = key.clone();
                    Lookup {
                        at,
                        part,
                        key,
                        test: test.clone(),
                        access,
                        places: Vec::new(),
                        nearest: None,
                    }
                });
            match place {
                Ok(place) => lookup.places.push(place),
                Err(near) => {
                    let name = lookup.key.as_deref().unwrap_or_default();
                    lookup.nearest = nearest(name, lookup.nearest.take().into_iter().chain(near));
                }
            }
        }
    }
}

fn nearest(key: &str, others: impl Iterator<Item = String>) -> Option<String> {
    let scored = others.filter(|other| other != key).map(|other| (similarity(key, &other), other));
    scored
        .max_by(|one, other| one.0.total_cmp(&other.0).then_with(|| other.1.cmp(&one.1)))
        .map(|(_, key)| key)
}

/// Whether a `stored` query is that of a request. A captured recording has a mask for most values.
fn is_same_query(stored: &str, asked: &str) -> bool {
    let (stored, asked) = (stored.split('&'), asked.split('&'));
    let agree = |(stored, asked): (&str, &str)| {
        stored == asked
            || stored.strip_suffix(crate::secrets::MASK).is_some_and(|name| asked.starts_with(name))
    };
    stored.clone().count() == asked.clone().count() && stored.zip(asked).all(agree)
}
