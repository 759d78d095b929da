//! What `doctor` tells before a run.

use crate::verdicts::project;

#[test]
fn doctor_names_the_back_end_the_readers_and_what_is_left_out_and_writes_nothing() {
    let project = project();
    project.script("first", "cat data/a.json").script("second", "cat data/a.json data/b.json");
    project.write("data/torn.json", "{\"n\": ");
    let said = project.drive("doctor --fixtures data --test-exe first second").success().stdout;
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    for fact in [
        "Back end the shim",
        "Tests 2, passing",
        "Forking no",
        "Read data/a.json by first by second Read data/b.json by second Not read data/c.json",
        "Skipped data/torn.json:",
        "Expected ",
    ] {
        assert!(said.contains(fact), "no {fact:?} in: {said}");
    }
    assert!(!project.path("httpmut.out").exists());
}

#[test]
fn doctor_shows_a_switch_of_back_end_and_that_a_slow_start_is_forked() {
    let project = project();
    project
        .script("bare", "env -i cat data/a.json")
        .script("slow", "sleep 0.05; read -r line <data/a.json; true");
    let doctor = |test| {
        project
            .drive(&format!("doctor --schedule pooled --fixtures data --test-exe {test}"))
            .success()
            .stdout
    };
    assert!(doctor("bare").contains("Back end   seccomp"));
    let said = doctor("slow");
    assert!(said.contains("Forking    yes"), "{said}");
}

#[test]
fn doctor_fails_as_a_run_would() {
    project().drive("doctor --fixtures data -- false").exits(3).says("fail unmutated");
}
