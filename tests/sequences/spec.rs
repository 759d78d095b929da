//! Writes small specifications, and reads plans back.

use serde_json::{Map, Value, json};

use crate::project::Project;

/// A project whose `api.json` has a POST for each name, what it needs, and what it gives.
pub fn project(operations: &[(&str, &str, &str)]) -> Project {
    let path = |&(name, needs, gives): &(&str, &str, &str)| {
        let body =
            json!({"required": true, "content": {"application/json": {"schema": object(needs)}}});
        let operation =
            json!({"operationId": name, "requestBody": body, "responses": answers(object(gives))});
        (format!("/{name}"), json!({"post": operation}))
    };
    with_paths(operations.iter().map(path).collect())
}

pub fn with_paths(paths: Value) -> Project {
    let project = Project::new();
    project.write("api.json", json!({"openapi": "3.0.3", "paths": paths}).to_string());
    project
}

/// The schema of an object that has a string for each of the words.
pub fn object(names: &str) -> Value {
    let names: Vec<_> = names.split_whitespace().collect();
    let properties: Map<_, _> =
        names.iter().map(|n| (n.to_string(), json!({"type": "string"}))).collect();
    json!({"type": "object", "required": names, "properties": properties})
}

pub fn answers(schema: Value) -> Value {
    json!({"200": {"description": "", "content": {"application/json": {"schema": schema}}}})
}

pub fn shop() -> Project {
    project(&[
        ("checkout", "user cart coupon note", "receipt"),
        ("openCart", "store", "cart"),
        ("joinClub", "email", "coupon store"),
        ("ping", "probe", "uptime"),
    ])
}

pub fn plan(project: &Project, flags: &str) -> Value {
    project.drive(&format!("sequences --format json {flags}")).success().json()
}

/// Each sequence as its operations' names, in alphabetical order.
pub fn titles(plan: &Value) -> Vec<String> {
    let title = |sequence: &Value| {
        let steps = sequence["steps"].as_array().unwrap().iter();
        steps.map(|step| step["operation"].as_str().unwrap()).collect::<Vec<_>>().join(", ")
    };
    let mut titles: Vec<_> = plan["sequences"].as_array().unwrap().iter().map(title).collect();
    titles.sort();
    titles
}
