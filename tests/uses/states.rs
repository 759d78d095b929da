//! The states and the causes, on a client with each kind of bug that real ones have.

use serde_json::{Value, json};

use crate::project::Project;
use crate::results::{
    assert_fits_one_screen, assert_has, assert_uses_as_commented, finding, list, pytest, report,
};

fn exchange(path: &str, status: u16, headers: Value, body: Value) -> Value {
    json!({
        "request": {"method": "GET", "uri": format!("http://club.test{path}"), "body": null, "headers": {}},
        "response": {"status": {"code": status, "message": "X"}, "headers": headers, "body": {"string": body.to_string()}},
    })
}

fn club() -> Project {
    let ok = |path, body| exchange(path, 200, json!({}), body);
    let error = |path| exchange(path, 422, json!({}), json!({"error": "no"}));
    let member = |name, admin, seen, guests| {
        json!([{"name": name, "admin": admin, "bio": "hi", "never_read": "x", "joined": "2020-01-01",
                "seen": seen, "guests": guests, "avatar_url": "http://club.test/a.png", "age": 31}])
    };
    let first_page = json!({"Link": [r#"<http://club.test/members?page=2>; rel="next""#], "X-RateLimit-Remaining": ["9"]});
    let traced = json!({"X-Trace": ["abc123"], "X-Unread": ["1"]});
    let cassettes = [
        (
            "members",
            vec![
                exchange("/members", 200, first_page, member("ann", false, "2020-01-01", 0)),
                exchange(
                    "/members?page=2",
                    200,
                    json!({"X-RateLimit-Remaining": ["8"]}),
                    member("bob", true, "2021-01-01", 2),
                ),
            ],
        ),
        (
            "sports",
            vec![
                ok("/sports/golf", json!({"season": 7})),
                ok("/sports/polo", json!({"season": 7})),
            ],
        ),
        ("errors", vec![error("/fail?language=en"), error("/fail?language=de"), error("/missing")]),
        ("courts", vec![ok("/courts", json!([{"name": "north", "surface": "clay"}]))]),
        (
            "events",
            vec![
                exchange("/events", 200, traced, json!({"next_cursor": "k7"})),
                ok("/events?after=k7", json!({"next_cursor": null})),
            ],
        ),
        ("fee", vec![ok("/fee", json!({"amount": 40}))]),
        ("find", vec![ok("/tags", json!({"items": ["a", "b"]}))]),
    ];
    let project = Project::copy_of("tests/uses/club");
    for (name, exchanges) in cassettes {
        project.write(
            &format!("cassettes/{name}.yaml"),
            json!({"version": 1, "interactions": exchanges}).to_string(),
        );
    }
    project
}

#[test]
fn each_kind_of_bug_shows_and_a_quick_run_gives_the_states_of_a_full_one() {
    let Some(tests) = pytest() else { return };
    let project = club();
    project.drive(&format!("--quick --fixtures cassettes {tests}")).success();
    assert_uses_as_commented(&project, &["club.py"]);
    let quick = report(&project);
    assert_eq!([&quick["complete"], &quick["score"]], [&json!(true), &Value::Null]);

    let summary = project.drive(&format!("--fixtures cassettes {tests}")).success().stdout;
    let full = report(&project);
    assert_eq!([&full["uses"], &full["checked"]], [&quick["uses"], &quick["checked"]]);
    assert!(quick["probes"].as_u64() < full["probes"].as_u64());
    assert_eq!(
        full["checked"],
        json!({"percent": 1000.0 / 17.0, "checked": 10, "used": 17, "undecided": 0, "measure": "lines", "unseen": 0})
    );
    assert!(
        summary.contains("\nYour tests check 10 of the 17 things that the client reads"),
        "{summary}"
    );
    assert_fits_one_screen(&summary);
    assert!(summary.contains(r#"club.py:25  "avatar": entry.get("avatr_url"),"#), "{summary}");

    for (kind, field, message) in [
        ("never-present", "avatr_url", "The nearest is avatar_url"),
        ("weak", "member admin", "only where it is false"),
        ("weak", "member seen", "only where it equals joined"),
        ("weak", "member guests", "equals the default"),
        ("weak", "court name", "first element"),
        ("error-untested", "members the status", "error status"),
        ("unchecked", "link", "next page"),
        ("unchecked", "next_cursor", "next page"),
    ] {
        assert_has(&finding(&full, kind, field)["message"], message);
    }
    // The list's order and its length are both unchecked, and either may be the example.
    let advice = [r#"assert result["items"][0] == "a""#, r#"assert len(result["items"]) == 2"#];
    let suggestion = &finding(&full, "shape-only", "/items")["suggestion"];
    assert!(advice.iter().any(|line| suggestion == line), "{suggestion}");
    for field in ["member bio", "x-ratelimit-remaining"] {
        project.shell(finding(&full, "unchecked", field)["replay"].as_str().unwrap()).success();
    }
    let findings = list(&full, "findings");
    let is_false = |finding: &&Value| finding["kind"] == "unused" || finding["path"] == "/season";
    assert_eq!(findings.iter().find(is_false), None);

    let causes = list(&full, "causes");
    assert_eq!(
        [&causes[0]["kind"], &causes[0]["file"], &causes[0]["line"]],
        [&json!("never-present"), &json!("club.py"), &json!(25)]
    );
    let of_kind = |kind: &'static str| causes.iter().filter(move |cause| cause["kind"] == kind);
    assert_eq!(of_kind("pagination").count(), 2);
    assert_eq!(of_kind("error-accepted").count(), 0);
    assert_has(
        &of_kind("crash").next().unwrap()["message"],
        "fee: Crashes when the response is a 502",
    );
    let constructor = causes
        .iter()
        .find(|cause| cause["message"].as_str().unwrap().starts_with("member: "))
        .unwrap();
    assert_has(&constructor["message"], "bio, joined and age");
    let mut grouped: Vec<_> = causes
        .iter()
        .flat_map(|cause| list(cause, "findings"))
        .map(|at| at.as_u64().unwrap())
        .collect();
    grouped.sort();
    assert_eq!(grouped, Vec::from_iter(0..findings.len() as u64));

    let rows = project.drive("report --format jsonl").success().rows();
    let has_mutants = |header: &str| rows.iter().any(|row| row["path"] == header);
    assert_eq!([has_mutants("x-trace"), has_mutants("x-unread")], [true, false]);
}

#[test]
fn the_strong_example_checks_everything_and_the_weak_one_names_the_count() {
    let pytest = crate::project::installed("pytest/bin/pytest");
    if !crate::project::toolchain([&pytest]) {
        return;
    }
    let project = Project::copy_of("examples/python");
    let run =
        |test| project.drive(&format!("--quick --min-checked 100 -- {} {test}", pytest.display()));
    assert!(run("test_strong.py").success().stdout.contains("(100%)"));
    let weak = run("test_weak.py").exits(1).says("below --min-checked 100").stdout;
    assert!(weak.contains(r#"forge.py:25  forks=body["forks_count"],"#), "{weak}");
}
