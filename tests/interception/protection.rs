//! Nothing that a test does reaches the user's files, or a later probe.

use std::fs;
use std::os::unix::net::UnixListener;
use std::process::Stdio;

use crate::machine::{Machine, machines, refuse};
use crate::project::{Ran, toolchain};
use crate::scene::{CHECK, FIXTURE, ORIGINAL, RUN, Scene, TRUE_VERDICTS, back_ends, eventually};

/// Debian's own, which every user can run.
pub const PYTHON: &str = "/usr/bin/python3";

/// Each machine with each back end that works on it.
fn setups() -> Vec<(Machine, &'static str)> {
    let all = machines().into_iter().flat_map(|machine| back_ends().map(move |end| (machine, end)));
    all.filter(|(machine, back_end)| machine.allows(back_end)).collect()
}

/// A scene with the same few files in the working folder, in a home folder, in a neighbour that a link
/// leads to as well, and in the folder for temporary files.
fn vandalised_scene() -> Scene {
    let scene = Scene::new();
    let others = ["home", "neighbour", "tmp/mine"].map(|name| scene.elsewhere.path(name));
    for top in others.iter().map(|top| top.to_str().unwrap()).chain(["."]) {
        for name in ["one", "two", "tree/leaf", "tree/deep/leaf"] {
            scene.write(&format!("{top}/{name}"), name);
        }
        scene
            .shell(&format!("cd {top}; mkdir empty; ln -s tree/leaf link; chmod 444 two"))
            .success();
    }
    std::os::unix::fs::symlink(&others[1], scene.path("linked")).unwrap();
    scene.write("vandal.py", include_str!("vandal.py"));
    scene.outside.write("expected", describe(&scene, "data"));
    scene
}

fn describe(scene: &Scene, skipped: &str) -> String {
    let mut command = scene.start(PYTHON);
    Ran::of(command.args(["-S", "vandal.py", "describe", skipped])).success().stdout
}

#[test]
fn random_file_operations_reach_neither_the_users_files_nor_a_later_probe() {
    if !toolchain([PYTHON]) {
        return;
    }
    for (seed, (machine, back_end)) in setups().into_iter().enumerate() {
        let (scene, context) = (vandalised_scene(), format!("{machine:?} {back_end} seed {seed}"));
        let before = describe(&scene, "");
        let output = scene.outside.path("out").display().to_string();
        let run = format!(
            "--fixtures data --intercept {back_end} --schedule pooled --timeout 300 --jobs 2 \
             --output {output} -- {PYTHON} -S vandal.py"
        );
        let mut driver = machine.driver(&scene, &run);
        driver.env("SEED", seed.to_string()).env("HOME", scene.elsewhere.path("home"));
        let ran = Ran::of(&mut driver);
        assert_eq!(describe(&scene, ""), before, "{context}");
        let leftovers = fs::read_to_string(scene.outside.path("leftovers"));
        assert_eq!(leftovers.unwrap_or_default(), "", "{context}");
        assert_eq!(ran.code, Some(0), "{context}: {ran:?}");
        assert_eq!(scene.verdicts_in(&output), TRUE_VERDICTS, "{context}: {ran:?}");
        assert_eq!(scene.outside.path("forks").exists(), back_end == "shim", "{context}");
        assert!(scene.outside.read("done").lines().count() > 50, "{context}");

        driver.env("STALL", "1").stdout(Stdio::null()).stderr(Stdio::null());
        let mut stalled = driver.spawn().unwrap();
        eventually("a probe has done its damage", || scene.outside.path("stalled").exists());
        stalled.kill().unwrap();
        stalled.wait().unwrap();
        eventually("every process ends", || scene.processes().is_empty());
        assert_eq!(describe(&scene, ""), before, "{context}, killed");
        assert_eq!(fs::read_dir(scene.elsewhere.path("tmp")).unwrap().count(), 1, "{context}");
    }
}

#[test]
fn a_mutant_that_empties_the_home_and_temporary_folders_harms_neither_them_nor_the_run() {
    // A cleared environment drops the shim, as a static program would.
    let destroy = r#"env -i rm -rf "$ELSEWHERE/home" "$TMPDIR"/* "$ROOT/mine"; test ! -e mine"#;
    for (machine, back_end) in setups() {
        let scene = Scene::with(&format!("{CHECK} || {{ {destroy} && exit 1; }}"));
        scene.write("mine", "mine");
        scene.elsewhere.write("home/.cache/notes", "mine").write("tmp/draft", "mine");
        machine.drive(&scene, &format!("{RUN} --jobs 1 --intercept {back_end}")).success();
        assert_eq!(scene.verdicts(), TRUE_VERDICTS, "{machine:?} {back_end}");
        let left = ["home/.cache/notes", "tmp/draft"].map(|name| scene.elsewhere.read(name));
        assert_eq!((scene.read("mine"), left), ("mine".into(), ["mine", "mine"].map(String::from)));
    }
}

#[test]
fn a_mutant_cannot_end_one_of_the_users_processes() {
    // SAFETY: with this flag, the call only gives Landlock's version.
    if unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, 1_usize) } < 6 {
        return crate::project::skip("this kernel's Landlock can't restrict signals");
    }
    let mut bystander = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    let scene = Scene::with(&format!("{CHECK} || {{ kill -KILL {}; exit 1; }}", bystander.id()));
    scene.run("").success();
    let ending = bystander.try_wait().unwrap();
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
    assert_eq!((ending, scene.verdicts()), (None, TRUE_VERDICTS.map(String::from)));
}

#[test]
fn no_probe_finds_a_cache_or_a_folder_that_an_earlier_run_left() {
    // The failing probe leaves `lock`, and every run leaves `cache`.
    let test = "set -e; mkdir lock; [ -e cache ] || cat data/a.json > cache
        if grep -q false cache; then exit 1; fi; rmdir lock";
    for (machine, back_end) in setups() {
        let scene = Scene::with(test);
        machine.drive(&scene, &format!("{RUN} --jobs 1 --intercept {back_end}")).success();
        assert_eq!(scene.verdicts(), TRUE_VERDICTS, "{machine:?} {back_end}");
        assert!(!scene.path("lock").exists() && !scene.path("cache").exists());
    }
}

#[test]
fn doctor_discovery_and_replay_change_nothing_even_by_an_absolute_path() {
    let test = format!(
        r#"set -e; rm -r "$ROOT/notes"; test ! -e notes; echo > "$ROOT/new"; test -e new
        cat tape.http; {CHECK}"#
    );
    for machine in machines() {
        let scene = Scene::with(&test);
        scene.write("notes/mine.md", "mine").write("tape.http", "HTTP/1.1 200 OK\r\n\r\n[1]");
        let replay = format!("replay {} --fixtures data", scene.ids[1]);
        for command in ["doctor", "run --fixtures data --mutants ids", &replay] {
            machine.drive(&scene, &format!("{command} --test-exe ./test")).success();
            assert_eq!(scene.read("notes/mine.md"), "mine", "{machine:?} {command}");
            assert!(!scene.path("new").exists(), "{machine:?} {command}");
        }
        assert_eq!(scene.verdicts(), TRUE_VERDICTS, "{machine:?}");
    }
}

#[test]
fn with_neither_namespaces_nor_seccomp_the_run_stops_before_any_test() {
    if !machines().contains(&Machine::WithoutNamespaces) {
        return;
    }
    let scene = Scene::with(CHECK);
    for flags in ["", "--intercept shim"] {
        let mut driver = Machine::WithoutNamespaces.driver(&scene, &format!("{RUN} {flags}"));
        refuse(&mut driver, libc::SYS_seccomp);
        Ran::of(&mut driver).exits(2).says("your files can't be protected here");
        assert!(!scene.outside.path("stages").exists());
    }
}

#[test]
fn tests_that_mount_run_in_the_kernels_overlay() {
    if toolchain(["mount"]) && crate::scene::has_namespaces() {
        let mount = "unshare -rm sh -c 'mount -t tmpfs none $TMPDIR && rm $ELSEWHERE/mine'";
        let scene = Scene::with(&format!("{mount} && {CHECK}"));
        scene.elsewhere.write("mine", "mine");
        scene.run("").success();
        assert_eq!(scene.verdicts(), TRUE_VERDICTS);
        assert_eq!(scene.elsewhere.read("mine"), "mine");
    }
}

#[test]
fn the_user_can_save_files_during_a_run() {
    let wait = r#"touch "$OUTSIDE/started"; until [ -e "$OUTSIDE/go" ]; do sleep 0.02; done"#;
    for (machine, back_end) in setups() {
        let scene = Scene::with(&format!("{wait}; echo test >> notes; {CHECK}"));
        scene.write("notes", "old");
        let mut driver = machine.driver(&scene, &format!("{RUN} --intercept {back_end}"));
        // The tests would fail with this, so they must go on reading the fixture as it was.
        let edited = ORIGINAL.replace("true", "false");
        std::thread::scope(|threads| {
            let run = threads.spawn(|| Ran::of(&mut driver));
            eventually("the baseline starts", || scene.outside.path("started").exists());
            scene.write("draft", &edited).write("notes", "new").write("added", "added");
            fs::rename(scene.path("draft"), scene.path(FIXTURE)).unwrap();
            scene.outside.write("go", "");
            run.join().unwrap().success();
        });
        assert_eq!(scene.verdicts(), TRUE_VERDICTS, "{machine:?} {back_end}");
        assert_eq!(
            [FIXTURE, "notes", "added"].map(|name| scene.read(name)),
            [&edited, "new", "added"]
        );
    }
}

#[test]
fn a_fixture_outside_the_folder_is_still_served_after_it_is_replaced() {
    // The test stands in for an editor, and gets past the shim as an editor would.
    let save = r#"cd "$OUTSIDE"; env -i cp a.json draft$$; env -i mv draft$$ a.json; cd "$OLDPWD""#;
    let scene = Scene::with(&format!("{save}; {CHECK}").replace("data/", "$OUTSIDE/"));
    fs::rename(scene.path(FIXTURE), scene.outside.path("a.json")).unwrap();
    std::os::unix::fs::symlink(scene.outside.path("a.json"), scene.path(FIXTURE)).unwrap();
    scene.run("--intercept shim --jobs 1").success();
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
}

#[test]
fn no_two_mutants_have_the_same_modification_second() {
    let scene =
        Scene::with(r#"echo $(stat -c %Y data/a.json) $(cat data/a.json) >> "$OUTSIDE/seen""#);
    for back_end in back_ends() {
        let run = format!("--fixtures data --schedule solo --intercept {back_end} -- ./test");
        Ran::of(&mut scene.driver(&run)).success();
    }
    let seen = fs::read(scene.outside.path("seen")).unwrap();
    let seen = String::from_utf8_lossy(&seen);
    let mut bodies_by_time = std::collections::HashMap::new();
    for (time, body) in seen.lines().filter_map(|line| line.split_once(' ')) {
        assert_eq!(*bodies_by_time.entry(time).or_insert(body), body, "at {time}");
    }
    assert!(bodies_by_time.len() > 10, "{seen}");
}

#[test]
fn tests_reach_the_folders_neighbours_and_a_socket_inside_it() {
    if !toolchain(["perl"]) {
        return;
    }
    for machine in machines() {
        let scene = Scene::new();
        let neighbour = scene.elsewhere.root().file_name().unwrap().display().to_string();
        let service = UnixListener::bind(scene.path("service")).unwrap();
        std::thread::spawn(move || service.incoming().for_each(drop));
        let connect = "perl -MIO::Socket -e 'IO::Socket::UNIX->new(q(service)) or die $!'";
        scene.test(&format!("set -e; test -d ../{neighbour}/tmp; {connect}; {CHECK}"));
        machine.drive(&scene, RUN).success();
        assert_eq!(scene.verdicts(), TRUE_VERDICTS, "{machine:?}");
    }
}

#[test]
fn tests_can_rename_one_of_the_users_folders() {
    if !toolchain(["perl"]) {
        return;
    }
    // An ordinary user's kernel overlay gives `EXDEV`, as between file systems.
    for machine in machines().into_iter().filter(|&machine| machine != Machine::WithoutSeccomp) {
        let scene = Scene::with(&format!("perl -e 'rename q(old), q(new) or die $!' && {CHECK}"));
        scene.write("old/file", "mine");
        machine.drive(&scene, RUN).success();
        assert_eq!(scene.verdicts(), TRUE_VERDICTS, "{machine:?}");
        assert_eq!(scene.read("old/file"), "mine");
    }
}

#[test]
fn a_scratch_folder_without_extended_attributes_is_no_obstacle() {
    if !toolchain(["ip", "mount"]) || !crate::scene::has_namespaces() {
        return;
    }
    let scene = Scene::with(&format!("set -e; rm -r build; mkdir build; {CHECK}"));
    scene.write("build/old", "");
    // A ramfs has no extended attributes, like a tmpfs before Linux 6.6.
    scene
        .in_namespaces(&format!(
            "mount -t ramfs none $TMPDIR; mount -t ramfs none /dev/shm; $DRIVE {RUN}"
        ))
        .success();
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
    assert!(scene.path("build/old").exists());
}

#[test]
fn tests_run_at_the_folders_own_path_and_nothing_of_it_is_copied() {
    // No scratch folder has room for this file, which takes none itself.
    if !toolchain(["ip", "mount"]) || !crate::scene::has_namespaces() {
        return;
    }
    let scene = Scene::with(&format!(
        r#"set -e; test "$(pwd -P)" = "$ROOT"; test -s vendor/large; {CHECK}"#
    ));
    scene.write("vendor/large", "").shell("truncate -s 1G vendor/large").success();
    let small = "mount -t tmpfs -o size=16m none $TMPDIR; mount -t tmpfs -o size=16m none /dev/shm";
    let refuse =
        "echo 0 | tee /proc/sys/user/max_mnt_namespaces > /proc/sys/user/max_user_namespaces";
    scene.in_namespaces(&format!("{small}; {refuse}; ROOT=$PWD $DRIVE {RUN}")).success();
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
}
