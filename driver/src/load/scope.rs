//! Loads what a run is about: its tests, and the mutants that `--since` and `--shard` leave.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::path::Path;

use anyhow::Result;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Loaded, Loader};
use crate::execute::TestCommand;
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::journal::{self, Shard, Times};
use crate::model::{MutantIndex, Scope};
use crate::mutation::Target;
use crate::options::Options;
use crate::recording::Skipped;
use crate::report::printable;
use crate::run::budget::unless_out_of_time;
use crate::run::{ImpactFinder, shard, since};

pub(crate) struct RunInput {
    pub command: TestCommand,
    pub index: MutantIndex,
    pub skipped: Vec<Skipped>,
    pub remarks: Vec<String>,
    pub shard: Option<Shard>,
}

impl RunInput {
    /// This runs the tests if no recordings are named, and for `--since`. If the time budget ends
    /// meanwhile, the result has no files.
    pub(crate) fn load(options: &Options, cancel: &Cancel) -> Result<Self> {
        let flags = &options.flags;
        let loader = Loader::new(&flags.inputs, &flags.sources, &options.rules);
        let command = loader.command(&flags.suite)?;
        let chosen = Self::choose_files(options, &loader, command.clone(), cancel);
        Ok(unless_out_of_time(cancel, chosen)?
            .unwrap_or_else(|| Self::without_files(options, command)))
    }

    /// For a run whose time was up before it knew what to judge.
    pub(crate) fn without_files(options: &Options, command: TestCommand) -> Self {
        let Options { flags, rules, .. } = options;
        let scope = Scope { quick: flags.quick, ..Scope::new(flags.strategy, rules.seed()) };
        let index = MutantIndex::new(Vec::new(), rules.clone(), scope);
        Self {
            command,
            index,
            skipped: Vec::new(),
            remarks: Vec::new(),
            shard: flags.shard.clone(),
        }
    }

    fn choose_files(
        options: &Options,
        loader: &Loader,
        command: TestCommand,
        cancel: &Cancel,
    ) -> Result<Self> {
        let Options { flags, rules, .. } = options;
        let Loaded { targets, skipped, mut remarks } =
            loader.named_or_opened(&flags.suite, cancel)?;
        crate::mask::learn_from_recordings(&targets);
        remarks.extend(remark_on_opaque_bodies(&targets));

        let only = options.mutants.clone();
        let scope = Scope { only, quick: flags.quick, ..Scope::new(flags.strategy, rules.seed()) };
        let mut index = MutantIndex::new(targets, rules.clone(), scope);

        let environment = &flags.suite.system.environment_options();
        let finder = ImpactFinder { skipped: &skipped, command: &command, environment, cancel };
        let changed = match &flags.since {
            Some(reference) => Some(since::recordings(&finder, &index, reference, options)?),
            None => None,
        };
        let times = shard_times(flags.shard_weights.as_deref())?;
        let weights =
            (!times.is_empty()).then(|| format!("{:016x}", FxBuildHasher.hash_one(&times)));
        let shard =
            flags.shard.clone().map(|shard| Shard { among: changed.clone(), weights, ..shard });
        let share = |shard| shard::share(index.all_targets(), shard, &times);
        match shard.as_ref().map(share).or(changed) {
            Some(files) => index.set_scope(Scope { files: Some(files), ..index.scope.clone() }),
            None => check_mutants(&index)?,
        }
        Ok(Self { command, index, skipped, remarks, shard })
    }
}

/// Counts the bodies that have no values to change, by their media types.
fn remark_on_opaque_bodies(targets: &[Target]) -> Option<String> {
    let mut counts = BTreeMap::<String, usize>::new();
    for exchange in
        targets.iter().filter_map(Target::as_recording).flat_map(|file| file.exchanges())
    {
        if exchange.body().is_some_and(|body| body.value_count() == 0 && !body.is_empty()) {
            let media = exchange.header("content-type").and_then(|value| value.split(';').next());
            *counts
                .entry(media.unwrap_or("of no type").trim().to_ascii_lowercase())
                .or_default() += 1;
        }
    }
    let counts: Vec<_> = counts.iter().map(|(media, count)| format!("{count} {media}")).collect();
    (!counts.is_empty()).then(|| format!("Some bodies get no mutants: {}.", counts.join(", ")))
}

/// The first run of a pipeline has no earlier one, so a folder without times is no error.
fn shard_times(folder: Option<&Path>) -> Result<Times> {
    let Some(folder) = folder else { return Ok(Times::new()) };
    let times = journal::read_times(folder)?;
    if times.is_empty() {
        let folder = printable(&folder.to_string_lossy());
        eprintln!(
            "{folder} holds no times, so the shards are balanced by their numbers of fields."
        );
    }
    Ok(times)
}

fn check_mutants(index: &MutantIndex) -> Result<()> {
    if let Some(only) = &index.scope.only {
        let found: FxHashSet<_> = index.mutants().map(|mutant| index.id(mutant)).collect();
        if let Some(id) = only.iter().find(|id| !found.contains(id)) {
            return Err(Exit::Usage.because(format!(
                "--mutants: no mutant has the id {id}. Use the working folder, the --fixtures and \
                 the --operators with which it was listed."
            )));
        }
    }
    if index.mutants().len() == 0 {
        return Err(Exit::Usage.because(
            "the files have no mutants. Loosen --operators, --skip-operators or --ignore-path.",
        ));
    }
    Ok(())
}
