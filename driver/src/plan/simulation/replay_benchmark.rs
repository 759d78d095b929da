//! Counts the probes that the search needs, by replaying it against the verdicts of finished runs.
//!
//! No process is started: a probe fails if it holds a mutant that the finished run killed. The
//! counts therefore repeat exactly, and show what a change to the forecast saves or costs. They
//! leave out two things that real tests do: one mutant can mask another, and a failure's message
//! can name its cause. `tests/bench/search` prints the counts for the folders that it is given.
//! Without any, the test replays a run that a release stored.

use std::env;
use std::path::Path;

use anyhow::{Result, ensure};

use super::*;
use crate::journal::{self, Manifest, Purpose};
use crate::plan::phases::{search, select};

/// The variable that lists the output folders, separated as in `PATH`.
const FOLDERS: &str = "HTTPMUT_BENCHMARK_FOLDERS";

fn is_kill(status: Status) -> bool {
    matches!(status, Status::Killed | Status::Timeout)
}

/// Searches the mutants that were killed or survived, and prints the counts. The other mutants took
/// no part in the real search.
fn replay(index: &MutantIndex, statuses: &[Status]) {
    let (searched, left_out): (Vec<_>, Vec<_>) = index.mutants().partition(|mutant| {
        let status = statuses[mutant.index()];
        is_kill(status) || status == Status::Survived
    });
    let mut verdicts = Verdicts::new(index);
    verdicts.apply(&RunEvent::NeverRun { mutants: left_out });
    let suite = Simulated::new(index, |call| match call.change {
        Change::Mutants(all) => {
            fails_if(all.iter().any(|mutant| is_kill(statuses[mutant.index()])))
        }
        _ => TestEnding::Passed,
    });
    let log = suite.run_with(&mut verdicts, true, |planner| {
        select::propose(planner, true)?;
        search::decide(planner)
    });

    for mutant in &searched {
        let (found, expected) = (verdicts.status(*mutant), statuses[mutant.index()]);
        let agrees = found != Status::Pending && is_kill(found) == is_kill(expected);
        assert!(agrees || found == Status::Covered, "{} is {found:?}", index.id(*mutant));
    }
    let (kills, probes) = (verdicts.kills().len(), log.search_probes().len());
    println!("{} | {kills} | {probes} | {} |", searched.len(), log.rounds.len());
}

/// Prints a row for each strategy. Both number the mutants alike, so one run serves for both.
fn measure(folder: &Path) -> Result<()> {
    let mut manifest = Manifest::read(folder)?;
    let rules = manifest.rules.attach(&[]).map_err(anyhow::Error::msg)?;
    let index = manifest.index(folder, rules.clone(), Purpose::Reporting)?;
    let finished = journal::read(folder, &index)?.verdicts;
    ensure!(
        finished.finished && manifest.scope.strategy == Strategy::Exhaustive,
        "{} must hold a finished run with --strategy exhaustive",
        folder.display()
    );
    let statuses: Vec<_> = index.mutants().map(|mutant| finished.status(mutant)).collect();

    for (name, strategy) in [("fields", Strategy::Fields), ("exhaustive", Strategy::Exhaustive)] {
        manifest.scope.strategy = strategy;
        print!("| {} | {name} | ", folder.display());
        replay(&manifest.index(folder, rules.clone(), Purpose::Reporting)?, &statuses);
    }
    Ok(())
}

#[test]
fn the_search_finds_the_kills_of_finished_runs() -> Result<()> {
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/release/0.2.0/captured/finished");
    let folders = env::var_os(FOLDERS).unwrap_or_else(|| stored.into());
    println!("| Folder | Strategy | Mutants | Kills | Probes | Rounds |");
    println!("|---|---|---|---|---|---|");
    env::split_paths(&folders).try_for_each(|folder| measure(&folder))
}
