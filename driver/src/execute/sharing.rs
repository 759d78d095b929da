//! Judges several probes in one process.

use std::sync::atomic::Ordering;

use anyhow::Result;

use super::batch::Batch;
use super::judge::{Job, Judge};
use super::launcher::Launcher;
use super::serving::Serving;
use super::system::FileIndex;
use crate::schedule::{Outcome, TestName};

/// One turn's changes and lists of tests.
#[derive(Default)]
struct Turn<'a> {
    files: Vec<(FileIndex, Vec<u8>)>,
    lists: Vec<&'a [TestName]>,
    /// Each job's position in the round, and the files that it changes.
    jobs: Vec<(usize, Vec<FileIndex>)>,
}

/// The outcome of each job of `batch`, by its position in the round. Whatever the shared process
/// leaves in doubt is run again alone.
pub(super) fn run(
    judge: &Judge,
    launcher: &mut Launcher,
    batch: &Batch,
    jobs: &[Job],
) -> Result<Vec<(usize, Outcome)>> {
    let mut outcomes = Vec::new();
    if !batch.controls.is_empty() && !launcher.is_cancelled() {
        outcomes = together(judge, launcher, batch, jobs)?;
    }
    for at in batch.turns.concat() {
        if outcomes.iter().all(|outcome| outcome.0 != at) {
            outcomes.push((at, judge.alone(launcher, &jobs[at])?));
        }
    }
    Ok(outcomes)
}

fn together(
    judge: &Judge,
    launcher: &mut Launcher,
    batch: &Batch,
    jobs: &[Job],
) -> Result<Vec<(usize, Outcome)>> {
    let mut turns = Vec::new();
    for members in &batch.turns {
        let mut turn = Turn::default();
        for at in members {
            let files = judge.serve(&jobs[*at].probe.change)?.files;
            turn.jobs.push((*at, files.iter().map(|file| file.0).collect()));
            turn.files.extend(files);
            turn.lists.push(&jobs[*at].tests);
        }
        turns.push(turn);
    }
    // A control that repeats a job's tests needs a turn in which nothing is changed.
    let selections = batch.controls.iter().map(|subject| judge.selections.of(*subject));
    if selections.clone().any(|selection| selection.repeatable) {
        turns.push(Turn::default());
    }
    let controls: Vec<&[TestName]> = selections.map(|it| it.tests.as_slice()).collect();
    turns.last_mut().expect("a batch has a job").lists.extend(&controls);

    let ordered = turns.iter_mut().map(|turn| {
        let serving = Serving {
            name: "shared".to_owned(),
            files: std::mem::take(&mut turn.files),
            prebuilt: None,
        };
        (serving, judge.orders(turn.lists.clone(), false))
    });
    let transcripts = judge.baseline.runner.in_turns(launcher, &ordered.collect::<Vec<_>>())?;
    transcripts.iter().for_each(|transcript| judge.note(transcript));

    let controls = controls.concat();
    let Some(last) = transcripts.get(turns.len() - 1) else { return Ok(Vec::new()) };
    let checked: Vec<_> = last.tests.iter().filter(|test| controls.contains(&test.name)).collect();
    // A process that ran out of time, or was ended, shows nothing of leaks.
    let mut complaints = checked.iter().filter_map(|test| test.complaint.as_ref()).peekable();
    let is_clean = complaints.peek().is_none() && checked.len() == controls.len();
    judge.leaks.fetch_or(complaints.any(|it| it.ending.is_none()), Ordering::Relaxed);
    // What a test wrote to a recording would be read in place of the next turn's change.
    let wrote = turns.len() > 1 && transcripts.iter().any(|it| !it.written.is_empty());
    if !is_clean || wrote || transcripts.iter().any(|it| it.outside.is_some()) {
        return Ok(Vec::new());
    }

    let mut outcomes = Vec::new();
    for (turn, transcript) in turns.iter().zip(&transcripts) {
        for (at, files) in &turn.jobs {
            let outcome = judge.of_selected(launcher, &jobs[*at], files, transcript)?;
            outcomes.extend(outcome.map(|outcome| (*at, outcome)));
        }
    }
    Ok(outcomes)
}
