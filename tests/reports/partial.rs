//! Runs that are cut short: what each format leads with, and what `--time-budget` bounds.

use serde_json::{Value, json};

use crate::findings::junit_cases;
use crate::page::browse;
use crate::project::Project;
use crate::suite::{FORMATS, Reports};

const LEAD: &str = "1 of 4 faults (25%) was decided before it was stopped";

/// A run on four faults that was stopped after its first kill.
fn stopped_after_a_kill() -> Project {
    let project = Project::new();
    project.write("a.json", r#"{"a": 1, "b": 2, "c": 3, "d": 4}"#);
    project.script("check", r#"grep -qF '{"a": 1, "b": 2, "c": 3, "d": 4}' a.json"#);
    project.drive("--fixtures a.json --operators NPR --test-exe ./check").success();
    let journal = project.read("httpmut.out/journal.jsonl");
    let kill = journal.lines().find(|line| line.starts_with(r#"{"killed""#)).unwrap();
    project.write("httpmut.out/journal.jsonl", format!("{kill}\n"));
    let page = project.drive("report --format html").success().stdout;
    project.write("httpmut.out/report.html", page);
    project
}

#[test]
fn every_format_gives_how_much_was_decided_before_any_score() {
    let project = stopped_after_a_kill();
    let reports = Reports::of(&project);
    for format in FORMATS {
        if matches!(format, "jsonl" | "csv") {
            project.drive(&format!("report --format {format}")).success().says(LEAD);
            continue;
        }
        // GitHub's commands escape the percent sign.
        let text = reports.text(format).replace("%25", "%");
        let lead = text.find(LEAD).unwrap_or_else(|| panic!("{format}: {text}"));
        assert!(!text[..lead].contains("100.0"), "{format}: {text}");
    }
    assert!(reports.text("text").starts_with("PARTIAL  1 of 4"));
    assert!(reports.text("github").starts_with("::warning title=httpmut::The run is partial"));
    let report = reports.json("json");
    assert_eq!(report["progress"], json!({"decided": 1, "total": 4}));
    assert_eq!((&report["complete"], &report["score"]), (&json!(false), &json!(100.0)));
    assert_eq!(reports.json("contract")["complete"], false);
    assert_eq!(reports.json("stryker")["config"]["complete"], false);
    assert_eq!(reports.json("sarif")["runs"][0]["invocations"][0]["executionSuccessful"], false);
    if let Some(cases) = junit_cases(reports.text("junit")) {
        assert_eq!(cases.iter().map(|case| &case[2]).collect::<Vec<_>>(), ["error"]);
    }
    browse(&reports, "partial");
}

const RESPONSE: &str = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{\"n\": 1}";

/// Tests that leave `outlasted` behind if they are allowed their minute while `slow` exists.
fn project_that_can_be_slow() -> (Project, Project) {
    let (project, switches) = (Project::new(), Project::new());
    let folder = switches.root().display();
    project.write("a.http", RESPONSE);
    project.script(
        "check",
        &format!(
            "if [ -e {folder}/slow ]; then sleep 60; touch {folder}/outlasted; fi
             grep -q '\"n\": 1}}' a.http"
        ),
    );
    (project, switches)
}

fn report(project: &Project) -> Value {
    project.drive("report --format json").success().json()
}

#[test]
fn the_budget_ends_a_slow_baseline_or_discovery_and_every_format_says_why() {
    for (fixtures, when) in [("--fixtures a.http", "ran unmutated"), ("", "which files to judge")] {
        let (project, switches) = project_that_can_be_slow();
        let run = format!("{fixtures} --operators NPR --test-exe ./check");
        project.drive(&format!("{run} --min-score 100")).success();

        switches.write("slow", "");
        let summary = project.drive(&format!("{run} --time-budget 300ms")).success().stdout;
        assert!(summary.starts_with("PARTIAL") && summary.contains(when), "{summary}");
        assert!(summary.contains("give at least --time-budget 2s"), "{summary}");
        assert!(!switches.path("outlasted").exists());
        let reports = Reports::of(&project);
        for format in FORMATS.iter().filter(|format| !matches!(**format, "jsonl" | "csv")) {
            assert!(reports.text(format).contains("the time budget ended"), "{format}");
        }
        // The earlier run's results are no longer there to pass a gate.
        project.drive("report --min-score 0").exits(1).says("partial");
        project.drive(&format!("{run} --time-budget 300ms --min-score 0")).exits(1);

        std::fs::remove_file(switches.path("slow")).unwrap();
        let summary = project.drive(&format!("{run} --resume --min-score 100")).success().stdout;
        assert!(!summary.contains("budget"), "{summary}");
        assert_eq!(report(&project)["partial"], Value::Null);
    }
}

#[test]
fn a_resumed_run_that_runs_out_of_time_loses_no_verdict() {
    for fixtures in ["--fixtures a.http", ""] {
        let (project, switches) = project_that_can_be_slow();
        let run = format!("{fixtures} --operators NPR --test-exe ./check");
        project.drive(&run).success();
        let journal = project.read("httpmut.out/journal.jsonl");
        project.write("httpmut.out/journal.jsonl", journal.strip_suffix("\"finished\"\n").unwrap());

        switches.write("slow", "");
        let ran = project.drive(&format!("{run} --resume --time-budget 300ms")).success();
        assert!((ran.stdout + &ran.stderr).contains("the time budget ended"));
        assert_eq!(report(&project)["counts"]["killed"], 1);
    }
}

#[test]
fn a_resumed_run_that_adds_no_verdict_says_how_much_time_it_needs() {
    let project = Project::new();
    let switch = project.link_outside("slow");
    let check = r"grep -qF '[1]' a.json && grep -qF '[2]' b.json && exit
                  [ ! -e slow ] || sleep 60; exit 1";
    project.write("a.json", "[1]").write("b.json", "[2]").script("check", check);
    let run = "--fixtures a.json --fixtures b.json --operators NPR --timeout 5m --test-exe ./check";
    project.drive(run).success();
    let journal = project.read("httpmut.out/journal.jsonl");
    let first_kill = journal.find("{\"killed\"").unwrap();
    let after_first = first_kill + journal[first_kill..].find('\n').unwrap() + 1;
    project.write("httpmut.out/journal.jsonl", &journal[..after_first]);

    std::fs::write(switch, "").unwrap();
    let resumed = project.drive(&format!("{run} --resume --time-budget 2s")).success();
    resumed.says("The tests take").says("give at least --time-budget");
}

#[test]
fn a_budget_that_ends_in_the_first_probe_is_given_as_the_reason() {
    let project = Project::new();
    project.write("a.json", "[1]").script("check", r"grep -qF '[1]' a.json || sleep 60");
    let run = "--fixtures a.json --operators NPR --timeout 5m --time-budget 3s --test-exe ./check";
    let summary = project.drive(run).success().stdout;
    assert!(summary.starts_with("PARTIAL  0 of 1 fault"), "{summary}");
    assert!(summary.contains("No mutant was judged: the time budget ended"), "{summary}");
}
