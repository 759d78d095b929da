//! A build's copy of a fixture is served the mutant, and doesn't keep it.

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
    assert_eq!(scene.read("work.tmp"), ORIGINAL);
}

#[test]
fn another_tests_equal_file_is_not_taken_for_a_copy() {
    let scene = Scene::with("cat data/a.json; ! grep -q false other/a.json");
    scene.write("other/a.json", ORIGINAL);
    scene.run("").success();
    assert_eq!(scene.verdicts(), ["survived"; 2]);
}
