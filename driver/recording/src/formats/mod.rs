//! The recorders' formats. A simple one is a table in `built_in.toml`. One that needs code has a file,
//! and a line in [`FORMATS`].

mod betamax;
mod captured;
mod exvcr;
mod har;
mod layout;
mod nock;
mod pact;
mod paths;
mod php_vcr;
pub(super) mod pygithub;
pub(super) mod raw_http;
mod responses;
mod ruby_vcr;
mod vcrpy;
mod wiremock;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

pub use layout::Layout;

use super::draft::Draft;
use super::syntax::{Flaw, Kind, Value};

/// A layout of JSON or YAML that is read by code.
pub(super) struct Format {
    name: &'static str,
    /// Whether a document is in this format. A plain body must not be taken for one.
    recognises: fn(Value) -> bool,
    /// Adds the responses in a document, which is from the file at the given path.
    read: for<'a> fn(Value<'a>, &Path, &mut Vec<Draft<'a>>) -> Result<(), Flaw>,
}

/// Of two that share their top-level keys, the more particular comes first.
const FORMATS: &[Format] = &[
    pact::FORMAT,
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
];

static LAYOUTS: LazyLock<Vec<Layout>> = LazyLock::new(|| {
    let file: BTreeMap<String, Vec<Layout>> =
        toml::from_str(include_str!("built_in.toml")).expect("the built-in formats are sound");
    file.into_values().flatten().collect()
});

#[derive(Clone, Copy)]
pub(super) enum Known<'r> {
    Code(&'static Format),
    Data(&'r Layout),
}

impl Known<'_> {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Code(format) => format.name,
            Self::Data(layout) => &layout.name,
        }
    }

    pub(super) fn read<'a>(
        self,
        root: Value<'a>,
        path: &Path,
        drafts: &mut Vec<Draft<'a>>,
    ) -> Result<(), Flaw> {
        match self {
            Self::Code(format) => (format.read)(root, path, drafts),
            Self::Data(layout) => layout.read(root, drafts),
        }
    }
}

/// The user's formats come first.
pub(super) fn recognise<'r>(root: Value, users_formats: &'r [Layout]) -> Option<Known<'r>> {
    let mut layouts = users_formats.iter().chain(LAYOUTS.iter());
    let by_code = || FORMATS.iter().find(|format| (format.recognises)(root)).map(Known::Code);
    let is_mistaken = |format: &Known| {
        format.name() == wiremock::FORMAT.name && wiremock::is_another_servers(root)
    };
    let by_data = layouts.find(|layout| layout.recognises(root)).map(Known::Data);
    by_data.or_else(|| by_code().filter(|format| !is_mistaken(format)))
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
