//! Each real recorder records the local server, then replays every mutant of that recording.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use crate::mutants::{column, list, raw};
use crate::project::{Project, Ran, checkout, installed, skip, toolchain};
use crate::responses::{ITEM, PATHS, essence, intended, serve};

/// `client` takes `record` or `replay`, the recorder, the URLs and the cassettes. For each
/// cassette it prints a line with the responses that it got.
fn replays_every_mutant(client: &[PathBuf], recorder: &str, extension: &str, paths: &[&str]) {
    let (project, server) = (Project::new(), serve());
    let urls: Vec<_> = paths.iter().map(|path| format!("{}{path}", server.url)).collect();
    let run = |mode: &str, cassettes: &[String]| -> Vec<Vec<Value>> {
        let mut command = project.command(&client[0]);
        command.args(&client[1..]).args([mode, recorder, &urls.join(" ")]).args(cassettes);
        command
            .env("NODE_PATH", installed("recordings/node/node_modules"))
            .env("no_proxy", "127.0.0.1");
        let lines = Ran::of(&mut command).success().rows();
        lines.iter().map(|line| line.as_array().unwrap().iter().map(essence).collect()).collect()
    };
    let mut cassettes = vec![format!("data/things.{extension}")];
    std::fs::create_dir(project.path("data")).unwrap();
    run("record", &cassettes);

    let rows = list(&project, "");
    for (number, row) in rows.iter().enumerate() {
        cassettes.push(format!("mutants/m{number}.{extension}"));
        project.write(&cassettes[number + 1], raw(&project, row));
    }
    let seen = run("replay", &cassettes);
    assert_eq!(server.lines().len(), paths.len(), "a replay went to the server");
    assert_eq!(seen.len(), cassettes.len());
    assert_eq!(seen[0][0]["body"], serde_json::from_str::<Value>(ITEM).unwrap());
    for (row, got) in rows.iter().zip(&seen[1..]) {
        let (mut expected, exchange) =
            (seen[0].clone(), row["exchange"].as_u64().unwrap() as usize);
        expected[exchange] = intended(&seen[0][exchange], row);
        assert_eq!(got, &expected, "{row}");
    }
    assert_eq!(BTreeSet::from_iter(column(&rows, "operator")).len(), 27);
    assert_eq!(rows.last().unwrap()["part"], "body");
    assert_eq!(rows.last().unwrap()["exchange"], paths.len() - 1);
}

fn script(name: &str) -> PathBuf {
    checkout().join("tests/recordings/recorders").join(name)
}

fn python(recorder: &str, extension: &str) {
    let python = installed("recordings/python/bin/python");
    if toolchain([&python]) {
        replays_every_mutant(&[python, script("client.py")], recorder, extension, &PATHS);
    }
}

fn ruby(serializer: &str, extension: &str) {
    if !toolchain(["ruby"]) {
        return;
    }
    if Project::new().shell("ruby -rvcr -rwebmock -rmulti_json -e ''").code != Some(0) {
        return skip("Ruby's vcr, webmock or multi_json is missing");
    }
    replays_every_mutant(&["ruby".into(), script("client.rb")], serializer, extension, &PATHS);
}

fn node(recorder: &str, extension: &str) {
    if toolchain(["node".into(), installed("recordings/node/node_modules")]) {
        replays_every_mutant(
            &["node".into(), script("node/client.cjs")],
            recorder,
            extension,
            &PATHS,
        );
    }
}

fn go(version: &str) {
    let client = installed("recordings/go/client");
    if toolchain([&client]) {
        replays_every_mutant(&[client], version, "yaml", &PATHS);
    }
}

#[test]
fn vcrpy_hands_requests_each_change_in_yaml() {
    python("vcrpy", "yaml");
}

#[test]
fn vcrpy_hands_requests_each_change_in_json() {
    python("vcrpy", "json");
}

#[test]
fn vcrpy_hands_httpx_each_change() {
    python("vcrpy-httpx", "yaml");
}

#[test]
fn betamax_hands_over_each_change() {
    python("betamax", "json");
}

#[test]
fn responses_hands_over_each_change() {
    python("responses", "yaml");
}

#[test]
fn ruby_vcr_hands_over_each_change_in_yaml() {
    ruby("yaml", "yml");
}

#[test]
fn ruby_vcr_hands_over_each_change_in_json() {
    ruby("json", "json");
}

#[test]
fn nock_hands_over_each_change() {
    node("nock", "json");
}

#[test]
fn polly_hands_over_each_change() {
    node("polly", "har");
}

#[test]
fn go_vcr_hands_over_each_change_in_version_1() {
    go("v1");
}

#[test]
fn go_vcr_hands_over_each_change_in_version_2() {
    go("v2");
}
