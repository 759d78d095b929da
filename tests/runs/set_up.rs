//! How often the tests run before the first probe, and that running them side by side does no harm.

use std::net::TcpListener;

use crate::project::{Project, Ran, installed, toolchain};
use crate::results::{report, rows, text};

const CLIENT: &str = r#"
import requests
def name():
    return requests.get("https://birds.test/1").json()["name"]
"#;
const FROM_FILE: &str = r#"
import birds, responses
@responses.activate
def test_bird():
    responses.get("https://birds.test/1", open("bird.http").read().split("\n\n")[1])
    assert birds.name() == "wren"
"#;
const INLINE: &str = r#"
import birds, responses, time
@responses.activate
def test_bird():
    responses.get("https://birds.test/1", json={"name": "wren", "seen": "2013-09-30T13:46:02Z"})
    assert birds.name() == "wren"
"#;
const RESPONSE: &str = "HTTP/1.1 200 OK\nContent-Type: application/json\n\n{\"name\": \"wren\"}";

fn birds(test: &str) -> Option<Project> {
    let project = toolchain([installed("capture/python/bin/python")]).then(Project::new)?;
    project.write("birds.py", CLIENT).write("test_birds.py", test).write("bird.http", RESPONSE);
    Some(project)
}

fn drive(project: &Project, flags: &str) -> Ran {
    let python = installed("capture/python/bin/python");
    let tests = format!("{} -m pytest --disable-plugin-autoload", python.display());
    project.drive(&format!("--quick --operators PVR --schedule pooled {flags} -- {tests}"))
}

/// Judges the birds, checks that the trace has arrived, and counts the executions of set-up.
fn judge(project: &Project, flags: &str) -> usize {
    drive(project, flags).success();
    let uses = &report(project)["uses"];
    assert_eq!(
        (text(&uses[0]["file"]), text(&uses[0]["state"])),
        ("birds.py", "checked"),
        "{uses}"
    );
    executions_of_set_up(project)
}

fn executions_of_set_up(project: &Project) -> usize {
    let log = project.read("httpmut.out/debug.log");
    let (set_up, _) = log.split_once("set-up is over").unwrap();
    set_up.matches("an unmutated process has ended").count()
}

/// Leaves the run as if it had been stopped before its first verdict.
fn forget_verdicts(project: &Project) {
    let journal = project.read("httpmut.out/journal.jsonl");
    let set_up = journal.split_inclusive('\n').take_while(|line| !line.starts_with("{\"tests\""));
    project.write("httpmut.out/journal.jsonl", String::from_iter(set_up));
}

#[test]
fn set_up_is_two_executions_in_every_mode_and_one_when_it_is_resumed() {
    let modes = [(FROM_FILE, "--fixtures bird.http"), (FROM_FILE, ""), (INLINE, "")];
    for (test, flags) in modes {
        let Some(project) = birds(test) else { return };
        assert_eq!(judge(&project, &format!("-j2 {flags}")), 2, "{flags} {test}");
        forget_verdicts(&project);
        assert_eq!(judge(&project, &format!("-j2 --resume {flags}")), 1, "{flags} {test}");
    }
}

#[test]
fn the_run_beside_the_baseline_does_not_trace_json_that_is_too_large_to_capture() {
    // A traced object can't be marshalled. `test_bulk` then fails, so the tests are traced again,
    // and run on both jobs to see that they are steady.
    for (size, executions) in [(1, 5), (1 << 25, 2)] {
        let parsed = format!(r#"birds.parse('{{"bulk": "%s"}}' % ('x' * {size}))"#);
        let test = format!("def test_bulk(): __import__('marshal').dumps({parsed})\n");
        let Some(project) = birds(&format!("{FROM_FILE}{test}")) else { return };
        let client = format!("{CLIENT}import json\ndef parse(text): return json.loads(text)\n");
        project.write("birds.py", client);
        assert_eq!(judge(&project, "-j2 --fixtures bird.http"), executions, "{size}");
    }
}

#[test]
fn a_resumed_run_captures_again_once_a_test_has_changed() {
    let Some(project) = birds(INLINE) else { return };
    judge(&project, "-j2");
    project.write("test_birds.py", INLINE.replace("wren", "lark"));
    drive(&project, "--resume").exits(2).says("the recordings have changed");
}

#[test]
fn a_time_in_seconds_costs_one_more_capture_and_is_found_volatile() {
    let test = INLINE.replace(r#""2013-09-30T13:46:02Z""#, "int(time.time()) + 3600");
    let Some(mut project) = birds(&test) else { return };
    project.has_real_waits = true;
    assert_eq!(judge(&project, "-j2"), 3);
    let file = format!("httpmut.out/{}", text(&rows(&project)[0]["file"]));
    let captured: serde_json::Value = serde_json::from_str(&project.read(&file)).unwrap();
    let volatile = captured["log"]["entries"][0]["_httpmut"]["volatile"].as_array().unwrap();
    assert!(volatile.contains(&"/seen".into()), "{volatile:?}");
}

#[test]
fn a_tracer_that_takes_a_response_for_other_json_runs_again_with_its_brief() {
    let Some(project) = birds("import birds\ndef test_bird():\n    assert birds.name() == 'wren'")
    else {
        return;
    };
    // No line of the user's is on the stack of the thread that parses.
    let client = r#"
import concurrent.futures, json
def name():
    text = open("bird.http").read().split("\n\n")[1]
    return concurrent.futures.ThreadPoolExecutor().submit(json.loads, text).result()["name"]
"#;
    project.write("birds.py", client);
    assert_eq!(judge(&project, "-j2"), 3);
}

#[test]
fn since_takes_no_baseline_of_its_own() {
    let Some(project) = birds(FROM_FILE).filter(|_| toolchain(["git"])) else { return };
    let commit = "git -c user.name=a -c user.email=a@birds.test commit -qm start";
    project.shell(&format!("git init -q && git add . && {commit}")).success();
    project.write("birds.py", format!("{CLIENT}\n"));
    assert_eq!(judge(&project, "-j2 --since HEAD"), 2);
}

#[test]
fn a_service_meets_no_second_execution_before_the_baseline_has_ended() {
    if !toolchain(["perl"]) {
        return;
    }
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    service.set_nonblocking(true).unwrap();
    let connect = format!("IO::Socket::INET->new(q({})) or die", service.local_addr().unwrap());
    let project = Project::new();
    // Only the traced run has the tracer on its import path.
    let test = format!(
        r#"case $PYTHONPATH in *tracer*) ;; *) sleep 0.3; exit 1; esac
           perl -MIO::Socket -e '{connect}'"#
    );
    project.write("a.json", "[1]").script("test", &test);
    project.drive("--fixtures a.json -j2 -- ./test").exits(3).says("fail unmutated");
    assert_eq!(project.read("httpmut.out/debug.log").matches("process has ended").count(), 3);
    assert!(service.accept().is_err());
}

#[test]
fn a_baseline_that_shared_a_port_with_the_traced_run_is_taken_again_alone() {
    if !toolchain(["perl"]) {
        return;
    }
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    // Whichever execution finds the port taken passes without opening the fixture.
    let hold = format!(
        "$held = IO::Socket::INET->new(LocalAddr => q({address}), Listen => 1) or die; sleep 1"
    );
    let project = Project::new();
    let test = format!(
        r#"case $PYTHONPATH:$HTTPMUT_MUTANT in *tracer*) ;; *:baseline) sleep 0.3;; *) exec grep -qF '[1]' a.json; esac
           perl -MIO::Socket -e '{hold}' || exit 0
           grep -qF '[1]' a.json"#
    );
    project.write("a.json", "[1]").script("test", &test);
    project.drive("--fixtures a.json --operators NPR -j2 -- ./test").success();
    assert_eq!(rows(&project)[0]["status"], "killed");
}
