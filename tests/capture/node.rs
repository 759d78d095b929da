//! The library taps for Node, with the real mocks and runners.

use crate::project::{Project, installed, toolchain};
use crate::results::{FLAGS, assert_usual_verdicts, first_of, owner, rows};

/// Runs the `cases` of `mocks.cjs` as tests in the `file`, which starts with `preamble`.
fn run(file: &str, preamble: &str, cases: &str, command: &str) -> Option<Project> {
    let modules = installed("node/node_modules");
    if !toolchain(["node".into(), modules.clone()]) {
        return None;
    }
    let project = Project::new();
    std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    project.write("package.json", "{}").write("mocks.cjs", include_str!("mocks.cjs"));
    let tests = cases.split(' ').map(|case| format!("it('{case}', () => mocks.{case}());\n"));
    let tests: String = tests.collect();
    project.write(file, format!("{preamble}\ndescribe('client', () => {{\n{tests}}});\n"));
    project.drive(&format!("{FLAGS} -- {command}")).success();

    assert_usual_verdicts(&project, cases);
    for row in rows(&project) {
        let origin = if owner(&row) == "both_taps" { "socket" } else { "library" };
        assert_eq!(row["origin"], origin, "{row}");
    }
    Some(project)
}

const REQUIRE: &str = "const mocks = require('./mocks.cjs');";

#[test]
fn every_mock_is_tapped_once_under_node_test() {
    let preamble = format!("const {{ describe, it }} = require('node:test'); {REQUIRE}");
    let cases = "injected nock_fetch nock_http msw_fetch msw_http fetch_mock mock_agent undici_fetch \
                 undici_request undici_pool template_once template_again clone_first both_taps";
    let Some(project) = run("a.test.cjs", &preamble, cases, "node --test") else { return };
    let requests = [
        ("nock_fetch", "POST"),
        ("msw_fetch", "POST"),
        ("msw_http", "GET"),
        ("undici_pool", "GET"),
    ];
    for (case, method) in requests {
        assert_eq!(first_of(&project, case, "request"), format!("{method} http://api.test/thing"));
    }
}

#[test]
fn a_request_that_names_no_method_or_path_has_the_defaults() {
    let Some(project) = run("a.cjs", REQUIRE, "nock_13", "node_modules/.bin/mocha a.cjs") else {
        return;
    };
    assert_eq!(first_of(&project, "nock_13", "request"), "GET http://api.test/");
}

#[test]
fn mocks_are_tapped_under_jest() {
    run("a.test.js", REQUIRE, "injected nock_http", "node_modules/.bin/jest");
}

#[test]
fn mocks_are_tapped_under_mocha() {
    run("a.cjs", REQUIRE, "injected nock_http", "node_modules/.bin/mocha a.cjs");
}

#[test]
fn mocks_and_a_server_are_tapped_under_vitest() {
    let preamble = "import { describe, it } from 'vitest'; import mocks from './mocks.cjs';";
    run("a.test.mjs", preamble, "msw_fetch both_taps", "node_modules/.bin/vitest run");
}
