//! What a run is about: the mutants that `--since` and `--shard` leave.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::path::Path;

use anyhow::Result;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::set_up::SetUp;
use super::{discovery, shard, since};
use crate::exit::Exit;
use crate::journal::{self, Shard, Times};
use crate::load::{Loaded, Loader};
use crate::model::{MutantIndex, Scope, Subject};
use crate::mutation::Target;
use crate::options::Options;
use crate::recording::Skipped;
use crate::report::printable;

pub(crate) struct RunInput {
    pub index: MutantIndex,
    pub skipped: Vec<Skipped>,
    pub remarks: Vec<String>,
    /// How many responses the tests get that could not be captured.
    pub left_out: usize,
    /// False if the user has named the recordings, and so wants no other response judged.
    pub(super) takes_all_responses: bool,
    pub(super) subject: Subject,
    pub shard: Option<Shard>,
}

impl RunInput {
    /// For a run whose time was up before it knew what to judge.
    pub(crate) fn without_files(options: &Options) -> Self {
        let Options { flags, rules, .. } = options;
        let scope = Scope { quick: flags.quick, ..Scope::new(flags.strategy, rules.seed()) };
        let index = MutantIndex::new(Vec::new(), rules.clone(), scope);
        Self {
            index,
            skipped: Vec::new(),
            remarks: Vec::new(),
            left_out: 0,
            takes_all_responses: false,
            subject: flags.subject,
            shard: flags.shard.clone(),
        }
    }

    /// This runs the tests if no recordings are `known`, and for `--since`. The less common `headers`
    /// have mutants from the start.
    pub(crate) fn choose(
        options: &Options,
        (loader, known): (&Loader, Option<Loaded>),
        headers: Vec<String>,
        set_up: &mut SetUp,
    ) -> Result<Self> {
        let Options { flags, rules, .. } = options;
        let difference = flags.since.as_deref().map(since::difference).transpose()?;
        set_up.changed_files.extend(difference.iter().flat_map(|changes| changes.paths()));
        set_up.changed_files.retain(|path| path.is_file());
        let Loaded { targets, skipped, mut remarks, left_out } =
            known.map_or_else(|| discovery::responses(loader, set_up), Ok)?;
        crate::mask::learn_from_recordings(&targets);
        remarks.extend(remark_on_opaque_bodies(&targets).filter(|new| !remarks.contains(new)));

        let (only, quick) = (options.mutants.clone(), flags.quick);
        let scope = Scope { only, quick, headers, ..Scope::new(flags.strategy, rules.seed()) };
        let mut index = MutantIndex::new(targets, rules.clone(), scope);
        let changed = match &difference {
            Some(changes) => Some(since::recordings(set_up, &index, &skipped, changes, options)?),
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
        let takes_all_responses = flags.inputs.fixtures.is_empty();
        Ok(Self {
            index,
            skipped,
            remarks,
            left_out,
            takes_all_responses,
            subject: flags.subject,
            shard,
        })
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
