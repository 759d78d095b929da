//! Tests that use a service with state: `--reset`, the values that later requests carry, and databases.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use crate::project::{Project, toolchain};
use crate::results::{pytest, report};

/// A server of to-dos, each of which is a file. It hands out the lowest id that is free.
struct Todos {
    port: u16,
    store: tempfile::TempDir,
    /// The method and the path of each request.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Todos {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, store) = (listener.local_addr().unwrap().port(), tempfile::tempdir().unwrap());
        let todos = Self { port, store, requests: Arc::default() };
        let (store, requests) = (todos.store.path().to_owned(), Arc::clone(&todos.requests));
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                requests.lock().unwrap().extend(answer(connection, &store));
            }
        });
        todos
    }

    /// A project with one file of tests, which has `URL` for the server's address.
    fn project(&self, name: &str, tests: &str) -> Project {
        let project = Project::new();
        project.write(name, tests.replace("URL", &format!("http://127.0.0.1:{}/todos", self.port)));
        project
    }

    fn server(&self) -> String {
        format!("--server localhost:{}", self.port)
    }

    fn reset(&self) -> String {
        format!("--reset 'rm -f {}/*'", self.store.path().display())
    }

    fn is_empty(&self) -> bool {
        self.store.path().read_dir().unwrap().next().is_none()
    }
}

fn answer(mut connection: TcpStream, store: &Path) -> Option<String> {
    let lines = BufReader::new(&connection).lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let (request, _) = head.first()?.rsplit_once(' ')?;
    let todo = |id: &str| format!(r#"{{"id": {id}, "title": "milk", "owner": "ann"}}"#);
    let body = match request.split_once(" /todos")? {
        ("POST", _) => {
            let id = (1..).map(|id: u32| id.to_string()).find(|id| !store.join(id).exists())?;
            fs::write(store.join(&id), "").ok()?;
            todo(&id)
        }
        ("DELETE", id) => {
            let _ = fs::remove_file(store.join(id.trim_start_matches('/')));
            "{}".to_owned()
        }
        _ => {
            let ids = store.read_dir().ok()?.flatten().map(|file| file.file_name());
            let items = Vec::from_iter(ids.map(|id| todo(&id.to_string_lossy())));
            format!(r#"{{"items": [{}]}}"#, items.join(", "))
        }
    };
    let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json";
    let _ = write!(connection, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    Some(request.to_owned())
}

const CALL: &str = r#"
import http.client, json, unittest, urllib.parse

def call(method, path=""):
    url = urllib.parse.urlsplit("URL" + path)
    connection = http.client.HTTPConnection(url.netloc)
    connection.request(method, url.path)
    return json.load(connection.getresponse())
"#;
/// A test that fails before its clean-up leaves a to-do behind, and then fails for good.
const UNTIDY: &str = r#"
class Todos(unittest.TestCase):
    def test_todo(self):
        todo = call("POST")
        self.assertTrue(todo["title"] == "milk")
        self.assertTrue(len(call("GET")["items"]) == 1)
        call("DELETE", "/%s" % todo["id"])
"#;
const UNITTEST: &str = "-- python3 -m unittest test_todos";

fn untidy(todos: &Todos) -> Option<Project> {
    toolchain(["python3"]).then(|| todos.project("test_todos.py", &[CALL, UNTIDY].concat()))
}

/// The method and the path in the body of each mutant with this status, or of all.
fn fields(project: &Project, status: Option<&str>) -> BTreeSet<String> {
    let rows = project.drive("report --format jsonl").success().rows();
    let rows = rows.iter().filter(|row| status.is_none_or(|status| row["status"] == status));
    let described = |row: &serde_json::Value| {
        let (method, _) = row["request"].as_str().unwrap().split_once(' ').unwrap();
        format!("{method} {}", row["path"].as_str().unwrap())
    };
    rows.map(described).collect()
}

fn set<const N: usize>(texts: [&str; N]) -> BTreeSet<String> {
    texts.map(String::from).into()
}

#[test]
fn with_a_reset_only_what_the_tests_check_is_caught_and_the_service_is_left_clean() {
    let todos = Todos::start();
    let Some(project) = untidy(&todos) else { return };
    let commands = [Some(UNITTEST.to_owned()), pytest()];
    for command in commands.into_iter().flatten() {
        let flags = format!("{} {} -j2 --schedule pooled", todos.server(), todos.reset());
        let ran = project.drive(&format!("{flags} --operators SRE,NPR {command}"));
        let summary = ran.success().says("take turns").says("1 at a time").stdout;
        assert!(!summary.contains("flaky"), "{summary}");
        assert_eq!(fields(&project, Some("killed")), set(["POST /title"]), "{command}");
        assert!(fields(&project, Some("survived")).contains("POST /id"), "{command}");
        assert!(todos.is_empty(), "{command}");
    }
}

#[test]
fn the_commands_that_follow_a_run_reset_the_service_too() {
    let todos = Todos::start();
    let Some(project) = untidy(&todos) else { return };
    let store = todos.store.path();
    project.write("httpmut.toml", format!("reset = 'rm -f {}/*'", store.display()));
    let flags = format!("{} --operators R5XX", todos.server());
    project.drive(&format!("{flags} {UNITTEST}")).success();
    let replay = report(&project)["findings"][0]["replay"].as_str().unwrap().to_owned();
    fs::remove_file(project.path("httpmut.toml")).unwrap();

    let soil = || fs::write(store.join("7"), "").unwrap();
    soil();
    project.shell(&replay).success();
    soil();
    project.drive("recheck").exits(1);
    soil();
    project.drive(&format!("doctor {flags} {} {UNITTEST}", todos.reset())).success();
    assert!(todos.is_empty());
    project.drive("recheck --reset 'exit 7'").exits(2).says("exit status: 7");
}

#[test]
fn a_reset_that_fails_or_hangs_is_an_error_with_its_output() {
    let project = Project::new();
    let fails = project.drive("--reset 'echo no such table; exit 4' -- true").exits(2);
    fails.says("--reset failed").says("exit status: 4").says("| no such table");
    let hangs = project.drive("--reset 'echo waiting; sleep 600' --timeout 500ms -- true").exits(2);
    hangs.says("--reset took longer than 500ms").says("| waiting");
}

#[test]
fn tests_that_a_mutant_has_broken_are_told_which_one_and_of_the_flag() {
    let todos = Todos::start();
    let Some(project) = untidy(&todos) else { return };
    for schedule in ["solo", "pooled"] {
        project.shell(&format!("rm -f {}/*", todos.store.path().display())).success();
        let flags = format!("{} --operators SRE", todos.server());
        let ran = project.drive(&format!("{flags} --schedule {schedule} {UNITTEST}"));
        let ran = ran.exits(3).says("give --reset");
        let mut suspects = ran.stderr.lines().skip_while(|line| !line.contains("earliest first"));
        let suspect = suspects.find(|line| line.contains("POST ")).expect(&ran.stderr);
        assert_eq!(fields(&project, Some("killed")), set([]), "{schedule}");

        let id = suspect.split_whitespace().nth(1).unwrap();
        project.drive(&format!("replay {id} {flags} {} {UNITTEST}", todos.reset())).exits(1);
    }
}

/// A wrong owner keeps the test from cleaning up. The next run fails, and clears the server.
const SELF_HEALING: &str = r#"
class Todos(unittest.TestCase):
    def test_todo(self):
        todo = call("POST")
        items = call("GET")["items"]
        if todo["owner"] == "ann" or len(items) > 1:
            for item in items:
                call("DELETE", "/%s" % item["id"])
        self.assertTrue(len(items) == 1)
"#;

#[test]
fn a_mutant_is_not_blamed_for_what_an_earlier_one_left_and_its_own_run_cleaned_up() {
    if !toolchain(["python3"]) {
        return;
    }
    for schedule in ["solo", "pooled"] {
        let todos = Todos::start();
        let project = todos.project("test_todos.py", &[CALL, SELF_HEALING].concat());
        let flags = format!("--operators SRE --strategy exhaustive --schedule {schedule}");
        project.drive(&format!("{} {flags} {UNITTEST}", todos.server())).success();
        assert_eq!(fields(&project, Some("killed")), set([]), "{schedule}");
    }
}

/// The id passes from one test to another.
const IN_STEPS: &str = r#"
class Todos(unittest.TestCase):
    def test_all(self):
        call("POST")
        Todos.last = call("GET")["items"][-1]

    def test_removal(self):
        call("DELETE", "/%s" % self.last["id"])
"#;

#[test]
fn without_a_reset_no_change_touches_what_a_later_test_sends() {
    if !toolchain(["python3"]) {
        return;
    }
    let todos = Todos::start();
    let project = todos.project("test_todos.py", &[CALL, IN_STEPS].concat());
    let flags = format!("{} --operators NPR,SRE,OPR,OPA,AEA,EAS --schedule solo", todos.server());
    project.drive(&format!("{flags} {UNITTEST}")).success().says("left alone: 2,").says("--reset");
    let changed = fields(&project, None);
    assert!(changed.is_superset(&set(["GET /items/0", "GET /items/0/title"])), "{changed:?}");
    assert!(
        changed.is_disjoint(&set(["POST /id", "GET /items", "GET /items/0/id"])),
        "{changed:?}"
    );
    let requests = BTreeSet::from_iter(todos.requests.lock().unwrap().clone());
    assert_eq!(requests, set(["POST /todos", "GET /todos", "DELETE /todos/1"]));
}

#[test]
fn a_database_is_known_by_its_program_is_not_proposed_and_is_used_in_turn() {
    if !toolchain(["perl"]) {
        return;
    }
    let project = Project::new();
    let listen = r#"$0 = "postgres"; $| = 1;
        $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 99);
        print $server->sockport, "\n"; <STDIN>"#;
    let mut perl = project.command("perl");
    perl.args(["-MIO::Socket", "-e", listen]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut database = perl.spawn().unwrap();
    let port = BufReader::new(database.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let connect =
        format!("perl -MIO::Socket -e 'IO::Socket::INET->new(q(127.0.0.1:{port})) or die'");
    project.script("test", &connect);
    let error = project.drive("-- ./test").exits(3).says("get no response").stderr;
    assert!(!error.contains("--server"), "{error}");

    project.write("a.json", r#"{"id": 1}"#).script("test", &format!("{connect} && grep 1 a.json"));
    let ran = project.drive("--fixtures a.json --operators NPR -j2 -- ./test").success();
    ran.says(&format!("take turns, because the tests use PostgreSQL on port {port}"));
    assert!(database.wait().unwrap().success());
}
