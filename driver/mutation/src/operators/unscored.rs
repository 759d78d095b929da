//! Operators that show whether the tests check what the client uses, or what an API returns. They are outside the score.

use rand::RngExt;

use super::{BuiltIn, Change, Effect, Part, Random, Site, draw, plausible};
use crate::Kind;

/// The operator for numbers that stands in for [`ANY_NUMBER`] wherever a plausible value is needed.
pub(crate) const NEARBY_NUMBER: &str = "NNR";
pub(crate) const ANY_NUMBER: &str = "NPR";
/// The operator that has an API return a word where it returned null.
pub const FILLED_NULL: &str = "NSR";
/// The operator that has an API fail as GraphQL does, with the status 200.
pub const GRAPHQL_ERROR: &str = "GQE";

pub(super) const OPERATORS: &[BuiltIn] = &[
    BuiltIn::new(NEARBY_NUMBER, Part::Body, |site| site.is(Kind::Number), nearby_number)
        .effect(Effect::OtherValue)
        .tests_value(),
    BuiltIn::new("LND", Part::Header, leads_to_next_page, no_next_page).tests_value(),
    BuiltIn::new("HVR", Part::Header, has_plain_value, |site, random| {
        Change::Header(Some(plausible::another(&site.header().value, random)))
    })
    .effect(Effect::OtherValue)
    .tests_value(),
    BuiltIn::new(
        FILLED_NULL,
        Part::Body,
        |site| site.is(Kind::Null) && site.exchange().asker().is_some(),
        |_, random| Change::string(draw::letters(draw::LOWER, 8, random)),
    ),
    BuiltIn::new(GRAPHQL_ERROR, Part::Body, is_graphql_success, |_, _| {
        Change::json(r#"{"data":null,"errors":[{"message":"Internal server error"}]}"#)
    }),
];

/// Whether `site` is the whole body with which an API answers a GraphQL operation without an error.
fn is_graphql_success(site: &Site) -> bool {
    let capture = site.exchange().capture();
    site.is_root_container()
        && capture.is_some_and(|capture| capture.asker.is_some() && capture.operation.is_some())
        && site.json().get("data").is_some_and(|data| data.is(Kind::Object))
        && !site.json().has("errors")
}

/// These headers frame the message, or have scored operators.
const LEFT_ALONE: [&str; 8] = [
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "location",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// Whether the operators here apply to the header with this lower-case name.
pub(crate) fn is_for_the_client(name: &str) -> bool {
    !LEFT_ALONE.contains(&name) && !name.starts_with(':')
}

/// Whether so many clients use the header that it has mutants even if no tracer has seen it read.
pub(crate) fn is_commonly_used(name: &str) -> bool {
    matches!(name, "link" | "retry-after" | "etag") || name.replace('-', "").contains("ratelimit")
}

/// Changes the last digit before any exponent by one, so that the sign and the size stay. A zero
/// grows, and a lone one doesn't become zero.
fn nearby_number(site: &Site, random: &mut Random) -> Change {
    let mut text = site.compact().into_bytes();
    let end = text.iter().position(|byte| byte.eq_ignore_ascii_case(&b'e')).unwrap_or(text.len());
    // Later digits are lost in a double, and a client would see no change.
    const EXACT_DIGITS: usize = 14;
    let digits: Vec<_> = (0..end).filter(|at| text[*at].is_ascii_digit()).collect();
    let zeros = digits.iter().take_while(|at| text[**at] == b'0').count();
    let Some(&last) = digits.iter().take(zeros + EXACT_DIGITS).next_back() else {
        return Change::json("1");
    };
    text[last] = match text[last] {
        digit @ (b'0' | b'1') => digit + 1,
        digit if digit == b'9' || random.random() => digit - 1,
        digit => digit + 1,
    };
    Change::json(text)
}

/// The span of the relation `next` in a `Link` header.
fn next_link(site: &Site) -> Option<std::ops::Range<usize>> {
    let next = regex::regex!(r#"(?i)>[^<]*;\s*rel\s*=\s*["']?(?:[\w-]+ +)*(next)\b"#);
    let header = Some(site.header()).filter(|header| header.is("link"))?;
    Some(next.captures(&header.value)?.get(1)?.range())
}

fn leads_to_next_page(site: &Site) -> bool {
    let (header, name) = (site.header(), site.key());
    let names_next_page =
        name.split('-').any(|word| ["next", "cursor", "continuation"].contains(&word));
    next_link(site).is_some()
        || (names_next_page && !header.value.is_empty() && !header.is_number())
}

/// Makes the page look like the last one. A link keeps its place under a relation that pages nothing.
fn no_next_page(site: &Site, _: &mut Random) -> Change {
    let Some(relation) = next_link(site) else { return Change::Header(Some(String::new())) };
    let mut value = site.header().value.clone();
    value.replace_range(relation, "related");
    Change::Header(Some(value))
}

/// Another address for the next page would only make the replay fail, whatever the tests check.
fn has_plain_value(site: &Site) -> bool {
    is_for_the_client(&site.key()) && !site.header().value.is_empty() && !leads_to_next_page(site)
}
