//! Prints the gates that failed.

use anyhow::Result;

use crate::exit::Exit;
use crate::gate::{Failure, Gates};
use crate::printable::terminal_line;
use crate::report::Results;

/// Says which gates failed, and gives the exit code. A failed gate comes before how the report was
/// `written`, since a reader that closes the pipe is no error and would let the run pass.
pub(super) fn pass(gates: &Gates, results: &Results, written: Result<()>) -> Result<Exit> {
    let failures = gates.failures(results);
    for line in failures.iter().flat_map(Failure::lines) {
        eprintln!("{}", terminal_line(&line));
    }
    if failures.is_empty() { written.map(|()| Exit::Finished) } else { Ok(Exit::GateFailed) }
}
