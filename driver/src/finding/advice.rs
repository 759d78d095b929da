//! The assertion to suggest, in the style of the tests' runner where that is known.

use serde_json::Value;

use crate::execute::AssertionStyle;
use crate::mask::{self, MASK};
use crate::mutation::{Change, Kind, Mutant, Part, RecordingTarget, Row};
use crate::recording::syntax::pointer::keys;
use crate::recording::syntax::render;

/// A longer value is not written out in a suggestion.
const LONGEST_VALUE: usize = 200;

/// What an assertion must pin down in order to catch a mutant.
pub(super) enum Telling {
    /// The value at this JSON pointer or header, or the status, which is this masked JSON.
    Value(String, String),
    /// The length of the list at this JSON pointer.
    Length(String, usize),
}

impl Telling {
    pub(super) fn of(recording: &RecordingTarget, mutant: Mutant, row: &Row) -> Self {
        if recording.places()[mutant.place as usize].kind != Kind::Array {
            return Self::Value(row.path.clone(), row.before.get().to_owned());
        }
        let elements: Vec<_> = recording.children(mutant.place).collect();
        let Ok(Change::Move { from, to }) = recording.change(mutant) else {
            return Self::Length(row.path.clone(), elements.len());
        };
        // The element at `to` gives way to one that differs from it somewhere.
        let (mut own, mut other) = (elements[to], elements[from]);
        let differ = |(one, other): &(u32, u32)| {
            recording.json(*one).meaning() != recording.json(*other).meaning()
        };
        let is_alike = |(one, other): &(u32, u32)| recording.key(*one) == recording.key(*other);
        while let Some(pair) =
            recording.children(own).zip(recording.children(other)).filter(is_alike).find(differ)
        {
            (own, other) = pair;
        }
        let json = render::compact(recording.json(own));
        Self::Value(
            mask::text(&recording.place_path(own)).into_owned(),
            mask::value(recording, own, &json).into_owned(),
        )
    }
}

pub(super) fn assertion(style: &AssertionStyle, part: Part, telling: &Telling) -> String {
    let (Telling::Value(path, _) | Telling::Length(path, _)) = telling;
    let actual = match part {
        Part::Status => style.status.to_owned(),
        Part::Header => format!("response.headers[{}]", Value::from(&**path)),
        Part::Body | Part::Source => access(path),
    };
    let json = match telling {
        Telling::Length(_, length) => {
            return (style.equals)(&(style.length)(&actual), &length.to_string());
        }
        Telling::Value(_, json) => json.as_str(),
    };
    let expected = match json {
        "true" => style.true_literal,
        "false" => style.false_literal,
        json if json.contains(MASK) || json.len() > LONGEST_VALUE => "expected",
        json => json,
    };
    (style.equals)(&actual, expected)
}

/// A JSON pointer as subscripts.
fn access(pointer: &str) -> String {
    let subscript = |key: String| match key.parse::<u16>() {
        Ok(index) if index.to_string() == key => format!("[{index}]"),
        _ => format!("[{}]", Value::from(key)),
    };
    "result".to_owned() + &keys(pointer).map(subscript).collect::<String>()
}
