//! The `accept` subcommand.

use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use super::last_run::LastRun;
use crate::exit::Exit;
use crate::gate::{Accepted, Update};
use crate::journal::{DEFAULT_FOLDER, Purpose};
use crate::report::printable;

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The file to write. The reasons in it are kept
    #[arg(long, value_name = "FILE")]
    baseline: PathBuf,

    /// The folder with the results of a run
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    output: PathBuf,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut accepted = Accepted::open(&args.baseline)?;
    let last = LastRun::open(&args.output, context, Purpose::Reporting)?;
    let verdicts = last.verdicts()?;
    let Update { added, dropped, unjudged, is_whole } = accepted.update(&last.results(&verdicts));
    accepted.write()?;
    let (path, count) = (args.baseline.to_string_lossy(), accepted.count());
    println!("{} has {count} findings: {added} added, {dropped} dropped.", printable(&path));
    if !is_whole {
        eprintln!(
            "The run was partial or rechecked, so it may lack findings, and no entry was dropped."
        );
    } else if unjudged > 0 {
        eprintln!(
            "Entries that were kept because this run did not look for their kind: {unjudged}. A run \
             without --quick, in which the tracer sees the client's lines, looks for all kinds."
        );
    }
    Ok(Exit::Finished)
}
