//! What 0.2.0 made of `captured-project`, whose responses come from a server and whose client is traced.

use serde_json::json;

use crate::project::{Project, toolchain};
use crate::{
    assert_keeps, assert_reports_are_kept, assert_run_has_the_stored_mutants, outcome, report,
    stored_report, stored_rows, with_stored,
};

fn project() -> Project {
    with_stored("captured-project", "0.2.0/captured")
}

#[test]
fn the_folder_gives_all_that_the_release_printed_without_the_project() {
    let project = project();
    project.shell("rm loans.js loans.test.js").success();
    // The misspelt key is a bug in the client, and so leads. Only a new run can blame the client for the errors.
    let mut stored = stored_report(&project);
    stored["findings"].as_array_mut().unwrap()[..4].rotate_right(1);
    for (cause, findings) in [(0, json!([0])), (1, json!([1, 2])), (3, json!([3]))] {
        stored["causes"][cause]["findings"] = findings;
    }
    (stored["causes"][1]["file"], stored["causes"][1]["line"]) =
        (json!("loans.test.js"), json!(14));
    assert_reports_are_kept(&project, &stored);
    let summary = report(&project, "stored/finished", "text").stdout;
    assert!(
        summary.contains(project.read("stored/summary.txt").lines().next().unwrap()),
        "{summary}"
    );
    for format in ["html", "markdown", "github", "sarif", "junit", "stryker", "lcov"] {
        let printed = report(&project, "stored/finished", format).stdout;
        assert!(printed.contains("loans.js"), "{format}:\n{printed}");
    }
    let listed = project.drive("list --output stored/finished").success().stdout;
    assert!(listed.contains(stored_rows(&project, "mutants.jsonl")[0]["id"].as_str().unwrap()));
    project.drive("report --output stored/finished --baseline stored/baseline.json").success();
}

#[test]
fn a_stored_mutant_replays_and_a_resumed_run_has_the_same_ids_and_findings() {
    if !toolchain(["node"]) {
        return;
    }
    let project = project();
    let rows = stored_rows(&project, "mutants.jsonl");
    let killed = rows.iter().find(|row| row["status"] == "killed").unwrap()["id"].as_str().unwrap();
    project.drive(&format!("replay {killed} --output stored/finished")).exits(1);

    project.shell("mv stored/finished httpmut.out").success();
    project.drive("--resume --baseline stored/baseline.json").success().says("version of httpmut");
    let now = report(&project, "httpmut.out", "json").json();
    // 0.2.0 blamed the test for the errors whose status the client never reads.
    let mut stored = stored_report(&project);
    let findings = stored["findings"].as_array_mut().unwrap();
    findings.retain(|finding| finding["kind"] != "error-accepted");
    findings.push(json!({"kind": "crash", "test": "loans.test.js::a member's loans", "field": "loans.js loansOf an error"}));
    assert_eq!(outcome(&now), outcome(&stored));
    // 0.2.0 did not tell a list's elements from its length.
    let mut uses = stored["uses"].clone();
    uses[1]["key"] = "loans/*".into();
    assert_keeps(&now["uses"], &uses, &[], "uses");
    assert_run_has_the_stored_mutants(&project);
}
