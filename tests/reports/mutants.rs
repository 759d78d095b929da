//! The formats that list mutants: Stryker's and CSV. And what holds for all formats.

use serde_json::{Value, json};

use crate::project::Project;
use crate::readers::read;
use crate::suite::{self, CASSETTE, FOLDED, PLAIN, Reports, SECRET};

fn mutants(stryker: &Value) -> Vec<&Value> {
    let files = stryker["files"].as_object().unwrap().values();
    files.flat_map(|file| file["mutants"].as_array().unwrap()).collect()
}

#[test]
fn no_format_has_a_credential_or_steers_a_terminal() {
    let Some(reports) = suite::small() else { return };
    for (format, text) in &reports.by_format {
        assert!(!text.to_lowercase().contains(SECRET), "{format}");
        assert!(!text.contains('\u{1b}'), "{format}");
    }
}

#[test]
fn stryker_is_valid_and_has_every_mutant_with_its_verdict() {
    let Some(reports) = suite::small() else { return };
    let Some(violations) = read("stryker", reports.text("stryker")) else { return };
    assert_eq!(violations, json!([]));
    let (stryker, rows) = (reports.json("stryker"), reports.rows());
    assert_eq!(mutants(&stryker).len(), rows.len());
    let tests = stryker["testFiles"]["test_client.py"]["tests"].as_array().unwrap();
    for (mutant, row) in mutants(&stryker).into_iter().zip(&rows) {
        let status = match row["status"].as_str().unwrap() {
            "killed" => "Killed",
            "survived" => "Survived",
            "covered" => "Ignored",
            "unreached" => "NoCoverage",
            other => panic!("{other}"),
        };
        assert_eq!((&mutant["id"], &mutant["status"]), (&row["id"], &json!(status)));
        for killer in mutant["killedBy"].as_array().into_iter().flatten() {
            assert!(tests.iter().any(|test| test["id"] == *killer), "{killer}");
        }
    }
}

#[test]
fn stryker_locations_cut_out_the_value_in_utf16_units() {
    let Some(reports) = suite::small() else { return };
    let Some(slices) = read("slices", reports.text("stryker")) else { return };
    for row in reports.rows() {
        let mut slice = slices[row["id"].as_str().unwrap()].as_str().unwrap().to_owned();
        if row["file"] == "data/folded.yaml" {
            slice = slice.replace("\\\n        ", "").replace('\\', "");
        }
        let value = serde_json::from_str(&slice).unwrap_or_else(|_| json!(slice));
        assert_eq!(value, row["before"], "{row}");
    }
}

#[test]
fn stryker_shows_the_file_itself_unless_it_has_a_credential() {
    let Some(reports) = suite::small() else { return };
    let files = &reports.json("stryker")["files"];
    assert_eq!(files["data/plain.json"]["source"], PLAIN);
    assert_eq!(files["data/folded.yaml"]["source"], FOLDED);
    let shown: Value = serde_json::from_str(files[CASSETTE]["source"].as_str().unwrap()).unwrap();
    assert_eq!(shown[0]["request"], "POST https://api.test/login?api_key=***");
    assert_eq!(
        (&shown[1]["body"]["name"], &shown[1]["body"]["password"]),
        (&json!("Ada"), &json!("***"))
    );
}

#[test]
fn stryker_has_one_mutant_for_each_fault_of_a_large_run_and_the_same_score() {
    let reports = suite::large();
    let Some(violations) = read("stryker", reports.text("stryker")) else { return };
    assert_eq!(violations, json!([]));
    let (stryker, faults) = (reports.json("stryker"), &reports.json("json")["faults"]);
    let count = |status| {
        let is_scored = |mutant: &&&Value| mutant["mutatorName"] != "NNR";
        mutants(&stryker).iter().filter(is_scored).filter(|it| it["status"] == status).count()
    };
    assert_eq!(
        json!([count("Killed"), count("Survived")]),
        json!([faults["caught"], faults["missed"]])
    );
    let source = stryker["files"]["data/items.json"]["source"].as_str().unwrap();
    assert!(source.contains("item 799") && source.contains("not shown") && source.len() < 10_000);
}

#[test]
fn csv_has_a_row_for_each_mutant_and_no_formula() {
    let project = Project::new();
    project.write("=1+1.json", r#"{"a\r\n,\"b": -5, "c": "@SUM(A1)"}"#);
    project.script("check", "grep -q -- -5 ./=1+1.json");
    project.drive("--fixtures =1+1.json --test-exe ./check").success();
    let reports = Reports::of(&project);
    let mut sheet = csv::Reader::from_reader(reports.text("csv").as_bytes());
    let records: Vec<std::collections::HashMap<String, String>> =
        sheet.deserialize().map(Result::unwrap).collect();
    assert_eq!(records.len(), reports.rows().len());
    for (record, row) in records.iter().zip(reports.rows()) {
        assert_eq!(json!([record["id"], record["status"]]), json!([row["id"], row["status"]]));
        assert_eq!(record["file"], "'=1+1.json");
        assert_eq!(serde_json::from_str::<Value>(&record["before"]).unwrap(), row["before"]);
    }
    let killed = |it: &&std::collections::HashMap<_, String>| it["status"] == "killed";
    assert!(
        records.iter().filter(killed).any(|it| it["path"] == "/a\n,\"b" && it["reason"] == "exit")
    );
}
