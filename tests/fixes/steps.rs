//! What a user does with a run's findings.

use serde_json::Value;

use crate::project::{Project, Ran, installed, toolchain};

/// Loading the plugins that are installed would take most of each start.
pub const PYTEST: &str = "-m pytest -q --disable-plugin-autoload";

/// The Python that has pytest, unless the test must be skipped.
pub fn python() -> Option<String> {
    let python = installed("capture/python/bin/python");
    toolchain([python.as_path(), "git".as_ref()]).then(|| python.display().to_string())
}

pub fn findings(project: &Project) -> Vec<Value> {
    project.drive("report --format json").success().json()["findings"].as_array().unwrap().clone()
}

/// Runs `suggest`, sees that it changed none of the `files`, and applies its patch.
pub fn apply_suggested(project: &Project, flags: &str, files: &[&str]) -> Ran {
    let read = || files.iter().map(|file| project.read(file)).collect::<Vec<_>>();
    let (before, ran) = (read(), project.drive(&format!("suggest {flags}")).success());
    assert_eq!(read(), before);
    assert!(!ran.stdout.is_empty(), "{}", ran.stderr);
    project.write("fix.diff", &ran.stdout).shell("git apply fix.diff").success();
    ran
}

/// The lines that a diff adds, without their indentation. It must remove none.
pub fn added(diff: &str) -> Vec<&str> {
    let changes =
        diff.lines().filter(|line| !line.starts_with("--- ") && !line.starts_with("+++ "));
    assert!(!changes.clone().any(|line| line.starts_with('-')), "{diff}");
    changes.filter_map(|line| line.strip_prefix('+')).map(str::trim).collect()
}

/// The lines of `recheck` that start with `label`.
pub fn labelled<'a>(ran: &'a Ran, label: &str) -> Vec<&'a str> {
    ran.stdout.lines().filter(|line| line.starts_with(label)).collect()
}
