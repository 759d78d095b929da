//! Finds the responses that can feed each input, by name.

use httpmut_carried::{Slot, names};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::Document;
use super::narrowing::{self, Candidate};
use super::outputs::{Offer, Reader};
use super::schema::{Branches, Schema};
use crate::api::{Feed, Input, Kind, Operation};

/// An optional input that identifies nothing is linked only if so few operations offer its name
/// that the match is unlikely to be chance.
const RARE: usize = 3;

/// The properties by which a thing is given where an input has just the thing's name.
const HANDLES: [&str; 5] = ["id", "slug", "login", "name", "key"];

/// What an input asks for.
struct Ask {
    /// The key of its own name.
    own: String,
    /// Keys of offers that fit.
    keys: Vec<String>,
    /// Keys to try if no offer has those.
    otherwise: Vec<String>,
    /// Of a list, that of the elements.
    kind: Kind,
}

/// The offers that answer to each key, with their operations.
type Index<'a> = FxHashMap<&'a str, Vec<Candidate<'a>>>;

/// Adds feeds after those that the inputs have, and aliases such as `petId` for `/pets/{id}`.
pub(super) fn connect(
    document: &Document,
    definitions: &[&Value],
    operations: &mut [Operation],
) -> Result<(), String> {
    let of_operation = |operation: &Operation| {
        operation.inputs.iter().map(|input| ask(document, operation, input)).collect()
    };
    let asks: Vec<Vec<Ask>> = operations.iter().map(of_operation).collect::<Result<_, _>>()?;
    let keys: FxHashSet<&str> = (asks.iter().flatten())
        .flat_map(|ask| ask.keys.iter().chain(&ask.otherwise).chain([&ask.own]).map(String::as_str))
        .collect();
    let endings: FxHashSet<&str> =
        keys.iter().flat_map(|key| key.char_indices().map(|(at, _)| &key[at..])).collect();
    let wanted = |key: &str| endings.contains(key);
    let mut reader = Reader::new(document, &wanted);
    let mut offers = Vec::new();
    for (operation, definition) in operations.iter().zip(definitions) {
        let in_context = |cause| format!("{}: {cause}", operation.route());
        offers.push(reader.offers(operation, definition).map_err(in_context)?);
    }
    let index = index(operations, &asks, &offers, &keys);
    // A producer with few inputs keeps a sequence short, and what a POST returns surely exists.
    let costs: Vec<_> = (operations.iter())
        .map(|op| (op.method != "POST", op.inputs.iter().filter(|input| input.required).count()))
        .collect();
    let paths: Vec<_> =
        operations.iter().map(|op| op.path.trim_end_matches('/').to_owned()).collect();
    for (consumer, operation) in operations.iter_mut().enumerate() {
        let narrowed = |(input, ask): (&Input, &Ask)| {
            let own = if operation.method == "POST" { &offers[consumer][..] } else { &[] };
            let mut found = candidates(&index, input, ask, consumer, own);
            if let Some(collection) = before(operation, input) {
                narrowing::keep_to_collection(&mut found, collection, &paths);
            }
            found.sort_by_key(|&(producer, offer)| {
                // The `id` of a Pet is a surer source than the `petId` of an Order.
                let hearsay = *offer.key == ask.own && !names::is_common(&ask.own);
                (offer.distance, hearsay, offer.kind != ask.kind, costs[producer], producer)
            });
            let mut producers: FxHashSet<_> =
                input.feeds.iter().map(|feed| feed.producer).collect();
            found.retain(|(producer, _)| producers.insert(*producer));
            found
        };
        let mut found: Vec<_> =
            operation.inputs.iter().zip(&asks[consumer]).map(narrowed).collect();
        narrowing::pair_up(operation, &mut found);
        for ((input, ask), found) in operation.inputs.iter_mut().zip(&asks[consumer]).zip(found) {
            if input.required || found.len() <= RARE || names::identifies(input.slot.leaf()) {
                let feed =
                    |(producer, offer): Candidate| Feed { producer, output: offer.output.clone() };
                input.feeds.extend(found.into_iter().map(feed));
            }
            input.aliases.splice(0..0, ask.keys.iter().filter(|key| **key != ask.own).cloned());
        }
    }
    Ok(())
}

/// For a path input, the path up to it.
fn before<'a>(operation: &'a Operation, input: &Input) -> Option<&'a str> {
    let Slot::Path(name) = &input.slot else { return None };
    Some(operation.path.split(&format!("{{{name}}}")).next()?.trim_end_matches('/'))
}

fn ask(document: &Document, operation: &Operation, input: &Input) -> Result<Ask, String> {
    let mut schema = Schema::new(document, &[&input.schema], Branches::First)?;
    if input.kind == Kind::List {
        schema = Schema::new(document, &schema.items(), Branches::First)?;
    }
    let own = names::key(input.slot.leaf());
    let mut ask =
        Ask { own: own.clone(), keys: Vec::new(), otherwise: Vec::new(), kind: schema.kind() };
    // A choice among a few fixed values refers to nothing.
    if ask.kind == Kind::Boolean || schema.get("enum").or(schema.get("const")).is_some() {
        return Ok(ask);
    }
    let holder = match &input.slot {
        Slot::Body(route) => {
            route.keys().rev().skip(1).find(|key| !names::is_envelope(&names::key(key)))
        }
        _ => before(operation, input).and_then(names::collection),
    };
    let things =
        holder.or(names::collection(&operation.path)).map(names::things).unwrap_or_default();
    let in_path = matches!(input.slot, Slot::Path(_));
    if !names::is_common(&own) {
        ask.keys.push(own.clone());
        let handles = if ask.kind == Kind::Number || !in_path { &HANDLES[..1] } else { &HANDLES };
        ask.otherwise.extend(handles.iter().map(|handle| format!("{own}{handle}")));
        if own.strip_suffix("id").is_some_and(names::is_role) {
            ask.otherwise.push("userid".to_owned());
        }
        if in_path && own.ends_with("id") {
            ask.otherwise.extend(things.iter().map(|thing| format!("{thing}id")));
        }
    } else if input.required || names::identifies(&own) {
        ask.keys.extend(things.iter().map(|thing| format!("{thing}{own}")));
    }
    Ok(ask)
}

fn index<'a>(
    operations: &[Operation],
    asks: &[Vec<Ask>],
    offers: &'a [Vec<Offer>],
    wanted: &FxHashSet<&'a str>,
) -> Index<'a> {
    let mut index = Index::default();
    let mut joined = String::new();
    // What a DELETE returns is gone.
    for (producer, operation) in
        operations.iter().enumerate().filter(|(_, op)| op.method != "DELETE")
    {
        let given = given_by_path(operation, &asks[producer], operations);
        for offer in &offers[producer] {
            let mut keys = Vec::new();
            for thing in offer.things.iter().map(String::as_str).chain([""]) {
                joined.clear();
                joined.extend([thing, &offer.key]);
                keys.extend(
                    wanted.get(joined.as_str()).filter(|key| !keys.contains(*key)).copied(),
                );
            }
            if !keys.iter().any(|key| given.contains(key)) {
                keys.into_iter()
                    .for_each(|key| index.entry(key).or_default().push((producer, offer)));
            }
        }
    }
    index
}

/// The keys that an operation only repeats: `GET /pets/{petId}` is no way to learn a `petId`.
fn given_by_path<'a>(operation: &Operation, asks: &'a [Ask], all: &[Operation]) -> Vec<&'a str> {
    // Where no POST to the collection exists, a PUT is how the thing comes to be.
    let (parent, last) = operation.path.rsplit_once('/').unwrap_or_default();
    let creates = operation.method == "PUT"
        && !all.iter().any(|other| other.method == "POST" && other.path == parent);
    let repeats = |input: &Input| match &input.slot {
        Slot::Path(name) => !(creates && last.trim_matches(['{', '}']) == name),
        _ => false,
    };
    let given = operation.inputs.iter().zip(asks).filter(|(input, _)| repeats(input));
    given.flat_map(|(_, ask)| ask.keys.iter().chain(&ask.otherwise)).map(String::as_str).collect()
}

/// `created` is what the consumer returns, if it is a POST.
fn candidates<'a>(
    index: &Index<'a>,
    input: &Input,
    ask: &Ask,
    consumer: usize,
    created: &[Offer],
) -> Vec<Candidate<'a>> {
    let fits = |offer: &Offer| match (ask.kind, offer.kind) {
        (_, Kind::Boolean | Kind::List) => false,
        // One of a list of objects is seldom what an input of the list's name asks for.
        (_, Kind::Object) if input.kind != Kind::List && offer.is_element() => false,
        (Kind::Unknown, Kind::Object) => matches!(input.slot, Slot::Body(_)),
        (wanted, offered) => (wanted == Kind::Object) == (offered == Kind::Object),
    };
    let under = |keys: &[String]| -> Vec<_> {
        let offers = keys.iter().filter_map(|key| index.get(key.as_str())).flatten().copied();
        let mut found =
            offers.filter(|&(producer, offer)| producer != consumer && fits(offer)).collect();
        if !matches!(input.slot, Slot::Path(_)) {
            narrowing::drop_siblings(&mut found, &input.slot, created);
        }
        found
    };
    let mut found = under(&ask.keys);
    if found.is_empty() {
        found = under(&ask.otherwise);
        found.retain(|(_, offer)| {
            [ask.kind, Kind::Unknown].contains(&offer.kind) || offer.key.ends_with("id")
        });
    }
    // A common name is clear enough where only one kind of thing has it. Not so an `id`, which
    // may well be that of a thing that no response describes.
    let is_clear = ask.own != "id" && created.iter().all(|offer| *offer.key != ask.own);
    if found.is_empty() && input.required && !ask.keys.is_empty() && is_clear {
        found = under(std::slice::from_ref(&ask.own));
        if !found.iter().all(|(_, offer)| offer.is_of_same_thing(found[0].1)) {
            found.clear();
        }
    }
    found
}
