//! The `sequences` subcommand.

use std::io::{BufWriter, ErrorKind, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::skipped::list_skipped;
use crate::exit::Exit;
use crate::load;
use crate::mutation::{RecordingTarget, Target};
use crate::options::Inputs;
use crate::printable::terminal_line;
use crate::recording::Recording;
use httpmut_sequence::{
    Api, Coverage, Document, Factories, Format, Goal, Header, Options, Outcome, Plan, Recorder,
    Survey,
};

#[derive(clap::Args, Debug)]
#[command(mut_args = without_mutants)]
pub(super) struct Args {
    /// A Swagger 2 or OpenAPI 3 specification, in JSON or YAML
    #[arg(long, value_name = "FILE")]
    openapi: Option<PathBuf>,
    /// An operation to plan for: its operationId, or as in "POST /pets" [default: all]
    #[arg(long, value_name = "OPERATION")]
    target: Vec<String>,
    /// The most requests in a sequence [default: the suggested depth]
    #[arg(long, value_name = "N")]
    depth: Option<NonZeroUsize>,
    /// The most sequences for one target [default: 100 with --target, otherwise 20]
    #[arg(long, value_name = "N")]
    max_sequences: Option<NonZeroUsize>,
    /// A value for every input of this name
    #[arg(long, value_name = "NAME=VALUE")]
    factory: Vec<String>,
    /// How to print the plan
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Run the sequences, and write a HAR for each into this folder
    #[arg(long, value_name = "DIR", help_heading = "Recording")]
    record: Option<PathBuf>,
    /// The server to record from; no other is contacted
    #[arg(long, value_name = "URL", help_heading = "Recording")]
    base_url: Option<String>,
    /// Also send methods other than GET and HEAD
    #[arg(long, help_heading = "Recording")]
    allow_writes: bool,
    /// A header for every request; its value stays out of the files
    #[arg(long, value_name = "NAME: VALUE", help_heading = "Recording")]
    header: Vec<String>,
    /// How long one request, or one factory command, may take
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds, help_heading = "Recording")]
    timeout: Duration,
    #[command(flatten)]
    inputs: Inputs,
}

/// The flags that choose recordings come with some that mean nothing here.
fn without_mutants(flag: clap::Arg) -> clap::Arg {
    match flag.get_long() {
        Some("operators" | "skip-operators" | "ignore-path" | "preset") => flag.hide(true),
        Some("seed") => flag.help("Decides the generated values"),
        _ => flag,
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds =
        text.trim_end_matches('s').parse().ok().filter(|seconds| (0.001..1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a positive number of seconds")
}

pub(super) fn run(args: Args, context: &super::Context) -> Result<Exit> {
    let headers = args.header.iter().enumerate().map(|(index, line)| {
        Header::parse(line).map_err(|cause| {
            usage(format!("--header number {}: {cause}. Write it as 'Name: value'", index + 1))
        })
    });
    let headers: Vec<_> = headers.collect::<Result<_>>()?;
    let names = headers.iter().map(|header| header.name.clone()).collect();
    let factories = Factories::new(&context.factories, &args.factory, names).map_err(usage)?;
    let rules = args.inputs.rules(&context.mutants)?;
    let options = args.options(headers, rules.choices().seed)?;
    let paths = &args.inputs.fixtures;
    let loaded =
        (!paths.is_empty()).then(|| load::recordings(&args.inputs, paths, &rules)).transpose()?;
    let recordings: Option<Vec<_>> = loaded.as_ref().map(|loaded| {
        list_skipped(&loaded.skipped);
        loaded
            .targets
            .iter()
            .filter_map(Target::as_recording)
            .map(RecordingTarget::recording)
            .collect()
    });
    let (document, api) = args.api(recordings.as_deref())?;
    for name in factories.unused(&api) {
        say(format!("warning: the factory `{name}` fits no input"));
    }
    let plan = Plan::new(&api, &factories, &args.goal(&api)?);
    let recordings = recordings.filter(|_| args.openapi.is_some());
    let coverage = recordings.map(|recordings| Coverage::new(&api, &plan, &recordings));
    let survey = Survey { api: &api, plan: &plan, coverage: coverage.as_ref() };
    let recorder =
        options.as_ref().map(|options| Recorder::new(&api, &document, &factories, options));
    let recorder = recorder.transpose().map_err(usage)?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    match survey.write(args.format, &mut out).and_then(|()| out.flush()) {
        // That nobody reads the plan to its end is no reason not to record it.
        Err(error) if error.kind() == ErrorKind::BrokenPipe && recorder.is_some() => {}
        written => written?,
    }
    if let Some(notice) = survey.cap_notice().filter(|_| !matches!(args.format, Format::Text)) {
        say(notice);
    }
    recorder.map_or(Ok(Exit::Finished), |recorder| record(recorder, survey))
}

/// Tells of progress. Names in it come from files and from the server.
fn say(line: String) {
    eprintln!("{}", terminal_line(&crate::mask::message(&line)));
}

fn usage(message: String) -> anyhow::Error {
    Exit::Usage.because(message)
}

impl Args {
    fn api(&self, recordings: Option<&[&Recording]>) -> Result<(Document, Api)> {
        let Some(path) = &self.openapi else {
            let advice = "nothing to plan from. Give --openapi FILE, --fixtures PATH, or both";
            let api = httpmut_sequence::infer(recordings.ok_or_else(|| usage(advice.into()))?);
            return match api.operation_count() {
                0 => Err(usage(
                    "the fixtures hold no requests to plan from. Give --openapi FILE".into(),
                )),
                _ => Ok((Document::default(), api)),
            };
        };
        let in_file = |cause| usage(format!("{}: {cause}", path.display()));
        let document = Document::load(path).map_err(in_file)?;
        let (api, warnings) = document.api().map_err(in_file)?;
        for warning in warnings {
            say(format!("warning: {}: {warning}", path.display()));
        }
        Ok((document, api))
    }

    fn goal(&self, api: &Api) -> Result<Goal> {
        let mut targets = Vec::new();
        for name in &self.target {
            let target = api.find(name).map_err(|cause| usage(format!("--target: {cause}")))?;
            if !targets.contains(&target) {
                targets.push(target);
            }
        }
        let (targets, cap) = match targets.is_empty() {
            true => ((0..api.operation_count()).collect(), 20),
            false => (targets, 100),
        };
        Ok(Goal {
            targets,
            depth: self.depth.map(usize::from),
            cap: self.max_sequences.map_or(cap, usize::from),
            writes: self.allow_writes || self.record.is_none(),
        })
    }

    /// How to record, if that is asked for. A `base-url` alone, as in `httpmut.toml`, sends nothing.
    fn options(&self, headers: Vec<Header>, seed: u64) -> Result<Option<Options>> {
        let Some(folder) = self.record.clone() else { return Ok(None) };
        let advice = "--record needs --base-url URL, the server to record from";
        let base_url = self.base_url.clone().ok_or_else(|| usage(advice.into()))?;
        let (writes, timeout) = (self.allow_writes, self.timeout);
        Ok(Some(Options { base_url, folder, headers, writes, timeout, seed }))
    }
}

fn record(mut recorder: Recorder, Survey { api, plan, coverage }: Survey) -> Result<Exit> {
    let (mut recorded, mut present, mut held_back, mut failed) = (0, 0, 0, 0);
    for sequence in &plan.sequences {
        if coverage.is_some_and(|coverage| coverage.has(sequence)) {
            present += 1;
            continue;
        }
        match recorder.record(sequence) {
            Outcome::Recorded(path) => {
                recorded += 1;
                say(format!("recorded {}", path.display()));
            }
            Outcome::Exists(path) => {
                present += 1;
                say(format!("kept {}; delete it to record it again", path.display()));
            }
            Outcome::NeedsWrites => {
                held_back += 1;
                say(format!("skipped {}: it needs a request that writes", sequence.title(api)));
            }
            Outcome::Failed(causes, partial) => {
                failed += 1;
                say(format!("failed {}", sequence.title(api)));
                causes.iter().for_each(|cause| say(format!("  {cause}")));
                if let Some(path) = partial {
                    say(format!("  what was answered is in {}", path.display()));
                }
            }
        }
    }
    eprintln!("{recorded} recorded, {present} there already, {failed} failed, {held_back} skipped");
    let advice = "Methods other than GET and HEAD are sent only with --allow-writes";
    if held_back == plan.sequences.len() {
        return Err(usage(format!("nothing was sent. {advice}")));
    } else if held_back > 0 {
        eprintln!("{advice}");
    }
    Ok(if failed > 0 { Exit::GateFailed } else { Exit::Finished })
}
