//! Looks at mutants through `list` and `show`.

use std::io::Write;

use serde_json::Value;

use crate::project::{DRIVER, Project};

/// A project with one file, `data/NAME`.
pub fn with_file(name: &str, contents: impl AsRef<[u8]>) -> Project {
    let project = Project::new();
    project.write(&format!("data/{name}"), contents);
    project
}

/// The rows for the folder `data`.
pub fn list(project: &Project, flags: &str) -> Vec<Value> {
    project.drive(&format!("list --fixtures data --format jsonl {flags}")).success().rows()
}

/// One field of each row, as text.
pub fn column(rows: &[Value], field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    rows.iter().map(|row| text(&row[field])).collect()
}

/// The mutated file.
pub fn raw(project: &Project, row: &Value) -> Vec<u8> {
    let id = row["id"].as_str().unwrap();
    let flags = ["show", id, "--raw", "--fixtures", "data", "--operators", "all"];
    let output = project.command(DRIVER).args(flags).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The file with the first mutant that the operator makes.
pub fn mutated(project: &Project, operator: &str) -> String {
    String::from_utf8(raw(project, &list(project, &format!("--operators {operator}"))[0])).unwrap()
}

/// A vcrpy cassette with one exchange. `headers` is the inside of a flow mapping.
pub fn cassette(headers: &str, body: &str) -> String {
    format!(
        "interactions:\n- request: {{method: GET, uri: 'https://api.test/a'}}\n  response:\n    \
         status: {{code: 200, message: OK}}\n    headers: {{{headers}}}\n    body:\n      \
         string: {body}\nversion: 1\n"
    )
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
