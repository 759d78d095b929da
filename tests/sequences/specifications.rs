//! What is read from Swagger 2 and OpenAPI 3, and which names are matched.

use serde_json::json;

use crate::project::Project;
use crate::spec::{answers, object, plan, project, titles, with_paths};

pub fn pets() -> Project {
    let project = Project::new();
    project.write("pets.yaml", include_str!("pets.yaml"));
    project
}

fn for_pets(flags: &str) -> Vec<String> {
    titles(&plan(&pets(), &format!("--openapi pets.yaml {flags}")))
}

#[test]
fn the_id_of_a_pet_feeds_pets_and_not_orders() {
    assert_eq!(for_pets("--target getPet --depth 4"), ["createPet, getPet", "listPets, getPet"]);
    assert_eq!(
        for_pets("--target getOrder --depth 4"),
        ["createPet, placeOrder, getOrder", "listPets, placeOrder, getOrder"]
    );
}

#[test]
fn an_operation_is_named_by_its_route_too() {
    for target in ["DELETE /pets/{id}", "delete /v1/pets/{petId}"] {
        let expected = ["createPet, DELETE /pets/{id}", "listPets, DELETE /pets/{id}"];
        assert_eq!(for_pets(&format!("--target '{target}' --depth 4")), expected);
    }
}

#[test]
fn a_new_thing_does_not_take_its_name_from_an_old_one() {
    assert_eq!(for_pets("--target createPet --depth 4"), ["createPet"]);
}

#[test]
fn nested_inputs_are_named_by_their_route_and_optional_ones_are_left_out() {
    let plan = plan(&pets(), "--openapi pets.yaml --target placeOrder --factory petId=5");
    let inputs =
        json!({"lines.pet_id": {"from": "factory"}, "lines.quantity": {"from": "generated"}});
    assert_eq!(plan["sequences"][0]["steps"][0]["inputs"], inputs);
}

#[test]
fn names_match_across_spellings() {
    let project = project(&[
        ("a", "", "pet_id"),
        ("b", "", "PetID"),
        ("c", "", "vetId"),
        ("feed", "petId", ""),
    ]);
    assert_eq!(
        titles(&plan(&project, "--openapi api.json --target feed --depth 3")),
        ["a, feed", "b, feed"]
    );
}

#[test]
fn a_nested_collection_takes_only_its_own_kind_of_id() {
    let lists = |name: &str, gives: &str| json!({"get": {"operationId": name, "responses": answers(object(gives))}});
    let project = with_paths(json!({
        "/gists/{gist}/comments": lists("ofGist", "id"),
        "/posts/{post}/comments": lists("ofPost", "id"),
        "/gists/{gist}/comments/{commentId}": lists("read", ""),
    }));
    assert_eq!(
        titles(&plan(&project, "--openapi api.json --target read --depth 3")),
        ["ofGist, read"]
    );
}

#[test]
fn adjacent_path_parameters_come_from_one_response() {
    let lists = |name: &str, gives: &str| json!({"get": {"operationId": name, "responses": answers(object(gives))}});
    let project = with_paths(json!({
        "/mine": lists("both", "owner repo"),
        "/people": lists("half", "owner"),
        "/repos/{owner}/{repo}": lists("read", ""),
    }));
    assert_eq!(
        titles(&plan(&project, "--openapi api.json --target read --depth 3")),
        ["both, read"]
    );
}

#[test]
fn a_new_thing_has_its_own_nested_values_but_an_owner_who_exists() {
    let shop = json!({
        "required": ["address", "ownerId"],
        "properties": {"address": object("zip"), "ownerId": {"type": "string"}},
    });
    let body = json!({"content": {"application/json": {"schema": shop}}});
    let project = with_paths(json!({
        "/users": {"get": {"responses": answers(object("id"))}},
        "/shops": {
            "get": {"responses": answers(json!({"items": shop}))},
            "post": {"requestBody": body, "responses": answers(shop)},
        },
    }));
    let plan = plan(&project, "--openapi api.json --target 'POST /shops' --depth 3");
    assert_eq!(titles(&plan), ["GET /users, POST /shops"]);
}

#[test]
fn a_link_connects_names_that_differ() {
    let mut responses = answers(object("ticket"));
    responses["200"]["links"] = json!({
        "byId": {"operationId": "claim", "parameters": {"query.stub": "$response.body#/ticket"}},
        "byRef": {"operationRef": "#/paths/~1void/post", "requestBody": {"which": "$response.body#/ticket"}},
        "broken": {"operationId": "nowhere"},
    });
    let project = with_paths(json!({
        "/issue": {"post": {"operationId": "issue", "responses": responses}},
        "/claim": {"get": {"operationId": "claim", "parameters": [{"name": "stub", "in": "query"}]}},
        "/void": {"post": {"requestBody": {"content": {"application/json": {"schema": object("which")}}}}},
    }));
    let ran =
        project.drive("sequences --openapi api.json --format json").success().says("link `broken`");
    assert_eq!(titles(&ran.json()), ["issue", "issue, POST /void", "issue, claim"]);
}

#[test]
fn swagger_2_is_read_across_files() {
    let project = Project::new();
    let user = json!({"$ref": "models/user.yaml"});
    let paths = json!({
        "/signup": {"post": {
            "operationId": "signUp",
            "parameters": [{"name": "body", "in": "body", "schema": object("password")}],
            "responses": {"200": {"schema": user}},
        }},
        "/invites": {"post": {"operationId": "invite", "parameters": [{"$ref": "#/parameters/team"}]}},
    });
    let team = json!({"name": "teamId", "in": "formData", "type": "string", "required": true});
    project.write(
        "api.json",
        json!({"swagger": "2.0", "paths": paths, "parameters": {"team": team}}).to_string(),
    );
    project.write("models/user.yaml", "properties:\n  employer: {$ref: 'all.yaml#/Team'}\n");
    project.write("models/all.yaml", "Team:\n  properties:\n    id: {$ref: '#/Id'}\n    boss: {$ref: user.yaml}\nId: {type: string}\n");
    let text = project.drive("sequences --openapi api.json --target invite").success().stdout;
    assert!(
        text.contains("password: generated") && text.contains("teamId: step 0, /employer/id"),
        "{text}"
    );
}

#[test]
fn a_bad_specification_is_refused_with_its_cause() {
    let refers = |to: &str| json!({"openapi": "3.0.0", "paths": {"/a": {"get": {"responses": answers(json!({"$ref": to}))}}}});
    for (file, contents, cause) in [
        ("a.json", "{\"openapi\": ".to_owned(), "line 1"),
        ("a.yaml", "openapi: 3.0.0\npaths: [a}\n".to_owned(), "line 2"),
        ("a.json", "[1]".to_owned(), "no `openapi` or `swagger` field"),
        ("a.json", json!({"openapi": "3.0.0"}).to_string(), "no operation"),
        (
            "a.json",
            refers("#/components/schemas/Gone").to_string(),
            "GET /a: $ref `#/components/schemas/Gone`",
        ),
        ("a.json", refers("gone.yaml#/A").to_string(), "gone.yaml"),
    ] {
        let project = Project::new();
        project
            .write(file, contents)
            .drive(&format!("sequences --openapi {file}"))
            .exits(2)
            .says(file)
            .says(cause);
    }
    Project::new().drive("sequences --openapi none.yaml").exits(2).says("none.yaml");
}
