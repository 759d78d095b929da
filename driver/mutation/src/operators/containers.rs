//! Operators on arrays, objects and properties.

use httpmut_recording::Value;
use rand::RngExt;

use super::{BuiltIn, Change, Effect, Part, Random, Site, draw};
use crate::Kind;

pub(super) const OPERATORS: &[BuiltIn] = &[
    BuiltIn::new("AEA", Part::Body, |site| site.is(Kind::Array), more_elements)
        .only_adds()
        .tests_value(),
    BuiltIn::new("AER", Part::Body, |site| is_longer(site, site.ranges.removed.1), fewer_elements)
        .plausible(),
    BuiltIn::new("AEE", Part::Body, has_unequal_elements, moved_element).plausible(),
    BuiltIn::new("EAS", Part::Body, |site| is_longer(site, 0), |_, _| Change::json("[]"))
        .effect(Effect::EmptiesList),
    BuiltIn::new("OPA", Part::Body, |site| site.is(Kind::Object), more_properties)
        .only_adds()
        .tests_value_if(|site| site.is_blank()),
    BuiltIn::new(
        "OPR",
        Part::Body,
        |site| site.is_property() && !site.is(Kind::Object),
        |_, _| Change::Remove,
    )
    .effect(Effect::Removes),
    BuiltIn::new(
        "OTPR",
        Part::Body,
        |site| site.is_property() && site.is(Kind::Object),
        |_, _| Change::Remove,
    )
    .effect(Effect::Removes),
];

fn is_longer(site: &Site, length: usize) -> bool {
    site.is(Kind::Array) && site.json().children().nth(length).is_some()
}

/// Appends copies of existing elements, since a client can parse those and only a check of the
/// list will fail. An empty array gets random scalars.
fn more_elements(site: &Site, random: &mut Random) -> Change {
    let added = 0..draw::count(site.ranges.added, random);
    match site.json().children().count() {
        0 => Change::Append(
            added.map(|_| draw::scalar(site.ranges, random)).collect::<Vec<_>>().join(",").into(),
        ),
        length => Change::Repeat(added.map(|_| random.random_range(0..length)).collect()),
    }
}

fn fewer_elements(site: &Site, random: &mut Random) -> Change {
    let count = draw::count(site.ranges.removed, random);
    Change::Drop(rand::seq::index::sample(random, site.json().children().count(), count).into_vec())
}

fn differ(one: Value, other: Value) -> bool {
    one.raw() != other.raw() && one.meaning() != other.meaning()
}

fn has_unequal_elements(site: &Site) -> bool {
    if !is_longer(site, 1) {
        return false;
    }
    let mut meanings = site.json().children().map(Value::meaning);
    let first = meanings.next();
    meanings.any(|meaning| Some(meaning) != first)
}

fn moved_element(site: &Site, random: &mut Random) -> Change {
    let elements: Vec<_> = site.json().children().collect();
    let (from, start) =
        (random.random_range(0..elements.len()), random.random_range(0..elements.len()));
    let to =
        (start..elements.len()).chain(0..start).find(|&to| differ(elements[from], elements[to]));
    Change::Move { from, to: to.unwrap_or(from) }
}

fn more_properties(site: &Site, random: &mut Random) -> Change {
    let mut keys: Vec<String> = Vec::new();
    for _ in 0..draw::count(site.ranges.added, random) {
        let is_new = |key: &String| !site.json().has(key) && !keys.contains(key);
        keys.push(draw::until(|| draw::letters(draw::LOWER, 8, random), is_new));
    }
    let properties =
        keys.iter().map(|key| format!("\"{key}\":{}", draw::scalar(site.ranges, random)));
    Change::Append(properties.collect::<Vec<_>>().join(",").into())
}
