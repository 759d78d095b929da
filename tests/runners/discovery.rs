//! What a first run finds by itself, and what it passes over.

use crate::project::Project;

const RESPONSE: &str = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{\"n\": 1}";
const OWN: [&str; 2] = ["cassettes/vendor", "ledger"];
const FOREIGN: [&str; 6] = [".svn", "cache", "env", "node_modules", "results", "vendor"];

#[test]
fn the_same_folders_are_passed_over_whether_recordings_are_named_or_found() {
    let project = Project::new();
    let files: Vec<_> = OWN.iter().chain(&FOREIGN).map(|it| format!("{it}/a.http")).collect();
    for file in &files {
        project.write(file, RESPONSE);
    }
    let marks = "go.mod cache/CACHEDIR.TAG env/pyvenv.cfg results/run.json results/journal.jsonl \
                 ledger/journal.jsonl";
    for mark in marks.split(' ') {
        project.write(mark, "");
    }
    for fixtures in ["", "--fixtures ."] {
        let said =
            project.drive(&format!("doctor {fixtures} -- cat {}", files.join(" "))).success();
        let read = said.stdout.lines().filter_map(|line| line.strip_prefix("Read"));
        assert_eq!(read.map(str::trim).collect::<Vec<_>>(), files[..OWN.len()], "{said:?}");
    }
    assert!(project.drive("list --fixtures vendor").success().stdout.contains("vendor/a.http"));
}

#[test]
fn the_settings_of_a_runner_are_not_suggested_as_responses() {
    let project = Project::new();
    project.write("a.http", RESPONSE).write("b.json", "[1]").write("package.json", "{\"n\": 1}");
    let ran = project.drive("doctor -- cat a.http b.json package.json").success().says("b.json");
    assert!(!ran.stderr.contains("package.json"), "{ran:?}");
}

#[test]
fn a_test_command_without_dashes_is_told_from_a_misspelt_subcommand() {
    Project::new().drive("cat a.http").exits(2).says("`httpmut-drive -- cat`");
    Project::new().drive("reprot").exits(2).says("'report'");
}

#[test]
fn tests_that_open_no_file_are_told_that_responses_must_be_in_files() {
    Project::new().drive("-- true").exits(3).says("read no fixture").says("written in test code");
}
