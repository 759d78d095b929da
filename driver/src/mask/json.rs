//! Hides the credentials in the values of a recording, and in what its mutants make of them.

use std::borrow::Cow;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::names::{holds_name, holds_value, is_secret};
use super::text::may_hold_a_secret;
use super::{MASK, message, text};
use crate::mutation::{Kind, Mutant, RecordingTarget, Row, upwards};
use crate::{recording, secrets};

/// `json`, the value at a place of a recording, without the credentials in it.
pub(crate) fn value<'a>(target: &RecordingTarget, place: u32, json: &'a str) -> Cow<'a, str> {
    Masker::default().json(json, is_secret_place(target, place))
}

/// The row of a recording's mutant, as a report may show it.
pub(crate) fn row(target: &RecordingTarget, mutant: Mutant) -> Row {
    masked_row(target.describe(mutant), is_secret_place(target, mutant.place))
}

/// The row of a source mutant, as a report may show it.
pub(crate) fn source_row(row: Row) -> Row {
    masked_row(row, false)
}

fn masked_row(mut row: Row, is_secret: bool) -> Row {
    let raw = |json: String| RawValue::from_string(json).unwrap_or_default();
    let mut masker = Masker::default();
    if let Cow::Owned(before) = masker.json(row.before.get(), is_secret) {
        // A changed secret may no longer look like one: a string may be in capitals, and a list or
        // an object that is cut short is shown as a string.
        let (was_string, after) = (row.before.get().starts_with('"'), row.after.get());
        let may_hold_it = if was_string { after.contains('"') } else { after.starts_with('"') };
        // A number that is close to a secret one gives it away.
        let is_number = |json: &str| json.parse::<f64>().is_ok();
        let is_near_it = is_number(row.before.get()) && is_number(after.trim_matches('"'));
        if (may_hold_it || is_near_it) && after != "\"\"" {
            row.after = to_raw_value(MASK).unwrap_or_default();
        }
        row.before = raw(before);
    }
    if let Cow::Owned(after) = masker.json(row.after.get(), is_secret) {
        row.after = raw(after);
    }
    // A mutant that renames a key shows the new name, which is the secret in another style.
    let key = row.path.rsplit('/').next().unwrap_or_default();
    if row.after.get().starts_with('{') && text(key) != key {
        row.after = to_raw_value(MASK).unwrap_or_default();
    }
    for shown in row.request.iter_mut().chain([&mut row.endpoint, &mut row.path]) {
        if let Cow::Owned(masked) = text(shown) {
            *shown = masked;
        }
    }
    row
}

/// Whether the place, or one that holds it, has the name of a secret.
fn is_secret_place(target: &RecordingTarget, place: u32) -> bool {
    upwards(target.places(), place)
        .any(|place| is_secret(&target.key(place)) || is_value_of_secret_pair(target, place))
}

/// Whether a neighbour of the place gives it the name of a secret. [`Masker::hide`] applies the same
/// two rules inside a value.
fn is_value_of_secret_pair(target: &RecordingTarget, at: u32) -> bool {
    let places = target.places();
    let place = &places[at as usize];
    let Some(parent) = place.parent.map(|parent| &places[parent as usize]) else { return false };
    let exchange = &target.exchanges()[place.exchange as usize];
    let Some(body) = exchange.body() else { return false };
    let names_a_secret = |value: recording::Value| value.text().is_some_and(|name| is_name(&name));
    if parent.kind == Kind::Array {
        let previous = &places[at as usize - 1];
        let is_second = place.position().is_some_and(|position| position % 2 == 1);
        return is_second
            && previous.parent == place.parent
            && names_a_secret(body.value(previous.item));
    }
    let mut properties = body.value(parent.item).children();
    holds_value(&target.key(at))
        && properties.any(|property| holds_name(&property.key()) && names_a_secret(property))
}

/// Whether a string is the name of a secret, and not a sentence or a URL that mentions one.
fn is_name(string: &str) -> bool {
    const MOST_SPACES: usize = 2;
    string.matches(' ').count() <= MOST_SPACES && !string.contains("://") && is_secret(string)
}

#[derive(Default)]
struct Masker {
    /// The values hidden so far. A mutant may move one away from the name that marks it as secret.
    hidden: Vec<Value>,
}

impl Masker {
    fn json<'a>(&mut self, json: &'a str, is_secret: bool) -> Cow<'a, str> {
        if !is_secret && self.hidden.is_empty() && !may_hold_a_secret(json) {
            return json.into();
        }
        // What is too deep or too odd to be parsed can't be shown to be harmless.
        let Ok(mut value) = serde_json::from_str(json) else { return format!("\"{MASK}\"").into() };
        let known = std::mem::take(&mut self.hidden);
        let changed = self.hide(&mut value, is_secret, &known);
        if changed { value.to_string().into() } else { json.into() }
    }

    /// Masks the secrets in `value`, and any value among `known`. Says whether anything changed.
    fn hide(&mut self, value: &mut Value, secret: bool, known: &[Value]) -> bool {
        let mut changed = false;
        match value {
            // Headers are often kept as `[name, value]`, or as `[name, value, name, value]`.
            Value::Array(elements) => {
                for pair in elements.chunks_mut(2) {
                    let is_secret_pair = pair[0].as_str().is_some_and(is_name);
                    changed |= self.hide(&mut pair[0], secret, known);
                    if let Some(second) = pair.get_mut(1) {
                        changed |= self.hide(second, secret || is_secret_pair, known);
                    }
                }
            }
            Value::Object(properties) => {
                let is_secret_pair = properties
                    .iter()
                    .any(|(key, value)| value.as_str().is_some_and(is_name) && holds_name(key));
                for (key, mut value) in std::mem::take(properties) {
                    let secret = secret || is_secret(&key) || (is_secret_pair && holds_value(&key));
                    let shown = text(&key);
                    changed |= self.hide(&mut value, secret, known) || shown != key;
                    properties.insert(shown.into_owned(), value);
                }
            }
            Value::Null | Value::Bool(_) => {}
            Value::String(string) if string.is_empty() => {}
            _ if secret || known.contains(value) => {
                self.hidden.push(std::mem::replace(value, MASK.into()));
                changed = true;
            }
            Value::Number(number) => {
                if !secrets::find(number.to_string().as_bytes()).is_empty() {
                    (*value, changed) = (MASK.into(), true);
                }
            }
            Value::String(string) => {
                if let Cow::Owned(masked) = message(string) {
                    (*string, changed) = (masked, true);
                }
            }
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use super::Masker;

    #[test]
    fn secrets_are_found_by_key_by_pair_and_by_form() {
        let cases = [
            (r#"[{"a":1,"password":"x"}]"#, r#"[{"a":1,"password":"***"}]"#),
            (r#"{"Value":7,"Key":"apiKey"}"#, r#"{"Value":"***","Key":"apiKey"}"#),
            (r#"["Date","x","Cookie","y"]"#, r#"["Date","x","Cookie","***"]"#),
            (r#""use ghp_0123456789abcdefghij""#, r#""use ***""#),
            (r#""{\"token\": \"x\"}""#, r#""{\"token\": \"***\"}""#),
            (r#"[1.50, "a@b.test"]"#, r#"[1.50, "a@b.test"]"#),
        ];
        for (json, masked) in cases {
            assert_eq!(Masker::default().json(json, false), masked);
        }
    }
}
