//! The socket tap, as a client sees it on the wire.

use crate::project::{Project, toolchain};
use crate::results::{FLAGS, assert_verdicts, report, rows, text};

fn project(script: &str) -> Project {
    let project = Project::new();
    project.write("t.py", script);
    project
}

#[test]
fn seeded_exchanges_look_the_same_directly_and_through_the_tap() {
    if !toolchain(["python3"]) {
        return;
    }
    let project = project(include_str!("differential.py"));
    project.link_outside("transcripts");
    project.shell("python3 t.py").success();
    let direct = project.read("transcripts");
    let responses = direct.matches("response").count();
    assert!(responses > 150 && direct.contains("reset") && direct.contains("silent"), "{direct}");

    for back_end in ["shim", "seccomp"] {
        let told =
            project.drive(&format!("doctor --capture --intercept {back_end} -- python3 t.py"));
        let told = told.success().says(&format!("on their way to the client: {responses}."));
        assert!(
            told.stdout.contains("1 with TLS, 1 with HTTP/2, 1 with WebSocket"),
            "{}",
            told.stdout
        );
    }
    let transcripts = project.read("transcripts");
    let transcripts: Vec<_> = transcripts.split_inclusive("END\n").collect();
    assert!(transcripts.len() > 8);
    transcripts.iter().for_each(|tapped| assert_eq!(*tapped, direct));
}

#[test]
fn a_change_reaches_the_client_however_the_body_is_framed() {
    if !toolchain(["python3"]) {
        return;
    }
    let project = project(include_str!("framings.py"));
    project.drive(&format!("{FLAGS} -- python3 t.py")).success();
    let (whole, stream) =
        ("+status +/checked -/unchecked", "+status +/0/checked -/0/unchecked +/1/checked");
    assert_verdicts(
        &project,
        &[
            ("test_chunks_and_trailers", whole),
            ("test_continue", whole),
            ("test_codings_on_two_lines", whole),
            ("test_folded_header", whole),
            ("test_repeated_length", whole),
            ("test_gzip", whole),
            ("test_head_and_no_content", "+status -status"),
            ("test_open_event_stream", stream),
            ("test_until_close", whole),
        ],
    );
    assert!(rows(&project).iter().all(|row| row["origin"] == "socket"));
    assert!(!report(&project)["remarks"].to_string().contains("untouched"));

    // A 204 that becomes a 200 must not leave the client waiting for a body.
    project.drive("--operators R2XX --schedule pooled -- python3 t.py -k no_content").success();
    let statuses: Vec<_> =
        rows(&project).iter().map(|row| text(&row["status"]).to_owned()).collect();
    assert_eq!(statuses, ["survived", "survived"]);
}

const FOLLOWS_AND_RETRIES: &str = r#"
import socket, json, threading

server = socket.create_server(("127.0.0.1", 0))

def answer(body):
    with server.accept()[0] as connection:
        connection.recv(1000)
        connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + body)

def get(path, body):
    for attempt in range(3):
        threading.Thread(target=answer, args=[body]).start()
        with socket.create_connection(server.getsockname()) as client:
            client.sendall(b"GET %s HTTP/1.0\r\n\r\n" % path)
            head, text = client.makefile("rb").read().split(b"\r\n\r\n")
        if b" 200 " in head:
            return json.loads(text)
    raise SystemExit("gave up")

if get(b"/first", b'{"more": true}')["more"]:
    assert get(b"/second", b'{"unchecked": 2, "checked": 1}')["checked"] == 1
"#;

#[test]
fn a_retry_meets_the_same_error_and_a_response_that_a_pool_prevents_is_judged_later() {
    if toolchain(["python3"]) {
        let project = project(FOLLOWS_AND_RETRIES);
        project.drive(&format!("{FLAGS} --operators BPR -- python3 t.py")).success();
        assert_verdicts(&project, &[("tests", "+status -/more +status -/unchecked +/checked")]);
    }
}
