//! Clients that go on when an error's body is not JSON, with tests that pass whatever they return.

use serde_json::json;

use crate::project::Project;
use crate::results::{current_node, list, pytest, report};

const PYTHON_CLIENT: &str = r#"import requests

def schema():
    response = requests.get("https://forge.test/schema")
    try:
        return None, response.json()
    except ValueError:
        return f"HTTP {response.status_code}", None

def notes():
    response = requests.get("https://forge.test/notes")
    return response.json() if "json" in response.headers["content-type"] else response.text
"#;

const PYTHON_TESTS: &str = r#"import responses
import client

@responses.activate
def test_schema():
    responses.get("https://forge.test/schema", json={"version": 1})
    client.schema()

@responses.activate
def test_notes_loosely():
    responses.get("https://forge.test/notes", json={"text": "a"})
    client.notes()

@responses.activate
def test_notes_strictly():
    responses.get("https://forge.test/notes", json={"text": "b", "pinned": True})
    assert client.notes() == {"text": "b", "pinned": True}
"#;

const NODE_CLIENT: &str = r#"export async function schema() {
  const response = await fetch("https://forge.test/schema");
  try {
    return { value: await response.json() };
  } catch {
    return { error: `HTTP ${response.status}` };
  }
}

export async function notes() {
  const response = await fetch("https://forge.test/notes");
  return response.headers.get("content-type").includes("json") ? response.json() : response.text();
}

export async function draft() {
  const response = await fetch("https://forge.test/draft");
  const text = await response.text();
  return function parse() {
    try {
      return { value: JSON.parse(text) };
    } catch {
      return { error: `HTTP ${response.status}` };
    }
  };
}
"#;

const NODE_TESTS: &str = r#"import assert from "node:assert";
import { test } from "node:test";
import nock from "nock";
import * as client from "./client.mjs";

const serve = (path, body) => nock("https://forge.test").get(path).reply(200, body);

test("schema", async () => {
  serve("/schema", { version: 1 });
  await client.schema();
});

test("notes_loosely", async () => {
  serve("/notes", { text: "a" });
  await client.notes();
});

test("notes_strictly", async () => {
  serve("/notes", { text: "b", pinned: true });
  assert.deepStrictEqual(await client.notes(), { text: "b", pinned: true });
});

test("draft_ends_before_parsing", async () => {
  serve("/draft", { text: "c" });
  await client.draft();
});

test("draft_parsed", async () => {
  serve("/draft", { text: "d", pinned: true });
  (await client.draft())();
});
"#;

/// `notes` returns the gateway's page, as its strict test shows. The other functions read the status once parsing has failed.
fn assert_only_notes_ignores_errors(project: &Project, command: &str) {
    project.drive(&format!("--quick {command}")).success();

    let report = report(project);
    let bugs = list(&report, "findings").iter().filter(|it| it["about"] == "client");
    let is_strict =
        |it: &serde_json::Value| it["test"].as_str().unwrap().ends_with("notes_strictly");
    let bugs = Vec::from_iter(bugs.map(|it| json!([it["kind"], it["line"], is_strict(it)])));
    assert_eq!(bugs, [json!(["error-ignored", 11, true])], "{report:#}");
}

#[test]
fn a_python_client_may_read_the_status_only_when_parsing_fails() {
    let (Some(command), project) = (pytest(), Project::new()) else { return };
    project.write("client.py", PYTHON_CLIENT).write("test_client.py", PYTHON_TESTS);
    assert_only_notes_ignores_errors(&project, &command);
}

#[test]
fn a_node_client_may_read_the_status_only_when_parsing_fails() {
    let Some((project, node)) = current_node() else { return };
    project.write("client.mjs", NODE_CLIENT).write("client.test.mjs", NODE_TESTS);
    assert_only_notes_ignores_errors(&project, &format!("-- {node} --test client.test.mjs"));
}
