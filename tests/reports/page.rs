//! The HTML report, in Chromium. The steps and their assertions are in `steps/`.

use serde_json::json;

use crate::project::{Project, installed, toolchain};
use crate::readers::node;
use crate::suite::{self, Reports, SECRET};

pub fn browse(reports: &Reports, task: &str) {
    if toolchain(["chromium"]) {
        node("browser.cjs", task, "report.html", &reports.saved_page);
    }
}

#[test]
fn a_run_saves_the_page_that_report_prints() {
    let reports = suite::large();
    assert_eq!(reports.saved_page, reports.text("html"));
    assert!(reports.saved_page.len() < 100_000, "{}", reports.saved_page.len());
}

#[test]
fn the_packed_data_has_no_credential() {
    let Some(reports) = suite::small() else { return };
    let data = reports.unpacked_page();
    assert!(data.contains("Countess") && data.contains("access_token"));
    assert!(!data.to_lowercase().contains(SECRET));
}

#[test]
fn the_page_can_be_searched_filtered_and_walked_offline_with_hostile_text_in_it() {
    suite::small().into_iter().for_each(|reports| browse(reports, "small"));
}

#[test]
fn the_page_of_a_large_run_keeps_the_elements_that_matter() {
    browse(suite::large(), "large");
}

const ISSUES: &str = r#"import json

def issue(number):
    entry = json.load(open(f"data/{number}.har"))["log"]["entries"][0]
    body = json.loads(entry["response"]["content"]["text"])
    return {
        "title": body["title"],
        "label":
        body["labels"][1]["name"].lower(),
        "owner": body.get("onwer"),
    }
"#;

const ISSUE_TESTS: &str = r#"import json, issues

def test_first():
    issue = issues.issue(1)
    assert issue["title"] == "First"

def test_second():
    assert issues.issue(2)["title"] == "Second"

def test_only_kills():
    assert json.load(open("data/total.json"))["total"] == 2
"#;

#[test]
fn the_page_of_a_traced_client_shows_its_source_and_has_an_address_for_everything() {
    let pytest = installed("pytest/bin/pytest");
    if !toolchain([&pytest]) {
        return;
    }
    let project = Project::new();
    for (number, title) in [(1, "First"), (2, "Second")] {
        let body =
            json!({"title": title, "labels": [{"name": "bug"}, {"name": "docs"}], "owner": "ada"});
        let content = json!({"mimeType": "application/json", "text": body.to_string()});
        let entry = json!({
            "request": {"method": "GET", "url": format!("https://api.test/issues/{number}"), "headers": []},
            "response": {"status": 200, "headers": [], "content": content},
        });
        project
            .write(&format!("data/{number}.har"), json!({"log": {"entries": [entry]}}).to_string());
    }
    project.write("issues.py", ISSUES).write("test_issues.py", ISSUE_TESTS);
    project.write("data/total.json", r#"{"total": 2}"#);
    project
        .drive(&format!("--fixtures data --operators PVR,NPR,PTC,OPA -- {} -q", pytest.display()))
        .success();
    project.drive("suggest").success();
    browse(&Reports::of(&project), "traced");
}

#[test]
fn the_page_shows_source_mutants_and_remarks() {
    if !toolchain(["cc"]) {
        return;
    }
    let project = Project::new();
    project.write("grade.c", "int passes(int points) { return points > 10; }\n");
    project.write("unbuilt.c", "int twice(int n) { return n * 2; }\n");
    project.write("test.c", "int passes(int); int main() { return !passes(20) || passes(0); }\n");
    let sources = "--src-file grade.c --src-file unbuilt.c";
    project
        .drive(&format!("{sources} --build-cmd 'cc -o test grade.c test.c' --test-exe ./test"))
        .success();
    let mut reports = Reports::of(&project);
    let killed = reports.rows().into_iter().find(|row| row["status"] == "killed").unwrap();
    reports.saved_page += &format!("<i id=killed hidden>{}</i>", killed["id"].as_str().unwrap());
    browse(&reports, "source");
}
