//! The checked uses in a baseline file. Deleting a test takes its uses away, and no finding shows that.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::finding::field_of;
use crate::model::UseState;
use crate::report::Results;

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CheckedUse {
    field: String,
    file: String,
    /// A hash of the line's text, which may have a secret in it.
    line: String,
}

fn hash(line: &str) -> String {
    format!("{:08x}", xxh3_64(line.trim_start_matches('\u{FEFF}').trim().as_bytes()) as u32)
}

impl CheckedUse {
    pub(super) fn all(results: &Results) -> BTreeSet<Self> {
        let checked = results.uses.all.iter();
        let checked =
            checked.filter(|used| matches!(used.state, UseState::Checked | UseState::Weak));
        let entries = checked.filter_map(|used| {
            let at = used.at.as_ref()?;
            let (field, file) = (field_of(at, used.part, used.key.as_deref()), at.file.to_string());
            Some(Self { field, file, line: hash(results.verdicts.text_of(at)) })
        });
        entries.collect()
    }

    /// The fields of the `earlier` uses whose line is still in its file, and reads nothing in any test.
    /// The function around a line may have a new name.
    pub(super) fn lost(earlier: &BTreeSet<Self>, results: &Results) -> Vec<String> {
        let verdicts = results.verdicts;
        let lines: BTreeSet<_> = verdicts.lookups().map(|(_, lookup)| &lookup.at).collect();
        let (mut are_read, mut are_there) = (HashMap::<_, usize>::new(), HashMap::new());
        for at in &lines {
            *are_read.entry((&*at.file, hash(verdicts.text_of(at)))).or_default() += 1;
        }
        let uses = verdicts.lookups().map(|(_, lookup)| lookup.use_name()).collect::<BTreeSet<_>>();
        let fields: BTreeSet<_> =
            uses.iter().map(|(at, part, key)| field_of(at, *part, key.as_deref())).collect();
        let is_lost = |used: &&Self| {
            let hashes: &mut Vec<_> = are_there.entry(used.file.clone()).or_insert_with(|| {
                let text = fs::read(&used.file).unwrap_or_default();
                String::from_utf8_lossy(&text).lines().map(hash).collect()
            });
            let read = are_read.get(&(&*used.file, used.line.clone())).copied().unwrap_or(0);
            let is_alike = |other: &&Self| other.file == used.file && other.line == used.line;
            let checked = earlier.iter().filter(is_alike).count();
            !fields.contains(&used.field)
                && hashes.iter().filter(|line| **line == used.line).count().min(checked) > read
        };
        let earlier = earlier.iter().filter(|_| verdicts.was_traced());
        earlier.filter(is_lost).map(|used| used.field.clone()).collect()
    }
}
