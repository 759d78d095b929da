//! Treats snapshot and golden files as checks.
//!
//! Jest and Vitest pass a test whose snapshot they had to write, and most runners have a mode that
//! overwrites a snapshot which differs. Either way the test has seen the mutant, so an execution
//! that leaves a snapshot with other contents counts as failed.

use std::fs;
use std::path::Path;

use memchr::memmem;

use crate::language;

const FOLDERS: [&str; 3] = ["__snapshots__", "golden", "goldens"];
/// A snapshot has one of these as a part of its name, between dots.
const NAME_PARTS: [&str; 4] = ["snap", "ambr", "snapshot", "golden"];

pub(super) fn is_snapshot(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut folders = path.parent().into_iter().flatten();
    // insta writes what it got to such a file, and fails the test by itself.
    !name.ends_with(".new")
        && (name.split('.').skip(1).any(|part| NAME_PARTS.contains(&part))
            || name.starts_with("golden.")
            || folders.any(|folder| FOLDERS.iter().any(|known| folder == *known)))
}

/// Whether the file at `path` is a snapshot whose contents `after` an execution differ from those
/// `before` it, if it had any.
pub(super) fn is_updated(path: &Path, before: Option<&Path>, after: &Path) -> bool {
    let inline = language::of_file(path).and_then(|(language, _)| language.inline_snapshot);
    let may_be_inline = inline.is_some() && before.is_some();
    if !(is_snapshot(path) || may_be_inline) || !after.is_file() {
        return false;
    }
    let Ok(new) = fs::read(after) else { return false };
    (is_snapshot(path) || inline.is_some_and(|mark| memmem::find(&new, mark.as_bytes()).is_some()))
        && before.and_then(|file| fs::read(file).ok()).is_none_or(|old| old != new)
}

/// What a failure that is due to this snapshot says.
pub(super) fn failure_message(path: &Path) -> String {
    format!(
        "\nhttpmut: AssertionError: the snapshot in {path:?} does not match, and was rewritten\n"
    )
}
