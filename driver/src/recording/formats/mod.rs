//! The recorders' formats: one file each, and one line in [`FORMATS`].

mod betamax;
mod captured;
mod exvcr;
mod go_vcr;
mod har;
mod httpmutator;
mod nock;
mod pact;
mod php_vcr;
pub(super) mod raw_http;
mod responses;
mod ruby_vcr;
mod vcrpy;
mod wiremock;

use std::path::Path;

use super::draft::Draft;
use super::syntax::{Flaw, Kind, Value};

/// A layout of JSON or YAML.
pub(super) struct Format {
    pub(super) name: &'static str,
    /// Whether a document is in this format. A plain body must not be taken for one.
    recognises: fn(Value) -> bool,
    /// Adds the responses in a document, which was read from the path.
    pub(super) read: for<'a> fn(Value<'a>, &Path, &mut Vec<Draft<'a>>) -> Result<(), Flaw>,
}

/// Of two that share their top-level keys, the more particular comes first.
const FORMATS: &[Format] = &[
    pact::FORMAT,
    go_vcr::FORMAT,
    vcrpy::FORMAT,
    betamax::FORMAT,
    ruby_vcr::FORMAT,
    responses::FORMAT,
    captured::FORMAT,
    har::FORMAT,
    wiremock::FORMAT,
    nock::FORMAT,
    exvcr::FORMAT,
    php_vcr::FORMAT,
    httpmutator::FORMAT,
];

pub(super) fn recognise(root: Value) -> Option<&'static Format> {
    FORMATS.iter().find(|format| (format.recognises)(root))
}

/// The elements of what should be a list.
fn entries(list: Option<Value<'_>>) -> impl Iterator<Item = Value<'_>> {
    list.filter(|list| list.is(Kind::Array)).into_iter().flat_map(Value::children)
}

/// The `response` that an entry must have.
fn response_of(entry: Value<'_>) -> Result<Value<'_>, Flaw> {
    entry.get("response").filter(|response| response.is(Kind::Object)).ok_or_else(|| {
        Flaw::at(entry.span().start, "an entry has no HTTP response; the file may be truncated")
    })
}
