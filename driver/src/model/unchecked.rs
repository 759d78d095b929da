//! Chooses and ranks the survivors that stand for fields whose value no test checks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::{FieldNo, MutantIndex, MutantNo};
use super::verdict::Status;
use super::verdicts::Verdicts;

/// For each of `fields` that has one, a plausible wrong value that survived. The most useful
/// examples come first.
pub(crate) fn examples(
    verdicts: &Verdicts,
    fields: impl Iterator<Item = FieldNo>,
) -> Vec<MutantNo> {
    let index = verdicts.index;
    let mut examples = choose(verdicts, fields);
    examples.sort_by_key(|&mutant| (index.place(mutant).depth, index.field_of(mutant)));

    // An example moves down for each earlier one with its key or its endpoint, so that no key or
    // endpoint fills the screen. URLs matter less than data, and go last.
    let mut seen_with_key = FxHashMap::<_, usize>::default();
    let mut seen_with_endpoint = FxHashMap::<_, usize>::default();
    let mut ranked = Vec::new();
    for mutant in examples {
        let key = index.key(mutant).to_ascii_lowercase();
        let is_url = ["url", "uri", "href"].iter().any(|ending| key.ends_with(ending));
        let recording = index.recording(index.target_of(mutant));
        let endpoint = recording.exchange_at(index.mutant(mutant).place).endpoint();
        let same_key = seen_with_key.entry(key).or_default();
        let same_endpoint = seen_with_endpoint.entry(endpoint).or_default();
        ranked.push(((is_url, *same_key + *same_endpoint), mutant));
        *same_key += 1;
        *same_endpoint += 1;
    }
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, mutant)| mutant).collect()
}

/// Chooses one plausible survivor for each of `fields`. A survivor that was run alone is preferred
/// to one that was only run in a pool, and then one from a recording that is cheap to probe.
fn choose(verdicts: &Verdicts, fields: impl Iterator<Item = FieldNo>) -> Vec<MutantNo> {
    let index = verdicts.index;
    let survivors = survivors(verdicts);
    let weights: Vec<_> = index.targets().map(|target| index.weight(target)).collect();
    let rank = |mutant: &MutantNo| {
        (verdicts.is_pooled(*mutant), weights[index.target_of(*mutant).index()])
    };
    fields.filter_map(|field| survivors.get(&field)?.iter().copied().min_by_key(rank)).collect()
}

/// Every plausible wrong value that survived, by its field.
pub(crate) fn survivors(verdicts: &Verdicts) -> FxHashMap<FieldNo, Vec<MutantNo>> {
    let (index, mut by_field) = (verdicts.index, FxHashMap::<_, Vec<_>>::default());
    for mutant in index.recordings().flat_map(|recording| index.mutants_of(recording)) {
        let fault = &index.faults()[index.fault_of(mutant).index()];
        if fault.plausible && verdicts.status(mutant) == Status::Survived {
            by_field.entry(fault.field).or_default().push(mutant);
        }
    }
    by_field
}

/// Returns a test of whether a field also occurs in a recording that the run leaves out. The tests
/// of that recording may check the field, so the run can't say that none does.
pub(crate) fn is_also_elsewhere(index: &MutantIndex) -> impl Fn(FieldNo) -> bool {
    let left_out = index.recordings().filter(|&recording| !index.scope.includes(recording));
    let places = left_out.flat_map(|recording| index.target(recording).places());
    let elsewhere: FxHashSet<_> = places.map(|place| place.field).collect();
    move |field| {
        let field = &index.fields()[field.index()];
        elsewhere.contains(&index.target(field.target).places()[field.place as usize].field)
    }
}
