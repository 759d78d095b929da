//! What is not tapped unasked, and what a run says of the responses that it didn't see.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::project::{Project, installed, toolchain};
use crate::python::python;
use crate::results::{FLAGS, assert_usual_verdicts, assert_verdicts, report, rows};

struct WireMock(Child);

impl Drop for WireMock {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn a_mock_server_that_was_started_beforehand_is_tapped_only_if_it_is_named() {
    let jar = installed("recordings/wiremock/wiremock-standalone.jar");
    let Some(python) = python().filter(|_| toolchain(["java".into(), jar.clone()])) else { return };
    let (project, stubs) = (Project::new(), Project::new());
    let stub = r#"{"request": {"url": "/thing"}, "response": {"jsonBody": {"checked": 1, "unchecked": 2}}}"#;
    stubs.write("mappings/thing.json", stub);
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut java = stubs.command("java");
    java.arg("-XX:TieredStopAtLevel=1").arg("-jar").arg(jar);
    java.args(["--bind-address", "127.0.0.1", "--port", &port.to_string()]);
    let mut server = WireMock(java.stdout(Stdio::null()).spawn().unwrap());
    while TcpStream::connect(("127.0.0.1", port)).is_err() {
        assert!(server.0.try_wait().unwrap().is_none(), "WireMock has ended");
        std::thread::sleep(Duration::from_millis(100));
    }
    let get = format!("import requests\nr = requests.get('http://localhost:{port}/thing')\n");
    project.write("t.py", get + "r.raise_for_status()\nassert r.json()['checked'] == 1\n");

    project
        .drive(&format!("-- {python} t.py"))
        .exits(3)
        .says(&format!("--server localhost:{port}"));
    project.drive(&format!("{FLAGS} --server localhost:{port} -- {python} t.py")).success();
    assert_usual_verdicts(&project, "tests");
    assert!(rows(&project).iter().all(|row| row["origin"] == "socket"));
    project.drive(&format!("--server example.com:80 -- {python} t.py")).exits(2).says("loopback");
}

const CASSETTE: &str = r#"
version: 1
interactions:
- request: {method: GET, uri: "https://api.test/recorded", body: null, headers: {}}
  response: {status: {code: 200, message: OK}, headers: {}, body: {string: '{"recorded": 1}'}}
"#;
const MIXED: &str = r#"
import requests, responses, vcr

def test_recorded():
    with vcr.use_cassette("cassette.yaml"):
        assert requests.get("https://api.test/recorded").json()["recorded"] == 1

@responses.activate
def test_echoed():
    fixture = {"inline": 1}
    responses.get("https://api.test/inline", json=fixture)
    assert requests.get("https://api.test/inline").json() == fixture
"#;

#[test]
fn recordings_and_captured_responses_count_together_and_capture_takes_them_all() {
    let Some(python) = python() else { return };
    let project = Project::new();
    project.write("cassette.yaml", CASSETTE).write("test_mixed.py", MIXED);
    let run = format!("--operators NPR -- {python} -m pytest --disable-plugin-autoload");
    project.drive(&run).success();
    let is_from_file = |path: &str| {
        let rows = rows(&project);
        rows.iter().find(|row| row["path"] == path).unwrap()["origin"] == "file"
    };
    assert_eq!(["/recorded", "/inline"].map(is_from_file), [true, false]);

    project.drive(&format!("--capture {run}")).success();
    assert_verdicts(&project, &[("test_echoed", "+/inline"), ("test_recorded", "+/recorded")]);
    assert!(!is_from_file("/recorded"));
}

const LARGE_AND_SMALL: &str = r#"
import http.client, json, socket, threading, unittest

def get(path, body):
    def answer():
        with server.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + body)
    server = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=answer).start()
    client = http.client.HTTPConnection(*server.getsockname())
    client.request("GET", path)
    return json.load(client.getresponse())

class Sizes(unittest.TestCase):
    def test_large(self):
        self.assertEqual(get("/everything", b'{"n": 1, "text": "%s"}' % (b"x" * (33 << 20)))["n"], 1)

    def test_small(self):
        self.assertEqual(get("/one", b'{"n": 1}')["n"], 1)

unittest.main()
"#;

#[test]
fn a_body_over_the_limit_is_named_and_no_gate_passes_until_it_is_left_out() {
    if !toolchain(["python3"]) {
        return;
    }
    let project = Project::new();
    project.write("t.py", LARGE_AND_SMALL);
    let run = "--operators NPR --min-score 0";
    let alone = project.drive(&format!("{run} -- python3 t.py -k large"));
    alone.exits(3).says("32 MiB").says("GET /everything in t.py::Sizes::test_large");

    project.drive(&format!("{run} -- python3 t.py")).exits(1).says("1 body is over the limit");
    let remarks = report(&project)["remarks"].to_string();
    assert!(remarks.contains("GET /everything") && remarks.contains("--exclude"), "{remarks}");
    project.drive(&format!("{run} --exclude '*test_large*' -- python3 t.py")).success();
}

#[test]
fn tests_without_any_response_are_told_which_mocks_are_out_of_reach() {
    Project::new().drive("-- true").exits(3).says("get no response").says("Out of reach are");
}
