//! Node clients whose tests load a build, and not the source.

use serde_json::json;

use crate::project::{Project, installed, toolchain};
use crate::results::{list, report};

const CLIENT: &str = r#"// The comments of this file are not in its builds,
// so their lines differ.
async function get(path) {
  const response = await fetch(`https://forge.test${path}`);
  if (!response.ok) throw new Error("The request failed.");
  return response.json();
}

export async function release() {
  return (await get("/release")).author.login;
}

export async function commit() {
  return (await get("/commit")).sha;
}

export function tag() {
  return get("/tag").then((body) => body.tagger.login).catch((error) => {
    throw new Error(error.message);
  });
}
"#;

const TESTS: &str = r#"const assert = require("node:assert");
const { test } = require("node:test");
const nock = require("nock");
const client = require("./dist/client.js");

function check(name, body, expected) {
  test(name, async () => {
    nock("https://forge.test").get(`/${name}`).reply(200, body);
    assert.equal(await client[name](), expected);
  });
}

check("release", { draft: false, author: { login: "ann" } }, "ann");
check("tag", { signed: true, tagger: { login: "bob" } }, "bob");
check("commit", { sha: "a1", author: null, tagger: null }, "a1");
"#;

const WEBPACK: &str = r#"require("webpack")(
  { mode: "production", target: "node", devtool: "source-map", entry: "./src/client.js",
    output: { filename: "client.js", library: { type: "commonjs2" }, devtoolNamespace: "@forge/client" } },
  (error, stats) => process.exit(error || stats.hasErrors() ? 1 : 0),
);
"#;

fn assert_bugs_are_in_the_source(build: &str) {
    let (modules, project) = (installed("node/node_modules"), Project::new());
    if !toolchain(["node".into(), modules.clone()]) {
        return;
    }
    std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    project.write("package.json", "{}").write("bundle.js", WEBPACK);
    project.write("src/client.js", CLIENT).write("client.test.js", TESTS);
    project.shell(build).success();
    project.drive("--quick -- node --test client.test.js").success();

    let report = report(&project);
    let crashes = list(&report, "findings").iter().filter(|it| it["kind"] == "crash");
    let mut places = Vec::from_iter(crashes.map(|it| json!([it["file"], it["line"]])));
    places.sort_by_key(ToString::to_string);
    assert_eq!(places, [json!(["src/client.js", 10]), json!(["src/client.js", 19])], "{report:#}");
}

#[test]
fn a_crash_in_a_compiled_client_is_at_its_source_line() {
    assert_bugs_are_in_the_source(
        "node_modules/.bin/tsc --allowJs --noCheck --removeComments --sourceMap \
         --target es2022 --module commonjs --outDir dist src/client.js",
    );
}

#[test]
fn a_crash_in_a_minified_bundle_of_webpack_is_at_its_source_line() {
    assert_bugs_are_in_the_source("node bundle.js");
}
