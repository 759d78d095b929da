//! The questions that decide the uses which a tracer has seen, and those of an API: does this test catch
//! this mutant?
//!
//! The planner asks those that can still change a state, and the reports derive the states from the
//! answers. So both always agree on what is left to do.

use std::collections::BTreeMap;
use std::sync::Arc;

use heck::ToSnakeCase;
use rustc_hash::{FxHashMap, FxHashSet};

use super::api::ApiAspect;
use super::handings::{HandedSoFar, Handing, Purpose};
use super::line::LineTraits;
use super::mistakes::{Mistake, MistakeFinder};
use super::state::{Gap, Use, UseState};
use super::{api, wrong_values};
use crate::model::api::Route;
use crate::model::index::{FieldNo, MutantIndex, MutantNo, TargetNo};
use crate::model::lookup::{Access, Aspect, Lookup, UseName};
use crate::model::verdict::{TestName, Verdict};
use crate::model::verdicts::Verdicts;
use crate::mutation::Part;

/// After so many wrong values of one field have made the client fail, no more of them are tried.
const MOST_CLIENT_FAILURES: u32 = 3;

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
    /// Whether a catch may be due to another read of the same value.
    is_shared: bool,
    /// Whether the test goes on to further requests, and so is probably about another response.
    pub is_preparation: bool,
}

pub(crate) struct Questions {
    /// Each use, in the state that it has without any answer. Those of an API come last.
    uses: Vec<Use>,
    /// Whether each use also reads a recording that the run leaves out, whose tests may check it.
    is_also_elsewhere: Vec<bool>,
    /// In the order of their mutants.
    questions: Vec<Question>,
    /// What the tracer can be asked, where the answers to the questions leave a use unchecked.
    handings: Vec<Handing>,
    /// The tests that are known to get at each recording by themselves.
    own_tests: FxHashSet<(TargetNo, TestName)>,
}

/// What the answers so far show of one use.
#[derive(Clone, Default)]
struct Standing {
    /// Once a test has objected, the mistakes that all objections leave possible.
    mistakes: Option<Vec<Mistake>>,
    /// Whether a test has objected because of this very line.
    has_own_catch: bool,
    /// Whether a test has failed with a wrong value that another read got too.
    has_shared_failure: bool,
}

impl Standing {
    fn add_objection(&mut self, mistakes: &[Mistake], is_own: bool) {
        let left = self.mistakes.get_or_insert_with(|| mistakes.to_vec());
        left.retain(|mistake| mistakes.contains(mistake));
        self.has_own_catch |= is_own;
    }
}

pub(crate) struct Catches {
    /// By the position of the use.
    standings: Vec<Standing>,
    /// How often the client has failed with a wrong value, by [`Question::subject`].
    client_failures: FxHashMap<(u32, Option<FieldNo>), u32>,
    handed: HandedSoFar,
}

impl Catches {
    fn could_be_changed_by(&self, question: &Question) -> bool {
        let Standing { mistakes, has_own_catch, .. } = &self.standings[question.about as usize];
        let is_ruled_out = |mistake| !question.mistakes.contains(mistake);
        mistakes.as_ref().is_none_or(|left| left.iter().any(is_ruled_out))
            || (!has_own_catch && !question.is_shared)
    }
}

impl Question {
    /// The use and, for a mutant inside the value that its line reads, that mutant's field.
    fn subject(&self, index: &MutantIndex) -> (u32, Option<FieldNo>) {
        (self.about, self.is_inside.then(|| index.field_of(self.mutant)))
    }
}

impl Questions {
    /// None if no tracer has seen the client read anything, and the tests are no API's.
    pub(crate) fn of(verdicts: &Verdicts) -> Option<Self> {
        let index = verdicts.index;
        let mut by_use = BTreeMap::<_, Vec<_>>::new();
        let mut own_tests = FxHashSet::default();
        for (target, lookup) in verdicts.lookups() {
            by_use.entry(lookup.use_name()).or_default().push((target, lookup));
            own_tests.extend(lookup.test.clone().map(|test| (target, test)));
        }
        if by_use.is_empty() && verdicts.of_api().is_empty() {
            return None;
        }
        drop_other_spellings(&mut by_use);
        let readers = verdicts.readers();
        for (target, tests) in &readers {
            own_tests.extend(tests.iter().map(|test| (*target, test.clone())));
        }

        let mut all = Self {
            uses: Vec::new(),
            is_also_elsewhere: Vec::new(),
            questions: Vec::new(),
            handings: Vec::new(),
            own_tests,
        };
        let mut finder = MistakeFinder::new(index);
        for ((at, part, key), mut lookups) in by_use {
            let traits = LineTraits::of(verdicts.text_of(&at));
            let mut used = Use::new(Some(at), part, key);
            note_kind(&mut used, &lookups);
            let is_also_elsewhere =
                lookups.iter().any(|(target, _)| !index.scope.includes(*target));
            lookups.retain(|(target, _)| index.scope.includes(*target));
            for (target, lookup) in &lookups {
                used.is_optional |= !matches!(lookup.access, Access::Required | Access::Escaped);
                match &lookup.test {
                    Some(test) => _ = used.tests.insert(test.clone()),
                    None => used
                        .tests
                        .extend(readers.get(target).copied().unwrap_or_default().iter().cloned()),
                }
            }
            let has_questions = all.add(verdicts, &mut used, &lookups, &traits, &mut finder);
            if part == Part::Status && !has_questions && used.example.is_some() {
                used.gap = Some(traits.first_status().map_or(Gap::NoError, Gap::NoStatus));
            }
            let needs_none = used.gap.is_some() || used.state == UseState::NeverPresent;
            if has_questions || (needs_none && !lookups.is_empty()) {
                all.uses.push(used);
                all.is_also_elsewhere.push(is_also_elsewhere);
            }
        }
        all.add_of_api(verdicts);
        all.questions.sort_by_key(|question| question.mutant);
        Some(all)
    }

    fn add_of_api(&mut self, verdicts: &Verdicts) {
        let index = verdicts.index;
        let elsewhere =
            verdicts.of_api().iter().filter(|(target, _)| !index.scope.includes(*target));
        let elsewhere = FxHashSet::from_iter(elsewhere.map(|it| Route::of(index, it.0, it.1)));
        for (used, mutants) in api::uses(verdicts) {
            let about = self.uses.len() as u32;
            self.questions.extend(mutants.into_iter().map(|mutant| Question {
                mutant,
                about,
                test: None,
                mistakes: Arc::default(),
                is_inside: false,
                is_shared: false,
                is_preparation:
                    !verdicts.ends_a_test(index.target_of(mutant), index.place(mutant).exchange),
            }));
            self.is_also_elsewhere.push(used.api.iter().any(|it| elsewhere.contains(&it.route)));
            self.uses.push(used);
        }
    }

    fn is_of_api(&self, question: &Question) -> bool {
        self.uses[question.about as usize].api.is_some()
    }

    /// Adds the questions and handings about the next use, and says whether it has any. Notes the use's
    /// fields and, for a status, an example.
    fn add(
        &mut self,
        verdicts: &Verdicts,
        used: &mut Use,
        lookups: &[(TargetNo, &Lookup)],
        traits: &LineTraits,
        finder: &mut MistakeFinder,
    ) -> bool {
        let (index, about) = (verdicts.index, self.uses.len() as u32);
        let takes_value = lookups
            .iter()
            .any(|(_, lookup)| !matches!(lookup.access, Access::Presence | Access::Missing));
        let is_played = |mutant: &MutantNo| verdicts.verdict(*mutant) != Verdict::Unreached;
        let mut reads = Vec::new();
        for &(target, lookup) in lookups {
            for &place in
                lookup.places.iter().filter(|_| !takes_value || lookup.access != Access::Presence)
            {
                let first = index.mutants_at(target, place..place + 1).next();
                used.fields.extend(first.map(|mutant| index.field_of(mutant)));
                if used.part == Part::Status && used.example.is_none() {
                    used.example = first.filter(is_played).map(|it| (it, lookup.test.clone()));
                }
                let mut mutants = wrong_values::at(index, (target, place), lookup, used, traits);
                mutants.retain(is_played);
                let mistakes = match takes_value && used.part != Part::Status {
                    true => finder.at(target, place, traits, lookup.access == Access::Default),
                    false => Vec::new(),
                };
                if !mutants.is_empty() {
                    reads.push((target, lookup, place, mutants, Arc::<[Mistake]>::from(mistakes)));
                }
            }
        }
        // What fills a blank is no plausible value, and may only crash the client. So it is a last resort.
        if !reads.iter().all(|(.., mistakes)| mistakes.contains(&Mistake::Blank)) {
            reads.retain(|(.., mistakes)| !mistakes.contains(&Mistake::Blank));
        }
        for (_, lookup, place, mutants, mistakes) in &reads {
            self.questions.extend(mutants.iter().map(|&mutant| Question {
                mutant,
                about,
                test: lookup.test.clone(),
                mistakes: Arc::clone(mistakes),
                is_inside: index.mutant(mutant).place != *place,
                is_shared: lookup.is_shared,
                is_preparation: false,
            }));
        }
        for own in reads.chunk_by(|one, next| std::ptr::eq(one.1, next.1)) {
            let (target, lookup, _, _, mistakes) = &own[0];
            let wrong =
                own.iter().flat_map(|(_, _, place, all, _)| all.iter().map(|it| (*place, *it)));
            self.handings.extend(Handing::of(
                index,
                about,
                (*target, lookup),
                wrong,
                mistakes,
                traits,
            ));
        }
        !reads.is_empty()
    }

    /// Keeps only the questions about the uses that are `wanted`.
    pub(crate) fn retain(&mut self, wanted: impl Fn(&Use) -> bool) {
        let uses = &self.uses;
        self.questions.retain(|question| wanted(&uses[question.about as usize]));
        self.handings.retain(|handing| wanted(&uses[handing.about as usize]));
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

    /// Whether the question's test objected to its mutant. None unless that test has failed with it.
    /// A test that fails without getting at the recording itself has its data from one that does.
    fn has_objected(&self, verdicts: &Verdicts, question: &Question) -> Option<bool> {
        let kill = verdicts.kills().get(&question.mutant)?;
        let target = verdicts.index.target_of(question.mutant);
        let is_stranger = |killer: &TestName| !self.own_tests.contains(&(target, killer.clone()));
        match &question.test {
            // No client stands between an API and its tests, so any failure shows that they have noticed.
            _ if self.is_of_api(question) => Some(true),
            Some(test) if kill.tests.contains(test) => Some(!kill.bystanders.contains(test)),
            Some(_) if !kill.tests.iter().all(is_stranger) => None,
            _ => Some(kill.has_objection()),
        }
    }

    fn is_open(&self, verdicts: &Verdicts, catches: &Catches, question: &Question) -> bool {
        let failures = || catches.client_failures.get(&question.subject(verdicts.index));
        catches.could_be_changed_by(question)
            && verdicts.verdict(question.mutant) != Verdict::Unreached
            && !verdicts.passes_with(question.mutant, question.test.as_ref(), false)
            && self.has_objected(verdicts, question).is_none()
            && (failures().is_none_or(|count| *count < MOST_CLIENT_FAILURES)
                || verdicts.index.place(question.mutant).part == Part::Status)
    }

    pub(crate) fn catches(&self, verdicts: &Verdicts) -> Catches {
        let mut standings = vec![Standing::default(); self.uses.len()];
        let mut client_failures = FxHashMap::default();
        for question in verdicts.kills().keys().flat_map(|mutant| self.about(*mutant)) {
            let Some(has_objected) = self.has_objected(verdicts, question) else { continue };
            let standing = &mut standings[question.about as usize];
            standing.has_shared_failure |= question.is_shared;
            if has_objected {
                standing.add_objection(&question.mistakes, !question.is_shared);
            } else {
                *client_failures.entry(question.subject(verdicts.index)).or_default() += 1;
            }
        }
        let handed = HandedSoFar::of(
            verdicts,
            &self.uses[..self.uses.partition_point(|it| it.api.is_none())],
        );
        for handing in self.handings.iter().filter(|handing| handed.has_objected(handing)) {
            standings[handing.about as usize].add_objection(&handing.mistakes, true);
        }
        Catches { standings, client_failures, handed }
    }

    /// The handings whose answer is unknown, and could make a use checked.
    pub(crate) fn open_handings<'a>(
        &'a self,
        verdicts: &Verdicts,
        catches: &Catches,
    ) -> impl Iterator<Item = &'a Handing> {
        self.handings.iter().filter(move |handing| {
            let standing = &catches.standings[handing.about as usize];
            !standing.has_own_catch
                && !catches.handed.has_answer(handing)
                && (handing.purpose == Purpose::Parts
                    || (standing.has_shared_failure && !handing.is_known_to_pass(verdicts)))
        })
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
    /// The use's example is the first. No tests stand for any test. An API has as many uses as
    /// fields, so it has only the first example of each route.
    pub(crate) fn misses(
        &self,
        verdicts: &Verdicts,
    ) -> Vec<Vec<(MutantNo, Option<Vec<TestName>>)>> {
        let (index, uses, catches) = (verdicts.index, self.uses(verdicts), self.catches(verdicts));
        let (mut by_use, mut by_route) = (vec![BTreeMap::new(); uses.len()], BTreeMap::new());
        for question in &self.questions {
            let (about, mutant) = (question.about as usize, question.mutant);
            let is_example = uses[about].example.as_ref().is_some_and(|(own, _)| *own == mutant);
            if let Some(api) = &uses[about].api {
                if is_example && uses[about].state == UseState::Unchecked {
                    let own = (api.aspect == ApiAspect::NewField, about, mutant);
                    let first = by_route.entry(&api.route).or_insert(own);
                    *first = own.min(*first);
                }
            } else if matches!(uses[about].state, UseState::Unchecked | UseState::Weak)
                && catches.could_be_changed_by(question)
                && verdicts.verdict(mutant) != Verdict::Unreached
                && verdicts.passes_with(mutant, question.test.as_ref(), false)
                && uses[about].gap.is_none()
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
        let of_lines = (0..).zip(by_use).map(with_tests).filter(|misses| !misses.is_empty());
        of_lines.chain(by_route.into_values().map(|(.., mutant)| vec![(mutant, None)])).collect()
    }

    /// Every use, in the state that the answers so far give it.
    pub(crate) fn uses(&self, verdicts: &Verdicts) -> Vec<Use> {
        let (index, catches) = (verdicts.index, self.catches(verdicts));
        let mut is_undecided = self.is_also_elsewhere.clone();
        for handing in self.open_handings(verdicts, &catches) {
            is_undecided[handing.about as usize] = true;
        }
        let mut examples = vec![None; self.uses.len()];
        for (position, question) in self.questions.iter().enumerate() {
            let about = question.about as usize;
            is_undecided[about] |= self.is_open(verdicts, &catches, question);
            if verdicts.verdict(question.mutant) == Verdict::Unreached {
                continue;
            }
            // The example of a use that a test objects to is a catch. That of any other is a miss.
            let passes =
                |alone| verdicts.passes_with(question.mutant, question.test.as_ref(), alone);
            let shows_state = match catches.standings[about].mistakes {
                Some(_) => self.has_objected(verdicts, question) == Some(true),
                None => passes(false),
            };
            let weight = index.weight(index.target_of(question.mutant));
            let Question { is_inside, is_preparation, .. } = *question;
            let rank = (!shows_state, is_inside, is_preparation, !passes(true), weight, position);
            examples[about] = Some(examples[about].map_or(rank, |best| rank.min(best)));
        }
        let mut uses = self.uses.clone();
        for (((used, standing), is_undecided), example) in
            uses.iter_mut().zip(catches.standings).zip(is_undecided).zip(examples)
        {
            let Standing { mistakes, has_own_catch, .. } = standing;
            used.state = match &mistakes {
                _ if used.state == UseState::NeverPresent => UseState::NeverPresent,
                Some(mistakes) if has_own_catch && mistakes.is_empty() => UseState::Checked,
                _ if is_undecided => UseState::Undecided,
                _ if has_own_catch => UseState::Weak,
                _ => UseState::Unchecked,
            };
            let Some((lacks_example, .., position)) = example else { continue };
            let question = &self.questions[position];
            used.example = Some((question.mutant, question.test.clone()));
            match mistakes {
                Some(mistakes) if has_own_catch => used.mistakes = mistakes,
                _ if used.state != UseState::Unchecked => {}
                Some(_) => used.gap = Some(Gap::OtherRead),
                None => used.gap = lacks_example.then_some(Gap::ClientFails),
            }
        }
        uses
    }
}

/// A line that tries `day_type` and finds `dayType` takes either spelling, so the one that it never finds is no use.
fn drop_other_spellings(by_use: &mut BTreeMap<UseName, Vec<(TargetNo, &Lookup)>>) {
    let is_found = |lookups: &[(TargetNo, &Lookup)]| {
        lookups.iter().any(|(_, lookup)| lookup.access != Access::Missing)
    };
    let words =
        |(at, part, key): &UseName| (at.clone(), *part, key.as_deref().map(str::to_snake_case));
    let found = by_use.iter().filter(|(_, lookups)| is_found(lookups));
    let found = FxHashSet::from_iter(found.map(|(name, _)| words(name)));
    by_use.retain(|name, lookups| is_found(lookups) || !found.contains(&words(name)));
}

/// Notes what the `lookups` of a use show without any test being asked.
fn note_kind(used: &mut Use, lookups: &[(TargetNo, &Lookup)]) {
    let lookups = || lookups.iter().map(|(_, lookup)| lookup);
    used.has_escaped = lookups().all(|lookup| lookup.access == Access::Escaped);
    used.is_member = lookups().any(|lookup| lookup.member.is_some());
    used.is_length = lookups().any(|lookup| lookup.aspect == Aspect::Length);
    if !lookups().all(|lookup| lookup.access == Access::Missing) {
        return;
    }
    let near = lookups().filter_map(|it| it.nearest.as_ref().map(|key| (it.likeness(key), key)));
    if let Some((likeness, key)) = near.max_by(|one, other| one.0.total_cmp(&other.0)) {
        (used.likeness, used.nearest) = (likeness, Some(key.clone()));
    }
    if lookups().any(|lookup| lookup.is_in_other_responses) {
        used.gap = Some(Gap::NoValue);
    } else {
        used.state = UseState::NeverPresent;
    }
}
