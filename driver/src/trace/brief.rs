//! What the driver tells the tracer, in the file `brief.json`.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use crate::language::{self, TEST_PATH, own_files};

/// `shapes` has the keys of each kind of object in the recordings. The tracer leaves other JSON alone.
/// Without them it guesses by who parses, and notes what it has declined.
pub(super) fn text(
    shapes: Option<&[Vec<String>]>,
    test_files: &BTreeSet<Arc<str>>,
) -> Result<String> {
    let mut source_files: Vec<_> =
        own_files().filter(|path| language::of_file(path).is_some()).collect();
    // Of two copies of an installed file, the one in a build folder has the longer path.
    source_files.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    let brief = json!({
        "working_folder": std::env::current_dir()?.to_string_lossy(),
        "outer_tests": Vec::from_iter(language::all(|language| language.test_variables).flat_map(std::env::var)),
        "shapes": shapes,
        "largest_body": crate::capture::LARGEST_BODY,
        "test_files": test_files,
        "source_files": source_files,
        "test_path": TEST_PATH.as_str(),
    });
    Ok(brief.to_string())
}
