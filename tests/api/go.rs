//! The tests of an API in Go, with a ResponseRecorder and against a live server.

use std::collections::BTreeSet;

use crate::commented::{assert_fields_as_commented, assert_only_a_client};
use crate::project::{Project, installed, toolchain};
use crate::results::{assert_uses_as_commented, list, report};

/// The project of this `name` after a quick run, unless the test must be skipped.
fn judged(name: &str) -> Option<Project> {
    let has_all = toolchain(["go"]) && toolchain([installed("stamps/go_modules")]);
    let project = has_all.then(|| Project::copy_of(&format!("tests/api/go/{name}")))?;
    project.drive("--quick -- go test ./...").success();
    Some(project)
}

#[test]
fn handlers_are_judged_through_a_recorder_and_through_a_server() {
    let Some(project) = judged("standard") else { return };
    assert_fields_as_commented(&project, "api_test.go");
    assert!(list(&report(&project), "findings").iter().all(|it| it["part"] != "status"));
}

#[test]
fn chi_gin_and_echo_are_judged_by_route() {
    judged("routers").inspect(|project| assert_fields_as_commented(project, "api_test.go"));
}

#[test]
fn a_recorder_that_fakes_a_response_for_a_client_is_no_api() {
    let Some(project) = judged("client") else { return };
    assert_only_a_client(&project);
    assert_uses_as_commented(&project, &["client.go"]);
    // Only a RoundTripper or a server gives the client a status.
    let report = report(&project);
    let of_status = list(&report, "findings").iter().filter(|it| it["kind"] == "error-accepted");
    assert_eq!(
        BTreeSet::from_iter(of_status.filter_map(|it| it["test"].as_str())),
        ["TestRecorderBeforeTransport", "TestRecorderInTransport", "TestServer"].into()
    );
}
