//! Compares a run with what the comments in its tests say of an API's fields.

use std::collections::BTreeSet;

use crate::project::Project;
use crate::results::{list, report};

/// Each line of `file` that makes a request has a comment such as `# => GET /users/{id}: name checked,
/// email unchecked`. Asserts that the fields and their states are just those, and that the finding of each
/// unchecked one is at that line.
#[track_caller]
pub fn assert_fields_as_commented(project: &Project, file: &str) {
    let (mut states, mut places) = (BTreeSet::new(), BTreeSet::new());
    for (line, number) in project.read(file).lines().zip(1..) {
        let comment = ["# => ", "// => "].iter().find_map(|start| line.split_once(start));
        let comment = comment.and_then(|(_, comment)| comment.split_once(": "));
        let Some((endpoint, fields)) = comment else { continue };
        for (key, state) in fields.split(", ").filter_map(|field| field.split_once(' ')) {
            states.insert(format!("{endpoint} /{key} {state}"));
            if state == "unchecked" {
                places.insert(format!("{endpoint} /{key} {file}:{number}"));
            }
        }
    }
    let report = report(project);
    assert_eq!(report["checked"]["measure"], "api");
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let name = |it: &serde_json::Value| format!("{} {}", text(&it["endpoint"]), text(&it["path"]));
    let uses = list(&report, "uses").iter().filter(|used| used["part"] == "body");
    let uses = uses.map(|used| format!("{} {}", name(used), text(&used["state"])));
    assert_eq!(BTreeSet::from_iter(uses), states);
    let findings = list(&report, "findings").iter();
    let findings = findings.filter(|it| it["kind"] == "unchecked" && it["part"] == "body");
    let findings = findings.map(|it| format!("{} {}:{}", name(it), text(&it["file"]), it["line"]));
    assert_eq!(BTreeSet::from_iter(findings), places);
}

/// Asserts that the run has counted the lines of a client, and no API's fields.
#[track_caller]
pub fn assert_only_a_client(project: &Project) {
    let report = report(project);
    assert_eq!(report["checked"]["measure"], "lines");
    assert!(report["api"].is_null(), "{}", report["api"]);
}
