//! Tests that write files or bind a fixed port run side by side.

use std::fs;
use std::net::TcpListener;

use crate::project::toolchain;
use crate::scene::{CHECK, FIXTURE, LONGER, RUN, Scene, TRUE_VERDICTS, has_namespaces};

/// Fails if another execution works in the same folder meanwhile.
const EXCLUSIVE: &str = "mkdir lock || exit 1; sleep 0.2; rmdir lock; touch litter";

#[test]
fn files_and_ports_are_private_in_a_sandbox() {
    if !toolchain(["perl"]) || !has_namespaces() {
        return;
    }
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let listen = format!(
        "perl -MIO::Socket -e 'IO::Socket::INET->new(LocalAddr => q({address}), Listen => 1) or die'"
    );
    for back_end in ["shim", "seccomp"] {
        let scene =
            Scene::with(&format!("set -e; test ! -e litter; {listen}; {EXCLUSIVE}; {CHECK}"));
        scene.run(&format!("--sandbox --jobs 2 --intercept {back_end}")).success();
        assert_eq!(scene.verdicts(), TRUE_VERDICTS);
        assert!(!scene.path("litter").exists());
        scene.assert_unharmed();
    }
}

#[test]
fn tests_that_need_a_local_service_keep_the_machines_loopback() {
    if !toolchain(["perl"]) || !has_namespaces() {
        return;
    }
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = service.local_addr().unwrap();
    std::thread::spawn(move || service.incoming().for_each(drop));
    let connect = format!("perl -MIO::Socket -e 'IO::Socket::INET->new(q({address})) or die'");
    let scene = Scene::with(&format!("{connect} && touch litter && {CHECK}"));
    assert!(!scene.run("").success().stderr.contains("local service"));
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
    scene.run("--sandbox").success().says("local service");
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
    assert!(!scene.path("litter").exists());
}

#[test]
fn where_namespaces_are_refused_each_job_still_has_its_own_files() {
    if !toolchain(["ip"]) || !has_namespaces() {
        return;
    }
    let scene = Scene::with(&format!("{EXCLUSIVE}; {CHECK}"));
    // The limit belongs to the user namespace that was just made.
    let refuse = "echo 0 > /proc/sys/user/max_mnt_namespaces";
    scene.in_namespaces(&format!("{refuse}; $DRIVE {RUN} --sandbox --jobs 2")).success();
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
    assert!(!scene.path("litter").exists());
    scene.assert_unharmed();
    let overlay = scene.in_namespaces(&format!("{refuse}; $DRIVE {RUN} --intercept overlay"));
    overlay.exits(2).says("namespaces are refused");
}

#[test]
fn tests_that_collide_on_a_port_get_a_private_loopback_unasked() {
    if !toolchain(["perl"]) || !has_namespaces() {
        return;
    }
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let listen = format!("$held = IO::Socket::INET->new(LocalAddr => q({address}), Listen => 1)");
    let hold = format!("perl -MIO::Socket -e '{listen} or die; sleep 1'");
    let scene = Scene::with(&format!("{hold} && {CHECK}"));
    scene.run("--jobs 2").success().says("private loopback");
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
}

#[test]
fn a_kept_workspace_has_the_mutant_and_what_the_test_wrote() {
    let scene = Scene::with("cat data/a.json > seen; exit 4");
    let said = scene.replay("--keep").exits(4).stderr;
    let kept = std::path::Path::new(said.trim().split_once(" is kept in ").unwrap().1);
    for name in [FIXTURE, "seen"] {
        assert_eq!(fs::read_to_string(kept.join(name)).unwrap(), LONGER);
    }
    assert!(!scene.path("seen").exists());
}
