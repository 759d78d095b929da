//! A file of tests: the points at which an assertion can go, and the text with assertions added.

mod javascript;
mod javascript_style;
mod python;
mod python_style;
mod syntax;

use std::fs;
use std::ops::Range;
use std::path::{Component, Path};

use super::expression::Assertion;
use crate::recording::{Edit, splice};
use javascript_style::JavaScriptStyle;
use syntax::Insertion;

pub(super) const PYTHON_WATCHER: &str = "_httpmut_watcher";
pub(super) const JAVASCRIPT_WATCHER: &str = "watcher.cjs";

pub(super) struct TestFile {
    /// The path from the working folder.
    pub path: String,
    pub text: String,
    pub points: Vec<Point>,
    collectors: Vec<Collector>,
    language: Language,
}

enum Language {
    Python,
    JavaScript(JavaScriptStyle),
}

/// A place in a test at which its variables are watched, and where assertions may be added.
pub(super) struct Point {
    insertion: Insertion,
    variables: Vec<Variable>,
    /// The bytes of the test's function.
    function: Range<usize>,
}

struct Variable {
    name: String,
    origin: Origin,
}

/// Where the value of a variable comes from. An assertion is best on the first of these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// The test sets it.
    Own,
    /// It is the list of the collector at this position.
    Collected(usize),
    /// It is a parameter, or was set before the test. It may be the test's own copy of a response.
    Given,
}

/// A new list that keeps the elements of a loop, which no variable of the test holds.
struct Collector {
    name: String,
    element: String,
    before_loop: Insertion,
    in_loop: Insertion,
}

impl TestFile {
    /// Whether the name is that of a file in a language that gets patches.
    pub(super) fn has_known_language(path: &str) -> bool {
        path.ends_with(".py") || javascript::EXTENSION.is_match(path)
    }

    /// `runner` is the name of the tests' runner. The error says why the file gets no patch.
    pub(super) fn read(path: &str, runner: &str) -> Result<Self, String> {
        if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
            || Path::new(path).is_symlink()
        {
            return Err(format!("{path} is a link, or is outside the working folder"));
        }
        let text = fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
        if text.contains("\n//# sourceMappingURL=") {
            return Err(format!("{path} is compiled from another file"));
        }
        Ok(Self::parse(path, text, runner))
    }

    pub(super) fn parse(path: &str, text: String, runner: &str) -> Self {
        let ((points, collectors), language) = if path.ends_with(".py") {
            (python::points(&text), Language::Python)
        } else {
            let tree = javascript::parse(path, &text);
            let style = JavaScriptStyle::of(path, &text, &tree, runner);
            (javascript::points(&text, &tree), Language::JavaScript(style))
        };
        Self { path: path.to_owned(), text, points, collectors, language }
    }

    /// The text of the test that has the point at this position.
    pub(super) fn function(&self, point: usize) -> &str {
        &self.text[self.points[point].function.clone()]
    }

    /// None for a variable that the point doesn't have.
    pub(super) fn origin(&self, point: usize, name: &str) -> Option<Origin> {
        let mut variables = self.points.get(point)?.variables.iter();
        Some(variables.find(|variable| variable.name == name)?.origin)
    }

    /// Makes later assertions ask less of TypeScript's types, and says whether that was still possible.
    pub(super) fn loosen_types(&mut self) -> bool {
        match &mut self.language {
            Language::Python => false,
            Language::JavaScript(style) => style.loosen_types(),
        }
    }

    pub(super) fn statement(&self, assertion: &Assertion) -> String {
        match &self.language {
            Language::Python => {
                python_style::statement(assertion, self.function(assertion.at.point), &self.text)
            }
            Language::JavaScript(style) => style.statement(assertion),
        }
    }

    /// The text with every point calling the watcher in `folder`. `number` is this file's.
    pub(super) fn with_watchers(&self, number: usize, folder: &str) -> String {
        let call = |(position, point): (usize, &Point)| {
            let names: Vec<_> = point.variables.iter().map(|variable| &*variable.name).collect();
            point.insertion.of(&match self.language {
                Language::Python => python::watcher_call(folder, number, position, &names),
                Language::JavaScript(_) => {
                    javascript::watcher_call(folder, number, position, &names)
                }
            })
        };
        let calls = self.points.iter().enumerate().map(call);
        self.edited(calls.chain(self.collectors.iter().flat_map(|one| self.collecting(one))))
    }

    /// The text with `assertions`, which are of this file, and with what they need.
    pub(super) fn with_assertions(&self, assertions: &[&Assertion]) -> String {
        let mut assertions = assertions.to_vec();
        assertions.sort_by_key(|assertion| (assertion.at, assertion.node));
        assertions.dedup();
        let mut edits = Vec::new();
        if let (Language::JavaScript(style), false) = (&self.language, assertions.is_empty()) {
            edits.extend(style.import.clone());
        }
        for assertion in &assertions {
            edits.push(self.points[assertion.at.point].insertion.of(&self.statement(assertion)));
        }
        for (position, collector) in self.collectors.iter().enumerate() {
            if assertions.iter().any(|one| {
                self.origin(one.at.point, one.variable()) == Some(Origin::Collected(position))
            }) {
                edits.extend(self.collecting(collector));
            }
        }
        self.edited(edits.into_iter())
    }

    fn collecting(
        &self,
        Collector { name, element, before_loop, in_loop }: &Collector,
    ) -> [Edit; 2] {
        let (making, adding) = match &self.language {
            Language::Python => (format!("{name} = []"), format!("{name}.append({element})")),
            Language::JavaScript(style) => (
                style.ended(format!("const {name} = []")),
                style.ended(format!("{name}.push({element})")),
            ),
        };
        [before_loop.of(&making), in_loop.of(&adding)]
    }

    fn edited(&self, edits: impl Iterator<Item = Edit>) -> String {
        let mut edits: Vec<_> = edits.collect();
        Edit::sort(&mut edits);
        let bytes = splice(self.text.as_bytes(), &edits).expect("insertions don't overlap");
        String::from_utf8(bytes).expect("text is inserted between characters")
    }
}
