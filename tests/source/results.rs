//! Source mutants in `list`, `show`, `replay`, the reports, the gates and the shards.

use serde_json::{Value, json};

use crate::grades::{self, BANDS, RUN, rows};
use crate::project::{Project, toolchain};

/// Grades, for a score that is read from a recording.
fn with_a_recording() -> Project {
    let project = grades::in_c();
    project.write("data/exam.json", r#"{"score":85,"name":"Ada"}"#);
    let main = r#"int score = 0; fscanf(fopen("data/exam.json", "r"), " {\"score\":%d", &score);"#;
    let holds = grades::HOLDS.replace("85", "score");
    project.write(
        "test.c",
        format!(
            "#include <stdio.h>\nint grade(int);\nint main(void) {{ {main} return !({holds}); }}"
        ),
    );
    project
}

#[test]
fn a_mutant_is_listed_shown_and_replayed_by_its_id() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = grades::in_c();
    let listed = project.drive("list --src-file grade.c --format jsonl").success().rows();
    let first = |after: &str| listed.iter().find(|row| row["after"] == after).unwrap();
    let (weak, strong) = (first(">="), first("<"));
    let place = ["file", "line", "column", "offset", "operator"].map(|key| weak[key].clone());
    assert_eq!(Value::from(place), json!(["grade.c", 2, 13, 35, "TO_GE"]));

    let show = format!("show {} --src-file grade.c", weak["id"]);
    assert!(project.drive(&show).success().stdout.contains("\n+  if (score >= 90)"));
    let raw = project.drive(&format!("{show} --raw")).success().stdout;
    assert_eq!(raw, format!("int grade(int score) {{{}}}\n", BANDS.replacen('>', ">=", 1)));
    project.drive(&format!("replay {} {RUN}", weak["id"])).success();
    project.drive(&format!("replay {} {RUN}", strong["id"])).exits(1);
    assert!(!project.path("test").exists());
}

#[test]
fn recordings_and_sources_have_a_score_each_and_every_format_takes_both() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = with_a_recording();
    let alone = RUN.replace("--src-file grade.c", "--fixtures data --operators NPR,SPR");
    project.drive(&alone).success();
    let expected = project.drive("report --format json").json();
    project
        .drive(&format!("{RUN} --fixtures data --operators NPR,SPR,source --schedule pooled"))
        .success();

    // A report needs nothing but the output folder.
    project.shell("rm grade.c").success();
    let report = project.drive("report --format json").json();
    assert_eq!((&report["score"], &report["source"]["score"]), (&json!(50.0), &json!(75.0)));
    assert_eq!(report["fields"], expected["fields"]);
    let lines: Vec<_> =
        report["source"]["survivors"].as_array().unwrap().iter().map(|it| &it["line"]).collect();
    assert_eq!(lines, [2, 3, 4]);
    for format in ["text", "html", "markdown", "github", "sarif", "stryker", "csv"] {
        let printed = project.drive(&format!("report --format {format}")).success().stdout;
        assert!(printed.contains("grade.c"), "{format}: {printed}");
    }
    assert!(project.drive("report --format junit").success().stdout.contains("Source score 75.0"));
    assert!(!project.drive("report --format contract").success().stdout.contains("grade.c"));
}

#[test]
fn shards_merge_into_a_run_whose_source_score_is_gated() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = grades::in_c();
    project.write("spare.c", "int spare(int a) { return a + 1; }");
    let run = RUN.replace("grade.c test.c", "grade.c spare.c test.c") + " --src-file spare.c";
    for shard in 1..=2 {
        project.drive(&format!("{run} --shard {shard}/2 --output shard{shard}")).success();
    }
    project.drive("merge shard1 shard2 --min-score 60").success();
    assert_eq!(rows(&project).iter().filter(|row| row["status"] == "killed").count(), 9);
    project.drive("merge shard1 shard2 --min-score 80").exits(1).says("the source score");
}

#[test]
fn an_incremental_run_judges_the_code_again_when_its_test_changes() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = grades::in_c();
    let run = format!("{RUN} --incremental");
    project.drive(&run).success();
    project.drive(&run).success().says("The verdicts of 1 of 1");
    project.write("test.c", project.read("test.c").replace("grade(85)", "grade(90)"));
    project.drive(&run).success();
    assert_eq!(grades::verdicts(&rows(&project))[">="], ["killed", "survived", "survived"]);
}

#[test]
fn a_resumed_run_keeps_no_verdict_of_a_test_that_has_changed() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = grades::in_c();
    project.drive(RUN).success();
    // This is what a run leaves that is killed just before its end.
    let journal = project.read("httpmut.out/journal.jsonl");
    project.write("httpmut.out/journal.jsonl", journal.replace("\"finished\"\n", ""));
    project.write("test.c", project.read("test.c").replace("grade(85)", "grade(90)"));
    project.drive(&format!("{RUN} --resume")).success().says("test.c changed");
    project.drive(&format!("{RUN} --incremental")).success().says("The verdicts of 1 of 1");
    assert_eq!(grades::verdicts(&rows(&project))[">="], ["killed", "survived", "survived"]);
}
