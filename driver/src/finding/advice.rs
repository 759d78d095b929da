//! The assertion to suggest, in the language of the tests where that is known.

use serde_json::Value;

use crate::mask::MASK;
use crate::mutation::{Part, Row};
use crate::recording::syntax::pointer::keys;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Python,
    JavaScript,
    /// JavaScript with `expect`, which Vitest has too.
    Jest,
    Unknown,
}

impl Language {
    /// Goes by a test's name, and then by the words of the command.
    pub(super) fn of<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let words =
            words.into_iter().flat_map(|it| it.split(|it: char| !it.is_ascii_alphanumeric()));
        let language = |word| match word {
            "py" | "pytest" | "python" | "python3" | "tox" => Some(Self::Python),
            "js" | "mjs" | "cjs" | "ts" | "node" | "npm" | "npx" | "mocha" => {
                Some(Self::JavaScript)
            }
            "jest" | "vitest" => Some(Self::Jest),
            _ => None,
        };
        let mut languages = words.filter_map(language);
        match languages.next() {
            Some(Self::JavaScript) if languages.any(|it| it == Self::Jest) => Self::Jest,
            first => first.unwrap_or(Self::Unknown),
        }
    }

    /// That the place of `row` has its recorded value or, being a list, `length` elements.
    pub(super) fn assertion(self, row: &Row, length: Option<usize>) -> String {
        let subject = match (row.part, self) {
            (Part::Status, Self::Python) => "response.status_code".to_owned(),
            (Part::Status, _) => "response.status".to_owned(),
            (Part::Header, _) => format!("response.headers[{}]", Value::from(&*row.path)),
            (Part::Body | Part::Source, _) => access(&row.path),
        };
        let (subject, expected) = match (length, self, row.before.get()) {
            (Some(length), Self::JavaScript | Self::Jest, _) => {
                (subject + ".length", length.to_string())
            }
            (Some(length), ..) => (format!("len({subject})"), length.to_string()),
            (_, Self::Python, "true") => (subject, "True".to_owned()),
            (_, Self::Python, "false") => (subject, "False".to_owned()),
            (.., json) if json.contains(MASK) || json.len() > 200 => (subject, "expected".into()),
            (.., json) => (subject, json.to_owned()),
        };
        match self {
            Self::JavaScript => format!("assert.strictEqual({subject}, {expected})"),
            Self::Jest => format!("expect({subject}).toBe({expected})"),
            Self::Python | Self::Unknown => format!("assert {subject} == {expected}"),
        }
    }
}

/// A JSON pointer as subscripts.
fn access(pointer: &str) -> String {
    let subscript = |key: String| match key.parse::<u16>() {
        Ok(index) if index.to_string() == key => format!("[{index}]"),
        _ => format!("[{}]", Value::from(key)),
    };
    "result".to_owned() + &keys(pointer).map(subscript).collect::<String>()
}

#[cfg(test)]
mod tests {
    use super::Language;

    #[test]
    fn a_command_that_names_jest_outweighs_the_extension_of_a_test() {
        assert_eq!(Language::of(["a.test.js::b", "npx", "jest"]), Language::Jest);
        assert_eq!(Language::of(["a.test.js::b", "npm", "test"]), Language::JavaScript);
        assert_eq!(Language::of(["test_a.py::test_jest", "pytest"]), Language::Python);
    }
}
