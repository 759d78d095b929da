//! Scripts that stand in for interpreters on the PATH, and put back the variables that load httpmut's code.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;

/// Python itself, and the programs that start it by its path.
const PYTHON_PROGRAMS: [&str; 12] = [
    "python", "python3", "pypy3", "pytest", "pytest-3", "py.test", "coverage", "uv", "poetry",
    "pipenv", "pdm", "hatch",
];

/// The names under which a script may start Python.
pub(crate) fn python_programs() -> Vec<String> {
    let versions = (8..=20).map(|minor| format!("python3.{minor}"));
    PYTHON_PROGRAMS.into_iter().map(String::from).chain(versions).collect()
}

/// Writes a stand-in into `folder` for each of `programs` that is installed, so that a script which
/// looks for one of the others still finds none.
pub(crate) fn write(folder: &Path, programs: &[impl AsRef<str>]) -> Result<()> {
    fs::create_dir_all(folder)?;
    for name in programs.iter().map(AsRef::as_ref) {
        let path = folder.join(name);
        if !path.exists() && which::which(name).is_ok() {
            fs::write(&path, include_str!("stand_in"))?;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
        }
    }
    Ok(())
}
