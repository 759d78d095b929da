//! A file of tests: the points at which an assertion can go, and the text with assertions added.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;

use super::expression::{Assertion, PointNo, Step};
use super::syntax::Insertion;
use crate::recording::{Edit, splice};

/// What a language needs in order that `suggest` can add assertions to its tests.
pub(crate) struct Patching {
    /// The name and the text of the watcher's file, unless the watcher is in the agent.
    pub watcher: Option<(&'static str, &'static str)>,
    /// Whether an edited test file takes effect only once the user's command has built it.
    pub is_compiled: bool,
    pub parse: fn(TestSource) -> Parsed,
}

#[derive(Clone, Copy)]
pub(crate) struct TestSource<'a> {
    pub path: &'a str,
    pub text: &'a str,
    /// The name of the tests' runner.
    pub runner: &'a str,
    /// Whether the file has tests of an API. It then has more points, and its watchers look into responses.
    pub is_of_api: bool,
}

impl Patching {
    pub(crate) fn read(&self, source: TestSource) -> TestFile {
        let ((points, collectors), style) = (self.parse)(source);
        let TestSource { path, text, is_of_api, .. } = source;
        TestFile { path: path.into(), text: text.into(), is_of_api, points, collectors, style }
    }
}

pub(crate) type Parsed = ((Vec<Point>, Vec<Collector>), Box<dyn Style>);

/// Writes statements as the file around them would.
pub(crate) trait Style: Send + Sync {
    fn statement(&self, assertion: &Assertion, file: &TestFile) -> String;

    /// What extends a chain with these assertions.
    fn links(&self, _assertions: &[Assertion], _file: &TestFile) -> String {
        unreachable!("the language's files have no chains")
    }

    /// Whether one statement at `point` can compare a whole list, or all the keys of an object.
    fn compares_collections(&self, point: &Point) -> bool;

    /// The statement that keeps what `variable`'s awaited `method` gives as `name`.
    fn awaiting(&self, _name: &str, _variable: &str, _method: &str) -> String {
        unreachable!("the language's watcher awaits nothing")
    }

    /// The call of the watcher in `folder`.
    fn watcher_call(&self, folder: &str, at: PointNo, file: &TestFile) -> String;

    /// The statements that make the list `name`, and that add `element` to it.
    fn collecting(&self, name: &str, element: &str) -> [String; 2];

    /// The imports that the file lacks for these assertions.
    fn imports(&self, _assertions: &[Assertion], _file: &TestFile) -> Vec<Edit> {
        Vec::new()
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
    pub is_of_api: bool,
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
    /// Whether a statement here may await something.
    pub is_async: bool,
    pub chain: Option<Chain>,
}

impl Point {
    pub(crate) fn new(
        insertion: Insertion,
        variables: Vec<Variable>,
        function: Range<usize>,
    ) -> Self {
        Self { insertion, variables, function, is_async: false, chain: None }
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.variables.iter().map(|variable| &*variable.name).collect()
    }
}

/// A chain of calls that checks a response which no variable holds, such as `.get("/").expect(200)`. The
/// point has the response as a variable of [`Origin::Chained`], with the attributes `STATUS` and `BODY`.
pub(crate) struct Chain {
    /// Where further links go.
    pub insertion: Insertion,
    /// The chain's last line, if the watcher can't get at the response, which a recording must then supply.
    pub unwatched_line: Option<u32>,
}

impl Chain {
    pub(crate) const STATUS: &str = "status";
    pub(crate) const BODY: &str = "body";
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
    /// The test of an API sets it by parsing text, which may be a file's as well as a response's.
    Parsed,
    /// It stands for the response of the point's chain.
    Chained,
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
            let at = PointNo { file: number, point: position };
            point.insertion.of(&self.style.watcher_call(folder, at, self))
        };
        let calls = self.points.iter().enumerate().map(call);
        self.edited(calls.chain(self.collectors.iter().flat_map(|one| self.collecting(one))))
    }

    /// The text with `assertions`, which are of this file, and with what they need.
    pub(crate) fn with_assertions(&self, assertions: &[&Assertion]) -> String {
        let mut assertions = Vec::from_iter(assertions.iter().copied().unique().cloned());
        assertions.sort_by_key(|assertion| (assertion.at, assertion.node));
        let mut edits = self.style.imports(&assertions, self);
        let mut bodies = Vec::new();
        for own in assertions.chunk_by(|one, next| one.at == next.at) {
            let point = &self.points[own[0].at.point];
            match &point.chain {
                Some(chain) => edits.push(chain.insertion.of(&self.style.links(own, self))),
                None => {
                    let statements = self.statements(own, &mut bodies);
                    edits.extend(statements.iter().map(|one| point.insertion.of(one)));
                }
            }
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

    /// The statements for the `assertions` of one point. A body that must be awaited gets a variable, whose name
    /// is new to the test. `bodies` has those so far, each with the start of its test.
    fn statements(
        &self,
        assertions: &[Assertion],
        bodies: &mut Vec<(usize, String)>,
    ) -> Vec<String> {
        let point = assertions[0].at.point;
        let (start, function) = (self.points[point].function.start, self.function(point));
        let is_in_word = |letter: char| letter.is_alphanumeric() || "_.".contains(letter);
        let words = function.split(|letter| !is_in_word(letter));
        let used = Vec::from_iter(words.filter_map(|word| word.split('.').next()));
        let (mut statements, mut names) = (Vec::new(), BTreeMap::new());
        for mut assertion in assertions.iter().cloned() {
            if let [Step::Variable(variable), Step::Awaited(method), ..] = &assertion.steps[..] {
                let name = names.entry(variable.clone()).or_insert_with(|| {
                    let mut names = ["body", "data"]
                        .map(str::to_owned)
                        .into_iter()
                        .chain((2..).map(|number| format!("body{number}")));
                    let is_free = |name: &String| {
                        !used.contains(&&**name) && !bodies.contains(&(start, name.clone()))
                    };
                    let name = names.find(is_free).expect("the names never end");
                    bodies.push((start, name.clone()));
                    statements.push(self.style.awaiting(&name, variable, method));
                    name
                });
                assertion.steps.splice(..2, [Step::Variable(name.clone())]);
            }
            statements.push(self.statement(&assertion));
        }
        statements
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
