//! Patches for Jest, Vitest, Mocha and node:test.

use crate::project::{Project, installed, toolchain};
use crate::steps::{added, apply_suggested};

const CLIENT: &str = r#"const fs = require("node:fs");
exports.pet = async () => {
  const body = JSON.parse(fs.readFileSync("pet.json", "utf8"));
  return { "pet-name": body.name, born: new Date(body.born) };
};
"#;

/// Runs the tests in `file`, and asserts that the patch adds `expected` and fixes everything.
fn assert_patched(file: &str, tests: &str, command: &str, expected: &[&str]) {
    let modules = installed("node/node_modules");
    if !toolchain(["node".into(), "git".into(), modules.clone()]) {
        return;
    }
    let project = Project::new();
    std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    project.write("package.json", "{}").write("pets.js", CLIENT).write(file, tests);
    project
        .write("pets.d.ts", "export function pet(): Promise<{ born?: Date; 'pet-name': string }>;");
    project.write("pet.json", r#"{"name": "Rex", "born": "2020-01-02T03:04:05Z"}"#);
    project
        .drive(&format!("--quick -j1 --fixtures pet.json --operators PVR -- {command}"))
        .success();
    assert_eq!(added(&apply_suggested(&project, "-j1", &[file]).stdout), expected);
    project.drive("recheck -j1").success();
}

#[test]
fn typescript_under_vitest_gets_its_missing_import() {
    let tests = "import { test } from \"vitest\"\nimport { pet } from \"./pets\"\n\ntest(\"gets one\", async () => {\n  \
                 const { born, \"pet-name\": name }: { born?: Date; \"pet-name\": string } = await pet()\n})\n";
    let expected = [
        r#"import { expect } from "vitest""#,
        r#"expect(name).toBe("Rex")"#,
        r#"expect(born.toISOString()).toBe("2020-01-02T03:04:05.000Z")"#,
    ];
    assert_patched("pets.test.ts", tests, "node_modules/.bin/vitest run", &expected);
}

#[test]
fn mocha_gets_assertions_before_a_callback_ends_the_test() {
    let tests = "const assert = require('assert');\nconst { pet } = require('./pets');\n\nit('gets one', (done) => {\n  \
                 pet().then((found) => {\n    assert.ok(found);\n    done();\n  }).catch(done);\n});\n";
    let expected = [
        "assert.strictEqual(found['pet-name'], 'Rex');",
        "assert.strictEqual(found.born.toISOString(), '2020-01-02T03:04:05.000Z');",
    ];
    assert_patched("pets.test.js", tests, "node_modules/.bin/mocha pets.test.js", &expected);
}

#[test]
fn the_runner_of_node_itself_gets_assertions_on_what_a_loop_meets() {
    let tests = "import assert from 'node:assert/strict';\nimport test from 'node:test';\nimport { pet } from './pets.js';\n\n\
                 test('gets one', async () => {\n  for (const animal of [await pet()]) {\n    \
                 assert.equal(typeof animal, 'object');\n  }\n});\n";
    let expected = [
        "const animals = [];",
        "animals.push(animal);",
        "assert.equal(animals[0]['pet-name'], 'Rex');",
        "assert.equal(animals[0].born.toISOString(), '2020-01-02T03:04:05.000Z');",
    ];
    assert_patched("pets.test.mjs", tests, "node --test pets.test.mjs", &expected);
}

#[test]
fn under_jest_an_assertion_that_the_type_checker_refuses_is_written_so_that_it_passes() {
    let tests = "import { pet } from './pets';\n\nit('gets one', async () => {\n  const found = await pet();\n  \
                 expect(found).toBeDefined();\n});\ndeclare const it: any, expect: any;\n";
    let expected = [
        "expect(found?.['pet-name']).toBe('Rex');",
        "expect(found?.born?.toISOString()).toBe('2020-01-02T03:04:05.000Z');",
    ];
    let compiler =
        r#"{"strict": true, "types": [], "lib": ["es5", "es2015.promise"], "skipLibCheck": true}"#;
    let settings =
        format!(r#"{{"transform": {{"\\.ts$": ["ts-jest", {{"tsconfig": {compiler}}}]}}}}"#);
    assert_patched(
        "pets.test.ts",
        tests,
        &format!("node_modules/.bin/jest --config '{settings}'"),
        &expected,
    );
}
