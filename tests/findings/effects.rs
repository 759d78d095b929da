//! A user's operator that declares an effect counts as the built-in ones with that effect do.

use serde_json::{Value, json};

use crate::project::Project;
use crate::shop::{cassette, exchange, keys, paste, report};

/// Each operator's code, its effect, and the other keys of its table.
const OPERATORS: [(&str, &str, &str); 6] = [
    ("TEAPOT", "error-status", "part = 'status'\nset = 418"),
    ("NO_ITEMS", "empties-list", "path = '/items'\nset = []"),
    ("NEGATIVE", "other-value", "path = '/total'\nset = -1"),
    ("GONE", "removes", "path = '/total'"),
    ("NIL", "nulls", "path = '/note'\nset-json = 'null'"),
    ("BOXED", "retypes", "path = '/count'\nset = [3]"),
];

/// A test that needs `total` to be there, `note` not to be null, and `count` to be a number.
const TEST: &str = r#"f=data/order.json
grep -q 'shop.test/order"' $f && grep -qF 'total\":' $f &&
  ! grep -qF 'note\":null' $f && grep -qF 'count\":3' $f"#;

fn order_project(settings: &str) -> Project {
    let project = Project::new();
    let order = json!({"total": 25, "note": "fragile", "count": 3, "items": [7]});
    cassette(&project, "order", &[exchange("/order", order)]);
    project.script("test", TEST).write("httpmut.toml", settings);
    project
}

fn settings(declare_effects: bool) -> String {
    let table = |(code, effect, keys): (&str, &str, &str)| match (declare_effects, effect) {
        (true, _) => format!("[[operator]]\ncode = '{code}'\neffect = '{effect}'\n{keys}\n"),
        (false, "removes") => format!("[[operator]]\ncode = '{code}'\n{keys}\nset = 0\n"),
        (false, _) => format!("[[operator]]\ncode = '{code}'\n{keys}\n"),
    };
    OPERATORS.map(table).concat()
}

/// Runs with the user's operators alone, and returns the report and the endpoint's contract.
fn run(project: &Project) -> (Value, Value) {
    let codes = OPERATORS.map(|(code, ..)| code).join(",");
    project.drive(&format!("--fixtures data --operators {codes} --test-exe ./test")).success();
    let mut contract = project.drive("report --format contract").success().json();
    (report(project, "httpmut.out"), contract["endpoints"]["GET shop.test/order"].take())
}

#[test]
fn declared_effects_count_in_the_findings_and_the_contract() {
    let project = order_project(&settings(true));
    let (report, contract) = run(&project);
    assert_eq!(
        Vec::from_iter(keys(&report)),
        [
            "empty-accepted | ./test | GET shop.test/order /items",
            "error-accepted | ./test | GET shop.test/order status",
            "shape-only | ./test | GET shop.test/order /total",
        ]
    );
    for finding in report["findings"].as_array().unwrap() {
        paste(&project, finding).success();
    }
    assert_eq!(contract["required"], json!(["total"]));
    assert_eq!(contract["properties"]["note"], json!({"not": {"type": "null"}}));
    assert_eq!(contract["properties"]["count"], json!({"type": "number"}));
}

#[test]
fn an_operator_that_declares_no_effect_gives_no_finding_and_no_constraint() {
    let (report, contract) = run(&order_project(&settings(false)));
    assert_eq!(report["findings"], json!([]));
    assert_eq!(contract["required"], Value::Null);
    assert_eq!(contract["properties"], json!({"count": {}, "note": {}}));
}

#[test]
fn a_users_other_value_does_not_collide_with_the_built_in_one_in_the_pool_of_all_values() {
    let project = order_project(&settings(true));
    project.script("test", "grep -q 'shop.test/order\"' data/order.json");
    project.drive("--fixtures data --operators BPR,NPR,PVR,NEGATIVE --test-exe ./test").success();
    let keys = keys(&report(&project, "httpmut.out"));
    assert_eq!(Vec::from_iter(keys), ["no-value-checked | ./test | every value"]);
}

#[test]
fn an_error_status_of_the_user_is_in_the_status_set_and_is_left_out_for_graphql() {
    let project = order_project(&settings(true));
    let has_teapot = |flags: &str| {
        project.drive(&format!("list --fixtures data {flags}")).success().stdout.contains("TEAPOT")
    };
    assert!(has_teapot("--operators status"));
    assert!(!has_teapot("--preset graphql"));
    assert!(has_teapot("--preset graphql --operators TEAPOT"));
}

#[test]
fn a_table_that_can_never_have_its_effect_is_refused() {
    for (keys, cause) in [
        ("effect = 'nulls'\nset = 1", "can never have the effect \"nulls\""),
        ("effect = 'error-status'\npart = 'status'\nset = 204", "can never have the effect"),
        ("effect = 'retypes'\nappend = 'x'", "can never have the effect"),
        ("effect = 'removes'\nset = 1", "takes no new value"),
        ("effect = 'explodes'\nset = 1", "explodes"),
    ] {
        let project = order_project(&format!("[[operator]]\ncode = 'MINE'\n{keys}\n"));
        project.drive("list --fixtures data").exits(2).says(cause);
    }
}
