//! Pooled verdicts must equal those of `--schedule solo`, on generated suites that keep state.
//!
//! `STATEFUL_SEEDS=0..200` chooses other seeds than the default few, and `STATEFUL_DRIVER` another
//! `httpmut-drive` binary. Add `--nocapture` to see each seed's result as it comes.

mod patterns;
mod suite;
mod warm;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};

use crate::project::{DRIVER, Project, Ran, installed, toolchain};
use crate::results::text;
use suite::Suite;

/// In these suites a response is handed from one test to another (3, 15, 54 and 171), and an earlier test makes a
/// later one more tolerant (5) or stricter (6). A change to the generator changes every suite.
const DEFAULT_SEEDS: [u64; 6] = [3, 5, 6, 15, 54, 171];

/// The status of each mutant or, under `--strategy fields`, of each fault, by a readable name.
type Verdicts = BTreeMap<String, String>;

#[test]
fn pooled_verdicts_equal_solo_verdicts_on_suites_that_keep_state() {
    let pytest = installed("pytest/bin/pytest");
    if !toolchain([&pytest]) {
        return;
    }
    let seeds = seeds_or(&DEFAULT_SEEDS);
    let mut failed = Vec::new();
    let mut totals = BTreeMap::<String, usize>::new();
    for &seed in &seeds {
        let suite = Suite::generate(seed);
        match compare(&suite, &pytest) {
            Ok(verdicts) => {
                println!("seed {seed}: {} verdicts agree ({})", verdicts.len(), suite.summary());
                for status in verdicts.into_values() {
                    *totals.entry(status).or_default() += 1;
                }
            }
            Err(difference) => {
                println!("seed {seed}: FAILED ({})\n{difference}\n{suite}", suite.summary());
                failed.push(seed);
            }
        }
    }
    println!("{} of {} suites agree, with {totals:?}", seeds.len() - failed.len(), seeds.len());
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

fn seeds_or(default: &[u64]) -> Vec<u64> {
    let Ok(range) = env::var("STATEFUL_SEEDS") else { return default.to_vec() };
    let number =
        |text: &str| text.parse().expect("STATEFUL_SEEDS is a seed, or a range such as 0..200");
    let seeds: Vec<u64> = match range.split_once("..") {
        Some((start, end)) => (number(start)..number(end)).collect(),
        None => vec![number(&range)],
    };
    assert!(!seeds.is_empty(), "STATEFUL_SEEDS={range} has no seed");
    seeds
}

/// Runs `suite` under both schedules. Returns the verdicts if they agree, or else what went wrong.
fn compare(suite: &Suite, pytest: &Path) -> Result<Verdicts, String> {
    let solo = run(suite, pytest, "solo")?;
    // Two runs that both fail to judge a mutant would agree, and show nothing.
    let is_decided = |status: &String| matches!(status.as_str(), "killed" | "survived");
    if solo.is_empty() || !solo.values().all(is_decided) {
        return Err(format!("the solo run did not decide every mutant: {solo:#?}"));
    }
    let pooled = run(suite, pytest, "pooled")?;
    let mut differences = Vec::new();
    for name in solo.keys().chain(pooled.keys()).collect::<BTreeSet<_>>() {
        let [solo, pooled] =
            [&solo, &pooled].map(|run| run.get(name).map_or("missing", String::as_str));
        if solo != pooled {
            differences.push(format!("  {name}: {solo} under solo, {pooled} under pooled"));
        }
    }
    if differences.is_empty() { Ok(solo) } else { Err(differences.join("\n")) }
}

/// Runs `suite` in a folder of its own, so that one schedule can leave nothing for the other.
fn run(suite: &Suite, pytest: &Path, schedule: &str) -> Result<Verdicts, String> {
    let project = Project::new();
    for (name, contents) in &suite.files {
        project.write(name, contents);
    }
    let driver = env::var_os("STATEFUL_DRIVER").map_or(PathBuf::from(DRIVER), PathBuf::from);
    let mut command = project.command(&driver);
    command.args(["--schedule", schedule]).args(suite.driver_flags().split(' '));
    command.arg("--").arg(pytest).args(suite.pytest_flags().split(' '));
    let ran = Ran::of(command.env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1"));
    if ran.code != Some(0) {
        return Err(format!(
            "the {schedule} run exited with {:?}:\n{}{}",
            ran.code, ran.stdout, ran.stderr
        ));
    }

    let rows =
        Ran::of(project.command(&driver).args(["report", "--format", "jsonl"])).success().rows();
    // The mutants of one fault differ only in their file.
    let owner = if suite.is_exhaustive { "file" } else { "endpoint" };
    let mut statuses = BTreeMap::<_, BTreeSet<_>>::new();
    for row in &rows {
        let name = [owner, "path", "operator"].map(|key| text(&row[key])).join(" ");
        statuses.entry(name).or_default().insert(text(&row["status"]));
    }
    let verdict = |statuses: BTreeSet<&str>| {
        if statuses.contains("killed") {
            "killed".to_owned()
        } else {
            Vec::from_iter(statuses).join(" and ")
        }
    };
    Ok(statuses.into_iter().map(|(name, statuses)| (name, verdict(statuses))).collect())
}
