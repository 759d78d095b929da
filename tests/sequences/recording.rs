//! Running sequences against a local server.

use std::time::Duration;

use serde_json::{Value, json};

use crate::project::{DRIVER, Project, Ran, toolchain};
use crate::server::{Reply, Server};
use crate::spec::{answers, object, project, shop, with_paths};
use crate::specifications::pets;

impl Server {
    /// The arguments that record `api.json` from this server into `hars`.
    pub fn record(&self, flags: &str) -> String {
        format!("sequences --openapi api.json --base-url {} --record hars {flags}", self.url)
    }
}

pub fn entries(project: &Project, name: &str) -> Vec<Value> {
    let har: Value = serde_json::from_str(&project.read(&format!("hars/{name}.har"))).unwrap();
    har["log"]["entries"].as_array().unwrap().clone()
}

/// A project with a GET for each of the words.
pub fn reads(names: &str) -> Project {
    let path = |name| (format!("/{name}"), json!({"get": {"operationId": name}}));
    with_paths(names.split(' ').map(path).collect())
}

/// Refuses a cart or a coupon that it didn't hand out.
fn shop_server() -> Server {
    Server::start(|request| match (request.line.as_str(), request.json()) {
        ("POST /joinClub", _) => {
            Reply::json(200, json!({"coupon": "SAVE-8412", "store": "st-77031"}))
        }
        ("POST /openCart", body) if body["store"] == "st-77031" => {
            Reply::json(200, json!({"cart": "c-55902"}))
        }
        ("POST /checkout", body) if body["cart"] == "c-55902" && body["coupon"] == "SAVE-8412" => {
            Reply::json(200, json!({"receipt": "r-1", "total": 1250}))
        }
        _ => Reply::json(422, json!({})),
    })
}

pub fn pet_server() -> Server {
    Server::start(|request| match request.line.as_str() {
        "POST /v1/pets" => Reply::json(201, json!({"id": 1, "name": "Rex"})),
        "GET /v1/pets" => Reply::json(200, json!({"data": [{"id": 5150, "name": "Tom"}]})),
        "GET /v1/pets/1" | "GET /v1/pets/5150" => Reply::json(200, json!({})),
        "POST /v1/orders" => Reply::json(201, json!({})).header("Location", "/v1/orders/a%2Fb"),
        "GET /v1/orders/a%2Fb" => Reply::json(200, json!({"total": 3})),
        _ => Reply::json(404, json!({})),
    })
}

pub fn record_pets(server: &Server, flags: &str) -> String {
    server.record(flags).replace("api.json", "pets.yaml")
}

#[test]
fn a_client_is_mutation_tested_against_a_recorded_three_step_flow() {
    if !toolchain(["python3"]) {
        return;
    }
    let (project, server) = (shop(), shop_server());
    project.drive(&server.record("--target checkout --factory user=ann --allow-writes")).success();
    assert_eq!(server.lines(), ["POST /joinClub", "POST /openCart", "POST /checkout"]);
    project.write("client.py", include_str!("client.py"));
    let run = "--fixtures hars --strategy exhaustive --operators SPR,NPR";
    project
        .drive(&format!("{run} -- python3 client.py hars/joinClub-openCart-checkout.har"))
        .success();
    let rows = project.drive("report --format jsonl").success().rows();
    let verdict =
        |path: &str| rows.iter().find(|row| row["path"] == path).unwrap()["status"].clone();
    assert_eq!(["/store", "/cart", "/total"].map(verdict), ["killed"; 3]);
    assert_eq!(["/coupon", "/receipt"].map(verdict), ["survived"; 2]);
    assert_eq!(server.lines().len(), 3, "the replays don't reach the server");
}

#[test]
fn values_keep_their_types_through_lists_and_locations() {
    let (project, server) = (pets(), pet_server());
    project.drive(&record_pets(&server, "--target getOrder --allow-writes")).success();
    let orders = server.received().into_iter().filter(|request| request.line == "POST /v1/orders");
    let order = |pet: u32| json!({"lines": [{"pet_id": pet, "quantity": 2}]});
    assert_eq!(orders.map(|request| request.json()).collect::<Vec<_>>(), [order(1), order(5150)]);
    assert_eq!(entries(&project, "createPet-placeOrder-getOrder").len(), 3);
    assert_eq!(
        entries(&project, "listPets-placeOrder-getOrder")[2]["response"]["content"]["text"],
        r#"{"total":3}"#
    );
}

#[test]
fn only_reads_are_sent_unless_writes_are_allowed() {
    let (project, server) = (pets(), pet_server());
    project.drive(&record_pets(&server, "")).success().says("--allow-writes");
    assert_eq!(server.lines(), ["GET /v1/pets", "GET /v1/pets", "GET /v1/pets/5150"]);
    project.drive(&record_pets(&server, "--target placeOrder")).exits(2).says("--allow-writes");
    assert_eq!(server.lines().len(), 3);
}

#[test]
fn a_recording_is_never_overwritten() {
    let (project, server) = (reads("a"), Server::start(|_| Reply::json(200, json!({}))));
    project.write("hars/a.har", "mine").drive(&server.record("")).success().says("hars/a.har");
    assert_eq!((project.read("hars/a.har").as_str(), server.lines().len()), ("mine", 0));
}

#[test]
fn a_failed_step_loses_neither_other_steps_nor_other_sequences() {
    let project = project(&[("a", "", "left"), ("b", "", "right"), ("join", "left right", "")]);
    let server = Server::start(|request| match request.line.as_str() {
        "POST /a" => Reply::json(500, json!({})),
        _ => Reply::json(200, json!({"right": "r"})),
    });
    let ran = project
        .drive(&server.record("--allow-writes"))
        .exits(1)
        .says("step 0, a: POST")
        .says("500");
    ran.says("step 2, join: not sent: `left` comes from step 0, which failed");
    assert!(!server.lines().contains(&"POST /join".to_owned()));
    assert_eq!((entries(&project, "a-b-join.partial").len(), entries(&project, "b").len()), (2, 1));
}

#[test]
fn a_silent_server_times_out() {
    let server = Server::start(|request| {
        if request.line == "GET /silent" {
            std::thread::sleep(Duration::from_secs(600));
        }
        Reply::json(200, json!({}))
    });
    let project = reads("silent fine");
    project.drive(&server.record("--timeout 3")).exits(1).says("timed out");
    assert_eq!(entries(&project, "fine").len(), 1);
}

#[test]
fn redirects_are_followed_within_the_origin_only_and_no_proxy_is_used() {
    let other = Server::start(|_| Reply::json(200, json!({})));
    let elsewhere = other.url.clone();
    let server = Server::start(move |request| match request.line.as_str() {
        "GET /near" => Reply::json(302, json!({})).header("Location", "/here"),
        "GET /far" => Reply::json(307, json!({})).header("Location", &elsewhere),
        "GET /round" => Reply::json(302, json!({})).header("Location", "/round"),
        _ => Reply::json(200, json!({})),
    });
    let project = reads("near far round");
    let mut command = project.command(DRIVER);
    command
        .args(server.record("").split_whitespace())
        .env_remove("NO_PROXY")
        .env_remove("no_proxy");
    command.envs(
        ["ALL_PROXY", "all_proxy", "HTTP_PROXY", "http_proxy"].map(|name| (name, &other.url)),
    );
    Ran::of(&mut command).exits(1).says("another origin").says("redirects more than");
    assert_eq!(other.lines(), [""; 0]);
    let statuses: Vec<_> =
        entries(&project, "near").iter().map(|e| e["response"]["status"].clone()).collect();
    assert_eq!(statuses, [302, 200]);
}

#[test]
fn a_value_from_the_server_cannot_change_the_path() {
    let project = with_paths(json!({
        "/find": {"get": {"responses": answers(object("file"))}},
        "/files/{file}/meta": {"get": {"operationId": "meta"}},
    }));
    let server = Server::start(|_| Reply::json(200, json!({"file": ".."})));
    project.drive(&server.record("--target meta")).exits(1).says("another path");
    assert_eq!(server.lines(), ["GET /find"]);
}

#[test]
fn factories_supply_typed_values_and_a_command_runs_once_a_sequence() {
    let schema = json!({"required": ["age", "nick"], "properties": {"age": {"type": "integer"}, "nick": {"type": "string"}}});
    let nick = json!([{"name": "nick", "in": "query", "required": true}]);
    let project = with_paths(json!({"/a": {"post": {
        "parameters": nick, "requestBody": {"content": {"application/json": {"schema": schema}}},
    }}}));
    let server = Server::start(|_| Reply::json(200, json!({})));
    project.write(
        "httpmut.toml",
        "[factories]\nage = 1\nnick = { command = \"echo run >> runs; echo 'a&b'\" }\n",
    );
    project.drive(&server.record("--allow-writes --factory age=30")).success();
    assert_eq!(server.lines(), ["POST /a?nick=a%26b"]);
    assert_eq!(server.received()[0].json(), json!({"age": 30, "nick": "a&b"}));
    assert_eq!(project.read("runs"), "run\n");
    project.write("httpmut.toml", "[factories]\nnick = { command = [\"false\"] }\n");
    project.shell("rm -r hars").success();
    project.drive(&server.record("--allow-writes")).exits(1).says("factory `nick` failed");
}

#[test]
fn parameters_and_servers_are_spelt_as_the_specification_says() {
    let pair = json!({"type": "object", "example": {"page": 1, "size": 2}});
    let get = |name: &str, place: &str, mut parameter: Value| {
        for (key, value) in [("name", json!("p")), ("in", json!(place)), ("required", json!(true))]
        {
            parameter[key] = value;
        }
        json!({"get": {"operationId": name, "parameters": [parameter]}})
    };
    let five = json!({"const": 5});
    let body = json!({"content": {"application/json": {
        "schema": {"required": ["name"], "properties": {"name": {"type": "string"}}},
        "example": {"name": "Rex"},
    }}});
    let specification = json!({"openapi": "3.1.0", "servers": [{"url": "v1"}], "paths": {
        "/form": get("form", "query", json!({"schema": pair})),
        "/deep": get("deep", "query", json!({"schema": pair, "style": "deepObject"})),
        "/json": get("json", "query", json!({"content": {"application/json": {"example": {"a": 1}}}})),
        "/matrix/{p}": get("matrix", "path", json!({"schema": five, "style": "matrix"})),
        "/label/{p}": get("label", "path", json!({"schema": pair, "style": "label", "explode": true})),
        "/anchor": get("anchor", "query", json!({"schema": {"$ref": "#five"}})),
        "/id": get("id", "query", json!({"schema": {"$ref": "https://api.test/six"}})),
        "/own": {"servers": [{"url": "/v2"}], "post": {"operationId": "own", "requestBody": body}},
    }, "components": {"schemas": {
        "Five": {"$anchor": "five", "const": 5},
        "Six": {"$id": "https://api.test/six", "$ref": "#/$defs/n", "$defs": {"n": {"const": 6}}},
    }}});
    let (project, server) = (Project::new(), Server::start(|_| Reply::json(200, json!({}))));
    project.write("api.json", specification.to_string());
    project.drive(&server.record("--allow-writes")).success();
    let mut lines = server.lines();
    lines.sort();
    let expected = [
        "GET /v1/anchor?p=5",
        "GET /v1/deep?p%5Bpage%5D=1&p%5Bsize%5D=2",
        "GET /v1/form?page=1&size=2",
        "GET /v1/id?p=6",
        "GET /v1/json?p=%7B%22a%22%3A1%7D",
        "GET /v1/label/.page=1.size=2",
        "GET /v1/matrix/;p=5",
        "POST /v2/own",
    ];
    assert_eq!(lines, expected);
    assert_eq!(entries(&project, "own")[0]["request"]["postData"]["text"], r#"{"name":"Rex"}"#);
}
