//! Writes an assertion in Java, with the library that the test around it uses.

use itertools::Itertools;
use regex::regex;

use super::chains;
use super::imports::{self, Imports};
use crate::language::interface::syntax::indent_unit;
use crate::language::interface::*;
use crate::recording::Edit;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Library {
    Jupiter,
    JUnit4,
    TestNg,
    AssertJ,
    Truth,
    Hamcrest,
}

/// The class that has each library's assertions. A file's imports from the first one that it has decide.
const CLASSES: [(Library, &str); 8] = [
    (Library::AssertJ, "org.assertj.core.api.Assertions"),
    (Library::Truth, "com.google.common.truth.Truth"),
    (Library::Jupiter, "org.junit.jupiter.api.Assertions"),
    (Library::TestNg, "org.testng.Assert"),
    (Library::JUnit4, "org.testng.AssertJUnit"),
    (Library::JUnit4, "org.junit.Assert"),
    (Library::JUnit4, "junit.framework.TestCase"),
    (Library::Hamcrest, "org.hamcrest.MatcherAssert"),
];

pub(super) fn is_assertion(line: &str) -> bool {
    regex!(r"^\s*(\w+\.)*assert\w*[ (]").is_match(line)
}

/// What the style needs to know of a point.
pub(super) struct Scope {
    /// The name and the type of each variable.
    pub types: Vec<(String, String)>,
    /// None unless the point is in a chain.
    pub form: Option<chains::Form>,
}

pub(super) struct JavaStyle {
    scopes: Vec<Scope>,
    imports: Imports,
}

impl JavaStyle {
    pub(super) fn new(text: &str, scopes: Vec<Scope>) -> Self {
        Self { scopes, imports: Imports::of(text) }
    }

    /// The library that `function` or else its file uses, and the class with its assertions.
    fn library(&self, function: &str) -> (Library, &'static str) {
        let is_imported = |class: &str| {
            self.imports.has(class) || self.imports.has_any_from(&format!("{class}."))
        };
        let is_fluent = function.matches("assertThat(").count() * 2
            > function.lines().filter(|line| is_assertion(line)).count();
        let imported = CLASSES.into_iter().filter(|(_, class)| is_imported(class));
        let has_assert_that =
            |it| matches!(it, Library::AssertJ | Library::Truth | Library::Hamcrest);
        let of_framework = || {
            let has = |start: &str| self.imports.has_any_from(start);
            CLASSES[if has("org.junit.jupiter") {
                2
            } else if has("org.testng") {
                3
            } else {
                5
            }]
        };
        imported
            .min_by_key(|(it, _)| has_assert_that(*it) != is_fluent)
            .unwrap_or_else(of_framework)
    }

    /// None for an assertion that is not in a chain.
    fn link(&self, Assertion { at, steps, expected, .. }: &Assertion) -> Option<String> {
        Some(self.scopes[at.point].form.as_ref()?.library.link(&steps[1..], expected))
    }
}

pub(super) fn string(text: &str) -> String {
    literal::string(text, '"', Escapes::Utf16)
}

pub(super) fn constant(value: &Scalar) -> String {
    match value {
        Scalar::Null => "null".to_owned(),
        Scalar::Bool(flag) => flag.to_string(),
        Scalar::Number(number) => number.clone(),
        Scalar::String(text) => string(text),
    }
}

pub(super) fn expression(steps: &[Step]) -> String {
    steps.iter().fold(String::new(), |so_far, step| match step {
        Step::Variable(name) => name.clone(),
        Step::Attribute(name) => format!("{so_far}.{name}"),
        Step::Key(key) | Step::Entry(key) => format!("{so_far}.get({})", string(key)),
        Step::Index(index) => format!("{so_far}[{index}]"),
        Step::Element(index) => format!("{so_far}.get({index})"),
        Step::Call(method) | Step::Awaited(method) | Step::Getter(_, method) => {
            format!("{so_far}.{method}()")
        }
        Step::Length => format!("{so_far}.size()"),
        Step::Text => format!("{so_far}.toString()"),
        Step::Cast(kind) => format!("(({kind}) {so_far})"),
        Step::Conversion(kind) => format!("({kind}) {so_far}"),
        Step::Pointee => so_far,
    })
}

impl Style for JavaStyle {
    fn statement(&self, assertion: &Assertion, file: &TestFile) -> String {
        if let Some(link) = self.link(assertion) {
            return link;
        }
        let actual = expression(&assertion.steps);
        let (actual, expected) = match &assertion.expected {
            Expected::Value(value) => (actual, constant(value)),
            Expected::SameAs(other) => (actual, expression(other)),
            Expected::Present(_) => (actual, "not null".to_owned()),
            Expected::Lacks(key) => (format!("{actual}.get({})", string(key)), "null".to_owned()),
            Expected::Elements(_) | Expected::Keys(_) => {
                unreachable!("only a chain compares collections")
            }
        };
        let word = match expected.as_str() {
            "null" => Some("Null"),
            "not null" => Some("NotNull"),
            "true" => Some("True"),
            "false" => Some("False"),
            _ => None,
        };
        let is_fraction = matches!(&assertion.expected, Expected::Value(Scalar::Number(number)) if number.contains('.'));
        let (library, class) = self.library(file.function(assertion.at.point));
        let method = |name: &str| self.imports.method(class, name);
        let has_own = |word| !method(&format!("assert{word}")).contains('.');
        match (library, word) {
            (Library::AssertJ | Library::Truth, Some(word)) => {
                format!("{}({actual}).is{word}();", method("assertThat"))
            }
            (Library::AssertJ | Library::Truth, None) => {
                format!("{}({actual}).isEqualTo({expected});", method("assertThat"))
            }
            (Library::Hamcrest, Some("NotNull")) => {
                let matcher = self.imports.method("org.hamcrest.Matchers", "notNullValue");
                format!("{}({actual}, {matcher}());", method("assertThat"))
            }
            (Library::Hamcrest, _) => {
                let classes = ["org.hamcrest.Matchers", "org.hamcrest.CoreMatchers"];
                let names = classes.into_iter().cartesian_product(["equalTo", "is"]);
                let usable = names.filter(|(_, name)| *name == "equalTo" || expected != "null");
                let matcher = usable
                    .map(|(class, name)| self.imports.method(class, name))
                    .find(|it| !it.contains('.'));
                let matcher = matcher.unwrap_or_else(|| self.imports.method(classes[1], "equalTo"));
                format!("{}({actual}, {matcher}({expected}));", method("assertThat"))
            }
            (_, Some(word)) if has_own(word) || !has_own("Equals") || word.ends_with("Null") => {
                format!("{}({actual});", method(&format!("assert{word}")))
            }
            _ => {
                // JUnit 4 refuses to compare fractions without a tolerance.
                let tolerance = if is_fraction { ", 0" } else { "" };
                let pair = if library == Library::TestNg {
                    [actual, expected]
                } else {
                    [expected, actual]
                };
                format!("{}({}{tolerance});", method("assertEquals"), pair.join(", "))
            }
        }
    }

    fn links(&self, assertions: &[Assertion], file: &TestFile) -> String {
        let mut links = assertions.iter().filter_map(|assertion| self.link(assertion));
        match self.scopes[assertions[0].at.point].form.as_ref().and_then(|form| form.start.as_ref())
        {
            Some(variable) => {
                let line = format!("\n{}", indent_unit(&file.text).repeat(2));
                format!("{variable}.then(){line}{};", links.join(&line))
            }
            None => links.join("\n"),
        }
    }

    fn compares_collections(&self, point: &Point) -> bool {
        point.chain.is_some()
    }

    fn imports(&self, assertions: &[Assertion], file: &TestFile) -> Vec<Edit> {
        let links = assertions.iter().filter_map(|assertion| self.link(assertion)).join("\n");
        let missing = chains::missing_imports(&links, &self.imports);
        missing.iter().map(|member| imports::add_static(member, &file.text)).collect()
    }

    /// The tests are compiled without the agent, so they find its watcher by name.
    fn watcher_call(&self, _: &str, PointNo { file, point }: PointNo, _: &TestFile) -> String {
        let variable =
            |(name, kind): &(String, String)| format!("\"{name}\", {}, {name}", string(kind));
        format!(
            "try {{ Class.forName(\"httpmut.watcher.Watcher\")\
             .getMethod(\"watch\", int.class, int.class, Class.class, Object[].class)\
             .invoke(null, {file}, {point}, java.lang.invoke.MethodHandles.lookup().lookupClass(), \
             new Object[] {{{}}}); }} \
             catch (ReflectiveOperationException httpmutError) {{ throw new AssertionError(httpmutError); }}",
            self.scopes[point].types.iter().map(variable).join(", ")
        )
    }

    fn collecting(&self, name: &str, element: &str) -> [String; 2] {
        [
            format!("java.util.List<Object> {name} = new java.util.ArrayList<>();"),
            format!("{name}.add({element});"),
        ]
    }
}
