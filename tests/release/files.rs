//! What each release made of `project`, whose recordings are files.

use crate::project::Project;
use crate::{
    assert_keeps, assert_reports_are_kept, assert_run_has_the_stored_mutants, outcome, report,
    stored_report, stored_rows, with_stored,
};

fn projects() -> [Project; 2] {
    ["0.1.0", "0.2.0"].map(|release| with_stored("project", release))
}

#[test]
fn a_finished_folder_gives_the_rows_and_the_report_that_the_release_printed() {
    for project in projects() {
        // A report needs nothing but the folder.
        std::fs::remove_dir_all(project.path("data")).unwrap();
        let mut stored = stored_report(&project);
        // 0.2.0 counted the status as checked, although no test gives the client an error.
        if stored.get("checked").is_some() {
            stored["uses"][0]["state"] = "unchecked".into();
            stored["checked"]["checked"] = 1.into();
            stored["checked"]["percent"] = 20.0.into();
        }
        assert_reports_are_kept(&project, &stored);
    }
}

#[test]
fn an_interrupted_folder_gives_its_verdicts_and_passes_no_gate() {
    for project in projects() {
        let rows = report(&project, "stored/interrupted", "jsonl").rows();
        assert_keeps(&rows.into(), &stored_rows(&project, "interrupted.jsonl").into(), &[], "rows");
        assert_eq!(report(&project, "stored/interrupted", "json").json()["complete"], false);
        project.drive("report --output stored/interrupted --min-score 0").exits(1).says("partial");
    }
}

#[test]
fn both_folders_open_in_every_format() {
    for project in projects() {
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
}

#[test]
fn the_run_repeats_with_the_same_ids_values_and_score_and_passes_its_gates() {
    for project in projects() {
        let stored = stored_report(&project);
        let score = stored["score"].as_f64().unwrap();
        let gates = |least: f64| format!("--baseline stored/baseline.json --min-score {least}");
        project.drive(&gates(score.floor())).success();
        assert_eq!(outcome(&report(&project, "httpmut.out", "json").json()), outcome(&stored));

        assert_run_has_the_stored_mutants(&project);

        for output in ["httpmut.out", "stored/finished"] {
            let gate = |least| project.drive(&format!("report --output {output} {}", gates(least)));
            gate(score.floor()).success();
            gate(score.floor() + 1.0).exits(1).says("below --min-score");
        }
        let accepted = project.drive("accept --baseline stored/baseline.json").success();
        assert!(accepted.stdout.contains("0 added, 0 dropped"), "{}", accepted.stdout);
    }
}

/// Nothing shows that the verdicts of another version still hold.
#[test]
fn resume_and_incremental_judge_the_folders_of_the_release_again() {
    for project in projects() {
        let before = outcome(&stored_report(&project));
        project.shell("cp -R stored/interrupted unchanged").success();
        project
            .drive("--resume --output unchanged --seed 1")
            .exits(2)
            .says("the seed have changed");
        project.drive("--resume --output unchanged").success().says("No verdict is reused");
        assert_eq!(outcome(&report(&project, "unchanged", "json").json()), before);

        project.write("check-book", project.read("check-book").replace("grep -qF '\"code", "# "));
        project.drive("--output fresh").success();
        let fresh = outcome(&report(&project, "fresh", "json").json());
        assert_ne!(fresh, before);
        for (flag, output) in
            [("--resume", "stored/interrupted"), ("--incremental", "stored/finished")]
        {
            let run = || project.drive(&format!("{flag} --output {output}")).success();
            run().says("No verdict is reused");
            assert_eq!(outcome(&report(&project, output, "json").json()), fresh, "{flag}");
            // The folder is now this version's own.
            assert!(!run().stderr.contains("No verdict is reused"), "{flag}");
        }
    }
}
