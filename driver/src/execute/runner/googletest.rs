//! GoogleTest programs.

use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;

use super::clues::Clues;
use super::lines;
use super::part::{Dialect, Part};
use crate::execute::launcher::Launcher;
use crate::execute::system::Invocation;

static GOOGLETEST: Dialect =
    Dialect { name: "GoogleTest", select, read: |it| lines::read(&MARKS, it), attributes: false };

/// The summary repeats the failures, but without their times.
static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"\[ RUN      \] (?<start>\S+)\n";
    let pass = r"\[(?:       OK |  SKIPPED )\] (?<pass>\S+)";
    let fail = r"\[  FAILED  \] (?<fail>[^\s,]+)(?:, where .*)?";
    Regex::new(&format!(r"{start}|(?:{pass}|{fail}) \((?<ms>\d+) ms\)\n"))
        .expect("the pattern is valid")
});

pub(super) fn detect(clues: &Clues, _: &mut Launcher) -> Result<Vec<Part>> {
    let has_run = memchr::memmem::find(&clues.exact.output, b"[==========]").is_some();
    Ok(if has_run { clues.binaries("N7testing", &GOOGLETEST) } else { Vec::new() })
}

/// A later flag overrides the user's own.
fn select(invocation: &mut Invocation, tests: Option<&[&str]>) {
    let plain = ["--gtest_color=no", "--gtest_print_time=1", "--gtest_output="];
    invocation.args.extend(plain.map(Into::into));
    invocation.env.extend(["GTEST_BRIEF", "GTEST_FAIL_FAST"].map(|it| (it.into(), "0".into())));
    if let Some(tests) = tests {
        let filter = if tests.is_empty() { "-*".to_owned() } else { tests.join(":") };
        invocation.args.push(format!("--gtest_filter={filter}").into());
    }
}
