//! A small client with careful and careless tests, as pytest with vcrpy and as plain programs.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::project::{Project, Ran, installed, toolchain};

pub fn exchange(path: &str, body: Value) -> Value {
    json!({
        "request": {"method": "GET", "uri": format!("http://shop.test{path}"), "body": null, "headers": {}},
        "response": {
            "status": {"code": 200, "message": "OK"},
            "headers": {},
            "body": {"string": body.to_string()},
        },
    })
}

pub fn cassette(project: &Project, name: &str, exchanges: &[Value]) {
    let cassette = json!({"version": 1, "interactions": exchanges});
    project.write(&format!("data/{name}.json"), format!("{cassette:#}"));
}

const CLIENT: &str = r#"
import json, urllib.error, urllib.request
import vcr

def tape(name, **options):
    return vcr.use_cassette(f"data/{name}.json", serializer="json", record_mode="none", **options)

def get(path, lenient=False):
    try:
        return json.load(urllib.request.urlopen("http://shop.test" + path))
    except urllib.error.HTTPError as error:
        if not lenient:
            raise
        return json.load(error)
"#;

const PETS: &str = r#"
from client import get, tape

def test_loop():
    with tape("pets"):
        for pet in get("/pets"):
            assert pet["name"].upper()

def test_careful():
    with tape("pets"):
        assert [pet["name"] for pet in get("/pets")] == ["Rex"]

def test_other_exchange():
    with tape("pets"):
        assert get("/health") == {"up": True}
"#;

const ORDERS: &str = r#"
from client import get, tape

def test_lenient():
    with tape("order"):
        order = get("/order?api_key=hunter2", lenient=True)
        assert order["total"] == 25
        assert order["note"].strip()
        assert order["access_token"].strip()

def test_hard_coded():
    with tape("owner"):
        assert get("/me")["name"] == "Ann"
        assert get("/owners/48213")["city"] == "Oslo"
"#;

/// With the command that runs its tests.
pub fn pytest() -> Option<(Project, String)> {
    let pytest = installed("pytest/bin/pytest");
    if !toolchain([&pytest]) {
        return None;
    }
    let project = Project::new();
    project.write("client.py", CLIENT).write("test_pets.py", PETS).write("test_orders.py", ORDERS);
    let pets = [
        exchange("/pets", json!([{"name": "Rex"}])),
        exchange("/health", json!({"up": true})),
        exchange("/retired", json!({"gone": true})),
    ];
    cassette(&project, "pets", &pets);
    let order = json!({"total": 25, "note": "fragile", "access_token": "swordfish"});
    cassette(&project, "order", &[exchange("/order?api_key=hunter2", order)]);
    let owner = [
        exchange("/me", json!({"id": 48213, "name": "Ann"})),
        exchange("/owners/48213", json!({"city": "Oslo"})),
    ];
    cassette(&project, "owner", &owner);
    cassette(&project, "stale", &[exchange("/old", json!({"a": 1}))]);
    Some((project, format!("-- {} -q -p no:recording", pytest.display())))
}

pub const PROGRAMS: &str = "--fixtures data --test-exe ./strict ./loose ./lister";

/// `strict` and `loose` get the same endpoint, each from a cassette of its own.
pub fn programs() -> Project {
    let project = Project::new();
    for name in ["strict", "loose"] {
        cassette(&project, name, &[exchange("/pet", json!({"name": "Rex", "age": 3}))]);
    }
    project.write("data/list.json", r#"[{"id": 7}]"#);
    let played = "grep -q 'shop.test/pet\"' $f";
    let name = r#"grep -qF 'name\":\"Rex\"' $f"#;
    let status = "grep -q '\"code\": 200' $f";
    project.script("strict", &format!("f=data/strict.json\n{played} && {status} && {name}"));
    project.script("loose", &format!("f=data/loose.json\n{played} && grep -qF 'age\\\"' $f"));
    project.script("lister", "grep -q '^.' data/list.json");
    project
}

pub fn report(project: &Project, output: &str) -> Value {
    project.drive(&format!("report --output {output} --format json")).success().json()
}

/// Each finding's kind, test and field.
pub fn keys(report: &Value) -> BTreeSet<String> {
    let text = |finding: &Value, key| finding[key].as_str().unwrap_or("-").to_owned();
    let key = |it| ["kind", "test", "field"].map(|key| text(it, key)).join(" | ");
    report["findings"].as_array().unwrap().iter().map(key).collect()
}

/// Each mutant's id, with whether its fault is caught.
pub fn caught(project: &Project, output: &str) -> BTreeSet<(String, bool)> {
    let rows = project.drive(&format!("report --output {output} --format jsonl")).success().rows();
    let is_killed = |row: &&Value| row["status"] == "killed";
    let fault = |row: &Value| {
        let own = (row["part"] == "status").then(|| row["file"].clone());
        json!([row["endpoint"], row["path"], row["operator"], own]).to_string()
    };
    let killed: BTreeSet<_> = rows.iter().filter(is_killed).map(fault).collect();
    rows.iter().map(|row| (row["id"].to_string(), killed.contains(&fault(row)))).collect()
}

pub fn paste(project: &Project, finding: &Value) -> Ran {
    project.shell(finding["replay"].as_str().unwrap())
}
