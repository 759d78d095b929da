//! What the driver tells the tracer, in the file `brief.json`.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;
use walkdir::WalkDir;

use crate::execute::{Contents, folder_filter};
use crate::model::ReadMap;

/// The paths of tests and their helpers, by the usual conventions. These three patterns must mean the
/// same in Python and JavaScript.
const TEST_PATH: &str = concat!(
    r"(^|/)(tests?|specs?|e2e|__tests__|__mocks__|__fixtures__|test[-_]?(utils?|helpers?))/",
    r"|(^|/)(conftest|tests?|test_[^/]*|[^/]*_tests?)\.py$",
    r"|(^|[/._-])(test|spec)\.[cm]?[jt]sx?$",
);
/// A line of a test that asserts that two things are equal.
const COMPARISON: &str = r"\bassert\b.*==|[eE]qual|\.toBe\(|\.toMatchObject\(|\.eql\(";
/// A line that may compare only a value's type or length.
const NOT_OF_THE_VALUE: &str = r"\b(len|length|type|typeof|isinstance)\b";

/// The files that the names of the tests start with.
pub(super) fn test_files(reads: &ReadMap) -> BTreeSet<Arc<str>> {
    let files: BTreeSet<_> =
        reads.tests().filter_map(|test| Some(test.split_once("::")?.0)).collect();
    files.into_iter().filter(|file| Path::new(file).is_file()).map(Arc::from).collect()
}

/// `shapes` has the keys of each kind of object in the recordings. The tracer leaves other JSON alone.
pub(super) fn text(shapes: &[Vec<String>], test_files: &BTreeSet<Arc<str>>) -> Result<String> {
    let foreign = folder_filter(&[Contents::ToolState, Contents::Dependencies]);
    let entries =
        WalkDir::new(".").into_iter().filter_entry(|entry| !foreign.skips(entry)).flatten();
    let paths =
        entries.filter_map(|entry| Some(entry.path().strip_prefix(".").ok()?.to_str()?.to_owned()));
    let mut python_files: Vec<_> = paths.filter(|path| path.ends_with(".py")).collect();
    // Of two copies of an installed file, the one in a build folder has the longer path.
    python_files.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    let brief = json!({
        "working_folder": std::env::current_dir()?.to_string_lossy(),
        "shapes": shapes,
        "test_files": test_files,
        "python_files": python_files,
        "test_path": TEST_PATH,
        "comparison": COMPARISON,
        "not_of_the_value": NOT_OF_THE_VALUE,
    });
    Ok(brief.to_string())
}
