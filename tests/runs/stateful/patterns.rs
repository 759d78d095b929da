//! The ways in which a generated suite uses a response. Each pattern writes a few lines of Python.
//!
//! Every pattern passes on the recorded values when the whole suite runs in order, and gives the
//! same result every time. A test of a pattern need not pass when it runs alone.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

/// A pattern's name, and the function that writes its code.
type Pattern = (&'static str, fn(&mut Writer));

pub const PATTERNS: [Pattern; 9] = [
    ("plain", plain),
    ("handover", handover),
    ("leftover", leftover),
    ("cache", cache),
    ("wide fixture", wide_fixture),
    ("teardown", teardown),
    ("order", order),
    ("skip", skip),
    ("import", import),
];

/// A number in a recording.
#[derive(Clone, Copy)]
pub struct Field {
    pub file: &'static str,
    pub key: &'static str,
    pub value: u32,
}

impl Field {
    /// The Python expression that reads the field's response.
    fn load(self) -> String {
        format!("load({:?})", self.file)
    }
}

/// The Python that one pattern adds to a suite.
#[derive(Default)]
pub struct Code {
    /// Additions to `shared.py`, which stands for the client under test.
    pub shared: String,
    pub conftest: String,
    /// Top-level blocks for the test modules, in the order in which they must run.
    pub tests: Vec<String>,
}

/// A variable that outlives a test. It starts as `None`.
struct Store {
    /// The Python expression to read or assign.
    name: String,
    /// The fixture that a test must ask for to use the variable, if any.
    fixture: String,
}

/// Writes the code of one pattern.
pub struct Writer<'a> {
    random: &'a mut Random,
    /// The pattern's position in the suite, which keeps its Python names apart from the others'.
    number: usize,
    /// The field that the pattern is about.
    field: Field,
    /// Another field of the same file.
    sibling: Field,
    /// A field of another file.
    elsewhere: Field,
    code: Code,
}

impl<'a> Writer<'a> {
    pub fn new(
        random: &'a mut Random,
        number: usize,
        field: Field,
        sibling: Field,
        elsewhere: Field,
    ) -> Self {
        Self { random, number, field, sibling, elsewhere, code: Code::default() }
    }

    pub fn finish(self) -> Code {
        self.code
    }

    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(self.random).unwrap().clone()
    }

    /// A one-line statement that checks `field` in the Python expression `response`. The checks
    /// differ in which operators they catch.
    fn check(&mut self, response: &str, Field { key, value, .. }: Field) -> String {
        self.one_of(&[
            format!("assert {response}[{key:?}] == {value}"),
            format!("assert {response}.get({key:?}) == {value}"),
            format!("assert {response}.get({key:?}, {value}) == {value}"),
            format!("abs({response}[{key:?}])"),
        ])
    }

    /// A statement that reads another file, or `pass`. A test that reads another file is selected
    /// for that file's mutants, and its failure may be blamed on them.
    fn perhaps_read_elsewhere(&mut self) -> String {
        let read = self.elsewhere.load();
        let check = self.check(&read, self.elsewhere);
        self.one_of(&[read.clone(), read, check, "pass".to_owned()])
    }

    /// Declares a module global, a class attribute, or an entry of a session fixture.
    fn store(&mut self) -> Store {
        let number = self.number;
        match self.random.random_range(0..3) {
            0 => {
                self.code.shared += &format!("\nstate_{number} = None\n");
                Store { name: format!("shared.state_{number}"), fixture: String::new() }
            }
            1 => {
                self.code.shared += &format!("\nclass Client{number}:\n    state = None\n");
                Store { name: format!("shared.Client{number}.state"), fixture: String::new() }
            }
            _ => {
                let fixture = self.fixture("client", "session", &["return {\"state\": None}"]);
                Store { name: format!("{fixture}[\"state\"]"), fixture }
            }
        }
    }

    /// Adds a fixture to `conftest.py`, and returns its name.
    fn fixture(&mut self, name: &str, scope: &str, body: &[&str]) -> String {
        let name = format!("{name}_{}", self.number);
        let definition = block(&format!("def {name}()"), body);
        self.code.conftest += &format!("\n@pytest.fixture(scope={scope:?})\n{definition}");
        name
    }

    fn test(&mut self, name: &str, fixture: &str, body: &[&str]) {
        self.test_after("", name, fixture, body);
    }

    /// Adds a test that follows the lines `above`, such as a decorator.
    fn test_after(&mut self, above: &str, name: &str, fixture: &str, body: &[&str]) {
        let definition = block(&format!("def test_{}_{name}({fixture})", self.number), body);
        self.code.tests.push(format!("\n{above}{definition}"));
    }

    /// Adds two tests that use `fixture`. They are in one class if its scope is `class`.
    fn two_tests(&mut self, scope: &str, fixture: &str, first: &str, second: &str) {
        if scope == "class" {
            let first = block(&format!("def test_first(self, {fixture})"), &[first]);
            let second = block(&format!("def test_second(self, {fixture})"), &[second]);
            let class = block(&format!("class Test{}", self.number), &[&first, &second]);
            self.code.tests.push(format!("\n{class}"));
        } else {
            self.test("first", fixture, &[first]);
            self.test("second", fixture, &[second]);
        }
    }
}

/// A Python `header:` with the indented `body`, whose items may have several lines.
fn block(header: &str, body: &[&str]) -> String {
    let mut block = format!("{header}:\n");
    for line in body.iter().flat_map(|item| item.lines()) {
        block += &format!("    {line}\n");
    }
    block
}

/// One test reads the response and checks it.
fn plain(writer: &mut Writer) {
    let check = writer.check(&writer.field.load(), writer.field);
    writer.test("checks", "", &[&check]);
}

/// One test stores the response, and only a later one checks it, as with a token.
fn handover(writer: &mut Writer) {
    let Store { name, fixture } = writer.store();
    writer.test("stores", &fixture, &[&format!("{name} = {}", writer.field.load())]);
    let check = writer.check(&name, writer.field);
    let check = writer.one_of(&[
        check.clone(),
        format!("if {name} is not None: {check}"),
        format!("if {name} is None: pytest.skip(\"nothing is stored\")\n{check}"),
    ]);
    let read = writer.perhaps_read_elsewhere();
    writer.test("uses", &fixture, &[&read, &check]);
}

/// A test checks whatever is stored, and only a later one stores the response. The check can fail
/// only in a process that is used again, so it must never count.
fn leftover(writer: &mut Writer) {
    let Store { name, fixture } = writer.store();
    let check = writer.check(&name, writer.field);
    let read = writer.perhaps_read_elsewhere();
    writer.test("trusts", &fixture, &[&read, &format!("if {name} is not None: {check}")]);
    writer.test("leaves", &fixture, &[&format!("{name} = {}", writer.field.load())]);
}

/// The first test to need the response caches it. Another may clear the cache or repair its
/// contents, before or after the test that checks it.
fn cache(writer: &mut Writer) {
    let Store { name, fixture } = writer.store();
    let Field { key, value, .. } = writer.field;
    let fill = format!("if {name} is None: {name} = {}", writer.field.load());
    let check = writer.check(&name, writer.field);
    let heal =
        writer.one_of(&[format!("{name} = None"), format!("{fill}\n{name}[{key:?}] = {value}")]);
    writer.test("fills", &fixture, &[&fill]);
    let healing = writer.one_of(&["never", "before the check", "after the check"]);
    if healing == "before the check" {
        writer.test("heals", &fixture, &[&heal]);
    }
    let read = writer.perhaps_read_elsewhere();
    writer.test("checks", &fixture, &[&read, &fill, &check]);
    if healing == "after the check" {
        writer.test("heals", &fixture, &[&heal]);
    }
}

/// A fixture reads the response once for two tests. The second checks it, and the first may have
/// filled in a missing value.
fn wide_fixture(writer: &mut Writer) {
    let scope = writer.one_of(&["class", "module", "package", "session"]);
    let fixture = writer.fixture("response", scope, &[&format!("return {}", writer.field.load())]);
    let Field { key, value, .. } = writer.field;
    let sibling_check = writer.check(&fixture, writer.sibling);
    let first = writer.one_of(&[
        "pass".to_owned(),
        sibling_check,
        format!("{fixture}.setdefault({key:?}, {value})"),
    ]);
    let second =
        format!("{}\n{}", writer.perhaps_read_elsewhere(), writer.check(&fixture, writer.field));
    writer.two_tests(scope, &fixture, &first, &second);
}

/// A test collects the response, and a teardown checks it. With a wide scope pytest reports the
/// failure against a later test, or against none.
fn teardown(writer: &mut Writer) {
    let (number, load) = (writer.number, writer.field.load());
    let check = writer.check("response", writer.field);
    let later = writer.perhaps_read_elsewhere();
    match writer.one_of(&["function", "class", "module", "package", "session", "unittest", "hook"])
    {
        "unittest" => {
            let check_all = format!("for response in cls.seen: {check}");
            let members: [&str; 5] = [
                "@classmethod",
                &block("def setUpClass(cls)", &["cls.seen = []"]),
                &format!("@classmethod\n{}", block("def tearDownClass(cls)", &[&check_all])),
                &block("def test_first(self)", &[&format!("self.seen.append({load})")]),
                &block("def test_second(self)", &[&later]),
            ];
            let class = block(&format!("class Test{number}(unittest.TestCase)"), &members);
            writer.code.tests.push(format!("\n{class}"));
        }
        // Like a coverage threshold, this changes the exit code after every test has passed.
        "hook" => {
            writer.code.shared += &format!("\nseen_{number} = []\n");
            let check_all =
                block("try", &[&format!("for response in shared.seen_{number}: {check}")]);
            let fail = block("except Exception", &["session.exitstatus = 1"]);
            let hook =
                block(&format!("def pytest_sessionfinish_{number}(session)"), &[&check_all, &fail]);
            writer.code.conftest +=
                &format!("\n@pytest.hookimpl(specname=\"pytest_sessionfinish\")\n{hook}");
            writer.test("collects", "", &[&format!("shared.seen_{number}.append({load})")]);
        }
        scope => {
            let body = ["seen = []", "yield seen", &format!("for response in seen: {check}")];
            let fixture = writer.fixture("seen", scope, &body);
            writer.two_tests(scope, &fixture, &format!("{fixture}.append({load})"), &later);
        }
    }
}

/// A test sets a flag. A later test needs the flag, or is stricter or more tolerant when it is set.
fn order(writer: &mut Writer) {
    let Store { name, fixture } = writer.store();
    let read = writer.perhaps_read_elsewhere();
    writer.test("configures", &fixture, &[&read, &format!("{name} = True")]);
    let check = writer.check("response", writer.field);
    let check = writer.one_of(&[
        format!("assert {name}\n{check}"),
        format!("if {name}: {check}"),
        format!("if not {name}: {check}"),
    ]);
    writer.test("depends", &fixture, &[&format!("response = {}", writer.field.load()), &check]);
}

/// A test is skipped or expected to fail, always or depending on the response. Where one field
/// decides that and another is checked, a mutant of the first hides one of the second in a pool.
fn skip(writer: &mut Writer) {
    let Field { key, value, .. } = writer.field;
    let load = writer.field.load();
    let read = format!("response = {load}");
    let differs = format!("response.get({key:?}) != {value}");
    let check = writer.check("response", writer.sibling);
    match writer.one_of(&["skip", "xfail", "skipif", "lenient mark", "strict mark", "always"]) {
        call @ ("skip" | "xfail") => {
            let leave = format!("if {differs}: pytest.{call}(\"another version\")");
            writer.test("leaves_early", "", &[&read, &leave, &check]);
        }
        "skipif" => {
            let mark = format!(
                "@pytest.mark.skipif({load}.get({key:?}) != {value}, reason=\"another version\")\n"
            );
            writer.test_after(&mark, "is_optional", "", &[&read, &check]);
        }
        "lenient mark" => {
            writer.test_after("@pytest.mark.xfail\n", "may_fail", "", &[&read, &check])
        }
        // This test fails on the recorded value, and the suite fails if a mutant makes it pass.
        "strict mark" => {
            let body: [&str; 2] = [&read, &format!("assert {differs}")];
            writer.test_after("@pytest.mark.xfail(strict=True)\n", "must_fail", "", &body);
        }
        _ => {
            writer.test_after("@pytest.mark.skip\n", "never_runs", "", &[&read, &check]);
            writer.test("only_reads", "", &[&read]);
        }
    }
}

/// The response is read when the client or a test module is imported.
fn import(writer: &mut Writer) {
    let (name, load) = (format!("RESPONSE_{}", writer.number), writer.field.load());
    let read = writer.perhaps_read_elsewhere();
    match writer.one_of(&["client", "test module", "checked at import", "parameter"]) {
        "client" => {
            writer.code.shared += &format!("\n{name} = {load}\n");
            let check = writer.check(&format!("shared.{name}"), writer.field);
            writer.test("checks", "", &[&read, &check]);
        }
        "test module" => {
            let check = writer.check(&name, writer.field);
            writer.test_after(&format!("{name} = {load}\n"), "checks", "", &[&read, &check]);
        }
        "checked at import" => {
            let check = writer.check(&load, writer.field);
            writer.test_after(&format!("{check}\n"), "is_collected", "", &[&read]);
        }
        // The test's id holds the value, so a mutant renames the test or removes it.
        _ => {
            let Field { key, value, .. } = writer.field;
            let mark = format!("@pytest.mark.parametrize(\"key, value\", {load}.items())\n");
            let check = format!("if key == {key:?}: assert value == {value}");
            writer.test_after(&mark, "each", "key, value", &[&check]);
        }
    }
}
