//! Ways to read what a run of captured responses found.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::project::Project;

/// Every mutant of the numbers and of an error status gets a verdict, by the fastest means.
pub const FLAGS: &str =
    "--operators NPR,R5XX --skip-operators NNR --strategy exhaustive --schedule pooled";

pub fn rows(project: &Project) -> Vec<Value> {
    project.drive("report --format jsonl").success().rows()
}

pub fn report(project: &Project) -> Value {
    project.drive("report --format json").success().json()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The last word of the name of the test that owns a row's response.
pub fn owner(row: &Value) -> &str {
    text(&row["file"]).rsplit('.').nth(2).unwrap().rsplit(['-', '/']).next().unwrap()
}

/// For each owner, a line with the verdicts in order: `+` and a path for a kill, `-` for a survivor.
pub fn verdicts(project: &Project) -> BTreeMap<String, String> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for row in rows(project) {
        let sign = match text(&row["status"]) {
            "killed" => "+",
            "survived" => "-",
            other => other,
        };
        let place = if row["part"] == "status" { "status" } else { text(&row["path"]) };
        lines.entry(owner(&row).to_owned()).or_default().push(format!("{sign}{place}"));
    }
    lines.into_iter().map(|(owner, words)| (owner, words.join(" "))).collect()
}

/// Asserts that just these owners have responses, each with these verdicts.
#[track_caller]
pub fn assert_verdicts(project: &Project, expected: &[(&str, &str)]) {
    let expected = expected.iter().map(|(owner, line)| (owner.to_string(), line.to_string()));
    assert_eq!(verdicts(project), expected.collect());
}

/// Asserts that each of `owners` checks the status and `/checked`, and not `/unchecked`.
#[track_caller]
pub fn assert_usual_verdicts(project: &Project, owners: &str) {
    let usual = owners.split(' ').map(|owner| (owner, "+status +/checked -/unchecked"));
    assert_verdicts(project, &Vec::from_iter(usual));
}

/// The value of `key` in the first row of `wanted`.
pub fn first_of(project: &Project, wanted: &str, key: &str) -> Value {
    rows(project).into_iter().find(|row| owner(row) == wanted).unwrap()[key].clone()
}
