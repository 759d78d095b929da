//! Secrets under every kind of name, in every format and in what a run says.

use serde_json::json;

use crate::project::Project;
use crate::suite::{FORMATS, Reports};

/// Every secret has this in it. No mutant of a string changes all of its repeats.
const SECRET: &str = "zq7zq7zq7zq7";
const PART_OF_SECRET: &str = "zq7";

#[track_caller]
fn assert_masked(what: &str, text: &str) {
    let leak = text.lines().find(|line| line.to_lowercase().contains(PART_OF_SECRET));
    assert_eq!(leak, None, "{what}");
}

#[test]
fn no_format_shows_a_secret_or_a_mutant_of_one() {
    let body = json!({
        "secretKeyBase": SECRET,
        "DB_PASSWORD_PROD": SECRET,
        "accessTokenString": SECRET,
        "settings": [{"name": "apiKey", "value": SECRET}, {"name": "colour", "value": "teal"}],
        "tag": {"Value": SECRET, "Key": "CLIENT_SECRET"},
        "header": ["Authorization", SECRET],
        "download": format!("https://a.test/f?X-Amz-Credential={SECRET}&X-Amz-Signature={SECRET}"),
        "mirror": format!("https://a.test/f?Policy={SECRET}&Key-Pair-Id={SECRET}&sig={SECRET}"),
        "login": format!("https://a.test/in?next=%2Fa%3Ftoken%3D{SECRET}"),
        "tokenType": "plain-to-see",
    });
    let location = format!("https://a.test/back?code={SECRET}&state={SECRET}");
    let entry = json!({
        "request": {"method": "GET", "url": format!("{location}&code_verifier={SECRET}&lang=en")},
        "response": {
            "status": 200,
            "headers": [{"name": "Location", "value": location}],
            "content": {"mimeType": "application/json", "text": body.to_string()},
        },
    });
    let project = Project::new();
    project.write("a.har", json!({"log": {"entries": [entry]}}).to_string());
    project.script("check", "grep -q a.test/back a.har && grep -q secretKeyBase a.har");
    let run = "--fixtures a.har --operators all --schedule pooled --test-exe ./check";
    let ran = project.drive(run).success();
    assert_masked("progress", &ran.stderr);

    let reports = Reports::of(&project);
    FORMATS.iter().for_each(|format| assert_masked(format, reports.text(format)));
    assert_masked("the page's data", &reports.unpacked_page());
    for harmless in ["teal", "plain-to-see", "lang=en", "apiKey"] {
        assert!(reports.text("jsonl").contains(harmless), "{harmless}");
    }
}

#[test]
fn the_output_of_failing_tests_is_masked() {
    let project = Project::new();
    let output = format!(
        "GET /back?code={SECRET}\n> Authorization: token {SECRET}\n\
         E   assert {{'clientSecret': '{SECRET}', 'colour': 'teal'}} == {{}}\n"
    );
    project.write("a.json", "[1]").write("output", output).script("check", "cat output; false");
    let ran = project.drive("--fixtures a.json --test-exe ./check").exits(3).says("teal");
    assert_masked("the error", &ran.stderr);
}

#[test]
fn a_secret_in_the_name_of_a_test_is_masked() {
    let project = Project::new();
    project.write("a.json", "[1]").write("names", format!("fetches /a?token={SECRET}\n"));
    project.script("check", "grep -q '^.[0-9]*]' a.json");
    let run = "--fixtures a.json --operators EAS,PTC --kill-matrix --list-tests 'cat names'";
    let ran = project.drive(&format!("{run} -- ./check {{test}}")).success();
    assert_masked("progress", &ran.stderr);
    let reports = Reports::of(&project);
    assert!(reports.text("jsonl").contains(r#""killed_by":["fetches /a?token=***"]"#));
    assert_eq!(reports.findings()[0]["test"], "fetches /a?token=***");
    FORMATS.iter().for_each(|format| assert_masked(format, reports.text(format)));
}
