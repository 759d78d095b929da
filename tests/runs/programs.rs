//! Runs whose tests are plain programs.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::project::{DRIVER, Project, Ran, toolchain};
use crate::results::*;

const RUN: &str = "--test-exe ./test --fixtures data";

#[test]
fn a_run_sorts_fields_into_pinned_shape_only_and_ignored() {
    let project = user_project();
    let summary = project.drive(RUN).success().stdout;
    let report = report(&project);
    assert_eq!(fields(&report, "pinned"), ["/name"]);
    assert_eq!(fields(&report, "shape-only"), ["/id"]);
    assert_eq!(fields(&report, "ignored"), ["", "/admin", "/tags", "/tags/*"]);
    let [caught, missed] = ["caught", "missed"].map(|it| report["faults"][it].as_f64().unwrap());
    assert_eq!(caught, 8.0);
    assert!((report["score"].as_f64().unwrap() - 100.0 * caught / (caught + missed)).abs() < 1e-9);
    assert_eq!((&report["format"], &report["counts"]["killed"]), (&1.into(), &8.into()));
    let listed = project.drive("report --endpoint ''").success().stdout;
    assert!(listed.contains("/tags/**") && !listed.contains("/tags/* "), "{listed}");
    assert_eq!(project.drive("report").success().stdout, summary);
    assert_eq!(project.read("data/user.json"), USER);
    assert!(project.read("httpmut.out/.gitignore").ends_with("*\n"));
}

#[test]
fn every_schedule_and_number_of_jobs_gives_the_same_verdicts() {
    let project = user_project();
    let run = |flags: &str| {
        project.drive(&format!("{RUN} --strategy exhaustive {flags}")).success();
        (statuses(&project), rows(&project).iter().any(|row| row["pooled"] == true))
    };
    let (solo, any_pooled) = run("--schedule solo");
    assert!(!any_pooled);
    assert_eq!(run("--schedule pooled --jobs 1").0, solo);
    assert_eq!(run("--schedule pooled --jobs 3").0, solo);
}

#[test]
fn with_several_programs_a_mutant_runs_only_those_that_read_its_file() {
    let project = Project::new();
    project.write("data/unread.json", "[1]");
    for name in ["a", "b"] {
        project.write(&format!("data/{name}.json"), r#"{"n": 1}"#);
        project.link_outside(&format!("{name}.log"));
        project.script(
            name,
            &format!("echo $HTTPMUT_MUTANT >>{name}.log; grep -q '\"n\": 1}}' data/{name}.json"),
        );
    }
    project.drive("--test-exe a --test-exe ./b --fixtures data --schedule pooled").success();
    let killed = id_of(&project, "data/a.json", "/n", "NPR");
    // The other program meets the mutant only when the audit repeats the kill with both.
    let runs = |log: &str| project.read(log).matches(&killed).count();
    assert_eq!([runs("a.log"), runs("b.log")], [2, 1]);
    let rows = rows(&project);
    let row = rows.iter().find(|row| row["id"] == killed).unwrap();
    assert_eq!(row["killed_by"], serde_json::json!(["a"]));
    assert!(
        rows.iter().all(|it| (it["file"] == "data/unread.json") == (it["status"] == "unreached"))
    );
}

const SLOW_START: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) {
    char text[999] = "", scratch[64];
    FILE *starts = fopen("starts", "a");
    fputs(".", starts);
    fclose(starts);
    sprintf(scratch, "scratch/%d", getpid());
    if (argc > 1) fclose(fopen(scratch, "w"));
    usleep(30000);
    fread(text, 1, sizeof text - 1, fopen("data/user.json", "r"));
    if (argc > 1 && unlink(scratch)) return 1;
    return !strstr(text, "\"name\": \"Ada\"");
}"#;

#[test]
fn a_slow_start_is_skipped_by_forking_unless_the_teardown_forbids_it() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = user_project();
    project.write("test.c", SLOW_START).shell("cc -w test.c -o test").success();
    project.link_outside("starts");
    // A teardown inside the working folder would be undone between forks.
    std::fs::create_dir(project.link_outside("scratch")).unwrap();
    let starts = ["", "-- with-teardown"].map(|arguments| {
        project.write("starts", "");
        project.drive(&format!("{RUN} --schedule pooled --jobs 1 {arguments}")).success();
        let killed = with_status(&project, "killed");
        assert!(killed.len() == 7 && killed.iter().all(|it| it.contains("/name")), "{killed:?}");
        let probes = report(&project)["probes"].as_u64().unwrap();
        (project.read("starts").len() as u64, probes)
    });
    // Quick tests are also repeated, up to 48 times, to see whether they are steady.
    assert!(
        starts[1].0 > starts[1].1 && starts[0].0 + 5 < starts[1].0.max(starts[0].1 + 48),
        "{starts:?}"
    );
}

#[test]
fn a_hang_is_a_timeout_and_a_crash_is_named() {
    let project = user_project();
    project.script(
        "test",
        r#"grep -q '"id": null' data/user.json && sleep 60
           grep -q '"admin": null' data/user.json && kill -SEGV $$
           true"#,
    );
    project.drive(&format!("{RUN} --operators NPS --timeout 2s")).success();
    let rows = rows(&project);
    let verdict = |path: &str| {
        let row = rows.iter().find(|row| row["path"] == path).unwrap();
        (text(&row["status"]), row["reason"].as_str())
    };
    assert_eq!(verdict("/id"), ("timeout", Some("timeout")));
    assert_eq!(verdict("/admin"), ("killed", Some("crash")));
    assert_eq!(verdict("/name"), ("survived", None));
    assert_eq!(report(&project)["faults"]["caught"], 2);
}

#[test]
fn a_mutant_that_the_tests_never_open_has_not_survived() {
    let project = user_project();
    let id = id_of(&project, "data", "/id", "NPR");
    project.script("test", &format!("[ $HTTPMUT_MUTANT = {id} ] || grep -q Ada data/user.json"));
    project.drive(&format!("{RUN} --schedule solo")).success();
    assert_eq!(with_status(&project, "error"), ["data/user.json /id NPR".to_owned()].into());
}

#[test]
fn tests_that_open_a_file_without_needing_it_are_told_so() {
    let project = user_project();
    project.script("test", "cat data/user.json");
    let summary = project.drive(RUN).success().stdout;
    assert!(summary.contains("open data/user.json but don't depend on it"), "{summary}");
}

#[test]
fn tests_that_check_a_checksum_get_no_kills() {
    let project = user_project();
    project.shell("md5sum data/user.json >sum").success();
    project.script("test", "md5sum -c sum");
    let ran = project.drive(RUN).exits(3);
    assert!(ran.stdout.contains("size or checksum"), "{}", ran.stdout);
    assert_eq!(report(&project)["score"], serde_json::Value::Null);
}

/// A test that waits for ever at the mutant of `/tags/1`, after all the shallow ones.
fn stalling() -> Project {
    let project = user_project();
    project.script(
        "test",
        r#"[ -e go-on ] || ! grep -q '"a", null' data/user.json || { echo >stalled; sleep 600; }
           grep -q '"name": "Ada"' data/user.json"#,
    );
    project
}

const STALLING: &str =
    "--test-exe ./test --fixtures data --strategy exhaustive --schedule solo --timeout 10m -j1";

#[test]
fn ctrl_c_keeps_the_results_so_far_and_the_run_can_go_on() {
    let project = stalling();
    project.shell(&format!("mkfifo {}", project.link_outside("stalled").display())).success();
    let mut command = project.command(DRIVER);
    let run = command
        .args(STALLING.split(' '))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(std::fs::File::open(project.path("stalled")).unwrap()).lines().next();
    project.shell(&format!("kill -INT {}", run.id())).success();
    let ran = Ran::from(run.wait_with_output().unwrap()).exits(130);
    assert!(ran.stdout.contains("PARTIAL"), "{}", ran.stdout);
    assert_eq!(with_status(&project, "killed").len(), 7);
    assert!(with_status(&project, "pending").contains("data/user.json /tags/1 NPS"));

    project.write("go-on", "").drive(&format!("{STALLING} --resume")).success();
    assert_eq!(report(&project)["counts"]["pending"], 0);
    project.write("data/user.json", USER.replace('7', "8"));
    project.drive(&format!("{STALLING} --resume")).exits(2).says("the recordings have changed");
}

#[test]
fn a_time_budget_ends_the_run_with_a_partial_report() {
    let project = stalling();
    project.drive(&format!("{STALLING} --time-budget 2s")).success();
    let report = report(&project);
    assert_eq!(report["complete"], false);
    assert!(report["counts"]["pending"].as_u64().unwrap() > 0);
}
