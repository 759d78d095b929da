//! The network guard, tried only against an address of a network namespace made here.

use crate::project::{checkout, toolchain};
use crate::scene::{BACK_ENDS, CHECK, RUN, Scene, has_namespaces};

/// Runs the driver beside `peer.py`, which prints what reached it.
fn beside_peer(scene: &Scene, arguments: &str) -> crate::project::Ran {
    let peer = checkout().join("tests/interception/peer.py");
    scene.write("resolv.conf", "nameserver 192.0.2.1\noptions timeout:1 attempts:1\n");
    scene.in_namespaces(&format!(
        "ip address add 192.0.2.1/32 dev lo; mount --bind resolv.conf /etc/resolv.conf
        export PEER='{}'; python3 \"$PEER\" listen $DRIVE {arguments}",
        peer.display()
    ))
}

fn can_try() -> bool {
    toolchain(["ip", "mount", "python3"]) && has_namespaces()
}

#[test]
fn only_loopback_is_reached_unless_the_network_is_allowed() {
    if !can_try() {
        return;
    }
    let scene = Scene::with("python3 \"$PEER\" call");
    let replay = format!("replay {} --fixtures data --test-exe ./test", scene.ids[0]);
    for back_end in BACK_ENDS {
        let guarded = beside_peer(&scene, &format!("{replay} --intercept {back_end}")).success();
        assert_eq!(
            guarded.stdout, "worked: loopback unix localhost numeric\nreached:\n",
            "{back_end}"
        );
        let open = beside_peer(&scene, &format!("{replay} --intercept {back_end} --allow-network"));
        assert_eq!(
            open.success().stdout,
            "worked: loopback unix localhost numeric connect mapped sendto sendmsg\nreached: tcp udp dns\n",
            "{back_end}"
        );
    }
}

#[test]
fn a_refusal_in_the_first_baseline_is_reported_even_if_the_shim_misses_it() {
    if !can_try() {
        return;
    }
    for launcher in ["", "env -u LD_PRELOAD"] {
        let scene = Scene::with(&format!("{CHECK}; {launcher} python3 \"$PEER\" call; exit 1"));
        let ran = beside_peer(&scene, RUN).exits(3).says("192.0.2.1").says("--allow-network");
        assert!(ran.stdout.ends_with("reached:\n"), "{ran:?}");
    }
}
