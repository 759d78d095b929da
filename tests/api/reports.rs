//! What a run says of an API: its share, its routes and its findings, in each report and under each gate.

use std::path::Path;

use serde_json::{Value, json};

use crate::project::{DRIVER, Project, Ran, installed, toolchain};
use crate::results::{assert_fits_one_screen, assert_has, finding, list, report};

/// A copy of the example, and the end of the command line that runs its tests, unless the test must be skipped.
fn shop() -> Option<(Project, String)> {
    let python = installed("api/python/bin/python");
    let project = toolchain([&python]).then(|| Project::copy_of("examples/python-api"))?;
    Some((project, format!("-- {} -m pytest -q --disable-plugin-autoload", python.display())))
}

/// The same with other `tests`, which have the fixture `client`.
fn shop_with(tests: &str) -> Option<(Project, String)> {
    let (project, command) = shop()?;
    let example = project.read("test_shop.py");
    project.write("test_shop.py", format!("{}{tests}", example.split("def test_").next()?));
    Some((project, command))
}

fn route<'a>(report: &'a Value, endpoint: &str, status: u16) -> &'a Value {
    let fits = |row: &&Value| row["endpoint"] == endpoint && row["status"] == status;
    list(report, "routes").iter().find(fits).unwrap_or_else(|| panic!("{:#}", report["routes"]))
}

#[track_caller]
fn assert_reported(project: &Project, flags: &str, text: &str) {
    let printed = project.drive(&format!("report {flags}")).success().stdout;
    assert!(printed.contains(text), "no {text:?} in {printed}");
}

#[test]
fn the_example_has_its_headline_in_every_report() {
    let Some((project, _)) = shop() else { return };
    let libraries = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(installed("api/python"), libraries.path().join("python-api"))
        .unwrap();
    let folder = Path::new(DRIVER).parent().unwrap().display();
    let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
    let mut run = project.command("./run");
    let summary =
        Ran::of(run.env("PATH", path).env("LIBRARIES", libraries.path())).success().stdout;

    let headline = "would notice a wrong value in 5 of the 9 fields that your API returns (55.5%)";
    assert_fits_one_screen(&summary);
    assert!(summary.contains(headline) && !summary.contains("the client"), "{summary}");
    let row = summary.lines().find(|line| line.starts_with("POST /users 201")).unwrap();
    assert_eq!(
        Vec::from_iter(row.split_whitespace().skip(3)),
        ["2", "NO", "1/4", "email", "id", "is_admin"]
    );
    for (flags, text) in [
        ("--format markdown", headline),
        ("--format markdown", "| `POST /users 201` | 2 | NO | 1/4 |"),
        ("--format github", "5 of the 9 fields that your API returns"),
        ("--format html", "5 of the 9 fields that your API returns"),
        ("--format lcov", "SF:test_shop.py\nBRDA:13,0,0,1\nBRDA:13,0,1,0"),
        ("--format sarif", "POST /users 201 could return a wrong email"),
        ("--format junit", "POST /users 201 could return a wrong email"),
        ("--endpoint POST", "unchecked  (the status)  (a new field)  email"),
    ] {
        assert_reported(&project, flags, text);
    }

    let report = report(&project);
    assert_eq!(
        (&report["checked"]["measure"], &report["api"]),
        (&json!("api"), &report["checked"])
    );
    let whole = route(&report, "GET /users/{user_id}", 200);
    assert_eq!((&whole["outcome"], &whole["new_field"]), (&json!("checked"), &json!("checked")));
    assert_eq!(
        route(&report, "GET /users/{user_id}", 404)["fields"],
        json!({"unchecked": ["detail"]})
    );
    for (kind, field) in [
        ("unchecked", "POST /users 201 /email"),
        ("new-field-accepted", "POST /users 201 a new field"),
        ("error-accepted", "POST /users status"),
    ] {
        let found = finding(&report, kind, field);
        assert_eq!(
            (&found["file"], &found["line"]),
            (&json!("test_shop.py"), &json!(13)),
            "{field}"
        );
        assert_has(&found["test"], "test_register");
    }
    let replay = finding(&report, "unchecked", "201 /email")["replay"].as_str().unwrap().to_owned();
    project.shell(&replay.replacen("httpmut-drive", DRIVER, 1)).success();
}

#[test]
fn the_gates_follow_the_fields_and_a_whole_run_agrees_with_a_quick_one() {
    let Some((project, tests)) = shop() else { return };
    project.drive(&format!("--operators default --min-checked 55 {tests}")).success();
    let whole = report(&project);
    assert!(list(&whole, "findings").iter().all(|it| it["kind"] != "shape-only"));
    project
        .drive("report --min-checked 56")
        .exits(1)
        .says("5 of the 9 fields that the API returns");
    project.drive("accept --baseline known.json").success();
    project.drive(&format!("--quick --baseline known.json {tests}")).success();
    assert_eq!(report(&project)["uses"], whole["uses"]);

    let weaker = project.read("test_shop.py").replace(r#"["name"] == "Ann""#, r#"["name"]"#);
    project.write("test_shop.py", format!("\n\n{weaker}"));
    let failed = project.drive(&format!("--quick --baseline known.json {tests}")).exits(1);
    failed
        .says("2 findings are not in known.json")
        .says("POST /users 201 could return a wrong name");
}

const COMPARING: &str = r#"
def test_fetched_is_created(client):
    created = client.post("/users", json={"name": "Ann", "email": "ann@example.com"})
    assert client.get("/users/1").json() == created.json()
"#;

#[test]
fn a_test_that_compares_two_responses_checks_the_flags_and_numbers_of_both() {
    let Some((project, tests)) = shop_with(COMPARING) else { return };
    project.drive(&format!("--quick {tests}")).success();
    assert_reported(&project, "", "in 8 of the 8 fields");
}

const DEPENDENT: &str = r#"
import uuid
app, kept = make_app(), {}
app.post("/sessions")(lambda: {"token": str(uuid.uuid4()), "is_new": True})

def test_log_in():
    kept.update(TestClient(app).post("/sessions").json())

def test_token_is_kept():
    assert kept["token"]
"#;

#[test]
fn a_field_that_only_a_later_test_needs_is_checked() {
    let Some((project, tests)) = shop_with(DEPENDENT) else { return };
    project.drive(&format!("--quick {tests}")).success();
    let fields = json!({"checked": ["token"], "unchecked": ["is_new"]});
    assert_eq!(route(&report(&project), "POST /sessions", 200)["fields"], fields);
}

const ODD_VALUES: &str = r#"
def test_session():
    import uuid
    app = make_app()
    fresh = lambda: str(uuid.uuid4())
    app.get("/session")(lambda: {"id": fresh(), "trace": fresh(), "note": None, "bio": None, "tags": [], "roles": ["admin"]})
    session = TestClient(app).get("/session").json()
    assert "id" in session and session["note"] is None and session["tags"] == []
"#;

#[test]
fn a_fresh_value_is_checked_by_its_presence_and_a_blank_by_staying_blank() {
    let Some((project, tests)) = shop_with(ODD_VALUES) else { return };
    project.drive(&format!("--quick {tests}")).success();
    let report = report(&project);
    let fields =
        json!({"checked": ["id", "note", "tags"], "unchecked": ["trace", "bio", "roles[]"]});
    assert_eq!(route(&report, "GET /session", 200)["fields"], fields);
    assert_has(&finding(&report, "unchecked", "/trace")["message"], "could leave out trace");
    assert!(list(&report, "findings").iter().all(|it| it["kind"] != "no-value-checked"));
}

const PREPARING: &str = r#"
def test_get(client):
    client.post("/users", json={"name": "Ann", "email": "ann@example.com"})
    assert client.get("/users/1").status_code == 200
    client.get("/users/2")
"#;

const SPECIFICATION: &str = r#"openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /users:
    post:
      responses: {"201": {description: made}, "422": {description: invalid}, default: {description: other}}
  /users/{id}:
    get:
      responses: {"200": {description: found}, "404": {description: unknown}}
    delete:
      responses: {"204": {description: gone}}
"#;

#[test]
fn a_route_that_may_fail_unnoticed_and_what_no_test_meets_of_the_specification_are_findings() {
    let Some((project, tests)) = shop_with(PREPARING) else { return };
    project.write("openapi.yaml", SPECIFICATION);
    project.drive(&format!("--quick --openapi openapi.yaml {tests}")).success();
    let report = report(&project);
    assert_has(
        &finding(&report, "error-accepted", "201 the status")["message"],
        "POST /users could answer 50",
    );
    assert_has(&finding(&report, "unchecked", "404 the status")["message"], "in place of 404");
    let untested = list(&report, "findings").iter().filter(|it| it["kind"] == "untested");
    assert_eq!(
        Value::from_iter(untested.map(|it| json!([it["message"], it["file"], it["line"]]))),
        json!([
            ["No test gets a 422 from POST /users.", "openapi.yaml", 5],
            ["No test calls DELETE /users/{id}.", "openapi.yaml", 10],
        ])
    );
}

const GRAPHQL: &str = r#"
def ask(query):
    app = make_app()
    app.post("/graphql")(lambda: {"data": {"user": {"name": "Ann"}}})
    return TestClient(app).post("/graphql", json={"query": query})

def test_careful():
    assert ask("query User { user { name } }").json()["data"]["user"]["name"] == "Ann"

def test_careless():
    assert ask("mutation Rename { user { name } }").status_code == 200
"#;

#[test]
fn under_graphql_an_error_is_a_success_with_errors_and_no_data() {
    let Some((project, tests)) = shop_with(GRAPHQL) else { return };
    project.drive(&format!("--quick {tests}")).success();
    let report = report(&project);
    let accepted = finding(&report, "error-accepted", "");
    assert_has(&accepted["test"], "test_careless");
    assert_has(&accepted["message"], "POST /graphql#Rename could answer with errors and no data");
    assert_eq!(route(&report, "POST /graphql#User", 200)["outcome"], "checked");
}

const RATES: &str = r#"
def rate(session):
    return session.get("https://rates.test/eur").json()["rate"]
"#;

const BOTH_KINDS: &str = r#"
def test_rate():
    import httpx2, rates
    transport = httpx2.MockTransport(lambda request: httpx2.Response(200, json={"rate": 1.25, "day": "Monday"}))
    assert rates.rate(httpx2.Client(transport=transport)) == 1.25

def test_unknown_user(client):
    assert client.get("/users/7").status_code == 404
"#;

#[test]
fn a_suite_with_both_kinds_of_test_has_both_headlines_unless_the_subject_is_given() {
    let Some((project, tests)) = shop_with(BOTH_KINDS) else { return };
    project.write("rates.py", RATES);
    let shares = |flags: &str| {
        project.drive(&format!("--quick {flags} {tests}")).success();
        let report = report(&project);
        json!([
            report["checked"]["measure"],
            report["checked"]["percent"],
            report["api"]["percent"]
        ])
    };
    assert_eq!(shares(""), json!(["lines", 100.0, 0.0]));
    assert_reported(
        &project,
        "--format markdown",
        "1 of the 1 thing that the client reads (100%). Your tests would",
    );
    assert_eq!(shares("--subject api"), json!(["api", 0.0, 0.0]));
    assert_eq!(shares("--subject client"), json!(["lines", 100.0, null]));
}

const GATEWAY: &str = r#"
import httpx2
from fastapi import FastAPI

def gateway(transport):
    app = FastAPI()
    @app.get("/users/{id}")
    def user(id: int):
        upstream = httpx2.Client(transport=transport).get(f"https://people.test/users/{id}").json()
        return {"label": upstream["name"], "api_key": "k7Qx9wLm2Zp4Rt8v"}
    return app
"#;

const GATEWAY_TEST: &str = r#"
def test_user():
    import httpx2, gateway
    app = gateway.gateway(httpx2.MockTransport(lambda request: httpx2.Response(200, json={"name": "Ann"})))
    user = TestClient(app).get("/users/1", headers={"X-Api-Key": "k7Qx9wLm2Zp4Rt8v"}).json()
    assert user["label"] == "Ann" and "api_key" in user
"#;

#[test]
fn a_gateway_is_told_from_its_upstream_and_a_steady_secret_needs_its_value_checked() {
    let Some((project, tests)) = shop_with(GATEWAY_TEST) else { return };
    project.write("gateway.py", GATEWAY).drive(&format!("--quick {tests}")).success();
    let report = report(&project);
    assert_eq!(
        (&report["checked"]["measure"], &report["checked"]["used"]),
        (&json!("lines"), &json!(1))
    );
    let fields = json!({"checked": ["label"], "unchecked": ["api_key"]});
    assert_eq!(route(&report, "GET /users/{id}", 200)["fields"], fields);
}

const MOCK_SERVER: &str = r#"
import http.server, subprocess, sys, threading, urllib.request

class Mock(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.end_headers(); self.wfile.write(b'{"rate": 1.25}')
    do_POST = do_GET

def test_rate():
    server = http.server.HTTPServer(("127.0.0.1", 0), Mock)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    urllib.request.urlopen(f"{url}/reset", data=b"").read()
    CLIENT
"#;

#[test]
fn a_test_that_prepares_a_mock_server_for_a_client_is_no_apis() {
    let traced = "import rates; assert rates.rate(url) == 1.25";
    let untraced = r#"assert b"1.25" in subprocess.check_output([sys.executable, "-I", "-S", "-c", f"import urllib.request as r; print(r.urlopen('{url}/eur').read())"])"#;
    let rates = "import json, urllib.request\ndef rate(url): return json.load(urllib.request.urlopen(url + '/eur'))['rate']";
    for (client, measure) in [(traced, "lines"), (untraced, "fields")] {
        let Some((project, tests)) = shop_with(&MOCK_SERVER.replace("CLIENT", client)) else {
            return;
        };
        project
            .write("rates.py", rates)
            .drive(&format!("--quick --operators NPR {tests}"))
            .success();
        let report = report(&project);
        assert_eq!(
            (&report["checked"]["measure"], &report["api"]),
            (&json!(measure), &Value::Null)
        );
    }
}

#[test]
fn shards_merge_into_the_share_of_one_run_and_an_unchanged_run_is_reused() {
    let Some((project, tests)) = shop() else { return };
    for shard in 1..=2 {
        project.drive(&format!("--quick --shard {shard}/2 --output {shard}.out {tests}")).success();
    }
    project.drive("merge 1.out 2.out").success();
    assert_reported(&project, "", "in 5 of the 9 fields");
    for _ in 0..2 {
        project.drive(&format!("--quick --incremental {tests}")).success();
        assert_reported(&project, "", "in 5 of the 9 fields");
    }
}

const FROM_FILES: &str = r#"
def test_register(client):
    import json
    sent, expected = (json.load(open(f"data/{name}.json")) for name in ("request", "expected"))
    assert client.post("/users", json=sent).json() == expected
"#;

#[test]
fn the_files_of_a_request_and_of_an_expected_body_are_no_recordings() {
    let Some((project, tests)) = shop_with(FROM_FILES) else { return };
    project.write("data/request.json", r#"{"name": "Ann", "email": "a@b.test"}"#);
    project.write(
        "data/expected.json",
        r#"{"name": "Ann", "email": "a@b.test", "id": 1, "is_admin": false}"#,
    );
    project.drive(&format!("--quick --min-checked 100 {tests}")).success();
    let report = report(&project);
    assert_eq!(
        (&report["checked"]["measure"], &report["checked"]["used"]),
        (&json!("api"), &json!(4))
    );
}

#[test]
fn a_black_box_runner_is_known_by_its_user_agent_and_its_findings_name_the_request() {
    let runner = r#"assert b"rate" in subprocess.check_output([sys.executable, "-I", "-S", "-c", f"import urllib.request as r; print(r.urlopen(r.Request('{url}/rates/7', headers={{'User-Agent': 'hurl/8.0.1'}})).read())"])"#;
    let Some((project, tests)) = shop_with(&MOCK_SERVER.replace("CLIENT", runner)) else { return };
    project.drive(&format!("--quick --operators NPR {tests}")).success();
    let report = report(&project);
    assert_has(&finding(&report, "unchecked", "GET /rates/{id} 200 /rate")["request"], "/rates/7");
    assert_reported(&project, "", "  GET http://127.0.0.1/rates/7");
}
