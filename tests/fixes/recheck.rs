//! What a recheck calls fixed, and what it leaves of the run.

use crate::project::Project;
use crate::steps::{PYTEST, findings, labelled, python};

const CLIENT: &str = "import json\n\ndef pet():\n    body = json.load(open('data/pet.json'))\n    \
                      return body['name'], body['age']\n\ndef owner():\n    \
                      return json.load(open('data/owner.json')).get('lgoin')\n";
const WEAK: &str = "import pets\n\ndef test_pet():\n    assert pets.pet()[0] == 'Rex'\n\n\
                    def test_owner():\n    pets.owner()\n";

/// A project that has had a run, and the arguments of that run.
fn project() -> Option<(Project, String)> {
    let (python, project) = (python()?, Project::new());
    project.write("pets.py", CLIENT).write("test_pets.py", WEAK).write("data/old.json", "[1]");
    project
        .write("data/pet.json", r#"{"name": "Rex", "age": 3}"#)
        .write("data/owner.json", r#"{"login": "ada"}"#);
    let run = format!("--fixtures data --operators NPR,PVR,BPR -- {python} {PYTEST}");
    project.drive(&run).success();
    Some((project, run))
}

fn kinds(lines: Vec<&str>) -> Vec<&str> {
    let mut kinds: Vec<_> =
        lines.iter().map(|line| line.split_whitespace().nth(1).unwrap()).collect();
    kinds.sort_unstable();
    kinds
}

#[test]
fn every_kind_of_fix_is_seen_and_no_gate_passes_until_a_new_run() {
    let Some((project, run)) = project() else { return };
    let all = ["never-present", "no-value-checked", "unchecked", "unused"];
    assert_eq!(kinds(labelled(&project.drive("recheck").exits(1), "stands")), all);

    project.write("pets.py", format!("\n\n{}", CLIENT.replace("lgoin", "login")));
    let strong = WEAK.replace("    pets.owner()", "    assert pets.owner() == 'ada'");
    project.write(
        "test_pets.py",
        format!("{strong}\ndef test_age():\n    assert pets.pet()[1] == 3\n"),
    );
    project.shell("rm data/old.json").success();
    assert_eq!(kinds(labelled(&project.drive("recheck").success(), "fixed")), all);
    assert!(findings(&project).is_empty());
    assert!(project.read("httpmut.out/report.html").contains("check 3 of the 3 things"));
    for gate in ["--min-checked 0", "--min-score 0"] {
        project
            .drive(&format!("report {gate}"))
            .exits(1)
            .says("a recheck has updated these results");
    }

    // A later recheck starts from the run again, and a later run knows nothing of either.
    project.write("test_pets.py", &strong);
    assert_eq!(kinds(labelled(&project.drive("recheck").exits(1), "stands")), ["unchecked"]);
    project.drive(&format!("--incremental --min-checked 60 {run}")).success();
    project.drive("report --min-checked 70").exits(1);
}

#[test]
fn a_new_test_of_the_same_response_fixes_a_use() {
    let Some((project, _)) = project() else { return };
    project
        .write("test_more.py", "import pets\n\ndef test_age():\n    assert pets.pet()[1] == 3\n");
    assert_eq!(kinds(labelled(&project.drive("recheck").exits(1), "fixed")), ["unchecked"]);
}

#[test]
fn renaming_skipping_or_leaving_out_a_test_fixes_nothing_and_nor_does_a_new_recording() {
    let Some((project, run)) = project() else { return };
    let assert_nothing_is_fixed = |command: &str, note: &str| {
        let ran = project.drive(&format!("recheck {command}")).exits(1);
        assert!(labelled(&ran, "fixed").is_empty() && ran.stdout.contains(note), "{}", ran.stdout);
    };
    let command = &run[run.find("-- ").unwrap()..];
    assert_nothing_is_fixed(
        &format!("{command} -k 'not owner'"),
        "this command doesn't run its test",
    );
    project.write("test_pets.py", WEAK.replace("test_owner", "test_renamed"));
    assert_nothing_is_fixed("", "test_owner");
    project.write("test_pets.py", format!("{WEAK}    import pytest; pytest.skip()\n"));
    assert_nothing_is_fixed("", "its test is skipped");
    project
        .write("test_pets.py", WEAK.replace("'Rex'", "'Max'"))
        .write("data/pet.json", r#"{"name": "Max", "age": 3}"#);
    assert_nothing_is_fixed("", "its recording has changed");

    project.write("test_pets.py", WEAK);
    project.drive("recheck").exits(3).says("the tests fail unmutated");
    project.drive("recheck --output nowhere").exits(2).says("no results in nowhere");
}
