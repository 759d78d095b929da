//! Finds the places in the recordings that the tracer's notes are about.
//!
//! A parsed document is known by its contents, since the recorder, a mock or the test itself may have
//! copied it on the way. A status or a header is known by its request.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::notes::{Head, Note};
use crate::model::{MutantIndex, ReadMap, TargetNo, TestName, similarity};
use crate::mutation::Part;
use crate::recording::syntax::{json, pointer, render, xml};
use crate::recording::{Exchange, Kind, Value, url};

/// A recording, and the number of a place or of an exchange in it.
pub(super) type Address = (TargetNo, u32);
/// The place that has a key or, if there is none, the most similar key.
pub(super) type Member = Result<u32, Option<String>>;

/// The objects and the lists in the recordings that the tests open, by their keys.
pub(super) struct Containers {
    by_shape: FxHashMap<u64, Vec<Address>>,
    shapes: Vec<Vec<String>>,
}

/// The properties of the value itself or, in a list, of its first element. Only an object has any.
fn first_properties(mut value: Value) -> Vec<Value> {
    while let Some(first) = value.children().next().filter(|_| value.is(Kind::Array)) {
        value = first;
    }
    if value.is(Kind::Object) { value.properties() } else { Vec::new() }
}

fn shape(properties: &[Value]) -> u64 {
    properties.iter().fold(0, |hash, property| hash.wrapping_add(xxh3_64(&property.exact_key())))
}

impl Containers {
    pub(super) fn of(index: &MutantIndex, reads: &ReadMap) -> Self {
        let (mut by_shape, mut shapes) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for target in index.recordings().filter(|target| reads.is_opened(*target)) {
            let recording = index.recording(target);
            for (_, number) in
                recording.places().iter().zip(0..).filter(|(place, _)| place.kind.is_container())
            {
                let properties = first_properties(recording.json(number));
                let alike = by_shape.entry(shape(&properties)).or_default();
                if alike.is_empty() {
                    shapes.push(properties.iter().map(|one| one.key().into_owned()).collect());
                }
                alike.push((target, number));
            }
        }
        Self { by_shape, shapes }
    }

    pub(super) fn shapes(&self) -> &[Vec<String>] {
        &self.shapes
    }

    /// Every key that any of the objects has.
    pub(super) fn keys(&self) -> BTreeSet<&str> {
        self.shapes.iter().flatten().map(String::as_str).collect()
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
        let tree = match text.trim_start_matches('\u{FEFF}').trim_start().starts_with('<') {
            true => xml::parse(text.as_bytes()).ok()?,
            false => json::parse(text.as_bytes(), json::Syntax::Loose).ok()?,
        };
        let root = tree.roots(text.as_bytes()).next()?;
        let shape = shape(&first_properties(root));
        Some(Self { kind: root.kind(), shape, meaning: root.meaning() })
    }
}

/// The places or exchanges that a note may be about, and the test that got them, if it is known.
#[derive(Clone, Default)]
pub(super) struct Found {
    pub addresses: Arc<[Address]>,
    pub test: Option<TestName>,
}

pub(super) struct Locator<'a> {
    index: &'a MutantIndex,
    reads: &'a ReadMap,
    containers: &'a Containers,
    documents: FxHashMap<Arc<str>, Document>,
    /// The documents that each test has parsed itself.
    parsed: FxHashSet<(Arc<str>, Option<TestName>)>,
    found_documents: FxHashMap<(Arc<str>, Option<TestName>), Found>,
    found_heads: FxHashMap<(Head, Option<TestName>), Found>,
    meanings: FxHashMap<Address, u64>,
    /// The places of a container's members, by key or by position.
    members: FxHashMap<Address, FxHashMap<String, u32>>,
}

/// Keeps the items that `fit`, unless none does.
fn prefer<T>(items: &mut Vec<T>, mut fit: impl FnMut(&T) -> bool) -> bool {
    let any_fits = items.iter().any(&mut fit);
    if any_fits {
        items.retain(fit);
    }
    any_fits
}

impl<'a> Locator<'a> {
    pub(super) fn new(
        index: &'a MutantIndex,
        reads: &'a ReadMap,
        containers: &'a Containers,
        notes: &[Note],
    ) -> Self {
        let documents = notes.par_iter().filter_map(|note| match note {
            Note::Document { id, text } => Some((id.clone(), Document::of(text)?)),
            _ => None,
        });
        let (found_documents, found_heads, meanings, members) = Default::default();
        let parsed = notes.iter().filter_map(|note| match note {
            Note::Parsed { reader, document, .. } => Some((document.clone(), reader.test.clone())),
            _ => None,
        });
        let (documents, parsed) = (documents.collect(), parsed.collect());
        Self {
            index,
            reads,
            containers,
            documents,
            parsed,
            found_documents,
            found_heads,
            meanings,
            members,
        }
    }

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
    pub(super) fn is_other_json(&self, id: &str) -> bool {
        self.documents.get(id).is_some_and(|it| !self.containers.by_shape.contains_key(&it.shape))
    }

    /// The places at which the document with this `id` may start.
    pub(super) fn find_document(&mut self, id: Arc<str>, test: Option<TestName>) -> Found {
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
            // So must those of a body in which the recorder fills in a placeholder, such as `<LOGIN>`.
            let has_placeholder = |(target, number): &Address| {
                let text = || render::compact(index.recording(*target).json(*number));
                targets.is_some() && regex::regex!(r"<[A-Z][A-Z_0-9]{2,}>").is_match(&text())
            };
            addresses.retain(|address| {
                let is_body = place(address).parent.is_none();
                (is_body && is_captured(address))
                    || is_equal(address)
                    || (is_body && has_placeholder(address))
            });
            addresses
        });
        // A test that parses what another test's mock serves gets no response by that.
        let is_named = key.1.as_ref().is_some_and(|test| self.reads.has_test(test));
        if test.is_none() && is_named && self.parsed.contains(&key) {
            addresses.retain(|address| !is_captured(address));
        }
        // A body with a placeholder is captured too, as it was filled in. The document is then both.
        let is_in_file = addresses.iter().any(|it| !is_captured(it) && is_equal(it));
        prefer(&mut addresses, |it| is_equal(it) || !(is_in_file || is_captured(it)));
        prefer(&mut addresses, |address| place(address).parent.is_none());
        let found = Found { addresses: addresses.into(), test };
        self.found_documents.entry(key).or_insert(found).clone()
    }

    /// The exchanges that may have this `head`.
    pub(super) fn find_head(&mut self, head: Head, test: Option<TestName>) -> Found {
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

    pub(super) fn members_of(&mut self, (target, container): Address) -> &FxHashMap<String, u32> {
        let recording = self.index.recording(target);
        let name = |member: u32| match recording.places()[member as usize].position() {
            Some(position) => position.to_string(),
            None => recording.key(member).into_owned(),
        };
        // An XML parser may put a namespace in place of the prefix, so its tracer gives bare names.
        let with_bare_name = |member: u32| {
            let (full, is_xml) = (name(member), recording.json(member).is_xml());
            let bare = full.split_once(':').filter(|_| is_xml).map(|(prefix, bare)| {
                if prefix.starts_with('@') { format!("@{bare}") } else { bare.to_owned() }
            });
            bare.into_iter().chain([full]).map(move |name| (name, member))
        };
        let members = || recording.children(container).flat_map(with_bare_name).collect();
        self.members.entry((target, container)).or_insert_with(members)
    }

    /// The place that the JSON pointer `path` leads to from `root`.
    pub(super) fn follow(&mut self, (target, root): Address, path: &str) -> Option<u32> {
        pointer::keys(path)
            .try_fold(root, |place, step| self.members_of((target, place)).get(&step).copied())
    }

    pub(super) fn member(&mut self, object: Address, key: &str) -> Member {
        let members = self.members_of(object);
        members.get(key).copied().ok_or_else(|| nearest(key, members.keys().cloned()))
    }

    /// The place of the header with this lower-case `name` or, without a name, of the status.
    pub(super) fn in_head(&self, (target, exchange): Address, name: Option<&str>) -> Member {
        let recording = self.index.recording(target);
        let (places, part) =
            (recording.places(), if name.is_some() { Part::Header } else { Part::Status });
        let first = places.partition_point(|place| place.exchange < exchange);
        let head = places[first..]
            .iter()
            .take_while(|it| it.exchange == exchange && it.part != Part::Body);
        let name = name.unwrap_or_default();
        let found = head
            .zip(first as u32..)
            .find(|(place, at)| place.part == part && recording.key(*at) == name);
        let names = recording.exchanges()[exchange as usize].headers().iter();
        let names = names.map(|header| header.name.to_ascii_lowercase());
        found.map(|(_, number)| number).ok_or_else(|| nearest(name, names))
    }
}

fn nearest(key: &str, others: impl Iterator<Item = String>) -> Option<String> {
    most_alike(others.filter(|other| other != key), |other| similarity(key, other))
}

pub(super) fn most_alike(
    keys: impl Iterator<Item = String>,
    likeness: impl Fn(&str) -> f64,
) -> Option<String> {
    keys.map(|key| (likeness(&key), key))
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
