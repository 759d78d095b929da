//! Serves pools of misses to the exact command, one pool of every recording in each run, and traces
//! every failure to its mutants.

use std::collections::{BTreeMap, VecDeque};

use futures_util::future::join_all;

use super::drawing::Pool;
use crate::model::{MutantNo, RunEvent, Rung, Status, TargetNo, TestName};
use crate::plan::halving::{halves, narrow};
use crate::plan::planner::Planner;
use crate::plan::probe::{Change, Outcome, Probe};
use crate::plan::sieve::{Goal, Sieve};

/// How many runs of the exact command are in a wave. The first wave is small, because a killer that is
/// not among the readers would fail every run, and each later one is four times as large. The pools
/// take much memory.
const FIRST_WAVE: usize = 4;
const LARGEST_WAVE: usize = 64;

/// Misses that are served again, to the tests that read their recording and to these `others`.
pub(super) struct Misses<'p, 'a, 'i> {
    pub planner: &'p Planner<'a, 'i>,
    pub others: Vec<TestName>,
}

impl Goal for Misses<'_, '_, '_> {
    fn topic(&self, mutant: MutantNo) -> Option<usize> {
        is_miss(self.planner, mutant).then(|| self.planner.index.fault_of(mutant).index())
    }

    fn probe(&self, mutants: Vec<MutantNo>) -> Probe {
        let readers = self.planner.readers(self.planner.index.target_of(mutants[0]));
        match self.others.iter().all(|test| readers.contains(test)) {
            true => Probe::selected(Change::Mutants(mutants), Rung::Warm),
            false => {
                Probe::named(Change::Mutants(mutants), &[readers, self.others.clone()].concat())
            }
        }
    }
}

/// In a quick run a miss has no verdict, since only the tests that were asked are known to pass.
fn is_miss(planner: &Planner, mutant: MutantNo) -> bool {
    matches!(planner.verdicts().status(mutant), Status::Survived | Status::Pending)
}

/// Goes on until the exact command has passed with each of `pools`, less the mutants that it kills.
pub(in crate::plan) async fn serve_exactly(planner: &Planner<'_, '_>, pools: Vec<Pool>) {
    let index = planner.index;
    // The pools that may hide kills join only each other.
    let mut queues = BTreeMap::<(bool, TargetNo), VecDeque<Pool>>::new();
    let mut again = pools;
    let mut runs = FIRST_WAVE;
    loop {
        for pool in again.drain(..).filter(|pool| !pool.is_empty()) {
            let key = (planner.may_hide(pool[0]), index.target_of(pool[0]));
            queues.entry(key).or_default().push_back(pool);
        }
        queues.retain(|_, queue| !queue.is_empty());
        let left = queues.values().map(VecDeque::len).max().unwrap_or_default();
        planner.observer.borrow_mut().pools_left(left);
        if left == 0 {
            return;
        }
        let mut joined = BTreeMap::<_, Pool>::new();
        for ((may_hide, _), queue) in &mut queues {
            for (run, pool) in queue.drain(..runs.min(queue.len())).enumerate() {
                let misses = pool.into_iter().filter(|mutant| is_miss(planner, *mutant));
                joined.entry((*may_hide, run)).or_default().extend(misses);
            }
        }
        let joined = joined.into_values().filter(|pool| !pool.is_empty());
        again = join_all(joined.map(|pool| serve(planner, pool))).await.concat();
        runs = LARGEST_WAVE.min(runs * 4);
    }
}

/// Serves mutants of many recordings at once, and gives the pools that must be served again.
async fn serve(planner: &Planner<'_, '_>, mutants: Pool) -> Vec<Pool> {
    let probe = Probe::exact(Change::Mutants(mutants));
    let parts = |mutants: &[MutantNo]| {
        Vec::from_iter(planner.index.by_target(mutants).map(|(_, part)| part.to_vec()))
    };
    let outcome = planner.ask(&probe).await;
    let missed = planner.missed(&probe, &outcome);
    if !missed.is_empty() {
        // A change to another recording may have kept the tests from getting to some members.
        let mut unserved = probe.mutants().to_vec();
        unserved.retain(|mutant| missed.binary_search(mutant).is_err());
        return parts(&unserved);
    }
    if !probe.is_pool() {
        planner.take_in(&probe, &outcome);
        return Vec::new();
    }
    if !planner.can_be_traced(&probe, &outcome).await {
        return Vec::new();
    }

    // The readers of the recordings are far cheaper to ask than the exact command. The recordings that a
    // failed test reads come first. If they explain nothing, the test has its data from another.
    let (failed, mut unasked) = (troubled_tests(planner, &outcome), parts(probe.mutants()));
    let is_read = |part: &mut Pool| {
        let readers = planner.readers(planner.index.target_of(part[0]));
        failed.iter().any(|test| readers.contains(test))
    };
    let read: Vec<_> = unasked.extract_if(.., is_read).collect();
    if let Some(again) = explain_any(planner, &read, &[]).await {
        return [again, unasked].concat();
    } else if fail_only_together(planner, &outcome, &parts(probe.mutants())).await {
        return Vec::new();
    } else if let Some(again) = explain_any(planner, &unasked, &failed).await {
        return [again, read].concat();
    }

    tracing::debug!(
        size = probe.mutants().len(),
        ?failed,
        "no narrower probe explains a failed pool"
    );
    if !planner.is_flaky() && outcome.has_failed() && planner.ask(&probe).await.has_passed() {
        planner.suspect_flakiness("they failed with some mutants, and then passed with them");
        return Vec::new();
    }
    let fails = async |some: &[MutantNo]| {
        let misses = some.iter().copied().filter(|mutant| is_miss(planner, *mutant)).collect();
        let probe = Probe::exact(Change::Mutants(misses));
        !probe.mutants().is_empty()
            && planner.missed(&probe, &planner.settle(&probe).await).is_empty()
    };
    narrow(halves(probe.mutants()).to_vec(), fails).await;
    Vec::new()
}

/// The tests that failed, or that were skipped although they run when nothing is changed.
fn troubled_tests(planner: &Planner, outcome: &Outcome) -> Vec<TestName> {
    let tests = match outcome {
        Outcome::Failed(failure) => failure.tests.clone(),
        Outcome::Passed(pass) => pass.skipped.clone(),
        Outcome::Error(_) => Vec::new(),
    };
    planner.suite.in_order(tests.into_iter().filter(|test| !planner.suite.skipped.contains(test)))
}

/// What must be served again of `parts`, if any of them explains a failure.
async fn explain_any(
    planner: &Planner<'_, '_>,
    parts: &[Pool],
    others: &[TestName],
) -> Option<Vec<Pool>> {
    let explained = join_all(parts.iter().map(|part| explain(planner, part, others))).await;
    let has_explanation = explained.iter().any(Option::is_some);
    let left =
        parts.iter().zip(explained).flat_map(|(part, left)| left.unwrap_or(vec![part.clone()]));
    has_explanation.then(|| left.collect())
}

/// Whether every test has passed with each of `parts`: the failed tests fail only with several at once,
/// and all the others have passed with all.
async fn fail_only_together(planner: &Planner<'_, '_>, outcome: &Outcome, parts: &[Pool]) -> bool {
    let Outcome::Failed(failure) = outcome else { return false };
    // Each probe has a process of its own, since a test may need what an earlier probe has left.
    let probe = |some: &[usize], tests: &[TestName]| {
        let mutants = some.iter().flat_map(|position| &parts[*position]).copied().collect();
        Probe { rung: Rung::Forked, ..Probe::named(Change::Mutants(mutants), tests) }
    };
    let all = Vec::from_iter(0..parts.len());
    let ended = failure.passed.len() + failure.tests.len() + planner.suite.skipped.len();
    if ended < planner.suite.tests().len() || parts.len() == 1 {
        return false;
    }
    let whole = probe(&all, &failure.tests);
    let is_repeated = matches!(planner.ask(&whole).await, Outcome::Failed(again)
        if again.tests == failure.tests && again.trust.rung < Rung::Exact);
    // The tests that ran beside the failed ones may hand them a response, so they run with every part.
    let tests = planner.trial(&whole).tests;
    let fails = async |some: &[usize]| !planner.ask(&probe(some, &tests)).await.has_passed();
    is_repeated && narrow(halves(&all).to_vec(), fails).await.is_empty()
}

/// Asks the readers of one recording, and `others`, about its `part` of a pool that has failed. If the
/// part fails them too, this finds its kills and gives what is left of it.
async fn explain(planner: &Planner<'_, '_>, part: &Pool, others: &[TestName]) -> Option<Vec<Pool>> {
    let mut goal = Misses { planner, others: others.to_vec() };
    let (target, mut probe) = (planner.index.target_of(part[0]), goal.probe(part.clone()));
    let shows_nothing = |outcome: &Outcome, probe: &Probe| {
        matches!(outcome, Outcome::Error(_)) || !planner.missed(probe, outcome).is_empty()
    };
    let mut outcome = planner.ask(&probe).await;
    let cheapest = planner.trial(&probe).rung;
    if shows_nothing(&outcome, &probe) && others.is_empty() && cheapest < Rung::Forked {
        // In a process that has run before, the tests may have kept an earlier response.
        probe.rung = Rung::Forked;
        outcome = planner.ask(&probe).await;
        if !shows_nothing(&outcome, &probe) {
            planner.use_at_least(target, Rung::Forked);
            planner.record(RunEvent::MissesForgotten { target });
        }
    }
    if shows_nothing(&outcome, &probe) || (outcome.has_passed() && !planner.skips_more(&outcome)) {
        return None;
    }
    let passed = Sieve::new(planner).sift_failed(&mut goal, part.clone(), &outcome).await;
    let mut left = part.clone();
    left.retain(|mutant| is_miss(planner, *mutant));
    // Without a kill, members fail only together, and must stay apart as they were when they passed. If
    // that parts nothing either, the same pool would only come back.
    if left.len() < part.len() { Some(vec![left]) } else { (passed.len() > 1).then_some(passed) }
}
