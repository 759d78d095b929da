//! Rust: Cargo, and the test binaries that it builds.

use std::fs;
use std::path::Path;

use anyhow::Result;
use regex::bytes::regex;

use crate::language::interface::*;

pub(super) static LANGUAGE: Language = Language {
    name: "rust",
    runners: &[&RUNNER],
    extensions: &[("rust", &["rs"])],
    signs: FailureSigns {
        assertions: &["assertion failed", "assertion `left"],
        exceptions: &["panicked at"],
        ..FailureSigns::NONE
    },
    folders: &[FolderRule::vendored("Cargo.toml")],
    assertion_styles: &[AssertionStyle {
        words: &["cargo"],
        status: "response.status()",
        header: |name| format!("response.headers()[{name}]"),
        constants: ["true", "false", "Value::Null"],
        escapes: Escapes::Braced,
        length: |list| format!("{list}.len()"),
        equals: |actual, expected| format!("assert_eq!({actual}, {expected});"),
        ..AssertionStyle::NEUTRAL
    }],
    build_files: &[r"Cargo\.toml"],
    products: Products {
        build_markers: &[".rustc_info.json"],
        homes: &[(".cargo", "CARGO_HOME")],
        ..Products::NONE
    },
    ..Language::EMPTY
};

static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook { name: WRAPPER_NAME, inject }),
    detection: Detection::Processes { find, reports: None },
    build_tool: Some(CARGO),
    propose,
    ..RunnerKind::EMPTY
};

fn propose() -> Option<Proposal> {
    existing(&["Cargo.toml"]).map(|_| Proposal::new("cargo test", "cargo fetch"))
}

const CARGO: BuildTool = BuildTool::new(&["cargo"], Builds::FromFixtures);

static ADAPTER: Adapter = Adapter::printing("Cargo's test binaries", select, read);

const WRAPPER_NAME: &str = "record-cargo-test";

/// Cargo is made to start its programs through this script, which records how a test binary was started.
/// Those are in a folder `deps` or, in Cargo's newer layout, in `build/PACKAGE/HASH/out`. The programs of
/// `cargo run` and of the examples in the docs are not.
const WRAPPER: &str = r#"case $1 in */deps/* | */build/*/*/out/*)
  if record=$(mktemp -d "${0%/*}/records/cargo.XXXXXX" 2>/dev/null); then
    printf '%s\0' "$(pwd -P)" "$@" >"$record/start"
    cat /proc/$$/environ >"$record/environment"
  fi
esac
exec "$@"
"#;

/// The flags of a test binary that are followed by a value. Any other word without a dash is a filter.
const FLAGS_WITH_VALUES: [&str; 6] =
    ["--skip", "--test-threads", "--format", "--color", "--logfile", "-Z"];

fn inject(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    let variable =
        format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_RUNNER", std::env::consts::ARCH.to_uppercase());
    let wrapper = hook_folder.join(WRAPPER_NAME);
    let is_free = std::env::var_os(&variable).is_none() && !wrapper.to_string_lossy().contains(' ');
    if is_free && CARGO.is_named_in(&invocation.words()) && hook_folder.join(RECORDS).exists() {
        fs::write(&wrapper, WRAPPER)?;
        invocation.env.push((variable.into(), format!("/bin/sh {}", wrapper.display()).into()));
    }
    Ok(())
}

fn find(first_run: &FirstRun) -> Result<Vec<TestProcess>> {
    let mut processes = recorded_processes(first_run, "cargo", &ADAPTER)?;
    if !processes.is_empty() && first_run.is_tapping {
        return first_run.give_up("Cargo's tests don't say which of them gets a response");
    }
    for process in &mut processes {
        // A binary is named after its crate, with a hash behind it.
        let name = Path::new(&process.invocation.program)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let name = name.rsplit_once('-').map_or(&*name, |(name, _hash)| name);
        process.label = process.folder.join(name).to_string_lossy().into_owned();
    }
    Ok(processes)
}

/// The tests run one at a time and print nothing between their results.
fn select(invocation: &mut Invocation, tests: Option<&[&str]>) {
    let mut words = std::mem::take(&mut invocation.args).into_iter();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        let value = FLAGS_WITH_VALUES.contains(&&*text).then(|| words.next()).flatten();
        let is_kept = match text.split('=').next().unwrap_or_default() {
            "--ignored" | "--include-ignored" | "-Z" => true,
            "--skip" | "--exact" => tests.is_none(),
            other => tests.is_none() && !other.starts_with('-'),
        };
        if is_kept {
            invocation.args.extend([word].into_iter().chain(value));
        }
    }
    invocation.args.extend(["--test-threads=1", "--color=never"].map(Into::into));
    invocation.env.push(("RUST_TEST_NOCAPTURE".into(), "0".into()));
    if let Some(tests) = tests {
        // With no filter at all, every test would run.
        invocation.args.extend(["--exact", "-"].iter().chain(tests).map(Into::into));
    }
}

/// What a failed test has printed comes after all the results, under its name.
fn read(output: &[u8]) -> Report {
    let result_lines = regex!(r"(?m)^test (\S+)(?: - should panic)? \.\.\. (ok$|FAILED$|ignored|)");
    let (mut results, text) = (Report::default(), String::from_utf8_lossy(output));
    for line in result_lines.captures_iter(output) {
        let name = String::from_utf8_lossy(&line[1]);
        let outcome = match &line[2] {
            b"ok" => TestOutcome::Passed,
            b"ignored" => TestOutcome::Skipped,
            b"FAILED" => {
                let printed =
                    text.split_once(&format!("---- {name} stdout ----")).unwrap_or_default().1;
                TestOutcome::Failed(printed.split("\n---- ").next().unwrap_or_default().into())
            }
            // Something else was printed before the result, unless the process ended there.
            _ if text.contains("\ntest result: ") => continue,
            _ => {
                results.unfinished = Some(name.into());
                continue;
            }
        };
        results.add(&name, outcome, 0.0);
    }
    results
}
