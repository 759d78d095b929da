//! The examples that need no recording.

use std::path::Path;

use crate::project::{DRIVER, Project, Ran, installed, toolchain};
use crate::results::assert_verdicts;

fn only_the_strong_test_checks_the_forks(example: &str, strong: &str, weak: &str) {
    let project = Project::copy_of(&format!("examples/{example}"));
    let libraries = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(installed("capture/python"), libraries.path().join(example))
        .unwrap();
    let folder = Path::new(DRIVER).parent().unwrap().display();
    let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
    let mut run = project.command("./run");
    run.args(["--operators", "NPR", "--strategy", "exhaustive"]);
    Ran::of(run.env("PATH", path).env("LIBRARIES", libraries.path())).success();
    assert_verdicts(&project, &[(strong, "+/forks_count"), (weak, "-/forks_count")]);
}

#[test]
fn the_go_example_runs_on_httptest() {
    if toolchain(["go"]) {
        only_the_strong_test_checks_the_forks("go-httptest", "TestStrong", "TestWeak");
    }
}

#[test]
fn the_python_example_runs_on_responses() {
    if toolchain([installed("capture/python/bin/pytest")]) {
        only_the_strong_test_checks_the_forks("python-responses", "test_strong", "test_weak");
    }
}

#[test]
fn the_node_example_runs_on_an_injected_fetch() {
    if toolchain(["node"]) {
        only_the_strong_test_checks_the_forks("node-fetch", "strong", "weak");
    }
}
