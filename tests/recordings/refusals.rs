//! What can't be read is named with its cause, and the other files go on.

use crate::mutants::{cassette, column, gzip, with_file};
use crate::project::Project;

#[track_caller]
fn is_skipped(name: &str, contents: impl AsRef<[u8]>, reason: &str) {
    let project = with_file(name, contents);
    project.write("data/sound.json", "[1]");
    let ran = project.drive("list --fixtures data --files --format jsonl").success();
    assert_eq!(
        column(&ran.says(&format!("skipped data/{name}: {reason}")).rows(), "file"),
        ["data/sound.json"]
    );
}

#[test]
fn a_truncated_file_is_named_with_its_line() {
    is_skipped("a.json", "[\n{\"a\": 1}\n,{\"b\": ", "line 3: expected a value, but the text ends");
    is_skipped("a", "{\"a\": 1}\n{\"a\": 2}\n{\"a", "line 3: expected the string's closing quote");
    is_skipped("a.yaml", cassette("", "\"[1, ").replace("version: 1\n", ""), "line 7: ");
    is_skipped(
        "a",
        "interactions:\n- request: {uri: /}\n  response:\n    body: {string: x}\n",
        "line 4: a response has no status",
    );
    is_skipped(
        "a.jsonl",
        "{\"Status Code\": 200, \"Body\": 1}\n{\"Body\": 1}\n",
        "line 2: a response has no status",
    );
    is_skipped("a.gz", &gzip(b"[1, 2, 3]")[..15], "its gzip data is damaged or truncated");
}

#[test]
fn an_erb_template_is_named_as_one() {
    let template =
        "http_interactions:\n<% ids.each do |id| %>\n- request:\n    uri: /<%= id %>\n<% end %>\n";
    is_skipped("a.yml", template, "line ");
    with_file("a.yml", template).drive("list --fixtures data").exits(2).says("ERB template");
}

#[test]
fn what_is_no_recording_is_named_for_what_it_is() {
    is_skipped("a.json", "", "it is empty");
    is_skipped("a.png", b"\x89PNG\r\n\x1a\n\0\0", "it is binary");
    is_skipped("conftest.py", "x = [\n{\"a\": 1}\n]\n", "it is source code or prose");
    is_skipped("ci.yaml", "jobs: [a]\n", "it is YAML, but no known recorder's");
    is_skipped(
        "a.yaml",
        "interactions: []\nversion: 1\n",
        "it is a recorder's file, but holds no HTTP response",
    );
    is_skipped("a.json", "version https://git-lfs.github.com/spec/v1\n", "it is a Git LFS pointer");
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    with_file("a.json", nested(512)).drive("list --fixtures data --operators AEA").success();
    is_skipped("a.json", nested(100_000), "line 1: values are nested deeper than the limit of 512");
    is_skipped(
        "a.yaml",
        cassette("", &format!("'{}'", nested(513))),
        "line 7: in a body, values are nested deeper",
    );
    is_skipped("a.yaml", format!("a: {}", nested(100_000)), "line 1: ");
}

#[test]
fn what_would_swell_past_the_limit_is_refused() {
    let megabyte = zstd::bulk::compress(&[b' '; 1 << 20], 1).unwrap();
    is_skipped(
        "a.json.zst",
        megabyte.repeat(10_000),
        "it decompresses to more than the limit of 256 MiB",
    );
    let doubling: String =
        (1..60).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    is_skipped(
        "a.yaml",
        format!("a0: &a0 [x]\n{doubling}"),
        "line 22: aliases stand for more than the limit",
    );
}

#[test]
fn a_huge_file_and_a_pipe_are_refused_unread() {
    let project = with_file("sound.json", "[1]");
    project
        .shell("truncate -s 1T data/huge.json && mkfifo data/pipe && ln -s gone data/dangling")
        .success();
    let ran = project.drive("list --fixtures data").success().says("data/dangling: No such file");
    ran.says("data/huge.json: it is larger than the limit of 256 MiB")
        .says("data/pipe: it is not a regular file");
}

#[test]
fn a_body_file_must_exist_inside_its_folder() {
    let stub = |name: &str| {
        format!(r#"{{"request": {{"url": "/"}}, "response": {{"bodyFileName": "{name}"}}}}"#)
    };
    let project = with_file("mappings/a.json", stub("gone.json"));
    project.write("data/mappings/b.json", stub("../../other.json")).write("other.json", "[1]");
    let ran = project.drive("list --fixtures data --format jsonl").success();
    let ran = ran
        .says("data/__files/gone.json: data/mappings/a.json names it as a body, but No such file");
    assert_eq!(column(&ran.says("outside the folder").rows(), "part"), ["status"; 6]);
}

#[test]
fn fixtures_that_hold_no_recording_are_an_error_with_a_next_step() {
    let project = Project::new();
    project.drive("list").exits(2).says("Give --fixtures");
    project.drive("list --fixtures data").exits(2).says("cannot read the fixtures at data");
    std::fs::create_dir(project.path("data")).unwrap();
    project.drive("list --fixtures data").exits(2).says("The folder is empty");
    project.write("data/a.json", "{");
    project.drive("list --fixtures data").exits(2).says("data/a.json: line 1");
    project
        .drive("list --fixtures data --include '*.yaml'")
        .exits(2)
        .says("--include and --exclude leave no file");
    project
        .drive("list --fixtures data --operators NRP")
        .exits(2)
        .says("there is no operator `NRP`");
}

#[test]
fn a_body_that_should_be_json_and_is_not_is_named() {
    let project = with_file("c.yaml", cassette("Content-Type: [application/json]", "'[NaN]'"));
    let ran = project.drive("list --fixtures data").success();
    assert!(ran.stdout.contains("R2XX"));
    ran.says(
        "data/c.yaml: only the body at line 7, as it is not JSON: expected a value, found 'N'",
    );
}
