//! The real WireMock serves every mutant of a stub that it recorded, and of each form of body.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use base64::Engine;
use serde_json::{Value, json};

use crate::mutants::{list, raw};
use crate::project::{Project, installed, toolchain};
use crate::responses::{ITEM, PATHS, essence, intended, serve};

struct WireMock {
    process: Child,
    origin: String,
    agent: ureq::Agent,
}

impl WireMock {
    fn start(project: &Project, jar: &std::path::Path) -> Self {
        let mut command = project.command("java");
        command.args(["-XX:TieredStopAtLevel=1", "-jar"]).arg(jar).stdout(Stdio::piped());
        command.args(
            "--bind-address 127.0.0.1 --port 0 --root-dir data --disable-gzip --disable-banner"
                .split(' '),
        );
        let mut process = command.spawn().unwrap();
        let mut lines =
            BufReader::new(process.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| Some(line.strip_prefix("port:")?.trim().to_owned()));
        std::thread::spawn(move || lines.count());
        let agent =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Self {
            process,
            origin: format!("http://127.0.0.1:{}", port.expect("WireMock names its port")),
            agent,
        }
    }

    fn admin(&self, path: &str, body: Value) {
        let mut response = self
            .agent
            .post(format!("{}/__admin/{path}", self.origin))
            .send(body.to_string())
            .unwrap();
        let text = response.body_mut().read_to_string();
        assert!(response.status().is_success(), "{text:?}");
    }

    /// Reads the stubs from disk again first.
    fn replay(&self, path: &str) -> Value {
        self.admin("mappings/reset", json!({}));
        self.get(path)
    }

    fn get(&self, path: &str) -> Value {
        let mut response = self.agent.get(format!("{}{path}", self.origin)).call().unwrap();
        let headers: Value = response
            .headers()
            .iter()
            .map(|(name, value)| (name.as_str(), value.to_str().unwrap()))
            .collect();
        let body = String::from_utf8(response.body_mut().read_to_vec().unwrap()).unwrap();
        essence(&json!({"status": response.status().as_u16(), "headers": headers, "body": body}))
    }
}

impl Drop for WireMock {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn wiremock_hands_over_each_change_in_every_form_of_body() {
    let jar = installed("recordings/wiremock/wiremock-standalone.jar");
    if !toolchain(["java".as_ref(), jar.as_path()]) {
        return;
    }
    let (project, server) = (Project::new(), serve());
    let encoded = base64::engine::general_purpose::STANDARD.encode(r#"{"ok": true}"#);
    let stub = |path: &str, response: &str| {
        format!(r#"{{"request": {{"method": "GET", "url": "/{path}"}}, "response": {response}}}"#)
    };
    project.write("data/__files/deep/body.json", "[1, \"é\"]\n");
    project.write(
        "data/mappings/more/file.json",
        stub("file", r#"{"status": 200, "bodyFileName": "deep/body.json"}"#),
    );
    project.write(
        "data/mappings/base64.json",
        stub("base64", &format!(r#"{{"status": 200, "base64Body": "{encoded}"}}"#)),
    );
    project.write(
        "data/mappings/tree.json",
        stub("tree", "{'jsonBody': {'a': 2.0, // no status\n \"b\": ['it\\'s', /* c */ 1]}}"),
    );
    let wiremock = WireMock::start(&project, &jar);
    wiremock.admin("recordings/start", json!({"targetBaseUrl": server.url, "persist": true}));
    wiremock.get(PATHS[0]);
    wiremock.admin("recordings/stop", json!({}));
    assert_eq!(wiremock.replay(PATHS[0])["body"], serde_json::from_str::<Value>(ITEM).unwrap());

    let mut paths = std::collections::BTreeMap::new();
    for row in list(&project, "") {
        let path = row["request"].as_str().unwrap().strip_prefix("GET ").unwrap();
        let original = paths.entry(path.to_owned()).or_insert_with(|| wiremock.replay(path));
        let file = row.get("body_file").unwrap_or(&row["file"]).as_str().unwrap();
        let recorded = project.read(file);
        project.write(file, raw(&project, &row));
        assert_eq!(wiremock.replay(path), intended(original, &row), "{row}");
        project.write(file, recorded);
    }
    assert_eq!((paths.len(), server.lines().len()), (4, 1));
}
