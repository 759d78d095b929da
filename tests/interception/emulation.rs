//! In the emulated overlay, calls on files do what they do on a disk.

use crate::machine::{Machine, machines, refuse_uninterrupted_waits};
use crate::project::{Ran, toolchain};
use crate::protection::PYTHON;
use crate::scene::{CHECK, Scene, TRUE_VERDICTS, eventually};

const SEEDS: u32 = 6;

#[test]
fn random_calls_show_the_same_as_without_httpmut() {
    if !toolchain([PYTHON]) {
        return;
    }
    let kinds = [Machine::AsItIs, Machine::OrdinaryUser];
    for machine in machines().into_iter().filter(|machine| kinds.contains(machine)) {
        let scene = Scene::new();
        scene.write("operations.py", include_str!("operations.py"));
        let mut tops = Vec::from_iter((0..SEEDS).map(|seed| format!("{machine:?}{seed}")));
        for (seed, top) in tops.iter().enumerate() {
            for name in ["a/a", "a/b/c", "b/b", "b/c/a", "c"] {
                scene.elsewhere.write(&format!("{top}/{name}"), name);
            }
            // Once a link of the user's changes, the shim asks the keeper about every path.
            if seed % 2 == 0 {
                scene
                    .elsewhere
                    .shell(&format!("ln -s a/b {top}/link; ln -s ../a/c {top}/b/link"))
                    .success();
            }
        }
        scene.elsewhere.shell("mkdir large; cd large; touch $(seq 3000)").success();
        tops.push("large".into());
        for top in tops {
            let calls =
                format!("{PYTHON} -S operations.py {}", scene.elsewhere.path(&top).display());
            let emulated = ["shim", "seccomp"].map(|back_end| {
                let replay =
                    format!("replay {} --fixtures data --intercept {back_end}", scene.ids[0]);
                machine.drive(&scene, &format!("{replay} -- {calls}")).success().stdout
            });
            // This comes last, so it finds the files unchanged only if the overlay has protected them.
            let real = Ran::of(machine.program(&scene, "sh").args(["-c", &calls])).success().stdout;
            assert!(real.lines().count() > 100 || real == "3000 3000 False True\n", "{real}");
            for shown in emulated {
                let difference =
                    shown.lines().zip(real.lines()).find(|(shown, real)| shown != real);
                assert_eq!((difference, shown.len()), (None, real.len()), "{top}");
            }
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
fn a_file_of_the_tests_stays_when_another_program_makes_its_folder_on_disk() {
    let scene = Scene::with(
        r#"set -e; mkdir "$ELSEWHERE/cache"; echo kept > "$ELSEWHERE/cache/entry"; touch "$OUTSIDE/written"
        until test -e "$OUTSIDE/made"; do sleep 0.01; done; cat "$ELSEWHERE/cache/entry""#,
    );
    let replayed = std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("the tests write their file", || scene.outside.path("written").exists());
            scene.elsewhere.write("cache/other", "");
            scene.outside.write("made", "");
        });
        scene.replay("--intercept shim")
    });
    assert_eq!(replayed.success().stdout, "kept\n");
}

#[test]
fn a_shell_finds_its_commands_while_its_children_end() {
    // Each child's end signals the shell, whose handler doesn't restart a call.
    let busy = "for n in $(seq 300); do true & true & test -e data && echo > $n || exit 1; done";
    let scene = Scene::with(busy);
    scene.replay("--intercept shim").success();
}

#[test]
fn a_call_that_a_signal_interrupts_takes_effect_once_on_an_older_kernel() {
    if !toolchain(["cc"]) {
        return;
    }
    let hurried = r#"#include <fcntl.h>
        #include <signal.h>
        #include <stdio.h>
        #include <sys/stat.h>
        #include <unistd.h>
        #define MUST(call) if ((call) < 0) { perror(#call); failures++; }
        int failures;
        void nothing(int signal) {}
        int main() {
            signal(SIGALRM, nothing);
            ualarm(700, 700);
            for (int round = 0; round < 500; round++) {
                MUST(mkdir("new", 0700)) MUST(chdir("new"))
                MUST(close(open("a", O_CREAT | O_EXCL | O_WRONLY, 0600)))
                MUST(rename("a", "b")) MUST(unlink("b")) MUST(chdir("..")) MUST(rmdir("new"))
            }
            // The kernel drops an answer that comes at the very moment of a signal, and tells nobody.
            return failures > 5;
        }"#;
    let scene = Scene::with("./hurried");
    scene.write("hurried.c", hurried).shell("cc -w hurried.c -o hurried").success();
    let mut driver = scene.driver(&format!("replay {} --fixtures data -- ./test", scene.ids[0]));
    refuse_uninterrupted_waits(&mut driver);
    Ran::of(&mut driver).success();
}

#[test]
fn an_attempt_to_open_a_fixture_as_a_folder_is_no_read_that_the_shim_has_missed() {
    if !toolchain(["ruby"]) {
        return;
    }
    // Ruby's glob tries to open each file as a folder, and doesn't ask the C library first.
    let scene = Scene::with(&format!(r#"ruby --disable-gems -e 'Dir["data/*/*"]'; {CHECK}"#));
    let ran = scene.run("").success();
    assert!(!ran.stderr.contains("seccomp"), "{}", ran.stderr);
}
