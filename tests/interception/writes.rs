//! A test that changes its fixture sees the change, and the disk doesn't.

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
