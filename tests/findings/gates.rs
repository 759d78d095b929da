//! `--min-score`, `--baseline` and `accept`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::project::DRIVER;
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
