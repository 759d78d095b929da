//! The `report` subcommand.

use std::io::{self, BufWriter};
use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::journal::{self, DEFAULT_FOLDER, Manifest};
use crate::report::{Format, Results};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The folder with the results of a run
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    output: PathBuf,

    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// In the summary, show every field of the endpoints whose name has this text
    #[arg(long, value_name = "TEXT")]
    endpoint: Option<String>,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let manifest = Manifest::read(&args.output)?;
    let rules = manifest.rules.attach(&context.operators).map_err(|it| Exit::Usage.because(it))?;
    let census = manifest.census(&args.output, rules)?;
    let ledger = journal::read(&args.output, &census)?.ledger;
    let results = Results { endpoint: args.endpoint, ..Results::new(&manifest, &ledger) };
    args.format.write(&results, &mut BufWriter::with_capacity(1 << 16, io::stdout().lock()))?;
    Ok(Exit::Finished)
}
