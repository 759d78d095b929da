//! The `list` subcommand.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use super::skipped::list_skipped;
use crate::exit::Exit;
use crate::journal::DEFAULT_FOLDER;
use crate::load::Loader;
use crate::mutation::{Row, Target};
use crate::options::{Inputs, SourceArgs};
use crate::printable::terminal_line;
use crate::recording::{Exchange, Origin};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// How each row is printed
    #[arg(long, default_value = "text")]
    format: Format,

    /// A row for each file, with its format and its numbers of responses and mutants
    #[arg(long)]
    files: bool,

    /// Without --fixtures, the responses that the run in this folder captured
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    output: PathBuf,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    sources: SourceArgs,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Format {
    Text,
    Jsonl,
}

#[derive(serde::Serialize)]
struct FileRow {
    file: String,
    origin: Origin,
    format: String,
    responses: usize,
    /// Bodies that are one JSON value.
    json_bodies: usize,
    /// Bodies with a JSON value a line or an event.
    stream_bodies: usize,
    mutants: usize,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let rules = args.inputs.rules_to_list(&context.mutants)?;
    let loader = Loader::new(&args.inputs, &args.sources, &rules);
    let loaded = loader.named_or_captured(&args.output, &context.mutants.operators)?;
    list_skipped(&loaded.skipped);
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    for target in loaded.targets {
        if args.files {
            print(&mut out, args.format, &file_row(&target), file_line)?;
            continue;
        }
        for mutant in target.listed_mutants() {
            print(&mut out, args.format, &target.describe(mutant), line)?;
        }
    }
    out.flush()?;
    Ok(Exit::Finished)
}

fn print<T: serde::Serialize>(
    out: &mut impl Write,
    format: Format,
    row: &T,
    line: fn(&T) -> String,
) -> Result<()> {
    match format {
        Format::Text => out.write_all(terminal_line(&line(row)).as_bytes())?,
        Format::Jsonl => serde_json::to_writer(&mut *out, row)?,
    }
    Ok(out.write_all(b"\n")?)
}

fn line(row: &Row) -> String {
    let short = |json: &str| match json.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &json[..end]),
        None => json.to_owned(),
    };
    let after = if row.removed { "removed".into() } else { short(row.after.get()) };
    let place = format!("{} {}", row.part, row.path);
    let Row { id, file, line, column, operator, before, .. } = row;
    format!(
        "{id} {operator:4} {file}:{line}:{column} {}: {} -> {after}",
        place.trim_end(),
        short(before.get())
    )
}

fn file_row(target: &Target) -> FileRow {
    let exchanges = target.exchanges();
    let bodies = || exchanges.iter().filter_map(|exchange| exchange.own_json());
    let json_bodies = bodies().filter(|body| !body.framing().is_stream()).count();
    FileRow {
        file: target.path().to_string_lossy().into_owned(),
        origin: exchanges.first().map_or(Origin::File, Exchange::origin),
        format: target.format().to_owned(),
        responses: exchanges.len(),
        json_bodies,
        stream_bodies: bodies().count() - json_bodies,
        mutants: target.listed_mutants().count(),
    }
}

fn file_line(row: &FileRow) -> String {
    let FileRow { file, format, responses, mutants, .. } = row;
    if *responses == 0 {
        return format!("{file}: {format}; mutants {mutants}");
    }
    format!(
        "{file}: {format}; responses {responses}, with JSON {}, mutants {mutants}",
        row.json_bodies + row.stream_bodies
    )
}
