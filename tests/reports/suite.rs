//! Two real runs, each made once: a small one full of secrets and hostile text, and a large one.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::OnceLock;

use base64::prelude::*;
use serde_json::{Value, json};

use crate::project::{Project, installed, toolchain};

/// Every credential in the recordings has this in it.
pub const SECRET: &str = "hunter2";
pub const HOSTILE: &str = "=cmd|</script><img src=x onerror=alert(1)>]]>&amp;\"\u{1b}[31m\u{202e}\u{ffff} \
                           ``[x](http://a.test) **b** @octocat {0} %0A\n::error::no\r# h";
pub const CASSETTE: &str = "data/=a,b: <i>[c](d) 100% 'session.json";
pub const PLAIN: &str = "{\"before\": \"é😀\", \"after\": 7,\r\n \"list\": [-5, true]}\n";
pub const FOLDED: &str = r#"interactions:
- request: {method: GET, uri: 'http://api.test/pots/1', body: null, headers: {}}
  response:
    body:
      string: "{\"name\": \"teapot\", \"note\": \"a, b\", \"sizes\": [1,\
        \ 22], \"lid\": {\"on\": true\
        }}"
    headers:
      Content-Type: ['application/json']
    status: {code: 200, message: OK}
version: 1
"#;

pub const FORMATS: [&str; 11] = [
    "text", "json", "jsonl", "html", "markdown", "github", "sarif", "junit", "stryker", "csv",
    "contract",
];

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Reports {
    pub by_format: BTreeMap<String, String>,
    /// What the run itself left in the output folder.
    pub saved_page: String,
}

impl Reports {
    pub fn of(project: &Project) -> Self {
        let print = |format| project.drive(&format!("report --format {format}")).success().stdout;
        Self {
            by_format: FORMATS.map(|format| (format.to_owned(), print(format))).into(),
            saved_page: project.read("httpmut.out/report.html"),
        }
    }

    pub fn text(&self, format: &str) -> &str {
        &self.by_format[format]
    }

    pub fn json(&self, format: &str) -> Value {
        serde_json::from_str(self.text(format)).unwrap()
    }

    /// The data that the page has in packed form.
    pub fn unpacked_page(&self) -> String {
        let packed = regex::Regex::new(r#"type="application/gzip" id="[^"]+">([^<]*)<"#).unwrap();
        let mut data = String::new();
        for found in packed.captures_iter(&self.saved_page) {
            let gzip = BASE64_STANDARD.decode(&found[1]).unwrap();
            flate2::read::GzDecoder::new(&gzip[..]).read_to_string(&mut data).unwrap();
        }
        data
    }

    pub fn findings(&self) -> Vec<Value> {
        let findings = self.json("json")["findings"].as_array().unwrap().clone();
        assert!(!findings.is_empty());
        findings
    }

    pub fn rows(&self) -> Vec<Value> {
        self.text("jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Each exchange's request, status and body.
pub fn exchanges() -> [(String, u16, Value); 4] {
    let user = json!({
        "id": 4180, "name": "Ada", "email": "ada@a.test", "nickname": "Countess", "bio": HOSTILE,
        "password": format!("{SECRET}-encoded"),
        "avatar": format!("https://a.test/a.png?token={SECRET}-in-url"),
    });
    let token = format!("ghp_{SECRET}0123456789");
    let login =
        json!({ "access_token": format!("{SECRET}-token"), "user": { "id": 4180 }, token: 1 });
    let item = |sku, number| json!({ "sku": sku, HOSTILE: number, "colour": "red" });
    let markup = "<img/src=x/onerror=alert(1)>|`[x](y)";
    [
        (format!("POST login?api_key={SECRET}-query"), 200, login),
        ("GET users/4180".into(), 200, user),
        ("GET users/9".into(), 404, json!({ "message": "Not Found" })),
        (format!("GET items/{markup}"), 200, json!([item("a-1", 3), item("b-2", 4)])),
    ]
}

fn cassette() -> Value {
    let interaction = |(request, status, body): (String, u16, Value)| {
        let (method, path) = request.split_once(' ').unwrap();
        let body = match body.get("password") {
            Some(_) => json!({ "base64_string": BASE64_STANDARD.encode(body.to_string()) }),
            None => json!({ "string": body.to_string() }),
        };
        json!({
            "request": {
                "method": method,
                "uri": format!("https://api.test/{path}"),
                "headers": { "Authorization": [format!("token {SECRET}-header")] },
                "body": { "string": format!("password={SECRET}-form") },
            },
            "response": {
                "status": { "code": status, "message": "OK" },
                "headers": { "Set-Cookie": [format!("id={SECRET}-cookie")] },
                "body": body,
            },
        })
    };
    json!({ "http_interactions": exchanges().map(interaction), "recorded_with": "betamax/0.9.0" })
}

/// Under nextest each test is a process of its own. The first to ask for `name` makes the `run`, and
/// leaves its reports in a file for the others, after the id of this run of the tests.
fn shared(name: &str, run: impl FnOnce() -> Reports) -> Reports {
    let Ok(id) = std::env::var("NEXTEST_RUN_ID") else { return run() };
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-reports"));
    let mut file = File::options().read(true).append(true).create(true).open(path).unwrap();
    file.lock().unwrap();
    let stored = std::io::read_to_string(&file).unwrap();
    if let Some(json) = stored.strip_prefix(&id) {
        return serde_json::from_str(json).unwrap();
    }
    let reports = run();
    file.set_len(0).unwrap();
    write!(file, "{id}{}", serde_json::to_string(&reports).unwrap()).unwrap();
    reports
}

/// None if pytest is missing.
pub fn small() -> Option<&'static Reports> {
    static REPORTS: OnceLock<Reports> = OnceLock::new();
    let pytest = installed("pytest/bin/pytest");
    let run = || {
        let project = Project::new();
        project.write("test_client.py", include_str!("client.py")).write("hostile.txt", HOSTILE);
        project.write(CASSETTE, format!("{:#}", cassette())).write("data/plain.json", PLAIN);
        project.write("data/folded.yaml", FOLDED).write("data/never.json", r#"{"read": false}"#);
        let operators = "R4XX CTD EAS OPR OTPR PTC NPS NPR SRE PVR".split(' ').collect::<Vec<_>>();
        project.write("httpmut.toml", format!("operators = {operators:?}"));
        project.write("pytest.ini", "[pytest]\naddopts = --disable-plugin-autoload --tb=line\n");
        let pytest = shlex::try_quote(pytest.to_str().unwrap()).unwrap();
        project.drive(&format!("--fixtures data --schedule pooled -- {pytest} -q")).success();
        Reports::of(&project)
    };
    toolchain([&pytest]).then(|| REPORTS.get_or_init(|| shared("small", run)))
}

/// More mutants than a page shows, of which only the last element's `name` is checked. And two
/// responses of one endpoint, of which only one has a test that notices an empty list.
pub fn large() -> &'static Reports {
    static REPORTS: OnceLock<Reports> = OnceLock::new();
    let run = || {
        let item = |at| json!({ "id": at, "name": format!("item {at}"), "tags": ["a", "b"] });
        let project = Project::new();
        project.write("data/items.json", (0..800).map(item).collect::<Value>().to_string());
        project.script("check", "grep -q '\"item 799\"' data/items.json");
        for (name, check) in [("careful", "grep -q 7"), ("careless", "grep -q more")] {
            let body = json!({"page": {"items": [7]}, "more": false}).to_string();
            let entry = json!({
                "request": {"method": "GET", "url": "https://api.test/pages", "headers": []},
                "response": {"status": 200, "headers": [], "content": {"mimeType": "application/json", "text": body}},
            });
            project.write(
                &format!("data/{name}.har"),
                json!({"log": {"entries": [entry]}}).to_string(),
            );
            project.script(
                name,
                &format!("grep -q GET.*/pages data/{name}.har && {check} data/{name}.har"),
            );
        }
        project
            .drive("--fixtures data --schedule pooled --test-exe ./check ./careful ./careless")
            .success();
        Reports::of(&project)
    };
    REPORTS.get_or_init(|| shared("large", run))
}
