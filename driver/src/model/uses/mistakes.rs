//! The mistakes in a reading line that one recorded value can't reveal, however well it is checked.

use rustc_hash::FxHashMap;

use super::line::LineTraits;
use crate::model::index::{MutantIndex, TargetNo};
use crate::mutation::{Kind, Part};

/// A wrong way to write a line. The gravest comes first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Mistake {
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
