//! What a release wrote must open whole, and its flags, ids, values and score must stay as they are.
//!
//! `freeze` made each release's folder with that release's own program. Never edit those folders,
//! or the projects beside them, to make a test pass.

mod captured;
mod files;
mod odd;
#[path = "../project.rs"]
mod project;

use std::collections::BTreeSet;

use serde_json::Value;

use project::{Project, Ran, checkout};

/// A copy of the project `name`, with what a release made of it in `stored/`.
fn with_stored(name: &str, stored: &str) -> Project {
    let project = Project::copy_of(&format!("tests/release/{name}"));
    let stored = checkout().join("tests/release").join(stored);
    Ran::of(project.command("cp").arg("-R").arg(stored).arg("stored")).success();
    project
}

fn stored_rows(project: &Project, name: &str) -> Vec<Value> {
    let text = project.read(&format!("stored/{name}"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn stored_report(project: &Project) -> Value {
    serde_json::from_str(&project.read("stored/report.json")).unwrap()
}

fn report(project: &Project, output: &str, format: &str) -> Ran {
    project.drive(&format!("report --output {output} --format {format}")).success()
}

/// Asserts that `now` has all that `stored` has. An object may have gained keys, and the text under
/// the keys in `reworded` may have changed.
#[track_caller]
fn assert_keeps(now: &Value, stored: &Value, reworded: &[&str], at: &str) {
    match (now, stored) {
        (Value::Object(now), Value::Object(stored)) => {
            for (key, old) in stored {
                let new = now.get(key).unwrap_or_else(|| panic!("{at}/{key} is missing"));
                if !reworded.contains(&key.as_str()) {
                    assert_keeps(new, old, reworded, &format!("{at}/{key}"));
                }
            }
        }
        (Value::Array(now), Value::Array(stored)) => {
            assert_eq!(now.len(), stored.len(), "the length of {at}");
            for (index, (new, old)) in now.iter().zip(stored).enumerate() {
                assert_keeps(new, old, reworded, &format!("{at}/{index}"));
            }
        }
        _ => assert_eq!(now, stored, "{at}"),
    }
}

/// What two finished runs of the same tests agree on, in whatever order they tried the mutants.
fn outcome(report: &Value) -> Value {
    let key = |finding: &Value| ["kind", "test", "field"].map(|key| finding[key].to_string());
    let findings: BTreeSet<_> = report["findings"].as_array().unwrap().iter().map(key).collect();
    let class = |field: &Value| ["endpoint", "path", "status"].map(|key| field[key].to_string());
    let fields: BTreeSet<_> = report["fields"].as_array().unwrap().iter().map(class).collect();
    let faults = ["caught", "missed", "undecided"].map(|key| &report["faults"][key]);
    serde_json::json!([report["complete"], report["score"], faults, fields, findings])
}

/// `stored` is the release's report, with any result that has been corrected since.
fn assert_reports_are_kept(project: &Project, stored: &Value) {
    let rows = report(project, "stored/finished", "jsonl").rows();
    assert_keeps(&rows.into(), &stored_rows(project, "mutants.jsonl").into(), &[], "rows");
    let now = report(project, "stored/finished", "json").json();
    assert_keeps(&now, stored, &["message", "suggestion"], "report");
}

fn assert_run_has_the_stored_mutants(project: &Project) {
    let mutants = |rows: Vec<Value>| -> BTreeSet<_> {
        let keys = ["id", "operator", "file", "exchange", "part", "path", "before", "after"];
        rows.iter().map(|row| keys.map(|key| row[key].to_string())).collect()
    };
    let rows = report(project, "httpmut.out", "jsonl").rows();
    assert_eq!(mutants(rows), mutants(stored_rows(project, "mutants.jsonl")));
}
