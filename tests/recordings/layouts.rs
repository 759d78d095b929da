//! Formats that are described as data, and files in layouts that httpmut doesn't know.

use std::io::Write;

use serde_json::{Value, json};

use crate::mutants::{column, list, mutated, raw, with_file};
use crate::project::{Project, checkout};

/// Each sample has one response, with the status 200 and the boolean `/ok`.
const SAMPLES: [(&str, &str); 14] = [
    ("azure.json", "Azure test proxy"),
    ("easyvcr.json", "EasyVCR"),
    ("easyvcr-dotnet.json", "EasyVCR"),
    ("hoverfly.json", "Hoverfly"),
    ("httpreplay.replay", "httpreplay"),
    ("keploy.yaml", "Keploy"),
    ("mockoon.json", "Mockoon"),
    ("mockserver.json", "MockServer"),
    ("octokit.json", "octokit fixtures"),
    ("placebo.json", "placebo"),
    ("postman.json", "Postman"),
    ("pygithub.txt", "PyGithub"),
    ("r-vcr.yml", "R vcr"),
    ("talkback.json5", "Talkback"),
];

/// The part, the path and the value of the status and of each boolean.
fn essentials(project: &Project) -> Vec<String> {
    let rows = list(project, "--operators R5XX,BPR");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    rows.iter()
        .map(|row| format!("{} {} {}", text(&row["part"]), text(&row["path"]), row["before"]))
        .collect()
}

const RECORDED: [&str; 2] = ["status  200", "body /ok true"];

fn refusal(project: &Project, flags: &str) -> String {
    project.drive(&format!("list --fixtures data {flags}")).exits(2).stderr
}

#[test]
fn each_format_is_read_also_as_windows_saves_it_and_its_mutants_are_read_again() {
    for (name, format) in SAMPLES {
        let text = std::fs::read_to_string(checkout().join("tests/fuzz/seeds").join(name)).unwrap();
        let project = with_file(name, &text);
        let files = project.drive("list --files --fixtures data").success().stdout;
        assert!(files.contains(&format!(": {format}; responses 1, with JSON 1")), "{files}");
        assert_eq!(essentials(&project), RECORDED, "{name}");

        let windows = with_file(name, format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(column(&list(&windows, ""), "id"), column(&list(&project, ""), "id"), "{name}");
        assert_eq!(
            essentials(&with_file(name, mutated(&windows, "BPR"))),
            [RECORDED[0], "body /ok false"]
        );
        assert_eq!(essentials(&with_file(name, mutated(&project, "OPR"))), RECORDED[..1], "{name}");
    }
}

fn home_made() -> Project {
    let call = json!({"sent": {"verb": "GET", "url": "/a"}, "got": {"code": 200, "content": "eyJvayI6dHJ1ZX0="}});
    with_file("calls.json", json!({"calls": {"first": call}}).to_string())
}

#[test]
fn an_unknown_layout_is_refused_with_the_ways_on() {
    let said = refusal(&home_made(), "");
    assert!(
        ["calls.json", "--capture", "[[format]]", "--body"].iter().all(|word| said.contains(word)),
        "{said}"
    );
    let whole = json!({"statusCode": 200, "headers": {"a": "b"}, "body": "{}"});
    let lines = "{\"request\": \"GET /a\", \"response\": {\"id\": 1}}\n".repeat(2);
    let by_url = json!({"GET https://api.test/a": {"status": 200, "data": [1]}});
    let wrapped = json!({"stubs": [{"predicates": [{"equals": {"method": "GET"}}], "responses": [{"is": {"body": "a"}}]}]});
    let like_wiremock = json!({"request": {"method": "GET", "path": "/a"}, "response": {"statusCode": 404, "body": "{}"}});
    let documents = [whole, by_url, wrapped, like_wiremock].map(|document| document.to_string());
    for text in documents.into_iter().chain([lines]) {
        assert!(refusal(&with_file("a.json", &text), "").contains("[[format]]"), "{text}");
    }
    let rows = list(&home_made(), "--body calls.json --operators NPR");
    assert_eq!(column(&rows, "path"), ["/calls/first/got/code"]);
}

#[test]
fn a_snapshot_with_json_on_some_lines_is_taken_if_it_is_named_as_a_body() {
    let project = with_file("__snapshots__/book.txt", "A book\n{\"pages\": 7}\n");
    assert!(refusal(&project, "").contains("--body"));
    let rows = list(&project, "--body book.txt --operators NPR");
    assert_eq!(column(&rows, "path"), ["/0/pages"]);
}

#[test]
fn an_unknown_layout_is_named_in_the_report_and_left_out_of_the_score() {
    let project = home_made();
    project.write("data/user.json", "[1]").script("check", "cat data/*");
    project
        .drive("--fixtures data --operators NPR -- ./check")
        .success()
        .says("skipped data/calls.json");
    let report = project.drive("report --format json").success().json();
    assert!(report["skipped"].to_string().contains("[[format]]"), "{report}");
    assert_eq!(report["counts"]["survived"], 1);
}

#[test]
fn a_body_with_keys_like_an_envelopes_is_a_body() {
    let bodies = [
        json!({"status": 200, "body": "Hello", "to": "+100"}),
        json!({"code": 404, "message": "no", "data": null, "path": "/a", "request_id": "1"}),
        json!([{"url": "https://hook.test", "method": "POST", "status": "active"}]),
        json!({"links": [{"href": "/a", "method": "GET"}], "status": "CREATED", "response": "ok"}),
    ];
    for body in bodies {
        assert!(!list(&with_file("a.json", body.to_string()), "").is_empty());
    }
}

#[test]
fn a_format_of_the_users_is_read_and_stays_with_the_run() {
    let project = home_made();
    let table = "[[format]]\nname = 'ours'\nexchanges = '/calls/*'\nmethod = '/sent/verb'\nurl = '/sent/url'\n\
                 status = '/got/code'\nbody = '/got/content'\nstored = 'base64'\n";
    project.write("httpmut.toml", table);
    assert_eq!(essentials(&project), RECORDED);
    project.script("check", "grep -q eyJvayI6dHJ1ZX0 data/calls.json");
    project.drive("--fixtures data --operators BPR -- ./check").success();
    project.write("httpmut.toml", "");
    let rows = project.drive("report --format jsonl").success().rows();
    assert_eq!([&rows[0]["endpoint"], &rows[0]["status"]], ["GET /a", "killed"]);

    project.write("httpmut.toml", table.replace("status =", "statos ="));
    assert!(refusal(&project, "").contains("did you mean `status`"));
    project.write("httpmut.toml", table.replace("/got/code", "got.code"));
    assert!(refusal(&project, "").contains("must start with `/`"));
}

#[test]
fn expected_output_and_an_empty_har_are_no_recordings() {
    for name in ["a.test.js.snap", "user.golden.json", "__snapshots__/a.json"] {
        assert!(refusal(&with_file(name, "{\"a\": 1}"), "").contains("expected output"), "{name}");
    }
    let empty = with_file("a.har", "\u{feff}{\"log\":{\"entries\":[]}}");
    assert!(refusal(&empty, "").contains("holds no HTTP response"));
}

#[test]
fn a_requests_body_in_a_line_based_file_is_left_alone() {
    let with_status = "POST /a\n{\"sent\": true}\n201\n{\"ok\": true}\nGET /b\n{\"too\": true}\n";
    let without = "> POST /a\n{\"sent\": true}\n{\"ok\": true}\n> GET /b\n{\"too\": true}\n";
    for text in [with_status, without] {
        assert_eq!(
            column(&list(&with_file("a.txt", text), "--operators BPR"), "path"),
            ["/0/ok", "/1/too"]
        );
    }
}

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_zipped_har_is_served_as_a_zip_and_keeps_to_the_limit_on_size() {
    let entry = json!({"request": {"method": "GET", "url": "/a"}, "response": {"status": 200, "content": {"_file": "1.json"}}});
    let har = |count| json!({"log": {"entries": vec![&entry; count]}}).to_string();
    let project =
        with_file("a.zip", zipped(&[("1.json", b"{\"ok\":true}"), ("har.har", har(1).as_bytes())]));
    assert_eq!(essentials(&project), RECORDED);
    let served = raw(&project, &list(&project, "--operators BPR")[0]);
    assert!(served.starts_with(b"PK"));
    assert_eq!(essentials(&with_file("a.zip", served))[1], "body /ok false");

    assert!(
        refusal(&with_file("a.zip", zipped(&[("har.har", har(1).as_bytes())])), "")
            .contains("1.json")
    );
    let large = zipped(&[("1.json", &vec![0xFF; 1 << 20]), ("har.har", har(300).as_bytes())]);
    assert!(refusal(&with_file("a.zip", large), "").contains("limit of 256 MiB"));
}

#[test]
fn the_copy_that_a_recorder_serves_is_the_one_that_changes() {
    let responses = "responses:\n- response: {method: GET, url: /a, status: 200, body: '[]',\n    \
                     content_type: text/plain, headers: {content-type: application/json}}\n";
    assert_eq!(list(&with_file("r.yaml", responses), "--operators CTC")[0]["before"], "text/plain");
    let nock = json!([{"scope": "http://api.test", "path": "/a", "status": 200, "headers": {"content-type": "text/plain"}}]);
    assert!(
        list(&with_file("n.json", nock.to_string()), "").iter().all(|row| row["part"] == "status")
    );
    let stub = json!({"request": {"url": "/a"}, "response": {"base64Body": "WzFd", "body": "{\"ok\":true}"}});
    assert_eq!(essentials(&with_file("w.json", stub.to_string())), RECORDED);
}

#[test]
fn odd_spellings_of_known_formats_are_read() {
    let tagged = "interactions:\n- request:\n    headers:\n      ? !!python/object/new:multidict._multidict.istr\n      \
                  - Accept\n      : - '*/*'\n    method: GET\n    uri: /a\n  response:\n    \
                  body: {string: '{\"ok\":true}'}\n    status: {code: 200}\n";
    assert_eq!(essentials(&with_file("c.yaml", tagged)), RECORDED);
    let content = json!({"encoding": "hex", "text": "7b226f6b223a747275657d"});
    let hex = json!({"log": {"entries": [{"request": {}, "response": {"status": 200, "content": content}}]}});
    assert_eq!(essentials(&with_file("a.har", hex.to_string())), RECORDED);
}
