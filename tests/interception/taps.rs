//! The socket tap needs no privileges, under any back end.

use crate::machine::{Machine, machines};
use crate::project::toolchain;
use crate::scene::{BACK_ENDS, Scene, has_namespaces};

const SERVER_AND_CLIENT: &str = r#"
use IO::Socket::INET;
my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1) or die;
my $client = IO::Socket::INET->new("127.0.0.1:" . $server->sockport) or die;
print $client "GET / HTTP/1.0\r\n\r\n";
my $accepted = $server->accept;
1 while <$accepted> ne "\r\n";
print $accepted qq(HTTP/1.0 200 OK\r\n\r\n{"checked": 1, "unchecked": 2});
close $accepted;
exit(join("", <$client>) !~ /"checked": 1,/);
"#;

#[test]
fn a_server_of_the_tests_is_tapped_on_every_machine_and_in_a_sandbox() {
    if !toolchain(["perl"]) || !has_namespaces() {
        return;
    }
    for machine in machines() {
        for back_end in BACK_ENDS {
            if !machine.allows(back_end)
                || (machine, back_end) == (Machine::WithoutSeccomp, "overlay")
            {
                continue;
            }
            let scene = Scene::new();
            scene.write("t.pl", SERVER_AND_CLIENT);
            let flags = format!("--capture --sandbox --operators NPR --intercept {back_end}");
            machine.drive(&scene, &format!("{flags} -- perl t.pl")).success();
            let rows = machine.drive(&scene, "report --format jsonl").success().rows();
            let statuses = Vec::from_iter(rows.iter().map(|row| &row["status"]));
            assert_eq!(statuses, ["killed", "survived"], "{machine:?} {back_end}");
        }
    }
}
