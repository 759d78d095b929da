//! A runner can't make a mutant pass by writing or updating a snapshot.

use crate::machine::machines;
use crate::project::{DRIVER, Project, Ran, installed, toolchain};
use crate::scene::{RUN, Scene};

/// The test's title has the city in it, so another city gets a new snapshot, and passes.
const FORECAST_TEST: &str = "const day = JSON.parse(readFileSync('data/day.json'));
    test(`in ${day.city}`, () => { expect(day.degrees).toMatchSnapshot(); });";

fn assert_snapshots_are_checks(project: &Project, record: &str, commands: &[String]) {
    project.write("data/day.json", r#"{"city": 7, "degrees": 21, "wind": 3}"#);
    let outside_ci = |line: &str| {
        let mut shell = project.command("sh");
        shell.args(["-c", line]).env_remove("CI").env_remove("GITHUB_ACTIONS");
        Ran::of(&mut shell).success()
    };
    outside_ci(record);
    let snapshots = || project.shell("cat __snapshots__/*").success().stdout;
    let before = snapshots();
    for command in commands {
        outside_ci(&format!("{DRIVER} --fixtures data --operators NPR --timeout 300 {command}"));
        let rows = project.drive("report --format jsonl").success().rows();
        let statuses: Vec<_> = rows.iter().map(|row| row["status"].as_str().unwrap()).collect();
        assert_eq!(statuses, ["killed", "killed", "survived"], "{command}");
        assert_eq!(snapshots(), before, "{command}");
    }
}

#[test]
fn jest_can_neither_add_nor_update_a_snapshot() {
    let jest = installed("node/node_modules/.bin/jest");
    if toolchain([&jest]) {
        let (project, jest) = (Project::new(), jest.display().to_string());
        project.write("package.json", "{}");
        project.write(
            "day.test.js",
            format!("const {{ readFileSync }} = require('fs'); {FORECAST_TEST}"),
        );
        let commands =
            [format!("--schedule pooled -- {jest}"), format!("--schedule solo -- {jest} -u")];
        assert_snapshots_are_checks(&project, &jest, &commands);
    }
}

#[test]
fn vitest_cannot_add_a_snapshot() {
    let vitest = installed("node/node_modules/.bin/vitest");
    if toolchain([&vitest]) {
        let (project, vitest) = (Project::new(), format!("{} run --globals", vitest.display()));
        project
            .write("day.test.mjs", format!("import {{ readFileSync }} from 'fs'; {FORECAST_TEST}"));
        assert_snapshots_are_checks(&project, &vitest, &[format!("--schedule solo -- {vitest}")]);
    }
}

#[test]
fn syrupy_cannot_update_a_snapshot() {
    if toolchain([installed("syrupy/syrupy"), installed("pytest/bin/pytest")]) {
        let project = Project::new();
        project.write(
            "test_day.py",
            "import json\ndef test_day(snapshot):\n    day = json.load(open('data/day.json'))\n    \
             assert [day['city'], day['degrees']] == snapshot\n",
        );
        let link = format!("ln -s {}/* .", installed("syrupy").display());
        project.shell(&link).success();
        let python = installed("pytest/bin/python");
        let update = format!("{} -m pytest --snapshot-update test_day.py", python.display());
        let commands =
            ["solo", "pooled"].map(|schedule| format!("--schedule {schedule} -- {update}"));
        assert_snapshots_are_checks(&project, &update, &commands);
    }
}

#[test]
fn a_golden_file_that_the_test_rewrites_is_a_check() {
    // The second is in the folder of fixtures, so writes to it are diverted like theirs.
    for (machine, golden) in
        machines().into_iter().zip(["on.golden", "data/on.golden", "on.golden"])
    {
        let scene = Scene::with(&format!("cut -d, -f1 data/a.json > {golden}"));
        scene.write(golden, "{\"on\":true\n");
        machine.drive(&scene, RUN).success();
        assert_eq!(scene.verdicts(), crate::scene::TRUE_VERDICTS, "{machine:?}");
        assert_eq!(scene.read(golden), "{\"on\":true\n");
    }
}
