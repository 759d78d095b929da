//! `--min-checked`, `--quick` and baselines.

use crate::project::toolchain;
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
        written.contains(r#""format": 3"#)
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

const QUICK: &str = "--quick --fixtures data -- python3 check.py";

#[test]
fn accept_after_a_quick_run_drops_what_is_fixed_and_keeps_what_it_did_not_look_for() {
    let Some(project) = pets("pets.py") else { return };
    project.write("data/old.json", "[1]").write("known.json", "");
    project.drive(&format!("--baseline known.json {QUICK}")).exits(1).says("which is empty");
    project.drive("accept --baseline known.json").success();
    let others = r#"{"kind": "shape-only", "test": null, "field": "data/rex.json /unread"},
        {"kind": "unused", "test": null, "field": "data/rex.json GET a.test/b"},"#;
    project.write("known.json", project.read("known.json").replacen('[', &format!("[{others}"), 1));

    // A run whose uses are not lines says nothing of the entry for a line.
    project.drive("--quick --fixtures data -- grep -q Rex data/rex.json").success();
    project.shell("cp known.json untraced.json").success();
    project.drive("accept --baseline untraced.json").success();
    assert!(project.read("untraced.json").contains("pets.py pet age"));

    let careless = project.read("check.py");
    project.write("check.py", "import pets\nassert pets.pet('rex') == ('Rex', 3)\n");
    project.shell("rm data/old.json").success();
    project.drive(QUICK).success();
    let accepted = project.drive("accept --baseline known.json").success().says("their kind: 2");
    assert!(accepted.stdout.contains("2 findings: 0 added, 2 dropped"), "{}", accepted.stdout);
    project.write("check.py", careless);
    project.drive(&format!("--baseline known.json {QUICK}")).exits(1).says("reads age");
}

#[test]
fn a_baseline_does_not_pass_over_a_use_that_the_tests_gave_no_answer_about() {
    let Some(project) = pets("pets.py") else { return };
    project.drive(QUICK).success();
    project.drive("accept --baseline known.json").success();
    project.shell("sed -Ei '/^..(passed|survived)/d' httpmut.out/journal.jsonl").success();
    project.drive("report --baseline known.json").exits(1).says("partial").says("pets.py:6: age");
    project.drive("accept --baseline known.json").success().says("no entry was dropped");
}

#[test]
fn since_with_a_baseline_takes_the_recordings_that_one_line_reads() {
    let Some(project) = pets("pets.py").filter(|_| toolchain(["git"])) else { return };
    project.write("data/tom.json", r#"{"name": "Tom", "age": 5}"#).write("data/other.json", "[1]");
    project.script("rex", "python3 -Bc \"import pets; assert pets.pet('rex')[0] == 'Rex'\"");
    project.script("tom", "python3 -Bc \"import pets; assert pets.pet('tom')[1] == 5\"");
    let run = |flags: &str| {
        project.drive(&format!("--quick {flags} --fixtures data --test-exe ./rex ./tom"))
    };
    run("").success();
    project.drive("accept --baseline known.json").success();
    let commit = "git -c user.name=a -c user.email=a@a.test commit -qm a";
    project.shell(&format!("git init -q && git add . && {commit}")).success();

    project.write("tom", project.read("tom") + "# A remark.\n");
    let harmless = run("--since HEAD --baseline known.json").success();
    assert!(harmless.stdout.contains("2 of 3"), "{}", harmless.stdout);
    project.write("tom", project.read("tom").replace("[1] == 5", "[0] == 'Tom'"));
    run("--since HEAD --baseline known.json").exits(1).says("reads age");
    run("--since HEAD").success();
    project.drive("report --baseline known.json").exits(1).says("undecided");
}
