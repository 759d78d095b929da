//! Prints the files that give no mutants.

use std::io::Write;

use crate::recording::Skipped;
use crate::report::printable;

/// Names each skipped file on standard error, with the reason.
pub(super) fn list_skipped(skipped: &[Skipped]) {
    let mut out = std::io::stderr().lock();
    for Skipped { path, reason } in skipped {
        let _ = writeln!(out, "skipped {}", printable(&format!("{}: {reason}", path.display())));
    }
}
