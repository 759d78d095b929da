//! `replay` shows where a test failed.

use crate::languages::{NODE_TEST, PYTEST, node, python};
use crate::scenario::{Scenario, row_of, rows};

fn assert_traceback_of_one_test(scenario: &Scenario) {
    let Scenario { project, command, client, crash, .. } = scenario;
    let listed =
        project.drive("list --fixtures data --operators NPR --format jsonl").success().rows();
    let id = row_of(&listed, "crashes")["id"].as_str().unwrap();
    let test = scenario.test_name.replace("{}", "crashes");
    let ran = project.drive(&format!("replay {id} --fixtures data --test '{test}' -- {command}"));
    ran.exits(1).says(&format!("{client}:")).says(" crashes\n").says(&format!("| {crash}: "));
}

#[test]
fn one_test_shows_the_lines_that_led_to_its_failure() {
    python(PYTEST).inspect(assert_traceback_of_one_test);
    node("node --test", NODE_TEST).inspect(assert_traceback_of_one_test);
}

#[test]
fn pytest_lays_out_its_own_traceback_for_a_captured_response() {
    let Some(Scenario { project, command, .. }) = python(PYTEST) else { return };
    let tests = format!("--capture --operators R5XX -- env TAPPED=1 {command} -k fetches");
    project.drive(&tests).success();
    let id = &rows(&project)[0]["id"];
    let said = project.drive(&format!("replay {id} {tests}")).exits(1).stdout;
    assert!(
        said.contains("response.raise_for_status()") && said.contains("HTTPError: 50"),
        "{said}"
    );
}
