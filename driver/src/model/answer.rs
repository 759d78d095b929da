//! How a test failed when it was given a change.

use serde::{Deserialize, Serialize};

use super::lookup::CodeLine;

/// The default is the answer of a test in which no agent runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub kind: AnswerKind,
    /// The type of what was raised, where that is known.
    pub exception: Option<String>,
    /// The start of the exception's message, with secrets masked.
    pub message: Option<String>,
    /// The client's lines that the exception passed, the innermost first.
    pub lines: Vec<CodeLine>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AnswerKind {
    /// The test failed the change: by an assertion, an error in its own code, or a request that its
    /// mock or recording doesn't have.
    #[default]
    Objected,
    /// The client raised on purpose, or its HTTP library's check of the status did.
    Refused,
    /// Any other exception left the client.
    Crashed,
    /// The client backed off to ask again, and the test failed after that.
    Retried,
}
