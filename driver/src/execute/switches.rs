//! Builds the tests once, with every source mutant that the compiler will take behind a switch.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::command::TestCommand;
use super::overrides::{Overrides, Prebuilt};
use super::system::{Ending, FileIndex};
use super::test_bed::TestBed;
use crate::model::{MutantIndex, MutantNo, RunEvent};
use crate::mutation::MutantId;
use crate::plan::Change;
use crate::plan::switches::{Attempt, Found, find_build};
use crate::source::{self, Channels, Mention, Schemata, Switch};

/// A build with switches that passes the tests.
pub(crate) struct Switches {
    pub(super) prebuilt: Arc<Prebuilt>,
    /// How long the tests take in this build.
    pub(super) wall: Duration,
    /// The mutants that this build can switch on.
    mutants: FxHashSet<MutantNo>,
    /// Those of the mutants that the tests reach.
    reached: FxHashSet<MutantNo>,
    /// The files that the build opened, and that therefore can't change without another build.
    compiled_in: BTreeSet<FileIndex>,
}

impl Switches {
    /// Whether this build can stand in for one with `changes`, which give `overrides`.
    pub(super) fn cover(&self, changes: &[&Change], overrides: &Overrides) -> bool {
        let mut files = overrides.files.iter().map(|(file, _)| *file);
        match changes {
            // The unmutated tests are run to check the real build, so they get one.
            [Change::Nothing] => false,
            [Change::Mutants(mutants)] if mutants.iter().any(|m| self.mutants.contains(m)) => true,
            [Change::Control(_)] if files.clone().all(|file| self.has_switches_in(file)) => true,
            _ => !files.any(|file| self.has_switches_in(file) || self.compiled_in.contains(&file)),
        }
    }

    fn has_switches_in(&self, file: FileIndex) -> bool {
        self.prebuilt.files.iter().any(|(rewritten, _)| *rewritten == file)
    }
}

/// A file's schemata, with the mutants of its switches.
struct Written<'a> {
    path: &'a Path,
    schemata: Schemata,
    mutants: &'a [MutantNo],
}

/// Builds as many of the `pending` source mutants as will work together into one program. Also gives
/// what the run should record of that.
pub(crate) fn build_switches(
    index: &MutantIndex,
    bed: &TestBed,
    command: &TestCommand,
    pending: &[MutantNo],
) -> Result<(Option<Switches>, Vec<RunEvent>)> {
    let is_switchable = |mutant: &MutantNo| {
        let file = index.source(index.target_of(*mutant));
        file.source().is_switchable(file.site(index.mutant(*mutant)))
    };
    let candidates = pending.iter().copied().filter(is_switchable).collect();
    let Found { build, obstacle } =
        find_build(candidates, |mutants| attempt(index, bed, command, mutants))?;

    // If no switch is reached, the tests may only be keeping the switches from saying so.
    let Some(switches) = build.filter(|switches| !switches.reached.is_empty()) else {
        let remark = |why| format!("Each source mutant was built on its own: {why}.");
        return Ok((None, obstacle.map(remark).map(RunEvent::Remark).into_iter().collect()));
    };
    let mut events = Vec::new();
    let mut unreached: Vec<_> = switches.mutants.difference(&switches.reached).copied().collect();
    unreached.sort_unstable();
    if !unreached.is_empty() {
        events.push(RunEvent::NeverRun { mutants: unreached });
    }
    events.push(RunEvent::Remark(format!(
        "{} source mutants were switches in one build, and {} were built on their own.",
        switches.mutants.len(),
        pending.len() - switches.mutants.len()
    )));
    Ok((Some(switches), events))
}

fn attempt(
    index: &MutantIndex,
    bed: &TestBed,
    command: &TestCommand,
    mutants: &[MutantNo],
) -> Result<Attempt<Switches>> {
    let (launcher, folder) = (&mut bed.launcher(), bed.environment.dir());
    let channels = Channels { reached: folder.join("reached"), astray: folder.join("astray") };
    [&channels.reached, &channels.astray].into_iter().try_for_each(|path| fs::write(path, ""))?;
    let (mut files, mut written) = (Vec::new(), Vec::new());
    for (number, mutants) in index.by_target(mutants) {
        let target = index.source(number);
        let switch = |mutant: &MutantNo| {
            let (id, mutant) = (index.id(*mutant).to_string(), index.mutant(*mutant));
            Switch { site: mutant.place as usize, change: target.change(mutant), id }
        };
        let switches: Vec<_> = mutants.iter().map(switch).collect();
        let file = bed.watched.files_of(index.target(number))[0];
        let schemata = target.source().schemata(file as u32, &switches, &channels)?;
        files.push((file, schemata.text.clone()));
        written.push(Written { path: target.path(), schemata, mutants });
    }

    let prebuilt = Arc::new(Prebuilt { files, products: Arc::default() });
    let overrides = |name: &str, files| Overrides {
        plans: Vec::new(),
        handed: String::new(),
        name: name.to_owned(),
        files,
        prebuilt: Some(Arc::clone(&prebuilt)),
    };
    let patience = bed.baseline.slowest * 50 + Duration::from_secs(60);
    let build = command.build_alone(
        launcher,
        &overrides(Channels::BUILD, prebuilt.files.clone()),
        patience,
    )?;
    if launcher.is_cancelled() {
        return Ok(Attempt::Cancelled);
    }
    if build.ending != Ending::Code(0) {
        let output = String::from_utf8_lossy(&build.output);
        let said = output.lines().find(|line| line.contains("error")).unwrap_or_default();
        let why = format!("the build fails with switches in the code ({said:?})");
        return Ok(Attempt::Fails { blamed: blame(&build.output, &written), why });
    }
    let limit = bed.baseline.ample_time();
    let survey = overrides(Channels::SURVEY, Vec::new());
    let survey = bed.baseline.runner.exact(launcher, &survey, Some(limit))?;
    if survey.cancelled {
        return Ok(Attempt::Cancelled);
    }
    if !survey.passed() {
        let why = "the tests fail with switches in the code, though all are off";
        return Ok(Attempt::Fails { blamed: BTreeSet::new(), why: why.to_owned() });
    }

    let named_in = |path: &Path| -> Result<FxHashSet<MutantNo>> {
        let ids: FxHashSet<_> =
            fs::read_to_string(path)?.lines().flat_map(str::parse::<MutantId>).collect();
        Ok(mutants.iter().copied().filter(|mutant| ids.contains(&index.id(*mutant))).collect())
    };
    let astray = named_in(&channels.astray)?;
    let sources = index.sources().map(|number| index.target(number));
    let sources = sources.flat_map(|target| bed.watched.files_of(target));
    Ok(Attempt::Works(Switches {
        wall: survey.wall,
        mutants: mutants.iter().copied().filter(|mutant| !astray.contains(mutant)).collect(),
        reached: named_in(&channels.reached)?,
        compiled_in: build.opened().chain(sources).collect(),
        prebuilt,
    }))
}

/// The mutants that the compiler's errors point at: the switch whose code has the error or, if there
/// is none, the switches that are used on its line.
fn blame(output: &[u8], files: &[Written]) -> BTreeSet<MutantNo> {
    let file_of = |mention: &Mention| {
        let shared = |file: &&Written| {
            file.path
                .iter()
                .rev()
                .zip(mention.path.iter().rev())
                .take_while(|(a, b)| a == b)
                .count()
        };
        files.iter().max_by_key(shared).filter(|file| shared(file) > 0)
    };
    let mut blamed = BTreeSet::new();
    for error in source::errors(output) {
        let places = error.iter().filter_map(|mention| Some((file_of(mention)?, mention.line)));
        let defined =
            places.clone().find(|(file, line)| !file.schemata.defined_on(*line).is_empty());
        match defined {
            Some((file, line)) => {
                blamed.extend(file.schemata.defined_on(line).iter().map(|at| file.mutants[*at]));
            }
            None => places.for_each(|(file, line)| {
                blamed.extend(file.schemata.used_on(line).map(|at| file.mutants[at]));
            }),
        }
    }
    blamed
}
