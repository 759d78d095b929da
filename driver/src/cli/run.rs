//! The `run` subcommand.

use std::io::{self, BufWriter};
use std::time::Instant;

use anyhow::Result;

use super::gates;
use super::skipped::list_skipped;
use crate::capture;
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::journal::{Folder, Identity, Manifest, Snapshot};
use crate::load::Loader;
use crate::model::Status;
use crate::options::Options;
use crate::report::{Format, Results, printable, save_html};
use crate::run::budget::{Times, unless_out_of_time};
use crate::run::reuse::{self, Reuse};
use crate::run::{Run, RunInput, SetUp, Started};

/// `replay` is the start of the command that replays one of the run's mutants.
pub(super) fn run(options: &Options, replay: &[String]) -> Result<Exit> {
    let flags = &options.flags;
    let deadline = flags.time_budget.map(|budget| Instant::now() + budget);
    let gates = flags.gates.gates()?;
    let cancel = Cancel::on_interrupt()?.with_deadline(deadline);
    let loader = Loader::of_run(options);
    let mut set_up = SetUp::new(&loader, &flags.suite, options.jobs(), &cancel)?;
    let named = loader.named()?;
    let folder = Folder::claim(&flags.output)?;
    folder.start_debug_log()?;

    let manifest_of = |RunInput { index, shard, skipped, .. }: &RunInput| {
        let (identity, tests) = (Identity::of(options)?, flags.suite.arguments());
        anyhow::Ok(Manifest::new(identity, index, &tests, replay, shard.clone(), skipped.clone()))
    };
    let choose = || {
        let mut reuse = Reuse::begin(options, &folder, &mut set_up)?;
        let known = named.or_else(|| reuse.recordings(options, &folder));
        // The earlier run's verdicts can be read only if its mutants are in this run too.
        let earlier =
            Manifest::read(folder.path()).ok().filter(|_| flags.resume || flags.incremental);
        let headers = earlier.map_or(Vec::new(), |earlier| earlier.scope.headers);
        let input = RunInput::choose(options, (&loader, known), headers, &mut set_up)?;
        list_skipped(&input.skipped);
        if flags.resume || flags.incremental {
            reuse.decide(options, &mut set_up, (&folder, &manifest_of(&input)?), &input)?;
        }
        Ok((input, reuse))
    };
    let (input, reuse, started) = match unless_out_of_time(&cancel, choose())? {
        Some((mut input, mut reuse)) => {
            let started = Started::new(&mut set_up, &mut input, &mut reuse, &folder);
            (input, reuse, unless_out_of_time(&cancel, started)?)
        }
        None => (RunInput::without_files(options), Reuse::undecided(options), None),
    };
    let manifest = manifest_of(&input)?;
    let run = Run {
        index: &input.index,
        manifest: &manifest,
        folder: &folder,
        command: &set_up.command,
        snapshot: reuse.snapshot.as_ref(),
        reused: &reuse.events,
        remarks: &input.remarks,
        left_out: input.left_out,
        asked: reuse::asked(options)?,
        cancel: &cancel,
        schedule: flags.schedule,
        jobs: options.jobs(),
        // Only the taps show that sleeping tests aren't waiting for a service that they all share.
        may_exceed_jobs: flags.jobs.is_none()
            && manifest.has_captured()
            && flags.suite.system.environment_options().servers.is_empty(),
        deadline,
        resume: reuse.continues_journal,
        specification: options.specification.as_ref().zip(flags.specification.openapi.as_deref()),
        kill_matrix: flags.kill_matrix || flags.sources.is_bazel(),
    };
    let times =
        Times { budget: flags.time_budget.unwrap_or_default(), tests: set_up.time_of_tests };
    let verdicts = run.carry_out_within_budget(started, &times)?;
    if reuse.snapshot.is_some() {
        Snapshot::mark_edited(&folder)?;
    }

    let results = Results::new(&manifest, &verdicts);
    // First, since the summary's reader may close the pipe.
    let page = save_html(&results, folder.path());
    let written = Format::Text.write(&results, &mut BufWriter::new(io::stdout().lock()));
    eprintln!("The full report is in {}", printable(&page?.to_string_lossy()));
    if manifest.has_captured() {
        let captured = folder.path().join(capture::FOLDER);
        eprintln!("The captured responses are in {}", printable(&captured.to_string_lossy()));
    }
    if cancel.was_interrupted() && !verdicts.finished {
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
