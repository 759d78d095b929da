//! Every kind of legal response, against a broken client and a sound one, in each language, from files and captured.

use std::collections::BTreeMap;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use crate::project::{Project, checkout};
use crate::results::{current_node, list, pytest, report};

const HOST: &str = "https://api.test";

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Files,
    Captured,
}

/// A project that is ready to run.
struct Suite {
    project: Project,
    client: &'static str,
    command: String,
    source: Source,
}

/// Each test's exchanges, as `write` puts their method, path, status, headers and body.
fn exchanges(write: fn(&str, &str, u64, Value, String) -> Value) -> BTreeMap<String, Value> {
    let api: BTreeMap<String, Vec<Value>> = serde_json::from_str(include_str!("api.json")).unwrap();
    let one = |it: &Value| {
        let mut headers = it["headers"].clone();
        headers["Content-Type"] = json!("application/json");
        let (method, status) =
            (it["method"].as_str().unwrap_or("GET"), it["status"].as_u64().unwrap_or(200));
        write(
            method,
            it["path"].as_str().unwrap(),
            status,
            headers,
            it.get("body").map_or(String::new(), Value::to_string),
        )
    };
    api.iter().map(|(name, all)| (name.clone(), all.iter().map(one).collect())).collect()
}

fn copy(project: &Project, from: &str, to: &str) {
    project.write(to, std::fs::read(checkout().join("tests/bugs").join(from)).unwrap());
}

fn python(client: &str, source: Source) -> Option<Suite> {
    let (command, project) = (pytest()?, Project::new());
    copy(&project, &format!("python/{client}.py"), "client.py");
    copy(&project, "python/test_client.py", "test_client.py");
    if source == Source::Captured {
        let all = exchanges(|method, path, status, headers, body| {
            json!([method, format!("{HOST}{path}"), status, headers, body])
        });
        project.write("inline.py", format!("EXCHANGES = {}\n", json!(all)));
    } else {
        let interaction = |method: &str, path: &str, status, headers: Value, body| {
            let headers = Value::from_iter(
                headers.as_object().unwrap().iter().map(|(name, value)| (name, json!([value]))),
            );
            json!({
                "request": {"method": method, "uri": format!("{HOST}{path}"), "body": null, "headers": {}},
                "response": {"status": {"code": status, "message": ""}, "headers": headers, "body": {"string": body}},
            })
        };
        for (name, all) in exchanges(interaction) {
            project.write(
                &format!("cassettes/{name}.json"),
                json!({"version": 1, "interactions": all}).to_string(),
            );
        }
    }
    Some(Suite { project, client: "client.py", command, source })
}

fn node(client: &str, source: Source) -> Option<Suite> {
    let (project, node) = current_node()?;
    copy(&project, &format!("node/{client}.cjs"), "client.cjs");
    copy(&project, "node/client.test.cjs", "client.test.cjs");
    let all = exchanges(
        |method, path, status, headers, body| json!({"scope": format!("{HOST}:443"), "method": method, "path": path, "status": status, "rawHeaders": headers, "response": body}),
    );
    if source == Source::Captured {
        project.write("inline.cjs", format!("module.exports = {};\n", json!(all)));
    } else {
        for (name, all) in all {
            project.write(&format!("cassettes/{name}.json"), all.to_string());
        }
    }
    Some(Suite {
        project,
        client: "client.cjs",
        command: format!("-- {node} --test client.test.cjs"),
        source,
    })
}

/// Asserts that the findings about the client are just those that its lines declare, in comments such as
/// `=> crash: author is null`.
fn assert_bugs_as_commented(suite: Option<Suite>, has_specification: bool) {
    let Some(Suite { project, client, command, source }) = suite else { return };
    if has_specification {
        copy(&project, "openapi.yaml", "api.yaml");
    }
    let flag = if has_specification { "--openapi api.yaml" } else { "" };
    project.drive(&format!("--quick {flag} {command}")).success();

    let comment = Regex::new("(?:#|//) => (captured |specified |)([a-z-]+): (.+)").unwrap();
    let (code, report) = (project.read(client), report(&project));
    let mut found =
        Vec::from_iter(list(&report, "findings").iter().filter(|it| it["about"] == "client"));
    let mut missed = Vec::new();
    for (line, number) in code.lines().zip(1..) {
        let Some((_, [need, kind, text])) = comment.captures(line).map(|it| it.extract()) else {
            continue;
        };
        let position = found.iter().position(|it| {
            (&it["file"], &it["line"], &it["kind"])
                == (&json!(client), &json!(number), &json!(kind))
                && it["message"].as_str().unwrap().contains(text)
        });
        match (need, position) {
            ("captured ", _) if source == Source::Files => {}
            // The client knows one word, so a word that no specification lists fails it too.
            ("specified ", _) if !has_specification => found.retain(|it| {
                it["line"] != number || !it["message"].to_string().contains("new_word")
            }),
            (_, Some(position)) => _ = found.remove(position),
            (_, None) => missed.push(format!("{number}: {line}")),
        }
    }
    let unexpected =
        found.iter().map(|it| format!("{}: {} {}", it["line"], it["message"], it["exception"]));
    assert!(
        missed.is_empty() && found.is_empty(),
        "missed:\n{}\nunexpected:\n{}",
        missed.join("\n"),
        unexpected.format("\n")
    );
    assert_eq!(report["complete"], true);
}

#[test]
fn a_broken_python_client_with_files() {
    assert_bugs_as_commented(python("broken", Source::Files), true);
}

#[test]
fn a_broken_python_client_with_captured_responses() {
    assert_bugs_as_commented(python("broken", Source::Captured), true);
}

#[test]
fn a_broken_python_client_is_not_blamed_for_what_only_a_specification_allows() {
    assert_bugs_as_commented(python("broken", Source::Files), false);
}

#[test]
fn a_sound_python_client_with_files() {
    assert_bugs_as_commented(python("sound", Source::Files), true);
}

#[test]
fn a_sound_python_client_with_captured_responses() {
    assert_bugs_as_commented(python("sound", Source::Captured), true);
}

#[test]
fn a_broken_node_client_with_files() {
    assert_bugs_as_commented(node("broken", Source::Files), true);
}

#[test]
fn a_broken_node_client_with_captured_responses() {
    assert_bugs_as_commented(node("broken", Source::Captured), true);
}

#[test]
fn a_sound_node_client_with_files() {
    assert_bugs_as_commented(node("sound", Source::Files), true);
}

#[test]
fn a_sound_node_client_with_captured_responses() {
    assert_bugs_as_commented(node("sound", Source::Captured), true);
}
