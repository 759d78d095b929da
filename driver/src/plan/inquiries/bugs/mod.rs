//! Serves legal responses that no test has, and finds those with which the client goes wrong.
//!
//! `topics` finds in the client's `reads` the ways in which it could go wrong, and `cases` takes a sample of each.
//! Most samples pass, so `pools` serves many at once, and narrows each crash down to a single sample. `judge` tells
//! whether that sample shows a bug.

mod cases;
mod judge;
mod pools;
mod reads;
mod topics;

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::{join, join_all};
use itertools::Itertools;

use crate::legal::Legal;
use crate::model::{Bug, Chore, Evidence, RunEvent, TargetNo};
use crate::mutation::MutantId;
use crate::plan::planner::Planner;
use cases::Case;
use judge::Judge;
use reads::Reads;

pub(crate) struct BugSearch<'a> {
    pub legal: Legal<'a>,
    /// Gives the events that keep the text of some of the user's files.
    pub keep_code: fn(BTreeSet<Arc<str>>) -> Vec<RunEvent>,
}

impl BugSearch<'_> {
    /// Serves the samples that no earlier run has served, and records each bug as it is found.
    pub(in crate::plan) async fn run(&self, planner: &Planner<'_, '_>) {
        let index = planner.index;
        let recordings = index.recordings().filter(|target| index.scope.includes(*target));
        let is_done = |target| planner.has_done(Chore::ServingLegalResponses, target);
        // Only an agent that traces the client can tell its lines from those of the tests.
        if !planner.verdicts().was_traced() || recordings.clone().all(is_done) {
            return;
        }
        tracing::debug!("legal responses are chosen");
        let reads = Reads::of(planner);
        let (judge, mut cases) =
            (Judge { planner, reads: &reads }, cases::choose(planner, &self.legal, &reads));
        cases::drop_served(planner, &mut cases);
        planner.record_done(Chore::ChoosingLegalResponses, recordings.clone());
        let (pooled, single): (Vec<_>, Vec<_>) =
            cases.iter().partition(|case| pools::can_share(case));
        tracing::debug!(pooled = pooled.len(), single = single.len(), "legal responses are served");
        let settle = |case: &Case, bug: Option<(TargetNo, Bug)>| {
            self.record(planner, Vec::new(), Vec::from_iter(bug));
            cases::record_served(planner, &[case]);
        };
        let of_pools = async {
            let suspects = pools::find_crashes(&judge, pooled).await;
            join_all(suspects.into_iter().map(async |case| settle(case, judge.suspect(case).await)))
                .await
        };
        join(
            of_pools,
            join_all(single.into_iter().map(async |case| settle(case, judge.case(case).await))),
        )
        .await;
        planner.record_done(Chore::ServingLegalResponses, recordings);
    }

    /// Serves the responses of `bugs` again, and records what the client makes of them now. Gives the ids of
    /// those that could not be served, which stand.
    pub(in crate::plan) async fn retry(
        &self,
        planner: &Planner<'_, '_>,
        bugs: &[(TargetNo, Bug)],
    ) -> Vec<MutantId> {
        let reads = Reads::of(planner);
        let judge = Judge { planner, reads: &reads };
        let retry = async |(target, bug): &(TargetNo, Bug)| {
            let case = cases::of_bug(planner, &self.legal, *target, bug)?;
            let now = judge.case(&case).await;
            (now.is_some() || judge.is_served(&case).await).then_some(now)
        };
        let (mut tried, mut found, mut untried) = (Vec::new(), Vec::new(), Vec::new());
        for (old, now) in bugs.iter().zip(join_all(bugs.iter().map(retry)).await) {
            match now {
                Some(now) => {
                    tried.push(old.clone());
                    found.extend(now);
                }
                None => untried.push(old.1.id),
            }
        }
        self.record(planner, tried, found);
        untried
    }

    fn record(
        &self,
        planner: &Planner,
        earlier: Vec<(TargetNo, Bug)>,
        found: Vec<(TargetNo, Bug)>,
    ) {
        for (target, bug) in earlier {
            planner.record(RunEvent::Retracted(target, Evidence::Bug(bug.into())));
        }
        let files = found.iter().map(|(_, bug)| bug.at.file.clone());
        let files = files.filter(|file| !planner.verdicts().code.contains_key(file)).collect();
        (self.keep_code)(files).into_iter().for_each(|event| planner.record(event));
        for (target, bug) in found.into_iter().sorted() {
            planner.record(RunEvent::Evidence(target, Evidence::Bug(bug.into())));
        }
    }
}
