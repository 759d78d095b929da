//! The `report` subcommand.

use std::io::{self, BufWriter};
use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use super::gates;
use super::last_run::LastRun;
use crate::exit::Exit;
use crate::journal::{DEFAULT_FOLDER, Purpose};
use crate::options::GateArgs;
use crate::report::{Format, Results, printable};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The folder with the results of a run
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    output: PathBuf,

    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Print the findings of the cause with this number in full
    #[arg(long, value_name = "N", conflicts_with_all = ["endpoint", "format"])]
    cause: Option<usize>,

    /// In the summary, show every field of the endpoints whose name has this text
    #[arg(long, value_name = "TEXT")]
    endpoint: Option<String>,

    #[command(flatten)]
    gates: GateArgs,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let last = LastRun::open(&args.output, context, Purpose::Reporting)?;
    let (gates, verdicts) = (args.gates.gates()?, last.verdicts()?);
    let results = Results { endpoint: args.endpoint, cause: args.cause, ..last.results(&verdicts) };
    // These formats have only rows, and so no place for a warning.
    if matches!(args.format, Format::Jsonl | Format::Csv | Format::Lcov)
        && let Some(partial) = results.partial()
    {
        eprintln!("{}", printable(&partial));
    }
    if args.format == Format::Lcov && !results.uses.are_known_ahead() {
        eprintln!("No tracer saw the client's lines in this run, so there are none to mark.");
    }
    let written =
        args.format.write(&results, &mut BufWriter::with_capacity(1 << 16, io::stdout().lock()));
    gates::pass(&gates, &results, written)
}
