//! A mutant's requests reach no service on this machine that the unmutated tests leave alone.

use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::process::Command;

use crate::project::{Ran, toolchain};
use crate::scene::{CHECK, RUN, Scene, TRUE_VERDICTS, back_ends};

/// A service that never accepts, so that whoever connected is still in its queue.
fn service() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    (listener, format!("perl -MIO::Socket -e 'IO::Socket::INET->new(q({address})) or die $!'"))
}

#[test]
fn a_proxy_on_loopback_is_refused_even_to_the_unmutated_tests() {
    if !toolchain(["perl"]) {
        return;
    }
    for back_end in back_ends() {
        let (proxy, connect) = service();
        let scene = Scene::with(&format!("{connect} && {CHECK}"));
        let run = |flags: &str| {
            let mut driver = scene.driver(&format!("{RUN} --intercept {back_end} {flags}"));
            Ran::of(driver.env("https_proxy", format!("http://{}/", proxy.local_addr().unwrap())))
        };
        run("").exits(3).says("the proxy at localhost:").says("--allow-network");
        assert!(proxy.accept().is_err(), "{back_end}");
        run("--allow-network").success();
        assert!(proxy.accept().is_ok(), "{back_end}");
    }
}

#[test]
fn a_service_is_open_to_mutants_only_if_the_unmutated_tests_use_it() {
    if !toolchain(["perl"]) {
        return;
    }
    for back_end in ["shim", "seccomp"] {
        let ((_database, use_database), (server, use_server)) = (service(), service());
        let use_engine = "perl -MIO::Socket -e 'IO::Socket::UNIX->new(qq($ENV{ELSEWHERE}/engine))'";
        let stray = format!("{use_server}; {use_engine}; exit 1");
        let scene = Scene::with(&format!("{use_database} || exit 1; {CHECK} || {{ {stray}; }}"));
        let engine = UnixListener::bind(scene.elsewhere.path("engine")).unwrap();
        engine.set_nonblocking(true).unwrap();
        scene.run(&format!("--intercept {back_end}")).success();
        assert_eq!(scene.verdicts(), TRUE_VERDICTS, "{back_end}");
        assert!(server.accept().is_err() && engine.accept().is_err(), "{back_end}");
    }
}

#[test]
fn a_go_program_that_only_a_mutant_starts_is_kept_off_the_network_under_the_shim() {
    if !toolchain(["go", "ip"]) || !crate::scene::has_namespaces() {
        return;
    }
    let call = r#"package main
        import ("fmt"; "net")
        func main() {
            listener, _ := net.Listen("tcp", "192.0.2.1:0")
            _, err := net.Dial("tcp", listener.Addr().String())
            fmt.Println(err)
        }"#;
    let scene = Scene::with(&format!(r#"{CHECK} || {{ ./call >> "$OUTSIDE/said"; exit 1; }}"#));
    scene.write("call.go", call);
    Ran::of(Command::new("go").args(["build", "call.go"]).current_dir(scene.root())).success();
    // The address belongs to the network namespace that is made here.
    scene
        .in_namespaces(&format!(
            "ip address add 192.0.2.1/32 dev lo; $DRIVE {RUN} --intercept shim"
        ))
        .success();
    let said = scene.outside.read("said");
    assert!(
        !said.is_empty() && said.lines().all(|line| line.ends_with("network is unreachable")),
        "{said}"
    );
}
