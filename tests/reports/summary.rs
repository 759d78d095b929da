//! The length and wording of the terminal's summary.

use crate::project::Project;

/// A run on so many endpoints, each with one field that is needed and never checked.
fn summary(endpoints: usize) -> (Project, String) {
    let project = Project::new();
    for file in 0..endpoints {
        project.write(&format!("data/{file}.json"), r#"{"id": 1, "spare": 2}"#);
    }
    project.script("test", r#"! grep -L '"id":' data/* | grep ."#);
    let run = "--fixtures data --operators OPR,NPR --timeout 300 --test-exe ./test";
    let summary = project.drive(run).success().stdout;
    (project, summary)
}

#[test]
fn a_large_summary_keeps_ten_causes_on_one_screen_and_says_where_the_rest_is() {
    let (project, summary) = summary(30);
    assert!(summary.lines().count() <= 40, "{summary}");
    assert_eq!(summary.matches(". shape-only ").count(), 10, "{summary}");
    assert!(summary.contains("20 more causes are in the HTML report"), "{summary}");
    let all = project.drive("report --endpoint ''").success().stdout;
    assert_eq!(all.matches("/spare").count(), 30, "{all}");
}

#[test]
fn a_small_summary_has_every_cause() {
    let (_, summary) = summary(3);
    assert_eq!(summary.matches(". shape-only ").count(), 3, "{summary}");
    assert!(!summary.contains("more cause"), "{summary}");
}

#[test]
fn a_run_that_stopped_after_its_last_fault_says_what_is_left() {
    let project = Project::new();
    project.write("data/a.json", "[1]").write("data/b.json", "[1]").write("data/torn.json", "[");
    project.drive("--fixtures data --timeout 300 -- cat data/a.json").success();
    let journal = project.read("httpmut.out/journal.jsonl");
    project.write("httpmut.out/journal.jsonl", journal.strip_suffix("\"finished\"\n").unwrap());
    let summary = project.drive("report").success().stdout;
    assert!(summary.contains("was stopped before its verdicts were confirmed"), "{summary}");
    assert!(summary.contains("1 recording is never opened, 1 file was skipped."), "{summary}");
}
