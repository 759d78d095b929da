//! Writes an assertion in Python, as the test around it would.

use crate::language::interface::syntax::{listed, usual_quote};
use crate::language::interface::*;

pub(super) struct PythonStyle;

impl Style for PythonStyle {
    fn statement(&self, assertion: &Assertion, file: &TestFile) -> String {
        statement(assertion, file.function(assertion.at.point), &file.text)
    }

    fn compares_collections(&self, _: &Point) -> bool {
        true
    }

    fn awaiting(&self, name: &str, variable: &str, method: &str) -> String {
        format!("{name} = await {variable}.{method}()")
    }

    fn watcher_call(&self, folder: &str, at: PointNo, file: &TestFile) -> String {
        let point = &file.points[at.point];
        let [folder, names] = [folder, &point.names().join(" ")]
            .map(|text| literal::string(text, '"', Escapes::FixedWidth));
        let (start, function) = match (file.is_of_api, point.is_async) {
            (false, _) => ("", "watch"),
            (true, false) => ("", "watch_responses"),
            (true, true) => ("await ", "await_responses"),
        };
        format!(
            "__import__(\"sys\").path.append({folder}); \
             {start}__import__(\"_httpmut_watcher\").{function}({}, {}, {names}, locals()); \
             __import__(\"sys\").path.remove({folder})",
            at.file, at.point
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
    let expression = |steps: &[Step]| {
        steps.iter().fold(String::new(), |so_far, step| match step {
            Step::Variable(name) => name.clone(),
            Step::Attribute(name) | Step::Getter(name, _) => format!("{so_far}.{name}"),
            Step::Key(key) | Step::Entry(key) => format!("{so_far}[{}]", string(key)),
            Step::Index(index) | Step::Element(index) => format!("{so_far}[{index}]"),
            Step::Call(name) => format!("{so_far}.{name}()"),
            Step::Awaited(name) => format!("(await {so_far}.{name}())"),
            Step::Pointee | Step::Cast(_) | Step::Conversion(_) => so_far,
            Step::Length => format!("len({so_far})"),
            Step::Text => format!("str({so_far})"),
        })
    };
    let literal = |value: &Scalar| match value {
        Scalar::Null => "None".to_owned(),
        Scalar::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
        Scalar::Number(number) => number.clone(),
        Scalar::String(text) => string(text),
    };
    let actual = expression(&assertion.steps);
    let (left, operator, right) = match &assertion.expected {
        Expected::Value(value @ (Scalar::Null | Scalar::Bool(_))) => (actual, "is", literal(value)),
        Expected::Value(value) => (actual, "==", literal(value)),
        Expected::SameAs(other) => (actual, "==", expression(other)),
        Expected::Present(_) => match assertion.steps.split_last() {
            Some((Step::Key(key), holder)) => (string(key), "in", expression(holder)),
            _ => (actual, "is not", "None".to_owned()),
        },
        Expected::Elements(all) => {
            (actual, "==", listed(all.iter().map(literal), ['[', ']'], file))
        }
        Expected::Keys(keys) => {
            let left = if keys.is_empty() { actual } else { format!("set({actual})") };
            (left, "==", listed(keys.iter().map(|key| string(key)), ['{', '}'], file))
        }
        Expected::Lacks(key) => (string(key), "not in", actual),
    };
    if !uses_methods(function, file) {
        return format!("assert {left} {operator} {right}");
    }
    match (operator, right.as_str()) {
        ("is", "None") => format!("self.assertIsNone({left})"),
        ("is not", _) => format!("self.assertIsNotNone({left})"),
        ("is", _) => format!("self.assertIs({left}, {right})"),
        ("in", _) => format!("self.assertIn({left}, {right})"),
        ("not in", _) => format!("self.assertNotIn({left}, {right})"),
        _ => format!("self.assertEqual({left}, {right})"),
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
