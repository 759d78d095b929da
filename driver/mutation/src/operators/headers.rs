//! Operators on Content-Type and Location.

use std::ops::Range;

use encoding_rs::Encoding;
use rand::RngExt;

use super::{BuiltIn, Change, Effect, Part, Random, Site, draw};

pub(super) const OPERATORS: &[BuiltIn] = &[
    BuiltIn::new("CTC", Part::Header, has_media_type, other_media_type)
        .header_piece("mediaType")
        .tests_value(),
    BuiltIn::new("CTD", Part::Header, has_media_type, no_media_type).header_piece("mediaType"),
    BuiltIn::new("CPC", Part::Header, has_media_type, other_charset).header_piece("charset"),
    BuiltIn::new(
        "CPD",
        Part::Header,
        |site| has_media_type(site) && charset(&site.header().value).is_some(),
        no_charset,
    )
    .header_piece("charset"),
    BuiltIn::new("LHC", Part::Header, |site| site.header().is("location"), longer_location)
        .effect(Effect::OtherValue)
        .tests_value(),
    BuiltIn::new(
        "LHD",
        Part::Header,
        |site| site.header().is("location") && site.header().is_removable(),
        |_, _| Change::Header(None),
    )
    .effect(Effect::Removes),
];

const MEDIA_TYPES: &[&str] = &[
    "application/json",
    "application/xml",
    "application/octet-stream",
    "text/plain",
    "text/html",
    "text/css",
    "text/javascript",
];

fn has_media_type(site: &Site) -> bool {
    site.header().is("content-type") && !split(&site.header().value).0.is_empty()
}

/// Splits a Content-Type into the media type and the parameters, which start with their `;`.
fn split(value: &str) -> (&str, &str) {
    let (media_type, parameters) = value.split_at(value.find(';').unwrap_or(value.len()));
    (media_type.trim(), parameters)
}

/// Finds the charset in a Content-Type: the span of the whole parameter with the `;` before it,
/// and the span of the parameter's value.
fn charset(value: &str) -> Option<(Range<usize>, Range<usize>)> {
    let mut is_quoted = false;
    let mut starts = value.match_indices([';', '"']).filter_map(|(at, mark)| {
        is_quoted ^= mark == "\"";
        (mark == ";" && !is_quoted).then_some(at)
    });
    let mut start = starts.next()?;
    for end in starts.chain([value.len()]) {
        if let Some((name, label)) = value[start + 1..end].split_once('=')
            && name.trim().eq_ignore_ascii_case("charset")
        {
            return Some((start..end, end - label.len()..end));
        }
        start = end;
    }
    None
}

fn other_media_type(site: &Site, random: &mut Random) -> Change {
    let (old, parameters) = split(&site.header().value);
    let old = old.to_ascii_lowercase();
    // Clients treat application/problem+json as application/json, so the subtype must differ.
    let is_other =
        |new: &&str| new.rsplit('/').next().is_some_and(|subtype| !old.ends_with(subtype));
    Change::Header(Some(format!(
        "{}{parameters}",
        draw::until(|| draw::one_of(MEDIA_TYPES, random), is_other)
    )))
}

fn no_media_type(site: &Site, _: &mut Random) -> Change {
    Change::Header(Some(split(&site.header().value).1.trim_start_matches([';', ' ']).to_owned()))
}

fn other_charset(site: &Site, random: &mut Random) -> Change {
    let mut value = site.header().value.clone();
    let span = charset(&value).map(|(_, label)| label);
    // Without a charset, JSON is UTF-8.
    let old = span.clone().map_or("utf-8", |span| value[span].trim().trim_matches('"'));
    // Aliases, and variants in byte order, are one charset: changing between them tests nothing.
    let family = |label: &str| {
        let plain = label.replace(['-', '_'], "").to_ascii_lowercase();
        let known =
            [label, &plain].into_iter().find_map(|label| Encoding::for_label(label.as_bytes()));
        match known.filter(|_| !plain.starts_with("utf")) {
            Some(encoding) => encoding.name().replace('-', "").to_ascii_lowercase(),
            None => plain.replace("mb4", "").replace("sig", "").replace("le", "").replace("be", ""),
        }
    };
    let charsets = ["UTF-8", "UTF-16", "UTF-32", "ISO-8859-1", "US-ASCII"];
    let new = draw::until(
        || draw::one_of(&charsets, random),
        |new| !family(old).starts_with(&family(new)),
    );
    match span {
        Some(span) => value.replace_range(span, new),
        None => value = format!("{}; charset={new}", value.trim_end_matches([';', ' '])),
    }
    Change::Header(Some(value))
}

fn no_charset(site: &Site, _: &mut Random) -> Change {
    let mut value = site.header().value.clone();
    while let Some((parameter, _)) = charset(&value) {
        value.replace_range(parameter, "");
    }
    Change::Header(Some(value.trim_end().to_owned()))
}

/// A Content-Type with the same meaning: without its charset if that is UTF-8, or with that charset if it
/// has none. None if it has another charset.
pub fn with_charset_toggled(value: &str) -> Option<String> {
    let Some((parameter, label)) = charset(value) else {
        return Some(format!("{}; charset=utf-8", value.trim_end_matches([';', ' '])));
    };
    let is_utf_8 = value[label].trim_matches([' ', '"']).eq_ignore_ascii_case("utf-8");
    is_utf_8.then(|| [&value[..parameter.start], &value[parameter.end..]].concat())
}

fn longer_location(site: &Site, random: &mut Random) -> Change {
    let uri = &site.header().value;
    let (path, rest) = uri.split_at(uri.find(['?', '#']).unwrap_or(uri.len()));
    let slash = if path.ends_with('/') || path.is_empty() { "" } else { "/" };
    Change::Header(Some(format!("{path}{slash}{}{rest}", random.random_range(1..1_000_000))))
}
