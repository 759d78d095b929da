//! A file of tests: the points at which an assertion can go, and the text with assertions added.

use std::ops::Range;

use super::expression::Assertion;
use super::syntax::Insertion;
use crate::recording::{Edit, splice};

/// What a language needs in order that `suggest` can add assertions to its tests.
pub(crate) struct Patching {
    /// The name and the text of the watcher's file, unless the watcher is in the agent.
    pub watcher: Option<(&'static str, &'static str)>,
    /// Whether an edited test file takes effect only once the user's command has built it.
    pub is_compiled: bool,
    /// Reads a file from its path, its text and the name of the tests' runner.
    pub parse: fn(&str, &str, &str) -> Parsed,
}

impl Patching {
    pub(crate) fn read(&self, path: &str, text: String, runner: &str) -> TestFile {
        let ((points, collectors), style) = (self.parse)(path, &text, runner);
        TestFile { path: path.to_owned(), text, points, collectors, style }
    }
}

pub(crate) type Parsed = ((Vec<Point>, Vec<Collector>), Box<dyn Style>);

/// Writes statements as the file around them would.
pub(crate) trait Style: Send + Sync {
    fn statement(&self, assertion: &Assertion, file: &TestFile) -> String;

    /// The call of the watcher in `folder`, at a point that has variables with these `names`.
    fn watcher_call(&self, folder: &str, file: usize, point: usize, names: &[&str]) -> String;

    /// The statements that make the list `name`, and that add `element` to it.
    fn collecting(&self, name: &str, element: &str) -> [String; 2];

    /// The import that a file without an assertion library needs.
    fn import(&self) -> Option<Edit> {
        None
    }

    /// Makes later assertions ask less of a type checker, and says whether that was still possible.
    fn loosen_types(&mut self) -> bool {
        false
    }
}

pub(crate) struct TestFile {
    /// The path from the working folder.
    pub path: String,
    pub text: String,
    pub points: Vec<Point>,
    collectors: Vec<Collector>,
    pub style: Box<dyn Style>,
}

/// A place in a test at which its variables are watched, and where assertions may be added.
pub(crate) struct Point {
    pub insertion: Insertion,
    pub variables: Vec<Variable>,
    /// The bytes of the test's function.
    pub function: Range<usize>,
}

pub(crate) struct Variable {
    pub name: String,
    pub origin: Origin,
}

/// Where the value of a variable comes from. An assertion is best on the first of these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    /// The test sets it.
    Own,
    /// It is the list of the collector at this position.
    Collected(usize),
    /// It is a parameter, or was set before the test. It may be the test's own copy of a response.
    Given,
}

/// A new list that keeps the elements of a loop, which no variable of the test holds.
pub(crate) struct Collector {
    pub name: String,
    pub element: String,
    pub before_loop: Insertion,
    pub in_loop: Insertion,
}

impl TestFile {
    /// The text of the test that has the point at this position.
    pub(crate) fn function(&self, point: usize) -> &str {
        &self.text[self.points[point].function.clone()]
    }

    /// None for a variable that the point doesn't have.
    pub(crate) fn origin(&self, point: usize, name: &str) -> Option<Origin> {
        let mut variables = self.points.get(point)?.variables.iter();
        Some(variables.find(|variable| variable.name == name)?.origin)
    }

    pub(crate) fn statement(&self, assertion: &Assertion) -> String {
        self.style.statement(assertion, self)
    }

    /// The text with every point calling the watcher in `folder`. `number` is this file's.
    pub(crate) fn with_watchers(&self, number: usize, folder: &str) -> String {
        let call = |(position, point): (usize, &Point)| {
            let names: Vec<_> = point.variables.iter().map(|variable| &*variable.name).collect();
            point.insertion.of(&self.style.watcher_call(folder, number, position, &names))
        };
        let calls = self.points.iter().enumerate().map(call);
        self.edited(calls.chain(self.collectors.iter().flat_map(|one| self.collecting(one))))
    }

    /// The text with `assertions`, which are of this file, and with what they need.
    pub(crate) fn with_assertions(&self, assertions: &[&Assertion]) -> String {
        let mut assertions = assertions.to_vec();
        assertions.sort_by_key(|assertion| (assertion.at, assertion.node));
        assertions.dedup();
        let mut edits = Vec::from_iter(self.style.import().filter(|_| !assertions.is_empty()));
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
        let [making, adding] = self.style.collecting(name, element);
        [before_loop.of(&making), in_loop.of(&adding)]
    }

    fn edited(&self, edits: impl Iterator<Item = Edit>) -> String {
        let mut edits: Vec<_> = edits.collect();
        Edit::sort(&mut edits);
        let bytes = splice(self.text.as_bytes(), &edits).expect("insertions don't overlap");
        String::from_utf8(bytes).expect("text is inserted between characters")
    }
}
