//! The `merge` subcommand.

use std::io::{self, BufWriter};
use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use super::gates;
use crate::exit::Exit;
use crate::journal::{DEFAULT_FOLDER, Folder, Purpose, merge};
use crate::options::GateArgs;
use crate::report::{Format, Results, save_html};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The output folder of each shard
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,

    /// The folder for the results of the whole run
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    output: PathBuf,

    #[command(flatten)]
    gates: GateArgs,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let gates = args.gates.gates()?;
    let output = args.output.canonicalize().ok();
    if output.is_some() && args.shards.iter().any(|shard| shard.canonicalize().ok() == output) {
        return Err(Exit::Usage.because(format!(
            "cannot merge into {}, which is one of the shards. Give another --output.",
            args.output.display()
        )));
    }
    let manifest = merge::whole(&args.shards)?;
    let index = manifest.index(&args.shards[0], &context.mutants.operators, Purpose::Reporting)?;
    let folder = Folder::claim(&args.output)?;
    let verdicts = merge::join(&args.shards, &folder, &manifest, &index)?;
    let results = Results::new(&manifest, &verdicts);
    save_html(&results, folder.path())?;
    let written = Format::Text.write(&results, &mut BufWriter::new(io::stdout().lock()));
    gates::pass(&gates, &results, written)
}
