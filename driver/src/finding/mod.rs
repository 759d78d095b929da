//! The short list of what to fix.

mod advice;
mod api_advice;
mod builder;
mod causes;
mod draw;
mod of_api;
mod of_bugs;
mod of_uses;
mod rank;
mod replay;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use strum::{IntoStaticStr, VariantArray};

use crate::journal::Suggestion;
use crate::model::{
    Acceptance, Bug, CheckKind, CodeLine, MutantNo, Route, ShownResponse, TargetNo,
};
use crate::mutation::{MutantId, Part};

pub(crate) use causes::{Cause, causes};
pub(crate) use draw::{findings, of_single_tests};
pub(crate) use of_api::field_name;
pub(crate) use of_uses::field_of;

/// Whose fault a finding is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum About {
    Client,
    #[default]
    Tests,
}

/// What is wrong, the gravest first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Kind {
    Crash,
    ErrorIgnored,
    PageDropped,
    DataGarbled,
    #[default]
    ErrorAccepted,
    EmptyAccepted,
    NoValueChecked,
    LinkIgnored,
    NeverPresent,
    ErrorUntested,
    Unchecked,
    Weak,
    ShapeOnly,
    Unused,
    NewFieldAccepted,
    Untested,
}

impl Kind {
    pub(crate) const ALL: &[Self] = Self::VARIANTS;

    pub(crate) fn of(kind: CheckKind) -> Self {
        match kind {
            CheckKind::Empty => Self::EmptyAccepted,
            CheckKind::Error => Self::ErrorAccepted,
            CheckKind::Values => Self::NoValueChecked,
            CheckKind::Link => Self::LinkIgnored,
        }
    }

    /// Whether findings of this kind are about a line of the client or a field of an API, and not about
    /// one test or a place in a recording.
    pub(crate) fn is_about_code(self) -> bool {
        self.is_of_legal_response()
            || matches!(
                self,
                Self::NeverPresent
                    | Self::ErrorUntested
                    | Self::Unchecked
                    | Self::Weak
                    | Self::NewFieldAccepted
            )
    }

    /// Whether findings of this kind are about what the client makes of a legal response.
    pub(crate) fn is_of_legal_response(self) -> bool {
        self <= Self::DataGarbled
    }

    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::Crash => "the client crashes on a response that its API may send",
            Self::ErrorIgnored => {
                "the client never reads the status, and takes an error for a success"
            }
            Self::PageDropped => "the client stops at an empty page, although there is a next one",
            Self::DataGarbled => {
                "the client gives another result when the same bytes arrive in other pieces"
            }
            Self::ErrorAccepted => "a test passes when a success becomes 4xx or 5xx",
            Self::EmptyAccepted => "a test passes when the list it fetched is empty",
            Self::NoValueChecked => "a test passes with every value in its responses changed",
            Self::LinkIgnored => "a later request carries a value, yet the value can change unseen",
            Self::NeverPresent => "a line of the client looks up a key that no response has",
            Self::ErrorUntested => "a line of the client handles a status, and no test checks that",
            Self::Unchecked => {
                "the client reads a value or the API returns one, and no test checks it"
            }
            Self::Weak => {
                "a line of the client could be wrong, and still give the value that is checked"
            }
            Self::ShapeOnly => "the code needs a field, and no test checks its value",
            Self::Unused => "a recording is never opened, or an exchange is never played",
            Self::NewFieldAccepted => {
                "no test of a route would notice a new field in its responses"
            }
            Self::Untested => "the specification has an operation or a status that no test meets",
        }
    }
}

/// Something a person should fix. Credentials in it are masked, but it is not escaped.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Finding {
    pub kind: Kind,
    pub about: About,
    /// None if it is about no one test, or if the runner doesn't name its tests.
    pub test: Option<String>,
    /// The test's name with placeholders only for the known secrets, which tells apart tests that
    /// differ only in a secret.
    #[serde(skip)]
    pub exact_test: Option<String>,
    /// One sentence, which doesn't repeat the test's name.
    pub message: String,
    /// None where the format keeps no request.
    pub request: Option<String>,
    /// None for a recording that is never opened.
    pub endpoint: Option<String>,
    pub exchange: Option<u32>,
    pub part: Option<Part>,
    /// A JSON pointer or a header's name; empty for a status or a body's root.
    pub path: Option<String>,
    pub before: Option<Box<RawValue>>,
    pub after: Option<Box<RawValue>>,
    /// The recording, the client's file, the API's test or its specification, and the place in it from 1.
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// For a bug in the client: what it raises, why the response is legal, and the smallest such response.
    pub exception: Option<String>,
    pub reason: Option<String>,
    pub response: Option<ShownResponse>,
    /// An assertion to add, what to mend in the client or, for `unused`, what to remove.
    pub suggestion: String,
    /// Of the mutant or the pool, as `replay` takes it. None for `unused`.
    pub id: Option<MutantId>,
    /// A shell command that shows the tests passing, or the client going wrong.
    pub replay: Option<String>,
    /// Whether it was re-run on its own.
    pub verified: bool,
    /// The mutant that `path`, `before` and `after` describe.
    #[serde(skip)]
    pub mutant: Option<MutantNo>,
    /// The endpoint and the path with indices folded, which survive a re-recording. With the kind
    /// and the test, it tells the finding from all others.
    pub field: String,
    #[serde(skip)]
    pub ties: Ties,
}

/// What a finding has to do with uses and with other findings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ties {
    /// The position of the use that the finding is about.
    pub about_use: Option<usize>,
    /// The changes that the test accepts, of which the finding shows the last.
    pub acceptances: Vec<(TargetNo, Acceptance)>,
    /// The bugs at the finding's line, of which it shows the first.
    pub bugs: Vec<(TargetNo, Bug)>,
    /// If the test accepts an error whose status nobody reads, the line that lets the response go.
    pub status_ignored: Option<CodeLine>,
    /// The recording that is unused, or that has the unused exchange.
    pub unused: Option<TargetNo>,
    /// What `suggest` has found.
    pub suggestion: Option<Suggestion>,
    /// The line on which the test takes its expected value from the recording.
    pub echo: Option<CodeLine>,
    /// Whether the test also passes if the recording is unreadable.
    pub ignores_file: bool,
    /// Whether the response is an error, of which tests seldom need more than the status.
    pub is_of_error: bool,
    /// For a response of an API: its route, and the test's line that makes the request.
    pub route: Option<Route>,
    pub request_line: Option<CodeLine>,
}

impl Finding {
    /// What tells the finding from others, also after lines have moved or another example was chosen.
    pub(crate) fn identity(&self) -> (Kind, Option<&str>, &str, Option<u32>) {
        let test = self.exact_test.as_deref().filter(|_| self.is_about_one_test());
        (self.kind, test, &self.field, self.exchange.filter(|_| self.kind == Kind::Unused))
    }

    /// Whether `file` is one that the user has written, and not a recording.
    pub(crate) fn is_in_source(&self) -> bool {
        match self.ties.route {
            Some(_) => self.ties.request_line.is_some(),
            None => self.kind.is_about_code() || self.kind == Kind::Untested,
        }
    }

    /// Whether it is about one test, and doesn't only name a test as the place for an assertion.
    pub(crate) fn is_about_one_test(&self) -> bool {
        !self.ties.acceptances.is_empty()
    }

    /// The bug in the client that the finding shows.
    pub(crate) fn bug(&self) -> Option<&Bug> {
        self.ties.bugs.first().map(|(_, bug)| bug)
    }

    /// The name under which its suggestion is stored. Two lines of one function may read the same key.
    pub(crate) fn key(&self) -> String {
        serde_json::json!([self.identity(), self.line]).to_string()
    }

    /// The kind, the place or else the test, and the message.
    pub(crate) fn in_one_line(&self) -> String {
        let place = match self.test.as_ref().filter(|_| self.is_about_one_test()) {
            Some(test) => test.clone(),
            None => format!("{}:{}", self.file, self.line),
        };
        format!("{}  {place}  {}", self.kind.name(), self.message)
    }

    /// Whether it may be among those that a short report prints in full.
    pub(crate) fn may_lead(&self) -> bool {
        self.verified
            && self.kind != Kind::Unused
            && !self.repeats_a_use()
            && !self.ties.ignores_file
    }

    /// Whether it says of one field what another finding says of the line that reads the field.
    pub(crate) fn repeats_a_use(&self) -> bool {
        self.kind == Kind::ShapeOnly && self.ties.about_use.is_some()
    }
}
