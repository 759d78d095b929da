//! What a first run finds by itself, and what it passes over.

use crate::project::{Project, toolchain};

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

/// The files that have mutants in the last run, each with their statuses.
fn judged(project: &Project) -> Vec<String> {
    let rows = project.drive("report --format jsonl").success().rows();
    let text = |row: &serde_json::Value, key: &str| row[key].as_str().unwrap().to_owned();
    rows.iter().map(|row| format!("{} {}", text(row, "file"), text(row, "status"))).collect()
}

#[test]
fn the_copy_in_a_build_folder_is_never_a_second_recording() {
    const FIXTURE: &str = "app/src/test/resources/a.http";
    let layouts = [
        ("app/build.gradle", "app/build/resources/test/a.http"),
        ("app/pom.xml", "app/target/test-classes/a.http"),
        ("debug/CMakeCache.txt", "debug/a.http"),
        ("Makefile", "out/a.http"),
    ];
    for (sign, copy) in layouts {
        // One build looks at the fixture and finds the copy up to date. The other never opens it.
        for (build, fixtures) in [("cat", ""), ("true", ""), ("cat", "--fixtures .")] {
            let project = Project::new();
            project.write(sign, "").write(FIXTURE, RESPONSE).write(copy, RESPONSE);
            project.script("check", &format!("{build} {FIXTURE}; grep -q ' 200 ' {copy}"));
            project.drive(&format!("{fixtures} --operators R5XX -- ./check")).success();
            assert_eq!(
                judged(&project),
                [format!("{FIXTURE} killed")],
                "{sign} {build} {fixtures}"
            );
        }
    }
}

#[test]
fn a_copy_that_is_out_of_date_is_no_recording_either() {
    let project = Project::new();
    project.write("build.gradle", "").write("src/a.http", RESPONSE);
    project.write("build/a.http", RESPONSE.replace('1', "2"));
    project.script("check", "cp src/a.http build/a.http; grep -q ' 200 ' build/a.http");
    project.drive("--operators R5XX -- ./check").success();
    assert_eq!(judged(&project), ["src/a.http killed"]);
}

#[test]
fn recordings_in_a_folder_that_is_only_named_like_a_builds_are_kept() {
    let project = Project::new();
    for file in ["tapes/build/a.http", "tapes/job/a.http", "build/generated.http"] {
        project.write(file, RESPONSE);
    }
    project.write("bin/a.http", RESPONSE.replace("\"n\"", "\"m\"")).write("build.gradle", "");
    assert_eq!(project.drive("list --files --fixtures .").success().stdout.lines().count(), 4);
}

#[test]
fn a_fixture_that_cmake_has_copied_is_found_in_the_sources() {
    if !toolchain(["cmake", "make"]) {
        return;
    }
    let project = Project::new();
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(a NONE)\nenable_testing()\n\
                 file(COPY data DESTINATION .)\nadd_test(NAME a COMMAND grep -q 200 data/a.http)\n";
    project.write("CMakeLists.txt", lists).write("data/a.http", RESPONSE);
    project.shell("cmake -B debug").success();
    project.drive("--operators R5XX -- ctest --test-dir debug").success();
    assert_eq!(judged(&project), ["data/a.http killed"]);
}

#[test]
fn the_files_that_a_build_tool_keeps_for_itself_are_not_taken_for_damaged_recordings() {
    for fixtures in ["", "--fixtures ."] {
        let project = Project::new();
        project.write("build.gradle", "").write("src/a.http", RESPONSE);
        project.write("build/results.bin", "\0").write(".gradle/hashes.bin", "\0");
        let keeps_state =
            "for f in build/results.bin .gradle/hashes.bin; do cat $f; echo >$f; done";
        project.script("check", &format!("{keeps_state}; grep -q ' 200 ' src/a.http"));
        let ran = project.drive(&format!("{fixtures} --operators R5XX -- ./check")).success();
        assert!(!ran.stderr.contains(".bin"), "{ran:?}");
        assert_eq!(judged(&project), ["src/a.http killed"]);
    }
}
