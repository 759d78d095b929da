//! No name or value from the user's files starts a line of what is printed.

use serde_json::json;

use crate::project::{Project, Ran};

/// Tries to start a line after each kind of line break, and to steer the terminal.
const HOSTILE: &str = "a\n::error::b\r::error::c\u{85}::error::d\u{2028}::error::e\u{1b}[2K";

#[track_caller]
fn assert_quoted(ran: Ran) {
    let printed = ran.stdout + &ran.stderr;
    assert!(printed.contains("::error::b"), "the text is not shown at all:\n{printed}");
    assert!(!printed.contains(['\r', '\u{85}', '\u{2028}', '\u{1b}']), "{printed:?}");
    // GitHub obeys a command after leading blanks too.
    let forged = printed.lines().find(|line| line.trim_start().starts_with("::error::"));
    assert_eq!(forged, None, "{printed}");
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap().into_owned()
}

#[test]
fn keys_values_files_and_tests_stay_on_their_line() {
    let project = Project::new();
    let (file, test) = (format!("data/{HOSTILE}.json"), format!("./{HOSTILE}"));
    project.write(&file, json!({HOSTILE: HOSTILE}).to_string());
    project.write(&format!("data/{HOSTILE}.torn.json"), "[").write("known.json", "");
    project.write("data/::error::unread.json", "[1]");
    project.script(&test, &format!("grep -q '\":\"' {}", quoted(&file)));
    let inputs = "--fixtures data --operators OPR,PVR";
    let run = format!("{inputs} --test-exe {}", quoted(&test));

    assert_quoted(project.drive(&format!("{run} --baseline known.json")).exits(1));
    let listed = project.drive(&format!("list {inputs} --exclude *unread*")).success();
    let show = format!("show {} {inputs}", &listed.stdout[..16]);
    assert_quoted(listed);
    let commands = [
        "report --cause 1",
        "report --endpoint ''",
        "report --format markdown",
        "report --format github",
    ];
    for command in commands.into_iter().chain([&*show, &format!("doctor {run}")]) {
        assert_quoted(project.drive(command).success());
    }

    // The replay command is on one line, and still names the same file and test.
    let report = project.drive("report --format json").success().json();
    let replay = report["findings"][0]["replay"].as_str().unwrap();
    assert!(project.drive("report --cause 1").stdout.contains(replay), "{replay}");
    project.shell(replay).success();
}

#[test]
fn errors_and_discovery_quote_what_they_name() {
    let project = Project::new();
    let file = format!("{HOSTILE}.http");
    project.write(&file, "HTTP/1.1 200 OK\r\n\r\n").write("output", HOSTILE);
    project.script("reads", "cat ./*.http").script("fails", "cat output; false");
    assert_quoted(project.drive("--operators R5XX -- ./reads").success());
    assert_quoted(project.drive("--fixtures . -- ./fails").exits(3));
    assert_quoted(project.drive(&format!("list --fixtures {}", quoted(HOSTILE))).exits(2));
}
