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
        let has_testify = file.text.contains("stretchr/testify/");
        let is_imported = |it: &Library| has_testify || matches!(it, Library::Cmp);
        let library = library(function).or_else(|| library(&file.text)).filter(is_imported);
        let steps = &assertion.steps[..];
        match &assertion.expected {
            Expected::Value(value) => equality((library, t), steps, value),
            Expected::SameAs(other) => sameness((library, t), steps, other),
            Expected::Present(blank) => presence((library, t), steps, blank),
            Expected::Lacks(key) => {
                equality((library, t), &[steps, &[Step::Key(key.clone())]].concat(), &Scalar::Null)
            }
            Expected::Elements(_) | Expected::Keys(_) => unreachable!("Go compares no collections"),
        }
    }

    fn compares_collections(&self, _: &Point) -> bool {
        false
    }

    fn watcher_call(&self, _: &str, PointNo { file, point }: PointNo, own: &TestFile) -> String {
        let names = own.points[point].names();
        let (t, pointers) = (&self.handles[point], names.join(", &"));
        format!("{t}.HttpmutWatch({file}, {point}, {}, &{pointers})", string(&names.join(" ")))
    }

    fn collecting(&self, _: &str, _: &str) -> [String; 2] {
        unreachable!("a file in Go has no collectors")
    }
}

/// The library that a test uses, and the name of its `*testing.T`.
type Asserter<'a> = (Option<Library<'a>>, &'a str);

fn equality((library, t): Asserter, steps: &[Step], value: &Scalar) -> String {
    let (expected, bare, exact) = (constant(value), unconverted(steps), expression(steps));
    match (library, value) {
        (Some(Library::Testify(package)), value) => match value {
            Scalar::Null => format!("{package}.Nil({t}, {bare})"),
            Scalar::Bool(true) => format!("{package}.True({t}, {exact})"),
            Scalar::Bool(false) => format!("{package}.False({t}, {exact})"),
            _ if bare != exact => format!("{package}.EqualValues({t}, {expected}, {bare})"),
            _ => format!("{package}.Equal({t}, {expected}, {bare})"),
        },
        (Some(Library::Cmp), value) if *value != Scalar::Null => {
            let format = report(&bare, " mismatch (-want +got):\n%s");
            format!(
                "if diff := cmp.Diff({expected}, {exact}); diff != \"\" {{\n\t{t}.Errorf({format}, diff)\n}}"
            )
        }
        (_, value) => {
            let format = report(&bare, &format!(" = %v, want {}", expected.replace('%', "%%")));
            let condition = match value {
                Scalar::Bool(true) => format!("!{bare}"),
                Scalar::Bool(false) => bare.clone(),
                _ => format!("{bare} != {expected}"),
            };
            format!("if {condition} {{\n\t{t}.Errorf({format}, {bare})\n}}")
        }
    }
}

fn sameness((library, t): Asserter, steps: &[Step], other: &[Step]) -> String {
    let (actual, expected) = (expression(steps), expression(other));
    if let Some(Library::Testify(package)) = library {
        return format!("{package}.Equal({t}, {expected}, {actual})");
    }
    let format = report(&actual, " = %v, want %v");
    format!("if {actual} != {expected} {{\n\t{t}.Errorf({format}, {actual}, {expected})\n}}")
}

/// A decoder leaves nil or the `blank` value where a key is missing.
fn presence((library, t): Asserter, steps: &[Step], blank: &Scalar) -> String {
    let (actual, blank) = match steps.split_last() {
        Some((Step::Cast(_) | Step::Pointee, before)) => (expression(before), &Scalar::Null),
        _ => (unconverted(steps), blank),
    };
    if let Some(Library::Testify(package)) = library {
        return format!("{package}.NotEmpty({t}, {actual})");
    }
    let message = report(&actual, " is missing");
    format!("if {actual} == {} {{\n\t{t}.Errorf({message})\n}}", constant(blank))
}

/// The format of a failure's message, which starts with the expression.
fn report(expression: &str, rest: &str) -> String {
    string(&format!("{}{rest}", expression.replace('%', "%%")))
}

fn constant(value: &Scalar) -> String {
    match value {
        Scalar::Null => "nil".to_owned(),
        Scalar::Bool(flag) => flag.to_string(),
        Scalar::Number(number) => number.clone(),
        Scalar::String(text) => string(text),
    }
}

/// A constant takes the type of what it is compared with, so `!=` needs no conversion.
fn unconverted(steps: &[Step]) -> String {
    match steps.split_last() {
        Some((Step::Conversion(_), before)) => expression(before),
        _ => expression(steps),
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
            Step::Call(name) | Step::Awaited(name) => format!("{operand}.{name}()"),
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
