//! What the page unpacks at the first search: the tests, the recordings and the source mutants.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::atlas::{Address, Atlas};
use crate::mask;
use crate::report::wording::{self, clipped};

#[derive(Serialize)]
pub(super) struct Catalog<'a> {
    tests: Vec<Test>,
    recordings: Vec<Recording<'a>>,
    source_mutants: Vec<Value>,
}

#[derive(Default, Serialize)]
struct Test {
    name: String,
    kills: usize,
    /// The fields in which it has caught a change.
    fields: BTreeSet<Address>,
    /// The positions of the recordings that it reads.
    recordings: Vec<usize>,
}

#[derive(Serialize)]
struct Recording<'a> {
    file: String,
    responses: &'a [Address],
}

pub(super) fn of<'a>(atlas: &'a Atlas) -> Catalog<'a> {
    let (verdicts, index) = (atlas.results.verdicts, atlas.results.verdicts.index);
    let mut tests: BTreeMap<_, _> =
        verdicts.tests.iter().map(|test| (test, Test::default())).collect();
    for (mutant, kill) in verdicts.kills() {
        for name in &kill.tests {
            let test = tests.entry(name).or_default();
            test.kills += 1;
            test.fields.extend(atlas.fields.get(&index.place(*mutant).field));
        }
    }
    let (readers, mut recordings) = (verdicts.readers(), Vec::new());
    for target in index.recordings() {
        for name in readers.get(&target).copied().unwrap_or_default() {
            tests.entry(name).or_default().recordings.push(recordings.len());
        }
        let file = index.target(target).path().to_string_lossy().into_owned();
        recordings.push(Recording { file, responses: &atlas.recordings[&target].responses });
    }
    let source_mutant = |mutant| {
        let row = atlas.results.row(mutant);
        json!({
            "id": row.id,
            "status": verdicts.status(mutant),
            "place": format!("{}:{}:{}", row.file, row.line, row.column),
            "before": clipped(row.before.get()),
            "after": clipped(row.after.get()),
            "tests": wording::killers(verdicts, mutant),
        })
    };
    Catalog {
        tests: tests
            .into_iter()
            .map(|(name, test)| Test { name: mask::text(name).into_owned(), ..test })
            .collect(),
        recordings,
        source_mutants: index
            .sources()
            .flat_map(|source| index.mutants_of(source))
            .map(source_mutant)
            .collect(),
    }
}
