//! Hands a report to the libraries in `readers.cjs`.

use serde_json::{Value, json};

use crate::project::{Project, Ran, checkout, installed, toolchain};

/// Runs a script of this folder on a file with `input`, and gives what it prints. None if Node.js
/// or the libraries are missing.
pub fn node(script: &str, task: &str, file: &str, input: &str) -> Option<Ran> {
    let libraries = installed("reports/node_modules");
    toolchain(["node".as_ref(), libraries.as_path()]).then(|| {
        let project = Project::new();
        project.write(file, input);
        let mut node = project.command("node");
        node.env("NODE_PATH", &libraries).arg(checkout().join("tests/reports").join(script));
        Ran::of(node.arg(task).arg(project.path(file))).success()
    })
}

pub fn read(task: &str, input: &str) -> Option<Value> {
    node("readers.cjs", task, "input", input).map(|ran| ran.json())
}

/// Whether each value is valid against its schema.
pub fn valid(pairs: &[(&Value, &Value)]) -> Option<Vec<bool>> {
    read("instances", &json!(pairs).to_string()).map(|it| serde_json::from_value(it).unwrap())
}
