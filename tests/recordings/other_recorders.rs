//! Mock servers and recorders that are slow to install replay the mutants of a file in their format.

use serde_json::{Value, json};

use crate::mutants::{list, raw, with_file};
use crate::project::{Ran, checkout, installed, toolchain};

/// `tests/recordings/recorders/others` has a script that replays files in turn. It prints a line with
/// the status and the body for each.
fn replays_mutants(recorder: &str, sample: &str) {
    let libraries = installed("other-recorders");
    if !toolchain(["node".into(), libraries.join("complete")]) {
        return;
    }
    let scripts = checkout().join("tests/recordings/recorders/others");
    let text = std::fs::read(checkout().join("tests/fuzz/seeds").join(sample)).unwrap_or_default();
    let project = with_file(sample, text);
    let run = |arguments: &[String]| {
        let (program, script) = match recorder {
            "placebo" => (libraries.join("python/bin/python"), "replay.py"),
            _ => ("node".into(), "replay.cjs"),
        };
        let mut command = project.command(program);
        let modules = [&libraries, &installed("reports")].map(|folder| folder.join("node_modules"));
        command
            .env("NODE_PATH", std::env::join_paths(modules).unwrap())
            .env("LIBRARIES", &libraries);
        Ran::of(command.arg(scripts.join(script)).args(arguments)).success().rows()
    };
    if recorder == "playwright" {
        run(&["record-playwright".into(), format!("data/{sample}")]);
    }
    let rows = list(&project, "--operators R5XX,BPR,OPR");
    let mut arguments = vec![recorder.to_owned()];
    for (number, row) in rows.iter().enumerate() {
        arguments.push(format!("mutants/{number}/{sample}"));
        project.write(&arguments[number + 1], raw(&project, row));
    }
    let seen: Vec<_> =
        run(&arguments).iter().map(|got| json!([got["status"], got["body"]["ok"]])).collect();
    assert_eq!(
        seen,
        [json!([rows[0]["after"], true]), json!([200, Value::Null]), json!([200, false])]
    );
}

macro_rules! recorder_tests {
    ($($recorder:ident: $sample:literal,)*) => {$(
        #[test]
        fn $recorder() {
            replays_mutants(stringify!($recorder), $sample);
        }
    )*};
}

recorder_tests! {
    mockoon: "mockoon.json",
    mockserver: "mockserver.json",
    octokit: "octokit.json",
    placebo: "placebo.json",
    playwright: "recorded.zip",
    talkback: "talkback.json5",
}
