//! Tells a recorder's file in an unknown layout from an API's body.
//!
//! Such a file would give wrong scores if it were mutated as one body. A body may well have keys such
//! as `status` and `body`, so it takes the signs of both a request and a response, or a whole response
//! with its headers at the top of the file.

use super::syntax::{Kind, Value};

const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
/// Recorders put their exchanges no deeper than this.
const DEEPEST: usize = 6;
/// A stub wraps its request and its response in no more lists and objects than this.
const WRAPPERS: usize = 3;
/// The exchanges must be at least one part in this many of the file. An API's body may quote one.
const LEAST_SHARE: usize = 4;

pub(super) fn holds_exchanges(root: Value) -> bool {
    let first = if root.is(Kind::Array) { root.children().next().unwrap_or(root) } else { root };
    let is_whole_response = has_status(first) && has_body(first) && has_key(first, is_headers);
    is_whole_response || bytes_in_exchanges(root, 0) * LEAST_SHARE >= root.span().len().max(1)
}

fn bytes_in_exchanges(value: Value, depth: usize) -> usize {
    if !value.kind().is_container() || depth > DEEPEST {
        return 0;
    }
    let inside: usize = value.children().map(|child| bytes_in_exchanges(child, depth + 1)).sum();
    if inside == 0 && is_exchange(value) { value.span().len() } else { inside }
}

/// The request and the response may be in the value itself, or in its members.
fn is_exchange(value: Value) -> bool {
    let parts = || [value].into_iter().chain(value.children());
    let is_named_response = |part: Value| {
        let name = plain_key(part);
        part.kind().is_container()
            && (name.contains("response") || ["res", "resp", "reply"].contains(&&*name))
    };
    // Elements of one list are separate things, unless they are a pair.
    let is_one_thing = value.is(Kind::Object) || value.children().count() == 2;
    let has_response = |part| (has_status(part) && has_body(part)) || is_named_response(part);
    is_one_thing && (parts().any(is_request) && parts().any(has_response) || is_stub(value))
}

/// A mock server's stub may wrap its request in conditions, and leave out its address or its body.
fn is_stub(value: Value) -> bool {
    let has_part = |names: &[&str], holds: fn(Value) -> bool| {
        has_key(value, |key, member| {
            names.contains(&key.trim_end_matches('s')) && is_within(member, holds, WRAPPERS)
        })
    };
    has_part(&["request", "predicate", "matcher"], has_method)
        && has_part(&["response"], |part| has_status(part) || has_body(part))
}

fn is_within(value: Value, holds: fn(Value) -> bool, depth: usize) -> bool {
    holds(value) || (depth > 0 && value.children().any(|child| is_within(child, holds, depth - 1)))
}

fn has_method(value: Value) -> bool {
    has_key(value, |key, member| {
        (key.contains("method") || key == "verb")
            && member.text().is_some_and(|text| is_method(&text))
    })
}

fn is_request(value: Value) -> bool {
    let starts_with_method = |text: &str| {
        text.split_once([' ', ':', '|'])
            .is_some_and(|(method, rest)| is_method(method) && rest.contains('/'))
    };
    let has_address = has_key(value, |key, _| {
        ["url", "uri", "path", "endpoint", "route", "href"].iter().any(|end| key.ends_with(end))
    });
    let name = plain_key(value);
    (has_address && (has_method(value) || name.ends_with("request") || name == "req"))
        || (value.kind().is_container()
            && (starts_with_method(&value.key()) || value.key().starts_with("http")))
        || (name.contains("req") && value.text().is_some_and(|text| starts_with_method(&text)))
}

fn is_method(text: &str) -> bool {
    METHODS.iter().any(|method| method.eq_ignore_ascii_case(text))
}

fn has_status(value: Value) -> bool {
    let is_code = |member: Value| {
        let digits = member.text().and_then(|text| text.split(' ').next()?.parse::<u16>().ok());
        digits.is_some_and(|code| (100..600).contains(&code))
    };
    has_key(value, |key, member| {
        (key.contains("status") || key.ends_with("code"))
            && (is_code(member) || (member.is(Kind::Object) && member.children().any(is_code)))
    })
}

fn has_body(value: Value) -> bool {
    let names = ["content", "data", "json", "text", "payload", "response", "result"];
    has_key(value, |key, _| key.contains("body") || names.iter().any(|name| key.ends_with(name)))
}

fn is_headers(key: &str, member: Value) -> bool {
    key.trim_end_matches('s').ends_with("header") && member.kind().is_container()
}

fn has_key(value: Value, wanted: impl Fn(&str, Value) -> bool) -> bool {
    value.is(Kind::Object) && value.children().any(|member| wanted(&plain_key(member), member))
}

/// A key without its case and its separators.
fn plain_key(member: Value) -> String {
    member
        .key()
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}
