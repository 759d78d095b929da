//! Writes an assertion in Java, with the library that the test around it uses.

use itertools::Itertools;
use regex::regex;

use crate::language::interface::*;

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

pub(super) struct JavaStyle {
    /// For each point, the name and the type of each variable.
    types: Vec<Vec<(String, String)>>,
    /// The file's imports, each without its keyword.
    imports: Vec<String>,
}

impl JavaStyle {
    pub(super) fn new(text: &str, types: Vec<Vec<(String, String)>>) -> Self {
        let imports = regex!(r"(?m)^import +(?:static +)?([\w.*]+);").captures_iter(text);
        Self { types, imports: imports.map(|found| found[1].to_owned()).collect() }
    }

    fn imports(&self, name: &str) -> bool {
        self.imports.iter().any(|own| own == name)
    }

    /// The library that `function` or else its file uses, and the class with its assertions.
    fn library(&self, function: &str) -> (Library, &'static str) {
        let is_imported = |class: &str| {
            self.imports.iter().any(|own| own == class || own.starts_with(&format!("{class}.")))
        };
        let is_fluent = function.matches("assertThat(").count() * 2
            > function.lines().filter(|line| is_assertion(line)).count();
        let imported = CLASSES.into_iter().filter(|(_, class)| is_imported(class));
        let has_assert_that =
            |it| matches!(it, Library::AssertJ | Library::Truth | Library::Hamcrest);
        let of_framework = || {
            let has = |start: &str| self.imports.iter().any(|own| own.starts_with(start));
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

    /// The shortest name of a static method that needs no new import.
    fn method(&self, class: &str, name: &str) -> String {
        let (package, simple) = class.rsplit_once('.').unwrap_or_default();
        if self.imports(&format!("{class}.{name}")) || self.imports(&format!("{class}.*")) {
            name.to_owned()
        } else if self.imports(class) || self.imports(&format!("{package}.*")) {
            format!("{simple}.{name}")
        } else {
            format!("{class}.{name}")
        }
    }
}

fn string(text: &str) -> String {
    literal::string(text, '"', Escapes::Utf16)
}

impl Style for JavaStyle {
    fn statement(&self, assertion: &Assertion, file: &TestFile) -> String {
        let actual = assertion.steps.iter().fold(String::new(), |so_far, step| match step {
            Step::Variable(name) => name.clone(),
            Step::Attribute(name) => format!("{so_far}.{name}"),
            Step::Key(key) | Step::Entry(key) => format!("{so_far}.get({})", string(key)),
            Step::Index(index) => format!("{so_far}[{index}]"),
            Step::Element(index) => format!("{so_far}.get({index})"),
            Step::Call(method) | Step::Getter(_, method) => format!("{so_far}.{method}()"),
            Step::Length => format!("{so_far}.size()"),
            Step::Text => format!("{so_far}.toString()"),
            Step::Cast(kind) => format!("(({kind}) {so_far})"),
            Step::Conversion(kind) => format!("({kind}) {so_far}"),
            Step::Pointee => so_far,
        });
        let expected = match &assertion.value {
            Scalar::Null => "null".to_owned(),
            Scalar::Bool(flag) => flag.to_string(),
            Scalar::Number(number) => number.clone(),
            Scalar::String(text) => string(text),
        };
        let word = match assertion.value {
            Scalar::Null => Some("Null"),
            Scalar::Bool(flag) => Some(if flag { "True" } else { "False" }),
            _ => None,
        };
        let is_fraction =
            matches!(&assertion.value, Scalar::Number(number) if number.contains('.'));
        let (library, class) = self.library(file.function(assertion.at.point));
        let method = |name: &str| self.method(class, name);
        let has_own = |word| !method(&format!("assert{word}")).contains('.');
        match (library, word) {
            (Library::AssertJ | Library::Truth, Some(word)) => {
                format!("{}({actual}).is{word}();", method("assertThat"))
            }
            (Library::AssertJ | Library::Truth, None) => {
                format!("{}({actual}).isEqualTo({expected});", method("assertThat"))
            }
            (Library::Hamcrest, _) => {
                let classes = ["org.hamcrest.Matchers", "org.hamcrest.CoreMatchers"];
                let names = classes.into_iter().cartesian_product(["equalTo", "is"]);
                let usable = names.filter(|(_, name)| *name == "equalTo" || expected != "null");
                let matcher = usable
                    .map(|(class, name)| self.method(class, name))
                    .find(|it| !it.contains('.'));
                let matcher = matcher.unwrap_or_else(|| self.method(classes[1], "equalTo"));
                format!("{}({actual}, {matcher}({expected}));", method("assertThat"))
            }
            (_, Some(word)) if has_own(word) || !has_own("Equals") || word == "Null" => {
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

    /// The tests are compiled without the agent, so they find its watcher by name.
    fn watcher_call(&self, _folder: &str, file: usize, point: usize, _names: &[&str]) -> String {
        let variable =
            |(name, kind): &(String, String)| format!("\"{name}\", {}, {name}", string(kind));
        format!(
            "try {{ Class.forName(\"httpmut.watcher.Watcher\")\
             .getMethod(\"watch\", int.class, int.class, Class.class, Object[].class)\
             .invoke(null, {file}, {point}, java.lang.invoke.MethodHandles.lookup().lookupClass(), \
             new Object[] {{{}}}); }} \
             catch (ReflectiveOperationException httpmutError) {{ throw new AssertionError(httpmutError); }}",
            self.types[point].iter().map(variable).join(", ")
        )
    }

    fn collecting(&self, name: &str, element: &str) -> [String; 2] {
        [
            format!("java.util.List<Object> {name} = new java.util.ArrayList<>();"),
            format!("{name}.add({element});"),
        ]
    }
}
