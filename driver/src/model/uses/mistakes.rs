//! The mistakes in a reading line that one recorded value can't reveal, however well it is checked.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::language::all;
use crate::model::index::{MutantIndex, TargetNo};
use crate::mutation::{Kind, Part};

/// A wrong way to write a line. The gravest comes first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Mistake {
    /// The line takes every status for a success.
    IgnoresErrors,
    /// The line's branch for this status is gone.
    IgnoresStatus(u16),
    /// The line takes a list's first element in place of the one that matches.
    FirstElement,
    /// The line has a wrong key, and gets its default.
    Default,
    /// The line gives a flag this value, whatever the response says.
    Constant(bool),
    /// The line reads this other key of the same object.
    Sibling(String),
    /// The line gives null or an empty value, whatever the response says.
    Blank,
}

/// What the text of a reading line tells of the mistakes that it could have.
#[derive(Default)]
pub(super) struct LineTraits {
    compares: bool,
    /// The statuses that the line has branches for, unless it only tells a success from the rest.
    statuses: Vec<u16>,
}

impl LineTraits {
    pub(super) fn of(text: &str) -> Self {
        static STATUSES: LazyLock<Regex> = LazyLock::new(|| {
            let tests = Vec::from_iter(all(|language| language.status_tests)).join("|");
            Regex::new(&format!(r"(?:{tests}) *([1-5]\d\d(?: *, *[1-5]\d\d)*)\b"))
                .expect("it is sound")
        });
        let lists = STATUSES.captures_iter(text).filter_map(|found| found.get(1));
        let codes = lists.flat_map(|list| list.as_str().split(','));
        let mut statuses: Vec<u16> = codes.filter_map(|code| code.trim().parse().ok()).collect();
        if statuses.contains(&200)
            || all(|language| language.negations).any(|not| text.contains(not))
        {
            statuses.clear();
        }
        Self { compares: text.contains("=="), statuses }
    }
}

pub(super) struct MistakeFinder<'a> {
    index: &'a MutantIndex,
    /// The place and the meaning of each property of the objects that have been looked into.
    properties: FxHashMap<(TargetNo, u32), Vec<(u32, u64)>>,
}

impl<'a> MistakeFinder<'a> {
    pub(super) fn new(index: &'a MutantIndex) -> Self {
        Self { index, properties: FxHashMap::default() }
    }

    /// The mistakes, in order, with which a line would get the same from `place` as it does now.
    pub(super) fn at(
        &mut self,
        target: TargetNo,
        place: u32,
        line: &LineTraits,
        is_default: bool,
    ) -> Vec<Mistake> {
        let recording = self.index.recording(target);
        let own = recording.places()[place as usize];
        let mut mistakes = Vec::from_iter(is_default.then_some(Mistake::Default));
        if own.part == Part::Status {
            let status = recording.exchange_at(place).status().unwrap_or_default();
            let others = line.statuses.iter().filter(|named| **named != status);
            mistakes.extend(others.map(|named| Mistake::IgnoresStatus(*named)));
            mistakes.extend(
                (line.statuses.is_empty() && status < 400).then_some(Mistake::IgnoresErrors),
            );
        }
        if own.part == Part::Body && own.kind == Kind::Bool {
            mistakes.push(Mistake::Constant(recording.json(place).is_true()));
        }
        if recording.is_blank(place) {
            mistakes.push(Mistake::Blank);
        } else if let Some(parent) = own.parent.filter(|_| own.position().is_none()) {
            let object = recording.places()[parent as usize];
            if line.compares && object.parent.is_some() && object.position() == Some(0) {
                mistakes.push(Mistake::FirstElement);
            }
            let properties = self.properties.entry((target, parent)).or_insert_with(|| {
                recording
                    .children(parent)
                    .map(|child| (child, recording.json(child).meaning()))
                    .collect()
            });
            let meaning =
                properties.iter().find(|(child, _)| *child == place).map(|(_, meaning)| *meaning);
            let twins = properties
                .iter()
                .filter(|(child, other)| *child != place && Some(*other) == meaning);
            mistakes.extend(
                twins.map(|(child, _)| Mistake::Sibling(recording.key(*child).into_owned())),
            );
        }
        mistakes.sort();
        mistakes
    }
}
