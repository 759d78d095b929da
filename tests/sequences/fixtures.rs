//! Links in recordings: planning from them, and what they cover of a specification.

use serde_json::{Value, json};

use crate::project::Project;
use crate::recording::{pet_server, record_pets};
use crate::server::{Reply, Server};
use crate::spec::{plan, titles};
use crate::specifications::pets;

/// A HAR entry. `extra` may have the `sent` body, a request `header` and the `location`.
fn entry(line: &str, answer: Value, extra: Value) -> Value {
    let (method, path) = line.split_once(' ').unwrap();
    let headers = |name: &str, value: &Value| {
        Vec::from_iter(value.as_str().map(|v| json!({"name": name, "value": v})))
    };
    let mut request = json!({
        "method": method,
        "url": format!("https://api.example.com{path}"),
        "headers": headers("Authorization", &extra["header"]),
    });
    if let Some(sent) = extra.get("sent") {
        request["postData"] = json!({"mimeType": "application/json", "text": sent.to_string()});
    }
    let content = json!({"mimeType": "application/json", "text": answer.to_string()});
    json!({"request": request, "response": {"status": 200, "headers": headers("Location", &extra["location"]), "content": content}})
}

fn har(entries: &[Value]) -> String {
    json!({"log": {"version": "1.2", "entries": entries}}).to_string()
}

fn planned(entries: &[Value], flags: &str) -> Value {
    plan(Project::new().write("data/a.har", har(entries)), &format!("--fixtures data {flags}"))
}

fn flow() -> [Value; 5] {
    [
        entry("POST /login", json!({"token": "t-88213"}), json!({})),
        entry("POST /carts", json!({}), json!({"location": "/carts/blue-fox"})),
        entry("GET /search", json!({"items": [{"sku": "AB-7731"}], "next": "c2Vjb25k"}), json!({})),
        entry("GET /health", json!({"up": true}), json!({})),
        entry(
            "PUT /carts/blue-fox?after=c2Vjb25k",
            json!({}),
            json!({"header": "Bearer t-88213", "sent": {"line": {"product": "AB-7731"}}}),
        ),
    ]
}

#[test]
fn values_are_followed_into_the_path_the_query_headers_and_the_body() {
    let plan = planned(&flow(), "--target 'PUT /carts/{id}'");
    let steps = plan["sequences"][0]["steps"].as_array().unwrap();
    let source = |input: &str| {
        let step = steps[3]["inputs"][input]["step"].as_u64().unwrap();
        steps[step as usize]["operation"].as_str().unwrap()
    };
    assert_eq!(
        ["id", "after", "authorization", "line.product"].map(source),
        ["POST /carts", "GET /search", "POST /login", "GET /search"]
    );
    assert_eq!((titles(&plan).len(), &plan["suggested_depth"]), (1, &json!(4)));
}

#[test]
fn a_recorded_flow_is_recorded_anew_with_fresh_values() {
    let server = Server::start(|_| {
        let fresh = json!({"token": "T", "items": [{"sku": "S"}], "next": "N"});
        Reply::json(200, fresh).header("Location", "/carts/C")
    });
    let flags = server
        .record("--target 'PUT /carts/{id}' --allow-writes")
        .replace("--openapi api.json", "--fixtures data");
    Project::new().write("data/a.har", har(&flow())).drive(&flags).success();
    let last = server.received().pop().unwrap();
    assert_eq!(
        (last.line.as_str(), last.header("authorization")),
        ("PUT /carts/C?after=N", "Bearer T")
    );
    assert_eq!(last.json(), json!({"line": {"product": "S"}}));
}

#[test]
fn coincidences_and_echoes_are_no_links() {
    let answer = json!({
        "id": 1, "active": true, "total": 100, "count": 2, "state": "open", "type": "items", "year": 2024,
        "user_id": "u-731942",
    });
    let entries = [
        entry("POST /start", answer, json!({"sent": {"user_id": "u-731942"}})),
        entry(
            "GET /items/1?active=true&per_page=100&page=2&state=open&user_id=u-731942",
            json!({}),
            json!({}),
        ),
        entry("GET /archive/2024?code=late-4471", json!({}), json!({})),
        entry("GET /codes", json!({"code": "late-4471"}), json!({})),
    ];
    assert_eq!(planned(&entries, "")["suggested_depth"], 1);
}

#[test]
fn a_short_id_is_a_link_where_the_names_agree() {
    let entries = [
        entry("GET /pets", json!([{"id": 7, "owner": {"id": 12}}]), json!({})),
        entry("GET /pets/7", json!({}), json!({})),
        entry("GET /aisles/12", json!({}), json!({})),
    ];
    assert_eq!(
        titles(&planned(&entries, "")),
        ["GET /aisles/{id}", "GET /pets", "GET /pets, GET /pets/{id}"]
    );
}

#[test]
fn a_path_of_ids_alone_does_not_stand_for_other_endpoints() {
    let entries = ["GET /12/34", "GET /users/me"].map(|line| entry(line, json!({}), json!({})));
    assert_eq!(titles(&planned(&entries, "")), ["GET /users/me", "GET /{id}/{id1}"]);
}

#[test]
fn links_stay_within_one_recording() {
    let project = Project::new();
    let [login, .., update] = flow();
    project.write("data/a.har", har(&[login])).write("data/b.har", har(&[update]));
    assert_eq!(plan(&project, "--fixtures data")["suggested_depth"], 1);
}

#[test]
fn coverage_lists_what_no_recording_has() {
    let project = pets();
    let entries = [
        entry("GET /v1/pets", json!({"data": [{"id": 3}, {"id": 1}]}), json!({})),
        entry("GET /v1/pets/1", json!({}), json!({})),
        entry("DELETE /v1/pets/9", json!({}), json!({})),
        entry("GET /v1/vets", json!({}), json!({})),
    ];
    project.write("data/a.har", har(&entries));
    let coverage = &plan(&project, "--openapi pets.yaml --fixtures data")["coverage"];
    assert_eq!(
        coverage["operations"],
        json!({"total": 6, "missing": ["createPet", "placeOrder", "getOrder"]})
    );
    assert_eq!(coverage["undocumented"], json!(["GET api.example.com/v1/vets"]));
    let text = project.drive("sequences --openapi pets.yaml --fixtures data").success().stdout;
    let expected = "\
Documented statuses that no recording has: 6 of 8
  createPet: 201, 4XX
  getPet: 404
  DELETE /pets/{id}: 204
  placeOrder: 201
  getOrder: 200
Links that no recording has: 6 of 7
  createPet -> getPet (id)
  createPet, listPets -> DELETE /pets/{id} (id)
  createPet, listPets -> placeOrder (lines.pet_id)
  placeOrder -> getOrder (orderId)
";
    assert!(text.contains(expected) && text.contains("listPets, getPet (recorded)"), "{text}");
}

#[test]
fn only_the_missing_flows_are_recorded_and_then_none_is_missing() {
    let (project, server) = (pets(), pet_server());
    project.drive(&record_pets(&server, "--target getPet")).success();
    project.shell("mv hars data").success();
    project
        .drive(&record_pets(&server, "--target getPet --fixtures data --allow-writes"))
        .success();
    assert_eq!(server.lines()[2..], ["POST /v1/pets", "GET /v1/pets/1"]);
    let plan =
        plan(&project, "--openapi pets.yaml --target getPet --fixtures data --fixtures hars");
    assert_eq!(plan["coverage"]["links"], json!({"total": 2, "missing": []}));
}
