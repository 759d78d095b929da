//! Decides the uses that a tracer has seen and those of an API, by asking only what can still change a state.

use std::cell::LazyCell;
use std::ops::Deref;

use futures_util::future::join_all;

use super::named_fields;
use super::steering::{Conditions, Group, twins};
use crate::links::links;
use crate::model::{Catches, Chore, MutantNo, Questions, TargetNo, TestName};
use crate::plan::pack::pools;
use crate::plan::planner::Planner;
use crate::plan::probe::{Change, Probe};
use crate::plan::sieve::{Goal, Sieve};

/// In a small suite, this many pooled misses are served again alone, beyond one for each use.
const MORE_MISSES_ALONE: usize = 32;

struct OpenQuestions<'p, 'a, 'i> {
    planner: &'p Planner<'a, 'i>,
    questions: &'p Questions,
    catches: Catches,
}

impl Goal for OpenQuestions<'_, '_, '_> {
    fn refresh(&mut self) {
        self.catches = self.questions.catches(&self.planner.verdicts());
    }

    fn topic(&self, mutant: MutantNo) -> Option<usize> {
        let verdicts = self.planner.verdicts();
        let open = self.questions.open(&verdicts, &self.catches, mutant).next();
        open.filter(|_| verdicts.error(mutant).is_none()).map(|question| question.about as usize)
    }

    fn probe(&self, mutants: Vec<MutantNo>) -> Probe {
        let verdicts = self.planner.verdicts();
        let open =
            mutants.iter().flat_map(|one| self.questions.open(&verdicts, &self.catches, *one));
        let tests = open.map(|question| question.test.clone()).collect();
        probe_of(self.planner, mutants, tests)
    }
}

/// Asks the open `questions` about `recordings`. The heavy ones wait until the light ones have settled
/// what they can, so that their own pools mostly pass at once.
pub(in crate::plan) async fn ask(
    planner: &Planner<'_, '_>,
    questions: &Questions,
    recordings: &[TargetNo],
) {
    let (light, heavy): (Vec<_>, Vec<_>) =
        recordings.iter().partition(|one| planner.index.weight(**one) == 1);
    // Most calls find no question open, and then need no conditions.
    let conditions = LazyCell::new(|| Conditions::of(&planner.verdicts()));
    ask_about(planner, questions, &conditions, &light).await;
    ask_about(planner, questions, &conditions, &heavy).await;
}

/// Asks about each field of an API that a test seems to assert, alone.
pub(in crate::plan) async fn ask_named_fields(planner: &Planner<'_, '_>, questions: &Questions) {
    let guesses = named_fields::guesses(&planner.verdicts(), questions);
    let catches = questions.catches(&planner.verdicts());
    let mut sieve = Sieve::new(planner);
    sieve.add(guesses.into_iter().map(|mutant| vec![mutant]));
    sieve.sift(&mut OpenQuestions { planner, questions, catches }, usize::MAX).await;
}

async fn ask_about(
    planner: &Planner<'_, '_>,
    questions: &Questions,
    conditions: &impl Deref<Target = Conditions>,
    recordings: &[TargetNo],
) {
    let index = planner.index;
    // A test gets no turn if another one hangs first, so the questions that are left are asked again.
    let mut open_before = usize::MAX;
    loop {
        let catches = questions.catches(&planner.verdicts());
        let mut goal = OpenQuestions { planner, questions, catches };
        let (mut sieve, mut open) = (Sieve::new(planner), 0);
        for &target in recordings {
            let mut mutants = questions.mutants_in(index, target);
            mutants.retain(|mutant| goal.topic(*mutant).is_some());
            if mutants.is_empty() {
                continue;
            }
            let count =
                |one: &MutantNo| questions.open(&planner.verdicts(), &goal.catches, *one).count();
            open += mutants.iter().map(count).sum::<usize>();
            let readers = planner.readers(target);
            let in_tests = conditions.in_files_of(&readers);
            // A later request carries a linked value, so its replay would fail any pool.
            let linked = links(index.recording(target));
            let place = |mutant| index.mutant(mutant).place;
            let is_linked = |mutant| linked.iter().any(|link| link.place == place(mutant));
            let is_of_api = |mutant| planner.verdicts().is_of_api(target, place(mutant));
            let twins = twins(&planner.verdicts(), &mutants);
            // The values that a sole reader misses are served again without the routes: see `missed_by_all`.
            let group = |mutant| match conditions.group(index, &in_tests, mutant) {
                // Many of an API's links are only ids that a test happens to write out.
                _ if is_linked(mutant) && is_of_api(mutant) => Group::Onward,
                _ if is_linked(mutant) => Group::Alone(mutant),
                _ if twins.contains_key(&mutant) => Group::Twins(twins[&mutant]),
                Group::Routes if readers.len() == 1 => Group::Values,
                // No client chooses its way by an API's values, and the tests' conditions have their groups.
                Group::Routes | Group::Flags | Group::Shapes if is_of_api(mutant) => Group::Values,
                group => group,
            };
            sieve.add(pools(index, mutants, group));
        }
        if open == 0 || open >= std::mem::replace(&mut open_before, open) {
            return;
        }
        sieve.sift(&mut goal, usize::MAX).await;
    }
}

/// A probe of `mutants` with the `tests`, or with all readers if one of those is any test. A catch that
/// decides a use has to repeat.
fn probe_of(planner: &Planner, mutants: Vec<MutantNo>, tests: Option<Vec<TestName>>) -> Probe {
    let is_repeated = mutants.len() == 1;
    let probe = match planner.suite.in_order(tests.unwrap_or_default()) {
        tests if tests.is_empty() => Probe::selected(Change::Mutants(mutants), planner.rung),
        tests => Probe::named(Change::Mutants(mutants), &tests),
    };
    Probe { is_repeated, ..probe }
}

/// Serves misses of the unchecked and weak uses again alone, since their pools may have hidden a catch: the
/// example of every use, and as many in its other recordings as are cheap.
pub(in crate::plan) async fn serve_misses_alone(planner: &Planner<'_, '_>, questions: &Questions) {
    let by_use = questions.misses(&planner.verdicts());
    let ranked = by_use.iter().flat_map(|misses| misses.iter().enumerate());
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.truncate(by_use.len() + MORE_MISSES_ALONE);
    try_singly(planner, ranked.into_iter().map(|(_, miss)| miss.clone()).collect()).await;
}

/// Runs each mutant alone, with its tests or else with all its readers, unless they are known to pass.
pub(in crate::plan) async fn try_singly(
    planner: &Planner<'_, '_>,
    mut examples: Vec<(MutantNo, Option<Vec<TestName>>)>,
) {
    examples.retain_mut(|(mutant, tests)| {
        let is_open = |test: Option<&_>| !planner.verdicts().passes_with(*mutant, test, true);
        tests.iter_mut().for_each(|tests| tests.retain(|test| is_open(Some(test))));
        tests.as_ref().map_or_else(|| is_open(None), |tests| !tests.is_empty())
    });
    examples.sort();
    examples.dedup();
    let try_one =
        async |(mutant, tests)| planner.settle(&probe_of(planner, vec![mutant], tests)).await;
    join_all(examples.into_iter().map(try_one)).await;
}

/// For each recording, a pool of wrong values that all its readers have missed, for the exact command.
/// It has no value that could steer the tests past another.
pub(in crate::plan) fn missed_by_all(
    planner: &Planner,
    questions: Option<&Questions>,
) -> Vec<Vec<MutantNo>> {
    let (index, verdicts) = (planner.index, planner.verdicts());
    let conditions = Conditions::of(&verdicts);
    let pool = |target: TargetNo| {
        let readers = planner.readers(target);
        let in_tests = conditions.in_files_of(&readers);
        let mut missed = match questions {
            Some(questions) => questions.mutants_in(index, target),
            None => index.mutants_of(target).filter(|mutant| verdicts.is_pooled(*mutant)).collect(),
        };
        missed.retain(|mutant| {
            verdicts.kill_or_doubted(*mutant).is_none()
                && !readers.is_empty()
                && readers.iter().all(|test| verdicts.passes_with(*mutant, Some(test), false))
                && !planner.may_hide(*mutant)
                && match conditions.group(index, &in_tests, *mutant) {
                    Group::Values => true,
                    // A later test of an API may need the id or the token that an earlier one has got.
                    Group::Routes | Group::Flags | Group::Shapes => {
                        verdicts.is_of_api(target, index.mutant(*mutant).place)
                    }
                    _ => false,
                }
        });
        pools(index, missed, |_| ()).into_iter().next()
    };
    let due = index.recordings().filter(|target| !planner.has_done(Chore::ServingMisses, *target));
    due.filter_map(pool).collect()
}
