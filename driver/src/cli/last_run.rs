//! Opens the results in an output folder, for the subcommands that go on from a run.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;

use super::Context;
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::journal::{self, DEFAULT_FOLDER, Manifest, Purpose, Suggestions};
use crate::load::Loader;
use crate::model::{MutantIndex, Verdicts};
use crate::options::{Inputs, SourceArgs, SpecificationArgs, SuiteArgs};
use crate::report::{Results, printable};
use crate::run::revisit::TestSetup;
use crate::secrets::{self, PLACEHOLDER};

pub(super) struct LastRun {
    folder: PathBuf,
    manifest: Manifest,
    pub index: MutantIndex,
    pub suggestions: Suggestions,
}

/// The flags of `suggest` and `recheck`.
#[derive(clap::Args, Debug)]
pub(super) struct FollowUpArgs {
    /// The folder with the results of a run
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    pub output: PathBuf,

    /// Only the cause with this number in the report
    #[arg(long, value_name = "N")]
    pub cause: Option<usize>,

    /// How many executions of the tests run at once [default: the number of cores, or 1 with --cause]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// A shell command that puts a service back before each execution [default: that of the run]
    #[arg(long, value_name = "COMMAND")]
    reset: Option<String>,

    /// The test command [default: that of the run]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// The flags that a run keeps for `replay`, which say how its tests were run.
#[derive(Parser)]
struct StoredFlags {
    #[arg(long)]
    config: Option<PathBuf>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    suite: SuiteArgs,
    #[command(flatten)]
    specification: SpecificationArgs,
}

impl LastRun {
    pub(super) fn open(folder: &Path, context: &Context, purpose: Purpose) -> Result<Self> {
        let manifest = Manifest::read(folder)?;
        // A secret of the command may be given in the variable that its placeholder names.
        for found in manifest.tests.iter().flat_map(|word| PLACEHOLDER.captures_iter(word)) {
            if let Some(value) = std::env::var(&found["name"]).ok().filter(|it| !it.is_empty()) {
                secrets::add(&found["name"], &value);
            }
        }
        Ok(Self {
            folder: folder.to_owned(),
            index: manifest.index(folder, &context.mutants.operators, purpose)?,
            manifest,
            suggestions: Suggestions::read(folder)?,
        })
    }

    /// The verdicts as the run left them.
    pub(super) fn own_verdicts(&self) -> Result<Verdicts<'_>> {
        Ok(journal::read(&self.folder, &self.index)?.verdicts)
    }

    /// The verdicts with what rechecks have learnt since.
    pub(super) fn verdicts(&self) -> Result<Verdicts<'_>> {
        let mut verdicts = self.own_verdicts()?;
        journal::rechecks::apply(&self.folder, &mut verdicts)?;
        Ok(verdicts)
    }

    pub(super) fn results<'a>(&'a self, verdicts: &'a Verdicts<'a>) -> Results<'a> {
        Results::new(&self.manifest, verdicts).with_suggestions(&self.suggestions)
    }

    /// Runs the tests as the run did, but with the command in `args` if there is one.
    pub(super) fn test_setup(&self, args: &FollowUpArgs) -> Result<TestSetup> {
        let Manifest { replay, tests, .. } = &self.manifest;
        let restored = |word: &String| OsString::from(&*secrets::restore(word));
        let stored: Vec<_> = tests.iter().map(restored).collect();
        let mut named = stored.clone();
        if !args.command.is_empty() {
            let is_program = |word: &OsString| word.as_encoded_bytes().starts_with(b"--test-exe=");
            let replaces_programs = !args.command[0].as_encoded_bytes().starts_with(b"-");
            named.truncate(named.iter().position(|word| word == "--").unwrap_or(named.len()));
            named.retain(|word| !(replaces_programs && is_program(word)));
            named.extend([OsString::from("--")].into_iter().chain(args.command.iter().cloned()));
        }
        let is_same_command = named == stored;
        if let Some(command) = &args.reset {
            let mut flags = named.iter().take_while(|word| *word != "--");
            let earlier = flags.position(|word| word.as_encoded_bytes().starts_with(b"--reset="));
            named.splice(
                earlier.map_or(0..0, |at| at..at + 1),
                [format!("--reset={command}").into()],
            );
        }
        check_restored(&named)?;
        let flags = replay.iter().skip(1).map(restored).chain(named.iter().cloned());
        let flags = StoredFlags::try_parse_from([OsString::new()].into_iter().chain(flags))
            .map_err(|error| {
                Exit::Usage.because(format!("the run's flags can't be used again: {error}"))
            })?;
        let loader = Loader::new(&flags.inputs, &flags.sources, &self.index.rules);
        let command = crate::run::test_command(&loader, &flags.suite)?;
        if args.command.is_empty() {
            eprintln!(
                "The tests are those of the run: {}",
                printable(tests.join(" ").trim_start_matches("-- "))
            );
        }
        // Several jobs cost a run of the tests side by side, which is more than one cause gains by them.
        let cores = std::thread::available_parallelism().ok().filter(|_| args.cause.is_none());
        Ok(TestSetup {
            command,
            is_same_command,
            environment: flags.suite.environment_options(),
            skipped: self.manifest.skipped.clone(),
            specification: flags.specification.load()?,
            jobs: args.jobs.or(cores).unwrap_or(NonZeroUsize::MIN),
            cancel: Cancel::on_interrupt()?,
        })
    }
}

fn check_restored(words: &[OsString]) -> Result<()> {
    let words = words.join(" ".as_ref());
    let Some(name) = PLACEHOLDER.captures(&words.to_string_lossy()).map(|it| it["name"].to_owned())
    else {
        return Ok(());
    };
    Err(Exit::Usage.because(format!(
        "the run's test command had a secret in it, which was not stored. Set the variable {name} \
         to it, or give the command again after `--`."
    )))
}
