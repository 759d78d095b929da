//! How a runner's users write an assertion, for the advice of a finding.

use super::expression::{Expected, Step};
use super::literal::{self, Escapes};

pub(crate) struct AssertionStyle {
    /// The file extensions, and the words of a command or of a recorder's name, that point to this style.
    pub words: &'static [&'static str],
    /// The usual name of the variable that holds what the client returned.
    pub result: &'static str,
    /// Whether the tracer notes the names by which a test has the values, so that none needs to be guessed.
    pub has_traced_names: bool,
    /// What stands before the name of a variable.
    pub sigil: &'static str,
    /// The expression for a response's status.
    pub status: &'static str,
    /// Makes the expression for the header whose name is this literal.
    pub header: fn(&str) -> String,
    /// Makes the step to an object's member, unless that is a subscript with its key.
    pub member: fn(&str) -> Option<String>,
    /// Makes that step from the name of a model, and that of the field which a decoder was seen to fill.
    pub field: fn(&str, &str) -> Option<String>,
    /// Makes the step to an element of a list.
    pub element: fn(u16) -> String,
    /// The literals for true, false and null.
    pub constants: [&'static str; 3],
    pub escapes: Escapes,
    /// Makes the expression for the length of a list.
    pub length: fn(&str) -> String,
    /// Makes the statement that an actual value equals an expected one.
    pub equals: fn(&str, &str) -> String,
    /// The clients with which an API's tests make their requests, each with a pattern that shows that a
    /// file uses it. The first that fits is taken.
    pub test_clients: &'static [(&'static str, TestClient)],
}

/// How the test of an API gets at a response.
pub(crate) enum TestClient {
    /// By these expressions. `member` is as in [`AssertionStyle`].
    Response { status: &'static str, body: &'static str, member: fn(&str) -> Option<String> },
    /// By extending a chain with the link that this makes, from the steps that a [`Chain`](super::Chain) has.
    Chain(fn(&[Step], &Expected) -> String),
}

impl TestClient {
    /// A client whose bodies are read with subscripts.
    pub(crate) const fn new(status: &'static str, body: &'static str) -> Self {
        Self::Response { status, body, member: |_| None }
    }
}

impl AssertionStyle {
    /// The style for tests whose language is unknown.
    pub(crate) const NEUTRAL: Self = Self {
        words: &[],
        result: "result",
        has_traced_names: false,
        sigil: "",
        status: "response.status",
        header: |name| format!("response.headers[{name}]"),
        member: |_| None,
        field: |_, name| Some(format!(".{name}")),
        element: |index| format!("[{index}]"),
        constants: ["true", "false", "null"],
        escapes: Escapes::Utf16,
        length: |list| format!("the length of {list}"),
        equals: |actual, expected| format!("assert that {actual} is {expected}"),
        test_clients: &[],
    };

    pub(crate) fn string(&self, text: &str) -> String {
        literal::string(text, '"', self.escapes)
    }

    pub(crate) fn variable(&self, name: &str) -> String {
        [self.sigil, name].concat()
    }
}

/// The name that a class gives the member for `key`, such as `ForksCount`. None if a key of that form
/// is more likely one of a map.
pub(crate) fn member_name(key: &str) -> Option<String> {
    let is_name = key.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && key.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
    Some(heck::AsUpperCamelCase(key).to_string()).filter(|name| is_name && !name.is_empty())
}
