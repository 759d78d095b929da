//! Clients in Go.

use std::collections::BTreeSet;

use crate::project::{Project, installed, toolchain};
use crate::results::{assert_has, assert_uses_as_commented, finding, list, report};

/// The release after the installed one, which Go downloads. `tests/setup/go` has fetched it.
const NEWER_GO: &str = "go1.27.3";

fn project(name: &str) -> Option<Project> {
    let has_all = toolchain(["go"]) && toolchain([installed("stamps/go_modules")]);
    has_all.then(|| Project::copy_of(&format!("tests/languages/go/{name}")))
}

/// Runs httpmut with more `variables`.
fn drive(project: &Project, variables: &str, arguments: &str) -> crate::project::Ran {
    project.shell(&format!("{variables} {} {arguments}", crate::project::DRIVER)).success()
}

fn assert_shop_is_judged(variables: &str, command: &str) {
    let Some(project) = project("shop") else { return };
    drive(&project, variables, &format!("--quick -- {command}"));
    assert_uses_as_commented(&project, &["client.go"]);

    let report = report(&project);
    assert_eq!(report["checked"]["unseen"], 0);
    let of_client = list(&report, "findings").iter().filter(|it| it["about"] == "client");
    let describe =
        |it: &serde_json::Value| format!("{} {}", it["kind"], it["field"]).replace('"', "");
    let expected = [
        "crash client.go Coupon big-id",
        "never-present client.go Item Weight",
        "never-present client.go Item expand",
        "never-present client.go Item is_pined",
    ];
    assert_eq!(BTreeSet::from_iter(of_client.map(describe)), expected.map(String::from).into());
    assert_has(&finding(&report, "never-present", "expand")["reason"], "have self,");
    assert_has(&finding(&report, "unchecked", "Item Price")["suggestion"], "if got.Price != 25 {");
    assert_has(&finding(&report, "unchecked", "state")["message"], "only makes the client fail");
    // Neither the back-off of a minute nor the endless paging was waited out.
    let rows = project.drive("report --format jsonl").success().rows();
    assert!(rows.iter().all(|row| row["reason"] != "timeout"));
    let has_retried = |test: &str| {
        rows.iter().any(|row| row["answer"]["kind"] == "retried" && row["killed_by"][0] == test)
    };
    assert!(has_retried("TestPages"));
}

#[test]
fn each_field_that_a_response_fills_is_a_use_at_its_declaration() {
    assert_shop_is_judged("", "go test ./...");
}

#[test]
fn a_toolchain_that_go_has_downloaded_takes_the_agent() {
    assert_shop_is_judged(&format!("GOTOOLCHAIN={NEWER_GO}"), "go test ./...");
}

#[test]
fn the_race_detector_coverage_and_trimmed_paths_change_no_use() {
    assert_shop_is_judged("", "go test -race -cover -trimpath ./...");
}

#[test]
fn mocks_need_no_flag_and_each_test_gets_a_patch_in_its_own_style() {
    let Some(project) = project("mocks") else { return };
    let ran = project.drive("--quick -- go tool gotestsum -- ./...").success();
    ran.says("takes bodies that no decoder which httpmut knows is given");
    assert_uses_as_commented(&project, &["client.go"]);

    let patch = project.drive("suggest").success().stdout;
    let added = patch.lines().filter_map(|line| line.strip_prefix("+\t")).map(str::trim);
    let added = BTreeSet::from_iter(added);
    for statement in [
        "assert.EqualValues(t, 12, repository.Forks)",
        r#"assert.Equal(t, "MIT", *repository.Licence)"#,
        r#"assert.EqualValues(t, "open", repository.State)"#,
        r#"assert.Equal(t, "2021-03-14 09:26:53 +0000 UTC", repository.Created.UTC().String())"#,
        r#"assert.Equal(t, 40.0, repository.Extra.(map[string]interface{})["stars"].(float64))"#,
        "require.Equal(t, 17, rate.Used)",
        r#"if diff := cmp.Diff(31, int(user.Followers)); diff != "" {"#,
        "if team.Share != 2.5 {",
        r#"inner.Errorf("team.Motto = %v, want \"100%% \\\"tea\\\"\"", team.Motto)"#,
    ] {
        assert!(added.contains(statement), "no {statement} in {patch}");
    }
    project.write("fix.diff", patch);
    project.shell("patch -p1 <fix.diff && test -z \"$(gofmt -l .)\"").success();
    let rechecked = project.drive("recheck").exits(1).stdout;
    let standing = Vec::from_iter(rechecked.lines().filter(|line| line.starts_with("stands")));
    assert!(matches!(standing[..], [only] if only.contains("error-untested")), "{rechecked}");
}

/// A project whose tests pass only with its own overlay.
fn with_overlay() -> Option<Project> {
    let project = project("shop")?;
    project.write("overlay.json", r#"{"Replace": {"need_test.go": "need.txt"}}"#);
    project.write("need_test.go", "package shop\n\nvar _ int = \"\"\n");
    project.write("need.txt", "package shop\n");
    Some(project)
}

#[test]
fn the_users_own_overlay_is_kept() {
    let Some(project) = with_overlay() else { return };
    for (variables, flag) in [("", "-overlay overlay.json"), ("GOFLAGS=-overlay=overlay.json", "")]
    {
        drive(&project, variables, &format!("--quick -- go test {flag} -run Item"));
        assert_has(&finding(&report(&project), "unchecked", "Item Price")["file"], "client.go");
    }
}

#[test]
fn a_build_without_the_agent_says_so_and_counts_fields() {
    let Some(project) = with_overlay() else { return };
    project.script("check", "exec go test -overlay overlay.json -run 'Owner|Ping'");
    let ran = project.drive("--quick --skip-operators R5XX -- ./check").success();
    ran.says("without httpmut's agent");
    let report = report(&project);
    assert_eq!(report["checked"]["measure"], "fields");
    let login = list(&report, "uses").iter().find(|used| used["key"] == "login").unwrap();
    assert_eq!((&login["state"], &login["tests"][0]), (&"checked".into(), &"TestOwner".into()));
}

#[test]
fn a_test_that_times_its_back_off_keeps_its_pauses_and_the_others_lose_them() {
    let Some(project) = project("shop") else { return };
    let client = project.read("client.go").replace("time.Minute", "200 * time.Millisecond");
    project.write("client.go", client).write("pause_test.go", include_str!("go/pause_test.go"));
    std::fs::write(project.link_outside("times"), "").unwrap();
    project.drive("--quick -- go test -run Outage").success();
    let report = report(&project);
    let status = list(&report, "uses").iter().find(|used| used["key"].is_null()).unwrap();
    assert_eq!(status["state"], "checked");
    let (times, log) = (project.read("times"), project.read("httpmut.out/debug.log"));
    assert!(times.contains("waited") && times.contains("shortened"), "{times}");
    assert!(log.contains(r#"runner="go test""#), "{log}");
}

#[test]
fn a_hang_costs_later_tests_no_result_and_endless_paging_ends_at_its_200th_request() {
    let Some(project) = project("shop") else { return };
    project.write("hang_test.go", include_str!("go/hang_test.go"));
    std::fs::write(project.link_outside("counts"), "").unwrap();
    project.drive("--quick --jobs 1 -- go test -run Hangs|Counts").success();
    let log = project.read("httpmut.out/debug.log");
    assert!(log.contains("ran out of time") && !log.contains("a test did not run"), "{log}");
    let counts = project.read("counts");
    assert_eq!(counts.lines().map(|count| count.parse::<u32>().unwrap()).max(), Some(199));
}

#[test]
fn a_value_that_a_test_gets_only_after_an_earlier_test_is_judged() {
    let Some(project) = project("shop") else { return };
    project.write("shared_server_test.go", include_str!("go/shared_server_test.go"));
    project.drive("--quick -- go test -run Shared").success();
    assert_has(&finding(&report(&project), "unchecked", "owner_id")["file"], "client.go");
    assert!(project.read("httpmut.out/debug.log").contains("did not get the change"));
}

#[test]
fn vet_finds_nothing_in_the_agent() {
    let Some(project) = project("shop") else { return };
    project.script("check", "go vet internal/sysinfo && go test -run Item");
    project.drive("doctor -- ./check").success();
}
