//! The questions that only the tracer can put: does this test object if this line, and no other read of
//! the response, gets a wrong value?

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::line::LineTraits;
use super::mistakes::Mistake;
use super::state::Use;
use crate::model::evidence::Evidence;
use crate::model::index::{MutantIndex, MutantNo, TargetNo};
use crate::model::lookup::{Access, Lookup};
use crate::model::verdict::TestName;
use crate::model::verdicts::Verdicts;
use crate::mutation::{Kind, has_several_parts};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Purpose {
    /// To learn whether a catch of a value that several reads share is due to this line.
    Alone,
    /// To change each part of a string, of which a mutant changes only one.
    Parts,
}

/// The reads of one use in one test and one recording.
pub(crate) struct Handing {
    /// The position of the use.
    pub about: u32,
    pub purpose: Purpose,
    pub target: TargetNo,
    /// The lookup, without its places.
    pub lookup: Arc<Lookup>,
    /// Each place that the line reads, with a mutant at or inside it.
    pub wrong: Vec<(u32, MutantNo)>,
    /// Whether the line only asks whether there is a value, so that its wrong value is none.
    pub is_guard: bool,
    /// The mistakes that an objection leaves possible.
    pub(super) mistakes: Arc<[Mistake]>,
}

impl Handing {
    /// The handings of a lookup that has these `wrong` values.
    pub(super) fn of(
        index: &MutantIndex,
        about: u32,
        (target, lookup): (TargetNo, &Lookup),
        wrong: impl Iterator<Item = (u32, MutantNo)> + Clone,
        mistakes: &Arc<[Mistake]>,
        line: &LineTraits,
    ) -> Vec<Self> {
        let recording = index.recording(target);
        let has_parts = |(place, mutant): &(u32, MutantNo)| {
            let (inner, own) = (index.mutant(*mutant).place, index.place(*mutant));
            // The strings in an object have uses of their own, or are handed to the caller unread.
            let is_read =
                inner == *place || (own.parent == Some(*place) && own.position().is_some());
            is_read
                && own.kind == Kind::String
                && lookup.access != Access::Presence
                && recording.scalar_text(inner).is_some_and(|text| has_several_parts(&text))
        };
        let alone = Vec::from_iter(wrong.clone().filter(|_| lookup.is_shared));
        let parts = Vec::from_iter(wrong.filter(|_| lookup.can_be_handed).filter(has_parts));
        let handing = |(purpose, wrong)| Self {
            about,
            purpose,
            target,
            lookup: Arc::new(Lookup { places: Vec::new(), ..lookup.clone() }),
            wrong,
            is_guard: line.is_guard,
            mistakes: Arc::clone(mistakes),
        };
        let both = [(Purpose::Alone, alone), (Purpose::Parts, parts)].into_iter();
        both.filter(|(_, wrong)| lookup.can_be_handed && !wrong.is_empty()).map(handing).collect()
    }

    /// Whether the test passes with each wrong value even if every read gets it.
    pub(super) fn is_known_to_pass(&self, verdicts: &Verdicts) -> bool {
        let test = self.lookup.test.as_ref();
        self.wrong.iter().all(|(_, mutant)| verdicts.passes_with(*mutant, test, false))
    }

    /// The evidence of the test's answer.
    pub(crate) fn answered(&self, has_objected: bool) -> Evidence {
        let ((at, part, key), test) = (self.lookup.use_name(), self.lookup.test.clone());
        Evidence::Handed { at, part, key, test, has_objected }
    }
}

/// The answers to handings that a run has recorded.
#[derive(Default)]
pub(super) struct HandedSoFar {
    /// Whether a test has objected, by the position of the use.
    answers: FxHashMap<(u32, TargetNo, Option<TestName>), bool>,
    /// The tests that need not be handed changed parts of the strings in a recording.
    done_with_parts: FxHashSet<(TargetNo, Option<TestName>)>,
}

impl HandedSoFar {
    /// `uses` are in the order of their lines, parts and keys.
    pub(super) fn of(verdicts: &Verdicts, uses: &[Use]) -> Self {
        let mut all = Self::default();
        for (target, evidence) in &verdicts.evidence {
            match evidence {
                Evidence::Handed { at, part, key, test, has_objected } => {
                    let name = (Some(at), *part, key);
                    let found =
                        uses.binary_search_by(|it| (it.at.as_ref(), it.part, &it.key).cmp(&name));
                    let Ok(about) = found else { continue };
                    *all.answers.entry((about as u32, *target, test.clone())).or_default() |=
                        has_objected;
                }
                // A test that takes its expected values from the recording objects to any handed value.
                // It must not seem to check strings alone, when it passes with every mutant.
                Evidence::PartsTried { test } | Evidence::Echo { test, .. } => {
                    all.done_with_parts.insert((*target, test.clone()));
                }
                _ => {}
            }
        }
        all
    }

    fn answer(&self, handing: &Handing) -> Option<bool> {
        self.answers.get(&(handing.about, handing.target, handing.lookup.test.clone())).copied()
    }

    pub(super) fn has_objected(&self, handing: &Handing) -> bool {
        self.answer(handing) == Some(true)
    }

    pub(super) fn has_answer(&self, handing: &Handing) -> bool {
        match handing.purpose {
            Purpose::Alone => self.answer(handing).is_some(),
            Purpose::Parts => {
                self.done_with_parts.contains(&(handing.target, handing.lookup.test.clone()))
            }
        }
    }
}
