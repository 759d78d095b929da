//! What an agent, or a runner's output, says of the exception that failed a test.

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Thrown {
    #[serde(rename = "type")]
    pub kind: String,
    /// Without this, the message is what follows the type in the failure's text.
    pub message: Option<String>,
    pub by: Option<ThrownBy>,
    /// Whether the test expected another exception, which so did not come.
    #[serde(default)]
    pub displaces_expected: bool,
    /// The innermost comes first.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ThrownBy {
    /// A check failed, or the runner ended the test.
    Assertion,
    /// The innermost frame has a statement that raised the exception.
    Statement,
    /// The client returned an error, where the test wanted none.
    Return,
    /// An HTTP library objected to the status.
    StatusCheck,
    /// The innermost frame is in a mock or a recorder.
    Mock,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Frame {
    /// Empty for a library. A relative path is the end of the path of one of the user's files, or else a library's.
    pub file: String,
    pub line: u32,
    pub function: String,
    /// Whether the frame only waited for the work that failed, and was not running.
    #[serde(default)]
    pub awaits: bool,
}
