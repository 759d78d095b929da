//! The contract, against a JSON Schema validator.

use serde_json::{Value, json};

use crate::readers::valid;
use crate::suite::{self, HOSTILE, PLAIN};

const USERS: &str = "GET api.test/users/{id}";

fn items(endpoints: &Value) -> &Value {
    endpoints.as_object().unwrap().iter().find(|it| it.0.contains("/items/")).unwrap().1
}

#[test]
fn every_original_body_is_valid() {
    let Some(reports) = suite::small() else { return };
    let endpoints = &reports.json("contract")["endpoints"];
    let [login, user, missing, list] = suite::exchanges().map(|it| it.2);
    let plain = serde_json::from_str(PLAIN).unwrap();
    let pairs = [
        (&endpoints["POST api.test/login"], &login),
        (&endpoints[USERS], &user),
        (&endpoints[USERS], &missing),
        (&endpoints[USERS]["$defs"]["200"], &user),
        (&endpoints[USERS]["$defs"]["404"], &missing),
        (items(endpoints), &list),
        (&endpoints["data/plain.json"], &plain),
    ];
    let Some(verdicts) = valid(&pairs) else { return };
    assert_eq!(verdicts, [true; 7]);
}

#[test]
fn it_refuses_what_breaks_the_client_and_takes_the_rest() {
    let Some(reports) = suite::small() else { return };
    let endpoints = &reports.json("contract")["endpoints"];
    let user = &endpoints[USERS]["$defs"]["200"];
    let cases = [
        (user, json!({ "name": "B", "email": "b", "nickname": null, "bio": 1, "new": 2 }), true),
        (user, json!({ "name": "B", "nickname": "b" }), false),
        (user, json!({ "name": "B", "email": 5, "nickname": "b" }), false),
        (user, json!({ "name": "B", "email": null, "nickname": "b" }), false),
        (items(endpoints), json!([{ "sku": "z", HOSTILE: 1.5 }]), true),
        (items(endpoints), json!([{ "sku": "z" }]), false),
        (items(endpoints), json!({}), false),
    ];
    let Some(verdicts) = valid(&cases.each_ref().map(|it| (it.0, &it.1))) else { return };
    assert_eq!(verdicts, cases.map(|it| it.2));
    let named: Vec<_> = user["properties"].as_object().unwrap().keys().collect();
    assert_eq!(named, ["email", "name", "nickname"]);
}
