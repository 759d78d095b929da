//! The ways in which clients back off, and the timers that must be left alone.

use crate::project::{Project, installed, toolchain};
use crate::scenario::{FLAGS, row_of, rows};

/// Each of the `cases` is a fixture with the number 1, and what another number there must lead to.
fn assert_answers(project: &Project, command: &str, cases: &[(&str, &str)]) {
    for (name, _) in cases {
        project.write(&format!("data/{name}.json"), r#"{"n": 1}"#);
    }
    project.drive(&format!("--fixtures data {FLAGS} -- {command}")).success();
    let rows = rows(project);
    for (name, expected) in cases {
        let row = row_of(&rows, name);
        assert_eq!(row["answer"].get("kind").unwrap_or(&row["status"]), expected, "{row}");
    }
}

#[test]
fn only_a_pause_that_holds_up_a_python_test_is_cut_short() {
    let python = installed("capture/python/bin/python");
    if !toolchain([&python]) {
        return;
    }
    let client = r#"import asyncio, json
from urllib3 import Retry
def is_changed(name):
    with open(f"data/{name}.json") as file: return json.load(file)["n"] != 1
def library():
    if is_changed("library"):
        Retry(5, backoff_factor=60).increment().increment().sleep()
        raise OSError("gave up")
async def awaited():
    if is_changed("awaited"):
        await asyncio.sleep(60)
        raise OSError("gave up")
async def recovers():
    if is_changed("recovers"): await asyncio.sleep(60)
async def watch(task):
    await asyncio.sleep(60)
    task.cancel()
async def watchdog():
    if is_changed("watchdog"): dog = asyncio.create_task(watch(asyncio.current_task()))
    await asyncio.sleep(0.05)
"#;
    let tests = r#"import asyncio, time, client
def test_library(): client.library()
def test_awaited(): asyncio.run(client.awaited())
def test_recovers(): asyncio.run(client.recovers())
def test_watchdog(): asyncio.run(client.watchdog())
def test_own():
    if client.is_changed("own"):
        started = time.monotonic()
        time.sleep(0.05)
        assert time.monotonic() - started > 0.04
"#;
    let project = Project::new();
    project.write("client.py", client).write("test_client.py", tests);
    let cases = [
        ("library", "retried"),
        ("awaited", "retried"),
        ("recovers", "survived"),
        ("watchdog", "survived"),
        ("own", "survived"),
    ];
    assert_answers(
        &project,
        &format!("{} -m pytest --disable-plugin-autoload", python.display()),
        &cases,
    );
}

#[test]
fn only_a_timer_that_holds_up_a_node_test_is_cut_short() {
    if !toolchain(["node"]) {
        return;
    }
    let client = r#"const { setTimeout: delay } = require("timers/promises");
const isChanged = (name) => JSON.parse(require("fs").readFileSync(`data/${name}.json`, "utf8")).n !== 1;
exports.isChanged = isChanged;
exports.promised = async () => { if (isChanged("promised")) { await delay(60000); throw new Error("gave up"); } };
exports.recovers = async () => { if (isChanged("recovers")) await delay(60000); };
exports.races = async (request) => {
  if (!isChanged("races")) return;
  let timer;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, 60000, "late")));
  if ((await Promise.race([late, request()]).finally(() => clearTimeout(timer))) === "late") throw new Error("late");
};
exports.aborts = async (request) => {
  const controller = new AbortController();
  const timer = isChanged("aborts") && setTimeout(() => controller.abort(), 60000);
  await request().finally(() => clearTimeout(timer));
  controller.signal.throwIfAborted();
};"#;
    let tests = r#"const test = require("node:test"), assert = require("assert"), client = require("./client");
const slowly = () => new Promise((resolve) => setTimeout(resolve, 50));
for (const name of ["promised", "recovers", "races", "aborts"]) test(name, () => client[name](slowly));
test("own", async () => {
  const started = Date.now();
  if (client.isChanged("own")) await slowly().then(() => assert.ok(Date.now() - started > 40));
});"#;
    let project = Project::new();
    project.write("client.js", client).write("client.test.js", tests);
    let cases = [
        ("promised", "retried"),
        ("recovers", "survived"),
        ("races", "survived"),
        ("aborts", "survived"),
        ("own", "survived"),
    ];
    assert_answers(&project, "node --test", &cases);
}
