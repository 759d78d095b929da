//! The `replay` subcommand.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::execute::system::Cancel;
use crate::execute::{Replay, Replayed, TestBed, WatchedFiles};
use crate::exit::Exit;
use crate::journal::{DEFAULT_FOLDER, Folder};
use crate::legal::Legal;
use crate::load::{Loaded, Loader};
use crate::model::TargetNo;
use crate::mutation::{MutantId, Target};
use crate::options::{Inputs, SourceArgs, SpecificationArgs, SuiteArgs};
use crate::report::printable;
use crate::run::{SetUp, discovery, test_command};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The mutant, the pool or the legal response, as `list` or a report names it
    id: MutantId,

    /// Run only this test, as a report names it
    #[arg(long, value_name = "NAME", conflicts_with_all = ["print_env", "keep"])]
    test: Option<String>,

    /// Run nothing, and print the variables that switch the mutant on, as for a debugger
    #[arg(long)]
    print_env: bool,

    /// Leave a copy of the working folder that has the mutant on disk, and what the tests wrote
    #[arg(long, conflicts_with = "print_env")]
    keep: bool,

    /// The folder in which --print-env keeps the mutant, and in which a run has captured responses
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    output: PathBuf,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    sources: SourceArgs,

    #[command(flatten)]
    suite: SuiteArgs,

    #[command(flatten)]
    specification: SpecificationArgs,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let rules = args.inputs.rules_to_judge(&context.mutants)?;
    let loader = Loader::new(&args.inputs, &args.sources, &rules);
    let command = (!args.print_env).then(|| test_command(&loader, &args.suite)).transpose()?;
    // A run's captured responses save capturing them again.
    let may_be_captured = args.suite.system.asks_for_capture() || args.inputs.fixtures.is_empty();
    let stored =
        may_be_captured.then(|| Loaded::captured_in(&args.output, &context.mutants.operators));
    let stored = stored.and_then(|loaded| loaded.ok()?);
    let specification = args.specification.load()?;
    let find = |loaded: &Loaded| match loaded.find(args.id) {
        Ok((target, mutant)) => Ok((target, Replayed::Mutants(vec![mutant]))),
        Err(unknown) => {
            let legal = Legal::new(&loaded.targets, specification.as_ref()).find(args.id);
            legal
                .map(|(target, variant)| (target, Replayed::LegalResponse(variant.changes)))
                .ok_or(unknown)
        }
    };
    let loaded = match stored.filter(|loaded| loaded.has_rules(&rules) && find(loaded).is_ok()) {
        Some(loaded) => loaded,
        None => match loader.named()? {
            Some(named) => named,
            None => {
                let cancel = Cancel::new()?;
                discovery::responses(&loader, &mut SetUp::new(&loader, &args.suite, 1, &cancel)?)?
            }
        },
    };
    let watched = WatchedFiles::of(&loaded.targets, &loaded.skipped);
    let options = args.suite.environment_options();
    let changes = match find(&loaded) {
        Ok(change) => vec![change],
        Err(unknown) => {
            let pool = pool(&args, &loader, &loaded.targets, &watched)?.ok_or(unknown)?;
            let with_values = |number: TargetNo| {
                let recording = loaded.targets[number.index()].as_recording()?;
                Some((number, Replayed::Mutants(recording.other_values().collect())))
            };
            pool.into_iter().filter_map(with_values).collect()
        }
    };
    let replay = Replay::new(&watched, &options, args.id, &loaded.targets, &changes)?;
    if let Some(command) = command {
        return replay.run(&command, args.test.as_deref(), args.keep, |remark| {
            eprintln!("{}", printable(remark))
        });
    }

    let folder = Folder::claim(&args.output)?;
    let mut out = io::stdout().lock();
    for (name, value) in replay.prepare(&folder.path().join("replay").join(args.id.to_string()))? {
        out.write_all(&[name.as_bytes(), b"=", &quoted(&value)?, b"\n"].concat())?;
    }
    Ok(Exit::Finished)
}

/// The recordings whose pool of other values has the id: one, all, or those that some test reads.
fn pool(
    args: &Args,
    loader: &Loader,
    targets: &[Target],
    watched: &WatchedFiles,
) -> Result<Option<Vec<TargetNo>>> {
    let target = |number: &TargetNo| &targets[number.index()];
    let is_named = |pool: &Vec<TargetNo>| Target::pool_id(pool.iter().map(target)) == args.id;
    let is_recording = |number: &TargetNo| target(number).as_recording().is_some();
    let recordings = (0..targets.len()).map(TargetNo::new).filter(is_recording);
    let mut plain = recordings.clone().map(|it| vec![it]).chain([recordings.collect()]);
    let found = plain.find(is_named);
    let (None, 3.., Ok(command)) = (&found, targets.len(), test_command(loader, &args.suite))
    else {
        return Ok(found);
    };
    let options = args.suite.environment_options();
    // If the tests can't tell, a wrong id is the likelier cause.
    let Ok(bed) = TestBed::start(watched.clone(), &options, &command, &Cancel::new()?) else {
        return Ok(None);
    };
    let reads = bed.read_map(targets);
    let recordings_of =
        |test| reads.within_reach_of(test).into_iter().filter(is_recording).collect();
    Ok(reads.tests().map(recordings_of).find(is_named))
}

/// Quoted only where a shell needs it, so that `env $(...)` works as well as `eval`.
fn quoted(value: &OsStr) -> Result<Vec<u8>> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+=:,@".contains(byte);
    Ok(match value.as_bytes() {
        bytes if bytes.iter().all(is_plain) => bytes.to_vec(),
        bytes => shlex::bytes::try_quote(bytes)?.into_owned(),
    })
}
