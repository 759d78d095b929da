//! The commands around a run work on captured responses as they do on files.

use serde_json::Value;

use crate::project::{Project, toolchain};
use crate::results::{assert_verdicts, owner, report, rows, text, verdicts};

const TESTS: &str = r#"
import http.server, json, threading, time, unittest, urllib.request, uuid

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"count": 1, "id": str(uuid.uuid4()), "at": int(time.time())}).encode())

def get(path):
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request).start()
        return json.load(urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}{path}"))

class Client(unittest.TestCase):
    def test_strong(self):
        self.assertEqual(get(f"/a/{uuid.uuid4()}")["count"], 1)

    def test_weak(self):
        self.assertIn("count", get("/b"))

unittest.main()
"#;
const RUN: &str = "--operators NPR,OPR --ignore-path /id";
const COMMAND: &str = "-- python3 t.py";

fn judged() -> Option<Project> {
    let mut project = toolchain(["python3"]).then(Project::new)?;
    project.has_real_waits = true;
    project.write("t.py", TESTS);
    project.drive(&format!("{RUN} {COMMAND}")).success();
    let (strong, weak) = ("+/count +/count -/at -/at", "+/count -/count -/at -/at");
    assert_verdicts(&project, &[("test_strong", strong), ("test_weak", weak)]);
    Some(project)
}

#[test]
fn a_captured_mutant_can_be_listed_shown_and_replayed() {
    let Some(project) = judged() else { return };
    let (listed, rows) = (project.drive("list --format jsonl").success().rows(), rows(&project));
    let ids = |rows: &[Value]| Vec::from_iter(rows.iter().map(|row| row["id"].clone()));
    assert_eq!(ids(&listed), ids(&rows));
    assert!(listed.iter().all(|row| row["origin"] == "socket"));
    assert!(project.path("httpmut.out").join(text(&rows[0]["file"])).is_file());

    let is_kill = |row: &&Value| owner(row) == "test_strong" && row["operator"] == "NPR";
    let killed = text(&rows.iter().find(is_kill).unwrap()["id"]);
    let shown = project.drive(&format!("show {killed} --output httpmut.out")).success().stdout;
    assert!(shown.contains(r#"-  "count": 1"#), "{shown}");
    let replayed = project.drive(&format!("replay {killed} {RUN} {COMMAND}")).exits(1);
    assert!(replayed.stdout.contains("FAIL: test_strong"), "{}", replayed.stdout);
    project.drive(&format!("replay {killed} {RUN} --print-env")).exits(2).says("captured response");

    // A finding's command also works where the output folder is gone.
    let findings = report(&project)["findings"].clone();
    project.shell("rm -r httpmut.out").success();
    let replayed = project.shell(text(&findings[0]["replay"])).success();
    assert!(!replayed.stderr.contains("warning"), "{}", replayed.stderr);
    project.drive("list").exits(2).says("holds no captured responses");
    project.drive(&format!("--capture --fixtures t.py {COMMAND}")).exits(2);
}

#[test]
fn fresh_ids_and_times_disturb_neither_reuse_nor_shards_nor_a_baseline() {
    let Some(project) = judged() else { return };
    let (whole, probes) = (verdicts(&project), report(&project)["probes"].clone());
    project.drive("accept --baseline accepted.json").success();
    project.drive(&format!("{RUN} --resume --baseline accepted.json {COMMAND}")).success();
    assert_eq!(report(&project)["probes"], probes);

    for shard in ["1", "2"] {
        project.drive(&format!("{RUN} --shard {shard}/2 --output {shard} {COMMAND}")).success();
    }
    project.drive("merge 1 2 --baseline accepted.json").success();
    assert_eq!(verdicts(&project), whole);

    project.write("t.py", TESTS.replace(r#"["count"], 1)"#, r#"["count"] * 0, 0)"#));
    project.drive(&format!("{RUN} --incremental --baseline accepted.json {COMMAND}")).exits(1);
}
