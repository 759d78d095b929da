//! The tests of an API on the JVM: MockMvc, Karate, and the HTTP libraries against a live server.

use crate::commented::assert_fields_as_commented;
use crate::project::{DRIVER, Project, installed, toolchain};
use crate::results::{finding, list, report};

/// The project of this `name` after a quick run of one test `class`, unless the test must be skipped.
fn judged(name: &str, class: &str) -> Option<Project> {
    let has_all = toolchain(["mvn".into(), installed("maven/apis")]);
    let project = has_all.then(|| Project::copy_of(&format!("tests/api/jvm/{name}")))?;
    let variables = format!(
        "MAVEN_OPTS=-Dmaven.repo.local={} JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1",
        installed("maven").display()
    );
    let command = format!("{DRIVER} --quick --jobs 1 -- mvn -q -o test -Dtest={class}");
    project.shell(&format!("{variables} {command}")).success();
    // Each test checks its status.
    assert!(list(&report(&project), "findings").iter().all(|it| it["part"] != "status"));
    Some(project)
}

#[test]
fn mock_mvc_and_its_tester_are_judged_by_route() {
    let Some(project) = judged("spring", "MockMvcTest") else { return };
    assert_fields_as_commented(&project, "src/test/java/shop/MockMvcTest.java");
}

#[test]
fn rest_assured_and_the_http_libraries_get_the_routes_of_a_live_server() {
    let Some(project) = judged("spring", "ServerTest") else { return };
    assert_fields_as_commented(&project, "src/test/java/shop/ServerTest.java");
}

#[test]
fn a_finding_under_karate_is_at_the_step_of_its_feature() {
    let Some(project) = judged("karate", "UsersTest") else { return };
    let report = report(&project);
    assert_eq!(report["checked"]["measure"], "api");
    let states = list(&report, "uses").iter().map(|used| [&used["key"], &used["state"]]);
    assert_eq!(Vec::from_iter(states), [["name", "checked"], ["email", "unchecked"]]);
    let email = finding(&report, "unchecked", "GET /users/{id} 200 /email");
    assert_eq!(email["file"], "src/test/resources/shop/users.feature");
    assert_eq!(email["line"], 6);
}
