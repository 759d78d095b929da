//! What 0.2.0 made of `captured-project`, whose responses come from a server and whose client is traced.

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
    assert_reports_are_kept(&project, &stored_report(&project));
    let summary = report(&project, "stored/finished", "text").stdout;
    assert_eq!(summary.lines().next(), project.read("stored/summary.txt").lines().next());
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
    assert_eq!(outcome(&now), outcome(&stored_report(&project)));
    // 0.2.0 did not tell a list's elements from its length.
    let mut uses = stored_report(&project)["uses"].clone();
    uses[1]["key"] = "loans/*".into();
    assert_keeps(&now["uses"], &uses, &[], "uses");
    assert_run_has_the_stored_mutants(&project);
}
