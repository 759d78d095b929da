//! `--min-checked`, `--quick` and baselines.

use crate::python::{CLIENT, pets};
use crate::results::report;

const TESTS: &str = "--fixtures data -- python3 check.py";

#[test]
fn min_checked_gates_on_the_share_and_a_quick_run_has_no_score_to_gate_on() {
    let Some(project) = pets("pets.py") else { return };
    project
        .drive(&format!("--quick --min-score 0 {TESTS}"))
        .exits(2)
        .says("--quick gives no score");
    project.drive(&format!("--since HEAD --min-checked 0 {TESTS}")).exits(2).says("--incremental");
    project.drive(&format!("--quick --min-checked 50 {TESTS}")).success();
    project.drive("report --min-checked 50.1").exits(1).says("1 of the 2 things");
    project.drive("report --min-score 0").exits(1).says("has no score");
    project.drive(&format!("--resume {TESTS}")).exits(2).says("--quick has changed");

    project.write("check.py", "open('data/rex.json')\n");
    project
        .drive(&format!("--quick --min-checked 0 {TESTS}"))
        .exits(1)
        .says("not seen to read anything");
}

#[test]
fn a_baseline_of_format_1_gates_only_on_the_kinds_that_it_knew() {
    let Some(project) = pets("pets.py") else { return };
    let known =
        r#"{"kind": "shape-only", "test": null, "field": "data/rex.json /age", "reason": "later"}"#;
    project.write("old.json", format!(r#"{{"format": 1, "findings": [{known}]}}"#));
    project.write("empty.json", r#"{"format": 1, "findings": []}"#);
    project.drive(&format!("--baseline old.json {TESTS}")).success();
    project
        .drive("report --baseline empty.json")
        .exits(1)
        .says("1 finding is not")
        .says("shape-only");

    project.shell("cp old.json new.json").success();
    project.drive("accept --baseline new.json").success();
    let written = project.read("new.json");
    assert!(
        written.contains(r#""format": 2"#)
            && written.contains("pets.py pet age")
            && written.contains("later"),
        "{written}"
    );

    // Lines move, and one more key is read in a way that format 1 has no finding for.
    project.write(
        "pets.py",
        format!("\n\n{}", CLIENT.replace("    )", "        body.get('unread'),\n    )")),
    );
    project.drive(&format!("--baseline old.json {TESTS}")).success();
    project
        .drive("report --baseline new.json")
        .exits(1)
        .says("1 finding is not")
        .says("reads unread");
    project.drive(&format!("--quick --baseline old.json {TESTS}")).exits(1).says("has format 1");
}

#[test]
fn shards_and_incremental_runs_give_the_uses_of_a_fresh_one() {
    let Some(project) = pets("pets.py") else { return };
    project.write("data/tom.json", r#"{"name": "Tom", "age": 5, "unread": 2}"#);
    project.script("rex", "python3 -c \"import pets; assert pets.pet('rex')[0] == 'Rex'\"");
    let tom = |check: &str| {
        project.script("tom", &format!("python3 -c \"import pets; assert pets.pet('tom'){check}\""))
    };
    let run = |flags: &str| {
        project.drive(&format!("--quick {flags} --fixtures data --test-exe ./rex ./tom")).success()
    };

    tom("[1] == 5");
    run("--shard 1/2 --output one");
    run("--shard 2/2 --output two");
    project.drive("merge one two --min-checked 100").success();
    let merged = report(&project);
    run("--incremental");
    assert_eq!(report(&project)["uses"], merged["uses"]);

    tom("");
    run("--incremental").says("1 of 2 recordings are reused");
    assert_eq!(report(&project)["checked"]["percent"], 50.0);
}
