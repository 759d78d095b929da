//! Suites on which a shortcut, or a plain reading of a failure, would give a wrong verdict.

use std::collections::BTreeSet;

use crate::project::{DRIVER, Project, Ran, installed, toolchain};
use crate::results::*;

const LOAD: &str = r#"
import json, pytest
def load(name):
    with open(f"data/{name}.json") as file:
        return json.load(file)
"#;

/// Runs a Python command under httpmut. None if the test has to be skipped.
fn python(project: &Project, flags: &str, arguments: &str) -> Option<Ran> {
    if !toolchain([installed("pytest/bin/pytest")]) {
        return None;
    }
    let mut command = project.command(DRIVER);
    command.args(flags.split(' ')).arg("--").arg(installed("pytest/bin/python"));
    Some(Ran::of(command.args(arguments.split(' ')).env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")))
}

fn killed_in(project: &Project, file: &str) -> BTreeSet<String> {
    let all = with_status(project, "killed");
    all.iter()
        .filter_map(|name| name.strip_prefix(file))
        .map(|name| name.trim().to_owned())
        .collect()
}

fn set<const N: usize>(names: [&str; N]) -> BTreeSet<String> {
    names.map(String::from).into()
}

/// The rung and the repeats of each kill in the journal.
fn stored_trust(project: &Project) -> BTreeSet<(String, u64)> {
    let lines = project.read("httpmut.out/journal.jsonl");
    let lines = lines.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let kills = lines.filter_map(|line| Some(line.get("killed")?["by"].clone()));
    kills.map(|by| (text(&by["rung"]).to_owned(), by["repeats"].as_u64().unwrap())).collect()
}

#[test]
fn a_key_that_is_left_in_a_shared_client_is_killed_and_kills_nothing_else() {
    let project = Project::new();
    project.write("data/grant.json", r#"{"key": "k1", "scope": "all"}"#);
    project.write("data/order.json", r#"{"total": 3, "note": "a", "weight": 2}"#);
    for page in 0..4 {
        project.write(&format!("data/page{page}.json"), r#"{"x": 1, "y": 2, "z": 3}"#);
    }
    let tests = r#"
SESSION = {"key": "guest"}
def test_sign_in():
    grant = load("grant")
    SESSION["key"] = grant.get("key")
    assert grant["scope"] == "all"
def test_order():
    order = load("order")
    assert "Key " + SESSION["key"] and order["total"] == 3
@pytest.mark.parametrize("page", range(4))
def test_page(page):
    assert load(f"page{page}") == {"x": 1, "y": 2, "z": 3}
"#;
    project.write("test_it.py", format!("{LOAD}{tests}"));
    let flags = "--fixtures data --schedule pooled --operators OPR,NPS";
    let Some(ran) = python(&project, flags, "-m pytest") else { return };
    assert!(!ran.success().stdout.contains("flaky"));
    assert_eq!(killed_in(&project, "data/order.json"), set(["/total OPR", "/total NPS"]));
    let in_grant = set(["/key OPR", "/key NPS", "/scope OPR", "/scope NPS"]);
    assert_eq!(killed_in(&project, "data/grant.json"), in_grant);
    let log = project.read("httpmut.out/debug.log");
    assert!(log.contains("the selection lacked a killer") && log.contains("test_order"), "{log}");
}

#[test]
fn a_kill_by_a_coverage_threshold_stands_and_is_no_sign_of_flakiness() {
    let project = Project::new();
    project.write("data/lamp.json", r#"{"on": true}"#);
    project
        .write("lamp.py", "def show(lamp):\n    if lamp['on']:\n        return 1\n    return 0\n");
    let test =
        "import lamp\ndef test_it():\n    lamp.show(load('lamp'))\n    lamp.show({'on': False})\n";
    project.write("test_it.py", format!("{LOAD}{test}"));
    let flags = "--fixtures data --schedule pooled --operators BPR";
    let arguments = "-m pytest -p pytest_cov --cov=lamp --cov-fail-under=100";
    let Some(ran) = python(&project, flags, arguments) else { return };
    assert!(!ran.success().stdout.contains("flaky"));
    assert_eq!(killed_in(&project, "data/lamp.json"), set(["/on BPR"]));
    assert_eq!(stored_trust(&project), [("exact".to_owned(), 1)].into());
}

#[test]
fn no_finding_says_that_a_skipped_test_passes() {
    let project = Project::new();
    for name in ["known_bug", "switched", "optional", "careless"] {
        project.write(&format!("data/{name}.json"), r#"{"enabled": true, "items": ["a", "b"]}"#);
    }
    let tests = r#"
@pytest.mark.xfail
def test_known_bug():
    assert load("known_bug")["items"] == ["c"]
def test_switched():
    data = load("switched")
    if not data["enabled"] or not data["items"]:
        pytest.skip()
    assert data["items"] == ["a", "b"]
def test_optional():
    load("optional")
    pytest.importorskip("not_installed")
def test_careless():
    load("careless")
"#;
    project.write("test_it.py", format!("{LOAD}{tests}"));
    for schedule in ["pooled", "solo"] {
        let flags = format!("--fixtures data --operators BPR,NPR,PVR,EAS --schedule {schedule}");
        let Some(ran) = python(&project, &flags, "-m pytest") else { return };
        ran.success();
        let report = report(&project);
        let findings = report["findings"].as_array().unwrap().iter();
        let passes = findings.filter(|finding| finding["kind"] != "shape-only");
        let blamed: BTreeSet<_> = passes.map(|finding| text(&finding["test"]).to_owned()).collect();
        assert_eq!(blamed, set(["test_it.py::test_careless"]), "{schedule}");
        // The mutant that makes the test skip shares no pool with this one.
        assert!(killed_in(&project, "data/switched.json").contains("/items/0 PVR"), "{schedule}");
    }
}

#[test]
fn an_exchange_that_the_recorder_fetches_again_from_a_local_service_is_played() {
    let project = Project::new();
    let exchange = |path: &str| {
        format!(
            "- request: {{body: null, headers: {{}}, method: GET, uri: 'http://127.0.0.1:9/{path}'}}\n  \
             response:\n    body: {{string: '{{\"n\": 7}}'}}\n    headers: {{}}\n    \
             status: {{code: 200, message: OK}}\n"
        )
    };
    project.write(
        "tape.yaml",
        format!("interactions:\n{}{}version: 1\n", exchange("used"), exchange("stale")),
    );
    // The cassette is not saved, so only the connection shows that the service was asked.
    let test = r#"
import http.server, json, os, threading, urllib.request, vcr
class Service(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"n": 7}')
server = http.server.HTTPServer(("127.0.0.1", 0), Service)
threading.Thread(target=server.serve_forever, daemon=True).start()
with vcr.use_cassette("tape.yaml", record_mode="new_episodes", match_on=["path"]):
    answer = json.load(urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}/used"))
    os._exit(0 if answer["n"] == 7 else 1)
"#;
    project.write("check.py", test);
    let Some(ran) = python(&project, "--fixtures tape.yaml --operators NPR", "check.py") else {
        return;
    };
    ran.success();
    let statuses: Vec<_> = rows(&project).iter().map(|row| row["status"].clone()).collect();
    assert_eq!(statuses, ["killed", "unreached"]);
}

#[test]
fn a_stub_whose_body_file_nobody_opens_is_unreached_however_the_connections_vary() {
    let project = Project::new();
    for name in ["used", "stale"] {
        let stub = serde_json::json!({
            "request": {"url": format!("/{name}")},
            "response": {"status": 200, "bodyFileName": format!("{name}.json")},
        });
        project.write(&format!("mappings/{name}.json"), stub.to_string());
        project.write(&format!("__files/{name}.json"), r#"{"n": 7}"#);
    }
    // A pool of connections may need one more by chance. Here it does when the request is broken.
    let test = r#"
import json, socket
used, stale = (json.load(open(f"mappings/{name}.json")) for name in ["used", "stale"])
assert used["request"]["url"] == "/used" and json.load(open("__files/used.json"))["n"] == 7
if stale["request"]["url"] != "/stale":
    server = socket.create_server(("127.0.0.1", 0))
    socket.create_connection(server.getsockname())
"#;
    project.write("check.py", test);
    let Some(ran) = python(&project, "--fixtures mappings --operators NPR", "check.py") else {
        return;
    };
    ran.success();
    let statuses: Vec<_> = rows(&project).iter().map(|row| row["status"].clone()).collect();
    assert_eq!(statuses, ["unreached", "killed"]);
}

#[test]
fn a_timeout_that_is_only_a_back_off_comes_with_the_way_to_find_that_out() {
    let project = Project::new();
    project.write("data/reply.http", "HTTP/1.1 200 OK\n\nfine");
    project.script("test", "grep -q '^HTTP/1.1 5' data/reply.http && sleep 2; true");
    let run = |limit: &str| {
        project
            .drive(&format!("--fixtures data --operators R5XX --timeout {limit} -- ./test"))
            .success()
    };
    let summary = run("1s").stdout;
    assert!(summary.contains("backs off") && summary.contains("--timeout 2m"), "{summary}");
    assert_eq!(with_status(&project, "timeout").len(), 1);
    assert!(!run("2m").stdout.contains("backs off"));
    assert_eq!(with_status(&project, "survived").len(), 1);
}

/// A project whose test checks only `/id`. `fails_if` is a condition on `$n`, the number of changes
/// that have been served, and `$served`, which says what is served now.
fn unsteady(fails_if: &str) -> Project {
    let project = Project::new();
    project.write("data/item.json", r#"{"id": 1, "a": 1, "b": 1, "c": 1, "d": 1, "e": 1, "f": 1}"#);
    project.link_outside("served.log");
    let script = format!(
        r#"served=$HTTPMUT_MUTANT
[ "$served" = baseline ] || echo "$served" >>served.log
n=$(cat served.log 2>/dev/null | wc -l)
grep -q '"id": 1,' data/item.json || exit 1
if {fails_if}; then echo "the queue is unreachable"; exit 1; fi"#
    );
    project.script("test", &script);
    project
}

#[test]
fn tests_that_break_midway_give_no_kill_and_the_run_can_be_resumed() {
    for schedule in ["solo", "pooled"] {
        let project = unsteady("[ $n -ge 5 ] && [ $n -lt 1000 ]");
        let flags = format!("--fixtures data --operators NPR --jobs 1 --schedule {schedule}");
        let ran = project.drive(&format!("{flags} -- ./test")).exits(3);
        ran.says("now fail unmutated").says("the queue is unreachable");
        assert!(killed_in(&project, "data/item.json").is_subset(&set(["/id NPR"])), "{schedule}");
        assert!(with_status(&project, "error").is_empty(), "{schedule}");

        project.shell("seq 1000 >>served.log").success();
        project.drive(&format!("{flags} --resume -- ./test")).success();
        assert_eq!(killed_in(&project, "data/item.json"), set(["/id NPR"]), "{schedule}");
        assert_eq!(report(&project)["complete"], true);
    }
}

#[test]
fn a_flaky_suite_gets_no_false_kill_though_its_baseline_is_steady() {
    for schedule in ["solo", "pooled"] {
        let project = unsteady(
            r#"[ "$served" != baseline ] && [ $(($(echo $n | cksum | cut -d" " -f1) % 5)) = 0 ]"#,
        );
        let flags = format!("--fixtures data --operators NPR,NPS --jobs 1 --schedule {schedule}");
        let summary = project.drive(&format!("{flags} -- ./test")).success().stdout;
        assert!(summary.contains("flaky"), "{schedule}: {summary}");
        assert_eq!(
            killed_in(&project, "data/item.json"),
            set(["/id NPR", "/id NPS"]),
            "{schedule}"
        );
        assert_eq!(with_status(&project, "survived").len(), 12, "{schedule}");
        assert!(stored_trust(&project).iter().any(|(_, repeats)| *repeats == 5));
    }
}
