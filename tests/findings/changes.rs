//! `--since`, `--incremental` and `--resume` after a change.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::project::{Project, installed, toolchain};
use crate::shop::{self, PROGRAMS, caught, keys, report};

pub fn commit(project: &Project) {
    let git = "git -c user.name=test -c user.email=test@example.test -c commit.gpgsign=false";
    project
        .shell(&format!("git init -q . && git add -A && {git} commit -q --allow-empty -m step"))
        .success();
}

/// The recordings that have mutants in a run.
pub fn judged(project: &Project, output: &str) -> Vec<String> {
    let rows = project.drive(&format!("report --output {output} --format jsonl")).success().rows();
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
    assert!(judged(&project, "httpmut.out").is_empty());

    append(&project, "data/list.json", "\n");
    commit(&project);
    since("HEAD~1").success();
    assert_eq!(judged(&project, "httpmut.out"), ["data/list.json"]);

    append(&project, "loose", "# edited\n");
    since("HEAD").success();
    assert_eq!(judged(&project, "httpmut.out"), ["data/loose.json"]);
    // The recording that is left out may be the one whose test checks the field.
    assert!(!keys(&report(&project, "httpmut.out")).iter().any(|it| it.starts_with("shape-only")));
}

#[test]
fn incremental_reuses_only_what_no_changed_file_affects() {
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
fn a_pytest_module_affects_its_own_recordings_and_the_client_all() {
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
    assert!(run("--since HEAD --output since").stdout.contains("changed: 1 of 4"));

    // Once it is compiled, Python opens only the cached form.
    append(&project, "client.py", "# edited\n");
    project.shell(pytest.trim_start_matches("-- ")).success();
    run("--incremental").says("client.py changed");
    assert!(run("--since HEAD").says("client.py changed").stdout.contains("changed: 4 of 4"));
}

/// Two recordings, each with a careless test that opens it first and a careful one. The careful test
/// of the dog gets its data from a cache, and so opens nothing.
fn pets_behind_a_cache() -> Option<(Project, String)> {
    let pytest = installed("pytest/bin/pytest");
    if !toolchain([pytest.as_path(), "git".as_ref()]) {
        return None;
    }
    let project = Project::new();
    let client = "import functools, json\n\
                  def name(pet): return json.load(open(f'data/{pet}.json'))['name']\n\
                  remembered = functools.lru_cache(None)(name)\n";
    project.write("pets.py", client);
    project
        .write("data/cat.json", r#"{"name": "Tib"}"#)
        .write("data/dog.json", r#"{"name": "Rex"}"#);
    write_test(&project, "1_smoke", "pets.name('cat'); pets.remembered('dog')");
    write_test(&project, "2_cat", "assert pets.name('cat') == 'Tib'");
    write_test(&project, "3_dog", "assert pets.remembered('dog') == 'Rex'");
    commit(&project);
    let flags = "--fixtures data --operators PVR --schedule solo --min-score 90";
    let command = format!("env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {} -q", pytest.display());
    Some((project, format!("{flags} -- {command}")))
}

fn write_test(project: &Project, name: &str, body: &str) {
    project.write(&format!("test_{name}.py"), format!("import pets\ndef test_it(): {body}\n"));
}

#[test]
fn since_fails_the_gate_when_a_test_is_deleted_emptied_or_weakened_behind_a_cache() {
    let Some((project, run)) = pets_behind_a_cache() else { return };
    let fails_for = |recordings: &[&str]| {
        project.drive(&format!("--since HEAD {run}")).exits(1).says("below --min-score 90");
        assert_eq!(judged(&project, "httpmut.out"), recordings);
        project.shell("git checkout -q .").success();
    };
    std::fs::remove_file(project.path("test_2_cat.py")).unwrap();
    fails_for(&["data/cat.json", "data/dog.json"]);
    write_test(&project, "2_cat", "pass");
    fails_for(&["data/cat.json"]);
    write_test(&project, "3_dog", "pets.remembered('dog')");
    fails_for(&["data/dog.json"]);
}

#[test]
fn incremental_notices_a_test_behind_a_cache_that_is_weakened_or_strengthened() {
    let Some((project, run)) = pets_behind_a_cache() else { return };
    let again = || project.drive(&format!("--incremental {run}"));
    again().success();
    write_test(&project, "3_dog", "pets.remembered('dog')");
    again().exits(1).says("1 of 2 recordings are reused");
    project.shell("git checkout -q .").success();
    again().success().says("1 of 2 recordings are reused");
}

#[test]
fn since_with_a_baseline_takes_the_recordings_that_share_a_field() {
    if !toolchain(["git"]) {
        return;
    }
    let project = shop::programs();
    let run = |flags: &str| project.drive(&format!("--operators PVR,OPR {flags} {PROGRAMS}"));
    run("").success();
    project.drive("accept --baseline accepted.json").success();
    commit(&project);
    project.write("strict", project.read("strict").replace(r#":\"Rex\""#, ""));
    run("--since HEAD --baseline accepted.json").exits(1).says("shape-only");
    assert_eq!(judged(&project, "httpmut.out"), ["data/loose.json", "data/strict.json"]);
}

#[test]
fn since_takes_everything_after_a_change_that_no_open_shows() {
    if !toolchain(["git"]) {
        return;
    }
    let project = shop::programs();
    for name in ["httpmut.toml", "requirements.txt", "src/client.py"] {
        commit(&project);
        project.write(name, "# new\n");
        let run = project.drive(&format!("--since HEAD --operators NPR {PROGRAMS}"));
        run.success().says(&format!("Everything is judged: {name} changed"));
    }
}

#[test]
fn no_gate_passes_when_something_changed_and_nothing_was_judged() {
    if !toolchain(["git"]) {
        return;
    }
    let project = shop::programs();
    project.write("accepted.json", r#"{"format": 1, "findings": []}"#);
    commit(&project);
    // The list has no number now, so it has no mutant.
    project.write("data/list.json", "[]");
    for gate in ["--min-score 0", "--baseline accepted.json"] {
        let run = project.drive(&format!("--since HEAD --operators NPR {gate} {PROGRAMS}"));
        run.exits(1).says("no fault was decided");
    }
}

#[test]
fn another_schedule_reuses_nothing_and_is_not_resumed_or_merged() {
    let project = shop::programs();
    let run = |flags: &str| project.drive(&format!("--operators NPR {flags} {PROGRAMS}"));
    run("--schedule pooled").success();
    run("--schedule solo --resume").exits(2).says("--schedule has changed");
    run("--schedule solo --incremental").success().says("reused: --schedule has changed");
    assert_ne!(report(&project, "httpmut.out")["probes"], 0);
    // A setting is the same as its flag.
    project.write("httpmut.toml", "schedule = 'solo'");
    run("--incremental --jobs 1").success().says("3 of 3 recordings");

    run("--shard 1/2 --output one").success();
    run("--shard 2/2 --output two --schedule pooled").success();
    project.drive("merge one two").exits(2).says("--schedule has changed");
}

/// Makes the folder what a run leaves that is killed just before its end.
fn unfinish(project: &Project) {
    let journal = project.read("httpmut.out/journal.jsonl");
    assert!(journal.contains("\"finished\"\n"));
    project.write("httpmut.out/journal.jsonl", journal.replace("\"finished\"\n", ""));
}

#[test]
fn resume_judges_again_what_a_changed_test_reads() {
    let project = shop::programs();
    let run = |flags: &str| project.drive(&format!("--operators PVR {flags} {PROGRAMS}")).success();
    run("");
    let before = caught(&project, "httpmut.out");
    unfinish(&project);
    project.write("strict", project.read("strict").replace(r#":\"Rex\""#, ""));
    run("--resume").says("2 of 3 recordings");
    run("--output fresh");
    assert_ne!(caught(&project, "fresh"), before);
    assert_eq!(caught(&project, "httpmut.out"), caught(&project, "fresh"));
}

#[test]
fn names_that_are_not_utf_8_are_stored_reported_and_reused() {
    let project = Project::new();
    let write =
        |name: &[u8], text| std::fs::write(project.root().join(OsStr::from_bytes(name)), text);
    project.script("test", "grep -q '\"id\": 7' data/*.json");
    std::fs::create_dir(project.path("data")).unwrap();
    write(b"data/caf\xE9.json", r#"{"id": 7}"#).unwrap();
    write(b"data/\xFF.txt", "not a recording").unwrap();
    let run = || project.drive("--incremental --fixtures data --operators NPR --test-exe ./test");
    run().success().says("skipped data/\u{FFFD}.txt");
    let report = report(&project, "httpmut.out");
    assert_eq!(report["score"], 100.0);
    assert_eq!(report["skipped"][0]["file"], "data/\u{FFFD}.txt");
    for format in "jsonl html markdown github sarif junit stryker csv contract".split(' ') {
        project.drive(&format!("report --format {format}")).success();
    }
    run().success().says("1 of 1 recordings");
}
