//! The questions that decide the uses which a tracer has seen: does this test catch this mutant?
//!
//! The planner asks those that can still change a state, and the reports derive the states from the
//! answers. So both always agree on what is left to do.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::mistakes::{LineTraits, Mistake, MistakeFinder};
use super::state::{Use, UseState};
use crate::model::index::{MutantIndex, MutantNo, TargetNo};
use crate::model::lookup::{Access, Lookup, similarity};
use crate::model::verdict::{TestName, Verdict};
use crate::model::verdicts::Verdicts;
use crate::mutation::Effect;

pub(crate) struct Question {
    pub mutant: MutantNo,
    /// The position of the use.
    pub about: u32,
    /// None if a catch by any test counts.
    pub test: Option<TestName>,
    /// The mistakes that a catch leaves possible.
    pub mistakes: Arc<[Mistake]>,
    /// Whether the mutant is inside the value that the line reads, and not at it.
    is_inside: bool,
}

pub(crate) struct Questions {
    /// Each use, in the state that it has without any answer.
    uses: Vec<Use>,
    /// Whether each use also reads a recording that the run leaves out, whose tests may check it.
    is_also_elsewhere: Vec<bool>,
    /// In the order of their mutants.
    questions: Vec<Question>,
    /// The tests that are known to get at each recording by themselves.
    own_tests: FxHashSet<(TargetNo, TestName)>,
}

/// For each use that has a catch, the mistakes that all its catches leave possible.
pub(crate) struct Catches(Vec<Option<Vec<Mistake>>>);

impl Catches {
    fn could_be_changed_by(&self, question: &Question) -> bool {
        let left = self.0[question.about as usize].as_ref();
        left.is_none_or(|left| left.iter().any(|mistake| !question.mistakes.contains(mistake)))
    }
}

impl Questions {
    /// None if no tracer has seen the client read anything.
    pub(crate) fn of(verdicts: &Verdicts) -> Option<Self> {
        let index = verdicts.index;
        let mut by_use = BTreeMap::<_, Vec<_>>::new();
        let mut own_tests = FxHashSet::default();
        for (target, lookup) in verdicts.lookups() {
            by_use
                .entry((&lookup.at, lookup.part, &lookup.key))
                .or_default()
                .push((target, lookup));
            own_tests.extend(lookup.test.clone().map(|test| (target, test)));
        }
        if by_use.is_empty() {
            return None;
        }
        let readers = verdicts.readers();
        for (target, tests) in &readers {
            own_tests.extend(tests.iter().map(|test| (*target, test.clone())));
        }

        let mut all = Self {
            uses: Vec::new(),
            is_also_elsewhere: Vec::new(),
            questions: Vec::new(),
            own_tests,
        };
        let mut finder = MistakeFinder::new(index);
        for ((at, part, key), mut lookups) in by_use {
            let mut used = Use::new(Some(at.clone()), part, key.clone());
            if lookups.iter().all(|(_, lookup)| lookup.access == Access::Missing) {
                let likeness =
                    |near: &&String| similarity(near, key.as_deref().unwrap_or_default());
                let near = lookups.iter().filter_map(|(_, lookup)| lookup.nearest.as_ref());
                used.nearest =
                    near.max_by(|one, other| likeness(one).total_cmp(&likeness(other))).cloned();
                used.state = UseState::NeverPresent;
            }
            let is_also_elsewhere =
                lookups.iter().any(|(target, _)| !index.scope.includes(*target));
            lookups.retain(|(target, _)| index.scope.includes(*target));
            for (target, lookup) in &lookups {
                used.is_optional |= lookup.access != Access::Required;
                match &lookup.test {
                    Some(test) => _ = used.tests.insert(test.clone()),
                    None => used
                        .tests
                        .extend(readers.get(target).copied().unwrap_or_default().iter().cloned()),
                }
            }
            let (about, traits) = (all.uses.len() as u32, LineTraits::of(verdicts.text_of(at)));
            let questions =
                questions_about(verdicts, (&mut used, about), &lookups, &traits, &mut finder);
            if !questions.is_empty()
                || (used.state == UseState::NeverPresent && !lookups.is_empty())
            {
                all.questions.extend(questions);
                all.uses.push(used);
                all.is_also_elsewhere.push(is_also_elsewhere);
            }
        }
        all.questions.sort_by_key(|question| question.mutant);
        Some(all)
    }

    /// Keeps only the questions about the uses that are `wanted`.
    pub(crate) fn retain(&mut self, wanted: impl Fn(&Use) -> bool) {
        let uses = &self.uses;
        self.questions.retain(|question| wanted(&uses[question.about as usize]));
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Question> {
        self.questions.iter()
    }

    fn about(&self, mutant: MutantNo) -> impl Iterator<Item = &Question> {
        let first = self.questions.partition_point(|question| question.mutant < mutant);
        self.questions[first..].iter().take_while(move |question| question.mutant == mutant)
    }

    /// The mutants of `target` that some question is about, in order.
    pub(crate) fn mutants_in(&self, index: &MutantIndex, target: TargetNo) -> Vec<MutantNo> {
        let first =
            self.questions.partition_point(|question| index.target_of(question.mutant) < target);
        let mutants = self.questions[first..].iter().map(|question| question.mutant);
        let mut mutants: Vec<_> =
            mutants.take_while(|mutant| index.target_of(*mutant) == target).collect();
        mutants.dedup();
        mutants
    }

    /// A test that fails without getting at the recording itself has its data from one that does.
    fn is_caught(&self, verdicts: &Verdicts, question: &Question) -> bool {
        let Some(kill) = verdicts.kills().get(&question.mutant) else { return false };
        let target = verdicts.index.target_of(question.mutant);
        let is_stranger = |killer: &TestName| !self.own_tests.contains(&(target, killer.clone()));
        question
            .test
            .as_ref()
            .is_none_or(|test| kill.tests.contains(test) || kill.tests.iter().all(is_stranger))
    }

    fn is_open(&self, verdicts: &Verdicts, catches: &Catches, question: &Question) -> bool {
        catches.could_be_changed_by(question)
            && verdicts.verdict(question.mutant) != Verdict::Unreached
            && !verdicts.passes_with(question.mutant, question.test.as_ref(), false)
    }

    pub(crate) fn catches(&self, verdicts: &Verdicts) -> Catches {
        let mut left = vec![None::<Vec<Mistake>>; self.uses.len()];
        let about_kills = verdicts.kills().keys().flat_map(|mutant| self.about(*mutant));
        for question in about_kills.filter(|question| self.is_caught(verdicts, question)) {
            let left =
                left[question.about as usize].get_or_insert_with(|| question.mistakes.to_vec());
            left.retain(|mistake| question.mistakes.contains(mistake));
        }
        Catches(left)
    }

    /// The questions about `mutant` whose answer is unknown and could change a state.
    pub(crate) fn open<'a>(
        &'a self,
        verdicts: &Verdicts,
        catches: &Catches,
        mutant: MutantNo,
    ) -> impl Iterator<Item = &'a Question> {
        self.about(mutant).filter(move |question| self.is_open(verdicts, catches, question))
    }

    /// For each use that is not checked, one missed mutant of each of its recordings, with the tests that read it.
    /// The use's example is the first. No tests stand for any test.
    pub(crate) fn misses(
        &self,
        verdicts: &Verdicts,
    ) -> Vec<Vec<(MutantNo, Option<Vec<TestName>>)>> {
        let (index, uses, catches) = (verdicts.index, self.uses(verdicts), self.catches(verdicts));
        let mut by_use = vec![BTreeMap::new(); uses.len()];
        for question in &self.questions {
            let (about, mutant) = (question.about as usize, question.mutant);
            let is_example = uses[about].example.as_ref().is_some_and(|(own, _)| *own == mutant);
            if matches!(uses[about].state, UseState::Unchecked | UseState::Weak)
                && catches.could_be_changed_by(question)
                && verdicts.verdict(mutant) != Verdict::Unreached
            {
                let rank = (!is_example, question.is_inside, mutant);
                let best = by_use[about].entry(index.target_of(mutant)).or_insert(rank);
                *best = rank.min(*best);
            }
        }
        let with_tests = |(about, by_target): (u32, BTreeMap<_, (bool, bool, MutantNo)>)| {
            let mut ranked = Vec::from_iter(by_target.into_values());
            ranked.sort_unstable();
            let tests = |mutant| {
                self.about(mutant)
                    .filter(|it| it.about == about)
                    .map(|it| it.test.clone())
                    .collect()
            };
            Vec::from_iter(ranked.into_iter().map(|(.., mutant)| (mutant, tests(mutant))))
        };
        (0..).zip(by_use).map(with_tests).filter(|misses| !misses.is_empty()).collect()
    }

    /// Every use, in the state that the answers so far give it.
    pub(crate) fn uses(&self, verdicts: &Verdicts) -> Vec<Use> {
        let (index, catches) = (verdicts.index, self.catches(verdicts));
        let mut is_undecided = self.is_also_elsewhere.clone();
        let mut examples = vec![None; self.uses.len()];
        for (position, question) in self.questions.iter().enumerate() {
            let about = question.about as usize;
            is_undecided[about] |= self.is_open(verdicts, &catches, question);
            if verdicts.verdict(question.mutant) == Verdict::Unreached {
                continue;
            }
            if catches.0[about].is_none() || self.is_caught(verdicts, question) {
                let is_verified =
                    verdicts.passes_with(question.mutant, question.test.as_ref(), true);
                let weight = index.weight(index.target_of(question.mutant));
                let rank = (question.is_inside, !is_verified, weight, position);
                examples[about] = Some(examples[about].map_or(rank, |best| rank.min(best)));
            }
        }
        let mut uses = self.uses.clone();
        for (((used, left), is_undecided), example) in
            uses.iter_mut().zip(catches.0).zip(is_undecided).zip(examples)
        {
            used.state = match &left {
                _ if used.state == UseState::NeverPresent => UseState::NeverPresent,
                Some(mistakes) if mistakes.is_empty() => UseState::Checked,
                _ if is_undecided => UseState::Undecided,
                Some(_) => UseState::Weak,
                None => UseState::Unchecked,
            };
            used.mistakes = left.unwrap_or_default();
            let example = example.map(|(.., position)| &self.questions[position]);
            used.example = example.map(|question| (question.mutant, question.test.clone()));
        }
        uses
    }
}

/// The questions about the use at the position `about`, whose fields this also notes.
fn questions_about(
    verdicts: &Verdicts,
    (used, about): (&mut Use, u32),
    lookups: &[(TargetNo, &Lookup)],
    traits: &LineTraits,
    finder: &mut MistakeFinder,
) -> Vec<Question> {
    let index = verdicts.index;
    let takes_value = lookups
        .iter()
        .any(|(_, lookup)| !matches!(lookup.access, Access::Presence | Access::Missing));
    let is_paging = used.is_paging();
    let mut questions = Vec::new();
    for (target, lookup) in
        lookups.iter().filter(|(_, lookup)| !takes_value || lookup.access != Access::Presence)
    {
        for &place in &lookup.places {
            let at_place = || index.mutants_at(*target, place..place + 1);
            used.fields.extend(at_place().next().map(|mutant| index.field_of(mutant)));
            let with_effect =
                |effect| Vec::from_iter(at_place().find(|mutant| index.effect(*mutant) == effect));
            let (mutants, mistakes) = if takes_value {
                let mistakes = finder.at(*target, place, traits, lookup.access == Access::Default);
                // Another address for the next page only makes the replay fail. The end of the list is what
                // a client that ignores pages would see.
                let ends_list = if is_paging { with_effect(Effect::Nulls) } else { Vec::new() };
                (
                    if ends_list.is_empty() {
                        wrong_values(index, *target, place)
                    } else {
                        ends_list
                    },
                    mistakes,
                )
            } else {
                (with_effect(Effect::Removes), Vec::new())
            };
            let mistakes = Arc::<[Mistake]>::from(mistakes);
            let played = mutants
                .into_iter()
                .filter(|mutant| verdicts.verdict(*mutant) != Verdict::Unreached);
            questions.extend(played.map(|mutant| Question {
                mutant,
                about,
                test: lookup.test.clone(),
                mistakes: Arc::clone(&mistakes),
                is_inside: index.mutant(mutant).place != place,
            }));
        }
    }
    // What fills a blank is no plausible value, and may only crash the client. So it is a last resort.
    let is_blank = |question: &Question| question.mistakes.contains(&Mistake::Blank);
    if !questions.iter().all(is_blank) {
        questions.retain(|question| !is_blank(question));
    }
    questions
}

/// The mutants that give the value at `place`, or a value inside it, a plausible wrong value.
fn wrong_values(index: &MutantIndex, target: TargetNo, place: u32) -> Vec<MutantNo> {
    let recording = index.recording(target);
    let mut mutants = Vec::new();
    for inner in place..recording.places()[place as usize].end {
        if inner != place && recording.is_blank(inner) {
            continue;
        }
        let mut here = index.mutants_at(target, inner..inner + 1);
        let before = mutants.len();
        mutants.extend(here.clone().filter(|mutant| recording.tests_value(index.mutant(*mutant))));
        if mutants.len() == before {
            mutants.extend(here.find(|mutant| index.effect(*mutant) == Effect::OtherValue));
        }
    }
    mutants
}
