//! A small project to run, and ways to read what a run found.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::project::Project;

pub const USER: &str = r#"{"id": 7, "name": "Ada", "admin": false, "tags": ["a", "b"]}"#;

/// A test that checks the name, needs the id to be there, and ignores the rest.
pub fn user_project() -> Project {
    let project = Project::new();
    project.write("data/user.json", USER);
    project.script(
        "test",
        r#"grep -q '"name": "Ada"' data/user.json && grep -q '"id":' data/user.json"#,
    );
    project
}

pub fn rows(project: &Project) -> Vec<Value> {
    project.drive("report --format jsonl").success().rows()
}

pub fn report(project: &Project) -> Value {
    project.drive("report --format json").success().json()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Each mutant's status by id.
pub fn statuses(project: &Project) -> BTreeMap<String, String> {
    rows(project).iter().map(|row| (text(&row["id"]).into(), text(&row["status"]).into())).collect()
}

/// The mutants with a status, each as `file path operator`.
pub fn with_status(project: &Project, status: &str) -> BTreeSet<String> {
    let name = |row: &Value| ["file", "path", "operator"].map(|key| text(&row[key])).join(" ");
    rows(project).iter().filter(|row| row["status"] == status).map(name).collect()
}

/// The paths of the body fields of a class.
pub fn fields(report: &Value, class: &str) -> Vec<String> {
    let fields = report["fields"].as_array().unwrap().iter();
    let wanted = fields.filter(|field| field["status"] == class && field["part"] == "body");
    wanted.map(|field| text(&field["path"]).to_owned()).collect()
}

pub fn id_of(project: &Project, fixtures: &str, path: &str, operator: &str) -> String {
    let rows =
        project.drive(&format!("list --fixtures {fixtures} --format jsonl")).success().rows();
    let row = rows.iter().find(|row| row["path"] == path && row["operator"] == operator);
    text(&row.unwrap()["id"]).to_owned()
}
