//! Lists what an operation's successful responses offer, under every name it might be asked by.

use std::collections::VecDeque;
use std::rc::Rc;

use httpmut_carried::{Route, Turn, names};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::schema::{Branches, Schema};
use super::{Document, body_of};
use crate::api::{Kind, Operation, Output};

/// Properties read for one response, shallowest first. Where every schema refers to many others,
/// the rest are too far from the response's subject to be a good source.
const MOST_PROPERTIES: usize = 1000;

/// A value in a response.
pub(super) struct Offer {
    pub(super) output: Rc<Output>,
    pub(super) kind: Kind,
    /// The key of its own name.
    pub(super) key: Rc<str>,
    /// The keys of what it belongs to.
    pub(super) things: Rc<[String]>,
    /// The [`Schema::identity`] of what it belongs to; null for a header.
    pub(super) schema: *const Value,
    /// How many objects lie between it and the response's subject.
    pub(super) distance: usize,
}

impl Offer {
    pub(super) fn is_element(&self) -> bool {
        matches!(&*self.output, Output::Body(route) if route.0.last() == Some(&Turn::Element))
    }

    pub(super) fn is_of_same_thing(&self, other: &Self) -> bool {
        self.things == other.things || self.things.iter().any(|thing| other.things.contains(thing))
    }
}

/// Reads responses, remembering the keys of the names that it has met.
pub(super) struct Reader<'a> {
    document: &'a Document,
    /// Whether any input might ask for a value with this key.
    wanted: &'a dyn Fn(&str) -> bool,
    keys: FxHashMap<&'a str, Option<Rc<str>>>,
    things: FxHashMap<&'a str, Vec<String>>,
}

/// An object or list that is still to be read.
struct Holder<'a> {
    schema: Schema<'a>,
    route: Route,
    things: Vec<String>,
    distance: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(document: &'a Document, wanted: &'a dyn Fn(&str) -> bool) -> Self {
        Self { document, wanted, keys: FxHashMap::default(), things: FxHashMap::default() }
    }

    pub(super) fn offers(
        &mut self,
        operation: &Operation,
        definition: &'a Value,
    ) -> Result<Vec<Offer>, String> {
        let things = names::collection(&operation.path).map(names::things).unwrap_or_default();
        let mut offers = Vec::new();
        for response in successes(self.document, definition)? {
            if let Some(schema) = body_of(response).get("schema") {
                self.body(schema, &things, &mut offers)?;
            }
            for name in response["headers"].as_object().into_iter().flat_map(|all| all.keys()) {
                let header = Output::Header(name.clone());
                let (key, output) = match name.eq_ignore_ascii_case("location") {
                    true => ("id".into(), Output::Segment(Box::new(header), 0)),
                    false => (names::key(name).into(), header),
                };
                let (output, things) = (Rc::new(output), things.as_slice().into());
                offers.push(Offer {
                    output,
                    kind: Kind::Unknown,
                    key,
                    things,
                    schema: std::ptr::null(),
                    distance: 0,
                });
            }
        }
        Ok(offers)
    }

    fn body(
        &mut self,
        root: &'a Value,
        things: &[String],
        offers: &mut Vec<Offer>,
    ) -> Result<(), String> {
        let schema = Schema::new(self.document, &[root], Branches::All)?;
        let root = Holder { schema, route: Route::default(), things: things.to_vec(), distance: 0 };
        let mut queue = VecDeque::from([root]);
        let mut seen = FxHashSet::default();
        let mut read = 0;
        while let Some(Holder { schema, route, mut things, distance }) = queue.pop_front() {
            let name = route.keys().next_back().map(str::to_owned);
            if read > MOST_PROPERTIES || !seen.insert((schema.identity(), name)) {
                continue;
            }
            for name in &schema.names {
                things.extend_from_slice(self.things_of(name));
            }
            if schema.kind() == Kind::List {
                let schema = Schema::new(self.document, &schema.items(), Branches::All)?;
                queue.push_front(Holder {
                    schema,
                    route: route.then(Turn::Element),
                    things,
                    distance,
                });
                continue;
            }
            let shared: Rc<[String]> = things.into();
            let (identity, properties) = (schema.identity(), schema.properties());
            // `{"total": 2, "pets": [...]}` is about the pets.
            let wraps = distance == 0 && properties.iter().all(|(name, _)| *name != "id");
            for (name, declarations) in properties {
                read += 1;
                let schema = Schema::new(self.document, &declarations, Branches::All)?;
                let kind = schema.kind();
                let to_child = || route.then(Turn::Key(name.to_owned()));
                if let Some(key) = self.key_of(name).filter(|_| !schema.is("writeOnly")) {
                    let element = Schema::new(self.document, &schema.items(), Branches::All)?;
                    let (route, kind) = match kind {
                        Kind::List => (to_child().then(Turn::Element), element.kind()),
                        _ => (to_child(), kind),
                    };
                    let (output, things) = (Rc::new(Output::Body(route)), shared.clone());
                    offers.push(Offer { output, kind, key, things, schema: identity, distance });
                }
                if matches!(kind, Kind::List | Kind::Object) {
                    let own = self.things_of(name);
                    let envelope = own.first().is_some_and(|key| names::is_envelope(key));
                    let things = if envelope { shared.to_vec() } else { own.to_vec() };
                    let subject = wraps && things.iter().any(|thing| shared.contains(thing));
                    let distance = distance + usize::from(!subject);
                    queue.push_back(Holder { schema, route: to_child(), things, distance });
                }
            }
        }
        Ok(())
    }

    fn key_of(&mut self, name: &'a str) -> Option<Rc<str>> {
        let key = || Some(names::key(name)).filter(|key| (self.wanted)(key)).map(Rc::from);
        self.keys.entry(name).or_insert_with(key).clone()
    }

    fn things_of(&mut self, name: &'a str) -> &[String] {
        self.things.entry(name).or_insert_with(|| names::things(name))
    }
}

/// The 2xx responses, or else the default one.
pub(super) fn successes<'a>(
    document: &'a Document,
    definition: &'a Value,
) -> Result<Vec<&'a Value>, String> {
    let all = || definition["responses"].as_object().into_iter().flatten();
    let wanted = if all().any(|(status, _)| status.starts_with('2')) { "2" } else { "default" };
    all()
        .filter(|(status, _)| status.starts_with(wanted))
        .map(|(_, r)| document.resolve(r))
        .collect()
}
