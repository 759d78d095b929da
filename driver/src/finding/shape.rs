//! Chooses and ranks the survivors that stand for fields whose value no test checks.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::schedule::{Census, FieldNo, Ledger, MutantNo, Status};

/// For each of `fields` that has one, a plausible wrong value that survived; the most telling
/// first. It is from the lightest recording, unless only another has been run on its own.
pub(crate) fn examples(ledger: &Ledger, fields: impl Iterator<Item = FieldNo>) -> Vec<MutantNo> {
    let census = ledger.census;
    let mut best: FxHashMap<_, Option<_>> = fields.map(|field| (field, None)).collect();
    for subject in census.subjects() {
        let weight = census.weight(subject);
        for mutant in census.mutants_of(subject) {
            let fault = &census.faults()[census.fault_of(mutant).index()];
            if fault.plausible
                && let Some(best) = best.get_mut(&fault.field)
                && ledger.status(mutant) == Status::Survived
            {
                let own = (ledger.is_pooled(mutant), weight, mutant);
                *best = Some(own.min(best.unwrap_or(own)));
            }
        }
    }
    let mut examples: Vec<_> = best.into_values().flatten().map(|it| it.2).collect();
    examples.sort_by_key(|it| (census.place(*it).depth, census.field_of(*it)));

    // One name, or one endpoint, must not fill the screen. Links matter less than data.
    let (mut of_name, mut of_endpoint) = (FxHashMap::default(), FxHashMap::default());
    let mut ranked = Vec::new();
    for mutant in examples {
        let name = census.key(mutant).to_ascii_lowercase();
        let is_link = ["url", "uri", "href"].iter().any(|ending| name.ends_with(ending));
        let recording = census.locate(mutant).0.recording();
        let endpoint = recording.exchanges()[census.place(mutant).exchange as usize].endpoint();
        let counts: [&mut usize; 2] =
            [of_name.entry(name).or_default(), of_endpoint.entry(endpoint).or_default()];
        ranked.push(((is_link, *counts[0] + *counts[1]), mutant));
        counts.into_iter().for_each(|count| *count += 1);
    }
    ranked.sort_by_key(|it| it.0);
    ranked.into_iter().map(|it| it.1).collect()
}

/// Tells whether a field is also in a recording that the run leaves out, whose tests may check it.
pub(crate) fn is_also_elsewhere(census: &Census) -> impl Fn(FieldNo) -> bool {
    let left_out = census.subjects().filter(|it| !census.scope.includes(*it));
    let places = left_out.flat_map(|subject| census.subject(subject).places());
    let elsewhere: FxHashSet<_> = places.map(|place| place.field).collect();
    move |field| {
        let field = &census.fields()[field.index()];
        elsewhere.contains(&census.subject(field.subject).places()[field.place as usize].field)
    }
}
