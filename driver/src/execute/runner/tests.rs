//! Real runners behind the [`Runner`] trait.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::detect::detect;
use super::interface::{Runner, TestRequest};
use crate::execute::command::{Extras, TestCommand};
use crate::execute::launcher::Launcher;
use crate::execute::overrides::Overrides;
use crate::execute::process_results::ProcessResults;
use crate::execute::system::{Cancel, Environment, EnvironmentOptions};
use crate::model::TestName;

const PATIENCE: Duration = Duration::from_secs(300);

/// A path under the folder where `tests/run` installs libraries.
fn installed(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("target/test-libraries").join(path)
}

struct Suite<'a> {
    launcher: Launcher<'a>,
    runner: Box<dyn Runner>,
    baseline: ProcessResults,
}

/// Makes a project of `files` and the fixture `n.json`, which holds `1`. Then it detects the runner
/// of the shell `command`, which `needs` a program or a path, and calls `check`.
fn with_suite(
    needs: impl AsRef<Path>,
    files: &[(&str, &str)],
    command: &str,
    check: fn(&mut Suite),
) {
    const IN_PROJECT: &str = "RUNNER_TEST_IN_PROJECT";
    if std::env::var_os(IN_PROJECT).is_some() {
        let environment =
            Environment::new(&["n.json".into()], &EnvironmentOptions::default()).unwrap();
        let cancel = Cancel::new().unwrap();
        let mut launcher = Launcher::new(&environment, &cancel);
        let words = ["sh", "-c", command].map(Into::into);
        let command = TestCommand::new(&[], &words, Some(PATIENCE), Extras::default()).unwrap();
        if super::caches::may_compile(&command) {
            environment.keep_first_build().unwrap();
        }
        let found = launcher.settling(&mut Vec::new(), |launcher| {
            detect(&command, launcher, None, &mut Default::default())
        });
        let found = found.unwrap();
        assert!(found.results.passed(), "{}", String::from_utf8_lossy(&found.results.output));
        return check(&mut Suite { launcher, runner: found.runner, baseline: found.results });
    }

    let test = std::thread::current().name().unwrap().to_owned();
    if !needs.as_ref().exists() && which::which(needs.as_ref()).is_err() {
        return crate::skipping::skip(&format!("{} is missing", needs.as_ref().display()));
    }
    let project = tempfile::tempdir().unwrap();
    for (name, text) in files.iter().chain(&[("n.json", "1")]) {
        let path = project.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    // All threads share the working folder, so the test runs again in a process of its own.
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", &test]).env(IN_PROJECT, "1").current_dir(project.path());
    let output = again.output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && said.contains(" 1 passed"), "{said}");
}

fn overrides(contents: &str) -> Overrides {
    Overrides { files: vec![(0, contents.into())], ..Overrides::nothing() }
}

impl Suite<'_> {
    /// Runs lists of tests, named by the ends of their names, with these `contents` in the fixture.
    fn run(&mut self, contents: &str, lists: &[&[&str]]) -> ProcessResults {
        let full_name = |end: &&str| -> TestName {
            let mut names = self.baseline.tests.iter().map(|test| &test.name);
            names.find(|name| name.ends_with(end)).unwrap().clone()
        };
        let lists: Vec<Vec<_>> =
            lists.iter().map(|list| list.iter().map(full_name).collect()).collect();
        let lists = lists.iter().map(Vec::as_slice).collect();
        let overrides = &overrides(contents);
        let request = TestRequest { overrides, lists, keep_going: false, timeout: PATIENCE };
        self.runner.some(&mut self.launcher, &request).unwrap()
    }
}

/// The last word of each test's name, sorted, after `+` if it passed, `-` if it failed and `?` if it
/// was skipped.
fn outcomes(results: &ProcessResults) -> String {
    let mut words = Vec::new();
    for test in results.tests.iter().chain(&results.outside) {
        let sign = match (&test.failure, test.skipped) {
            (None, false) => "+",
            (None, true) => "?",
            (Some(_), false) => "-",
            (Some(_), true) => "-?",
        };
        let word = test.name.rsplit([':', ' ', '.', '_']).next().unwrap();
        words.push((word, sign));
    }
    words.sort_unstable();
    Vec::from_iter(words.iter().map(|(word, sign)| format!("{sign}{word}"))).join(" ")
}

/// Checks a suite in which `Checks` passes, `Off` is always skipped, and `Maybe` skips itself unless
/// the fixture is unchanged. The `others` are the outcomes of its further tests.
fn assert_skips(suite: &mut Suite, others: &str) {
    assert_eq!(outcomes(&suite.baseline), format!("+Checks +Maybe ?Off {others}"));
    assert_eq!(outcomes(&suite.run("1", &[&["Maybe"]])), "+Maybe");
    assert_eq!(outcomes(&suite.run("2", &[&["Maybe", "Off"], &["Checks"]])), "-Checks ?Maybe ?Off");
}

fn with_pytest(tests: &str, check: fn(&mut Suite)) {
    let pytest = installed("pytest/bin/pytest");
    let prelude = "import pytest, unittest\ndef n():\n    return int(open('n.json').read())\n";
    let command = format!("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 exec '{}'", pytest.display());
    with_suite(&pytest, &[("test_it.py", &format!("{prelude}{tests}"))], &command, check);
}

/// The failure of each test with a `2` in the fixture must show the value that this gives.
fn assert_shows_what_was_compared(suite: &mut Suite) {
    let results = suite.run("2", &[&["Plain"], &["Deep"]]);
    assert_eq!(outcomes(&results), "-Deep -Plain");
    for failure in results.tests.iter().flat_map(|test| &test.failure) {
        assert!(failure.code.contains("xxxx2xxxx"), "{failure:?}");
    }
}

#[test]
fn a_python_failure_has_the_values_that_its_own_message_cuts_short() {
    let tests = r#"
def body(n): return {"many": list(range(500)), "user": [{"bio": "x" * 400 + str(n) + "x" * 400}]}
def test_Plain(): assert body(n()) == body(1)
class Case(unittest.TestCase):
    def test_Deep(self): self.assertEqual(body(n()), body(1))
"#;
    with_pytest(tests, assert_shows_what_was_compared);
}

#[test]
fn a_node_failure_has_the_values_that_its_own_message_cuts_short() {
    let tests = r#"const assert = require("assert"), test = require("node:test");
const n = () => require("fs").readFileSync("n.json", "utf8");
const body = (n) => ({ user: [{ bio: "x".repeat(400) + n + "x".repeat(400) }] });
test("Plain", () => assert.strictEqual(body(n()).user[0].bio, body(1).user[0].bio, "no"));
test("Deep", () => assert.deepStrictEqual(body(n()), body(1), "no"));"#;
    with_suite("node", &[("a.test.js", tests)], "node --test", assert_shows_what_was_compared);
}

#[test]
fn pytest_and_unittest_tell_skips_and_expected_failures_from_passes() {
    let tests = r#"
def test_Checks(): assert n() == 1
def test_Maybe():
    if n() != 1: pytest.skip()
@pytest.mark.skip
def test_Off(): pass
@pytest.mark.xfail
def test_Xfail(): assert n() == 0
@pytest.mark.xfail
def test_Xpass(): pass
class Old(unittest.TestCase):
    def test_UnitSkip(self): self.skipTest("no")
    @unittest.expectedFailure
    def test_UnitXfail(self): self.fail()
"#;
    with_pytest(tests, |suite| assert_skips(suite, "?UnitSkip ?UnitXfail ?Xfail ?Xpass"));
}

#[test]
fn the_tests_of_a_pytest_module_that_skips_itself_are_skipped() {
    let tests = "if n() != 1: pytest.skip(allow_module_level=True)\ndef test_a(): pass";
    with_pytest(tests, |suite| assert_eq!(outcomes(&suite.run("2", &[&["a"]])), "?a"));
}

#[test]
fn a_failed_teardown_fails_its_list_or_else_the_process_that_several_lists_share() {
    let tests = r#"
def checking(scope):
    @pytest.fixture(scope=scope)
    def seen():
        numbers = []
        yield numbers
        assert set(numbers) <= {1}, f"teardown of {scope}"
    return seen
by_function, by_class, by_module, by_session = map(checking, ["function", "class", "module", "session"])
class TestAll:
    def test_function(self, by_function): by_function.append(n())
    def test_class(self, by_class): by_class.append(n())
    def test_module(self, by_module): by_module.append(n())
    def test_session(self, by_session): by_session.append(n())
    def test_fails(self, by_session):
        by_session.append(n())
        assert n() == 1, "in the call"
    def test_innocent(self, by_class, by_module, by_session): pass
    def test_last(self): pass
"#;
    with_pytest(tests, |suite| {
        for scope in ["function", "class", "module", "session"] {
            let run = suite.run("2", &[&[scope]]);
            let failure = run.tests[0].failure.as_ref().expect(scope);
            assert!(failure.raised.contains(&format!("teardown of {scope}")), "{failure:?}");
            let shared = suite.run("2", &[&[scope], &["innocent"]]);
            assert_eq!(
                [run.outside.is_some(), shared.outside.is_some()],
                [false, scope != "function"]
            );
        }
        let run = suite.run("2", &[&["fails", "last"]]);
        assert_eq!(outcomes(&run), "-fails");
        let raised = &run.tests[0].failure.as_ref().unwrap().raised;
        assert!(
            raised.contains("in the call") && raised.contains("teardown of session"),
            "{raised}"
        );
    });
}

#[test]
fn a_wide_fixture_stays_for_the_next_list_and_is_not_blamed_if_it_cannot_be_set_up_again() {
    let tests = r#"
@pytest.fixture(scope="session")
def client(): return {}
def test_login(client): client["token"] = n()
def test_use(client): assert client.get("token", 1) == 1
STARTS = []
@pytest.fixture(scope="class")
def server():
    assert not STARTS
    STARTS.append(1)
class TestServed:
    def test_first(self, server): pass
    def test_second(self, server): pass
"#;
    with_pytest(tests, |suite| {
        assert_eq!(outcomes(&suite.run("2", &[&["login"], &["use"]])), "+login -use");
        assert_eq!(outcomes(&suite.run("1", &[&["first"], &["second"]])), "+first +second");
        assert_eq!(outcomes(&suite.run("1", &[&["first"], &["use"], &["second"]])), "+first +use");
    });
}

#[test]
fn pytest_runs_each_step_against_its_own_files() {
    with_pytest("def test_a(): assert n() == 1", |suite| {
        let list = [suite.baseline.tests[0].name.clone()];
        let (lists, timeout) = (vec![&list[..]], PATIENCE);
        let step =
            |overrides| TestRequest { overrides, lists: lists.clone(), keep_going: false, timeout };
        let files = [overrides("2"), Overrides::nothing(), overrides("3")];
        let steps = files.each_ref().map(step);
        let runs = suite.runner.in_steps(&mut suite.launcher, &steps).unwrap();
        assert_eq!(Vec::from_iter(runs.iter().map(outcomes)), ["-a", "+a", "-a"]);
    });
}

#[test]
fn connections_to_a_local_service_are_counted_for_the_test_that_makes_them() {
    let tests = r#"
import socket
def test_quiet(): n()
def test_calls():
    with socket.create_server(("127.0.0.1", 0)) as server:
        for _ in range(n()): socket.create_connection(server.getsockname()).close()
"#;
    with_pytest(tests, |suite| {
        let counts =
            |run: &ProcessResults| Vec::from_iter(run.tests.iter().map(|test| test.connections));
        assert_eq!(counts(&suite.baseline), [0, 1]);
        let run = suite.run("3", &[&["quiet", "calls"]]);
        assert_eq!((counts(&run), run.connections), (vec![0, 3], 3));
    });
}

fn with_node(runner: &str, tests: &str, check: fn(&mut Suite)) {
    let prelude = "const assert = require('assert');\n\
                   const n = () => Number(require('fs').readFileSync('n.json'));\n";
    let runners = installed("node/node_modules/.bin");
    let files = [("package.json", "{}"), ("test/it.test.js", &format!("{prelude}{tests}"))];
    with_suite(&runners, &files, &format!("PATH='{}':$PATH {runner}", runners.display()), check);
}

#[test]
fn node_test_tells_skips_from_passes() {
    let tests = "const { describe, test } = require('node:test');
        test('Maybe', (t) => { if (n() !== 1) t.skip(); });
        test('Checks', () => assert.equal(n(), 1));
        describe('group', () => { test('Off', { skip: true }, () => {}); });
        test('Parts', async (t) => { await t.test('part', (part) => part.skip()); });
        test('Todo', { todo: true }, () => assert.equal(n(), 0));";
    with_node("node --test", tests, |suite| {
        assert_skips(suite, "?Parts ?Todo");
        let by_test = |position| {
            suite.baseline.opened.iter().filter(|open| open.by == Some(position)).count()
        };
        assert_eq!([by_test(0), by_test(1)], [1, 1]);
    });
}

#[test]
fn jest_tells_skips_from_passes() {
    let tests = "test('Checks', () => assert.equal(n(), 1));
        (n() === 1 ? test : test.skip)('Maybe', () => {});
        test.skip('Off', () => {});
        test.todo('Todo');
        test.failing('Xfail', () => assert.equal(n(), 0));";
    with_node("jest --cacheDirectory=.cache", tests, |suite| assert_skips(suite, "?Todo ?Xfail"));
}

#[test]
fn mocha_tells_skips_from_passes() {
    let tests = "it('Checks', () => assert.equal(n(), 1));
        it('Maybe', function () { if (n() !== 1) this.skip(); });
        describe.skip('group', () => { it('Off', () => {}); });
        it('Todo');";
    with_node("mocha", tests, |suite| assert_skips(suite, "?Todo"));
}

#[test]
fn vitest_tells_skips_from_passes() {
    let tests = "test('Checks', () => assert.equal(n(), 1));
        test('Maybe', (context) => { if (n() !== 1) context.skip(); });
        test.skip('Off', () => {});
        test.todo('Todo');
        test.fails('Xfail', () => assert.equal(n(), 0));";
    with_node("vitest run --globals", tests, |suite| assert_skips(suite, "?Todo ?Xfail"));
}

#[test]
fn go_tells_skips_from_passes() {
    let tests = r#"package suite
        import ("os"; "testing")
        func same() bool { text, _ := os.ReadFile("n.json"); return string(text) == "1" }
        func Test_Checks(t *testing.T) { if !same() { t.Fail() } }
        func Test_Maybe(t *testing.T) { if !same() { t.Skip() } }
        func Test_Off(t *testing.T) { t.Skip() }
        func Test_Parts(t *testing.T) { t.Run("a", func(t *testing.T) { t.Skip() }) }
        func Test_Some(t *testing.T) {
            t.Run("a", func(t *testing.T) { t.Skip() })
            t.Run("b", func(t *testing.T) {})
        }"#;
    let files = [("go.mod", "module example.com/suite\ngo 1.21\n"), ("it_test.go", tests)];
    with_suite("go", &files, "go test -vet=off", |suite| assert_skips(suite, "?Parts +Some"));
}

#[test]
fn junit_tells_skips_from_passes() {
    let tests = r#"import java.nio.file.*;
        import org.junit.jupiter.api.*;
        class ItTest {
            boolean same() throws Exception { return Files.readString(Path.of("n.json")).equals("1"); }
            @Test void Checks() throws Exception { Assertions.assertTrue(same()); }
            @Test void Maybe() throws Exception { Assumptions.assumeTrue(same()); }
            @Test @Disabled void Off() {}
        }
        @Disabled class WholeTest { @Test void Whole() {} }"#;
    let pom = include_str!("../../../../examples/java/pom.xml");
    let command = format!("mvn -q -o '-Dmaven.repo.local={}' test", installed("maven").display());
    let files = [("pom.xml", pom), ("src/test/java/ItTest.java", tests)];
    with_suite(installed("maven/complete"), &files, &command, |suite| {
        assert_eq!(suite.runner.name(), "the JVM under Maven");
        assert_skips(suite, "?Whole");
    });
}
