//! A default limit stops a test that allocates without end. That every runtime still starts under
//! it is shown by the runs in `readers`.

use crate::project::toolchain;
use crate::scene::{CHECK, Scene, TRUE_VERDICTS};

/// Takes 3 GB and then passes, so that the machine would survive if the limit failed.
const ALLOCATE: &str = "perl -e 'push @all, 1 x 1e7 for 1..300; sleep 1'";

#[test]
fn a_test_that_allocates_under_a_mutant_is_stopped_and_the_run_goes_on() {
    if toolchain(["perl"]) {
        let scene = Scene::with(&format!("{CHECK} || {ALLOCATE}"));
        scene.run("--timeout 300").success();
        assert_eq!(scene.verdicts(), TRUE_VERDICTS);
        scene.assert_unharmed();
    }
}

#[test]
fn the_limit_grows_with_what_the_baseline_takes() {
    if toolchain(["perl"]) {
        let hold = |megabytes| format!("perl -e 'push @all, 1 x 1e6 for 1..{megabytes}; sleep 1'");
        let scene = Scene::with(&format!("if {CHECK}; then {}; else {}; fi", hold(150), hold(700)));
        scene.run("--timeout 300 --jobs 1").success();
        assert_eq!(scene.verdicts(), ["survived"; 2]);
    }
}
