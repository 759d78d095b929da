//! Each kind of finding, and what it tells.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::project::Project;
use crate::shop::{self, PROGRAMS, keys, paste, report};

fn find<'a>(report: &'a Value, kind: &str) -> &'a Value {
    report["findings"].as_array().unwrap().iter().find(|it| it["kind"] == kind).unwrap()
}

fn set<const N: usize>(keys: [&str; N]) -> BTreeSet<String> {
    keys.map(String::from).into()
}

#[test]
fn a_careful_pytest_test_does_not_hide_a_careless_one() {
    let Some((project, pytest)) = shop::pytest() else { return };
    let flags = "--fixtures data --schedule pooled --operators R5XX,EAS,OPR,BPR,NPR,PVR";
    let ran = project.drive(&format!("{flags} {pytest}")).success();
    let report = report(&project, "httpmut.out");
    let expected = set([
        "crash | test_orders.py::test_lenient | client.py get an error",
        "empty-accepted | test_pets.py::test_loop | GET shop.test/pets (root)",
        "no-value-checked | test_pets.py::test_loop | every value",
        "error-accepted | test_orders.py::test_lenient | GET shop.test/order status",
        "link-ignored | test_orders.py::test_hard_coded | GET shop.test/me /id",
        "shape-only | test_orders.py::test_lenient | GET shop.test/order /note",
        "shape-only | test_orders.py::test_lenient | GET shop.test/order /access_token",
        "unused | - | data/pets.json GET shop.test/retired",
        "unused | - | data/stale.json",
    ]);
    assert_eq!(keys(&report), expected);
    assert!(report["findings"].as_array().unwrap().iter().all(|it| it["verified"] == true));

    let empty = find(&report, "empty-accepted");
    assert_eq!(empty["request"], "GET http://shop.test/pets");
    assert_eq!((&empty["before"], &empty["after"]), (&json!([{"name": "Rex"}]), &json!([])));
    assert_eq!(empty["suggestion"], "assert len(result) == 1");
    let line = empty["line"].as_u64().unwrap() as usize;
    assert!(project.read("data/pets.json").lines().nth(line - 1).unwrap().contains("Rex"));
    assert_eq!(report["links"][0]["to"]["endpoint"], "GET shop.test/owners/{id}");

    // The careful test would fail, so the command leaves it out.
    paste(&project, empty).success().says("test_pets.py::test_loop passed");
    let careful = empty["replay"].as_str().unwrap().replace("test_loop", "test_careful");
    project.shell(&careful).exits(1).says("AssertionError");
    paste(&project, find(&report, "error-accepted")).success();

    assert!(ran.stdout.contains("test_pets.py:4  def test_loop():"), "{}", ran.stdout);
    let cause = project.drive("report --cause 3").success().stdout;
    assert!(cause.contains(empty["replay"].as_str().unwrap()), "{cause}");
    let reasons = report["reasons"].as_object().unwrap();
    assert!(reasons["assertion"].as_u64() > Some(0) && reasons["exception"].as_u64() > Some(0));
    let sum: u64 = reasons.values().filter_map(Value::as_u64).sum();
    assert_eq!(report["faults"]["caught"], sum);
    assert!(ran.stdout.contains(&format!("{} assertion", reasons["assertion"])));

    for format in ["text", "json", "jsonl", "csv", "markdown", "sarif", "junit", "github"] {
        let text = project.drive(&format!("report --format {format}")).success().stdout;
        let text = text.to_lowercase();
        assert!(!text.contains("hunter2") && !text.contains("swordfish"), "{format}");
    }
    assert!(!ran.says("empty-accepted: test_pets.py::test_loop").stderr.contains("hunter2"));
}

#[test]
fn findings_are_the_same_for_any_schedule_and_any_number_of_jobs() {
    let project = shop::programs();
    let expected = set([
        "error-accepted | ./loose | GET shop.test/pet status",
        "empty-accepted | ./lister | data/list.json (root)",
        "no-value-checked | ./lister | every value",
        "no-value-checked | ./loose | every value",
        "shape-only | ./loose | GET shop.test/pet /age",
    ]);
    let mut lists = Vec::new();
    for flags in ["--schedule solo", "--schedule pooled -j1", "--schedule pooled -j3"] {
        project.drive(&format!("{flags} {PROGRAMS}")).success();
        let report = report(&project, "httpmut.out");
        assert_eq!(keys(&report), expected, "{flags}");
        lists.push(report["findings"].clone());
    }
    assert!(lists.iter().all(|list| *list == lists[0]));
    lists[0]
        .as_array()
        .unwrap()
        .iter()
        .for_each(|finding| drop(paste(&project, finding).success()));
}

#[test]
fn the_id_of_a_pool_changes_every_value_that_its_test_reads_and_no_other() {
    let project = Project::new();
    project
        .write("data/a.json", r#"{"n": 11, "s": "first"}"#)
        .write("data/b.json", r#"{"b": true}"#);
    project.write("data/c.json", r#"{"n": 33}"#);
    project.script("it's both", "cat data/a.json data/b.json");
    project.script("third", "grep ': 33}' data/c.json");
    let tests = r#"--fixtures data --test-exe "./it's both" ./third"#;
    project.drive(&format!("--seed 7 {tests}")).success();
    let report = report(&project, "httpmut.out");
    let finding = find(&report, "no-value-checked");
    assert_eq!(finding["test"], "./it's both");

    let shown = paste(&project, finding).success().stdout;
    assert!(shown.contains(r#"{"b": false}"#) && shown.contains(": 33}"), "{shown}");
    assert!(!shown.contains(": 11,") && !shown.contains("first"), "{shown}");
    let id = finding["id"].as_str().unwrap();
    assert_eq!(project.drive(&format!("replay {id} --seed 7 {tests}")).success().stdout, shown);
    project.drive(&format!("replay {id} --test nobody {tests}")).exits(2).says("no test named");
}

#[test]
fn a_list_beside_the_answer_counts_only_for_a_test_that_checks_its_elements() {
    let project = Project::new();
    project.write("data/pet.json", r#"{"id":1,"a":1,"b":1,"c":1,"tags":["old"],"toys":["ball"]}"#);
    project.script("test", r#"grep -qE '"tags":\[("old")?\]' data/pet.json"#);
    project.drive("--fixtures data --test-exe ./test").success();
    let mut keys = keys(&report(&project, "httpmut.out"));
    keys.retain(|key| key.starts_with("empty-accepted"));
    assert_eq!(keys, set(["empty-accepted | ./test | data/pet.json /tags"]));
}

#[test]
fn tests_are_told_apart_when_fixtures_are_read_at_import() {
    let Some((project, pytest)) = shop::pytest() else { return };
    project.write("bodies/list.json", r#"{"data": [{"id": 5}]}"#).write(
        "test_import.py",
        "import json\nLIST = json.load(open('bodies/list.json'))\n\
         def test_loop():\n    for it in LIST['data']: assert it['id'] == 5\n\
         def test_length():\n    assert len(LIST['data']) == 1\n\
         def test_unrelated():\n    assert True\n",
    );
    project
        .drive(&format!("--fixtures bodies --schedule pooled {pytest} test_import.py"))
        .success();
    let expected = set([
        "empty-accepted | test_import.py::test_loop | bodies/list.json /data",
        "no-value-checked | test_import.py::test_length | every value",
    ]);
    assert_eq!(keys(&report(&project, "httpmut.out")), expected);
}
