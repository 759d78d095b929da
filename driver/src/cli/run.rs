//! The `run` subcommand.

use std::io::{self, BufWriter};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::gates::{self, GateArgs};
use super::inputs::{Inputs, Loaded, list_skipped};
use super::sources::SourceArgs;
use super::suite::{SuiteArgs, duration};
use super::{Context, pasted};
use crate::execute::TestCommand;
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::gate::Gates;
use crate::journal::{DEFAULT_FOLDER, Folder, Manifest, Shard, Snapshot};
use crate::mutation::MutantId;
use crate::recording::Skipped;
use crate::report::{Format, Results, printable, save_html};
use crate::run::budget::unless_out_of_time;
use crate::run::{Run, Schedule, Tracer, incremental, shard, since};
use crate::schedule::{Census, Scope, Status, Strategy};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    output: PathBuf,

    /// Which mutants need a verdict
    #[arg(long, value_enum, default_value_t = Strategy::Fields)]
    strategy: Strategy,

    /// How the mutants are run
    #[arg(long, value_enum, default_value_t = Schedule::Auto)]
    pub(super) schedule: Schedule,

    /// Only the mutants whose ids this file has, one a line, each with a verdict of its own
    #[arg(long, value_name = "FILE")]
    mutants: Option<PathBuf>,

    /// How many executions of the tests run at once [default: all cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Stop after this time, such as 60s or 10m. Statuses and shallow fields come first
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time_budget: Option<Duration>,

    /// Run every test that reads a killed mutant, and record those that miss it
    #[arg(long)]
    kill_matrix: bool,

    /// Go on with the unfinished run in the output folder
    #[arg(long)]
    resume: bool,

    /// Only the recordings that changed since this commit, or whose tests did
    #[arg(long, value_name = "GIT_REF", conflicts_with = "mutants")]
    since: Option<String>,

    /// Reuse the last run's verdicts where the recording, the command and the files that its tests
    /// open are unchanged
    #[arg(long, conflicts_with = "resume")]
    incremental: bool,

    /// Only the Kth of N shares of the recordings, from 1. `merge` joins the results
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    gates: GateArgs,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    pub(super) sources: SourceArgs,

    #[command(flatten)]
    pub(super) suite: SuiteArgs,
}

impl Args {
    /// The mutants of the run, the files that it skips, and its shard.
    pub(super) fn census(
        &self,
        context: &Context,
        command: &TestCommand,
        cancel: &Cancel,
    ) -> Result<(Census, Vec<Skipped>, Option<Shard>)> {
        let rules = self.inputs.rules(context)?;
        let only = self.mutants.as_deref().map(read_ids).transpose()?;
        let recordings = || self.suite.recordings(&self.inputs, &rules, cancel);
        let Loaded { subjects, skipped } = self.sources.load(&self.inputs, &rules, recordings)?;
        let options = &self.suite.system.stage_options();
        let tracer = Tracer { skipped: &skipped, command, options, cancel };
        let among =
            self.since.as_ref().map(|it| since::recordings(&tracer, &subjects, it)).transpose()?;
        let shard = self.shard.clone().map(|shard| Shard { among: among.clone(), ..shard });
        let files = shard.as_ref().map(|it| shard::share(&subjects, it)).or(among);
        let scope = Scope { strategy: self.strategy, only, seed: rules.seed(), files };
        let census = Census::new(subjects, rules, scope);
        if census.scope.files.is_none() {
            check_mutants(&census)?;
        }
        Ok((census, skipped, shard))
    }

    /// For a run whose time was up before it had chosen its files.
    fn empty_census(&self, context: &Context) -> Result<Census> {
        let rules = self.inputs.rules(context)?;
        let scope = Scope { strategy: self.strategy, only: None, seed: rules.seed(), files: None };
        Ok(Census::new(Vec::new(), rules, scope))
    }

    pub(super) fn gates(&self) -> Result<Gates> {
        if self.shard.is_some() && self.gates.any() {
            return Err(Exit::Usage.because(
                "a shard is a partial run, on which no gate passes. Give --min-score and --baseline \
                 to `merge`; in httpmut.toml, put them under [merge].",
            ));
        }
        self.gates.gates()
    }

    pub(super) fn jobs(&self) -> usize {
        self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let deadline = args.time_budget.map(|budget| Instant::now() + budget);
    let command = args.sources.command(&args.suite)?;
    let gates = args.gates()?;
    let cancel = Cancel::on_interrupt()?.with_deadline(deadline);
    let (census, skipped, shard) =
        match unless_out_of_time(&cancel, args.census(context, &command, &cancel))? {
            Some(chosen) => chosen,
            None => (args.empty_census(context)?, Vec::new(), args.shard.clone()),
        };
    list_skipped(&skipped);
    let options = &args.suite.system.stage_options();
    let tracer = Tracer { skipped: &skipped, command: &command, options, cancel: &cancel };

    let folder = Folder::claim(&args.output)?;
    let mut manifest = Manifest::new(&census, args.suite.arguments(), skipped.clone());
    (manifest.replay, manifest.shard) = (pasted::replay_words(), shard);
    manifest.conditions = pasted::conditions();
    let snapshot = Snapshot::take(folder.path(), &tracer.programs(), args.incremental);
    let reused = match snapshot.as_ref().filter(|_| args.incremental) {
        Some(now) if !cancel.is_out_of_time() => {
            let reused = incremental::reusable(&tracer, folder.path(), &manifest, &census, now);
            unless_out_of_time(&cancel, reused)?.unwrap_or_default()
        }
        _ => Vec::new(),
    };
    let run = Run {
        census: &census,
        manifest: &manifest,
        folder: &folder,
        command: &command,
        stage: options,
        snapshot: snapshot.as_ref(),
        reused: &reused,
        cancel: &cancel,
        schedule: args.schedule,
        jobs: args.jobs(),
        deadline,
        resume: args.resume,
        kill_matrix: args.kill_matrix || args.sources.is_bazel(),
    };
    let ledger = run.carry_out_within_budget()?;

    let results = Results::new(&manifest, &ledger);
    // First, since the summary's reader may close the pipe.
    let page = save_html(&results, folder.path());
    let written = Format::Text.write(&results, &mut BufWriter::new(io::stdout().lock()));
    eprintln!("The full report is in {}", printable(&page?.to_string_lossy()));
    if cancel.was_interrupted() && !ledger.finished {
        return Ok(Exit::Interrupted);
    }
    let has_source_score = results.source.as_ref().is_some_and(|it| it.score.is_some());
    if results.score.decided() == 0 && !has_source_score && results.score.counts[&Status::Error] > 0
    {
        gates::pass(&gates, &results, Ok(()))?;
        return Err(Exit::Baseline.because("no mutant could be judged, for the reasons above"));
    }
    gates::pass(&gates, &results, written)
}

fn read_ids(path: &Path) -> Result<Vec<MutantId>> {
    let wrong =
        |cause: String| Exit::Usage.because(format!("--mutants {}: {cause}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|error| wrong(error.to_string()))?;
    let mut ids = Vec::new();
    for (line, number) in text.trim_start_matches('\u{FEFF}').lines().map(str::trim).zip(1..) {
        if !line.is_empty() && !line.starts_with('#') {
            let advice = "`httpmut-drive list` gives the ids";
            let bad = |_| wrong(format!("line {number}, {line:?}, is not a mutant's id; {advice}"));
            ids.push(line.parse().map_err(bad)?);
        }
    }
    if ids.is_empty() {
        return Err(wrong("it has no ids; write one a line".to_owned()));
    }
    Ok(ids)
}

fn check_mutants(census: &Census) -> Result<()> {
    if let Some(only) = &census.scope.only {
        let found: FxHashSet<_> = census.mutants().map(|mutant| census.id(mutant)).collect();
        if let Some(id) = only.iter().find(|id| !found.contains(id)) {
            return Err(Exit::Usage.because(format!(
                "--mutants: no mutant has the id {id}. Use the working folder, the --fixtures and \
                 the --operators with which it was listed."
            )));
        }
    }
    if census.mutants().len() == 0 {
        return Err(Exit::Usage.because(
            "the files have no mutants. Loosen --operators, --skip-operators or --ignore-path.",
        ));
    }
    Ok(())
}
