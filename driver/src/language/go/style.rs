//! Writes an assertion in Go, as the test around it would.

use regex::regex;

use super::points::handle;
use crate::language::interface::*;

pub(super) struct GoStyle {
    /// The name of the `*testing.T` at each point.
    handles: Vec<String>,
}

impl GoStyle {
    pub(super) fn new(text: &str, points: &[Point]) -> Self {
        let name = |point: &Point| handle(&text[point.function.clone()]).unwrap_or("t").to_owned();
        Self { handles: points.iter().map(name).collect() }
    }
}

impl Style for GoStyle {
    fn statement(&self, assertion: &Assertion, file: &TestFile) -> String {
        let (function, t) = (file.function(assertion.at.point), &self.handles[assertion.at.point]);
        let expected = match &assertion.value {
            Scalar::Null => "nil".to_owned(),
            Scalar::Bool(flag) => flag.to_string(),
            Scalar::Number(number) => number.clone(),
            Scalar::String(text) => string(text),
        };
        // A constant takes the type of what it is compared with, so `!=` needs no conversion.
        let (bare, exact) = match assertion.steps.split_last() {
            Some((Step::Conversion(_), before)) => {
                (expression(before), expression(&assertion.steps))
            }
            _ => (expression(&assertion.steps), expression(&assertion.steps)),
        };
        let report = |rest: &str| string(&format!("{}{rest}", bare.replace('%', "%%")));
        let has_testify = file.text.contains("stretchr/testify/");
        let is_imported = |it: &Library| has_testify || matches!(it, Library::Cmp);
        let library = library(function).or_else(|| library(&file.text)).filter(is_imported);
        match (library, &assertion.value) {
            (Some(Library::Testify(package)), value) => match value {
                Scalar::Null => format!("{package}.Nil({t}, {bare})"),
                Scalar::Bool(true) => format!("{package}.True({t}, {exact})"),
                Scalar::Bool(false) => format!("{package}.False({t}, {exact})"),
                _ if bare != exact => format!("{package}.EqualValues({t}, {expected}, {bare})"),
                _ => format!("{package}.Equal({t}, {expected}, {bare})"),
            },
            (Some(Library::Cmp), value) if *value != Scalar::Null => {
                let format = report(" mismatch (-want +got):\n%s");
                format!(
                    "if diff := cmp.Diff({expected}, {exact}); diff != \"\" {{\n\t{t}.Errorf({format}, diff)\n}}"
                )
            }
            (_, value) => {
                let format = report(&format!(" = %v, want {}", expected.replace('%', "%%")));
                let condition = match value {
                    Scalar::Bool(true) => format!("!{bare}"),
                    Scalar::Bool(false) => bare.clone(),
                    _ => format!("{bare} != {expected}"),
                };
                format!("if {condition} {{\n\t{t}.Errorf({format}, {bare})\n}}")
            }
        }
    }

    fn watcher_call(&self, _: &str, file: usize, point: usize, names: &[&str]) -> String {
        let (t, pointers) = (&self.handles[point], names.join(", &"));
        format!("{t}.HttpmutWatch({file}, {point}, {}, &{pointers})", string(&names.join(" ")))
    }

    fn collecting(&self, _: &str, _: &str) -> [String; 2] {
        unreachable!("a file in Go has no collectors")
    }
}

fn string(text: &str) -> String {
    literal::string(text, '"', Escapes::FixedWidth)
}

fn expression(steps: &[Step]) -> String {
    steps.iter().fold(String::new(), |so_far, step| {
        let operand = if so_far.starts_with('*') { format!("({so_far})") } else { so_far.clone() };
        match step {
            Step::Variable(name) => name.clone(),
            Step::Attribute(name) | Step::Getter(name, _) => format!("{operand}.{name}"),
            Step::Key(key) | Step::Entry(key) => format!("{operand}[{}]", string(key)),
            Step::Index(index) | Step::Element(index) => format!("{operand}[{index}]"),
            Step::Call(name) => format!("{operand}.{name}()"),
            Step::Cast(kind) => format!("{operand}.({kind})"),
            Step::Conversion(kind) => format!("{kind}({so_far})"),
            Step::Text => format!("string({so_far})"),
            Step::Length => format!("len({so_far})"),
            Step::Pointee => format!("*{so_far}"),
        }
    })
}

enum Library<'a> {
    /// This has `assert` or `require`.
    Testify(&'a str),
    Cmp,
}

/// The library of the last comparison in some `code`.
fn library(code: &str) -> Option<Library<'_>> {
    let call = regex!(
        r"\b(assert|require)\.(?:Equal|EqualValues|Len|NotNil|NoError|True)\(\w+, |\bcmp\.Diff\("
    );
    let last = call.captures_iter(code).last()?;
    Some(last.get(1).map_or(Library::Cmp, |package| Library::Testify(package.as_str())))
}
