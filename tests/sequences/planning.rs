//! Which sequences are planned, and how they are shown.

use serde_json::json;

use crate::spec::{plan, project, shop, titles};

const CHECKOUT: &str = "--openapi api.json --target checkout --factory user=ann";

#[test]
fn at_depth_one_the_target_stands_alone() {
    let plan = plan(&shop(), &format!("{CHECKOUT} --depth 1"));
    let generated = json!({"from": "generated"});
    let inputs = json!({"user": {"from": "factory"}, "cart": generated, "coupon": generated, "note": generated});
    assert_eq!(
        plan["sequences"],
        json!([{"steps": [{"operation": "checkout", "inputs": inputs}]}])
    );
    assert_eq!(plan["suggested_depth"], 3);
}

#[test]
fn at_depth_two_each_producer_has_a_sequence() {
    let plan = plan(&shop(), &format!("{CHECKOUT} --depth 2"));
    assert_eq!(titles(&plan), ["joinClub, checkout", "openCart, checkout"]);
    assert_eq!(plan["suggested_depth"], 3);
}

#[test]
fn from_depth_three_on_one_sequence_passes_everything_along() {
    let step = |step: u32| json!({"from": "step", "step": step});
    let expected = json!([{"steps": [
        {"operation": "joinClub", "inputs": {"email": {"from": "generated"}}},
        {"operation": "openCart", "inputs": {"store": step(0)}},
        {"operation": "checkout", "inputs": {
            "user": {"from": "factory"}, "cart": step(1), "coupon": step(0), "note": {"from": "generated"},
        }},
    ]}]);
    for depth in ["--depth 3", "--depth 9", ""] {
        let plan = plan(&shop(), &format!("{CHECKOUT} {depth}"));
        assert_eq!(plan["sequences"], expected, "{depth}");
        assert_eq!(plan["suggested_depth"], 3);
    }
}

#[test]
fn independent_producers_give_one_sequence() {
    let project = project(&[("a", "", "left"), ("b", "", "right"), ("join", "left right", "")]);
    assert_eq!(
        titles(&plan(&project, "--openapi api.json --target join --depth 3")),
        ["a, b, join"]
    );
}

#[test]
fn a_factory_wins_over_a_producer() {
    let project = shop();
    project.write("httpmut.toml", "[factories]\ncart = { command = \"touch ran\" }\n");
    let plan = plan(&project, CHECKOUT);
    assert_eq!(titles(&plan), ["joinClub, checkout"]);
    assert_eq!(plan["suggested_depth"], 2);
    assert!(!project.path("ran").exists(), "planning runs no command");
}

#[test]
fn without_a_target_every_operation_is_one() {
    assert_eq!(
        titles(&plan(&shop(), "--openapi api.json --depth 3")),
        ["joinClub", "joinClub, openCart", "joinClub, openCart, checkout", "ping"]
    );
}

#[test]
fn operations_that_feed_each_other_appear_once() {
    let project = project(&[("hen", "egg", "chick"), ("lay", "chick", "egg"), ("fry", "egg", "")]);
    let plan = plan(&project, "--openapi api.json --target fry --depth 6");
    assert_eq!(titles(&plan), ["hen, lay, fry"]);
    assert_eq!(plan["suggested_depth"], 3);
}

#[test]
fn a_cap_is_stated_only_when_it_is_hit() {
    let project = project(&[
        ("a", "", "token"),
        ("b", "", "token"),
        ("c", "", "token"),
        ("use", "token", ""),
    ]);
    let capped = "sequences --openapi api.json --target use --max-sequences";
    let notice = "The cap of 2 sequences per target was hit for use";
    assert!(project.drive(&format!("{capped} 2")).success().stdout.contains(notice));
    let plan = project.drive(&format!("{capped} 2 --format json")).success().says(notice).json();
    assert_eq!((titles(&plan).len(), &plan["capped"]), (2, &json!(["use"])));
    assert!(!project.drive(&format!("{capped} 3")).success().stdout.contains("cap"));
}

#[test]
fn text_says_where_each_value_comes_from() {
    let expected = "\
joinClub, openCart, checkout
  0. joinClub  POST /joinClub
       email: generated
  1. openCart  POST /openCart
       store: step 0, /store
  2. checkout  POST /checkout
       user: factory
       cart: step 1, /cart
       coupon: step 0, /coupon
       note: generated

1 sequence at depth 3. Suggested depth: 3.
";
    assert_eq!(shop().drive(&format!("sequences {CHECKOUT}")).success().stdout, expected);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let project = project(&[("a\x1b[2J\n\u{202E}b", "", "")]);
    let text = project.drive("sequences --openapi api.json").success().stdout;
    assert!(text.starts_with("a\u{fffd}[2J\u{fffd}\u{fffd}b\n"), "{text:?}");
}

#[test]
fn names_stay_text_in_a_mermaid_graph() {
    let project = project(&[("a\"]<b>", "", "cart"), ("end", "cart", "")]);
    let graph = project
        .drive("sequences --openapi api.json --target end --format mermaid")
        .success()
        .stdout;
    let lines: Vec<_> = graph.lines().map(str::trim).collect();
    assert_eq!(
        lines,
        ["flowchart LR", "op0[\"a#34;#93;#60;b#62;\"]", "op1[\"end\"]", "op0 -->|\"cart\"| op1"]
    );
}

#[test]
fn mistakes_in_the_flags_are_named() {
    let project = shop();
    let drive = |flags: &str| project.drive(&format!("sequences {flags}"));
    drive("").exits(2).says("--openapi");
    drive("--openapi api.json --target chekout").exits(2).says("the nearest is `checkout`");
    drive("--openapi api.json --depth 0").exits(2).says("--depth");
    drive("--openapi api.json --factory user").exits(2).says("NAME=VALUE");
    drive("--openapi api.json --record hars").exits(2).says("--base-url");
    drive("--openapi api.json --factory usr=ann").success().says("`usr` fits no input");
}
