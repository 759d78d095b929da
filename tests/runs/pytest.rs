//! Runs under the real pytest.

use std::collections::BTreeSet;

use crate::project::{DRIVER, Project, Ran, installed, toolchain};
use crate::results::*;

fn python() -> Option<String> {
    let python = installed("pytest/bin/python");
    toolchain([installed("pytest/bin/pytest")]).then(|| python.display().to_string())
}

/// Runs pooled, with the few operators that keep a real runner's test quick.
fn run(project: &Project, python: &str, flags: &str, pytest_flags: &str) -> Ran {
    let flags = format!("--fixtures data --schedule pooled --strategy exhaustive {flags}");
    let mut command = project.command(DRIVER);
    command.args(flags.split_whitespace()).args(["--", python, "-m", "pytest"]);
    Ran::of(
        command.args(pytest_flags.split_whitespace()).env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1"),
    )
}

fn names<const N: usize>(names: [&str; N]) -> BTreeSet<String> {
    names.map(String::from).into()
}

const LOAD: &str = r#"
import json, os
def load(name):
    with open(f"data/{name}.json") as file:
        return json.load(file)
def log(name):
    with open("log", "a") as file:
        print(name, os.getpid(), os.getppid(), file=file)
"#;

fn project(files: &[&str], tests: &str) -> Project {
    let project = Project::new();
    for name in files {
        project.write(&format!("data/{name}.json"), r#"{"a": 1, "b": 2}"#);
    }
    project.write("test_it.py", format!("{LOAD}{tests}")).link_outside("log");
    project
}

#[test]
fn the_example_needs_no_flag_and_its_weak_test_misses_a_real_bug() {
    let Some(python) = python() else { return };
    let project = Project::copy_of("examples/python");
    let shape_only = |test: &str| {
        let ran =
            project.drive(&format!("--operators NPR,OPR -- {python} -m pytest {test}")).success();
        ran.says(&format!("cassettes/{}/test_repository.yaml", test.replace(".py", "")));
        fields(&report(&project), "shape-only")
    };
    assert!(shape_only("test_weak.py").contains(&"/forks_count".to_owned()));
    assert!(!shape_only("test_strong.py").contains(&"/forks_count".to_owned()));
    project.shell("patch <bug.patch").success();
    project.shell(&format!("{python} -m pytest test_weak.py")).success();
    project.shell(&format!("{python} -m pytest test_strong.py")).exits(1);
}

#[test]
fn probes_run_only_their_own_tests_in_shared_forks_of_one_session() {
    let Some(python) = python() else { return };
    let files: Vec<_> = (0..30).map(|it| it.to_string()).collect();
    let tests = r#"
import pytest, unittest
log("import")
@pytest.mark.parametrize("name", range(1, 30))
def test_a(name):
    log("test")
    assert load(name)["a"] == 1
class Old(unittest.TestCase):
    def test_b(self):
        self.assertEqual(load(0)["b"], 2)
"#;
    let project = project(&files.iter().map(String::as_str).collect::<Vec<_>>(), tests);
    run(&project, &python, "--operators NPR", "").success();
    for row in rows(&project) {
        let file = text(&row["file"]).trim_start_matches("data/").trim_end_matches(".json");
        let (path, test) = match file {
            "0" => ("/b", "test_it.py::Old::test_b".to_owned()),
            _ => ("/a", format!("test_it.py::test_a[{file}]")),
        };
        let killers = if row["path"] == path { vec![test] } else { vec![] };
        assert_eq!(row["killed_by"], serde_json::json!(killers));
        assert_eq!(row["reason"] == "assertion", row["path"] == path);
    }
    let log = project.read("log");
    let pids = |what: &str| -> Vec<_> {
        log.lines()
            .filter(|it| it.starts_with(what))
            .map(|it| it.split(' ').nth(1).unwrap())
            .collect()
    };
    let forked: Vec<_> =
        pids("test").into_iter().filter(|it| !pids("import").contains(it)).collect();
    assert!(forked.len() > forked.iter().collect::<BTreeSet<_>>().len(), "no fork ran two tests");
    assert!(!project.path(".pytest_cache/v/cache/lastfailed").exists());
}

#[test]
fn the_readers_of_files_that_are_read_at_import_are_learnt() {
    let Some(python) = python() else { return };
    let tests = r#"
X, Y, Z = load("x"), load("y"), load("z")
assert Z["a"] == 1
def test_x():
    assert X["a"] == 1
def test_y():
    assert Y["b"] == 2
"#;
    let project = project(&["x", "y", "z"], tests);
    run(&project, &python, "--operators NPR", "").success();
    let killed = names(["data/x.json /a NPR", "data/y.json /b NPR", "data/z.json /a NPR"]);
    assert_eq!(with_status(&project, "killed"), killed);
    assert_eq!(with_status(&project, "survived").len(), 3);
}

#[test]
fn a_test_that_gets_its_data_from_a_cache_or_a_wider_fixture_still_kills() {
    let Some(python) = python() else { return };
    let tests = r#"
import functools, pytest
cached = functools.lru_cache(load)
@pytest.fixture(scope="session")
def wide():
    return load("y")
def test_first(wide):
    cached("x")
def test_cached():
    assert cached("x")["a"] == 1
def test_wide(wide):
    assert wide["b"] == 2
"#;
    let project = project(&["x", "y"], tests);
    run(&project, &python, "--operators NPR", "").success();
    assert_eq!(
        with_status(&project, "killed"),
        names(["data/x.json /a NPR", "data/y.json /b NPR"])
    );
}

#[test]
fn a_test_that_needs_an_earlier_one_gives_no_false_kill() {
    let Some(python) = python() else { return };
    let tests = r#"
state = []
def test_prepare():
    state.append(1)
def test_use():
    assert load("x")["a"] == state[0]
"#;
    let project = project(&["x"], tests);
    run(&project, &python, "--operators NPR", "").success();
    assert_eq!(with_status(&project, "killed"), names(["data/x.json /a NPR"]));
    assert_eq!(with_status(&project, "survived"), names(["data/x.json /b NPR"]));
}

#[test]
fn a_kill_that_spoils_the_process_does_not_pass_for_another_probes() {
    let Some(python) = python() else { return };
    let files: Vec<_> = (0..24).map(|it| it.to_string()).collect();
    let tests = r#"
import pytest
busy = []
@pytest.mark.parametrize("name", range(24))
def test_a(name):
    data = load(name)
    assert not busy
    busy.append(name)
    assert name % 4 or data["a"] == 1
    busy.pop()
"#;
    let project = project(&files.iter().map(String::as_str).collect::<Vec<_>>(), tests);
    run(&project, &python, "--operators NPR", "").success();
    let killed = (0..24).step_by(4).map(|it| format!("data/{it}.json /a NPR")).collect();
    assert_eq!(with_status(&project, "killed"), killed);
}

#[test]
fn threads_xdist_and_a_test_that_exits_all_get_true_verdicts() {
    let Some(python) = python() else { return };
    let tests = r#"
import threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
def test_x():
    assert load("x")["a"] == 1
def test_y():
    if load("y")["b"] != 2:
        os._exit(3)
"#;
    let project = project(&["x", "y"], tests);
    run(&project, &python, "--operators NPR", "-p xdist -n 2 --max-worker-restart 0").success();
    assert_eq!(
        with_status(&project, "killed"),
        names(["data/x.json /a NPR", "data/y.json /b NPR"])
    );
}

#[test]
fn a_command_that_hides_the_plugin_is_run_as_a_plain_program() {
    let Some(python) = python() else { return };
    let project = project(&["x"], "def test_x():\n    assert load('x')['a'] == 1\n");
    project.script(
        "test",
        &format!("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=. {python} -m pytest"),
    );
    project.drive("--fixtures data --operators NPR -- ./test").success();
    assert_eq!(with_status(&project, "killed"), names(["data/x.json /a NPR"]));
}

#[test]
fn a_reader_that_learning_misses_gives_no_false_kill_and_no_false_survivor() {
    let Some(python) = python() else { return };
    let tests = r#"
import pytest
DATA = [load(name) for name in range(6)]
@pytest.mark.parametrize("name", range(6))
def test_a(name):
    assert DATA[name]["a"] == 1
    # Changing all of the other file at once turns this check off.
    other = DATA[name - 1]
    assert other.get("a") != 1 or other["b"] == 2
"#;
    let project = project(&[], tests);
    for name in 0..6 {
        let fields = if name % 2 == 0 { r#""b": 2, "c": 3"# } else { r#""c": 3, "b": 2"# };
        project.write(&format!("data/{name}.json"), format!(r#"{{"a": 1, {fields}}}"#));
    }
    run(&project, &python, "--operators NPR", "").success();
    let survivors = (0..6).map(|it| format!("data/{it}.json /c NPR")).collect();
    assert_eq!(with_status(&project, "survived"), survivors);
    assert_eq!(with_status(&project, "killed").len(), 12);
}

#[test]
fn probes_spend_memory_to_save_time_unless_memory_is_limited() {
    let Some(python) = python() else { return };
    let tests = r#"
import gc
def test_a():
    log(f"{gc.get_threshold()[0] > 10_000},{'mmap_max=0' in os.environ.get('GLIBC_TUNABLES', '')}")
    assert load("x")["a"] == 1
"#;
    let ways = |flags: &str| -> BTreeSet<String> {
        let project = project(&["x"], tests);
        run(&project, &python, &format!("--operators NPR {flags}"), "").success();
        project.read("log").lines().map(|it| it.split(' ').next().unwrap().to_owned()).collect()
    };
    // The exact command is always left as it is.
    assert_eq!(ways(""), names(["False,False", "True,True"]));
    assert_eq!(ways("--memory-limit 2G"), names(["False,False"]));
}
