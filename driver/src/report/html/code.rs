//! The client's files, with the uses on their lines.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::atlas::{Atlas, Location};
use crate::mask;
use crate::model::{Use, UseState};
use crate::mutation::Part;
use crate::report::Results;

/// A use leads to at most this many of its responses.
const MOST_RESPONSES: usize = 10;

/// What the page needs of a file before it is opened.
#[derive(Serialize)]
pub(super) struct Listed<'a> {
    path: &'a str,
    counts: BTreeMap<UseState, usize>,
    keys: Vec<String>,
}

/// What the page unpacks when a file is opened.
#[derive(Serialize)]
pub(super) struct File {
    lines: Vec<String>,
    uses: Vec<ShownUse>,
}

#[derive(Serialize)]
struct ShownUse {
    line: u32,
    key: String,
    state: UseState,
    finding: Option<usize>,
    tests: Vec<String>,
    responses: Vec<(String, Location)>,
    /// In how many recordings the line makes the read.
    recordings: usize,
}

pub(super) fn counts<'a>(uses: impl Iterator<Item = &'a Use>) -> BTreeMap<UseState, usize> {
    let mut counts = BTreeMap::new();
    uses.for_each(|used| *counts.entry(used.state).or_default() += 1);
    counts
}

/// Each file's uses, with their positions.
fn by_file<'a>(results: &'a Results) -> BTreeMap<&'a str, Vec<(usize, &'a Use)>> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for (position, used) in results.uses.all.iter().enumerate() {
        if let Some(at) = &used.at {
            files.entry(&*at.file).or_default().push((position, used));
        }
    }
    files
}

fn key(used: &Use) -> String {
    match (used.part, &used.key) {
        (Part::Status, _) | (_, None) => "status".to_owned(),
        (_, Some(key)) => mask::text(key).into_owned(),
    }
}

pub(super) fn files<'a>(results: &'a Results) -> Vec<Listed<'a>> {
    let listed = |(path, uses): (&'a str, Vec<(usize, &Use)>)| {
        let uses = uses.into_iter().map(|(_, used)| used);
        Listed { path, counts: counts(uses.clone()), keys: uses.map(key).collect() }
    };
    by_file(results).into_iter().map(listed).collect()
}

/// The files in the same order as [`files`] has them.
pub(super) fn details(atlas: &Atlas) -> Vec<File> {
    let (results, index) = (atlas.results, atlas.results.verdicts.index);
    let mut reads = FxHashMap::<_, Vec<_>>::default();
    for (target, lookup) in results.verdicts.lookups() {
        let places = lookup.places.first().map(|place| (target, *place));
        reads.entry(lookup.use_name()).or_default().extend(places);
    }
    let findings = results.findings.iter().enumerate().filter(|(_, one)| one.kind.is_about_code());
    let findings: FxHashMap<_, _> =
        findings.map(|(position, one)| (one.ties.about_use, position)).collect();

    let shown = |(position, used): (usize, &Use)| {
        let example = used.example.as_ref().map(|(mutant, _)| *mutant);
        let example = example.map(|mutant| (index.target_of(mutant), atlas.location_of(mutant)));
        let name = used.at.clone().map(|at| (at, used.part, used.key.clone()));
        let others = name.and_then(|name| reads.get(&name)).into_iter().flatten();
        let mut seen = FxHashSet::from_iter(example.as_ref().map(|(target, _)| *target));
        let others: Vec<_> = others.filter(|(target, _)| seen.insert(*target)).collect();
        let others =
            others.into_iter().map(|(target, place)| (*target, atlas.location(*target, *place)));
        let named = example.into_iter().chain(others).filter_map(|(target, location)| {
            Some((index.target(target).path().to_string_lossy().into_owned(), location?))
        });
        ShownUse {
            line: used.at.as_ref().map_or(0, |at| at.line),
            key: key(used),
            state: used.state,
            finding: findings.get(&Some(position)).copied(),
            tests: used.tests.iter().map(|test| mask::text(test).into_owned()).collect(),
            responses: named.take(MOST_RESPONSES).collect(),
            recordings: seen.len(),
        }
    };
    let file = |(path, uses): (&str, Vec<_>)| {
        let text =
            results.verdicts.code.get(path).map_or("", |text| text.trim_start_matches('\u{FEFF}'));
        let lines =
            text.lines().map(|line| mask::message(&line.replace('\t', "    ")).into_owned());
        File { lines: lines.collect(), uses: uses.into_iter().map(shown).collect() }
    };
    by_file(results).into_iter().map(file).collect()
}
