//! The local server that recorders record, and what a client should see of a mutant of it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::mutants::gzip;

pub const ITEM: &str =
    r#"{"id":7,"name":"Zoë's \"café\" 😀","tags":["a",true],"owner":{"rate":1.5,"note":null}}"#;
pub const PATHS: [&str; 2] = ["/items/7", "/packed"];

pub struct Server {
    pub origin: String,
    requests: Arc<AtomicUsize>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: String = lines.take_while(|line| !line.is_empty()).collect();
                counter.fetch_add(1, Ordering::SeqCst);
                let (start, body) = match head.contains(PATHS[0]) {
                    true => (
                        "201 Created\r\nLocation: /items/7?fresh=1\r\nContent-Type: application/json; charset=utf-8",
                        ITEM.into(),
                    ),
                    false => (
                        "200 OK\r\nContent-Encoding: gzip\r\nContent-Type: application/json",
                        gzip(br#"[{"ok":true},2]"#),
                    ),
                };
                let head = format!(
                    "HTTP/1.1 {start}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                    body.len()
                );
                stream.write_all(&[head.as_bytes(), &body].concat()).unwrap();
            }
        });
        Self { origin, requests }
    }

    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }
}

/// A client's `{status, headers, body}`, with the body parsed and only the headers that have mutants.
pub fn essence(seen: &Value) -> Value {
    let header = |name: &str| seen["headers"][name].as_str().filter(|value| !value.is_empty());
    let body = seen["body"].as_str().unwrap();
    json!({
        "status": seen["status"],
        "content-type": header("content-type"),
        "location": header("location"),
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
