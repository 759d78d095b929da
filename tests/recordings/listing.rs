//! `list` and `show`: rows, ids, and the choice of files and places.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::mutants::{cassette, column, list, with_file};
use crate::project::{DRIVER, Ran};

#[test]
fn a_row_says_where_the_value_is_written_even_inside_a_folded_string() {
    let text = cassette("", "\"{\\\"é\\\": 1,\\\n        \\ \\\"a/b\\\": [true]}\"");
    let mut rows = list(&with_file("c.yaml", &text), "--operators BPR");
    assert_eq!(rows[0].as_object_mut().unwrap().remove("id").unwrap().as_str().unwrap().len(), 16);
    let expected = json!({
        "file": "data/c.yaml", "exchange": 0, "request": "GET https://api.test/a", "endpoint": "GET api.test/a",
        "part": "body", "path": "/a~1b/0", "operator": "BPR", "before": true, "after": false,
        "line": 8, "column": 21, "offset": text.find("true"), "origin": "file",
    });
    assert_eq!(rows, [expected]);
}

#[test]
fn ids_survive_new_values_seeds_and_spellings_of_the_path() {
    let project = with_file("a.json", r#"{"n": 1, "s": "x"}"#);
    let first = list(&project, "");
    // Users store ids, so a change here breaks their files.
    assert_eq!(first[0]["id"], "0589d5019ff03997");
    assert_eq!(list(&project, ""), first);
    let reseeded = list(&project, "--seed 1");
    assert_eq!(column(&reseeded, "id"), column(&first, "id"));
    assert_ne!(column(&reseeded, "after"), column(&first, "after"));
    let absolute = format!(
        "list --format jsonl --fixtures {0}/./data/../data/ --fixtures data/a.json",
        project.root().display()
    );
    assert_eq!(project.drive(&absolute).success().rows(), first);
    assert!(list(&project, "--operators npr,spr").iter().all(|row| first.contains(row)));
    project.write("data/a.json", r#"{"new": null, "s": "y", "n": 2}"#);
    let ids = column(&list(&project, ""), "id");
    assert!(column(&first, "id").iter().all(|id| ids.contains(id)));
}

#[test]
fn globs_choose_files_and_places() {
    let project = with_file("a.json", r#"{"items": [{"id": 1, "meta": {"n": 2}}], "n": 3}"#);
    project.write("data/old/b.json", "[1]").write("data/c.yaml", cassette("Location: [/a]", "''"));
    let files = |flags: &str| column(&list(&project, &format!("--files {flags}")), "file");
    assert_eq!(files("--include '*.json'"), ["data/a.json", "data/old/b.json"]);
    assert_eq!(files("--include '*.json' --exclude old"), ["data/a.json"]);
    assert_eq!(files("--include 'data/*.json'"), ["data/a.json"]);
    let paths = |flags: &str| {
        column(&list(&project, &format!("--exclude old --operators NPR,LHC {flags}")), "path")
    };
    assert_eq!(
        paths("--ignore-path '/items/*/meta' --ignore-path Location"),
        ["/items/0/id", "/n"]
    );
    assert_eq!(paths("--ignore-path '**/n'"), ["/items/0/id", "location"]);
}

#[test]
fn results_of_earlier_runs_are_not_taken_for_recordings() {
    let project = with_file("a.json", "[1]");
    project.write("data/httpmut.out/b.json", "[1]");
    project.write("data/results/run.json", "{}").write("data/results/journal.jsonl", "{}\n");
    assert_eq!(column(&list(&project, "--files"), "file"), ["data/a.json"]);
}

#[test]
fn a_long_array_is_described_and_not_printed() {
    let rows =
        list(&with_file("a.json", json!(Vec::from_iter(0..1000)).to_string()), "--operators AER");
    assert_eq!(rows[0]["before"], "[1000 elements]");
    assert!(rows[0]["after"].as_str().unwrap().starts_with("[999 elements, without "));
}

#[test]
fn show_prints_a_diff_of_the_decoded_body() {
    let project = with_file("c.yaml", cassette("Location: [/a]", r#"'{"a":{"ok":true},"b":1}'"#));
    let show = |operator: &str| {
        let id = column(&list(&project, &format!("--operators {operator}")), "id").remove(0);
        project.drive(&format!("show {id} --fixtures data")).success().stdout
    };
    let diff = show("BPR");
    assert!(
        diff.contains("BPR body /a/ok\ndata/c.yaml:7:27, exchange 0: GET https://api.test/a\n"),
        "{diff}"
    );
    assert!(diff.contains("   \"a\": {\n-    \"ok\": true\n+    \"ok\": false\n"), "{diff}");
    assert!(show("LHD").ends_with(" 200 OK\n-Location: /a\n"));
    project
        .drive("show 0123456789abcdef --fixtures data")
        .exits(2)
        .says("no mutant has the id 0123456789abcdef");
    project.drive("show 12 --fixtures data").exits(2).says("16 hex digits");
}

#[test]
fn names_and_values_cannot_steer_the_terminal() {
    let project = with_file("a\x1b[2J.json", r#"{"k\u001b[0m\n": "\u009b"}"#);
    project.write("data/b\x1b[2J.json", "{");
    let Ran { stdout, stderr, .. } =
        project.drive("list --fixtures data --operators OPR").success();
    assert_eq!((stdout.lines().count(), stderr.lines().count()), (1, 1));
    assert!(!(stdout + &stderr).contains(['\x1b', '\u{9b}']));
}

#[test]
fn a_reader_that_stops_early_ends_the_listing_quietly() {
    let project = with_file("a.json", json!(Vec::from_iter(0..5000)).to_string());
    for format in ["text", "jsonl"] {
        let mut command = project.command(DRIVER);
        command.args(["list", "--fixtures", "data", "--format", format]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 16]).unwrap();
        assert_eq!(Ran::from(child.wait_with_output().unwrap()).success().stderr, "");
    }
}
