//! Without a tracer, the uses are fields.

use serde_json::Value;

use crate::project::{Project, toolchain};
use crate::results::{assert_has, finding, list, report};

fn class_of<'a>(report: &'a Value, path: &str) -> &'a Value {
    &list(report, "fields").iter().find(|field| field["path"] == path).unwrap()["status"]
}

#[test]
fn a_range_check_checks_no_value_under_any_seed() {
    let project = Project::new();
    project.write("data/a.json", r#"{"id": 7, "stars": 1}"#);
    project.script(
        "check",
        r#"grep -q '"id": 7[,}]' data/a.json && grep -q '"stars": [1-9]' data/a.json"#,
    );
    let mut kills_by_sign = 0;
    for seed in 0..6 {
        project
            .drive(&format!("--fixtures data --operators NPR,OPR --seed {seed} -- ./check"))
            .success();
        let report = report(&project);
        assert_eq!(
            [class_of(&report, "/id"), class_of(&report, "/stars")],
            ["pinned", "shape-only"]
        );
        assert_eq!(report["checked"]["percent"], 50.0);
        kills_by_sign += usize::from(report["faults"]["missed"] == 0);
    }
    assert!(kills_by_sign > 0);
}

#[test]
fn a_list_of_one_element_and_an_empty_string_can_be_checked() {
    let project = Project::new();
    let body = r#"{"data":[{"id":1}],"note":""}"#;
    project.write("list.json", body).script("check", &format!("grep -qF '{body}' list.json"));
    project.drive("--fixtures list.json --min-checked 100 -- ./check").success();
    let report = report(&project);
    assert_eq!([class_of(&report, "/data"), class_of(&report, "/note")], ["pinned", "pinned"]);
}

const GO_TEST: &str = r#"package g
import ("encoding/json"; "os"; "testing")
func load() []byte { bytes, _ := os.ReadFile("user.json"); return bytes }
func TestURLOnly(t *testing.T) { _ = load() }
func TestGet(t *testing.T) {
	var user struct{ ID int; Name string }
	if err := json.Unmarshal(load(), &user); err != nil || user.ID != 7 { t.Fatal(user, err) }
}
"#;

#[test]
fn a_field_that_go_only_decodes_is_not_needed_and_a_test_that_only_loads_comes_last() {
    if !toolchain(["go"]) {
        return;
    }
    let project = Project::new();
    project.write("go.mod", "module g\ngo 1.21\n").write("g_test.go", GO_TEST);
    project.write("user.json", r#"{"id":7,"name":"Ann"}"#);
    project.drive("--fixtures user.json --schedule pooled -- go test ./...").success();
    let report = report(&project);
    let name = finding(&report, "shape-only", "/name");
    assert_eq!(name["message"], "The code decodes /name, and no test checks its value.");
    assert_has(&name["suggestion"], "t.Errorf");
    assert_eq!(list(&report, "findings").last().unwrap()["test"], "TestURLOnly");
    let last = list(&report, "causes").last().unwrap();
    assert_eq!(
        format!("{} {} {}", last["tests"], last["file"], last["line"]),
        r#"["TestURLOnly"] "g_test.go" 4"#
    );
}
