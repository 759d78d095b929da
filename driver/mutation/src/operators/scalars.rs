//! Operators that put another value in a value's place.

use rand::RngExt;

use super::{BuiltIn, Change, Effect, Part, Random, Site, draw, plausible};
use crate::Kind;

pub(super) const OPERATORS: &[BuiltIn] = &[
    BuiltIn::new("PTC", Part::Body, |site| !site.is_root_container(), other_type)
        .effect(Effect::Retypes)
        .tests_value_if(|site| site.is(Kind::Null)),
    BuiltIn::new(
        "NPS",
        Part::Body,
        |site| !site.is_root_container() && !site.is(Kind::Null),
        |_, _| Change::json("null"),
    )
    .effect(Effect::Nulls),
    BuiltIn::new(
        "BPR",
        Part::Body,
        |site| site.is(Kind::Bool),
        |site, _| Change::json((!site.json().is_true()).to_string()),
    )
    .effect(Effect::OtherValue)
    .tests_value(),
    BuiltIn::new("NPR", Part::Body, |site| site.is(Kind::Number), other_number)
        .effect(Effect::OtherValue),
    BuiltIn::new("SPR", Part::Body, |site| site.is(Kind::String), random_string)
        .tests_value_if(|site| site.is_blank()),
    BuiltIn::new("SCA", Part::Body, |site| site.is(Kind::String), special_characters),
    BuiltIn::new("SRE", Part::Body, |site| site.is(Kind::String), boundary_string),
    BuiltIn::new(
        "PVR",
        Part::Body,
        |site| site.is(Kind::String) && has_text(site),
        plausible_string,
    )
    .effect(Effect::OtherValue)
    .tests_value(),
];

/// The special characters to insert. Some recorders expand their files as ERB or Handlebars
/// templates, so none of these can open a template tag or unbalance braces.
const SPECIAL: &[&str] = &["/", "*", ",", "´", "´*", "/*"];

fn other_type(site: &Site, random: &mut Random) -> Change {
    let kinds = [Kind::Bool, Kind::Number, Kind::String, Kind::Array, Kind::Object];
    let kind = draw::until(|| draw::one_of(&kinds, random), |&kind| !site.is(kind));
    Change::json(draw::value(kind, site.ranges, random))
}

fn other_number(site: &Site, random: &mut Random) -> Change {
    let old = site.json();
    if old.is_integer() {
        let differs = |&new: &i64| Some(new) != old.number();
        Change::json(draw::until(|| draw::integer(site.ranges, random), differs).to_string())
    } else {
        let differs = |new: &String| new.parse::<f64>().ok() != old.number();
        Change::json(draw::until(|| draw::float(site.ranges, random), differs))
    }
}

/// A JSON literal is not decoded for this, since it may be long.
fn has_text(site: &Site) -> bool {
    if site.is_untyped() { !site.is_blank() } else { site.json().raw().len() > 2 }
}

fn plausible_string(site: &Site, random: &mut Random) -> Change {
    let (templates, rest) = site.around_templates();
    let rest = if rest.is_empty() { "1".to_owned() } else { plausible::another(&rest, random) };
    Change::string(templates + &rest)
}

fn random_string(site: &Site, random: &mut Random) -> Change {
    let old = site.text();
    Change::string(draw::until(|| draw::string(site.ranges, random), |new| *new != old))
}

fn special_characters(site: &Site, random: &mut Random) -> Change {
    let (templates, mut text) = site.around_templates();
    let before = random.random_range(0..=text.chars().count());
    let at = text.char_indices().nth(before).map_or(text.len(), |(at, _)| at);
    text.insert_str(at, draw::one_of(SPECIAL, random));
    Change::string(templates + &text)
}

fn boundary_string(site: &Site, random: &mut Random) -> Change {
    let old = site.text();
    let (templates, rest) = site.around_templates();
    let (shortest, longest) = site.ranges.string_length;
    let boundary = || match random.random_range(0..5) {
        0 => String::new(),
        1 => draw::string_of(shortest, random),
        2 => draw::string_of(longest, random),
        3 => format!("{templates}{}", rest.to_lowercase()),
        _ => format!("{templates}{}", rest.to_uppercase()),
    };
    Change::string(draw::until(boundary, |new| *new != old))
}
