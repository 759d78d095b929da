//! The flags that make a run fail in CI.

use std::path::PathBuf;

use anyhow::Result;

use crate::gate::{Accepted, Gates};

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Gates")]
pub(crate) struct GateArgs {
    /// Exit with 1 if the tests check less than this share of what the client reads, from 0 to 100
    #[arg(long, value_name = "N", value_parser = percent)]
    pub(super) min_checked: Option<f64>,

    /// Exit with 1 if the score, or the source score, is below this, from 0 to 100
    #[arg(long, value_name = "N", value_parser = percent)]
    pub(super) min_score: Option<f64>,

    /// Exit with 1 if there is a finding that this file, which `accept` writes, doesn't have
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
}

impl GateArgs {
    pub(crate) fn any(&self) -> bool {
        self.min_checked.is_some() || self.min_score.is_some() || self.baseline.is_some()
    }

    pub(crate) fn gates(&self) -> Result<Gates> {
        let accepted = self.baseline.as_deref().map(Accepted::read).transpose()?;
        Ok(Gates { min_checked: self.min_checked, min_score: self.min_score, accepted })
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number.filter(|it| (0.0..=100.0).contains(it)).ok_or("expected a number from 0 to 100")
}
