//! Repeats seeded samples of the kills with the exact command.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::model::{Chore, Kill, MutantNo, Reason, RunEvent, Rung, Trust};
use crate::mutation::Part;
use crate::plan::planner::Planner;
use crate::plan::probe::{Change, Outcome, Probe};
use crate::plan::waves::Independent;

const DID_NOT_REPEAT: &str = "a mutant was killed once, and survived the next time";

/// How much of the kills an audit repeats.
#[derive(Clone, Copy)]
pub(in crate::plan) struct Sample {
    /// This many runs of the exact command each repeat one kill of every recording.
    joint_runs: usize,
    /// If those have fewer kills than this, or the run has, the others get a run each.
    fewest_kills: usize,
}

impl Sample {
    pub(in crate::plan) const QUICK: Self = Self { joint_runs: 1, fewest_kills: 0 };
    pub(in crate::plan) const WHOLE: Self = Self { joint_runs: 4, fewest_kills: 24 };
}

/// A kill that does not repeat is overturned, the shortcut that gave it is no longer trusted, and
/// another sample is taken.
pub(in crate::plan) async fn kills(
    planner: &Planner<'_, '_>,
    Sample { joint_runs, fewest_kills }: Sample,
    audited: &mut BTreeSet<MutantNo>,
    mut random: Xoshiro256PlusPlus,
) {
    let mut has_overturned = false;
    loop {
        let mut candidates = candidates(planner, audited, &mut random);
        let target_of = |mutant: &MutantNo| planner.index.target_of(*mutant);
        if fewest_kills == 0 && !has_overturned {
            candidates.retain(|mutant| !planner.has_done(Chore::RepeatingKill, target_of(mutant)));
        }
        let targets: Vec<_> = candidates.iter().map(target_of).collect();
        let (mut sample, mut repeated) = (Vec::new(), Vec::new());
        if candidates.len() > fewest_kills {
            (repeated, sample) = repeat_jointly(planner, &candidates, joint_runs).await;
            audited.extend(repeated.iter().chain(&sample));
            candidates.retain(|mutant| !audited.contains(mutant));
        }
        sample.extend(candidates.into_iter().take(fewest_kills.saturating_sub(repeated.len())));
        audited.extend(&sample);
        let overturned =
            join_all(sample.into_iter().map(|mutant| repeat_alone(planner, mutant))).await;
        if !overturned.contains(&true) {
            planner.record_done(Chore::RepeatingKill, targets.into_iter());
            return;
        }
        has_overturned = true;
    }
}

/// The kills that are worth repeating, at random, but with each test's first kill of a target ahead
/// of its second. A test's kills of values go ahead of its kills of statuses, since they decide uses.
fn candidates(
    planner: &Planner,
    audited: &BTreeSet<MutantNo>,
    random: &mut Xoshiro256PlusPlus,
) -> Vec<MutantNo> {
    let is_worth_repeating = |(mutant, kill): &(&MutantNo, &Kill)| {
        let is_certain = kill.trust.rung == Rung::Exact && kill.trust.repeats > 1;
        // A timeout has been repeated already, and is the slowest thing to repeat.
        !is_certain && kill.reason != Reason::Timeout && !audited.contains(mutant)
    };
    let (index, verdicts) = (planner.index, planner.verdicts());
    let mut kills: Vec<_> = verdicts.kills().iter().filter(is_worth_repeating).collect();
    kills.shuffle(random);
    kills.sort_by_key(|(mutant, _)| index.place(**mutant).part == Part::Status);
    let mut seen = BTreeMap::<_, usize>::new();
    let mut ranked = Vec::new();
    for (mutant, kill) in kills {
        let earlier = seen.entry((index.target_of(*mutant), &kill.tests)).or_default();
        ranked.push((*earlier, *mutant));
        *earlier += 1;
    }
    ranked.sort_by_key(|(earlier, _)| *earlier);
    ranked.into_iter().map(|(_, mutant)| mutant).collect()
}

/// Serves one killed mutant of each recording at once, and sees whether the test that killed it fails
/// again. Gives the kills for which it did, and those for which it passed.
async fn repeat_jointly(
    planner: &Planner<'_, '_>,
    candidates: &[MutantNo],
    runs: usize,
) -> (Vec<MutantNo>, Vec<MutantNo>) {
    let killers = |mutant| planner.verdicts().kills().get(&mutant).map(|kill| kill.tests.clone());
    let mut pools = Vec::from_iter((0..runs).map(|_| (Independent::default(), Vec::new())));
    for &mutant in candidates {
        // A killer must meet no other mutant of its pool, or that one could stand in for its own.
        let tests = killers(mutant).unwrap_or_default();
        let trial = planner.trial_of_tests(mutant, &tests);
        if planner.index.locate(mutant).0.as_recording().is_some()
            && tests.iter().all(|test| planner.suite.is_test(test))
            && let Some(position) = pools.iter_mut().position(|(set, _)| set.admit(&trial))
        {
            pools[position].1.push(mutant);
        }
    }
    let repeat = async |mut pool: Vec<MutantNo>| {
        pool.sort_unstable();
        let outcome = planner.ask(&Probe::exact(Change::Mutants(pool.clone()))).await;
        let answer = |mutant: MutantNo| match (&outcome, killers(mutant)?) {
            (Outcome::Failed(failure), tests)
                if tests.iter().any(|it| failure.tests.contains(it)) =>
            {
                Some((mutant, true))
            }
            (Outcome::Failed(failure), tests)
                if !tests.iter().all(|it| failure.passed.contains(it)) =>
            {
                None
            }
            (Outcome::Error(_), _) => None,
            _ => Some((mutant, false)),
        };
        Vec::from_iter(pool.into_iter().filter_map(answer))
    };
    let pools = pools.into_iter().map(|(_, pool)| pool).filter(|pool| !pool.is_empty());
    let answers = join_all(pools.map(repeat)).await.concat();
    let those =
        |wanted| answers.iter().filter(|(_, has)| *has == wanted).map(|(one, _)| *one).collect();
    (those(true), those(false))
}

/// Runs a killed mutant with the exact command, and says whether that has overturned the kill.
async fn repeat_alone(planner: &Planner<'_, '_>, mutant: MutantNo) -> bool {
    let probe = Probe::single(mutant, Rung::Exact);
    let outcome = planner.ask(&probe).await;
    let found_with = planner.verdicts().kill_or_doubted(mutant).map(|kill| kill.trust);
    let Some(found_with) = found_with.filter(|_| outcome.has_passed()) else { return false };
    let target = planner.index.target_of(mutant);
    // The kill is taken back only once its cause is distrusted, so a resumed run can't forget to.
    if found_with.meets(planner.verdicts().required(target)) {
        distrust_the_cause(planner, mutant, found_with.rung).await;
    }
    planner.record(RunEvent::Reopened { mutant });
    planner.take_in(&probe, &outcome);
    true
}

/// The exact command passes with `mutant`, which was killed on `found_on`. This finds the most
/// trusted rung that also kills it, and requires the next one.
async fn distrust_the_cause(planner: &Planner<'_, '_>, mutant: MutantNo, found_on: Rung) {
    let target = planner.index.target_of(mutant);
    let kills_on = async |rung: Rung| planner.ask(&Probe::single(mutant, rung)).await.has_failed();
    let at_least = |rung| Trust { rung, repeats: 1 };
    if found_on < Rung::Exact && kills_on(Rung::Fresh).await {
        planner.require(target, at_least(Rung::Exact));
        planner.record(RunEvent::Remark(format!(
            "The tests that read {} are stricter by themselves than in the whole suite, so it was \
             judged with the whole test command.",
            planner.index.target(target).path().display()
        )));
    } else if found_on < Rung::Fresh && kills_on(Rung::Forked).await {
        planner.require_of_all(at_least(Rung::Fresh));
    } else if found_on == Rung::Warm && kills_on(Rung::Warm).await {
        planner.require_of_all(at_least(Rung::Shared));
    } else if !found_with_less(planner, mutant, found_on) {
        // Chance explains any kill. A shared process does too, and flaky tests get none.
        planner.suspect_flakiness(DID_NOT_REPEAT);
    }
}

/// Whether the audit of another kill has meanwhile required more than the rung that gave this one.
fn found_with_less(planner: &Planner, mutant: MutantNo, found_on: Rung) -> bool {
    found_on < planner.verdicts().required(planner.index.target_of(mutant)).rung
}
