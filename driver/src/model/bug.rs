//! A bug in the client: a legal response, and what the client made of it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::answer::Answer;
use super::lookup::CodeLine;
use super::verdict::TestName;
use crate::mutation::MutantId;

/// One way in which a legal response differs from a recorded one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Variation {
    Null,
    Absent,
    EmptyList,
    OtherType,
    ListedWord,
    NoContent,
    GatewayPage,
    EmptyError,
    RateLimit,
    ListedError,
    RetryDate,
    Cut,
    EmptyPage,
    TimeFraction,
    TimeOffset,
    Charset,
    HeaderCase,
    NewProperty,
    BigId,
    UnknownWord,
}

impl Variation {
    /// Whether the variation needs evidence about one key, so that each key is a bug of its own.
    pub(crate) fn is_of_key(self) -> bool {
        self <= Self::ListedWord
    }

    /// Whether an error takes the place of the response.
    pub(crate) fn is_error(self) -> bool {
        (Self::GatewayPage..=Self::ListedError).contains(&self)
    }

    /// The variation that stands for all those which one change to the client would mend.
    pub(crate) fn family(self) -> Self {
        match self {
            _ if self.is_of_key() => Self::Null,
            _ if self.is_error() => Self::GatewayPage,
            Self::TimeOffset => Self::TimeFraction,
            other => other,
        }
    }
}

/// The ground for thinking that the API may send a response. The strongest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Ground {
    /// A recorded response has it, in the same kind of object.
    Recorded,
    Specified,
    /// Networks and proxies do it, whatever the API is.
    Network,
    /// A recorded response has it under the same key, in another kind of object.
    SameKey,
    Standard,
    /// APIs grow.
    Growth,
    /// The specification doesn't rule it out, and may only have left that unsaid.
    Unspecified,
    /// The client knows a closed set of words, which may be meant.
    ClosedSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Symptom {
    Crash,
    ErrorIgnored,
    PageDropped,
    DataGarbled,
}

/// All its texts have their credentials masked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Bug {
    pub ground: Ground,
    pub variation: Variation,
    pub symptom: Symptom,
    /// The id of the legal response, and the place at which it differs from the recorded one.
    pub id: MutantId,
    pub place: u32,
    pub test: Option<TestName>,
    /// The line to mend.
    pub at: CodeLine,
    /// The line that lets the response go, if nobody reads its status.
    pub status_ignored: Option<CodeLine>,
    /// The key whose value differs.
    pub key: Option<Arc<str>>,
    /// How the response differs, as a clause such as `author is null`.
    pub what: String,
    /// Why the response is legal, as a sentence.
    pub why: String,
    /// None unless the symptom is a crash that a test has shown.
    pub answer: Option<Answer>,
    /// The smallest response that was seen to show the bug.
    pub response: ShownResponse,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ShownResponse {
    /// None where the recording is only a body.
    pub status: Option<u16>,
    /// Only those that matter to the client.
    pub headers: Vec<(String, String)>,
    pub body: String,
}
