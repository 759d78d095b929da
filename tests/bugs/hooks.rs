//! A Node client that does its work in the hooks of got, which wraps what a hook throws.

use serde_json::json;

use crate::results::{current_node, list, report};

const CLIENT: &str = r#"import got from "got";

function refuseErrors(response) {
  if (response.body.error && response.body.error.code !== "DEPRECATED") {
    throw new Error(response.body.error.message);
  }
  return response;
}

function addLogin(response) {
  response.login = response.body.author.login;
  return response;
}

function addDetail(error) {
  error.detail = error.response?.body;
  return error;
}

function get(path, hooks) {
  return got(`https://forge.test${path}`, { responseType: "json", retry: { limit: 0 }, hooks });
}

export const sha = async () => (await get("/commit", { afterResponse: [refuseErrors] })).body.sha;
export const login = async () => (await get("/release", { afterResponse: [addLogin] })).login;
export const tag = async () => (await get("/tag", { beforeError: [addDetail] })).body.name;
"#;

const TESTS: &str = r#"import assert from "node:assert";
import { test } from "node:test";
import nock from "nock";
import * as client from "./client.mjs";

const serve = (path, body) => nock("https://forge.test").get(path).reply(200, body);

test("sha", async () => {
  serve("/commit", { sha: "a1", author: null, error: { code: "DEPRECATED", message: "Old" } });
  assert.equal(await client.sha(), "a1");
});

test("login", async () => {
  serve("/release", { author: { login: "ann" } });
  assert.equal(await client.login(), "ann");
});

test("tag", async () => {
  serve("/tag", "no JSON");
  const error = await client.tag().catch((error) => error);
  assert.equal(error.name, "ParseError", error.message);
});
"#;

#[test]
fn a_hook_that_crashes_is_a_bug_and_a_hook_that_refuses_is_not() {
    let Some((project, node)) = current_node() else { return };
    project.write("client.mjs", CLIENT).write("client.test.mjs", TESTS);
    project.drive(&format!("--quick -- {node} --test client.test.mjs")).success();

    let report = report(&project);
    let bugs = list(&report, "findings").iter().filter(|it| it["about"] == "client");
    let bugs = Vec::from_iter(bugs.map(|it| json!([it["kind"], it["line"]])));
    assert_eq!(bugs, [json!(["crash", 11])], "{report:#}");
}
