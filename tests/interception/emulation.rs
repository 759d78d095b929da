//! In the emulated overlay, calls on files do what they do on a disk.

use crate::machine::{Machine, machines};
use crate::project::{Ran, toolchain};
use crate::protection::PYTHON;
use crate::scene::{CHECK, Scene, TRUE_VERDICTS};

const SEEDS: u32 = 25;

#[test]
fn random_calls_show_the_same_as_without_httpmut() {
    if !toolchain([PYTHON]) {
        return;
    }
    let kinds = [Machine::AsItIs, Machine::OrdinaryUser];
    for machine in machines().into_iter().filter(|machine| kinds.contains(machine)) {
        let scene = Scene::new();
        scene.write("operations.py", include_str!("operations.py"));
        for seed in 0..SEEDS {
            for name in ["a/a", "a/b/c", "b/b", "b/c/a", "c"] {
                scene.elsewhere.write(&format!("files/{seed}/{name}"), name);
            }
            std::os::unix::fs::symlink("a/b", scene.elsewhere.path(&format!("files/{seed}/link")))
                .unwrap();
        }
        scene.elsewhere.shell("mkdir files/large; cd files/large; touch $(seq 3000)").success();
        let calls =
            format!("{PYTHON} -S operations.py {}", scene.elsewhere.path("files").display());
        let emulated = ["shim", "seccomp"].map(|back_end| {
            let replay = format!("replay {} --fixtures data --intercept {back_end}", scene.ids[0]);
            machine.drive(&scene, &format!("{replay} -- {calls}")).success().stdout
        });
        // This comes last, so it finds the files unchanged only if the overlay has protected them.
        let mut plain = machine.program(&scene, "sh");
        let real = Ran::of(plain.args(["-c", &calls])).success().stdout;
        assert!(real.lines().count() > 3000, "{real}");
        for shown in emulated {
            let difference = shown.lines().zip(real.lines()).find(|(shown, real)| shown != real);
            assert_eq!((difference, shown.len()), (None, real.len()), "{machine:?}");
        }
        scene.elsewhere.shell("chmod -R u+rwx .").success();
    }
}

#[test]
fn a_program_that_the_tests_build_runs_and_sees_its_own_path() {
    if !toolchain(["cc"]) {
        return;
    }
    let show = r#"#include <stdio.h>
        #include <unistd.h>
        int main() { char own[999] = ""; readlink("/proc/self/exe", own, 998); puts(own); }"#;
    let build = r#"mkdir "$TMPDIR/new"; cd "$TMPDIR/new"; cc -w -static "$OLDPWD/show.c" -o show"#;
    let scene = Scene::with(&format!(
        r#"set -e; ({build}; test "$(./show)" = "$TMPDIR/new/show"); {CHECK}"#
    ));
    scene.write("show.c", show);
    scene.run("").success();
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
    scene.assert_unharmed();
}

#[test]
fn a_shell_finds_its_commands_while_its_children_end() {
    // Each child's end signals the shell, whose handler doesn't restart a call.
    let busy = "for n in $(seq 300); do true & true & test -e data && echo > $n || exit 1; done";
    let scene = Scene::with(busy);
    scene.replay("--intercept shim").success();
}
