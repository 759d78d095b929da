//! The flags that make a run fail in CI.

use std::path::PathBuf;

use anyhow::Result;

use crate::exit::Exit;
use crate::gate::{Accepted, Failure, Gates};
use crate::printable::terminal_line;
use crate::report::Results;

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Gates")]
pub(super) struct GateArgs {
    /// Exit with 1 if the score, or the source score, is below this, from 0 to 100
    #[arg(long, value_name = "N", value_parser = percent)]
    min_score: Option<f64>,

    /// Exit with 1 if there is a finding that this file, which `accept` writes, doesn't have
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

impl GateArgs {
    pub(super) fn any(&self) -> bool {
        self.min_score.is_some() || self.baseline.is_some()
    }

    pub(super) fn gates(&self) -> Result<Gates> {
        let accepted = self.baseline.as_deref().map(Accepted::read).transpose()?;
        Ok(Gates { min_score: self.min_score, accepted })
    }
}

/// Says which gates failed, and gives the exit code. A failed gate comes before how the report was
/// `written`, since a reader that closes the pipe is no error and would let the run pass.
pub(super) fn pass(gates: &Gates, results: &Results, written: Result<()>) -> Result<Exit> {
    let failures = gates.failures(results);
    for line in failures.iter().flat_map(Failure::lines) {
        eprintln!("{}", terminal_line(&line));
    }
    if failures.is_empty() { written.map(|()| Exit::Finished) } else { Ok(Exit::GateFailed) }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number.filter(|it| (0.0..=100.0).contains(it)).ok_or("expected a number from 0 to 100")
}
