//! The short list of what to fix.

mod advice;
mod draw;
mod rank;
mod replay;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::model::{CheckKind, MutantNo};
use crate::mutation::{MutantId, Part};

pub(crate) use draw::findings;

/// What is wrong, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    ErrorAccepted,
    EmptyAccepted,
    NoValueChecked,
    LinkIgnored,
    ShapeOnly,
    Unused,
}

impl Kind {
    pub(crate) const ALL: [Self; 6] = [
        Self::ErrorAccepted,
        Self::EmptyAccepted,
        Self::NoValueChecked,
        Self::LinkIgnored,
        Self::ShapeOnly,
        Self::Unused,
    ];

    pub(crate) fn of(kind: CheckKind) -> Self {
        match kind {
            CheckKind::Empty => Self::EmptyAccepted,
            CheckKind::Error => Self::ErrorAccepted,
            CheckKind::Values => Self::NoValueChecked,
            CheckKind::Link => Self::LinkIgnored,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::ErrorAccepted => "error-accepted",
            Self::EmptyAccepted => "empty-accepted",
            Self::NoValueChecked => "no-value-checked",
            Self::LinkIgnored => "link-ignored",
            Self::ShapeOnly => "shape-only",
            Self::Unused => "unused",
        }
    }

    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::ErrorAccepted => "a test passes when a success becomes 4xx or 5xx",
            Self::EmptyAccepted => "a test passes when the list it fetched is empty",
            Self::NoValueChecked => "a test passes with every value in its responses changed",
            Self::LinkIgnored => "a later request carries a value, yet the value can change unseen",
            Self::ShapeOnly => "the code needs a field, and no test checks its value",
            Self::Unused => "a recording is never opened, or an exchange is never played",
        }
    }
}

/// Something a person should fix. Credentials in it are masked, but it is not escaped.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Finding {
    pub kind: Kind,
    /// None if it is about no one test, or if the runner doesn't name its tests.
    pub test: Option<String>,
    /// The test's name unmasked, which tells apart tests that differ only in a secret.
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
    /// The recording, and the place in it from 1.
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// An assertion to add or, for `unused`, what to remove.
    pub suggestion: String,
    /// Of the mutant or the pool, as `replay` takes it. None for `unused`.
    pub id: Option<MutantId>,
    /// A shell command that shows the tests passing.
    pub replay: Option<String>,
    /// Whether it was re-run on its own.
    pub verified: bool,
    /// The mutant that `path`, `before` and `after` describe.
    #[serde(skip)]
    pub mutant: Option<MutantNo>,
    /// The endpoint and the path with indices folded, which survive a re-recording. With the kind
    /// and the test, it tells the finding from all others.
    pub field: String,
}

impl Finding {
    /// Whether it may be among those that a summary prints in full.
    pub(crate) fn may_lead(&self) -> bool {
        self.verified && self.kind != Kind::Unused
    }
}
