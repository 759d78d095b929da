//! `--min-score`, `--baseline` and `accept`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::project::{DRIVER, Project, toolchain};
use crate::shop::{self, PROGRAMS, cassette, exchange, keys, report};

#[test]
fn the_score_must_reach_the_minimum() {
    let project = shop::programs();
    project.drive(&format!("--min-score 100 {PROGRAMS}")).exits(1).says("below --min-score 100");
    let score = report(&project, "httpmut.out")["score"].as_f64().unwrap();
    project.drive(&format!("report --min-score {}", score - 0.01)).success();
    project.drive(&format!("report --min-score {}", score + 0.01)).exits(1);
    project.drive(&format!("--min-score 101 {PROGRAMS}")).exits(2).says("from 0 to 100");
}

#[test]
fn a_run_that_is_cut_short_has_findings_and_passes_no_gate() {
    let project = shop::programs();
    project.script("lister", "grep -q null data/list.json && sleep 600; true");
    let flags = "--fixtures data/list.json --timeout 900 --test-exe ./lister";
    let mut run =
        project.command(DRIVER).args(flags.split(' ')).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("empty-accepted: ./lister")));
    project.shell(&format!("kill -INT {}", run.id())).success();
    assert_eq!(run.wait().unwrap().code(), Some(130));

    project.drive("report --min-score 0").exits(1).says("partial");
    let report = report(&project, "httpmut.out");
    assert_eq!(report["complete"], false);
    assert!(keys(&report).contains("empty-accepted | ./lister | data/list.json (root)"));
}

#[test]
fn a_baseline_survives_a_re_recording_and_fails_only_on_new_findings() {
    let project = shop::programs();
    let gated = format!("--baseline known.json {PROGRAMS}");
    project.drive(&gated).exits(2).says("accept --baseline known.json");
    project.drive(PROGRAMS).success();
    project.drive("accept --baseline known.json").success();
    let with_reason =
        project.read("known.json").replacen(r#""reason":"""#, r#""reason":"later""#, 1);
    project.write("known.json", with_reason);

    let pet = exchange("/pet", json!({"age": 9, "name": "Tom"}));
    cassette(&project, "loose", &[pet]);
    project.drive(&gated).success();

    project.write("strict", project.read("strict").replace("\"code\": 200", "code"));
    let ran = project.drive(&gated).exits(1).says("1 finding is not in known.json");
    ran.says("\n  error-accepted: ./strict");

    project.script("lister", r#"grep -qF '[{"id": 7}]' data/list.json"#);
    project.drive(PROGRAMS).success();
    let said = project.drive("accept --baseline known.json").success().stdout;
    assert!(said.contains("1 added, 2 dropped"), "{said}");
    let known: Value = serde_json::from_str(&project.read("known.json")).unwrap();
    assert_eq!(known["findings"][0]["reason"], "later");
    project.drive("report --baseline known.json").success();
}

#[test]
fn accept_leaves_alone_a_file_that_is_no_baseline() {
    let project = shop::programs();
    project.drive(PROGRAMS).success();
    project.write("notes.txt", "my notes");
    project.drive("accept --baseline notes.txt").exits(2).says("line 1");
    assert_eq!(project.read("notes.txt"), "my notes");
}

/// The tests check the one value of `checked.json`, and refuse any other bytes in `signed.json`.
fn with_a_checksum() -> Project {
    let project = Project::new();
    project.write("data/checked.json", "[5]").write("data/signed.json", "[6, 7, 8]");
    project.shell("cksum data/signed.json > sum").success();
    project.script("checker", r"grep -qF '[5]' data/checked.json");
    project.script("verifier", "cksum data/signed.json | cmp - sum");
    project.write("known.json", "");
    project
}

const CHECKSUMMED: &str = "--fixtures data --operators NPR --test-exe ./checker ./verifier";

#[test]
fn mutants_without_a_verdict_fail_every_gate_with_their_count_and_cause() {
    let project = with_a_checksum();
    project.drive(CHECKSUMMED).success();
    let report = report(&project, "httpmut.out");
    assert_eq!((&report["score"], &report["counts"]["error"]), (&json!(100.0), &json!(3)));
    for shard in 1..=2 {
        project.drive(&format!("--shard {shard}/2 --output shard{shard} {CHECKSUMMED}"));
    }
    for gate in ["--min-score 0", "--baseline known.json"] {
        for command in [CHECKSUMMED, "report", "merge shard1 shard2 --output merged"] {
            let ran = project.drive(&format!("{command} {gate}")).exits(1);
            ran.says("gate failed").says("3 mutants have no verdict: ").says("data/signed.json");
        }
    }
    let junit = project.drive("report --format junit").success().stdout;
    assert!(junit.contains("<error message=\"The run is partial: 1 of 2 faults"), "{junit}");
    project.drive(&format!("--min-score 100 --exclude signed.json {CHECKSUMMED}")).success();
}

#[test]
fn accept_drops_nothing_after_a_run_with_errors() {
    let project = with_a_checksum();
    let entry = json!({"kind": "shape-only", "test": null, "field": "data/signed.json /*"});
    project.write("known.json", json!({"format": 1, "findings": [entry]}).to_string());
    project.drive(CHECKSUMMED).success();
    project.drive("accept --baseline known.json").success().says("no entry was dropped");
    assert!(project.read("known.json").contains("data/signed.json /*"));
}

#[test]
fn a_baseline_is_not_passed_by_a_run_that_looked_for_no_findings() {
    let project = with_a_checksum();
    let listed = project.drive("list --fixtures data/checked.json --operators NPR").success();
    project.write("ids", &listed.stdout[..16]);
    let chosen = format!("--mutants ids {CHECKSUMMED}");
    project.drive(&format!("{chosen} --baseline known.json")).exits(1).says("--mutants");
    project.drive("report --min-score 100").success();
}

#[test]
fn no_gate_passes_when_no_test_meets_a_mutant() {
    let project = Project::new();
    project.write("data/read.json", "[true]").write("data/unread.json", "[1]");
    project.drive("--fixtures data --operators NPR -- cat data/read.json").success();
    project.drive("accept --baseline known.json").success();
    for gate in ["--min-score 0", "--baseline known.json"] {
        project.drive(&format!("report {gate}")).exits(1).says("No test met a mutant: 1 unreached");
    }
}

#[test]
fn the_source_score_does_not_stand_in_for_recordings_or_findings() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = Project::new();
    project.write("main.c", "int main(int count, char **words) { return count > 1; }\n");
    project.write("data/unread.json", "[1]").write("known.json", "");
    let tests = "--src-file main.c --build-cmd 'cc main.c -o main' --test-exe ./main";
    project.drive(&format!("--min-score 0 {tests}")).success();
    project.drive("report --baseline known.json").exits(1).says("only source files");
    let ran = project.drive(&format!("--min-score 0 --fixtures data {tests}")).exits(1);
    ran.says("the recordings have no score");
}
