//! Stores a command or a test's name without its secrets, and gives it back to a process that knows them.
//!
//! With `API_KEY=abc123` in the environment, `./check abc123` is stored as `./check ***(API_KEY)`. So
//! the stored text also stays the same when the key is replaced by another.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::MASK;
use super::known::{find, known};
use super::spellings::{Found, replace};

pub static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\*\*\*\((?<name>[A-Z0-9_]+)\)").expect("the pattern is valid"));

pub fn placeholder(name: impl std::fmt::Display) -> String {
    format!("{MASK}({name})")
}

/// `text` with a placeholder for each known secret.
///
/// A test's name such as `test_a.py::test_b[made-up-1]` keeps a value that is written in its own
/// file. That is in the repository, and a later process would have no other way to learn the name.
pub fn conceal(text: &str) -> Cow<'_, str> {
    let mut found = find(text.as_bytes());
    if found.is_empty() {
        return text.into();
    }
    let code = text.split_once("::").and_then(|(file, _)| std::fs::read_to_string(file).ok());
    let spelling = |one: &Found| text.get(one.span.clone());
    found.retain(|one| {
        !code.as_ref().zip(spelling(one)).is_some_and(|(code, it)| code.contains(it))
    });
    let known = known();
    let concealed =
        replace(text.as_bytes(), &found, |one| placeholder(&known.secrets[one.value].1));
    String::from_utf8_lossy(&concealed).into_owned().into()
}

/// `text` with the secret for each placeholder whose name is known.
pub fn restore(text: &str) -> Cow<'_, str> {
    PLACEHOLDER.replace_all(text, |found: &Captures| {
        let known = known();
        let secret = known.secrets.iter().find(|(_, name)| *name == found["name"]);
        secret.map_or_else(|| found[0].to_owned(), |(value, _)| value.to_string())
    })
}

/// Conceals the strings in `json`, alone or in lists, whose key `holds_text`.
pub fn conceal_json(json: &mut Value, holds_text: &dyn Fn(&str) -> bool) {
    change_strings(json, false, holds_text, conceal);
}

pub fn restore_json(json: &mut Value) {
    change_strings(json, true, &|_| true, restore);
}

fn change_strings(
    json: &mut Value,
    is_text: bool,
    holds_text: &dyn Fn(&str) -> bool,
    change: fn(&str) -> Cow<str>,
) {
    match json {
        Value::String(text) if is_text => *text = change(text).into_owned(),
        Value::Array(elements) => {
            elements
                .iter_mut()
                .for_each(|inner| change_strings(inner, is_text, holds_text, change));
        }
        Value::Object(properties) => {
            for (key, inner) in properties {
                change_strings(inner, holds_text(key), holds_text, change);
            }
        }
        _ => {}
    }
}
