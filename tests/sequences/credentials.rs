//! Credentials reach the server, and nothing that is written.

use std::io::Write;

use serde_json::{Value, json};

use crate::recording::{entries, reads};
use crate::server::{Reply, Server};
use crate::spec::project;

const HEADERS: &str = "--header 'Authorization: Bearer tok/9f2Qx7' --header 'X-Tenant: acme-4471'";

#[test]
fn headers_are_sent_but_not_recorded_even_when_echoed() {
    let server = Server::start(|request| {
        let (token, tenant) = (request.header("authorization"), request.header("x-tenant"));
        let echo =
            json!({"whole": token, "part": token[7..], "tenant": tenant, "kept": "as it is"});
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(echo.to_string().replace('/', "\\/").as_bytes()).unwrap();
        match request.line.as_str() {
            "GET /me" => Reply::json(302, json!({})).header("Location", "/you?t=tok%2F9f2Qx7"),
            _ => Reply::bytes(200, packed.finish().unwrap())
                .header("Content-Type", "application/json")
                .header("Content-Encoding", "gzip")
                .header("X-Seen", token)
                .header("Set-Cookie", "session=s3ss10n; Path=/"),
        }
    });
    let project = reads("me");
    let ran = project.drive(&server.record(HEADERS)).success();
    assert_eq!(server.received()[1].header("authorization"), "Bearer tok/9f2Qx7");
    let written = project.read("hars/me.har") + &ran.stdout + &ran.stderr;
    for secret in ["9f2Qx7", "acme-4471", "s3ss10n"] {
        assert!(!written.contains(secret), "{secret} is in {written}");
    }
    let response = &entries(&project, "me")[1]["response"];
    let text = response["content"]["text"].as_str().unwrap();
    let expected =
        json!({"whole": "REDACTED", "part": "REDACTED", "tenant": "REDACTED", "kept": "as it is"});
    assert_eq!(serde_json::from_str::<Value>(text).unwrap(), expected);
    let length = json!({"name": "content-length", "value": text.len().to_string()});
    assert!(response["headers"].as_array().unwrap().contains(&length));
}

#[test]
fn a_password_from_a_factory_is_not_recorded() {
    let project = project(&[("logIn", "user password", "")]);
    let server = Server::start(|request| Reply::json(200, request.json()));
    project
        .drive(&server.record("--allow-writes --factory user=ann --factory password=hunter2"))
        .success();
    assert_eq!(server.received()[0].json()["password"], "hunter2");
    let har = project.read("hars/logIn.har");
    assert!(har.contains("ann") && !har.contains("hunter2"), "{har}");
}

#[test]
fn errors_do_not_repeat_credentials() {
    let (project, server) = (reads("me"), Server::start(|_| Reply::json(200, json!({}))));
    let in_url = server.record("").replace("http://", "http://ann:hunter2@");
    for arguments in [server.record("--header 'Bearer hunter2'"), in_url] {
        let ran = project.drive(&arguments).exits(2).says("--header");
        assert!(!ran.stderr.contains("hunter2"), "{}", ran.stderr);
    }
    assert_eq!(server.lines().len(), 0);
}
