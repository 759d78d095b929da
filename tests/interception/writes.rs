//! A test that changes its fixture sees the change, and the disk doesn't.

use crate::machine::{Machine, machines};
use crate::project::toolchain;
use crate::scene::{CHECK, LONGER, Scene, TRUE_VERDICTS, back_ends};

/// A script, and what it prints. `M` stands for the mutant.
const CHANGES: &[(&str, &str)] = &[
    ("printf new > $F; cat $F", "new"),
    ("printf + >> $F; cat $F", "M+"),
    ("truncate -s 2 $F; cat $F", "{\""),
    ("perl -e 'truncate $ARGV[0], 1' $F; cat $F", "{"),
    ("sed -i s/abcdef/x/ $F; cat $F", r#"{"on":false,"name":"x"}"#),
    ("printf new > draft; mv draft $F; cat $F; test ! -e draft", "new"),
    ("mv $F moved; test ! -e $F; cat moved; mv moved $F; cat $F", "MM"),
    ("rm $F; test ! -e $F; printf new > $F; cat $F", "new"),
    ("rm -r data; test ! -e $F; mkdir data; printf new > $F; cat $F", "new"),
    ("mv data elsewhere; cat elsewhere/a.json; rm -r elsewhere", "M"),
    ("ln $F second; rm second; cat $F", "M"),
    ("printf new > draft; ln -f draft $F; rm draft; cat $F", "new"),
    ("ln -s $F link; printf new > link; rm link; cat $F", "new"),
    ("exec 3< $F; printf new > /dev/fd/3; cat $F", "new"),
    ("chmod 600 $F; touch -d @7 $F; stat --printf '%a %Y' $F", "600 7"),
    ("set -C; (printf new > $F) 2> /dev/null || cat $F", "M"),
];

#[test]
fn a_test_sees_its_own_changes_and_the_fixture_stays() {
    let scene = Scene::new();
    for back_end in back_ends().filter(|_| toolchain(["perl"])) {
        for (script, prints) in CHANGES {
            scene.test(&format!("set -e; F=data/a.json; {script}"));
            let ran = scene.replay(&format!("--intercept {back_end}"));
            let seen = (ran.code, ran.stdout.replace(LONGER, "M"));
            assert_eq!(seen, (Some(0), prints.to_string()), "{back_end}: {script}\n{}", ran.stderr);
            scene.assert_unharmed();
        }
    }
}

#[test]
fn a_deleted_fixture_is_not_listed() {
    let scene = Scene::with("ls data; rm data/a.json; ls data");
    assert_eq!(scene.replay("--intercept shim").success().stdout, "a.json\n");
}

#[test]
fn a_link_that_names_a_fixture_is_protected_too() {
    let scene = Scene::with("rm data/link.json");
    scene.outside.write("b.json", "[1]");
    std::os::unix::fs::symlink(scene.outside.path("b.json"), scene.path("data/link.json")).unwrap();
    for back_end in back_ends() {
        scene.replay(&format!("--intercept {back_end}")).success();
        assert_eq!(scene.read("data/link.json"), "[1]", "{back_end}");
    }
}

#[test]
fn a_run_whose_test_destroys_its_fixture_gives_true_verdicts() {
    let destroy = "echo > data/a.json; echo > t$$; mv t$$ data/a.json; rm data/a.json";
    for back_end in back_ends() {
        let scene = Scene::with(&format!("{CHECK} || exit 1; {destroy}"));
        scene.run(&format!("--intercept {back_end}")).success();
        assert_eq!(scene.verdicts(), TRUE_VERDICTS, "{back_end}");
        scene.assert_unharmed();
    }
}

#[test]
fn a_program_that_the_shim_misses_can_do_no_harm_in_the_first_baseline() {
    let scene = Scene::with(&format!("{CHECK} || exit 1; env -i rm data/a.json"));
    scene.run("").success().says("through seccomp");
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
    scene.assert_unharmed();
}

/// A C program that makes its system calls without libc's wrappers, as Go's do.
const DIRECT_CALLS: &str = r#"
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>
static long direct(long number, long a, long b, long c, long d) {
#ifdef __x86_64__
    register long fourth asm("r10") = d;
    asm volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(fourth) : "rcx", "r11", "memory");
    return number;
#else
    register long x8 asm("x8") = number, x0 asm("x0") = a, x1 asm("x1") = b, x2 asm("x2") = c, x3 asm("x3") = d;
    asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#endif
}
int main(int count, char **words) {
    enum { OPENAT2 = 437, FCHMODAT2 = 452 };
    long how[3] = {0}, path = (long)words[2], file = -1;
    char text[99] = "";
    if (!strcmp(words[1], "fchmodat2")) direct(FCHMODAT2, AT_FDCWD, path, 0600, AT_SYMLINK_NOFOLLOW);
    if (!strcmp(words[1], "openat2")) file = direct(OPENAT2, AT_FDCWD, path, (long)how, sizeof how);
    if (!strcmp(words[1], "hide")) {
        prctl(PR_SET_DUMPABLE, 0);
        write(open(words[2], O_WRONLY), "harm", 4);
    }
    read(file < 0 ? open(words[2], O_RDONLY) : file, text, sizeof text - 1);
    return !!strstr(text, "false");
}"#;

/// A scene with that program, and with a second fixture where the tests are allowed to write.
fn with_direct_calls(test: &str) -> Scene {
    let scene = Scene::with(test);
    scene.write("calls.c", DIRECT_CALLS).shell("cc -w calls.c -o calls").success();
    scene.outside.write("b.json", "[1]");
    std::os::unix::fs::symlink(scene.outside.path("b.json"), scene.path("data/b.json")).unwrap();
    scene
}

#[test]
fn the_newer_call_for_changing_a_mode_does_not_reach_a_fixture() {
    if toolchain(["cc"]) {
        let scene = with_direct_calls(&format!(r#"./calls fchmodat2 "$OUTSIDE/b.json"; {CHECK}"#));
        let mode = || scene.outside.path("b.json").metadata().unwrap().permissions();
        let before = mode();
        scene.run("").success().says("through seccomp");
        assert_eq!((mode(), scene.verdicts()), (before, TRUE_VERDICTS.map(String::from)));
    }
}

#[test]
fn a_direct_openat2_makes_auto_leave_the_shim() {
    if toolchain(["cc"]) {
        let scene = with_direct_calls("./calls openat2 data/a.json");
        scene.run("").success().says("through seccomp");
        assert_eq!(scene.verdicts(), TRUE_VERDICTS);
    }
}

#[test]
fn a_process_whose_calls_cannot_be_read_is_refused_and_stops_the_run() {
    // Whoever made a user namespace may read every process in it, so the run has none here.
    if toolchain(["cc"]) && machines().contains(&Machine::WithoutNamespaces) {
        let scene = with_direct_calls(r#"./calls hide "$OUTSIDE/b.json""#);
        let run = format!("{} --intercept seccomp", crate::scene::RUN);
        Machine::WithoutNamespaces.drive(&scene, &run).exits(3).says("forbids reading its memory");
        assert_eq!(scene.outside.read("b.json"), "[1]");
    }
}
