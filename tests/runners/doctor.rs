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

#[test]
fn doctor_refuses_the_gates_that_a_run_would() {
    let doctor =
        |flags| project().drive(&format!("doctor --fixtures data {flags} -- cat data/a.json"));
    doctor("--baseline absent.json").exits(2).says("absent.json");
    doctor("--shard 1/2 --min-score 50").exits(2).says("under [merge]");
}

#[test]
fn doctor_takes_the_settings_of_a_run_unless_it_has_its_own() {
    let project = project();
    let settings = "operators = ['NPR', 'NPS', 'OPR']\n\
                    [run]\nfixtures = ['data']\ncommand = 'cat data/a.json'\noperators = ['NPR']\n";
    let doctor = |settings: &str| project.write("httpmut.toml", settings).drive("doctor").success();
    let said = doctor(settings).stdout;
    assert!(said.contains("Mutants    2,") && said.contains("Not read   data/b.json"), "{said}");
    let said = doctor(&format!("{settings}[doctor]\noperators = ['NPR', 'NPS']")).stdout;
    assert!(said.contains("Mutants    4,"), "{said}");
}
