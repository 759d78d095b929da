//! Every response is accounted for, however it reaches the client and whatever the client does with it.

use serde_json::json;

use crate::project::{Project, checkout, installed, toolchain};
use crate::results::{
    assert_has, assert_uses_as_commented, current_node, finding, list, pytest, report,
};

#[test]
fn python_responses_are_seen_however_they_come_in_and_are_read() {
    let Some(tests) = pytest() else { return };
    let project = Project::copy_of("tests/uses/ways_in");
    project.drive(&format!("--quick {tests}")).success();
    assert_uses_as_commented(&project, &["depot.py"]);
    let report = report(&project);
    assert_eq!(
        [&report["checked"]["measure"], &report["checked"]["unseen"]],
        [&json!("lines"), &json!(0)]
    );
    for (kind, field, message) in [
        ("unchecked", "item size", "only through another read"),
        ("unchecked", "item colour", "only makes the client fail"),
        ("unchecked", "item tags/*", "the elements of tags"),
        ("unchecked", "item count", "No response that reaches this line has count"),
        ("unchecked", "searched price", "passes price on from here"),
        ("error-untested", "with_ladder the status", "the status 500"),
    ] {
        assert_has(&finding(&report, kind, field)["message"], message);
    }
}

#[test]
fn node_responses_are_seen_through_the_libraries_that_hand_them_on() {
    let Some((project, node)) = current_node() else { return };
    project.shell(&format!("cp {}/tests/uses/handed_on/* .", checkout().display())).success();
    project.drive(&format!("--quick -- {node} --test")).success();
    assert_uses_as_commented(&project, &["depot.mjs"]);
    assert_eq!(report(&project)["checked"]["unseen"], 0);
}

#[test]
fn an_xml_http_request_that_msw_answers_under_jsdom_is_captured() {
    let Some((project, node)) = current_node() else { return };
    assert_request_is_captured(&project, &node);
}

#[test]
fn so_is_one_that_msw_2_answers_without_jsdom_seeing_it() {
    let modules = installed("node/node_modules");
    let Some(project) = toolchain([modules.as_path(), "node".as_ref()]).then(Project::new) else {
        return;
    };
    std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    assert_request_is_captured(&project, "node");
}

fn assert_request_is_captured(project: &Project, node: &str) {
    let client = r#"export const repo = () => new Promise((resolve) => {
  const xhr = new XMLHttpRequest();
  xhr.onload = () => {
    const body = xhr.status < 400 && JSON.parse(xhr.responseText); // => status unchecked
    resolve([body.name, body.stars]); // => name checked, stars unchecked
  };
  xhr.open("GET", "http://forge.test/repo");
  xhr.send();
});"#;
    let test = r#"import { http, HttpResponse } from "msw";
import { setupServer } from "msw/node";
import { expect, test } from "vitest";
import { repo } from "./client.mjs";
const headers = { "access-control-allow-origin": "*" };
test("repo", async () => {
  const server = setupServer(http.get("http://forge.test/repo", () => HttpResponse.json({ name: "teapot", stars: 12 }, { headers })));
  server.listen();
  const [name] = await repo().finally(() => server.close());
  expect(name).toBe("teapot");
});"#;
    project.write("client.mjs", client).write("repo.test.mjs", test);
    let vitest = "node_modules/vitest/vitest.mjs run --environment jsdom";
    project.drive(&format!("--quick --operators R4XX,NPR,PVR -- {node} {vitest}")).success();
    assert_uses_as_commented(project, &["client.mjs"]);
    let rows = project.drive("list --format jsonl").success().rows();
    assert_eq!(rows[0]["request"], "GET http://forge.test/repo");
}

const CLIENT: &str = r#"import marshal, requests, yaml
def user():
    body = requests.get("http://api.test/user").json()
    return body["name"]  # => name checked
"#;
const TESTS: &str = r#"import client, pickle, requests, responses, yaml
@responses.activate
def test_user():
    responses.get("http://api.test/user", json={"name": "Ann", "age": 31})
    assert client.user() == "Ann"
"#;

/// A project whose client has one more function, `org`, with a test that does this with it.
fn with_org(function: &str, statements: &str) -> Project {
    let project = Project::new();
    let served = r#"responses.get("http://api.test/org", json={"login": "acme", "seats": 40})"#;
    project.write("client.py", format!("{CLIENT}def org():\n    {function}\n"));
    let test = format!("@responses.activate\ndef test_org():\n    {served}\n    {statements}\n");
    project.write("test_client.py", format!("{TESTS}{test}"));
    project
}

#[test]
fn traced_values_are_pickled_dumped_copied_and_compared_as_plain_ones() {
    let Some(tests) = pytest() else { return };
    let statements = "body, plain = client.org(), dict(login='acme', seats=40)
    assert pickle.loads(pickle.dumps([body])) == [plain] and not body != plain
    assert [yaml.safe_dump(body), yaml.dump(body), repr(body)] == [yaml.dump(plain)] * 2 + [repr(plain)]
    assert type(body).__name__ == 'dict' and not hasattr(body, '__dict__') and plain | body == body.copy()";
    let project = with_org("return requests.get('http://api.test/org').json()", statements);
    project.drive(&format!("--quick --min-checked 100 {tests}")).success();
    assert_uses_as_commented(&project, &["client.py"]);
    assert_eq!(list(&report(&project), "remarks"), [] as [&str; 0]);
}

#[test]
fn a_test_that_fails_under_the_tracer_loses_only_its_own_reads_and_its_response_escapes() {
    let Some(tests) = pytest() else { return };
    let function =
        "body = requests.get('http://api.test/org').json()  # => login checked, seats unchecked
    return marshal.loads(marshal.dumps(body))['login']";
    let project = with_org(function, "assert client.org() == 'acme'");
    // The other test comes later, and `-x` keeps it from the first traced run.
    let order = "-x test_client.py::test_org test_client.py::test_user";
    let ran = project.drive(&format!("--quick --min-checked 90 {tests} {order}")).exits(1);
    assert!(ran.stdout.contains("fail under the tracer (1 of 2"), "{}", ran.stdout);
    assert_uses_as_commented(&project, &["client.py"]);
}

#[test]
fn a_body_that_is_needed_and_never_seen_to_be_read_fails_the_gate() {
    let Some(tests) = pytest() else { return };
    let read = "return yaml.safe_load(requests.get('http://api.test/org')._content)['login']";
    let gate = format!("--quick --min-checked 50 {tests}");
    let project = with_org(read, "client.org()");
    let ran =
        project.drive(&gate).exits(1).says("1 response is unseen").says("GET http://api.test/org");
    assert!(ran.stdout.contains("The true share may be lower"), "{}", ran.stdout);
    assert_eq!(report(&project)["checked"]["unseen"], 1);
    with_org("requests.get('http://api.test/org')", "client.org()").drive(&gate).success();
    let counted = "responses.get('http://api.test/orgs', json=[{'id': 1}])
    assert len(client.org()) == 1";
    let project = with_org("return requests.get('http://api.test/orgs').json()", counted);
    project.drive(&gate).success();

    let imitation = "class Imitation:\n        json = lambda self: {'login': 'acme'}\n    client.imitation = Imitation()\n    client.org()";
    with_org("return imitation.json()['login']", imitation)
        .drive(&gate)
        .exits(1)
        .says("client.py:6 gets its values from an imitation");
}

#[test]
fn a_recording_and_a_mock_count_together_and_no_response_counts_twice() {
    let Some(tests) = pytest() else { return };
    let function =
        "return requests.get('http://api.test/org').json()['login']  # => login unchecked";
    let project = with_org(function, "client.org()");
    let exchange = json!({
        "request": {"method": "GET", "uri": "http://api.test/user", "body": null, "headers": {}},
        "response": {"status": {"code": 200, "message": "OK"}, "headers": {}, "body": {"string": r#"{"name": "Ann"}"#}},
    });
    project.write("user.yaml", json!({"version": 1, "interactions": [exchange]}).to_string());
    let replayed = "import vcr\n@vcr.use_cassette('user.yaml')\ndef test_user():\n    assert client.user() == 'Ann'\n";
    project.write("test_client.py", project.read("test_client.py") + replayed);
    project.drive(&format!("--quick {tests}")).success().says("on their way to the client: 1.");
    assert_uses_as_commented(&project, &["client.py"]);
}

#[test]
fn a_baseline_fails_if_a_checked_use_goes_while_its_line_stays_or_if_the_measure_changes() {
    let Some(tests) = pytest() else { return };
    let function = "return requests.get('http://api.test/org').json()['login']";
    let project = with_org(function, "assert client.org() == 'acme'");
    project.drive(&format!("--quick {tests}")).success();
    project.drive("accept --baseline base.json").success();
    let gate = format!("--quick --baseline base.json {tests}");

    let accepted = project.read("base.json");
    project.write("base.json", accepted.replace("client.py user name", "client.py earlier name"));
    project.drive("report --baseline base.json").success();
    project.write("base.json", accepted.replace("\"lines\"", "\"fields\""));
    project.drive("report --baseline base.json").exits(1).says("a run that counted fields");
    project.write("base.json", &accepted);

    project.write("test_client.py", TESTS);
    project.drive(&gate).exits(1).says("check-lost: client.py org login was checked");
    project.write("client.py", CLIENT);
    project.drive(&gate).success();
}
