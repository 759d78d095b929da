//! Three small fixtures, and what a run said of their numbers.

use serde_json::Value;

use crate::project::Project;

/// A time limit derived from the baseline could be missed on a busy machine.
pub const NUMBERS: &str = "--fixtures data --operators NPR --skip-operators NNR --timeout 300";

/// Tests are to check `n`, and leave `m` alone.
pub fn project() -> Project {
    let project = Project::new();
    for name in ["a", "b", "c"] {
        project.write(&format!("data/{name}.json"), r#"{"n": 1, "m": 2}"#);
    }
    project
}

/// A line for each mutant: its place, its status, `+` before each test that caught it and `-`
/// before each that missed it.
pub fn verdicts(project: &Project) -> Vec<String> {
    let line = |row: &Value| {
        let text = |key: &str| row[key].as_str().unwrap();
        let file = text("file").rsplit('/').next().unwrap().split('.').next().unwrap();
        let mut line = format!("{file}{} {}", text("path"), text("status"));
        for (key, sign) in [("killed_by", '+'), ("missed_by", '-')] {
            // Some runners choose the order of their tests at random.
            let tests = row[key].as_array().into_iter().flatten().flat_map(Value::as_str);
            for test in std::collections::BTreeSet::from_iter(tests) {
                line += &format!(" {sign}{test}");
            }
        }
        line
    };
    project.drive("report --format jsonl").success().rows().iter().map(line).collect()
}

/// The kill matrix of a suite with a test that checks each file, and one that only reads `a`.
pub fn matrix([a, glance, b, c]: [&str; 4]) -> Vec<String> {
    vec![
        format!("a/n killed +{a} -{glance}"),
        format!("a/m survived -{a} -{glance}"),
        format!("b/n killed +{b}"),
        format!("b/m survived -{b}"),
        format!("c/n killed +{c}"),
        format!("c/m survived -{c}"),
    ]
}

#[track_caller]
pub fn assert_matrix(project: &Project, command: &str, tests: [&str; 4]) {
    project.drive(&format!("{NUMBERS} --schedule pooled --kill-matrix {command}")).success();
    assert_eq!(verdicts(project), matrix(tests));
}
