//! `httpmut.toml`.

use serde_json::json;

use crate::mutants::{cassette, column, list, mutated, with_file};
use crate::project::{Project, checkout};

fn with_settings(settings: &str) -> Project {
    let body = r#"'{"n": 1, "s": "x", "list": [true, false, null]}'"#;
    let project = with_file("c.yaml", cassette(r#"ETag: ["a"]"#, body));
    project.write("httpmut.toml", settings);
    project
}

#[test]
fn flags_are_keys_and_the_command_line_wins() {
    let project = with_settings(
        "fixtures = 'data'\nformat = 'jsonl'\nseed = 5\noperators = ['NPR', 'SPR']\nskip_operators = 'SPR'\n",
    );
    let rows = project.drive("list").success().rows();
    assert_eq!(column(&rows, "operator"), ["NPR"]);
    assert_eq!(rows, list(&project, "--config /dev/null --seed 5 --operators NPR"));
    assert_ne!(rows, list(&project, "--seed 6"));
    assert_eq!(column(&list(&project, "--operators EAS"), "operator"), ["EAS"]);
}

#[test]
fn a_subcommands_table_wins_and_a_value_goes_only_where_it_fits() {
    let project = with_settings(
        "fixtures = ['data']\nformat = 'csv'\noutput = 'a'\n[export]\noutput = 'b'\n[list]\nfiles = true\n",
    );
    assert_eq!(project.drive("export").success().stdout, "b/mutants.csv\n");
    assert!(project.drive("list").success().stdout.starts_with("data/c.yaml: vcrpy;"));
    assert!(project.drive("list --files=false").success().stdout.contains("R2XX"));
}

#[test]
fn the_test_command_is_a_key_and_run_needs_no_word() {
    let project =
        with_settings("fixtures = 'data'\ncommand = ['sh', '-c', 'echo from the file; exit 1']\n");
    project.drive("").exits(3).says("from the file");
    project.drive("-- sh -c 'echo from the flag; exit 1'").exits(3).says("from the flag");
    project.script("test", "echo given $# arguments; exit 1");
    project.drive("--test-exe ./test").exits(3).says("given 0 arguments");
}

#[test]
fn a_mistake_is_named_with_the_nearest_key() {
    for (settings, message) in [
        ("fixture = 'data'", "httpmut.toml: unknown key `fixture`; did you mean `fixtures`?"),
        ("[range]\ninteger = [1, 2]", "did you mean `ranges`?"),
        (
            "[ranges]\nintegers = [1, 2]",
            "in [ranges], unknown key `integers`; did you mean `integer`?",
        ),
        ("[export]\ninclude-mta = true", "did you mean `include-meta`?"),
        ("[[operator]]\ncode = 'A'\napend = 'x'", "did you mean `append`?"),
        ("seed = 'many'", "`seed` is wrong: invalid value 'many'"),
        ("include-meta = 'yes'", "`include-meta` must be true or false"),
        ("\nseed = ", "line 2"),
        ("[ranges]\ninteger = [3, 3]", "the range `integer` must be [least, most]"),
        ("[[operator]]\ncode = 'NPR'\nset = 1", "the operator code NPR is taken"),
        ("[[operator]]\ncode = 'A'", "give one of `set`, `set-json` and `append`"),
        (
            "[[operator]]\ncode = 'A'\npart = 'header'\nset = \"a\\nb\"",
            "a header takes a string on one line",
        ),
    ] {
        with_settings(settings).drive("list --fixtures data").exits(2).says(message);
    }
    with_settings("").drive("list --config gone.toml").exits(2).says("gone.toml: No such file");
}

#[test]
fn ranges_bound_the_new_values() {
    let project = with_settings(
        "[ranges]\ninteger = [1, 2]\nstring-length = [30, 30]\nremoved = [2, 2]\nadded = [3, 3]\n",
    );
    let after = |operator: &str| {
        list(&project, &format!("--operators {operator}")).remove(0)["after"].take()
    };
    assert_eq!(after("NPR"), 2);
    assert_eq!(after("SPR").as_str().unwrap().len(), 30);
    assert_eq!(["AER", "AEA"].map(|code| after(code).as_array().unwrap().len()), [1, 6]);
    project.write("httpmut.toml", "ranges.removed = [1, 3]");
    assert!(list(&project, "--operators AER").is_empty());
}

#[test]
fn the_graphql_preset_turns_off_the_status_operators_that_are_not_named() {
    let project = with_settings("preset = 'graphql'");
    assert!(!column(&list(&project, "--operators all"), "part").contains(&"status".into()));
    assert_eq!(column(&list(&project, "--operators R5XX"), "operator"), ["R5XX"]);
    assert_eq!(list(&project, "--preset rest").len(), list(&project, "").len() + 3);
}

#[test]
fn a_table_adds_an_operator() {
    let project = with_settings(
        r#"operator = [
            { code = "TEAPOT", part = "status", set = 418, endpoint = "GET api.test/*" },
            { code = "ELSEWHERE", part = "status", set = 418, endpoint = "* /users/{id}" },
            { code = "WEAK", part = "header", path = "ETag", append = '"x' },
            { code = "ACCENT", append = "é" },
            { code = "YES", path = "/list/*", set = true },
            { code = "NONE", type = "number", set-json = "null" },
        ]"#,
    );
    let rows = list(&project, "--operators TEAPOT,ELSEWHERE,WEAK,ACCENT,YES,NONE");
    let changes: Vec<_> = rows.iter().map(|row| json!([row["path"], row["after"]])).collect();
    let expected = json!([
        ["", 418],
        ["etag", "a\"x"],
        ["/n", null],
        ["/s", "xé"],
        ["/list/1", true],
        ["/list/2", true]
    ]);
    assert_eq!(json!(changes), expected);
    assert!(mutated(&project, "WEAK").contains(r#"ETag: ["a\"x"]"#));
    assert!(column(&list(&project, ""), "operator").contains(&"TEAPOT".into()));
}

#[test]
fn the_manuals_settings_are_accepted() {
    for page in ["settings", "operators"] {
        let text = std::fs::read_to_string(checkout().join(format!("docs/{page}.md"))).unwrap();
        let examples: Vec<_> =
            text.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(!examples.is_empty());
        for example in examples {
            with_settings(example).drive("list --fixtures data").success();
        }
    }
}
