//! The tracer for Node.

use crate::project::{DRIVER, Project, Ran, installed, toolchain};
use crate::results::{assert_has, assert_uses_as_commented, list, report};

/// The types take up lines that the compiled code lacks, so only a source map gives the right ones.
const TYPESCRIPT: &str = r#"interface Pet {
  name: string;
  age: number;
}

export async function pet(fetcher: () => Promise<Response>): Promise<Pet> {
  const response = await fetcher();
  if (!response.ok) throw new Error("failed"); // => status unchecked
  const body = await response.json();
  return {
    name: body.name, // => name checked
    age: body.age, // => age unchecked
    visits: body.visits ?? 0, // => visits weak
    owner: body.onwer, // => onwer never-present
    tag: response.headers.get("ETag"), // => etag unchecked
  } as Pet;
}
"#;

const TEST: &str = r#"
it("gets a pet", async () => {
  const text = JSON.stringify({ name: "Rex", age: 3, visits: 0, owner: "Ann" });
  const found = await pet(async () => new Response(text, { headers: { ETag: "abc" } }));
  assert.deepEqual([found.name, found.visits], ["Rex", 0]);
});
"#;

fn project_with_modules() -> Option<Project> {
    let modules = installed("node/node_modules");
    let project = toolchain(["node".into(), modules.clone()]).then(Project::new)?;
    std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    project.write("package.json", "{}");
    Some(project)
}

fn assert_traced(project: &Project, file: &str, test_file: &str, command: &str) {
    project.drive(&format!("--quick --operators R4XX,NPR,PVR,HVR -- {command}")).success();
    assert_uses_as_commented(project, &[file]);
    assert_eq!(report(project)["uses"][0]["tests"][0], format!("{test_file}::gets a pet"));
}

#[test]
fn typescript_is_traced_under_vitest() {
    let Some(project) = project_with_modules() else { return };
    let imports = "import { it } from 'vitest'; import assert from 'node:assert'; import { pet } from './pets';";
    project.write("pets.ts", TYPESCRIPT).write("pets.test.ts", format!("{imports}{TEST}"));
    assert_traced(&project, "pets.ts", "pets.test.ts", "node_modules/.bin/vitest run");
}

/// Gives `project` the current versions of the packages, and runs `command` with the Node that they need.
fn has_run_with_current_packages(project: &Project, command: &str) -> bool {
    let (node, modules) = (installed("node-24/bin"), installed("node-current/node_modules"));
    if !toolchain([&node, &modules]) {
        return false;
    }
    std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    project.write("package.json", "{}");
    let path = format!("{}:{}", node.display(), std::env::var("PATH").unwrap());
    let arguments = format!("--quick --operators R4XX,NPR,PVR,HVR -- {command}");
    Ran::of(project.command(DRIVER).args(arguments.split(' ')).env("PATH", path)).success();
    true
}

#[test]
fn typescript_is_traced_under_vitest_5_which_keeps_its_source_maps_apart() {
    let imports = "import { it } from 'vitest'; import assert from 'node:assert'; import { pet } from './pets';";
    for pool in ["forks", "vmThreads"] {
        let project = Project::new();
        project.write("pets.ts", TYPESCRIPT).write("pets.test.ts", format!("{imports}{TEST}"));
        let command = format!("node_modules/.bin/vitest run --pool={pool}");
        if has_run_with_current_packages(&project, &command) {
            assert_uses_as_commented(&project, &["pets.ts"]);
            assert_eq!(report(&project)["uses"][0]["tests"][0], "pets.test.ts::gets a pet");
        }
    }
}

/// Runs the cases of `current/cases.cjs` as tests in the `file`, where `preamble` defines `cases` and `test`.
fn assert_each_request_is_one_traced_response(file: &str, preamble: &str, command: &str) {
    let project = Project::copy_of("tests/uses/current");
    let tests = "for (const [name, run] of Object.entries(cases)) test(name, () => run());";
    project.write(file, format!("{preamble}\n{tests}\n"));
    if has_run_with_current_packages(&project, command) {
        assert_uses_as_commented(&project, &["shelter.cjs"]);
        let report = report(&project);
        let mut kinds = list(&report, "findings").iter().map(|finding| &finding["kind"]);
        assert!(kinds.all(|kind| kind != "error-accepted"), "{report:#}");
        let responses = project.shell("cat httpmut.out/captured/* | grep -c '\"ordinal\"'");
        assert_eq!(responses.stdout, "5\n");
    }
}

#[test]
fn undici_axios_and_clones_are_traced_under_node_test() {
    let preamble =
        "import { test } from 'node:test'; import 'undici'; import cases from './cases.cjs';";
    assert_each_request_is_one_traced_response("a.test.mjs", preamble, "node --test");
}

#[test]
fn undici_axios_and_clones_are_traced_under_jest() {
    let preamble = "const cases = require('./cases.cjs');";
    assert_each_request_is_one_traced_response("a.test.js", preamble, "node_modules/.bin/jest");
}

#[test]
fn undici_axios_and_clones_are_traced_in_a_vm_pool_of_vitest() {
    let preamble = "import { test } from 'vitest'; import cases from './cases.cjs';";
    let command = "node_modules/.bin/vitest run --pool=vmForks";
    assert_each_request_is_one_traced_response("a.test.mjs", preamble, command);
}

#[test]
fn code_that_babel_compiles_is_traced_under_jest() {
    let Some(project) = project_with_modules() else { return };
    let (_, function) = TYPESCRIPT.split_once("Promise<Pet> {").unwrap();
    let javascript = format!(
        "\n\n\n\nexports.pet = async function pet(fetcher) {{{}",
        function.replace(" as Pet", "")
    );
    let imports = "const assert = require('node:assert'); const { pet } = require('./pets');";
    project.write("pets.js", javascript).write("pets.test.js", format!("{imports}{TEST}"));
    assert_traced(&project, "pets.js", "pets.test.js", "node_modules/.bin/jest");
}

const WITH_HTTP: &str = r#"const http = require("node:http");
exports.pet = async (url) => {
  const response = await new Promise((resolve) => http.get(url, resolve));
  const body = structuredClone(JSON.parse(Buffer.concat(await response.toArray())).pet); // => pet checked
  if (response.statusCode >= 400) throw new Error("failed"); // => status unchecked
  return [body.name, response.headers["retry-after"]]; // => name checked, retry-after unchecked
};
"#;

const NOCK_TEST: &str = r#"require("node:test")("gets a pet", async () => {
  require("nock")("http://pets.test").get("/").reply(200, { pet: { name: "Rex" } }, { "Retry-After": "30" });
  require("node:assert").equal((await require("./pets.cjs").pet("http://pets.test/"))[0], "Rex");
});
"#;

#[test]
fn node_http_is_traced_under_node_test() {
    let Some(project) = project_with_modules() else { return };
    project.write("pets.cjs", WITH_HTTP).write("pets.test.cjs", NOCK_TEST);
    assert_traced(&project, "pets.cjs", "pets.test.cjs", "node --test");
}

const ECHO: &str = r#"const assert = require("node:assert"), fixture = require("./user.json");
const getUser = async () => (await new Response(JSON.stringify(fixture)).json()).user;
require("node:test")("gets", async () => assert.deepStrictEqual(await getUser(), fixture.user));
"#;

#[test]
fn a_test_that_expects_the_fixture_that_it_serves_is_told_so() {
    let Some(project) = project_with_modules() else { return };
    project.write("a.test.js", ECHO).write("user.json", r#"{"user": {"id": 7, "name": "Ann"}}"#);
    project.drive("--fixtures user.json --operators BPR,NPR,PVR -- node --test").success();
    let report = report(&project);
    let [cause] = list(&report, "causes") else { panic!("{report:#}") };
    assert_eq!(
        format!("{} {} {}", cause["kind"], cause["file"], cause["line"]),
        r#""echoed-fixture" "a.test.js" 3"#
    );
    assert_has(&cause["message"], "expected value comes from the fixture");
    assert_has(&cause["message"], "--capture");
}
