//! The `export` subcommand.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Context;
use super::skipped::list_skipped;
use crate::exit::Exit;
use crate::export::{Exporter, Format, is_output};
use crate::load::{self, Found, no_recordings};
use crate::options::Inputs;
use crate::printable::terminal_line;

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// What to write
    #[arg(long, default_value = "jsonl")]
    format: Format,

    /// The folder to write into
    #[arg(long, value_name = "DIR")]
    output: PathBuf,

    /// Say in each row which response, place and operator it came from
    #[arg(long)]
    include_meta: bool,

    #[command(flatten)]
    inputs: Inputs,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let rules = args.inputs.rules_to_list(&context.mutants)?;
    let Found { files, mut skipped, filtered } = load::find(&args.inputs, &args.inputs.fixtures)?;
    if let Some(file) = files.iter().find(|file| is_written(file, &args.output)) {
        return Err(Exit::Usage.because(format!(
            "{} is among the fixtures, but exports go there. Give --output a folder outside the fixtures",
            file.display()
        )));
    }
    let unwritable = |error: io::Error| {
        Exit::Usage.because(format!(
            "cannot write to {}: {error}. Give --output another folder",
            args.output.display()
        ))
    };
    let mut exporter =
        Exporter::new(args.format, &args.output, args.include_meta, &rules).map_err(unwritable)?;
    load::one_at_a_time(&files, &rules, &mut skipped, |target, row| exporter.add(target, row))
        .map_err(|error| error.downcast().map_or_else(|other| other, unwritable))?;
    let Exporter { responses, mutants, .. } = exporter;
    if responses == 0 {
        return Err(no_recordings(&args.inputs.fixtures, &skipped, filtered));
    }
    let names = exporter.finish().map_err(unwritable)?;
    list_skipped(&skipped);
    let _ = writeln!(io::stderr(), "exported: responses {responses}, mutants {mutants}");
    for name in names {
        writeln!(io::stdout(), "{}", terminal_line(&args.output.join(name).to_string_lossy()))?;
    }
    Ok(Exit::Finished)
}

fn is_written(file: &Path, output: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().ok();
    let is_in_output = |file: &Path| {
        file.file_name().is_some_and(|name| is_output(&name.to_string_lossy()))
            && file.parent() == real(output).as_deref()
    };
    real(file).is_some_and(|file| is_in_output(&file))
}
