//! Wrong values that the tracer hands to single lines of the client. The responses stay as they are.
//! `docs/agent.md` describes the file in which the tracer finds them.

use std::sync::Arc;

use httpmut_protocol::event::Line;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::model::{Handing, Lookup, MutantIndex, MutantNo, Purpose, TargetNo};
use crate::mutation::{Change, Part, RecordingTarget, upwards, with_other_parts};
use crate::recording::syntax::render::compact;

/// A line is handed at most this many changes of one use at once.
const MOST_EDITS: usize = 256;
/// If all of those make the client fail, this many are tried one by one.
const MOST_SINGLE_EDITS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Handed {
    pub target: TargetNo,
    pub(super) reads: Vec<(Arc<Lookup>, Vec<Edit>)>,
    /// Whether a failure is only a reason to try the reads apart.
    pub(super) is_pool: bool,
}

/// One change of a value that a line reads. The values are JSON.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Edit {
    /// The keys and positions that lead from the value that is read to the one that changes.
    path: Vec<String>,
    /// None if the value may differ from run to run.
    from: Option<String>,
    /// None if the key is to be missing.
    to: Option<String>,
}

impl Handed {
    /// The same reads, which get their own values.
    pub(super) fn control(&self) -> Self {
        let reads = self.reads.iter().map(|(lookup, _)| (Arc::clone(lookup), Vec::new()));
        Self { target: self.target, reads: reads.collect(), is_pool: false }
    }

    pub(super) fn is_control(&self) -> bool {
        self.reads.iter().all(|(_, edits)| edits.is_empty())
    }

    /// One line of JSON for each read.
    pub(crate) fn encode(&self) -> String {
        let recording = self.target.index() as u32;
        let proof = Line::Delivered { recording, exchange: 0, changed: Some(0) }.to_string();
        let encode = |(lookup, edits): &(Arc<Lookup>, Vec<Edit>)| {
            let at = lookup.through.as_ref().unwrap_or(&lookup.at);
            let edits = edits
                .iter()
                .unique()
                .map(|it| json!({"path": it.path, "from": it.from, "to": it.to}));
            let read = json!({
                "test": lookup.test, "file": at.file, "line": at.line, "part": lookup.part,
                "key": lookup.key, "member": lookup.member,
                "edits": Value::from_iter(edits), "proof": proof,
            });
            format!("{read}\n")
        };
        self.reads.iter().map(encode).collect()
    }
}

/// The ways to put one handing to its test.
pub(super) struct Attempts {
    /// The changes of the whole value, which are tried first.
    pub whole: Vec<Vec<Edit>>,
    /// The smaller changes for a client that fails with a whole one.
    pub single: Vec<Vec<Edit>>,
}

impl Attempts {
    /// The mutants that are `likely` to be caught come first.
    pub(super) fn of(
        index: &MutantIndex,
        handing: &Handing,
        is_likely: impl Fn(MutantNo) -> bool,
    ) -> Self {
        let recording = index.recording(handing.target);
        let mut wrong = handing.wrong.clone();
        wrong.sort_by_key(|(_, mutant)| !is_likely(*mutant));
        wrong.truncate(MOST_EDITS);
        let with = |to: &dyn Fn(MutantNo) -> Option<Option<String>>| {
            let edit = |&(read, mutant): &(u32, MutantNo)| {
                Some(edit(recording, read, index.mutant(mutant).place, to(mutant)?))
            };
            Vec::from_iter(wrong.iter().filter_map(edit))
        };
        if handing.purpose == Purpose::Parts {
            let changed = |only: Option<usize>| {
                with(&|mutant| {
                    let text = recording.scalar_text(index.mutant(mutant).place)?;
                    Some(Some(json!(with_other_parts(&text, only)?).to_string()))
                })
            };
            let single = (0..MOST_SINGLE_EDITS).map(|part| changed(Some(part)));
            let single = single.filter(|edits| !edits.is_empty()).collect();
            return Self { whole: vec![changed(None)], single };
        }

        let all = with(&|mutant| new_value(index, mutant));
        let single = all.iter().take(MOST_SINGLE_EDITS).filter(|_| all.len() > 1);
        let single = single.map(|edit| vec![edit.clone()]).collect();
        let is_value = handing.lookup.part != Part::Status && all.iter().all(|it| it.to.is_some());
        let nothing = Edit { path: Vec::new(), from: None, to: Some("null".to_owned()) };
        let for_guard = (handing.is_guard && is_value).then(|| vec![nothing]);
        Self { whole: for_guard.into_iter().chain([all]).collect(), single }
    }
}

/// What `mutant` puts at its place or, for a list or an object, adds to it. The inner option is none
/// for a removal.
fn new_value(index: &MutantIndex, mutant: MutantNo) -> Option<Option<String>> {
    let (recording, own) = (index.recording(index.target_of(mutant)), index.mutant(mutant));
    Some(match recording.change(own).ok()? {
        Change::Remove | Change::Header(None) => None,
        Change::Status(status) => Some(status.to_string()),
        Change::Header(Some(text)) => Some(json!(text).to_string()),
        Change::Replace(json) => Some(String::from_utf8(json).ok()?),
        _ => Some(recording.json(own.place).children().next().map_or("0".to_owned(), compact)),
    })
}

/// The edit of the value at `place`, which is at or inside the place that is `read`.
fn edit(recording: &RecordingTarget, read: u32, place: u32, to: Option<String>) -> Edit {
    let places = recording.places();
    let step = |inner: u32| match places[inner as usize].position() {
        Some(position) => position.to_string(),
        None => recording.key(inner).into_owned(),
    };
    let mut path: Vec<_> = upwards(places, place).take_while(|it| *it != read).map(step).collect();
    path.reverse();
    let kind = places[place as usize].kind;
    // As in a JSON pointer, `-` is the end of a list. It does for a new key of an object too.
    if kind.is_container() && to.as_deref().is_some_and(|to| to != "null") {
        path.push("-".to_owned());
    }
    Edit { path, from: recording.steady_json(place).filter(|_| !kind.is_container()), to }
}
