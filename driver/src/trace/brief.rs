//! What the driver tells the tracer, in the file `brief.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use serde_json::json;

/// `shapes` has the keys of each kind of object in the recordings. The tracer leaves other JSON alone.
/// Without them it guesses by who parses, and notes what it has declined. A tracer that `is_handing`
/// notes nothing.
pub(super) fn text(
    shapes: Option<&[Vec<String>]>,
    test_files: &BTreeSet<Arc<str>>,
    is_handing: bool,
) -> String {
    static REWRITTEN: LazyLock<BTreeMap<&str, String>> =
        LazyLock::new(|| crate::language::rewritten_for_tracer().into_iter().collect());
    let brief = json!({
        "shapes": shapes,
        "largest_body": crate::capture::LARGEST_BODY,
        "test_files": test_files,
        "rewritten": *REWRITTEN,
        "is_handing": is_handing,
    });
    brief.to_string()
}
