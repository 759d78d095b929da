//! Counts the probes that the search needs, by replaying it against the verdicts of finished runs.
//!
//! No process is started: a probe fails if it holds a mutant that the finished run killed. The
//! counts therefore repeat exactly, and show what a change to the forecast saves or costs. They
//! leave out two things that real tests do: one mutant can mask another, and a failure's message
//! can name its cause. `tests/bench/search` runs this benchmark.

use std::env;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::journal::{self, Manifest};
use crate::schedule::{
    self, Census, Change, Entry, Failure, Ledger, Outcome, Probe, Reason, Status, Strategy, Suite,
    Tests, Trials, Witness,
};

/// The variable that lists the output folders, separated as in `PATH`.
const FOLDERS: &str = "HTTPMUT_BENCHMARK_FOLDERS";

/// A suite that answers from the verdicts of a finished run.
struct ReplayedSuite<'a> {
    /// The status of each mutant, by its number.
    statuses: &'a [Status],
    search_is_over: bool,
    probes: usize,
    rounds: usize,
}

impl ReplayedSuite<'_> {
    fn fails(&self, probe: &Probe) -> bool {
        match &probe.change {
            Change::Mutants(mutants) => {
                mutants.iter().any(|mutant| is_kill(self.statuses[mutant.index()]))
            }
            Change::Control(_) => false,
            Change::Values(_) | Change::Canary(_) | Change::Wreck(_) => true,
        }
    }
}

impl Suite for ReplayedSuite<'_> {
    fn run(&mut self, probes: &[Probe]) -> Vec<Outcome> {
        // Confirmation doesn't use the forecast, so the replay stops there.
        if self.search_is_over {
            return vec![Outcome::NotRun; probes.len()];
        }
        let with_mutants = probes.iter().filter(|probe| !probe.mutants().is_empty()).count();
        if with_mutants > 0 {
            self.probes += with_mutants;
            self.rounds += 1;
        }
        let answer = |probe| {
            if self.fails(probe) {
                Outcome::Failed(Failure {
                    tests: Vec::new(),
                    reason: Reason::Exit,
                    message: String::new(),
                    complete: false,
                    read: Vec::new(),
                })
            } else {
                Outcome::Passed { unopened: Vec::new() }
            }
        };
        probes.iter().map(answer).collect()
    }

    fn begin(&mut self, phase: &'static str) {
        self.search_is_over |= phase == "confirming";
    }

    fn distrust(&mut self) {}

    fn remarks(&mut self) -> Vec<String> {
        Vec::new()
    }
}

struct NoWitness;

impl Witness for NoWitness {
    fn entry(&mut self, _: &Entry) {}
    fn round(&mut self, _: &Ledger) {}
    fn confirming(&mut self, _: usize) {}
}

fn is_kill(status: Status) -> bool {
    matches!(status, Status::Killed | Status::Timeout)
}

/// What one replay of the search found, and what it cost.
struct Counts {
    mutants: usize,
    /// Each kill needs a probe of its own, so no search can use fewer probes than this.
    kills: usize,
    probes: usize,
    rounds: usize,
}

/// Searches the mutants that were killed or survived. The others took no part in the real search.
fn replay(census: &Census, statuses: &[Status]) -> Counts {
    let (searched, left_out): (Vec<_>, Vec<_>) = census.mutants().partition(|mutant| {
        let status = statuses[mutant.index()];
        is_kill(status) || status == Status::Survived
    });
    let mut ledger = Ledger::new(census);
    ledger.apply(&Entry::NeverRun { mutants: left_out });
    let mut suite = ReplayedSuite { statuses, search_is_over: false, probes: 0, rounds: 0 };
    // The result only says that the suite stopped the run after the search.
    schedule::decide(&mut Trials::new(&mut ledger, &mut suite, &mut NoWitness, Tests::Selected))
        .ok();

    for mutant in &searched {
        let (found, expected) = (ledger.status(*mutant), statuses[mutant.index()]);
        let agrees = found != Status::Pending && is_kill(found) == is_kill(expected);
        assert!(agrees || found == Status::Covered, "{} is {found:?}", census.id(*mutant));
    }
    let kills = ledger.kills().len();
    Counts { mutants: searched.len(), kills, probes: suite.probes, rounds: suite.rounds }
}

/// Prints a row for each strategy. Both number the mutants alike, so one run serves for both.
fn measure(folder: &Path) -> Result<()> {
    let mut manifest = Manifest::read(folder)?;
    let rules = manifest.rules.attach(&[]).map_err(anyhow::Error::msg)?;
    let census = manifest.census(folder, rules.clone())?;
    let finished = journal::read(folder, &census)?.ledger;
    let statuses: Vec<_> = census.mutants().map(|mutant| finished.status(mutant)).collect();
    ensure!(
        manifest.scope.strategy == Strategy::Exhaustive && !statuses.contains(&Status::Pending),
        "{} must hold a verdict for every mutant, from a run with --strategy exhaustive",
        folder.display()
    );

    for (name, strategy) in [("fields", Strategy::Fields), ("exhaustive", Strategy::Exhaustive)] {
        manifest.scope.strategy = strategy;
        let Counts { mutants, kills, probes, rounds } =
            replay(&manifest.census(folder, rules.clone())?, &statuses);
        println!("| {} | {name} | {mutants} | {kills} | {probes} | {rounds} |", folder.display());
    }
    Ok(())
}

#[test]
#[ignore = "a benchmark, which tests/bench/search runs"]
fn count_the_probes_of_the_search() -> Result<()> {
    let folders = env::var_os(FOLDERS).with_context(|| format!("{FOLDERS} is not set"))?;
    println!("| Folder | Strategy | Mutants | Kills | Probes | Rounds |");
    println!("|---|---|---|---|---|---|");
    env::split_paths(&folders).try_for_each(|folder| measure(&folder))
}
