//! Each built-in framework names the tests that caught a mutant, and those that read and missed it.

use crate::project::{Project, installed, toolchain};
use crate::verdicts::{NUMBERS, assert_matrix, project, verdicts};

fn go_test(package: &str, body: &str) -> String {
    format!(
        r#"package {package}
import ("encoding/json"; "os"; "testing"; "time")
var _ = time.Second
func n(name string) int {{
    var body struct{{ N int }}
    text, _ := os.ReadFile("../data/" + name + ".json")
    json.Unmarshal(text, &body)
    return body.N
}}
{body}"#
    )
}

fn go_project() -> Project {
    let project = project();
    let one = r#"func TestA(t *testing.T) { if n("a") != 1 { panic("takes the next test with it") } }
        func TestAGlance(t *testing.T) { n("a") }
        func TestSame(t *testing.T) { t.Run("sub", func(t *testing.T) { if n("b") != 1 { t.Error("b") } }) }"#;
    let two = r#"func TestSame(t *testing.T) { t.Parallel(); if n("c") != 1 { t.Error("c") } }"#;
    project.write("go.mod", "module example.com/suite\ngo 1.21\n");
    project
        .write("one/one_test.go", go_test("one", one))
        .write("two/two_test.go", go_test("two", two));
    project
}

#[test]
fn go_test_selects_across_packages_despite_a_cached_pass_and_a_panic() {
    if toolchain(["go"]) {
        let project = go_project();
        assert!(
            project
                .shell("sleep 2; go test ./... && go test ./...")
                .success()
                .stdout
                .contains("(cached)")
        );
        let tests = ["one::TestA", "one::TestAGlance", "one::TestSame", "two::TestSame"];
        // A program that `go run` starts is no test binary.
        project.write(
            "generate/main.go",
            "package main\nimport \"flag\"\nfunc main() { flag.Parse() }",
        );
        assert_matrix(&project, "-- sh -c 'go run ./generate && go test ./...'", tests);
    }
}

#[test]
fn a_go_test_binary_keeps_to_the_tests_that_the_user_chose() {
    if toolchain(["go"]) {
        let project = go_project();
        project
            .shell("sed -i 's,\\.\\./data,data,' one/*.go && go test -c -o tests ./one")
            .success();
        project
            .drive(&format!(
                "{NUMBERS} --schedule pooled --test-exe tests -- -test.run Glance|Same"
            ))
            .success();
        let expected = ["a/n survived", "a/m survived", "b/n killed +TestSame", "b/m survived"];
        assert_eq!(verdicts(&project)[..4], expected);
    }
}

/// `prelude` gives the files `test`, `describe` and `assert`.
fn node_project(prelude: &str, script: &str, extension: &str) -> Project {
    let project = project();
    let prelude = format!(
        "{prelude}\nconst n = (name) => JSON.parse(fs.readFileSync(`data/${{name}}.json`)).n;\n"
    );
    let one = "describe('a (1)', () => { test('checks', () => assert.equal(n('a'), 1)); test('glances', () => { n('a'); }); });";
    // Read at import, and so on behalf of the file's tests.
    let three = "const c = n('c'); test('checks', () => assert.equal(c, 1));";
    for (name, body) in [
        ("one", one),
        ("two", "test('checks', async () => assert.equal(await n('b'), 1));"),
        ("three", three),
    ] {
        project.write(&format!("test/{name}.test.{extension}"), format!("{prelude}{body}"));
    }
    project.write("package.json", format!(r#"{{"scripts": {{"test": "{script}"}}}}"#));
    project
}

fn assert_node(prelude: &str, script: &str, extension: &str) {
    let runners = installed("node/node_modules/.bin");
    if toolchain(["npm".into(), runners.clone()]) {
        let script = if script.contains("node ") { script.into() } else { runners.join(script) };
        let project = node_project(prelude, script.to_str().unwrap(), extension);
        let tests = [
            ("one", "a (1) > checks"),
            ("one", "a (1) > glances"),
            ("two", "checks"),
            ("three", "checks"),
        ];
        let tests = tests.map(|(file, title)| format!("test/{file}.test.{extension}::{title}"));
        assert_matrix(&project, "-- npm test", tests.each_ref().map(String::as_str));
    }
}

const REQUIRES: &str = "const fs = require('fs'), assert = require('assert');";
const IMPORTS: &str = "import fs from 'fs'; import assert from 'assert';";

#[test]
fn node_test_is_found_behind_an_npm_script_that_sets_node_options() {
    assert_node(
        &format!("{IMPORTS} import {{ describe, test }} from 'node:test';"),
        "NODE_OPTIONS=--no-warnings node --test",
        "mjs",
    );
}

#[test]
fn jest_is_found_behind_npm() {
    assert_node(REQUIRES, "jest --maxWorkers 2 --cacheDirectory=.cache test", "js");
}

#[test]
fn mocha_is_found_behind_npm() {
    assert_node(&format!("{REQUIRES} const test = it;"), "mocha --bail", "js");
}

#[test]
fn vitest_is_found_behind_npm() {
    assert_node(IMPORTS, "vitest run test --globals", "mjs");
}

#[test]
fn a_file_that_only_failsafe_reads_gets_true_verdicts_under_mvn_verify() {
    if toolchain(["mvn".into(), installed("maven/failsafe")]) {
        let project = Project::copy_of("tests/runners/failsafe");
        let options =
            format!("-Dmaven.repo.local={} -XX:TieredStopAtLevel=1", installed("maven").display());
        let flags =
            "--fixtures src/test/resources --operators NPR --skip-operators NNR --timeout 600";
        project.drive(&format!("{flags} -- env 'MAVEN_OPTS={options}' mvn -q -o verify")).success();
        let expected =
            ["a/n killed +UnitTest::checks", "b/n killed +ServiceIT::checks", "b/m survived"];
        assert_eq!(verdicts(&project), expected);
    }
}

#[test]
fn one_process_judges_a_mutant_in_each_of_many_recordings() {
    if toolchain(["go"]) {
        let project = Project::new();
        let mut tests = String::from(
            r#"func TestMain(m *testing.M) {
                log, _ := os.OpenFile("processes", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
                log.WriteString(os.Getenv("HTTPMUT_MUTANT") + "\n")
                // Sharing pays only if a process costs more to start than its tests do to run.
                time.Sleep(60 * time.Millisecond)
                os.Exit(m.Run())
            }"#,
        );
        let mut expected = Vec::new();
        for (name, at) in ('A'..='L').zip(0..) {
            project.write(&format!("data/{name}.json"), r#"{"n": 1}"#);
            let (reaction, verdict) = match at % 3 {
                0 => ("t.Fail()", format!("killed +Test{name}")),
                1 => ("panic(1)", format!("killed +Test{name}")),
                _ => ("", "survived".to_owned()),
            };
            tests += &format!(
                "\nfunc Test{name}(t *testing.T) {{ if n(\"{name}\") != 1 {{ {reaction} }} }}"
            );
            expected.push(format!("{name}/n {verdict}"));
        }
        project.write("a_test.go", go_test("suite", &tests).replace("../data", "data"));
        project.shell("go test -c -vet=off -o tests a_test.go").success();
        project.link_outside("processes");
        project.drive(&format!("{NUMBERS} --schedule pooled -j1 --test-exe tests")).success();
        assert_eq!(verdicts(&project), expected);
        assert!(project.read("processes").lines().any(|line| line == "shared"));
    }
}
