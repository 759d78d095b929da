//! Learns the secrets among values that have names.

use base64::prelude::*;
use percent_encoding::percent_decode_str;
use regex::regex;
use serde_json::Value;

use super::names::{is_secret, is_secret_parameter, may_name_a_secret, names_the_secret_itself};
use super::ordinary::{is_ordinary, is_words};
use super::text::{PAIR, PARAMETER, PROPERTY, is_key, named_value};
use crate::secrets;

/// Learns from a variable, a header or a property.
pub(super) fn named(name: &str, value: &str) {
    let value = value.trim();
    if name.eq_ignore_ascii_case("cookie") {
        for (name, value) in value.split(';').filter_map(|cookie| cookie.split_once('=')) {
            perhaps_secret(name.trim(), value.trim().trim_matches('"'));
        }
    } else if names_the_secret_itself(name) {
        credentials(name, value);
    }
    inside(name, value);
}

/// Learns a value whose place may as well hold a setting, as in `?key=name`.
pub(super) fn perhaps_secret(name: &str, value: &str) {
    if names_the_secret_itself(name) || !is_words(value) {
        secret(name, value);
    }
}

fn secret(name: &str, value: &str) {
    if !is_ordinary(value) {
        secrets::add(name, value);
    }
}

/// Learns a value that may start with a scheme, as that of `Authorization` does.
fn credentials(name: &str, value: &str) {
    const SCHEMES: [&str; 4] = ["bearer", "basic", "token", "bot"];
    let has_scheme = |(scheme, _): &(&str, &str)| {
        name.to_ascii_lowercase().ends_with("authorization")
            || SCHEMES.iter().any(|known| known.eq_ignore_ascii_case(scheme))
    };
    let (scheme, token) = value.split_once(' ').filter(has_scheme).unwrap_or(("", value));
    secret(name, token.trim());
    if scheme.eq_ignore_ascii_case("basic")
        && let Ok(pair) = BASE64_STANDARD.decode(token.trim())
    {
        user_and_password(name, &String::from_utf8_lossy(&pair));
    }
}

fn user_and_password(name: &str, pair: &str) {
    let (user, password) = pair.split_once(':').unwrap_or((pair, ""));
    secret(&format!("{name}_password"), password);
    // An API key often goes as the user, with no password or a fixed one.
    if is_ordinary(password) && !is_words(user) && !user.contains('@') {
        secret(&format!("{name}_user"), user);
    }
}

/// Learns from the names inside a URL, a form, JSON, XML or any other `text`, which has this `name`.
pub(super) fn inside(name: &str, text: &str) {
    for found in regex!(r"://([^/?#\s]+)@").captures_iter(text) {
        user_and_password(name, &percent_decode_str(&found[1]).decode_utf8_lossy());
    }
    for found in PARAMETER.captures_iter(text) {
        let Some((name, value)) = url::form_urlencoded::parse(found[0].as_bytes()).next() else {
            continue;
        };
        if is_secret(&name) {
            named(&name, &value);
        } else if is_secret_parameter(&name) {
            perhaps_secret(&name, &value);
        } else if value.len() < found["value"].len() {
            inside(&name, &value);
        }
    }
    if !may_name_a_secret(text) {
        return;
    }
    if text.starts_with(['{', '['])
        && let Ok(json) = serde_json::from_str(text)
    {
        in_json(name, &json, false);
    }
    // An element of XML, and a field of a multipart form.
    let element = regex!(r"<(?<name>[[:word:]:.-]+)(?: [^<>]*)?>(?<value>[^<>]+)</");
    let part = regex!(r#"; name="(?<name>[^"]+)".*\r\n(?:.+\r\n)*?\r\n(?<value>[^\r\n]+)"#);
    for pattern in [&*PROPERTY, &*PAIR, element, part] {
        for (name, value) in pattern.captures_iter(text).map(|found| named_value(&found)) {
            if names_the_secret_itself(name.as_str()) && !is_key(text, value) {
                credentials(name.as_str(), value.as_str().trim());
            }
        }
    }
}

/// `is_below_secret` says that some object around `json` has a secret's name, as `credentials` does.
fn in_json(name: &str, json: &Value, is_below_secret: bool) {
    match json {
        Value::Object(properties) => {
            let is_below_secret = is_below_secret || is_secret(name);
            properties.iter().for_each(|(key, inner)| in_json(key, inner, is_below_secret));
        }
        Value::Array(elements) => {
            elements.iter().for_each(|inner| in_json(name, inner, is_below_secret))
        }
        Value::String(text) => {
            named(name, text);
            if is_below_secret && !text.contains('@') {
                perhaps_secret(name, text);
            }
        }
        Value::Number(number) => named(name, &number.to_string()),
        Value::Bool(_) | Value::Null => {}
    }
}
