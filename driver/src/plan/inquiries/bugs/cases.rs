//! Chooses one sample of each topic. The samples are taken from as few and as light tests as have them all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::reads::Reads;
use super::topics::{Offer, Topics};
use crate::legal::{Legal, Variant};
use crate::model::{Bug, Evidence, Ground, RunEvent, TargetNo, TestName};
use crate::plan::planner::Planner;

/// A client that seems to ignore an error is asked in so many more tests, since the first may expect it to fail.
const SPARES: usize = 2;
/// A test costs as much as a recording of this many places adds to it.
const PLACES_OF_A_TEST: usize = 500;

/// One legal response for one test or, without one, for all that read the recording.
pub(super) struct Case {
    pub target: TargetNo,
    pub test: Option<TestName>,
    pub variant: Variant,
    /// Cases of the same topic in other tests.
    pub spares: Vec<Case>,
}

pub(super) fn choose(planner: &Planner, legal: &Legal, reads: &Reads) -> Vec<Case> {
    let verdicts = planner.verdicts();
    let (mut topics, played) = (Topics::new(&verdicts, legal), Vec::from_iter(&reads.by_exchange));
    let offers = played
        .iter()
        .map(|((target, exchange, _), handling)| topics.offers(*target, *exchange, handling));
    let mut offers = Vec::from_iter(offers);
    let mut best_grounds = vec![Ground::ClosedSet; topics.count()];
    for Offer { topic, sort: (.., ground), .. } in offers.iter().flatten() {
        best_grounds[*topic] = best_grounds[*topic].min(*ground);
    }
    offers.iter_mut().for_each(|own| own.retain(|offer| offer.sort.2 == best_grounds[offer.topic]));

    let cases_of = |position: usize, wanted: &[&Offer]| {
        let ((target, _, test), _) = played[position];
        let mut cases = Vec::new();
        for (place, own) in wanted
            .iter()
            .into_group_map_by(|offer| offer.place)
            .into_iter()
            .sorted_by_key(|it| it.0)
        {
            for variant in legal.variants_at(*target, place) {
                let topics = own
                    .iter()
                    .filter(|it| (it.sort.0, it.sort.1) == (variant.variation, variant.detail()));
                let topics = Vec::from_iter(topics.map(|offer| offer.topic));
                if !topics.is_empty() {
                    cases.push((
                        topics,
                        Case { target: *target, test: test.clone(), variant, spares: Vec::new() },
                    ));
                }
            }
        }
        cases
    };
    let spares_of = |topic: usize, first: usize| {
        let is_other_test = |position: &usize| played[*position].0.2 != played[first].0.2;
        let others = (0..played.len()).filter(is_other_test).filter_map(|position| {
            let own = &offers[position];
            cases_of(position, &[&own[own.binary_search_by_key(&topic, |it| it.topic).ok()?]]).pop()
        });
        others.map(|(_, case)| case).take(SPARES).collect()
    };

    // The exchange that settles most for its cost goes next. Its gain only falls, so it is updated when its turn comes.
    let (mut cases, mut is_settled) = (Vec::new(), vec![false; topics.count()]);
    let cost = |position: usize| {
        PLACES_OF_A_TEST + planner.index.target(played[position].0.0).places().len()
    };
    let gain = |position: usize, count: usize| (count << 32) / cost(position);
    let mut queue: BinaryHeap<_> =
        (0..played.len()).map(|it| (gain(it, offers[it].len()), Reverse(it))).collect();
    while let Some((earlier, Reverse(position))) = queue.pop() {
        let open = Vec::from_iter(offers[position].iter().filter(|offer| !is_settled[offer.topic]));
        if gain(position, open.len()) < earlier {
            queue.push((gain(position, open.len()), Reverse(position)));
            continue;
        }
        for (topics, mut case) in cases_of(position, &open) {
            if case.variant.variation.is_error() && played[position].1.call.status_ignored.is_some()
            {
                case.spares = spares_of(topics[0], position);
            }
            topics.into_iter().for_each(|topic| is_settled[topic] = true);
            cases.push(case);
        }
    }
    cases
}

/// Notes that the `cases` are settled. All are of one recording and one test.
pub(super) fn record_served(planner: &Planner, cases: &[&Case]) {
    let ids = cases.iter().map(|case| case.variant.id).collect();
    planner.record(RunEvent::Evidence(
        cases[0].target,
        Evidence::Served { test: cases[0].test.clone(), ids },
    ));
}

/// Leaves out the `cases` that an earlier run has settled.
pub(super) fn drop_served(planner: &Planner, cases: &mut Vec<Case>) {
    let (verdicts, mut served) = (planner.verdicts(), FxHashSet::default());
    for (_, evidence) in &verdicts.evidence {
        if let Evidence::Served { test, ids } = evidence {
            served.extend(ids.iter().map(|id| (test.clone(), *id)));
        }
    }
    cases.retain(|case| !served.contains(&(case.test.clone(), case.variant.id)));
}

/// None if the response can no longer be made, or the test has gone.
pub(super) fn of_bug(
    planner: &Planner,
    legal: &Legal,
    target: TargetNo,
    bug: &Bug,
) -> Option<Case> {
    let variant = legal.variants_at(target, bug.place).into_iter().find(|it| it.id == bug.id)?;
    let has_test = bug.test.as_ref().is_none_or(|test| planner.suite.is_test(test));
    has_test.then(|| Case { target, test: bug.test.clone(), variant, spares: Vec::new() })
}
