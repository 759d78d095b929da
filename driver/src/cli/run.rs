//! The `run` subcommand.

use std::io::{self, BufWriter};
use std::time::Instant;

use anyhow::Result;

use super::gates;
use super::skipped::list_skipped;
use crate::capture;
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::journal::{Folder, Manifest, Snapshot};
use crate::load::RunInput;
use crate::model::Status;
use crate::options::Options;
use crate::report::{Format, Results, printable, save_html};
use crate::run::budget::unless_out_of_time;
use crate::run::reuse::Reuse;
use crate::run::{ImpactFinder, Run, Started};

/// `replay` is the start of the command that replays one of the run's mutants.
pub(super) fn run(options: &Options, replay: &[String]) -> Result<Exit> {
    let flags = &options.flags;
    let deadline = flags.time_budget.map(|budget| Instant::now() + budget);
    let gates = flags.gates.gates()?;
    let cancel = Cancel::on_interrupt()?.with_deadline(deadline);
    let mut input = RunInput::load(options, &cancel)?;
    list_skipped(&input.skipped);

    let folder = Folder::claim(&flags.output)?;
    folder.start_debug_log()?;
    if flags.resume || flags.incremental {
        // The earlier run's verdicts can be read only if its mutants are in this run too.
        input.index.set_headers(
            Manifest::read(folder.path()).map_or(Vec::new(), |earlier| earlier.scope.headers),
        );
    }
    let manifest_of = |RunInput { index, shard, skipped, .. }: &RunInput| {
        options.manifest(index, replay.to_vec(), shard.clone(), skipped.clone())
    };
    let manifest = manifest_of(&input)?;
    let environment = &flags.suite.system.environment_options();
    let mut reuse = None;
    if input.index.targets().len() > 0 {
        let finder = ImpactFinder {
            skipped: &input.skipped,
            command: &input.command,
            environment,
            cancel: &cancel,
        };
        let decided = Reuse::decide(options, &finder, &folder, &manifest, &input.index);
        reuse = unless_out_of_time(&cancel, decided)?;
    }
    let (reuse, started) = match reuse {
        Some(mut reuse) => {
            let started = Started::new(&mut input, &mut reuse, environment, &cancel);
            (reuse, unless_out_of_time(&cancel, started)?)
        }
        None => {
            input = RunInput::without_files(options, input.command);
            (Reuse::undecided(options), None)
        }
    };
    let manifest = manifest_of(&input)?;
    let run = Run {
        index: &input.index,
        manifest: &manifest,
        folder: &folder,
        command: &input.command,
        snapshot: reuse.snapshot.as_ref(),
        reused: &reuse.events,
        remarks: &input.remarks,
        cancel: &cancel,
        schedule: flags.schedule,
        jobs: options.jobs(),
        // Only the taps show that sleeping tests aren't waiting for a service that they all share.
        may_exceed_jobs: flags.jobs.is_none()
            && manifest.has_captured()
            && environment.servers.is_empty(),
        deadline,
        resume: reuse.continues_journal,
        kill_matrix: flags.kill_matrix || flags.sources.is_bazel(),
    };
    let verdicts = run.carry_out_within_budget(started)?;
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
