//! What a quick run costs, counted in executions of tests, and that it is right at that cost.

use serde_json::json;

use crate::project::Project;
use crate::results::{list, pytest, report};

const CLIENT: &str = r#"
import requests
def account(number):
    response = requests.get(f"http://bank.test/accounts/{number}")
    response.raise_for_status()
    body = response.json()
    return {"tier": body["tier"], "owner": body["owner"], "town": body["town"], "note": body["note"]}
"#;

/// Only the last test looks at the owner, and only for its own tier of account.
const TESTS: &str = r#"
import pytest, responses, client
@pytest.fixture(scope="session", autouse=True)
def server():
    print("server", file=open("executions", "a"))
@pytest.mark.parametrize("number", range(60))
@responses.activate
def test_account(number):
    print("test", file=open("executions", "a"))
    tier = "gold" if number == 59 else "plain"
    body = {"tier": tier, "owner": f"owner{number}", "town": "Bergen", "note": "none"}
    responses.get(f"http://bank.test/accounts/{number}", json=body)
    account = client.account(number)
    assert account["town"] == "Bergen"
    if account["tier"] == "gold":
        assert account["owner"] == "owner59"
"#;

#[test]
fn a_quick_run_executes_each_test_a_few_times_and_finds_an_assertion_behind_a_condition() {
    let Some(tests) = pytest() else { return };
    let project = Project::new();
    project.write("client.py", CLIENT).write("test_client.py", TESTS).link_outside("executions");
    project.drive(&format!("--quick --jobs 2 {tests}")).success();

    let report = report(&project);
    let state = |key: &str| {
        list(&report, "uses").iter().find(|used| used["key"] == key).unwrap()["state"].clone()
    };
    let states = ["town", "owner", "tier", "note"].map(state);
    assert_eq!(json!(states), json!(["checked", "checked", "unchecked", "unchecked"]));
    let log = project.read("executions");
    let (executions, servers) = (log.matches("test").count(), log.matches("server").count());
    assert!((60..=14 * 60).contains(&executions) && servers < 60, "{executions} and {servers}");
}
