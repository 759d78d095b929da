//! What can't be scored gets a message with the cause and the next step, and no score.

use crate::project::{Project, Ran, toolchain};
use crate::results::*;

#[track_caller]
fn refused(project: &Project, arguments: &str, code: i32) -> Ran {
    let ran = project.drive(arguments).exits(code);
    assert_eq!(ran.stdout, "");
    project.drive("report").exits(2).says("no results");
    ran
}

#[test]
fn a_test_that_cannot_be_run_is_named() {
    let project = user_project();
    project.write("plain", "true");
    refused(&project, "--fixtures data", 2).says("--test-exe");
    refused(&project, "--fixtures data --test-exe ./gone", 2).says("./gone").says("Build it first");
    refused(&project, "--fixtures data --test-exe ./plain", 2).says("chmod +x");
    refused(&project, "--fixtures data --test-exe data/", 2).says("is a folder");
    refused(&project, "--fixtures data -- no-such-runner", 2).says("not found on the PATH");
}

#[test]
fn a_missing_or_empty_fixture_folder_is_named() {
    let project = user_project();
    project.shell("mkdir empty").success();
    refused(&project, "--test-exe ./test --fixtures gone", 2).says("gone").says("--fixtures");
    refused(&project, "--test-exe ./test --fixtures empty", 2).says("The folder is empty");
}

#[test]
fn a_failing_baseline_is_shown_with_its_output() {
    let project = user_project();
    project.script("test", "echo the kettle is cold; exit 9");
    let ran = refused(&project, "--test-exe ./test --fixtures data", 3);
    ran.says("fail unmutated").says("exit code 9").says("the kettle is cold");
}

#[test]
fn tests_that_read_no_fixture_are_refused() {
    let project = user_project();
    project.script("idle", "true");
    refused(&project, "--test-exe ./idle --fixtures data", 3).says("read no fixture");
    refused(&project, "-- ./idle", 3).says("get no response");
}

#[test]
fn bare_json_is_only_suggested_when_no_fixtures_are_named() {
    refused(&user_project(), "-- ./test", 3).says("data/user.json").says("--fixtures");
}

#[test]
fn a_program_that_the_shim_cannot_enter_is_explained() {
    if !toolchain(["cc", "go"]) {
        return;
    }
    let project = user_project();
    project.write(
        "t.c",
        "#include <stdio.h>\nint main() { return !fopen(\"data/user.json\", \"r\"); }",
    );
    project.write(
        "t.go",
        "package main\nimport \"os\"\nfunc main() { os.ReadFile(\"data/user.json\") }",
    );
    project.shell("cc -static t.c -o static && go build -o gopher t.go").success();
    for (program, cause) in [("static", "static"), ("gopher", "Go ")] {
        let arguments = format!("--test-exe ./{program} --fixtures data --intercept shim");
        refused(&project, &arguments, 3).says(cause).says("--intercept");
    }
}

#[test]
fn a_folder_of_other_files_is_not_taken_for_the_results() {
    let project = user_project();
    project.write("notes/.gitignore", "mine");
    refused(&project, "--test-exe ./test --fixtures data --output notes", 2).says("not httpmut's");
    assert_eq!(project.read("notes/.gitignore"), "mine");
}
