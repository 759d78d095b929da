//! The scenario under each runner that has an agent, and under Go.

use crate::project::{checkout, installed, skip, toolchain};
use crate::scenario::{Scenario, project};

/// None if the test must be skipped.
pub fn python(runner: &str) -> Option<Scenario> {
    let python = installed("capture/python/bin/python");
    toolchain([&python]).then(|| Scenario {
        project: project("python"),
        command: format!("{} -m {runner}", python.display()),
        client: "client.py",
        test_name: "test_client.py::Client::test_{}",
        refusal: Some("ApiError"),
        crash: "KeyError",
        shortens_pauses: true,
        is_traced: true,
    })
}

pub const PYTEST: &str = "pytest --disable-plugin-autoload";

#[test]
fn pytest() {
    python(PYTEST).inspect(Scenario::check).inspect(Scenario::check_taps);
}

#[test]
fn unittest() {
    python("unittest").inspect(Scenario::check);
}

/// The tests get `it` from the `preamble`.
pub fn node(command: &str, preamble: &str) -> Option<Scenario> {
    let modules = installed("node/node_modules");
    toolchain(["node".into(), modules.clone()]).then(|| {
        let project = project("node");
        std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
        let tests = format!("{preamble}{}", project.read("client.test.js"));
        project.write("package.json", "{}").write("client.test.js", tests);
        Scenario {
            project,
            command: command.to_owned(),
            client: "client.js",
            test_name: "client.test.js::{}",
            refusal: Some("ApiError"),
            crash: "TypeError",
            shortens_pauses: true,
            is_traced: true,
        }
    })
}

pub const NODE_TEST: &str = "const { it } = require('node:test');";

#[test]
fn node_test() {
    node("node --test", NODE_TEST).inspect(Scenario::check).inspect(Scenario::check_taps);
}

#[test]
fn jest() {
    node("node_modules/.bin/jest", "").inspect(Scenario::check);
}

#[test]
fn mocha() {
    node("node_modules/.bin/mocha client.test.js", "").inspect(Scenario::check);
}

#[test]
fn vitest() {
    let Some(scenario) = node("node_modules/.bin/vitest run --globals", "") else { return };
    // Vitest compiles only what is imported, and the lines of an answer must survive that.
    let edit = |file, from, to| {
        _ = scenario.project.write(file, scenario.project.read(file).replace(from, to))
    };
    edit("client.js", "module.exports =", "export");
    edit(
        "client.test.js",
        r#"const client = require("./client");"#,
        r#"import * as client from "./client";"#,
    );
    scenario.check();
}

#[test]
fn minitest() {
    let project = project("ruby");
    if project.shell("ruby -rminitest -e 1").code != Some(0) {
        return skip("ruby or minitest is missing");
    }
    let scenario = Scenario {
        project,
        command: "ruby -w client_test.rb".to_owned(),
        client: "client.rb",
        test_name: "client_test.rb::ClientTest > test_{}",
        refusal: Some("Client::ApiError"),
        crash: "KeyError",
        shortens_pauses: true,
        is_traced: true,
    };
    scenario.check();
}

#[test]
fn junit() {
    if toolchain(["mvn".into(), installed("maven/frameworks")]) {
        let project = project("jvm");
        project
            .write("pom.xml", std::fs::read(checkout().join("tests/runners/jvm/pom.xml")).unwrap());
        let options =
            format!("-Dmaven.repo.local={} -XX:TieredStopAtLevel=1", installed("maven").display());
        let scenario = Scenario {
            project,
            command: format!("env 'MAVEN_OPTS={options}' mvn -q -o -Pjunit4 test"),
            client: "src/main/java/api/Client.java",
            test_name: "api.ClientTest::{}",
            refusal: Some("java.lang.IllegalStateException"),
            crash: "java.lang.NullPointerException",
            shortens_pauses: false,
            is_traced: false,
        };
        scenario.check();
    }
}

#[test]
fn go() {
    if toolchain(["go"]) {
        let scenario = Scenario {
            project: project("go"),
            command: "go test".to_owned(),
            client: "client.go",
            test_name: "Test_{}",
            refusal: None,
            crash: "panic",
            shortens_pauses: false,
            is_traced: true,
        };
        scenario.check();
    }
}
