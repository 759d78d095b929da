//! The `drift` set: what real APIs do over time, and when they are in trouble.

use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};
use httpmut_recording::Framing;
use rand::RngExt;

use super::dates::dated;
use super::{BuiltIn, Change, Effect, Part, Random, Site, draw};
use crate::Kind;

pub(super) const OPERATORS: &[BuiltIn] = &[
    // A client may rightly retry after a 429, so this operator doesn't declare an error status.
    BuiltIn::new("R429", Part::Status, |site| site.status() != 429, |_, _| Change::Status(429)),
    BuiltIn::new(
        "UEV",
        Part::Body,
        |site| {
            site.is(Kind::String) && site.json().raw().len() <= 34 && looks_like_enum(&site.text())
        },
        unknown_enum_value,
    ),
    BuiltIn::new(
        "KCS",
        Part::Body,
        |site| restyled_key(site).is_some(),
        |site, _| Change::Rename(restyled_key(site).unwrap_or_default()),
    )
    .effect(Effect::Removes),
    BuiltIn::new(
        "NAS",
        Part::Body,
        |site| site.is(Kind::Number),
        |site, _| Change::string(site.json().raw()),
    )
    .effect(Effect::Retypes),
    BuiltIn::new("BIG", Part::Body, |site| site.json().is_integer(), big_integer),
    BuiltIn::new(
        "DFC",
        Part::Body,
        |site| site.is(Kind::String) && dated(&site.text()).is_some(),
        other_date_format,
    ),
    BuiltIn::new("ERB", Part::Body, can_be_error, |_, _| Change::json(ERROR)),
    BuiltIn::new(
        "TRB",
        Part::Body,
        |site| is_whole_body(site) && site.exchange().body().is_some_and(|body| body.can_be_text()),
        |_, _| Change::Truncate,
    ),
];

const ERROR: &str =
    r#"{"error":{"code":"internal_error","message":"The request could not be completed."}}"#;

/// One response can't show which strings are enums, so this accepts every word that is all in lower
/// case or all in upper case.
pub fn looks_like_enum(text: &str) -> bool {
    let is_all =
        |case: fn(&u8) -> bool| text.bytes().all(|byte| case(&byte) || b"_-".contains(&byte));
    text.starts_with(char::is_alphabetic)
        && (is_all(u8::is_ascii_lowercase) || is_all(u8::is_ascii_uppercase))
}

fn unknown_enum_value(site: &Site, random: &mut Random) -> Change {
    let old = site.text();
    let separator = if old.contains('-') { '-' } else { '_' };
    let word = || format!("new{separator}{}", draw::letters(draw::LOWER, 5, random));
    let new = draw::until(word, |new| !new.eq_ignore_ascii_case(&old));
    Change::string(if old.starts_with(char::is_uppercase) { new.to_uppercase() } else { new })
}

/// The property's key in another case style. None if the object already has that key.
fn restyled_key(site: &Site) -> Option<String> {
    let (key, object) = (site.key(), site.parent().filter(|_| site.is_property())?.json());
    let is_name = key.starts_with(char::is_alphabetic)
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let styles = is_name
        .then(|| [key.to_snake_case(), key.to_lower_camel_case(), key.to_upper_camel_case()])?;
    styles.into_iter().find(|new| *new != key).filter(|new| !object.has(new))
}

/// An integer above 2^53. It is odd, so that a double can't hold it exactly.
fn big_integer(site: &Site, random: &mut Random) -> Change {
    let odd = || (1_u64 << 53) + 2 * random.random_range(0..1_000_000) + 1;
    Change::json(draw::until(odd, |&new| Some(new) != site.json().number()).to_string())
}

/// Writes the same moment in another format. ISO 8601 becomes the format of HTTP and e-mail, and
/// any other format becomes ISO 8601.
fn other_date_format(site: &Site, _: &mut Random) -> Change {
    let text = site.text();
    let Some(dated) = dated(&text) else { return Change::string("") };
    let is_iso = dated.layout == "%Y-%m-%d";
    let from_email = || Some(jiff::fmt::rfc2822::parse(&text).ok()?.timestamp().to_string());
    let from_compact_iso = || {
        let local = || text.parse::<jiff::civil::DateTime>().map(|time| time.to_string());
        text.parse::<jiff::Timestamp>().map(|time| time.to_string()).or_else(|_| local()).ok()
    };
    let to_http = || {
        jiff::fmt::rfc2822::DateTimePrinter::new()
            .timestamp_to_rfc9110_string(&text.parse().ok()?)
            .ok()
    };
    let rest =
        dated.rest.strip_prefix('T').map_or(dated.rest.to_owned(), |time| format!(" {time}"));
    let layout = if is_iso { "%m/%d/%Y" } else { "%Y-%m-%d" };
    let new = if is_iso { to_http() } else { from_email().or_else(from_compact_iso) };
    Change::string(new.unwrap_or_else(|| format!("{}{rest}", dated.date.strftime(layout))))
}

fn is_whole_body(site: &Site) -> bool {
    site.is_root_container()
        && site.exchange().body().is_some_and(|body| body.framing() == Framing::Json)
}

fn can_be_error(site: &Site) -> bool {
    is_whole_body(site)
        && site.exchange().status().is_none_or(|status| (200..300).contains(&status))
        && !site.json().has("error")
}
