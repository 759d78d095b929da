//! `--since` and `--incremental`.

use std::collections::BTreeSet;

use crate::project::{Project, toolchain};
use crate::shop::{self, PROGRAMS, caught, keys, report};

fn commit(project: &Project) {
    let git = "git -c user.name=test -c user.email=test@example.test -c commit.gpgsign=false";
    project.shell(&format!("git init -q . && git add -A && {git} commit -qm step")).success();
}

fn judged(project: &Project) -> Vec<String> {
    let rows = project.drive("report --format jsonl").success().rows();
    let files: BTreeSet<_> =
        rows.iter().map(|row| row["file"].as_str().unwrap().to_owned()).collect();
    files.into_iter().collect()
}

fn append(project: &Project, name: &str, text: &str) {
    project.write(name, project.read(name) + text);
}

#[test]
fn since_takes_the_recordings_that_changed_or_whose_programs_did() {
    if !toolchain(["git"]) {
        return;
    }
    let project = shop::programs();
    let since = |name: &str| project.drive(&format!("--since {name} --min-score 0 {PROGRAMS}"));
    since("HEAD").exits(2).says("git");
    commit(&project);
    since("nowhere").exits(2).says("--since nowhere");
    project.write("README", "unrelated");
    since("HEAD").success();
    assert!(judged(&project).is_empty());

    append(&project, "data/list.json", "\n");
    commit(&project);
    since("HEAD~1").success();
    assert_eq!(judged(&project), ["data/list.json"]);

    append(&project, "loose", "# edited\n");
    since("HEAD").success();
    assert_eq!(judged(&project), ["data/loose.json"]);
    // The recording that is left out may be the one whose test checks the field.
    assert!(!keys(&report(&project, "httpmut.out")).iter().any(|it| it.starts_with("shape-only")));
}

#[test]
fn incremental_reuses_only_what_no_changed_file_bears_on() {
    let project = shop::programs();
    project.write("pattern", "^.").script("lister", "grep -qf pattern data/list.json");
    let again = || project.drive(&format!("--incremental {PROGRAMS}")).success();
    let is_as_afresh = || {
        project.drive(&format!("--output fresh {PROGRAMS}")).success();
        assert_eq!(caught(&project, "httpmut.out"), caught(&project, "fresh"));
        assert_eq!(
            report(&project, "httpmut.out")["findings"],
            report(&project, "fresh")["findings"]
        );
    };
    project.drive(PROGRAMS).success();
    project.write("README", "unrelated");
    again().says("3 of 3 recordings");
    assert_eq!(report(&project, "httpmut.out")["probes"], 0);
    is_as_afresh();

    let before = caught(&project, "httpmut.out");
    project.write("strict", project.read("strict").replace(r#":\"Rex\""#, ""));
    again().says("2 of 3 recordings");
    assert_ne!(caught(&project, "httpmut.out"), before);
    is_as_afresh();

    project.write("pattern", "id");
    again().says("2 of 3 recordings");
    project.write("data/added.json", "[1]").write("data/list.json", r#"[{"id": 8}]"#);
    again().says("2 of 4 recordings");
    is_as_afresh();

    std::fs::remove_file(project.path("README")).unwrap();
    again().says("README is gone");
    project
        .drive(&format!("--incremental --seed 1 {PROGRAMS}"))
        .success()
        .says("seed have changed");
}

#[test]
fn a_pytest_module_bears_on_its_own_recordings_and_the_client_on_all() {
    let Some((project, pytest)) = shop::pytest().filter(|_| toolchain(["git"])) else { return };
    let run = |flags: &str| {
        project
            .drive(&format!("--fixtures data --operators EAS --schedule pooled {flags} {pytest}"))
            .success()
    };
    let has_finding =
        || keys(&report(&project, "httpmut.out")).iter().any(|it| it.contains("careful"));
    project.write(".gitignore", "__pycache__");
    commit(&project);
    run("--incremental").says("no earlier run");
    assert!(!has_finding());

    let weakened = project.read("test_pets.py").replace(r#"== ["Rex"]"#, r#"<= ["Rex"]"#);
    project.write("test_pets.py", weakened);
    run("--incremental").says("3 of 4 recordings");
    assert!(has_finding());

    // Once it is compiled, Python opens only the cached form.
    append(&project, "client.py", "# edited\n");
    project.shell(pytest.trim_start_matches("-- ")).success();
    run("--incremental").says("client.py changed");

    assert!(run("--since HEAD").stdout.contains("changed: 1 of 4"));
}
