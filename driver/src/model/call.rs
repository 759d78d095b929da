//! What the tracer saw of how the client asks for a response, and of how it takes the answer.

use serde::{Deserialize, Serialize};

use super::lookup::CodeLine;
use super::verdict::TestName;

/// The client's handling of one exchange in one test.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Call {
    pub exchange: u32,
    pub test: Option<TestName>,
    /// The line that makes the request.
    pub request: Option<CodeLine>,
    /// The client's outermost line on the way to the request, and the number of the test's line above it.
    pub entry: Option<CodeLine>,
    pub test_line: Option<u32>,
    /// The line that takes the body as text, bytes or a stream.
    pub raw_read: Option<CodeLine>,
    /// The line that parses the body as JSON.
    pub parse: Option<CodeLine>,
    /// If nobody reads the status, and the caller doesn't get the response: the line that lets it go.
    pub status_ignored: Option<CodeLine>,
    /// Whether the body is that of a 204, and the error from parsing it is what the caller gets.
    pub fails_to_parse: bool,
    /// How the test can get at the body's values, if its tracer tells.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<(u32, Name)>,
}

/// An expression by which a test has the value at a place.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Name {
    pub expression: String,
    /// The step to a member of each object inside the value, with a star for its key.
    pub member: Option<String>,
    /// Whether the client has made something else of the value, such as a time of a string.
    pub is_converted: bool,
}

impl Call {
    pub(crate) fn body_read(&self) -> Option<&CodeLine> {
        self.parse.as_ref().or(self.raw_read.as_ref())
    }
}
