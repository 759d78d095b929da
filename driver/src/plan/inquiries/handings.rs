//! Has the tracer hand wrong values to single lines, for the uses that mutants have left unchecked.
//!
//! Each use goes to one test first. That settles most, and shows which ones only make the client fail.
//! The other tests mostly pass, so each of them gets all its uses at once.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Evidence, Handing, MutantNo, Purpose, Questions, RunEvent, Rung, TargetNo};
use crate::plan::halving::halves;
use crate::plan::handed::{Attempts, Edit, Handed};
use crate::plan::planner::Planner;
use crate::plan::probe::{Change, Outcome, Probe};

/// A use whose changes have made the client fail in so many tests goes to no more.
const MOST_CLIENT_FAILURES: u32 = 2;

#[derive(PartialEq)]
enum Reply {
    Passed,
    Objected,
    /// The client failed, or the probe gave no evidence.
    Neither,
}

struct Hander<'p, 'a, 'i> {
    planner: &'p Planner<'a, 'i>,
    /// The uses that a test has objected to.
    settled: RefCell<FxHashSet<u32>>,
    client_failures: RefCell<FxHashMap<u32, u32>>,
}

pub(in crate::plan) async fn ask(
    planner: &Planner<'_, '_>,
    questions: &Questions,
    recordings: &[TargetNo],
) {
    let catches = questions.catches(&planner.verdicts());
    let mut open = Vec::from_iter(questions.open_handings(&planner.verdicts(), &catches));
    open.retain(|handing| recordings.binary_search(&handing.target).is_ok());
    if open.is_empty() {
        return;
    }
    planner.begin("single lines");
    let hander =
        Hander { planner, settled: RefCell::default(), client_failures: RefCell::default() };
    // The test that has failed with the use's mutant is the likeliest to object again.
    let has_failed = |handing: &Handing| {
        handing.wrong.iter().any(|(_, mutant)| hander.has_killed(handing, *mutant))
    };
    open.sort_by_cached_key(|handing| (!has_failed(handing), planner.index.weight(handing.target)));
    let mut first_tests = FxHashMap::default();
    let (firsts, mut others): (Vec<_>, Vec<_>) = open.iter().partition(|handing| {
        let own = (handing.target, &handing.lookup.test);
        *first_tests.entry((handing.about, handing.purpose)).or_insert(own) == own
    });
    hander
        .ask_all(firsts, |handing| handing.purpose == Purpose::Alone || has_failed(handing))
        .await;

    // A use that has made the client fail would spoil each pool.
    let mut tries = hander.client_failures.borrow().clone();
    let is_fragile =
        |handing: &Handing| hander.client_failures.borrow().contains_key(&handing.about);
    others.retain(|handing| {
        let count = tries.get_mut(&handing.about).map(|count| std::mem::replace(count, *count + 1));
        count.is_none_or(|count| count < MOST_CLIENT_FAILURES)
    });
    hander.ask_all(others, is_fragile).await;

    let unsettled = open.iter().filter(|handing| !hander.is_settled(handing));
    let misses = unsettled.map(|handing| match handing.purpose {
        Purpose::Alone => (handing.target, handing.answered(false)),
        Purpose::Parts => {
            (handing.target, Evidence::PartsTried { test: handing.lookup.test.clone() })
        }
    });
    misses
        .sorted()
        .dedup()
        .for_each(|(target, miss)| planner.record(RunEvent::Evidence(target, miss)));
}

impl Hander<'_, '_, '_> {
    fn is_settled(&self, handing: &Handing) -> bool {
        self.settled.borrow().contains(&handing.about)
    }

    fn has_killed(&self, handing: &Handing, mutant: MutantNo) -> bool {
        let test = handing.lookup.test.as_ref();
        let verdicts = self.planner.verdicts();
        verdicts
            .kills()
            .get(&mutant)
            .is_some_and(|kill| test.is_none_or(|it| kill.tests.contains(it)))
    }

    fn attempts(&self, handing: &Handing) -> Attempts {
        Attempts::of(self.planner.index, handing, |mutant| self.has_killed(handing, mutant))
    }

    async fn ask_all(&self, handings: Vec<&Handing>, goes_alone: impl Fn(&Handing) -> bool) {
        let mut pools = BTreeMap::<_, Vec<_>>::new();
        for (position, handing) in handings.into_iter().enumerate() {
            let alone = goes_alone(handing).then_some(position);
            let key = (handing.target, &handing.lookup.test, handing.purpose, alone);
            pools.entry(key).or_default().push(handing);
        }
        let sift = async |(key, pool): ((_, _, _, Option<usize>), Vec<&Handing>)| match key.3 {
            Some(_) => self.ask_alone(pool[0]).await,
            None => self.sift(pool).await,
        };
        join_all(pools.into_iter().map(sift)).await;
    }

    /// Halves a pool of one test's handings until each part passes, or has one member.
    async fn sift(&self, mut pool: Vec<&Handing>) {
        pool.retain(|handing| !self.is_settled(handing));
        let reads =
            pool.iter().map(|handing| (*handing, self.attempts(handing).whole.swap_remove(0)));
        if pool.is_empty() || self.put(reads.collect(), true).await == Reply::Passed {
            return;
        }
        match pool[..] {
            [only] => self.ask_alone(only).await,
            _ => _ = join_all(halves(&pool).map(|half| Box::pin(self.sift(half)))).await,
        }
    }

    async fn ask_alone(&self, handing: &Handing) {
        if self.is_settled(handing) {
            return;
        }
        let Attempts { whole, single } = self.attempts(handing);
        let put_each = async |attempts: Vec<Vec<Edit>>| {
            join_all(attempts.into_iter().map(|edits| self.put(vec![(handing, edits)], false)))
                .await
        };
        let mut replies = put_each(whole).await;
        if !replies.contains(&Reply::Objected) && replies.last() == Some(&Reply::Neither) {
            *self.client_failures.borrow_mut().entry(handing.about).or_default() += 1;
            replies = put_each(single).await;
        }
        if replies.contains(&Reply::Objected) {
            self.settled.borrow_mut().insert(handing.about);
            self.planner.record(RunEvent::Evidence(handing.target, handing.answered(true)));
        }
    }

    /// All the `reads` are of one test and one recording.
    async fn put(&self, reads: Vec<(&Handing, Vec<Edit>)>, is_pool: bool) -> Reply {
        let (target, test) = (reads[0].0.target, reads[0].0.lookup.test.clone());
        let reads = reads.into_iter().map(|(handing, edits)| (Arc::clone(&handing.lookup), edits));
        // A test that is skipped, or expected to fail, objects to nothing.
        if test.as_ref().is_some_and(|test| self.planner.suite.skipped.contains(test)) {
            return Reply::Passed;
        }
        let change = Change::Handed(Handed { target, reads: reads.collect(), is_pool });
        let probe = match self.planner.suite.in_order(test.clone())[..] {
            // The read may be at import, or in a fixture that a shared process has set up already.
            [] => Probe::selected(change, self.planner.rung.max(Rung::Fresh)),
            ref tests => Probe::named(change, tests),
        };
        match self.planner.ask(&probe).await {
            Outcome::Passed(_) => Reply::Passed,
            Outcome::Failed(failure)
                if test.as_ref().is_some_and(|it| failure.passed.contains(it)) =>
            {
                Reply::Passed
            }
            Outcome::Failed(failure) => {
                let mut objectors =
                    failure.tests.iter().filter(|it| !failure.bystanders.contains(it));
                let is_asked = |objector| test.as_ref().is_none_or(|test| test == objector);
                if objectors.any(is_asked) { Reply::Objected } else { Reply::Neither }
            }
            Outcome::Error(_) => Reply::Neither,
        }
    }
}
