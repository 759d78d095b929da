//! A test that ends its whole process with exit code 0, after it has read a fixture.

use crate::project::{Project, installed, toolchain};
use crate::verdicts::{NUMBERS, project, verdicts};

/// Each file's `n` is checked, and the test that checks `b` then ends the process. So the test of
/// `c` never runs.
fn assert_verdicts_up_to_the_exit(project: &Project, command: &str) {
    project.drive(&format!("{NUMBERS} --schedule pooled -- {command}")).success();
    let without_tests = |line: &String| Vec::from_iter(line.split(' ').take(2)).join(" ");
    let found: Vec<_> = verdicts(project).iter().map(without_tests).collect();
    let expected = [
        "a/n killed",
        "a/m survived",
        "b/n killed",
        "b/m survived",
        "c/n unreached",
        "c/m unreached",
    ];
    assert_eq!(found, expected, "{command}");
}

#[test]
fn a_pytest_test_that_exits_with_success_gets_true_verdicts() {
    let pytest = installed("pytest/bin/pytest");
    if !toolchain([&pytest]) {
        return;
    }
    let prelude = "import json, os, pytest\n\
                   def check(name): assert json.load(open(f'data/{name}.json'))['n'] == 1\n";
    let command = format!("env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {}", pytest.display());
    for tests in [
        "def test_a(): check('a')\ndef test_b(): check('b'); pytest.exit('enough', returncode=0)",
        "def test_only(): check('a'); check('b'); os._exit(0)",
    ] {
        let project = project();
        project.write("test_it.py", format!("{prelude}{tests}\ndef test_c(): check('c')"));
        // The exit would hide the failure of an earlier test, were it not for `-x`.
        let stops_early =
            if tests.contains("test_only") { "--deselect test_it.py::test_c" } else { "-x" };
        assert_verdicts_up_to_the_exit(&project, &format!("{command} {stops_early}"));
    }
}
