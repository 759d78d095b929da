//! From a bug in the client to its fix: the reports, `replay`, `recheck`, baselines and the specification's flag.

use serde_json::{Value, json};

use crate::project::{DRIVER, Project};
use crate::results::{assert_fits_one_screen, assert_has, list, pytest, report};

const CLIENT: &str = r#"import requests


def get(path):
    response = requests.get("https://forge.test" + path)
    response.raise_for_status()
    return response.json()


def release():
    body = get("/release")
    return body["access_token"], body["tag"], body["author"]["login"]


def upload():
    requests.post("https://forge.test/upload")
"#;

const TOKEN: &str = "Zq8xTr41mKw90pLs77vB";

const TESTS: &str = r#"import responses

import client


@responses.activate
def test_release():
    body = {"tag": "<b>v1</b>", "author": {"login": "ann"}, "unread": [1, 2], "access_token": "TOKEN"}
    responses.get("https://forge.test/release", json=body)
    assert client.release()[2] == "ann"


@responses.activate
def test_commit():
    responses.get("https://forge.test/commit", json={"sha": "a1", "author": None})
    assert client.get("/commit")["sha"] == "a1"


@responses.activate
def test_upload():
    responses.post("https://forge.test/upload", body="OK")
    client.upload()


@responses.activate
def test_upload_again():
    responses.post("https://forge.test/upload", body="OK")
    client.upload()
"#;

/// A project, and the end of a command line that runs its tests.
fn forge() -> Option<(Project, String)> {
    let (command, project) = (pytest()?, Project::new());
    project.write("client.py", CLIENT).write("test_client.py", TESTS.replace("TOKEN", TOKEN));
    Some((project, command))
}

fn mend(project: &Project, old: &str, new: &str) {
    assert!(project.read("client.py").contains(old));
    project.write("client.py", project.read("client.py").replace(old, new));
}

fn of_kind<'a>(report: &'a Value, kind: &str) -> Vec<&'a Value> {
    list(report, "findings").iter().filter(|finding| finding["kind"] == kind).collect()
}

/// The number that `--cause` takes for the first cause of this kind.
fn cause_number(report: &Value, kind: &str) -> usize {
    list(report, "causes").iter().position(|cause| cause["kind"] == kind).unwrap() + 1
}

#[test]
fn every_format_leads_with_the_bugs() {
    let Some((project, command)) = forge() else { return };
    let summary = project.drive(&format!("--quick {command}")).success().stdout;
    assert_fits_one_screen(&summary);
    let parts = [
        "Found 2 bugs in the client.",
        "client.py:12",
        "TypeError: 'NoneType' object is not subscriptable",
        r#""author":null"#,
        "It is null in GET forge.test/commit.",
        "Your tests check",
    ];
    assert!(parts.map(|part| summary.find(part).expect(part)).is_sorted(), "{summary}");

    let printed = |format: &str| project.drive(&format!("report --format {format}")).success();
    let sarif = printed("sarif").json();
    let errors = list(&sarif["runs"][0], "results").iter().filter(|it| it["level"] == "error");
    let mut rules = Vec::from_iter(errors.map(|it| it["ruleId"].as_str().unwrap()));
    rules.sort_unstable();
    assert_eq!(rules, ["crash", "error-ignored"]);
    assert!(printed("github").stdout.contains("::error file=client.py,line=12,"));
    for format in ["markdown", "junit", "html", "json", "sarif", "github"] {
        let text = printed(format).stdout;
        assert!(text.contains("It is null in GET forge.test/commit."), "{format}: {text}");
        assert!(!text.contains(TOKEN), "{format}: {text}");
    }
    assert!(!printed("html").stdout.contains("<b>v1"));
}

#[test]
fn an_ignored_status_is_the_clients_fault_and_not_its_tests() {
    let Some((project, command)) = forge() else { return };
    project.drive(&format!("--quick {command}")).success();
    let report = report(&project);
    let [ignored] = of_kind(&report, "error-ignored")[..] else { panic!("{report:#}") };
    assert_eq!(
        [&ignored["about"], &ignored["file"], &ignored["line"]],
        [&json!("client"), &json!("client.py"), &json!(16)]
    );
    assert_has(&ignored["suggestion"], "check the status first");
    assert_eq!(of_kind(&report, "error-accepted"), Vec::<&Value>::new());
}

#[test]
fn a_crash_is_replayed_shown_in_small_and_rechecked() {
    let Some((project, command)) = forge() else { return };
    project.drive(&format!("--quick {command}")).success();
    let before = report(&project);
    let replay = of_kind(&before, "crash")[0]["replay"].as_str().unwrap();
    assert!(replay.starts_with(DRIVER), "{replay}");
    let replayed = project.shell(replay).exits(1);
    let output = replayed.stdout + &replayed.stderr;
    let frames = ["test_client.py:10 test_release", "client.py:12 release", "TypeError"];
    assert!(frames.map(|frame| output.find(frame).expect(frame)).is_sorted(), "{output}");

    let number = cause_number(&before, "crash");
    let cause = project.drive(&format!("report --cause {number}")).success().stdout;
    assert!(cause.contains(r#""author": null"#) && cause.contains("<b>v1</b>"), "{cause}");
    assert!(!cause.contains("unread") && !cause.contains(TOKEN), "{cause}");

    let recheck = || project.drive(&format!("recheck --cause {number}"));
    recheck().exits(1);
    mend(&project, r#"body["author"]["login"]"#, r#"body["author"].get("login")"#);
    recheck().exits(1);
    mend(&project, r#"body["author"].get"#, r#"(body["author"] or {}).get"#);
    assert!(recheck().success().stdout.contains("fixed"));
    let after = report(&project);
    assert_eq!([of_kind(&after, "crash").len(), of_kind(&after, "error-ignored").len()], [0, 1]);
    let replayed = project.shell(replay);
    assert!(
        replayed.stderr.contains("assert None == 'ann'") && !replayed.stderr.contains("TypeError"),
        "{replayed:?}"
    );
}

#[test]
fn a_baseline_gates_on_new_bugs_unless_it_is_from_before_their_kinds() {
    let Some((project, command)) = forge() else { return };
    project.drive(&format!("--quick {command}")).success();
    project.drive("accept --baseline all.json").success();
    project.drive("report --baseline all.json").success();

    let mut file: Value = serde_json::from_str(&project.read("all.json")).unwrap();
    file["findings"].as_array_mut().unwrap().retain(|finding| finding["kind"] != "crash");
    project.write("fewer.json", file.to_string());
    project.drive("report --baseline fewer.json").exits(1).says("crash");
    file.as_object_mut().unwrap().remove("kinds");
    file["format"] = json!(2);
    project.write("released.json", file.to_string());
    project.drive("report --baseline released.json").success();
}

#[test]
fn a_specification_is_proposed_and_a_broken_one_is_refused() {
    let Some((project, command)) = forge() else { return };
    project.write("docs/openapi.yaml", "openapi: [");
    project.drive(&format!("--quick {command}")).success().says("--openapi docs/openapi.yaml");
    for path in ["docs/openapi.yaml", "missing.yaml"] {
        project
            .drive(&format!("--quick --openapi {path} {command}"))
            .exits(2)
            .says(&format!("--openapi {path}: "));
    }
}

#[test]
fn the_failure_of_a_recorder_is_no_crash_of_the_client() {
    let Some((project, command)) = forge() else { return };
    // The hook finds the body by a header's name, so the recorder has none once the name is in another case.
    let tests = r#"import vcr
import client

def with_body(response):
    if "X-Body" in response["headers"]:
        response["body"] = {"string": b'{"sha": "a1"}'}
    else:
        del response["body"]["string"]
    return response

def test_commit():
    with vcr.use_cassette("cassettes/commit.yaml", record_mode="none", before_record_response=with_body):
        assert client.get("/commit")["sha"] == "a1"
"#;
    let request =
        json!({"method": "GET", "uri": "https://forge.test/commit", "body": null, "headers": {}});
    let response = json!({"status": {"code": 200, "message": "OK"}, "headers": {"X-Body": ["sha"]}, "body": {"string": ""}});
    let cassette =
        json!({"version": 1, "interactions": [{"request": request, "response": response}]});
    project.write("test_client.py", tests).write("cassettes/commit.yaml", format!("{cassette:#}"));
    project.drive(&format!("--quick {command}")).success();
    assert_eq!(of_kind(&report(&project), "crash"), Vec::<&Value>::new());
}

#[test]
fn a_search_that_was_cut_short_says_so_fails_a_baseline_and_is_resumed() {
    let Some((project, command)) = forge() else { return };
    let run = format!("--quick --resume --time-budget 1h {command}");
    project.drive(&run).success();
    project.drive("accept --baseline all.json").success();
    let whole = report(&project);

    // The journal is left as if the time had been up before the crash was found.
    let journal = project.read("httpmut.out/journal.jsonl");
    let crash = of_kind(&whole, "crash")[0]["id"].as_str().unwrap();
    let is_kept = |line: &&str| !line.contains(crash) && !line.contains("serving-legal-responses");
    project.write(
        "httpmut.out/journal.jsonl",
        journal.split_inclusive('\n').filter(is_kept).collect::<String>(),
    );
    assert_has(&report(&project)["remarks"][0], "was cut short");
    project.drive("report --baseline all.json").exits(1).says("was cut short");

    project.drive(&run).success();
    let resumed = report(&project);
    assert_eq!(
        [&resumed["findings"], &resumed["remarks"]],
        [&whole["findings"], &whole["remarks"]]
    );
    let served = |journal: &str| journal.matches(r#"{"served""#).count();
    assert_eq!(served(&project.read("httpmut.out/journal.jsonl")), served(&journal));
}
