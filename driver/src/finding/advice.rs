//! The assertion to suggest, in the style of the tests' runner where that is known.

use serde_json::Value;

use crate::execute::AssertionStyle;
use crate::mask::MASK;
use crate::mutation::{Part, Row};
use crate::recording::syntax::pointer::keys;

/// A longer value is not written out in a suggestion.
const LONGEST_VALUE: usize = 200;

/// An assertion that the place of `row` has its recorded value or, for a list, `length` elements.
pub(super) fn assertion(style: &AssertionStyle, row: &Row, length: Option<usize>) -> String {
    let actual = match row.part {
        Part::Status => style.status.to_owned(),
        Part::Header => format!("response.headers[{}]", Value::from(&*row.path)),
        Part::Body | Part::Source => access(&row.path),
    };
    if let Some(length) = length {
        return (style.equals)(&(style.length)(&actual), &length.to_string());
    }
    let expected = match row.before.get() {
        "true" => style.true_literal,
        "false" => style.false_literal,
        json if json.contains(MASK) || json.len() > LONGEST_VALUE => "expected",
        json => json,
    };
    (style.equals)(&actual, expected)
}

/// A JSON pointer as subscripts.
fn access(pointer: &str) -> String {
    let subscript = |key: String| match key.parse::<u16>() {
        Ok(index) if index.to_string() == key => format!("[{index}]"),
        _ => format!("[{}]", Value::from(key)),
    };
    "result".to_owned() + &keys(pointer).map(subscript).collect::<String>()
}
