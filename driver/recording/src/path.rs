//! The one spelling of a path, on which ids depend.

use std::path::{Component, Path, PathBuf};

/// `path` without `.`, and without any `..` that follows a name.
pub fn normalised(path: &Path) -> PathBuf {
    let mut out = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if out.file_name().is_some() => _ = out.pop(),
            other => out.push(other),
        }
    }
    out
}
