//! `replay`, `report` and `--mutants`.

use crate::project::Project;
use crate::results::*;

const RUN: &str = "--test-exe ./test --fixtures data";

#[test]
fn replay_gives_the_output_and_exit_code_of_the_tests() {
    let project = user_project();
    project.script("test", "cat data/user.json; grep -q Ada data/user.json || exit 42");
    let id = id_of(&project, "data", "/name", "NPS");
    let ran = project.drive(&format!("replay {id} {RUN}")).exits(42);
    assert_eq!(ran.stdout, USER.replace("\"Ada\"", "null"));
    project.drive(&format!("replay {} {RUN}", id_of(&project, "data", "/id", "NPS"))).success();
    project.drive(&format!("replay 0000000000000000 {RUN}")).exits(2).says("no mutant has the id");
}

#[test]
fn the_printed_variables_switch_a_mutant_on_without_the_driver() {
    let project = user_project();
    let id = id_of(&project, "data", "/name", "NPS");
    let variables =
        project.drive(&format!("replay {id} --fixtures data --print-env")).success().stdout;
    assert!(
        variables.contains("LD_PRELOAD=") && variables.contains(&format!("HTTPMUT_MUTANT={id}"))
    );
    project.write("variables", variables);
    for line in
        ["env $(cat variables) cat data/user.json", "set -a; . ./variables; cd data; cat user.json"]
    {
        assert_eq!(project.shell(line).success().stdout, USER.replace("\"Ada\"", "null"));
    }
}

#[test]
fn listed_mutants_each_get_a_verdict_of_their_own() {
    let project = user_project();
    project.script("test", "! grep -q null data/user.json");
    let ids = ["/tags/0", "/tags/1"].map(|path| id_of(&project, "data", path, "NPS"));
    project.write("ids", format!("{}\r\n\r\n{}", ids[0], ids[1]));
    project.drive(&format!("{RUN} --mutants ids")).success();
    assert_eq!(statuses(&project), ids.map(|id| (id, "killed".to_owned())).into());

    project.drive(&format!("{RUN} --operators NPS")).success();
    assert_eq!(with_status(&project, "covered"), ["data/user.json /tags/1 NPS".to_owned()].into());
    project
        .write("ids", "nonsense\n")
        .drive(&format!("{RUN} --mutants ids"))
        .exits(2)
        .says("line 1");
}

#[test]
fn a_report_outlives_the_recordings_and_a_torn_journal() {
    let project = user_project();
    project.drive(RUN).success();
    let before = rows(&project);
    project.shell("rm -r data; printf '{\"killed\":{\"id' >>httpmut.out/journal.jsonl").success();
    assert_eq!(rows(&project), before);
    project.shell("echo >>httpmut.out/journal.jsonl").success();
    project.drive("report").exits(2).says("journal.jsonl is damaged");
    project
        .write("httpmut.out/run.json", r#"{"format": 999}"#)
        .drive("report")
        .exits(2)
        .says("Upgrade");
}

#[test]
fn the_fields_of_an_endpoint_are_printed_on_demand_and_no_value_is_judged_untried() {
    let project = Project::new();
    for file in 0..40 {
        let keys: Vec<_> = (0..80).map(|key| format!("\"field_{key}\\u001b\": 1")).collect();
        project.write(&format!("data/{file}.json"), format!("{{\"id\": 1, {}}}", keys.join(",")));
    }
    project.script("test", r#"! grep -L '"id":' data/* | grep ."#);
    let summary =
        project.drive(&format!("{RUN} --operators OPR --schedule pooled")).success().stdout;
    assert!(summary.starts_with("Score ") && !summary.contains("/field_"), "{summary}");
    let unfolded = project.drive("report --endpoint data/17.json").success().stdout;
    assert!(unfolded.contains("/field_79") && !unfolded.contains('\u{1b}'), "{unfolded}");
}
