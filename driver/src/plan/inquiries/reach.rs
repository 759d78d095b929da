//! Finds the exchanges that no test plays, and the recordings that the tests open but do not use.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;

use crate::model::{Chore, MutantIndex, MutantNo, RunEvent, Status, TargetNo};
use crate::mutation::Part;
use crate::plan::halving::narrow;
use crate::plan::mutate_all::MutateAll;
use crate::plan::planner::Planner;
use crate::plan::probe::{Change, Outcome, Probe};

/// Most of a cassette's exchanges are played, so in one with no more than this many, breaking several
/// at once would only add probes.
const FEW_EXCHANGES: usize = 8;

/// Whether a recording has so many exchanges that its unplayed ones should be found before its checks.
pub(in crate::plan) fn is_large(index: &MutantIndex, target: TargetNo) -> bool {
    index.recording(target).exchanges().len() > FEW_EXCHANGES
}

/// The exchanges of `target` whose requests can be broken, all at once, with none of its readers noticing.
pub(in crate::plan) async fn unplayed(planner: &Planner<'_, '_>, target: TargetNo) -> Vec<u32> {
    let recording = planner.index.recording(target).recording();
    if !recording.can_break_requests()
        || planner.has_done(Chore::FindingUnplayed, target)
        || !planner.verdicts().has_any(target, Status::Pending)
    {
        return Vec::new();
    }
    let known = known_to_be_played(planner, target);
    let open = (0..).take(recording.exchanges().len()).filter(|one| !known.contains(one));
    // A player opens a body's file to serve it, so these exchanges need not be broken.
    let is_unopened = |exchange: &u32| planner.suite.unopened_bodies.contains(&(target, *exchange));
    let (with_unopened_body, mut unplayed): (Vec<_>, Vec<_>) = open.partition(is_unopened);

    let is_noticed = async |exchanges: &[u32]| {
        !goes_unnoticed(planner, target, Change::BreakRequests(vec![(target, exchanges.to_vec())]))
            .await
    };
    let size = if unplayed.len() > FEW_EXCHANGES { unplayed.len() } else { 1 };
    let played = narrow(unplayed.chunks(size).map(<[_]>::to_vec).collect(), is_noticed).await;
    unplayed.retain(|exchange| !played.contains(exchange));

    // Of two equal requests either can be broken, since the other stands in for it. So the requests from
    // some position to the end are broken together. The last position at which the tests still notice
    // that is an exchange that they play.
    while unplayed.len() > 1 && is_noticed(&unplayed).await {
        let (mut noticed_from, mut unnoticed_from) = (0, unplayed.len() - 1);
        while unnoticed_from - noticed_from > 1 {
            let middle = noticed_from.midpoint(unnoticed_from);
            match is_noticed(&unplayed[middle..]).await {
                true => noticed_from = middle,
                false => unnoticed_from = middle,
            }
        }
        unplayed.remove(noticed_from);
    }
    unplayed.extend(with_unopened_body);
    unplayed.sort_unstable();

    // A test that catches every exception doesn't notice a broken request, but may notice another response.
    let noticed = noticed_if_changed(planner, target, &unplayed).await;
    unplayed.retain(|exchange| !noticed.contains(exchange));
    planner.record_done(Chore::FindingUnplayed, unplayed.is_empty().then_some(target).into_iter());
    unplayed
}

/// A kill shows that its exchange is played, also by a player that ignores the requests. So does the trace of a
/// client that ignores the response, where no change could make a test fail.
fn known_to_be_played(planner: &Planner, target: TargetNo) -> BTreeSet<u32> {
    let verdicts = planner.verdicts();
    let with_kill =
        verdicts.kills_in(target).map(|(mutant, _)| planner.index.place(*mutant).exchange);
    let ignored =
        verdicts.calls().filter(|(own, call)| *own == target && call.status_ignored.is_some());
    with_kill.chain(ignored.map(|(_, call)| call.exchange)).collect()
}

/// Those of `exchanges` with which a test fails if a success becomes an error, or an error a success.
/// A large recording has had no checks yet that could show more, so its bodies are emptied too.
async fn noticed_if_changed(
    planner: &Planner<'_, '_>,
    target: TargetNo,
    exchanges: &[u32],
) -> Vec<u32> {
    let index = planner.index;
    let in_part = |exchanges: &[u32], part: Part| -> Vec<MutantNo> {
        let mutants = exchanges.iter().flat_map(|one| index.mutants_of_exchange(target, *one));
        mutants.filter(|mutant| index.place(*mutant).part == part).collect()
    };
    let fails = async |pool: Vec<MutantNo>| {
        let probe = Probe::selected(Change::Mutants(pool), planner.rung);
        !probe.mutants().is_empty() && planner.ask_once(&probe).await.has_failed()
    };
    let is_noticed = async |exchanges: &[u32]| {
        let mut turned = in_part(exchanges, Part::Status);
        turned.retain(|mutant| index.recording(target).tests_value(index.mutant(*mutant)));
        turned.dedup_by_key(|mutant| index.mutant(*mutant).place);
        fails(turned).await
            || (is_large(index, target)
                && fails(MutateAll::Top.pool(index, &in_part(exchanges, Part::Body))).await)
    };
    narrow(vec![exchanges.to_vec()], is_noticed).await
}

/// Records the `unplayed` exchanges of each recording as unreached. A test that doesn't seem to read the
/// recording may play one, so the exact command must pass with all their requests broken.
pub(in crate::plan) async fn record_unplayed(
    planner: &Planner<'_, '_>,
    mut unplayed: BTreeMap<TargetNo, Vec<u32>>,
) {
    unplayed.retain(|_, exchanges| !exchanges.is_empty());
    let break_all = |targets: &[TargetNo]| {
        Change::BreakRequests(targets.iter().map(|one| (*one, unplayed[one].clone())).collect())
    };
    let played = planner.failing_targets(unplayed.keys().copied().collect(), break_all).await;
    for (&target, exchanges) in unplayed.iter().filter(|(target, _)| !played.contains(target)) {
        let known = known_to_be_played(planner, target);
        for &exchange in exchanges.iter().filter(|exchange| !known.contains(exchange)) {
            planner.record(RunEvent::Unreached { target, exchange: Some(exchange) });
        }
    }
    planner.record_done(Chore::FindingUnplayed, unplayed.into_keys());
}

/// Whether the readers of `target` pass with `change` just as they do without.
///
/// A reader that is skipped, or expected to fail, would hide that it noticed. And a recorder that
/// misses a response may fetch it from a service, so more side effects count as noticing too.
async fn goes_unnoticed(planner: &Planner<'_, '_>, target: TargetNo, change: Change) -> bool {
    let suite = planner.suite;
    let ask = async |change| planner.ask_once(&Probe::selected(change, planner.rung)).await;
    let Outcome::Passed(pass) = ask(change).await else { return false };
    let hides = |test| !suite.skipped.contains(test) || suite.reads.opens(test, target);
    if !pass.unopened.is_empty() || pass.skipped.iter().any(hides) {
        return false;
    }
    pass.side_effects == 0
        || matches!(ask(Change::Control(vec![target])).await, Outcome::Passed(usual)
            if pass.side_effects <= usual.side_effects)
}

/// Names the recordings that the tests open, but pass without being able to read.
pub(in crate::plan) async fn find_unused(planner: &Planner<'_, '_>) {
    let index = planner.index;
    let is_candidate = |target: &TargetNo| {
        let verdicts = planner.verdicts();
        index.target(*target).as_captured().is_none()
            && verdicts.has_any(*target, Status::Survived)
            && !verdicts.has_any(*target, Status::Killed)
    };
    let remark = async |target: TargetNo| {
        if goes_unnoticed(planner, target, Change::Corrupt(target)).await
            && planner.ask_once(&Probe::exact(Change::Corrupt(target))).await.has_passed()
        {
            planner.record(RunEvent::Remark(format!(
                "The tests open {} but don't depend on it: they pass when it is unreadable.",
                index.target(target).path().display()
            )));
        }
    };
    join_all(index.recordings().filter(is_candidate).map(remark)).await;
}
