//! The `export` subcommand.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Context;
use super::discovery::{Found, read_file};
use super::inputs::{Admissions, Inputs, list_skipped, no_recordings};
use crate::exit::Exit;
use crate::export::{Exporter, Format, is_output, lines};
use crate::mutation::{RecordingSubject, Rules};
use crate::printable::terminal_line;
use crate::recording::{self, Skipped};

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
    let rules = args.inputs.rules(context)?;
    let Found { files, mut skipped, filtered } = args.inputs.find(&args.inputs.fixtures)?;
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
    export(&files, &rules, &mut exporter, &mut skipped)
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

/// Holds one file in memory at a time.
fn export(
    files: &[PathBuf],
    rules: &Rules,
    exporter: &mut Exporter,
    skipped: &mut Vec<Skipped>,
) -> Result<()> {
    let mut admissions = Admissions::default();
    // A bare file may turn out to be the body of a recording that comes later.
    let mut bare = Vec::new();
    for path in files {
        if lines::holds_rows(path) {
            // As everywhere, a file with a flaw gives no mutants at all.
            match lines::rows(path).find_map(Result::err) {
                Some(flaw) => skipped.push(flaw),
                None => (lines::rows(path).map_while(Result::ok).zip(0..)).try_for_each(
                    |(row, number)| {
                        exporter.add(&RecordingSubject::of_part(row, number, rules), number)
                    },
                )?,
            }
            continue;
        }
        match recording::read(path, &read_file) {
            Ok(recording) if recording.is_bare() => bare.push(path),
            Ok(mut recording) => {
                admissions.count(&recording);
                if admissions.admit(&mut recording, skipped) {
                    exporter.add(&RecordingSubject::new(recording, rules), 0)?;
                }
            }
            Err(one) => skipped.push(one),
        }
    }
    for path in bare {
        match recording::read(path, &read_file) {
            Ok(mut recording) => {
                if admissions.admit(&mut recording, skipped) {
                    exporter.add(&RecordingSubject::new(recording, rules), 0)?;
                }
            }
            Err(one) => skipped.push(one),
        }
    }
    admissions.tidy(skipped);
    Ok(())
}
