//! Scripts that stand in for interpreters on the PATH, and put back the variables that load httpmut's code.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;

/// Writes a stand-in into `folder` for each of `programs` that is installed, so that a script which
/// looks for one of the others still finds none.
pub(crate) fn write_stand_ins(folder: &Path, programs: &[impl AsRef<str>]) -> Result<()> {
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
