//! Full disks, read-only checkouts, and machines that refuse a back end.

use crate::machine::Machine;
use crate::project::{Ran, toolchain};
use crate::scene::{CHECK, LONGER, RUN, Scene, TRUE_VERDICTS, has_namespaces};

fn can_mount() -> bool {
    toolchain(["ip", "mount"]) && has_namespaces()
}

#[test]
fn a_read_only_checkout_needs_only_another_output_folder() {
    if !can_mount() {
        return;
    }
    let scene = Scene::with(CHECK);
    let freeze = "mount --bind . .; mount -o remount,bind,ro $PWD; cd $PWD";
    scene.in_namespaces(&format!("{freeze}; $DRIVE {RUN}")).exits(2).says("--output");
    scene.in_namespaces(&format!("{freeze}; $DRIVE {RUN} --output $OUTSIDE/out")).success();
    assert_eq!(scene.verdicts_in(scene.outside.path("out").to_str().unwrap()), TRUE_VERDICTS);
    scene.assert_unharmed();
}

#[test]
fn a_full_disk_is_named() {
    if !can_mount() {
        return;
    }
    let scene = Scene::with(CHECK);
    std::fs::create_dir(scene.path("httpmut.out")).unwrap();
    let fill = |folder| {
        format!("mount -t tmpfs -o size=4k full {folder}; head -c 4k /dev/zero > {folder}/all")
    };
    for full in [
        format!("{}; {}", fill("/dev/shm"), fill("$TMPDIR")),
        "mount -t tmpfs -o size=4k full httpmut.out".into(),
    ] {
        scene.in_namespaces(&format!("{full}; $DRIVE {RUN}")).exits(2).says("No space left");
        scene.assert_unharmed();
    }
}

#[test]
fn a_disk_that_fills_during_a_probe_kills_nothing() {
    if !can_mount() {
        return;
    }
    // Under the longer mutant it fills the disk, and then fails only because it can't append.
    let fill = "cat /dev/zero > $HTTPMUT_SLOT/all; echo >> data/b.json";
    let scene = Scene::with(&format!("{CHECK} || {{ {fill}; }}"));
    scene.write("data/b.json", "[1]");
    let small = "mount -t tmpfs -o size=8m small /dev/shm; export TMPDIR=/dev/shm";
    scene.in_namespaces(&format!("{small}; $DRIVE {RUN} --jobs 1 || true"));
    assert_eq!(scene.verdicts(), ["error", "survived"]);
    scene.assert_unharmed();
}

#[test]
fn the_shim_loads_from_a_noexec_folder_or_one_with_a_space() {
    if !can_mount() {
        return;
    }
    let scene = Scene::with("cat data/a.json");
    let replay =
        format!("$DRIVE replay {} --fixtures data --intercept shim -- ./test", scene.ids[0]);
    for setup in [
        "mount -t tmpfs -o noexec,size=1g noexec /dev/shm; export TMPDIR=/dev/shm",
        "mount -t tmpfs -o size=4m small /dev/shm; export TMPDIR='/dev/shm/a b'; mkdir \"$TMPDIR\"",
    ] {
        assert_eq!(scene.in_namespaces(&format!("{setup}; {replay}")).success().stdout, LONGER);
    }
}

#[test]
fn a_users_own_preloaded_library_is_kept() {
    let scene = Scene::with("grep -q libm.so /proc/self/maps && cat data/a.json");
    let replay = format!("replay {} --fixtures data --intercept shim -- ./test", scene.ids[0]);
    assert_eq!(
        Ran::of(scene.driver(&replay).env("LD_PRELOAD", "libm.so.6")).success().stdout,
        LONGER
    );
}

#[test]
fn where_seccomp_is_refused_auto_uses_an_overlay() {
    if !toolchain(["cc"]) || !has_namespaces() {
        return;
    }
    let scene = Scene::new();
    scene.write("test.c", "#include <stdio.h>\nint main() { char on = 't'; fscanf(fopen(\"data/a.json\", \"r\"), \" {\\\"on\\\":%c\", &on); return on != 't'; }");
    scene.shell("cc -static test.c -o test").success();
    let inside = |flags| Machine::WithoutSeccomp.drive(&scene, &format!("{RUN} {flags}"));
    inside("--intercept seccomp").exits(2).says("seccomp notification is refused");
    inside("").success().says("statically linked").says("through an overlay");
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
}

#[test]
fn a_containers_own_overlay_can_hold_the_project_and_the_scratch_folders() {
    if !can_mount() {
        return;
    }
    let change = r#"rm notes/old; mv notes moved; cp /bin/sh "$TMPDIR"; cd moved; "$TMPDIR/sh" -c 'echo > new'"#;
    let listed = r#"test "$(echo * ../n*)" = "kept new ../n*"; cd .."#;
    let scene = Scene::with(&format!("set -e; {change}; {listed}; {CHECK}"));
    scene.write("notes/old", "").write("notes/kept", "");
    // As in default Docker: an overlay for all files, little shared memory, and no namespaces.
    let container = r#"cd $ELSEWHERE; mkdir root store image; cp -a $OLDPWD image/project
         mount -t tmpfs none store; mkdir store/upper store/work
        mount -t overlay -o userxattr,lowerdir=image,upperdir=store/upper,workdir=store/work none root
        mkdir root/tmp; export TMPDIR=$PWD/root/tmp; mount -t tmpfs -o noexec,size=64m none /dev/shm
        echo 0 | tee /proc/sys/user/max_mnt_namespaces > /proc/sys/user/max_user_namespaces"#;
    let run = format!("$DRIVE {RUN} --output $OUTSIDE/out");
    scene
        .in_namespaces(&format!("{container}; cd root/project; {run}; test -e notes/old"))
        .success();
    assert_eq!(scene.verdicts_in(scene.outside.path("out").to_str().unwrap()), TRUE_VERDICTS);
}
