//! What the driver tells the tracer, in the file `brief.json`.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::files::own_files;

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

/// `shapes` has the keys of each kind of object in the recordings. The tracer leaves other JSON alone.
pub(super) fn text(shapes: &[Vec<String>], test_files: &BTreeSet<Arc<str>>) -> Result<String> {
    let mut python_files: Vec<_> = own_files().filter(|path| path.ends_with(".py")).collect();
    // Of two copies of an installed file, the one in a build folder has the longer path.
    python_files.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    let brief = json!({
        "working_folder": std::env::current_dir()?.to_string_lossy(),
        "outer_test": std::env::var("PYTEST_CURRENT_TEST").ok(),
        "shapes": shapes,
        "test_files": test_files,
        "python_files": python_files,
        "test_path": TEST_PATH,
        "comparison": COMPARISON,
        "not_of_the_value": NOT_OF_THE_VALUE,
    });
    Ok(brief.to_string())
}
