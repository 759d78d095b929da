//! What a release wrote must open whole, and its flags, ids, values and score must stay as they are.
//!
//! `freeze` made the folder `0.1.0` with that release's own program. Never edit it, or `project`,
//! to make a test pass.

#[path = "../project.rs"]
mod project;

use std::collections::BTreeSet;

use serde_json::Value;

use project::{Project, Ran, checkout};

/// The project, with the release's output folders and baseline file in `stored/`.
fn project() -> Project {
    let project = Project::copy_of("tests/release/project");
    let stored = checkout().join("tests/release/0.1.0");
    Ran::of(project.command("cp").arg("-R").arg(stored).arg("stored")).success();
    project
}

fn stored_rows(project: &Project, name: &str) -> Vec<Value> {
    let text = project.read(&format!("stored/{name}"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn stored_report(project: &Project) -> Value {
    serde_json::from_str(&project.read("stored/report.json")).unwrap()
}

fn report(project: &Project, output: &str, format: &str) -> Ran {
    project.drive(&format!("report --output {output} --format {format}")).success()
}

/// Asserts that `now` has all that `stored` has. An object may have gained keys, and the text under
/// the keys in `reworded` may have changed.
#[track_caller]
fn assert_keeps(now: &Value, stored: &Value, reworded: &[&str], at: &str) {
    match (now, stored) {
        (Value::Object(now), Value::Object(stored)) => {
            for (key, old) in stored {
                let new = now.get(key).unwrap_or_else(|| panic!("{at}/{key} is missing"));
                if !reworded.contains(&key.as_str()) {
                    assert_keeps(new, old, reworded, &format!("{at}/{key}"));
                }
            }
        }
        (Value::Array(now), Value::Array(stored)) => {
            assert_eq!(now.len(), stored.len(), "the length of {at}");
            for (index, (new, old)) in now.iter().zip(stored).enumerate() {
                assert_keeps(new, old, reworded, &format!("{at}/{index}"));
            }
        }
        _ => assert_eq!(now, stored, "{at}"),
    }
}

/// What two finished runs of the same tests agree on, in whatever order they tried the mutants.
fn outcome(report: &Value) -> Value {
    let key = |finding: &Value| ["kind", "test", "field"].map(|key| finding[key].to_string());
    let findings: BTreeSet<_> = report["findings"].as_array().unwrap().iter().map(key).collect();
    let class = |field: &Value| ["endpoint", "path", "status"].map(|key| field[key].to_string());
    let fields: BTreeSet<_> = report["fields"].as_array().unwrap().iter().map(class).collect();
    let faults = ["caught", "missed", "undecided"].map(|key| &report["faults"][key]);
    serde_json::json!([report["complete"], report["score"], faults, fields, findings])
}

#[test]
fn a_finished_folder_gives_the_rows_and_the_report_that_the_release_printed() {
    let project = project();
    // A report needs nothing but the folder.
    std::fs::remove_dir_all(project.path("data")).unwrap();
    let rows = report(&project, "stored/finished", "jsonl").rows();
    assert_keeps(&rows.into(), &stored_rows(&project, "mutants.jsonl").into(), &[], "rows");
    let now = report(&project, "stored/finished", "json").json();
    assert_keeps(&now, &stored_report(&project), &["message", "suggestion"], "report");
}

#[test]
fn an_interrupted_folder_gives_its_verdicts_and_passes_no_gate() {
    let project = project();
    let rows = report(&project, "stored/interrupted", "jsonl").rows();
    assert_keeps(&rows.into(), &stored_rows(&project, "interrupted.jsonl").into(), &[], "rows");
    assert_eq!(report(&project, "stored/interrupted", "json").json()["complete"], false);
    project.drive("report --output stored/interrupted --min-score 0").exits(1).says("partial");
}

#[test]
fn both_folders_open_in_every_format() {
    let project = project();
    let score = format!("{:.1}", stored_report(&project)["score"].as_f64().unwrap());
    assert!(project.read("stored/summary.txt").contains(&score));
    let rows = stored_rows(&project, "mutants.jsonl");
    let id = rows[0]["id"].as_str().unwrap();
    // Each format, with something that it takes from the finished run.
    for (format, expected) in [
        ("text", score.as_str()),
        ("json", "error-accepted"),
        ("jsonl", id),
        ("html", "GET library.test/books/{book}"),
        ("markdown", &score),
        ("github", "file=data/loans.json"),
        ("sarif", "empty-accepted"),
        ("junit", "check-loans"),
        ("stryker", id),
        ("csv", id),
        ("contract", "\"pages\""),
    ] {
        let printed = report(&project, "stored/finished", format).stdout;
        assert!(printed.contains(expected), "no {expected:?} in {format}:\n{printed}");
        assert!(!report(&project, "stored/interrupted", format).stdout.is_empty(), "{format}");
    }
}

#[test]
fn the_run_repeats_with_the_same_ids_values_and_score_and_passes_its_gates() {
    let project = project();
    let stored = stored_report(&project);
    let score = stored["score"].as_f64().unwrap();
    let gates = |least: f64| format!("--baseline stored/baseline.json --min-score {least}");
    project.drive(&gates(score.floor())).success();
    assert_eq!(outcome(&report(&project, "httpmut.out", "json").json()), outcome(&stored));

    let mutants = |rows: Vec<Value>| -> BTreeSet<_> {
        let keys = ["id", "operator", "file", "exchange", "part", "path", "before", "after"];
        rows.iter().map(|row| keys.map(|key| row[key].to_string())).collect()
    };
    let rows = report(&project, "httpmut.out", "jsonl").rows();
    assert_eq!(mutants(rows), mutants(stored_rows(&project, "mutants.jsonl")));

    for output in ["httpmut.out", "stored/finished"] {
        let gate = |least| project.drive(&format!("report --output {output} {}", gates(least)));
        gate(score.floor()).success();
        gate(score.floor() + 1.0).exits(1).says("below --min-score");
    }
    let accepted = project.drive("accept --baseline stored/baseline.json").success();
    assert!(accepted.stdout.contains("0 added, 0 dropped"), "{}", accepted.stdout);
}

/// The release did not record `--schedule`, and could store verdicts beside the hashes of other
/// tests. So nothing shows that its verdicts still hold.
#[test]
fn resume_and_incremental_judge_the_folders_of_the_release_again() {
    let project = project();
    let before = outcome(&stored_report(&project));
    project.shell("cp -R stored/interrupted unchanged").success();
    project.drive("--resume --output unchanged --seed 1").exits(2).says("the seed have changed");
    project.drive("--resume --output unchanged").success().says("from an earlier httpmut");
    assert_eq!(outcome(&report(&project, "unchanged", "json").json()), before);

    project.write("check-book", project.read("check-book").replace("grep -qF '\"code", "# "));
    project.drive("--output fresh").success();
    let fresh = outcome(&report(&project, "fresh", "json").json());
    assert_ne!(fresh, before);
    for (flag, output) in [("--resume", "stored/interrupted"), ("--incremental", "stored/finished")]
    {
        let run = || project.drive(&format!("{flag} --output {output}")).success();
        run().says("No verdict is reused");
        assert_eq!(outcome(&report(&project, output, "json").json()), fresh, "{flag}");
        // The folder is now this version's own.
        assert!(!run().stderr.contains("No verdict is reused"), "{flag}");
    }
}
