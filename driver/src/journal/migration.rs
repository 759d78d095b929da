//! Turns the output folder of an earlier release into what today's code expects, in memory. No
//! other module knows an earlier format.
//!
//! | Format | Release | What it lacks |
//! |---|---|---|
//! | 2 | 0.2.0 | only placeholders for secrets, so it is read as it is |
//! | 1 | 0.1.0 | some fields of `run.json`. Its readers also saw some files otherwise |
//!
//! A journal names mutants by id and places by number. So the recordings of format 1 must get the
//! very places that they had, and the journal itself tells which those were.

use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde_json::{Map, Value, json};

use super::copies::{self, Copy, Purpose};
use super::line::{self, Line};
use super::reader;
use crate::model::{Evidence, MutantIndex, RunEvent};
use crate::mutation::{Mutant, MutantId, Part, RecordingTarget, Rules, Target};
use crate::recording::{self, Files, Reading, Recording, Skipped};

pub(super) const FIRST_FORMAT: u32 = 1;

const OLD_NOCK: &str = r#"
    name = "nock"
    requires = ["/0/scope", "/0/path", "/0/headers"]
    exchanges = "/*"
    method = "/method"
    host = "/scope"
    url = "/path"
    status = "/status"
    headers = "/headers"
    body = "/response"
"#;

const LEFT_OUT: &str =
    "This run of 0.1.0 had mutants that are no longer made. What it learnt of them is left out.";

/// Adds the fields that the `run.json` of format 1 lacks.
pub(super) fn complete_manifest(manifest: &mut Value) {
    if manifest["format"] != FIRST_FORMAT {
        return;
    }
    // Format 1 has only the flags that shards must share, such as `--timeout=10m`.
    let mut options = Map::new();
    for flag in manifest["conditions"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        let (name, value) = flag.trim_start_matches('-').split_once('=').unwrap_or((flag, ""));
        let earlier = options.get(name).cloned();
        options.insert(name.to_owned(), json!([earlier, value]));
    }
    for (name, pointer) in [
        ("rules", "/rules"),
        ("strategy", "/scope/strategy"),
        ("mutants", "/scope/only"),
        ("command", "/tests"),
    ] {
        options.insert(name.to_owned(), manifest.pointer(pointer).cloned().unwrap_or_default());
    }
    for (parent, key, value) in [
        ("", "options", options.into()),
        ("/rules", "unscored", json!([])),
        ("/rules", "reading", json!(Reading::default())),
        ("/scope", "headers", json!([])),
        ("/scope", "quick", json!(false)),
    ] {
        if let Some(parent) = manifest.pointer_mut(parent).and_then(Value::as_object_mut) {
            parent.entry(key).or_insert(value);
        }
    }
}

/// The targets of a folder of format 1, with the places that its run had.
pub(super) fn targets(folder: &Path, all: &[Vec<Copy>], rules: &Rules) -> Result<Vec<Target>> {
    let journal = OldJournal::read(folder)?;
    let read = |path: &Path, files: Files| journal.read_recording(path, files, rules);
    let targets = copies::read(folder, all, rules, Purpose::Reporting, &read)?;
    let recordings = targets.iter().filter_map(Target::as_recording);
    let judged_fields: FxHashSet<_> = recordings
        .flat_map(|target| {
            journal.judged(target).map(|it| target.places()[it.place as usize].field)
        })
        .collect();
    let as_it_was = |(position, target)| match target {
        Target::Recording(target) => {
            let unread = journal.unread_bodies(position, &target, &judged_fields);
            Target::Recording(target.without_bodies(unread))
        }
        source => source,
    };
    Ok(targets.into_iter().enumerate().map(as_it_was).collect())
}

/// What a journal of format 1 tells of the mutants that its run had.
#[derive(Default)]
struct OldJournal {
    judged: FxHashSet<MutantId>,
    unreached: FxHashSet<(usize, Option<u32>)>,
    is_finished: bool,
}

impl OldJournal {
    fn read(folder: &Path) -> Result<Self> {
        let mut journal = Self::default();
        reader::visit_lines(&folder.join(line::FILE), |line| {
            match line {
                Line::Survived { ids, .. } | Line::Error { ids, .. } => journal.judged.extend(ids),
                Line::Killed { id, .. } => journal.judged.extend([id]),
                Line::Unreached { recording, exchange } => {
                    journal.unreached.insert((recording, exchange));
                }
                Line::Finished => journal.is_finished = true,
                _ => {}
            }
            true
        })?;
        Ok(journal)
    }

    fn judged(&self, target: &RecordingTarget) -> impl Iterator<Item = Mutant> {
        target.mutants().iter().copied().filter(|mutant| self.judged.contains(&target.id(*mutant)))
    }

    /// Reads the file in whichever way gives the most of the judged mutants. Release 0.1.0 took a file
    /// in a layout that it didn't know for one body, and gave mutants to the `headers` of nock.
    fn read_recording(
        &self,
        path: &Path,
        files: Files,
        rules: &Rules,
    ) -> Result<Recording, Skipped> {
        let old_nock = toml::from_str(OLD_NOCK).expect("the layout is sound");
        let readings = [
            Reading { formats: Vec::new(), bodies: vec!["**".to_owned()] },
            Reading { formats: vec![old_nock], bodies: Vec::new() },
            // Of several that are as good, the last is taken.
            Reading::default(),
        ];
        let judged = |reading: &&Reading| {
            let recording = recording::read(path, files, reading).ok()?;
            Some(self.judged(&RecordingTarget::new(recording, rules)).count())
        };
        let best = readings.iter().max_by_key(judged);
        recording::read(path, files, best.unwrap_or(rules.reading()))
    }

    /// The exchanges in whose body release 0.1.0 found no values. It read none of the kinds that have no
    /// score, such as XML. Any other body, such as one in UTF-16, shows by having no verdict in a finished run.
    fn unread_bodies(
        &self,
        position: usize,
        target: &RecordingTarget,
        judged_fields: &FxHashSet<u64>,
    ) -> FxHashSet<u32> {
        let places = target.mutants().iter().map(|mutant| target.places()[mutant.place as usize]);
        let (judged, unjudged): (Vec<_>, Vec<_>) = places
            .filter(|place| place.part == Part::Body)
            .partition(|place| judged_fields.contains(&place.field));
        let mut unread = FxHashSet::default();
        if self.is_finished && self.judged(target).next().is_some() {
            unread.extend(unjudged.iter().map(|place| place.exchange));
            unread.retain(|exchange| !self.unreached.contains(&(position, Some(*exchange))));
            for place in judged {
                unread.remove(&place.exchange);
            }
        }
        for (exchange, number) in target.exchanges().iter().zip(0..) {
            if exchange.body().is_some_and(|body| !body.framing().is_scored()) {
                unread.insert(number);
            }
        }
        unread
    }
}

/// The event of a `line` of format 1, without the mutants that no longer exist. Those changed what no
/// client gets, such as the template of a WireMock header, or a request in a text file.
pub(super) fn event(
    mut line: Line,
    index: &MutantIndex,
    exists: impl Fn(&MutantId) -> bool,
    event_of: impl Fn(Line) -> Option<RunEvent>,
) -> RunEvent {
    if let Line::Survived { ids, .. } | Line::Error { ids, .. } = &mut line
        && ids.iter().any(&exists)
    {
        ids.retain(exists);
    }
    let has_its_place = |event: &RunEvent| {
        let RunEvent::Evidence(target, Evidence::Accepted(accepted)) = event else { return true };
        // A user's Rust operator is unknown to any other program, and reports leave its findings out.
        index.rules.operator_with_code(&accepted.operator).is_none_or(|operator| {
            index.target(*target).mutants().contains(&Mutant { place: accepted.place, operator })
        })
    };
    event_of(line).filter(has_its_place).unwrap_or_else(|| RunEvent::Remark(LEFT_OUT.to_owned()))
}
