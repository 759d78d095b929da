//! Finds the exchanges that no test plays, and the recordings that the tests open but do not use.

use std::collections::{BTreeMap, BTreeSet};

use super::controls::failing_targets;
use crate::model::{MutantIndex, MutantNo, RunEvent, Status, TargetNo};
use crate::mutation::Part;
use crate::plan::bisect::{Bisection, Trial};
use crate::plan::mutate_all::MutateAll;
use crate::plan::planner::{Planner, Stop};
use crate::plan::probe::{Change, Outcome, Probe};

/// Exchanges are broken one by one once a group that was noticed has no more than this many. Most of
/// a cassette's are played, so halving it would only add probes.
const SMALL_GROUP: usize = 8;

/// Whether a recording has so many exchanges that [`find_unplayed`] should come before its checks.
pub(in crate::plan) fn is_large(index: &MutantIndex, target: TargetNo) -> bool {
    index.recording(target).exchanges().len() > SMALL_GROUP
}

/// Marks those exchanges of `targets` whose requests can be broken, all at once, with no test noticing.
pub(in crate::plan) fn find_unplayed(
    planner: &mut Planner,
    targets: &[TargetNo],
) -> Result<(), Stop> {
    planner.observer.phase("reach");
    let (index, suite) = (planner.index, planner.suite);
    // A kill shows that its exchange is played, also by a player that ignores the requests.
    let killed = planner.verdicts().kills().keys();
    let with_kill: BTreeSet<_> =
        killed.map(|m| (index.target_of(*m), index.place(*m).exchange)).collect();
    let mut groups = Vec::new();
    // A player opens a body's file to serve it, so these exchanges need not be broken one by one.
    let mut with_unopened_body = Vec::new();
    for &target in targets {
        let recording = index.recording(target).recording();
        if recording.can_break_requests() && planner.verdicts().has_any(target, Status::Pending) {
            let numbers = (0..).take(recording.exchanges().len());
            let numbers = numbers.filter(|exchange| !with_kill.contains(&(target, *exchange)));
            let is_unopened = |exchange: &u32| suite.unopened_bodies.contains(&(target, *exchange));
            let (unopened, others): (Vec<_>, Vec<_>) = numbers.partition(is_unopened);
            with_unopened_body.push((target, unopened));
            groups.extend(parts_of(target, &others));
        }
    }
    let mut unplayed: BTreeMap<TargetNo, Vec<u32>> = BTreeMap::new();
    while !groups.is_empty() {
        let unnoticed = break_each(planner, &groups)?;
        for ((target, exchanges), unnoticed) in
            std::mem::take(&mut groups).into_iter().zip(unnoticed)
        {
            if unnoticed {
                unplayed.entry(target).or_default().extend(exchanges);
            } else if exchanges.len() > 1 {
                groups.extend(parts_of(target, &exchanges));
            }
        }
    }
    unplayed.values_mut().for_each(|exchanges| exchanges.sort_unstable());
    leave_out_stand_ins(planner, &mut unplayed)?;
    for (target, exchanges) in with_unopened_body {
        let all = unplayed.entry(target).or_default();
        all.extend(exchanges);
        all.sort_unstable();
    }

    // A test that catches every exception doesn't notice a broken request, but may notice another response.
    for (target, exchange) in noticed_if_changed(planner, &unplayed)? {
        unplayed.entry(target).or_default().retain(|other| *other != exchange);
    }
    unplayed.retain(|_, exchanges| !exchanges.is_empty());

    // A test outside the selection may play an exchange, which only the exact command shows.
    let break_all = |targets: &[TargetNo]| {
        let broken = targets.iter().map(|target| (*target, unplayed[target].clone()));
        Change::BreakRequests(broken.collect())
    };
    let played = failing_targets(planner, unplayed.keys().copied().collect(), break_all)?;
    unplayed.retain(|target, _| !played.contains(target));
    for (target, exchanges) in unplayed {
        for exchange in exchanges {
            planner.record(RunEvent::Unreached { target, exchange: Some(exchange) });
        }
    }
    Ok(())
}

/// The groups in which `exchanges` are tried next: their halves, or each by itself.
fn parts_of(target: TargetNo, exchanges: &[u32]) -> Vec<(TargetNo, Vec<u32>)> {
    let size = if exchanges.len() > SMALL_GROUP { exchanges.len().div_ceil(2) } else { 1 };
    exchanges.chunks(size).map(|part| (target, part.to_vec())).collect()
}

/// Of two equal requests either can be broken, since the other stands in for it. So a recording's
/// `candidates` are broken together. While that is noticed, the last one from which on it is still
/// noticed is taken to be played.
fn leave_out_stand_ins(
    planner: &mut Planner,
    candidates: &mut BTreeMap<TargetNo, Vec<u32>>,
) -> Result<(), Stop> {
    let mut doubtful: Vec<_> = candidates.clone().into_iter().collect();
    loop {
        doubtful.retain(|(_, exchanges)| exchanges.len() > 1);
        if doubtful.is_empty() {
            return Ok(());
        }
        let mut unnoticed = break_each(planner, &doubtful)?.into_iter();
        doubtful.retain(|_| unnoticed.next() == Some(false));
        for (target, exchanges) in &mut doubtful {
            let (mut noticed_from, mut unnoticed_from) = (0, exchanges.len() - 1);
            while unnoticed_from - noticed_from > 1 {
                let middle = noticed_from.midpoint(unnoticed_from);
                match break_each(planner, &[(*target, exchanges[middle..].to_vec())])?[0] {
                    true => unnoticed_from = middle,
                    false => noticed_from = middle,
                }
            }
            exchanges.remove(noticed_from);
            candidates.insert(*target, exchanges.clone());
        }
    }
}

/// Those of `exchanges` with which a test fails if a success becomes an error, or an error a success.
/// A large recording has had no checks yet that could show more, so its bodies are emptied too.
fn noticed_if_changed(
    planner: &mut Planner,
    exchanges: &BTreeMap<TargetNo, Vec<u32>>,
) -> Result<Vec<(TargetNo, u32)>, Stop> {
    let index = planner.index;
    let mut bisection = Bisection::new();
    for (&target, exchanges) in exchanges {
        let turns_status = |mutant: &MutantNo| {
            index.place(*mutant).part == Part::Status
                && index.recording(target).tests_value(index.mutant(*mutant))
        };
        let mutants_of = |exchange: &u32| index.mutants_of_exchange(target, *exchange);
        let turned =
            exchanges.iter().filter_map(|exchange| mutants_of(exchange).find(turns_status));
        bisection.add_untried(turned.collect(), ());
        if is_large(index, target) {
            let mut in_bodies: Vec<_> = exchanges.iter().flat_map(mutants_of).collect();
            in_bodies.retain(|mutant| index.place(*mutant).part == Part::Body);
            bisection.add_untried(MutateAll::Top.pool(index, &in_bodies), ());
        }
    }
    let exchange_of = |mutant: MutantNo| (index.target_of(mutant), index.place(mutant).exchange);
    let mut noticed = Vec::new();
    loop {
        let trials = bisection.next_trials(|mutant| !noticed.contains(&exchange_of(mutant)));
        if trials.is_empty() {
            return Ok(noticed);
        }
        let probe = |trial: &Trial<MutantNo, ()>| {
            Probe::selected(Change::Mutants(trial.members.clone()), planner.rung)
        };
        let probes: Vec<_> = trials.iter().map(probe).collect();
        for (trial, outcome) in trials.iter().zip(planner.run_whole(&probes)?) {
            let first = exchange_of(trial.members[0]);
            if !outcome.has_failed() {
                continue;
            } else if trial.members.iter().all(|mutant| exchange_of(*mutant) == first) {
                noticed.push(first);
            } else {
                bisection.add_halves(&trial.members, ());
            }
        }
    }
}

fn break_each(planner: &mut Planner, all: &[(TargetNo, Vec<u32>)]) -> Result<Vec<bool>, Stop> {
    let change = |broken: &(TargetNo, Vec<u32>)| Change::BreakRequests(vec![broken.clone()]);
    let changes: Vec<_> = all.iter().map(|broken| (broken.0, change(broken))).collect();
    goes_unnoticed(planner, &changes)
}

/// For each change to a target, whether the tests pass with it just as they do without.
///
/// A reader that is skipped, or expected to fail, would hide that it noticed. And a recorder that
/// misses a response may fetch it from a service, so more side effects count as noticing too.
fn goes_unnoticed(
    planner: &mut Planner,
    changes: &[(TargetNo, Change)],
) -> Result<Vec<bool>, Stop> {
    let (suite, rung) = (planner.suite, planner.rung);
    let probe = |(_, change): &(TargetNo, Change)| Probe::selected(change.clone(), rung);
    let outcomes = planner.run_whole(&Vec::from_iter(changes.iter().map(probe)))?;

    // The side effects of each probe that passed cleanly.
    let mut side_effects = Vec::new();
    for ((target, _), outcome) in changes.iter().zip(outcomes) {
        side_effects.push(match outcome {
            Outcome::Passed(pass) if pass.unopened.is_empty() => {
                let hides =
                    |test| !suite.skipped.contains(test) || suite.reads.opens(test, *target);
                (!pass.skipped.iter().any(hides)).then_some(pass.side_effects)
            }
            _ => None,
        });
    }

    let targets = || changes.iter().map(|(target, _)| *target).zip(&side_effects);
    let with_effects = targets().filter(|(_, effects)| effects.is_some_and(|count| count > 0));
    let with_effects: BTreeSet<_> = with_effects.map(|(target, _)| target).collect();
    let control = |target: &TargetNo| Probe::selected(Change::Control(vec![*target]), rung);
    let controls = planner.run_whole(&Vec::from_iter(with_effects.iter().map(control)))?;
    let mut usual = BTreeMap::new();
    for (target, outcome) in with_effects.into_iter().zip(controls) {
        if let Outcome::Passed(pass) = outcome {
            usual.insert(target, pass.side_effects);
        }
    }
    let is_as_usual = |(target, effects): (TargetNo, &Option<u32>)| {
        effects.is_some_and(|count| count <= usual.get(&target).copied().unwrap_or(0))
    };
    Ok(targets().map(is_as_usual).collect())
}

/// Names the recordings that the tests open, but pass without being able to read.
pub(in crate::plan) fn find_unused(planner: &mut Planner) -> Result<(), Stop> {
    planner.observer.phase("reach");
    let (index, verdicts) = (planner.index, planner.verdicts());
    let has_no_kill = |target: &TargetNo| {
        verdicts.has_any(*target, Status::Survived) && !verdicts.has_any(*target, Status::Killed)
    };
    let is_file = |target: &TargetNo| index.target(*target).as_captured().is_none();
    let candidates = index.recordings().filter(is_file).filter(has_no_kill);
    let changes: Vec<_> = candidates.map(|target| (target, Change::Corrupt(target))).collect();
    let unnoticed = goes_unnoticed(planner, &changes)?;
    for ((target, change), unnoticed) in changes.into_iter().zip(unnoticed) {
        if unnoticed && planner.run_one(Probe::exact(change))?.has_passed() {
            planner.record(RunEvent::Remark(format!(
                "The tests open {} but don't depend on it: they pass when it is unreadable.",
                index.target(target).path().display()
            )));
        }
    }
    Ok(())
}
