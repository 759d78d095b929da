//! Has every Python process load a part of the agent, through a `sitecustomize` on its import path.

use std::path::Path;

use anyhow::Result;

use crate::language::interface::*;

/// Each part's folder has these. They call `install` in each package of that folder.
pub(super) const FILES: Files =
    files!["sitecustomize.py", "_httpmut_imports.py", "_httpmut_notes.py", "_httpmut_wrappers.py"];
/// The folder of a runner's plugin has these too.
pub(super) const FOR_PLUGINS: Files = files!["_httpmut_failures.py", "_httpmut_pauses.py"];

const STAND_INS: &str = "python-stand-ins";
/// Python itself, and the programs that start it by its path.
const PROGRAMS: [&str; 12] = [
    "python", "python3", "pypy3", "pytest", "pytest-3", "py.test", "coverage", "uv", "poetry",
    "pipenv", "pdm", "hatch",
];

/// The names under which a script may start Python.
fn programs() -> Vec<String> {
    let versions = (8..=20).map(|minor| format!("python3.{minor}"));
    PROGRAMS.into_iter().map(String::from).chain(versions).collect()
}

pub(super) fn load(folder: &Path, invocation: &mut Invocation) -> Result<()> {
    invocation.keep_path("PYTHONPATH", folder, &["python", "pypy"]);
    let is_started = |name: &String| Path::new(&invocation.program).ends_with(name);
    let path = invocation.variable("PATH").map(std::env::split_paths);
    let has_stand_ins = path.into_iter().flatten().any(|entry| entry.ends_with(STAND_INS));
    // A command that starts Python itself has `_httpmut_wrappers.py`, and needs no stand-in.
    if !has_stand_ins && !programs().iter().any(is_started) {
        let stand_ins = folder.with_file_name(STAND_INS);
        write_stand_ins(&stand_ins, &programs())?;
        invocation.prepend("PATH", stand_ins, ":");
    }
    Ok(())
}
