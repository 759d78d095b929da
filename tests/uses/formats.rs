//! The uses in each format of report.

use serde_json::{Map, json};

use crate::python::pets;
use crate::results::{assert_fits_one_screen, list, report};

#[test]
fn the_formats_point_at_the_clients_source_as_it_was() {
    let Some(project) = pets("pets.py") else { return };
    project.drive("--fixtures data -- python3 check.py").success();
    project.write("pets.py", "");
    let printed = |format: &str| project.drive(&format!("report --format {format}")).success();

    let lcov = "TN:httpmut\nSF:pets.py\nBRDA:5,0,0,1\nBRDA:6,0,0,0\nBRF:2\nBRH:1\nDA:5,1\nDA:6,0\nLF:2\nLH:1\nend_of_record\n";
    assert_eq!(printed("lcov").stdout, lcov);
    let sarif = printed("sarif").json();
    let [result] = list(&sarif["runs"][0], "results") else { panic!("{sarif:#}") };
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        [&place["artifactLocation"]["uri"], &place["region"]["startLine"]],
        [&json!("pets.py"), &json!(6)]
    );
    assert!(
        printed("github").stdout.contains("::warning file=pets.py,line=6,col=9,title=unchecked")
    );
    let file = &printed("stryker").json()["files"]["pets.py"];
    assert_eq!(file["source"].as_str().unwrap().lines().count(), 7);
    let mutant = &file["mutants"][1];
    assert_eq!(
        [&mutant["status"], &mutant["location"]["start"]["line"]],
        [&json!("Survived"), &json!(6)]
    );
    for format in ["markdown", "junit", "html"] {
        assert!(printed(format).stdout.contains("check 1 of the 2 things"), "{format}");
    }

    let cause = project.drive("report --cause 1").success().stdout;
    assert!(
        cause.contains(r#"assert result["age"] == 3"#) && cause.contains(" replay "),
        "{cause}"
    );
    project.drive("report --cause 2").exits(2).says("the run has 1");
}

#[test]
fn the_summary_fits_one_screen_whatever_the_client_is_like() {
    let Some(project) = pets("pets.py") else { return };
    let key = |number| format!("key_{number}_{}", "long".repeat(30));
    let body: Map<_, _> = (0..30).map(|number| (key(number), json!(number + 100))).collect();
    let function = |number| {
        format!(
            "def read_{number}(body):\n\treturn body[{:?}]  # \u{1b}[2J token = \"ghp_{}\"\n",
            key(number),
            "a1".repeat(18)
        )
    };
    project
        .write("data/rex.json", json!(body).to_string())
        .write("pets.py", (0..30).map(function).collect::<String>());
    let calls = "import json, pets\nfor number in range(30): vars(pets)[f'read_{number}'](json.load(open('data/rex.json')))\n";
    project.write("check.py", calls);
    let summary = project.drive("--quick --fixtures data -- python3 check.py").success().stdout;
    assert_fits_one_screen(&summary);
    assert!(list(&report(&project), "causes").len() >= 30);
    assert!(summary.contains("more causes are in the HTML report"), "{summary}");
    for words in ["--cause 1", "--format stryker", "--format markdown"] {
        let printed = project.drive(&format!("report {words}")).success().stdout;
        assert!(!printed.contains('\u{1b}') && !printed.contains("a1a1a1"), "{printed}");
    }
}
