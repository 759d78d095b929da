//! Reads the uses and causes of a run.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::project::{Project, installed, toolchain};

/// The command that runs pytest with the HTTP libraries and their mocks, unless the test must be skipped.
pub fn pytest() -> Option<String> {
    let python = installed("capture/python/bin/python");
    toolchain([&python])
        .then(|| format!("-- {} -m pytest -q --disable-plugin-autoload", python.display()))
}

/// A project with the current versions of Node's packages, and the Node that they need, unless the test
/// must be skipped.
pub fn current_node() -> Option<(Project, String)> {
    let (node, modules) = (installed("node-24/bin/node"), installed("node-current/node_modules"));
    let project = toolchain([&node, &modules]).then(Project::new)?;
    std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    Some((project, node.display().to_string()))
}

pub fn report(project: &Project) -> Value {
    project.drive("report --format json").success().json()
}

pub fn list<'a>(report: &'a Value, key: &str) -> &'a [Value] {
    report[key].as_array().unwrap()
}

/// Asserts that the uses are just those that the client's lines declare, in comments such as
/// `# => name checked, age weak`.
#[track_caller]
pub fn assert_uses_as_commented(project: &Project, files: &[&str]) {
    let mut expected = BTreeMap::new();
    for file in files {
        for (line, number) in project.read(file).lines().zip(1..) {
            let comment = ["# => ", "// => "].iter().find_map(|start| line.split_once(start));
            for (key, state) in comment
                .iter()
                .flat_map(|(_, uses)| uses.split(", "))
                .filter_map(|one| one.split_once(' '))
            {
                expected.insert(format!("{file}:{number} {key}"), state.to_owned());
            }
        }
    }
    let described = |used: &Value| {
        let (file, key) =
            (used["file"].as_str().unwrap_or("-"), used["key"].as_str().unwrap_or("status"));
        (format!("{file}:{} {key}", used["line"]), used["state"].as_str().unwrap().to_owned())
    };
    assert!(!expected.is_empty());
    assert_eq!(BTreeMap::from_iter(list(&report(project), "uses").iter().map(described)), expected);
}

/// The one finding of this kind whose field ends so.
#[track_caller]
pub fn finding<'a>(report: &'a Value, kind: &str, field: &str) -> &'a Value {
    let fits = |finding: &&Value| {
        finding["kind"] == kind && finding["field"].as_str().unwrap().ends_with(field)
    };
    let found: Vec<_> = list(report, "findings").iter().filter(fits).collect();
    assert_eq!(found.len(), 1, "{kind} {field} in {:#}", report["findings"]);
    found[0]
}

#[track_caller]
pub fn assert_has(value: &Value, text: &str) {
    assert!(value.as_str().unwrap().contains(text), "no {text:?} in {value}");
}

#[track_caller]
pub fn assert_fits_one_screen(summary: &str) {
    assert!(summary.lines().count() <= 40, "{summary}");
    assert!(summary.lines().all(|line| line.chars().count() <= 100), "{summary}");
}
