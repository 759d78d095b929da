//! Chooses the recordings whose verdicts may have changed since a commit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail};
use rustc_hash::FxHashSet;

use super::git::Difference;
use super::impact::{Changes, Doubt, from_here, impact};
use super::set_up::SetUp;
use crate::exit::Exit;
use crate::model::{MutantIndex, TargetNo};
use crate::mutation::Target;
use crate::options::Options;
use crate::recording::Skipped;
use crate::report::printable;
use crate::trace::Trace;

pub(super) fn difference(reference: &str) -> Result<Difference> {
    Difference::since(reference).map_err(|cause| {
        Exit::Usage.because(format!(
            "--since {reference}: {cause}. Run in a git checkout that has that commit and its \
             history; a shallow clone may lack them."
        ))
    })
}

/// The positions of the targets to judge, in order. `index` has the mutants of all.
pub(super) fn recordings(
    set_up: &mut SetUp,
    index: &MutantIndex,
    skipped: &[Skipped],
    difference: &Difference,
    options: &Options,
) -> Result<Vec<usize>> {
    let targets = index.all_targets();
    let mut chosen = match Doubt::catch(affected(set_up, targets, skipped, difference, options))? {
        Ok(chosen) => chosen,
        Err(Doubt(why)) => {
            eprintln!("Everything is judged: {}.", printable(&why));
            return Ok((0..targets.len()).collect());
        }
    };
    // The gate of a sharded run is given to `merge`, so it may be a baseline too.
    if options.flags.gates.baseline.is_some() || options.flags.shard.is_some() {
        chosen.extend(sharing_a_field(targets, &chosen));
        if !chosen.is_empty() && chosen.len() < targets.len() {
            add_sharing_a_use(set_up.trace(index, skipped)?, &mut chosen);
        }
    }
    Ok(chosen.into_iter().map(TargetNo::index).collect())
}

fn affected(
    set_up: &mut SetUp,
    targets: &[Target],
    skipped: &[Skipped],
    difference: &Difference,
    options: &Options,
) -> Result<BTreeSet<TargetNo>> {
    let changes = Changes::new(targets, &difference.paths());
    // No test opens httpmut's own files, yet they decide whether a gate passes.
    let own_files = options.settings_file.iter().chain(&options.flags.gates.baseline);
    if let Some(path) = own_files.into_iter().find(|path| changes.files.contains(&from_here(path)))
    {
        bail!(Doubt::changed(path));
    }
    if changes.is_empty() {
        return Ok(BTreeSet::new());
    }
    let old = |path: &Path| Ok(difference.old_contents(path).map_err(Doubt)?);
    let mut chosen = impact(set_up, targets, skipped, &changes, Some(&old))?.targets;
    // Nothing shows which responses the tests got before, and a field's findings may rest on those.
    if !chosen.is_empty() && targets.iter().any(|target| target.as_captured().is_some()) {
        bail!(Doubt("the tests changed, and their responses are captured".into()));
    }
    // A source file to mutate is also the code that handles the responses.
    let is_source = |number: &TargetNo| targets[number.index()].as_source().is_some();
    if changes.targets.iter().any(is_source) {
        chosen.extend((0..targets.len()).map(TargetNo::new).filter(|number| !is_source(number)));
    }
    Ok(chosen)
}

/// The recordings that have a field of a `chosen` one. A field is `shape-only` only if no test of
/// any recording checks it, so that finding needs them all.
fn sharing_a_field(targets: &[Target], chosen: &BTreeSet<TargetNo>) -> Vec<TargetNo> {
    let fields_of =
        |number: TargetNo| targets[number.index()].places().iter().map(|place| place.field);
    let fields: FxHashSet<_> = chosen.iter().copied().flat_map(fields_of).collect();
    let numbers = (0..targets.len()).map(TargetNo::new);
    numbers.filter(|number| fields_of(*number).any(|field| fields.contains(&field))).collect()
}

/// Adds recordings until no use reads both a `chosen` one and another. Such a use would stay undecided,
/// since the tests of the other recording may check it.
fn add_sharing_a_use(trace: &Trace, chosen: &mut BTreeSet<TargetNo>) {
    let mut read_by_use = BTreeMap::<_, BTreeSet<_>>::new();
    for (target, lookup) in trace.lookups() {
        read_by_use.entry((&lookup.at, lookup.part, &lookup.key)).or_default().insert(target);
    }
    let mut groups = Vec::from_iter(read_by_use.into_values());
    while let Some(shared) = groups.iter().position(|group| !group.is_disjoint(chosen)) {
        chosen.extend(groups.swap_remove(shared));
    }
}
