//! The assertion to suggest, in the style of the tests' runner where that is known.

use std::path::Path;

use serde_json::Value;

use crate::journal::Manifest;
use crate::language::{AssertionStyle, assertion_style};
use crate::mask::{self, MASK};
use crate::model::{TestName, Verdicts, test_file};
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

/// The style of the tests, from the first of these that shows it: the test's file, the command, the
/// files that the run has kept, and the recorder.
pub(super) fn style(
    manifest: &Manifest,
    verdicts: &Verdicts,
    recording: &RecordingTarget,
    test: Option<&TestName>,
) -> &'static AssertionStyle {
    fn extension(file: &str) -> Option<&str> {
        Path::new(file).extension()?.to_str()
    }
    let own_file = test.and_then(|test| extension(test_file(test)?));
    // The folders that a program or a test is in say nothing of its language.
    let command = manifest.tests.iter().filter_map(|word| word.rsplit('/').next());
    let kept_file = verdicts.code.keys().next().and_then(|file| extension(file));
    let recorder = recording.recording().format();
    assertion_style(own_file.into_iter().chain(command).chain(kept_file).chain([recorder]))
}

pub(super) fn assertion(style: &AssertionStyle, part: Part, telling: &Telling) -> String {
    let (Telling::Value(path, _) | Telling::Length(path, _)) = telling;
    let actual = match part {
        Part::Status => style.status.to_owned(),
        Part::Header => (style.header)(&style.string(path)),
        _ => access(style, path),
    };
    let json = match telling {
        Telling::Length(_, length) => {
            return (style.equals)(&(style.length)(&actual), &length.to_string());
        }
        Telling::Value(_, json) => json.as_str(),
    };
    let [if_true, if_false, if_null] = style.constants;
    let expected = match serde_json::from_str(json) {
        _ if json.contains(MASK) || json.len() > LONGEST_VALUE => style.variable("expected"),
        Ok(Value::Bool(flag)) => if flag { if_true } else { if_false }.to_owned(),
        Ok(Value::Null) => if_null.to_owned(),
        Ok(Value::Number(_)) => json.to_owned(),
        Ok(Value::String(text)) => style.string(&text),
        _ => style.variable("expected"),
    };
    (style.equals)(&actual, &expected)
}

/// The expression for the value at a JSON pointer.
fn access(style: &AssertionStyle, pointer: &str) -> String {
    let step = |key: String| match key.parse::<u16>() {
        Ok(index) if index.to_string() == key => (style.element)(index),
        _ => (style.member)(&key).unwrap_or_else(|| format!("[{}]", style.string(&key))),
    };
    style.variable(style.result) + &keys(pointer).map(step).collect::<String>()
}
