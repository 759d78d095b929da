//! The responses that recorders record, and what a client should see of a mutant of one.

use serde_json::{Value, json};

use crate::mutants::gzip;
use crate::server::{Reply, Server};

pub const ITEM: &str =
    r#"{"id":7,"name":"Zoë's \"café\" 😀","tags":["a",true],"owner":{"rate":1.5,"note":null}}"#;
pub const PATHS: [&str; 2] = ["/items/7", "/packed"];

pub fn serve() -> Server {
    Server::start(|request| match request.line.contains(PATHS[0]) {
        true => Reply::bytes(201, ITEM.into())
            .header("Location", "/items/7?fresh=1")
            .header("Link", r#"<http://items.test/?page=2>; rel="next""#)
            .header("Retry-After", "30")
            .header("Content-Type", "application/json; charset=utf-8"),
        false => Reply::bytes(200, gzip(br#"[{"ok":true},2]"#))
            .header("Content-Encoding", "gzip")
            .header("Content-Type", "application/json"),
    })
}

/// A client's `{status, headers, body}`, with the body parsed and only the headers that have mutants.
pub fn essence(seen: &Value) -> Value {
    let header = |name: &str| seen["headers"][name].as_str().filter(|value| !value.is_empty());
    let body = seen["body"].as_str().unwrap();
    json!({
        "status": seen["status"],
        "content-type": header("content-type"),
        "location": header("location"),
        "link": header("link"),
        "retry-after": header("retry-after"),
        "body": serde_json::from_str::<Value>(body).expect(body),
    })
}

/// The essence of a response once the row's change is made to it, and nothing else.
pub fn intended(original: &Value, row: &Value) -> Value {
    let (mut response, path) = (original.clone(), row["path"].as_str().unwrap());
    let pointer = match row["part"].as_str().unwrap() {
        "status" => "/status".to_owned(),
        "header" => format!("/{path}"),
        _ => format!("/body{path}"),
    };
    let is_blank = row["part"] == "header" && row["after"] == "";
    let after = if is_blank { Value::Null } else { row["after"].clone() };
    assert_eq!(
        std::mem::replace(response.pointer_mut(&pointer).unwrap(), after),
        row["before"],
        "{row}"
    );
    if row["operator"] == "OPR" || row["operator"] == "OTPR" {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        response.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(key);
    }
    assert_ne!(&response, original, "{row}");
    response
}
