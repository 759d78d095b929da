//! The recipes in docs/ci.md, taken from the page itself.

use std::path::Path;

use serde_json::Value;

use crate::project::{DRIVER, Project, Ran, installed, toolchain};

/// The first block of code under a heading.
fn recipe(heading: &str) -> &'static str {
    let page = include_str!("../../docs/ci.md");
    let section = page.split_once(&format!("## {heading}\n")).unwrap().1;
    section.split("```").nth(1).unwrap().split_once('\n').unwrap().1
}

#[test]
fn the_github_workflows_pass_actionlint_which_also_checks_their_use_of_the_action() {
    let actionlint = installed("reports/actionlint/bin/actionlint");
    if toolchain([&actionlint, Path::new("git")]) {
        let project = Project::new();
        project.write("vendor/httpmut/action.yml", include_str!("../../action.yml"));
        project.write(
            ".github/workflows/release.yml",
            include_str!("../../.github/workflows/release.yml"),
        );
        let recipe_with_action =
            |heading| recipe(heading).replace("OWNER/httpmut@TAG", "./vendor/httpmut");
        project.write(".github/workflows/one.yml", recipe_with_action("GitHub Actions"));
        project.write(".github/workflows/shards.yml", recipe("Shards on GitHub"));
        project.write("go.mod", "").drive("init --ci").success();
        project.shell("git init -q").success();
        Ran::of(&mut project.command(actionlint)).success();
    }
}

#[test]
fn gnu_parallel_gives_the_faults_and_findings_of_one_run() {
    let pytest = installed("pytest/bin/pytest");
    if !toolchain([Path::new("parallel"), &pytest]) {
        return;
    }
    let project = Project::new();
    for name in ["a", "b", "c", "d"] {
        project.write(&format!("tests/cassettes/{name}.json"), r#"{"id": 1, "tags": ["x"]}"#);
    }
    project.write("httpmut.toml", "operators = ['NPR', 'EAS', 'OPR']\nschedule = 'pooled'\n");
    project.write(
        "tests/test_all.py",
        "import json
def read(name): return json.load(open(f'tests/cassettes/{name}.json'))
def test_a(): assert read('a')['id'] == 1
def test_b(): assert all(read('b')['tags'])
def test_c(): assert read('c')['tags'] == ['x']
",
    );
    let folders = [Path::new(DRIVER), &pytest].map(|it| it.parent().unwrap().display().to_string());
    let outcome = |line: &str| -> [Value; 2] {
        let mut bash = project.command("bash");
        bash.env("PATH", format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap()));
        Ran::of(bash.env("PARALLEL_HOME", project.root()).args(["-ec", line])).success();
        let report = project.drive("report --format json").success().json();
        project.shell("rm -r httpmut.out").success();
        ["faults", "findings"].map(|key| report[key].clone())
    };
    let sharded = outcome(recipe("GNU parallel"));
    assert_eq!(sharded, outcome("httpmut-drive --fixtures tests/cassettes -- pytest"));
    assert!(sharded[0]["caught"].as_u64() > Some(0) && sharded[1][0].is_object());
}
