//! Warm processes under Node's runners: one process judges many mutants, and what stays in it fools none.

use std::collections::BTreeSet;

use crate::project::{Project, installed, toolchain};
use crate::verdicts::{NUMBERS, verdicts};

/// The client caches its response in its module, and a bad value stays in the process for good.
const CLIENT: &str = "let cached;
const get = () => (cached ??= JSON.parse(fs.readFileSync('data/a.json')));";
const TESTS: &str = "test('checks', () => {
  fs.appendFileSync('runs', `${process.env.VITEST ? process.ppid : process.pid} ${process.env.HTTPMUT_SELECT}\\n`);
  assert(!fs.promises.spoilt);
  for (const key of ['k1', 'k2', 'k3', 'k4', 'k5', 'k6']) assert.equal(get()[key], 1);
  if (get().poison !== 1) fs.promises.spoilt = true;
});";

fn assert_warm(runner: &str, is_module: bool, prelude: &str) {
    assert_warm_from("node", runner, is_module, prelude);
}

/// `packages` is the folder in which the runner is installed.
fn assert_warm_from(packages: &str, runner: &str, is_module: bool, prelude: &str) {
    let runners = installed(packages).join("node_modules/.bin");
    if !toolchain(["node".into(), runners.clone()]) {
        return;
    }
    let project = Project::new();
    let keys = ["poison", "k1", "k2", "k3", "unread", "k4", "k5", "k6"];
    let body = keys.map(|key| format!("\"{key}\": 1")).join(", ");
    project.write("data/a.json", format!("{{{body}}}")).write("package.json", "{}");
    if is_module {
        let imports = "import fs from 'fs'; import assert from 'assert';";
        project.write("client.mjs", format!("{imports} {CLIENT} export {{ get }};"));
        let test = format!("{imports} import {{ get }} from '../client.mjs'; {prelude} {TESTS}");
        project.write("test/a.test.mjs", test);
    } else {
        let requires = "const fs = require('fs'), assert = require('assert');";
        project.write("client.js", format!("{requires} {CLIENT} module.exports = get;"));
        let test = format!("{requires} const get = require('../client'); {prelude} {TESTS}");
        project.write("test/a.test.js", test);
    }
    std::fs::write(project.link_outside("runs"), "").unwrap();
    let command = if runner.starts_with("node") { runner.into() } else { runners.join(runner) };
    project.drive(&format!("{NUMBERS} --schedule pooled -j1 -- {}", command.display())).success();

    let statuses = verdicts(&project).into_iter().map(|line| line.contains(" killed"));
    assert_eq!(Vec::from_iter(statuses), keys.map(|key| key.starts_with('k')));
    let runs = project.read("runs");
    let selected: Vec<_> = runs.lines().filter(|line| line.ends_with(" node")).collect();
    let processes = BTreeSet::from_iter(&selected).len();
    assert!(processes * 2 < selected.len(), "{processes} processes: {runs}");
}

#[test]
fn mocha_loads_required_modules_afresh() {
    assert_warm("mocha", false, "const test = it;");
}

#[test]
fn node_test_loads_imported_modules_afresh() {
    assert_warm("node --test", true, "import { test } from 'node:test';");
}

#[test]
fn mocha_12_which_is_a_module_itself_loads_imported_modules_afresh() {
    assert_warm_from("node-current", "mocha", true, "const test = it;");
}

#[test]
fn jest_stays_warm() {
    assert_warm("jest --cacheDirectory=.cache", false, "");
}

#[test]
fn vitest_stays_warm() {
    assert_warm("vitest run --globals", true, "");
}
