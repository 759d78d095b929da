//! The assertion to suggest, in the style of the tests' runner where that is known.

use std::path::Path;

use regex::regex;
use serde_json::Value;

use crate::journal::Manifest;
use crate::language::{AssertionStyle, assertion_style};
use crate::mask::{self, MASK};
use crate::model::{Call, Name, TestName, Verdicts, test_file};
use crate::mutation::{Change, Kind, Mutant, Part, RecordingTarget, Row, upwards};
use crate::recording::syntax::pointer::keys;
use crate::recording::syntax::render;

/// A longer value is not written out in a suggestion.
const LONGEST_VALUE: usize = 200;

/// What an assertion must pin down in order to catch a mutant.
pub(super) struct Telling {
    place: u32,
    /// The JSON pointer of the place, or the name of its header.
    path: String,
    expected: Expected,
}

enum Expected {
    /// This is masked JSON.
    Value(String),
    Length(usize),
}

impl Telling {
    pub(super) fn of(recording: &RecordingTarget, mutant: Mutant, row: &Row) -> Self {
        let at_mutant = |expected| Self { place: mutant.place, path: row.path.clone(), expected };
        if recording.places()[mutant.place as usize].kind != Kind::Array {
            return at_mutant(Expected::Value(row.before.get().to_owned()));
        }
        let elements: Vec<_> = recording.children(mutant.place).collect();
        let Ok(Change::Move { from, to }) = recording.change(mutant) else {
            return at_mutant(Expected::Length(elements.len()));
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
        Self {
            place: own,
            path: mask::text(&recording.place_path(own)).into_owned(),
            expected: Expected::Value(mask::value(recording, own, &json).into_owned()),
        }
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
    let command = manifest.tests.iter().filter(|word| !word.starts_with("--reset="));
    let command = command.filter_map(|word| word.rsplit('/').next());
    let kept_file = verdicts.code.keys().next().and_then(|file| extension(file));
    let recorder = recording.recording().format();
    assertion_style(own_file.into_iter().chain(command).chain(kept_file).chain([recorder]))
}

/// What the tracer saw of the recording in `test`, or in any. None if no tracer tells the names that a test has.
pub(super) fn calls<'v>(
    style: &AssertionStyle,
    verdicts: &'v Verdicts,
    recording: &RecordingTarget,
    test: Option<&TestName>,
) -> Option<Vec<&'v Call>> {
    let is_wanted = |(target, call): &(_, &Call)| {
        std::ptr::eq(verdicts.index.recording(*target), recording)
            && test.zip(call.test.as_ref()).is_none_or(|(test, own)| test == own)
    };
    let is_traced = style.has_traced_names && verdicts.calls().next().is_some();
    is_traced.then(|| verdicts.calls().filter(is_wanted).map(|(_, call)| call).collect())
}

/// If there are `calls`, the assertion has only names that the tracer saw in those.
pub(super) fn assertion(
    style: &AssertionStyle,
    (verdicts, recording): (&Verdicts, &RecordingTarget),
    calls: Option<&[&Call]>,
    Telling { place, path, expected }: &Telling,
) -> String {
    let part = recording.places()[*place as usize].part;
    let (actual, is_converted) =
        match (part, calls.and_then(|calls| seen_name(style, recording, calls, *place))) {
            (_, Some(seen)) => seen,
            _ if calls.is_some() => {
                let subject = match part {
                    Part::Status => "the status".to_owned(),
                    Part::Header => format!("the header {path}"),
                    _ => {
                        let names = keys(path).filter(|key| key.parse::<u32>().is_err());
                        names.last().unwrap_or_else(|| "the body".to_owned())
                    }
                };
                return format!("assert what the client makes of {subject}");
            }
            (Part::Status, _) => (style.status.to_owned(), false),
            (Part::Header, _) => ((style.header)(&style.string(path)), false),
            _ => (access(style, (verdicts, recording), *place, path), false),
        };
    let json = match expected {
        Expected::Length(length) => {
            return (style.equals)(&(style.length)(&actual), &length.to_string());
        }
        Expected::Value(json) => json.as_str(),
    };
    let is_volatile = part != Part::Status && recording.steady_json(*place).is_none();
    let expected = literal(style, json).filter(|_| !is_converted && !is_volatile);
    (style.equals)(&actual, &expected.unwrap_or_else(|| style.variable("expected")))
}

/// The literal for masked `json`, unless that is a secret, too long or no scalar.
pub(super) fn literal(style: &AssertionStyle, json: &str) -> Option<String> {
    let [if_true, if_false, if_null] = style.constants;
    match serde_json::from_str(json).ok()? {
        _ if json.contains(MASK) || json.len() > LONGEST_VALUE => None,
        Value::Bool(flag) => Some(if flag { if_true } else { if_false }.to_owned()),
        Value::Null => Some(if_null.to_owned()),
        Value::Number(_) => Some(json.to_owned()),
        Value::String(text) => Some(style.string(&text)),
        Value::Array(_) | Value::Object(_) => None,
    }
}

/// The expression for the value at `place`, whose JSON pointer is given. A field that a decoder was seen to
/// fill goes by its own name.
fn access(
    style: &AssertionStyle,
    (verdicts, recording): (&Verdicts, &RecordingTarget),
    place: u32,
    pointer: &str,
) -> String {
    let lookups = verdicts.lookups_in(recording);
    let step = |(key, place): (String, u32)| {
        let taking = lookups.iter().filter(|lookup| lookup.places.binary_search(&place).is_ok());
        let mut fields = taking.filter_map(|it| Some((&it.at.function, &it.member.as_ref()?.name)));
        match (fields.next(), key.parse::<u16>()) {
            (Some((model, name)), _) => (style.field)(model, name),
            (_, Ok(index)) if index.to_string() == key => Some((style.element)(index)),
            _ => (style.member)(&key),
        }
        .unwrap_or_else(|| format!("[{}]", style.string(&key)))
    };
    let mut places = Vec::from_iter(upwards(recording.places(), place));
    places.truncate(keys(pointer).count());
    let steps = keys(pointer).zip(places.into_iter().rev()).map(step);
    style.variable(style.result) + &steps.collect::<String>()
}

/// The expression by which a test has the value at `place`, and whether the client has converted the value.
fn seen_name(
    style: &AssertionStyle,
    recording: &RecordingTarget,
    calls: &[&Call],
    place: u32,
) -> Option<(String, bool)> {
    let places = recording.places();
    let from = |outer: u32, name: &Name| {
        let mut inner = Vec::from_iter(upwards(places, place).take_while(|it| *it != outer));
        let mut expression = name.expression.clone();
        while let Some(next) = inner.pop() {
            let (member, key) = (name.member.as_deref(), recording.key(next));
            expression += &match places[next as usize].position() {
                Some(position) => (style.element)(position.try_into().ok()?),
                None if member? == "[*]" => format!("[{}]", style.string(&key)),
                None if regex!(r"^[A-Za-z_]\w*$").is_match(&key) => member?.replace('*', &key),
                None => return None,
            };
        }
        Some((mask::text(&expression).into_owned(), name.is_converted))
    };
    let mut names = upwards(places, place).flat_map(|outer| {
        calls.iter().flat_map(|call| &call.names).filter(move |(own, _)| *own == outer)
    });
    names.next().and_then(|(outer, name)| from(*outer, name))
}
