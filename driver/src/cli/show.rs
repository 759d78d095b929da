//! The `show` subcommand.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::Context;
use crate::exit::Exit;
use crate::journal::DEFAULT_FOLDER;
use crate::load::Loader;
use crate::mutation::{MutantId, Part, Target};
use crate::options::{Inputs, SourceArgs};
use crate::printable::terminal_line;
use crate::recording::syntax::json::{self, Syntax};
use crate::recording::syntax::render::indented;
use crate::recording::{Exchange, Revision, reason, splice};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The mutant, as `list` or a report names it
    id: MutantId,

    /// Print the whole mutated file, as the tests would read it
    #[arg(long)]
    raw: bool,

    /// Without --fixtures, the responses that the run in this folder captured
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    output: PathBuf,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    sources: SourceArgs,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let rules = args.inputs.rules_to_judge(&context.mutants)?;
    let loader = Loader::new(&args.inputs, &args.sources, &rules);
    let loaded = loader.named_or_captured(&args.output, &context.mutants.operators)?;
    let (number, mutant) = loaded.find(args.id)?;
    let target = &loaded.targets[number.index()];
    let mut out = io::stdout().lock();
    if args.raw {
        // A body in its own file comes last, after a main file that only had a length to follow.
        out.write_all(
            &target.apply(&[mutant])?.pop().context("the mutant changes no file")?.bytes,
        )?;
        out.flush()?;
        return Ok(Exit::Finished);
    }
    let row = target.describe(mutant);
    let title = format!("{} {} {} {}", row.id, row.operator, row.part, row.path);
    let mut place = format!("{}:{}:{}", row.file, row.line, row.column);
    place.extend(
        row.request.iter().map(|request| format!(", exchange {}: {request}", row.exchange)),
    );
    let body_file = row.body_file.as_ref().map(|file| format!("The body is in {file}"));
    for line in [title.trim_end().to_owned(), place].into_iter().chain(body_file) {
        writeln!(out, "{}", terminal_line(&line))?;
    }

    let (before, after) = match target {
        Target::Source(file) => {
            let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
            (text(file.source().text()), text(&file.source().changed(file.change(mutant))?))
        }
        Target::Recording(recording) => {
            let exchange = recording.exchange_at(mutant.place);
            let view = if row.part == Part::Body { body } else { head };
            (
                view(exchange, &Revision::default())?,
                view(exchange, &recording.revision(&[mutant])?)?,
            )
        }
    };
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(2))
        .diff_lines(&before, &after);
    for line in diff.unified_diff().context_radius(3).to_string().lines() {
        let text = console::style(terminal_line(line));
        let text = match line.as_bytes().first() {
            Some(b'-') => text.red(),
            Some(b'+') => text.green(),
            _ => text,
        };
        writeln!(out, "{text}")?;
    }
    Ok(Exit::Finished)
}

fn head(exchange: &Exchange, revision: &Revision) -> Result<String> {
    let status = revision.status.or(exchange.status());
    let mut text: String =
        status.map(|status| format!("{status} {}\n", reason(status))).unwrap_or_default();
    for (index, header) in exchange.headers().iter().enumerate() {
        let changed = revision.headers.iter().find(|(at, _)| *at == index);
        let value = changed.map_or(Some(&header.value), |(_, value)| value.as_ref());
        text.extend(value.map(|value| format!("{}: {value}\n", header.name)));
    }
    Ok(text)
}

/// The body's JSON with a value a line, however it is stored.
fn body(exchange: &Exchange, revision: &Revision) -> Result<String> {
    let body = exchange.body().context("a mutant of a body has no body")?;
    let edits = revision.body.as_deref().unwrap_or_default();
    let mut text = Vec::new();
    for root in body.roots() {
        let span = root.span();
        let inside =
            edits.iter().filter(|edit| span.contains(&edit.span.start)).cloned().map(|mut edit| {
                edit.span = edit.span.start - span.start..edit.span.end.min(span.end) - span.start;
                edit
            });
        let value = splice(root.raw(), &inside.collect::<Vec<_>>())?;
        match json::parse(&value, Syntax::Loose) {
            Ok(tree) => indented(tree.value(&value, 0), 0, &mut text),
            Err(_) => text.extend(value),
        }
        text.push(b'\n');
    }
    Ok(String::from_utf8_lossy(&text).into_owned())
}
