//! The tests of an API in Node, with each framework's test client and against a live server.

use std::path::PathBuf;

use serde_json::Value;

use crate::commented::{assert_fields_as_commented, assert_only_a_client};
use crate::project::{DRIVER, Project, Ran, installed, toolchain};
use crate::results::{finding, report};

const JEST_WITH_MODULES: &str = "-- env NODE_OPTIONS=--experimental-vm-modules jest";

/// An empty project with the packages, and the Node that they need, unless the test must be skipped.
pub fn with_packages() -> Option<(Project, PathBuf)> {
    let (node, modules) = (installed("node-24/bin/node"), installed("node-api/node_modules"));
    let project = toolchain([&node, &modules]).then(Project::new)?;
    std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    project.write("package.json", "{}");
    Some((project, node))
}

/// A quick run in such a project, with that Node and the packages' programs on the `PATH`.
pub fn run(project: &Project, arguments: &str) -> Ran {
    let (node, programs) = (installed("node-24/bin"), project.path("node_modules/.bin"));
    let others = std::env::var("PATH").unwrap();
    let path = format!("{}:{}:{others}", node.display(), programs.display());
    Ran::of(project.command(DRIVER).arg("--quick").args(arguments.split(' ')).env("PATH", path))
}

/// A project of these `files` after a run with `arguments`, unless the test must be skipped.
pub fn judged(arguments: &str, files: &[(&str, &str)]) -> Option<Project> {
    let (project, _) = with_packages()?;
    files.iter().for_each(|(name, text)| _ = project.write(name, text));
    run(&project, arguments).success();
    Some(project)
}

/// The last of the `files` has the tests. Gives the report.
#[track_caller]
pub fn assert_judged_as_commented(arguments: &str, files: &[(&str, &str)]) -> Option<Value> {
    let project = judged(arguments, files)?;
    assert_fields_as_commented(&project, files.last()?.0);
    Some(report(&project))
}

const EXPRESS: &str = r#"
const express = require("express");
const user = (request, response) => response.json({ name: "Ann", email: "ann@example.com" });
const [app, shop, users] = [express(), express(), express.Router()];
users.get("/:id", user);
app.use("/teams/:team", (request, response, next) => next());
app.use("/teams/:team/users", users);
shop.use("/staff", users);
app.use(["/stores/:store", "/shops/:shop"], shop);
app.get(OPTIONAL, user);
module.exports = app;
"#;

const SUPERTEST: &str = r#"
const assert = require("node:assert");
const request = require("supertest");
const app = require("./app");

it("gets a member", async () => {
  const { body } = await request(app).get("/teams/7/users/1").expect(200); // => GET /teams/{team}/users/{id}: name checked, email unchecked
  assert.equal(body.name, "Ann");
});

it("gets the staff", (done) => {
  request.agent(app)
    .get("/shops/north/staff/1") // => GET /shops/{shop}/staff/{id}: name unchecked, email checked
    .expect(/"email":"ann@example.com"/)
    .end(done);
});

it("gets the owner", () => request(app).get("/owner").expect({ name: "Ann", email: "ann@example.com" })); // => GET /owner: name checked, email checked
"#;

#[test]
fn supertest_gets_the_routes_of_express_5_under_mocha() {
    let app = EXPRESS.replace("OPTIONAL", r#""/owner{/:year}""#);
    let files = [("app.js", &*app), ("app.test.js", SUPERTEST)];
    let Some(report) = assert_judged_as_commented("-- mocha app.test.js", &files) else { return };
    assert_eq!(finding(&report, "unchecked", "/email")["test"], "app.test.js::gets a member");
}

#[test]
fn supertest_gets_the_routes_of_express_4_under_jest() {
    let express = installed("node-api/express-4/node_modules/express");
    let app = EXPRESS.replace("OPTIONAL", r#""/owner/:year?""#);
    let app = app.replace(r#""express""#, &format!("{express:?}"));
    assert_judged_as_commented("-- jest", &[("app.js", &app), ("app.test.js", SUPERTEST)]);
}

const KOA: &str = r#"
import Koa from "koa";
import Router from "@koa/router";
const router = new Router({ prefix: "/v1" });
for (const name of ["fetched", "got", "requested", "intercepted"]) {
  router.get(`/${name}/:id`, (context) => (context.body = { name: "Ann", email: "ann@example.com" }));
}
export default new Koa().use(router.routes());
"#;

const LIVE_TESTS: &str = r#"
import assert from "node:assert";
import { once } from "node:events";
import { get } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import axios from "axios";
import { request } from "undici";
import app from "./app.mjs";

async function load(url) {
  await null;
  return (await fetch(url)).json();
}

test("gets users", async (context) => {
  const server = app.listen(0, "127.0.0.1");
  context.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const baseURL = `http://127.0.0.1:${server.address().port}/v1`;
  const api = axios.create({ baseURL });
  api.interceptors.request.use(async (config) => config);

  const fetched = await load(`${baseURL}/fetched/1`); // => GET /v1/fetched/{id}: name checked, email unchecked
  const [got] = await once(get(`${baseURL}/got/1`), "response"); // => GET /v1/got/{id}: name checked, email unchecked
  const requested = await request(`${baseURL}/requested/1`); // => GET /v1/requested/{id}: name checked, email unchecked
  const intercepted = await api.get("/intercepted/1"); // => GET /v1/intercepted/{id}: name checked, email unchecked
  for (const user of [fetched, await json(got), await requested.body.json(), intercepted.data]) assert.equal(user.name, "Ann");
});
"#;

#[test]
fn each_http_library_asks_a_live_koa_server() {
    assert_judged_as_commented("-- node --test", &[("app.mjs", KOA), ("app.test.mjs", LIVE_TESTS)]);
}

const FASTIFY: &str = r#"
module.exports = () => require("fastify")().register(async (users) => {
  for (const name of ["called", "promised", "chained", "ended", "streamed"]) {
    users.get(`/${name}/:id`, async () => ({ name: "Ann", email: "ann@example.com" }));
  }
}, { prefix: "/v1" });
"#;

const INJECTIONS: &str = r#"
const assert = require("node:assert");
const { json } = require("node:stream/consumers");
const build = require("./app");

it("gets users", async () => {
  const app = build();
  const called = await new Promise((resolve) => app.inject("/v1/called/1", (_, response) => resolve(response))); // => GET /v1/called/{id}: name checked, email unchecked
  const promised = await app.inject({ url: "/v1/promised/1" }); // => GET /v1/promised/{id}: name checked, email unchecked
  const chained = await app.inject().get("/v1/chained/1").end(); // => GET /v1/chained/{id}: name checked, email unchecked
  const ended = await new Promise((resolve) => app.inject().get("/v1/ended/1").end((_, response) => resolve(response))); // => GET /v1/ended/{id}: name checked, email unchecked
  const streamed = await app.inject({ url: "/v1/streamed/1", payloadAsStream: true }); // => GET /v1/streamed/{id}: name checked, email unchecked
  const users = [called.json(), JSON.parse(promised.body), JSON.parse(chained.rawPayload), ended.json(), await json(streamed.stream())];
  users.forEach((user) => assert.equal(user.name, "Ann"));
});
"#;

#[test]
fn each_form_of_fastifys_inject_is_tapped() {
    for arguments in ["-- mocha app.test.js", JEST_WITH_MODULES] {
        assert_judged_as_commented(arguments, &[("app.js", FASTIFY), ("app.test.js", INJECTIONS)]);
    }
}

/// The middleware looks at each response and makes it anew, which is no client's doing.
const HONO: &str = r#"
import { Hono } from "hono";
import { cors } from "hono/cors";
const user = { name: "Ann", email: "ann@example.com" };
const app = new Hono().basePath("/v1").use(cors());
app.use(async (context, next) => {
  await next();
  if (context.res.ok) context.header("x-served", "yes");
});
app.route("/users", new Hono().get("/:id", async (context) => context.json(user)));
app.get("/fetched/:id", async () => Response.json(user));
app.post("/typed/:id", async (context) => context.json({ ...user, ...(await context.req.json()) }, 201));
export default app;
"#;

const HONO_TESTS: &str = r#"
import assert from "node:assert";
import { test } from "RUNNER";
import { testClient } from "hono/testing";
import app from "./app.mjs";

test("gets a user", async () => {
  const response = await app.request("/v1/users/1"); // => GET /v1/users/{id}: name checked, email unchecked
  assert.equal((await response.json()).name, "Ann");
});

test("reads no body", async () => {
  const response = await app.fetch(new Request("http://localhost/v1/fetched/1")); // => GET /v1/fetched/{id}: name unchecked, email unchecked
  assert.equal(response.status, 200);
});

test("renames a user", async () => {
  const response = await testClient(app).v1.typed[":id"].$post({ param: { id: "1" }, json: { name: "Bo" } }); // => POST /v1/typed/{id}: name checked, email unchecked
  assert.equal((await response.json()).name, "Bo");
});
"#;

fn assert_hono_is_tapped(runner: &str, arguments: &str) {
    let tests = HONO_TESTS.replace("RUNNER", runner);
    assert_judged_as_commented(arguments, &[("app.mjs", HONO), ("app.test.mjs", &tests)]);
}

#[test]
fn hono_is_tapped_under_node_test() {
    assert_hono_is_tapped("node:test", "-- node --test");
}

#[test]
fn hono_is_tapped_under_vitest() {
    assert_hono_is_tapped("vitest", "-- vitest run");
}

#[test]
fn hono_is_tapped_under_jest() {
    assert_hono_is_tapped("@jest/globals", JEST_WITH_MODULES);
}

const CLIENT: &str = r#"
const axios = require("axios");
const api = axios.create();
api.interceptors.request.use(async (config) => config);
exports.rename = (url) => api.post(url, { name: "Bo" });
exports.nameOf = async (url, send) => (await (await send(url, { method: "POST" })).json()).name;
"#;

const CLIENT_TESTS: &str = r#"
const assert = require("node:assert");
const { once } = require("node:events");
const { test } = require("node:test");
const { nameOf, rename } = require("./client");

test("gets a name", async (context) => {
  const mock = require("express")().post("/users/:id", (request, response) => response.json({ name: "Ann" }));
  const server = mock.listen(0, "127.0.0.1");
  context.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/users/1`;
  assert.equal(await nameOf(url, (...words) => fetch(...words)), "Ann");
  await rename(url);
});
"#;

#[test]
fn a_client_with_an_express_server_for_its_mock_stays_a_client() {
    let files = [("client.js", CLIENT), ("client.test.js", CLIENT_TESTS)];
    let Some(project) = judged("-- node --test", &files) else { return };
    assert_only_a_client(&project);
}
