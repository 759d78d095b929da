//! What the test of an API has to assert in order to notice a mutant.

use serde_json::Value;
use url::form_urlencoded;

use crate::mutation::{Effect, GRAPHQL_ERROR, Kind, Mutant, Part, RecordingTarget};
use crate::recording::url::{parts, segments};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Remedy {
    Status,
    /// That the body has no [`Self::ERRORS`].
    NoErrors,
    /// Which keys an object has.
    Keys,
    /// How many elements a list has.
    Length,
    /// That a value is there.
    Presence,
    Value,
}

impl Remedy {
    /// The key under which GraphQL reports a failure.
    pub(crate) const ERRORS: &str = "errors";

    pub(crate) fn of(recording: &RecordingTarget, mutant: Mutant) -> Self {
        let (place, rules) = (recording.places()[mutant.place as usize], recording.rules());
        match place.kind {
            _ if place.part == Part::Status => Self::Status,
            _ if place.part != Part::Body => Self::Value,
            _ if rules.code(mutant.operator) == GRAPHQL_ERROR => Self::NoErrors,
            Kind::Object => Self::Keys,
            Kind::Array => Self::Length,
            _ if rules.effect(mutant.operator) == Effect::Removes => Self::Presence,
            _ => Self::Value,
        }
    }
}

/// Whether the response echoes the string or number at `place` from its own request's body, query or path.
pub(crate) fn was_sent(recording: &RecordingTarget, place: u32) -> bool {
    let exchange = recording.exchange_at(place);
    let (Some(request), Some(text)) = (exchange.recorded_request(), recording.scalar_text(place))
    else {
        return false;
    };
    let is_in_form = |form: &str| form_urlencoded::parse(form.as_bytes()).any(|(_, it)| it == text);
    let is_parameter =
        segments(&request.url).contains(&text) && !segments(exchange.path()).contains(&text);
    let is_in_body = match serde_json::from_str(&request.body) {
        Ok(json) => holds(&json, &text),
        Err(_) => is_in_form(&request.body),
    };
    !text.is_empty() && (is_in_body || is_parameter || is_in_form(parts(&request.url).query))
}

fn holds(json: &Value, text: &str) -> bool {
    match json {
        Value::Array(elements) => elements.iter().any(|inner| holds(inner, text)),
        Value::Object(properties) => properties.values().any(|inner| holds(inner, text)),
        Value::String(own) => own == text,
        Value::Number(number) => number.to_string() == text,
        Value::Bool(_) | Value::Null => false,
    }
}
