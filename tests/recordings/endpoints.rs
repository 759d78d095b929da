//! How requests are grouped into endpoints.

use serde_json::{Value, json};

use crate::mutants::{column, list, with_file};

fn endpoints(settings: &str, requests: &[(&str, Value)]) -> Vec<String> {
    let interaction = |(uri, body): &(&str, Value)| {
        let body = (!body.is_null()).then(|| body.to_string());
        let request = json!({"method": "post", "uri": uri, "body": body});
        json!({"request": request, "response": {"status": {"code": 200}}})
    };
    let interactions: Vec<_> = requests.iter().map(interaction).collect();
    let project = with_file("c.json", json!({"interactions": interactions}).to_string());
    project.write("httpmut.toml", settings);
    let endpoints = column(&list(&project, "--operators R2XX"), "endpoint");
    endpoints.iter().map(|name| name.strip_prefix("POST ").unwrap().to_owned()).collect()
}

#[test]
fn ids_are_folded_and_the_query_port_and_credentials_dropped() {
    let urls = [
        "https://me:secret@API.test:8443/users/12/keys?page=2",
        "http://[::1]/v2/123e4567-e89b-42d3-a456-426614174000/9f86d081884c7d659a2f/cafe",
        "https://api.test?next=https://b.test/1",
    ];
    let expected = ["api.test/users/{id}/keys", "[::1]/v2/{id}/{id}/cafe", "api.test/"];
    assert_eq!(endpoints("", &urls.map(|url| (url, Value::Null))), expected);
}

#[test]
fn patterns_in_the_settings_fold_names_too() {
    let settings = r#"endpoints = ["/repos/{owner}/{repo}", "b.test/users/{name}"]"#;
    let urls = [
        "https://a.test/repos/x/y/issues/3",
        "https://a.test/users/ann",
        "https://b.test/users/ann",
    ];
    let expected =
        ["a.test/repos/{owner}/{repo}/issues/{id}", "a.test/users/ann", "b.test/users/{name}"];
    assert_eq!(endpoints(settings, &urls.map(|url| (url, Value::Null))), expected);
}

#[test]
fn each_graphql_operation_and_json_rpc_method_is_an_endpoint() {
    let requests = [
        ("/g", json!({"operationName": "B", "query": "query A { a } query B { b }"})),
        (
            "/g",
            json!({"operationName": null, "query": "# query No\nfragment F on U { id }\nmutation Save($a: Int) { s }"}),
        ),
        ("/g", json!({"query": "{ me: viewer { id } }"})),
        ("/g", json!({"query": "query ($id: ID!) { node(id: $id) { id } }"})),
        ("/g?query=query%20Got%20%7Ba%7D", Value::Null),
        ("/rpc", json!({"jsonrpc": "2.0", "method": "eth_call", "id": 1})),
        ("/rpc", json!([{"jsonrpc": "2.0", "method": "b"}, {"jsonrpc": "2.0", "method": "a"}])),
        ("/search", json!({"query": "query language books", "method": "fuzzy"})),
    ];
    let expected = [
        "/g#B",
        "/g#Save",
        "/g#viewer",
        "/g#node",
        "/g#Got",
        "/rpc#eth_call",
        "/rpc#a+b",
        "/search",
    ];
    assert_eq!(endpoints("", &requests), expected);
}
