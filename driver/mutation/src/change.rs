//! The changes that operators make.

use httpmut_recording::syntax::strings::{Escapes, lossy, quoted, unquote};
use serde::{Deserialize, Serialize};

/// One change at one place. New JSON is always ASCII on one line, so that it is valid in any
/// charset and in a body with a value on each line.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Change {
    /// The response gets this status.
    Status(u16),
    /// The header gets this value, or is removed if there is none.
    Header(Option<String>),
    /// This JSON replaces the value.
    Replace(Vec<u8>),
    /// The property is removed.
    Remove,
    /// The property gets another name.
    Rename(String),
    /// These comma-separated elements or properties are appended.
    Append(Vec<u8>),
    /// Copies of the elements at these positions are appended.
    Repeat(Vec<usize>),
    /// The elements at these positions are removed.
    Drop(Vec<usize>),
    /// The element at one position goes to another.
    Move { from: usize, to: usize },
    /// The body ends halfway through the value.
    Truncate,
    /// The header's name gets this other letter case.
    HeaderName(String),
    /// This takes the place of the whole response. Its own place is the status.
    Reply(Box<Reply>),
    /// The body's bytes stay as they are, and arrive in other pieces. Only a tap can serve that.
    Cut,
}

/// A response that has only its other headers in common with the recorded one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reply {
    pub status: u16,
    /// Names in lower case, with their values. A file can only give a header that it has another value.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

/// A change, and the place at which it is made.
pub type Placed = (u32, Change);

impl Change {
    pub(super) fn string(text: impl AsRef<[u8]>) -> Self {
        Self::Replace(quoted(text, Escapes::Json))
    }

    pub(super) fn json(json: impl Into<Vec<u8>>) -> Self {
        Self::Replace(json.into())
    }
}

/// A JSON string's text, or the spelling of another scalar.
pub(super) fn as_text(json: &[u8]) -> String {
    lossy(unquote(json)).into_owned()
}
