//! The formats that list findings: SARIF, JUnit, annotations and Markdown.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::project::{DRIVER, Project, Ran, toolchain};
use crate::readers::read;
use crate::suite::{self, CASSETTE};

/// The findings that a short report has.
fn leading(reports: &suite::Reports) -> Vec<Value> {
    reports.findings().into_iter().filter(|it| it["verified"] == true).take(20).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn sarif_is_valid_and_points_at_each_finding() {
    let Some(reports) = suite::small() else { return };
    let Some(violations) = read("sarif", reports.text("sarif")) else { return };
    assert_eq!(violations, json!([]));
    let (run, findings) = (&reports.json("sarif")["runs"][0], reports.findings());
    let results = run["results"].as_array().unwrap();
    assert_eq!(results.len(), findings.len());
    let mut fingerprints = std::collections::HashSet::new();
    for (result, finding) in results.iter().zip(&findings) {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!((&result["ruleId"], &rule["id"]), (&finding["kind"], &finding["kind"]));
        let place = &result["locations"][0]["physicalLocation"];
        let file = percent_decode_str(text(&place["artifactLocation"]["uri"])).decode_utf8_lossy();
        assert_eq!(
            json!([file, place["region"]["startLine"]]),
            json!([finding["file"], finding["line"]])
        );
        let message = text(&result["message"]["text"]);
        assert!(!message.replace("\\]", "").contains("]("), "{message}");
        assert!(!message.replace("{{", "").contains('{'), "{message}");
        assert!(
            fingerprints.insert(text(&result["partialFingerprints"]["primaryLocationLineHash"]))
        );
        assert_eq!(place["region"]["endLine"], place["region"]["startLine"]);
        assert!(place["region"]["endColumn"].as_u64() > place["region"]["startColumn"].as_u64());
    }
}

/// Each case's class, name, and the tag and text of what is in it.
pub fn junit_cases(xml: &str) -> Option<Vec<[String; 4]>> {
    let parse = "import json, xml.etree.ElementTree as xml
root = xml.parse('junit.xml').getroot()
for group in [root, *root]:
    for count, tag in ('tests', 'testcase'), ('failures', 'failure'), ('errors', 'error'):
        assert int(group.get(count)) == len(group.findall('.//' + tag))
inner = lambda case: [case[0].tag, case[0].text or ''] if len(case) else ['', '']
print(json.dumps([[it.get('classname'), it.get('name'), *inner(it)] for it in root.iter('testcase')]))";
    let project = Project::new();
    project.write("junit.xml", xml);
    let parsed = || Ran::of(project.command("python3").args(["-c", parse])).success().json();
    toolchain(["python3"]).then(|| serde_json::from_value(parsed()).unwrap())
}

#[test]
fn junit_parses_and_fails_a_case_for_each_finding() {
    let Some(reports) = suite::small() else { return };
    let Some(cases) = junit_cases(reports.text("junit")) else { return };
    let failed: Vec<_> = cases.iter().filter(|case| case[2] == "failure").collect();
    assert_eq!(failed.len(), reports.findings().len());
    let empty = failed.iter().find(|case| case[0] == "httpmut.empty-accepted").unwrap();
    let name = "test_items[=cmd|</script><img src=x onerror=alert(1)>]]>&amp;";
    assert!(empty[1].contains(name), "{empty:?}");
    assert!(empty[3].contains(CASSETTE) && empty[3].contains("httpmut-drive replay "));
    assert!(cases.iter().all(|case| case[2] != "error"));
}

#[test]
fn annotations_are_one_command_a_line_whatever_the_text() {
    let Some(reports) = suite::small() else { return };
    let form = r"^::(?:warning|notice) file=([^:,]+),line=(\d+),col=\d+,title=[^:,]+::[^\r]+$";
    let form = regex::Regex::new(form).unwrap();
    let lines: Vec<_> = reports.text("github").lines().collect();
    let findings = leading(reports);
    assert!(lines[0].starts_with("::notice title=httpmut::Your tests check "));
    assert!(lines[0].contains(" Score "));
    assert_eq!(lines.len(), 1 + findings.len());
    for (line, finding) in lines[1..].iter().zip(&findings) {
        let found = form.captures(line).unwrap_or_else(|| panic!("{line}"));
        assert_eq!(percent_decode_str(&found[1]).decode_utf8_lossy(), text(&finding["file"]));
        assert_eq!(found[2], finding["line"].to_string());
    }
}

#[test]
fn on_github_paths_start_at_the_top_of_the_checkout() {
    let project = Project::new();
    project.write("api/data/a.json", "[1]").write("api/data/b.json", "[2]");
    project.script("api/check", "cat data/a.json");
    let drive = |arguments: &str| {
        let mut command = project.command(DRIVER);
        command.current_dir(project.path("api")).env("GITHUB_WORKSPACE", project.root());
        Ran::of(command.args(arguments.split(' '))).success().stdout
    };
    drive("--fixtures data --test-exe ./check");
    assert!(drive("report --format github").contains(" file=api/data/b.json,"));
    assert!(drive("report --format sarif").contains(r#""uri": "api/data/b.json""#));
}

#[test]
fn markdown_renders_no_markup_from_recordings_or_tests() {
    let Some(reports) = suite::small() else { return };
    let Some(tokens) = read("markdown", reports.text("markdown")) else { return };
    let tokens = tokens.as_array().unwrap();
    let ours = ["", "code", "p", "h2", "h3", "h4", "strong", "ol", "ul", "li", "blockquote"];
    let table = ["table", "thead", "tbody", "tr", "th", "td"];
    for token in tokens {
        let is_ours = ours.iter().chain(&table).any(|tag| token["tag"] == *tag);
        assert!(is_ours || token["type"] == "softbreak", "{token}");
        assert!(!text(&token["type"]).starts_with("html"), "{token}");
        assert!(token["tag"] == "code" || !text(&token["content"]).contains(['@', '<']), "{token}");
    }
    let count =
        |kind| tokens.iter().filter(|it| it["type"] == "heading_open" && it["tag"] == kind).count();
    assert_eq!(count("h4"), leading(reports).len());
    let has_code =
        |code: &Value| tokens.iter().any(|it| it["tag"] == "code" && it["content"] == *code);
    assert!(has_code(&reports.findings()[0]["replay"]));
    let endpoint =
        reports.rows().into_iter().find(|row| text(&row["endpoint"]).contains("/items/"));
    assert!(has_code(&endpoint.unwrap()["endpoint"]));
}
