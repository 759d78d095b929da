//! A build's copy of a fixture is served the mutant, and doesn't keep it.

use crate::machine::machines;
use crate::project::toolchain;
use crate::scene::{ORIGINAL, Scene, TRUE_VERDICTS};

const COPY: &str = "target/test-classes/a.json";

#[test]
fn a_copy_is_served_whether_or_not_the_build_renews_it() {
    for renew in
        ["true", "cp data/a.json $C", "rm -r target; mkdir -p ${C%/*}; cp -p data/a.json $C"]
    {
        let scene = Scene::with(&format!("set -e; C={COPY}; {renew}; ! grep -q false $C"));
        scene.write(COPY, ORIGINAL);
        scene.run("--jobs 1").success();
        assert_eq!(scene.verdicts(), TRUE_VERDICTS, "{renew}");
        assert_eq!(scene.read(COPY), ORIGINAL, "{renew}");
        scene.assert_unharmed();
    }
}

#[test]
fn a_copy_that_the_baseline_makes_under_another_name_keeps_no_mutant() {
    let scene = Scene::with("cp data/a.json work.tmp; ! grep -q false work.tmp");
    scene.run("--jobs 1").success();
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
    assert!(!scene.path("work.tmp").exists());
}

#[test]
fn probes_start_from_the_baselines_build_and_its_copy_is_served() {
    if !toolchain(["make"]) {
        return;
    }
    for machine in machines() {
        let scene = Scene::new();
        let copy = "target/a.json: data/a.json target/compiled\n\tcp $< $@";
        let compile = "target/compiled:\n\tmkdir target; echo >> $$OUTSIDE/builds; touch $@";
        let check = "check: target/a.json\n\t! grep -q false $<";
        scene.write("Makefile", [check, copy, compile].join("\n"));
        machine.drive(&scene, "run --fixtures data --mutants ids -- make").success();
        assert_eq!(scene.verdicts(), TRUE_VERDICTS, "{machine:?}");
        assert_eq!(scene.outside.read("builds").lines().count(), 1, "{machine:?}");
        assert!(!scene.path("target").exists());
    }
}

#[test]
fn another_tests_equal_file_is_not_taken_for_a_copy() {
    let scene = Scene::with("cat data/a.json; ! grep -q false other/a.json");
    scene.write("other/a.json", ORIGINAL);
    scene.run("").success();
    assert_eq!(scene.verdicts(), ["survived"; 2]);
}
