//! Where there is no patch, the advice is in the tests' own language.

use crate::project::{Project, toolchain};
use crate::steps::findings;

#[test]
fn each_language_gets_its_own_idiom() {
    let cases = [
        (
            "go",
            r##"if got.Items[0].HTMLURL != "#{a}$b" { t.Errorf("got %v, want %v", got.Items[0].HTMLURL, "#{a}$b") }"##,
        ),
        ("mvnw", r##"assertEquals("#{a}$b", result.getItems().get(0).getHtmlUrl());"##),
        ("rspec", r#"expect(result["items"][0]["html_url"]).to eq("\#{a}$b")"#),
        ("rake", r#"assert_equal "\#{a}$b", result["items"][0]["html_url"]"#),
        ("phpunit", r##"$this->assertSame("#{a}\$b", $result["items"][0]["html_url"]);"##),
        ("check", r##"assert that result["items"][0]["html_url"] is "#{a}$b""##),
    ];
    for (program, advice) in cases {
        let project = Project::new();
        project.write("data.json", r##"{"items": [{"html_url": "#{a}$b"}]}"##);
        project.script("check", "grep -q html_url data.json");
        project
            .drive(&format!("--fixtures data.json --operators PVR,OPR -- ./check bin/{program}"))
            .success();
        let ran = project.drive("suggest").success().says(advice).says("There is no patch");
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn the_advice_for_go_compiles_and_fixes_its_finding() {
    if !toolchain(["go"]) {
        return;
    }
    let project = Project::new();
    let test = "package pets\n\nimport (\"encoding/json\"; \"os\"; \"testing\")\n\nfunc TestPet(t *testing.T) {\n\
                \tvar got struct{ OwnerID int `json:\"owner_id\"` }\n\ttext, _ := os.ReadFile(\"pet.json\")\n\
                \tif json.Unmarshal(text, &got) != nil { t.Fail() }\n\t// More.\n}\n";
    project
        .write("go.mod", "module pets\n")
        .write("pets_test.go", test)
        .write("pet.json", r#"{"owner_id": 7}"#);
    project.drive("--fixtures pet.json --operators NPR,PTC -- go test ./...").success();
    let finding = findings(&project).into_iter().find(|one| one["kind"] == "shape-only").unwrap();
    project
        .write("pets_test.go", test.replace("// More.", finding["suggestion"].as_str().unwrap()));
    assert!(project.drive("recheck").success().stdout.contains("fixed   shape-only"));
}
