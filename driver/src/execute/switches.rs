//! Builds the tests once, with every source mutant that the compiler will take behind a switch.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::command::TestCommand;
use super::judge::Judge;
use super::launcher::Launcher;
use super::serving::{Prebuilt, Serving};
use super::system::{Ending, Event, FileIndex};
use crate::mutation::MutantId;
use crate::schedule::{Change, Entry, MutantNo};
use crate::source::{self, Channels, Mention, Schemata, Switch};

/// The search for a set that builds may take so many builds, and one more for so many mutants.
const FREE_BUILDS: usize = 6;
const MUTANTS_FOR_A_BUILD: usize = 8;

/// A build with switches that passes the tests.
pub(super) struct Switches {
    pub prebuilt: Arc<Prebuilt>,
    /// How long the tests take in it.
    pub wall: Duration,
    /// The mutants that it can switch on.
    mutants: FxHashSet<MutantNo>,
    /// Those of them that the tests reach.
    reached: FxHashSet<MutantNo>,
    /// What the build opened, and so can't change without another.
    compiled_in: BTreeSet<FileIndex>,
}

impl Switches {
    /// Whether this build can stand in for one with `change`, which serves `serving`.
    pub(super) fn cover(&self, change: &Change, serving: &Serving) -> bool {
        match change {
            Change::Mutants(mutants) if mutants.iter().any(|it| self.mutants.contains(it)) => true,
            Change::Control(_) if serving.files.iter().all(|it| self.has(it.0)) => true,
            _ => !serving.files.iter().any(|it| self.has(it.0) || self.compiled_in.contains(&it.0)),
        }
    }

    fn has(&self, file: FileIndex) -> bool {
        self.prebuilt.files.iter().any(|it| it.0 == file)
    }
}

enum Attempt {
    Works(Switches),
    /// With the mutants that are to blame, if the compiler names any, and what went wrong.
    Fails(BTreeSet<MutantNo>, String),
}

/// A file's schemata, with the mutants of its switches.
struct Written<'a> {
    path: &'a Path,
    schemata: Schemata,
    mutants: &'a [MutantNo],
}

/// Finds as many of `pending` as will work together. Also gives what the run should record.
pub(super) fn prepare(
    judge: &Judge,
    launcher: &mut Launcher,
    command: &TestCommand,
    pending: &[MutantNo],
) -> Result<(Option<Switches>, Vec<Entry>)> {
    let is_switchable = |mutant: &MutantNo| {
        let file = judge.census.source(judge.census.subject_of(*mutant));
        file.source().is_switchable(file.site(judge.census.mutant(*mutant)))
    };
    let mut parts = vec![Vec::from_iter(pending.iter().copied().filter(is_switchable))];
    let mut builds = FREE_BUILDS + parts[0].len() / MUTANTS_FOR_A_BUILD;
    let (mut good, mut best, mut obstacle) = (Vec::new(), None, None);
    while let Some(mut part) = parts.pop().filter(|_| builds > 0 && !launcher.is_cancelled()) {
        if part.is_empty() {
            continue;
        }
        builds -= 1;
        let mut tried = [good.as_slice(), &part].concat();
        tried.sort_unstable();
        match attempt(judge, launcher, command, &tried)? {
            Attempt::Works(switches) => (good, best) = (tried, Some(switches)),
            Attempt::Fails(blamed, _) if part.iter().any(|it| blamed.contains(it)) => {
                part.retain(|it| !blamed.contains(it));
                parts.push(part);
            }
            Attempt::Fails(_, why) => {
                obstacle.get_or_insert(why);
                let later = part.split_off(part.len() / 2);
                parts.extend([later, part].into_iter().filter(|it| it.len() > 1));
            }
        }
    }

    // That nothing is reached may only mean that the tests keep the switches from saying so.
    let Some(switches) = best.filter(|it: &Switches| !it.reached.is_empty()) else {
        let remark =
            |why| Entry::Remark(format!("Each source mutant was built on its own: {why}."));
        return Ok((
            None,
            obstacle.filter(|_| !launcher.is_cancelled()).map(remark).into_iter().collect(),
        ));
    };
    good.retain(|it| switches.mutants.contains(it) && !switches.reached.contains(it));
    let remark = format!(
        "{} source mutants were switches in one build, and {} were built on their own.",
        switches.mutants.len(),
        pending.len() - switches.mutants.len()
    );
    let unreached = (!good.is_empty()).then_some(Entry::NeverRun { mutants: good });
    Ok((Some(switches), unreached.into_iter().chain([Entry::Remark(remark)]).collect()))
}

fn attempt(
    judge: &Judge,
    launcher: &mut Launcher,
    command: &TestCommand,
    mutants: &[MutantNo],
) -> Result<Attempt> {
    let (census, folder) = (judge.census, launcher.stage().dir());
    let channels = Channels { reached: folder.join("reached"), astray: folder.join("astray") };
    [&channels.reached, &channels.astray].into_iter().try_for_each(|it| fs::write(it, ""))?;
    let (mut files, mut written) = (Vec::new(), Vec::new());
    for (number, mutants) in census.by_subject(mutants) {
        let subject = census.source(number);
        let switch = |mutant: &MutantNo| {
            let (id, mutant) = (census.id(*mutant).to_string(), census.mutant(*mutant));
            Switch { site: mutant.place as usize, change: subject.change(mutant), id }
        };
        let switches: Vec<_> = mutants.iter().map(switch).collect();
        let file = judge.watched.files_of(census.subject(number))[0];
        let schemata = subject.source().schemata(file as u32, &switches, &channels)?;
        files.push((file, schemata.text.clone()));
        written.push(Written { path: subject.path(), schemata, mutants });
    }

    let prebuilt = Arc::new(Prebuilt { files, products: Arc::default() });
    let serving = |name: &str, files| Serving {
        name: name.to_owned(),
        files,
        prebuilt: Some(Arc::clone(&prebuilt)),
    };
    let patience = judge.baseline.slowest * 50 + Duration::from_secs(60);
    let build = command.build_alone(
        launcher,
        &serving(Channels::BUILD, prebuilt.files.clone()),
        patience,
    )?;
    if build.ending != Ending::Code(0) {
        let output = String::from_utf8_lossy(&build.output);
        let said = output.lines().find(|line| line.contains("error")).unwrap_or_default();
        let why = format!("the build fails with switches in the code ({said:?})");
        return Ok(Attempt::Fails(blame(&build.output, &written), why));
    }
    let limit = judge.baseline.ample_time();
    let survey = serving(Channels::SURVEY, Vec::new());
    let survey = judge.baseline.runner.exact(launcher, &survey, Some(limit))?;
    if !survey.passed() {
        let why = "the tests fail with switches in the code, though all are off";
        return Ok(Attempt::Fails(BTreeSet::new(), why.to_owned()));
    }

    let named_in = |path: &Path| -> Result<FxHashSet<MutantNo>> {
        let ids: FxHashSet<_> =
            fs::read_to_string(path)?.lines().flat_map(str::parse::<MutantId>).collect();
        Ok(mutants.iter().copied().filter(|it| ids.contains(&census.id(*it))).collect())
    };
    let astray = named_in(&channels.astray)?;
    let opened = build.events.iter().filter_map(|event| match event {
        Event::Opened { file, .. } => Some(*file),
        _ => None,
    });
    let sources = census.sources().map(|number| census.subject(number));
    let sources = sources.flat_map(|subject| judge.watched.files_of(subject));
    Ok(Attempt::Works(Switches {
        wall: survey.wall,
        mutants: mutants.iter().copied().filter(|it| !astray.contains(it)).collect(),
        reached: named_in(&channels.reached)?,
        compiled_in: opened.chain(sources).collect(),
        prebuilt,
    }))
}

/// For each error, the switch in whose code it is or, failing that, those on its line.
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
        let places = error.iter().filter_map(|it| Some((file_of(it)?, it.line)));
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
