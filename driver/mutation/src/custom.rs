//! The trait for a user's operator, and the checks that turn its answers into mutants.

use httpmut_recording::syntax::json::{self, Syntax};
use httpmut_recording::syntax::strings::{Escapes, escape};
use serde_json::Value;

use super::{Change, Effect, Kind, Part, Site};

/// A way to change a response, beside the built-in ones. The front page of the `httpmut` crate has
/// an example.
pub trait Operator: Send + Sync {
    /// The name in reports and for `--operators`: capital letters, digits and `_`.
    fn code(&self) -> &str;

    /// The value to put at `site`, or none where the operator doesn't apply.
    ///
    /// It is asked about the status, each header and each value of the body, and must give the
    /// same answer every time. An answer equal to the recorded value makes no mutant. Nor does a
    /// status outside 100 to 599, or a header that is not a string on one line.
    fn mutate(&self, site: &Site) -> Option<Value>;

    /// The kind of change that the operator makes. An operator that declares one counts in the
    /// findings and the contract as the built-in operators with that effect do.
    ///
    /// An answer of [`mutate`](Self::mutate) that lacks the declared effect makes no mutant. With
    /// [`Effect::Removes`], any answer removes the property or header, and its value is not used.
    fn effect(&self) -> Effect {
        Effect::Other
    }
}

/// The change that `operator` makes at `site`. None if its answer makes no valid mutant.
pub(super) fn change(operator: &dyn Operator, site: &Site) -> Option<Change> {
    let new = operator.mutate(site)?;
    let effect = operator.effect();
    if !has_effect(effect, site.part(), site.place.kind, &new) {
        return None;
    }
    if effect == Effect::Removes {
        return removal(site);
    }
    match site.part() {
        Part::Status => as_status(&new).filter(|&new| new != site.status()).map(Change::Status),
        Part::Header => {
            let new = as_header(&new).filter(|new| *new != site.header().value)?;
            Some(Change::Header(Some(new.to_owned())))
        }
        Part::Body => replacement(site, &new),
        Part::Source => None,
    }
}

/// Whether putting `new` in place of a value of the type `old`, in `part`, has the `effect`.
pub(super) fn has_effect(effect: Effect, part: Part, old: Kind, new: &Value) -> bool {
    let new_kind = kind_of(new);
    match effect {
        Effect::Removes => part != Part::Status,
        Effect::Nulls => part == Part::Body && new_kind == Kind::Null,
        Effect::Retypes => part == Part::Body && new_kind != old && new_kind != Kind::Null,
        Effect::EmptiesList => old == Kind::Array && new.as_array().is_some_and(Vec::is_empty),
        Effect::ErrorStatus => part == Part::Status && as_status(new).is_some_and(|new| new >= 400),
        Effect::OtherValue => {
            let is_scalar = matches!(old, Kind::Bool | Kind::Number | Kind::String);
            part != Part::Status && is_scalar && new_kind == old
        }
        Effect::Other => true,
    }
}

fn kind_of(value: &Value) -> Kind {
    match value {
        Value::Null => Kind::Null,
        Value::Bool(_) => Kind::Bool,
        Value::Number(_) => Kind::Number,
        Value::String(_) => Kind::String,
        Value::Array(_) => Kind::Array,
        Value::Object(_) => Kind::Object,
    }
}

/// The change that removes the property or header at `site`. None at any other place.
fn removal(site: &Site) -> Option<Change> {
    match site.part() {
        Part::Header if site.header().is_removable() => Some(Change::Header(None)),
        Part::Body if site.is_property() => Some(Change::Remove),
        _ => None,
    }
}

/// The change that puts `new` at `site` in a body. None if `new` equals the recorded value.
fn replacement(site: &Site, new: &Value) -> Option<Change> {
    let text = ascii_json(new);
    let tree = json::parse(&text, Syntax::Strict).ok()?;
    let (new, old) = (tree.value(&text, 0), site.json());
    // `meaning` rounds integers past 2^53, so integers are compared by their digits too.
    let is_other_integer = new.is_integer() && old.is_integer() && new.raw() != old.raw();
    let differs = is_other_integer || new.meaning() != old.meaning();
    differs.then_some(Change::Replace(text))
}

/// `value` as JSON in which every character outside ASCII is escaped.
fn ascii_json(value: &Value) -> Vec<u8> {
    let is_wide = |letter: char| !letter.is_ascii();
    let mut text = Vec::new();
    for run in value.to_string().split_inclusive(is_wide) {
        let (ascii, wide) = run.split_at(run.find(is_wide).unwrap_or(run.len()));
        text.extend_from_slice(ascii.as_bytes());
        escape(wide.as_bytes(), Escapes::Json, &mut text);
    }
    text
}

pub(super) fn as_status(value: &Value) -> Option<u16> {
    value.as_u64().filter(|status| (100..600).contains(status)).map(|status| status as u16)
}

pub(super) fn as_header(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.contains(['\r', '\n', '\0']))
}
