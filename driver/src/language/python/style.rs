//! Writes an assertion in Python, as the test around it would.

use crate::language::interface::syntax::usual_quote;
use crate::language::interface::*;

pub(super) struct PythonStyle;

impl Style for PythonStyle {
    fn statement(&self, assertion: &Assertion, file: &TestFile) -> String {
        statement(assertion, file.function(assertion.at.point), &file.text)
    }

    fn watcher_call(&self, folder: &str, file: usize, point: usize, names: &[&str]) -> String {
        let [folder, names] =
            [folder, &names.join(" ")].map(|text| literal::string(text, '"', Escapes::FixedWidth));
        format!(
            "__import__(\"sys\").path.append({folder}); \
             __import__(\"_httpmut_watcher\").watch({file}, {point}, {names}, locals()); \
             __import__(\"sys\").path.remove({folder})"
        )
    }

    fn collecting(&self, name: &str, element: &str) -> [String; 2] {
        [format!("{name} = []"), format!("{name}.append({element})")]
    }
}

/// `function` is the text of the test, and `file` that of its file.
fn statement(assertion: &Assertion, function: &str, file: &str) -> String {
    let quote = usual_quote(file);
    let string = |text: &str| literal::string(text, quote, Escapes::FixedWidth);
    let actual = assertion.steps.iter().fold(String::new(), |so_far, step| match step {
        Step::Variable(name) => name.clone(),
        Step::Attribute(name) | Step::Getter(name, _) => format!("{so_far}.{name}"),
        Step::Key(key) | Step::Entry(key) => format!("{so_far}[{}]", string(key)),
        Step::Index(index) | Step::Element(index) => format!("{so_far}[{index}]"),
        Step::Call(name) => format!("{so_far}.{name}()"),
        Step::Pointee | Step::Cast(_) | Step::Conversion(_) => so_far,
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
