//! Writes an assertion in Python, as the test around it would.

use super::syntax::usual_quote;
use crate::literal::{self, Escapes};
use crate::suggest::expression::{Assertion, Scalar, Step};

/// `function` is the text of the test, and `file` that of its file.
pub(super) fn statement(assertion: &Assertion, function: &str, file: &str) -> String {
    let quote = usual_quote(file);
    let string = |text: &str| literal::string(text, quote, Escapes::FixedWidth);
    let actual = assertion.steps.iter().fold(String::new(), |so_far, step| match step {
        Step::Variable(name) => name.clone(),
        Step::Attribute(name) => format!("{so_far}.{name}"),
        Step::Key(key) | Step::Entry(key) => format!("{so_far}[{}]", string(key)),
        Step::Index(index) => format!("{so_far}[{index}]"),
        Step::Call(name) => format!("{so_far}.{name}()"),
        Step::Length => format!("len({so_far})"),
        Step::Text => format!("str({so_far})"),
    });
    let (is_singleton, expected) = match &assertion.value {
        Scalar::Null => (true, "None".to_owned()),
        Scalar::Bool(flag) => (true, if *flag { "True" } else { "False" }.to_owned()),
        Scalar::Number(number) => (false, number.clone()),
        Scalar::String(text) => (false, string(text)),
    };
    match (uses_methods(function, file), is_singleton) {
        (true, true) if assertion.value == Scalar::Null => format!("self.assertIsNone({actual})"),
        (true, true) => format!("self.assertIs({actual}, {expected})"),
        (true, false) => format!("self.assertEqual({actual}, {expected})"),
        (false, true) => format!("assert {actual} is {expected}"),
        (false, false) => format!("assert {actual} == {expected}"),
    }
}

/// Whether the test asserts with the methods of `unittest`. One that has no assertion follows its file.
fn uses_methods(function: &str, file: &str) -> bool {
    let preference = |text: &str| {
        let starting =
            |start| text.lines().filter(|line| line.trim_start().starts_with(start)).count();
        let (methods, statements) = (starting("self.assert"), starting("assert "));
        (methods + statements > 0).then_some(methods > statements)
    };
    let is_method =
        function.split_once('(').is_some_and(|(_, rest)| rest.trim_start().starts_with("self"));
    is_method
        && preference(function).or_else(|| preference(file)).unwrap_or(file.contains("TestCase"))
}
