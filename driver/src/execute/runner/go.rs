//! Go's test binaries: those that the user names, and those that `go test` builds.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;

use super::clues::Clues;
use super::lines;
use super::offers;
use super::part::{Dialect, Part};
use crate::execute::launcher::Launcher;
use crate::execute::system::Invocation;

static GO: Dialect = Dialect {
    name: "Go test binaries",
    select,
    read: |it| lines::read(&MARKS, it),
    attributes: false,
};

/// Subtests are indented or have a slash in their name, and count as part of their test.
static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"=== RUN   (?<start>[^\s/]+)\n";
    let end = r"--- (?:(?:PASS|SKIP): (?<pass>[^\s/]+)|FAIL: (?<fail>[^\s/]+)) \((?<s>[\d.]+)s\)\n";
    Regex::new(&format!("{start}|{end}")).expect("the pattern is valid")
});

/// Flags that write into the folder that `go test` has removed, or that hide results.
const LEFT_OUT: [&str; 5] = [
    "-test.gocoverdir=",
    "-test.coverprofile=",
    "-test.testlogfile=",
    "-test.v=",
    "-test.failfast",
];

/// `go test` starts each binary through this, which keeps it.
const KEEPER: &str = r#"if record=$(mktemp -d "${0%/*}/records/go.XXXXXX" 2>/dev/null); then
  kept=${0%/*}/${record##*/}
  (cp "$1" "$kept" && shift && printf '%s\0' "$(pwd -P)" "$kept" "$@") >"$record/start"
  cat /proc/$$/environ >"$record/environment"
fi
exec "$@"
"#;

pub(super) fn offer(folder: &Path, invocation: &mut Invocation) -> Result<()> {
    // Only a command that may involve Go has been given flags for it.
    let flags = invocation.env.iter().rfind(|it| it.0 == "GOFLAGS");
    let script = folder.join("keep-go-test");
    let is_plain = !script.to_string_lossy().contains([' ', '\'', '"']);
    if is_plain && flags.is_some_and(|it| !it.1.to_string_lossy().contains("-exec")) {
        std::fs::write(&script, KEEPER)?;
        offers::append(invocation, "GOFLAGS", &format!("'-exec=/bin/sh {}'", script.display()));
    }
    Ok(())
}

pub(super) fn detect(clues: &Clues, _: &mut Launcher) -> Result<Vec<Part>> {
    let mut parts = offers::recorded(clues, "go", &GO)?;
    if parts.is_empty() {
        return Ok(clues.binaries("test.paniconexit0", &GO));
    }
    for part in &mut parts {
        part.label = part.folder.to_string_lossy().into_owned();
    }
    Ok(parts)
}

fn select(invocation: &mut Invocation, tests: Option<&[&str]>) {
    let text = |word: &OsString| word.to_string_lossy().into_owned();
    let args = &mut invocation.args;
    args.retain(|word| !LEFT_OUT.iter().any(|flag| text(word).starts_with(flag)));
    if let Some(tests) = tests {
        let mut own = String::new();
        while let Some(at) =
            args.iter().position(|it| text(it).split('=').next() == Some("-test.run"))
        {
            own = text(&args.remove(at));
            if !own.contains('=') && at < args.len() {
                own = text(&args.remove(at));
            }
        }
        // The user's choice of subtests stays.
        let subtests = own.find('/').map_or("", |at| &own[at..]);
        args.insert(0, format!("-test.run=^({})${subtests}", tests.join("|")).into());
    }
    args.insert(0, "-test.v".into());
}
