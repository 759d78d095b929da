//! The few files that lie over the user's own for the whole run.
//!
//! These are the fixtures as they were when the run began, so that the user can save new ones, and
//! what the baseline compiled, so that no probe compiles it again. Everything else that a baseline
//! writes is discarded, because it may be a cache of a response.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::snapshots::is_snapshot;
use crate::build_copies::may_be_built;

/// What compilers write, and what build tools note about it.
const COMPILED_EXTENSIONS: [&str; 11] =
    ["o", "a", "lo", "la", "d", "class", "jar", "js", "mjs", "cjs", "tsbuildinfo"];
const BUILD_STATE: [&str; 5] =
    ["httpmut.target", ".gradle", "CMakeFiles", ".ninja_log", ".ninja_deps"];

/// Fixtures that are larger than this together are read where they are, to save the copying.
pub(super) const MOST_FIXTURE_BYTES: u64 = 64 << 20;

/// Whether to keep a file that the unmutated tests wrote at `path` in the working folder. Its
/// contents are in `stored`.
pub(super) fn is_worth_keeping(path: &Path, stored: &Path, keeps_build: bool) -> bool {
    is_bytecode(path) || is_snapshot(path) || keeps_build && is_built(path, stored)
}

/// Python checks these against their sources, so they hold nothing of a response.
pub(super) fn is_bytecode(path: &Path) -> bool {
    path.iter().any(|name| name == "__pycache__")
}

fn is_built(path: &Path, stored: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    // The user's folder doesn't show a build folder that the baseline has only just configured.
    let mut folders = stored.ancestors().take(path.components().count()).skip(1);
    may_be_built(path)
        || folders.any(|folder| folder.join("CMakeCache.txt").exists())
        || COMPILED_EXTENSIONS.iter().any(|compiled| extension == *compiled)
        || path.iter().any(|name| BUILD_STATE.iter().any(|state| name == *state))
        || is_elf(stored)
}

fn is_elf(file: &Path) -> bool {
    let mut start = [0; 4];
    file.is_file()
        && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"\x7fELF"
}
