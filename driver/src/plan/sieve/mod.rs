//! Finds the mutants that tests catch among many that they miss.
//!
//! Each recording's tests get a pool with a change at every open place. A pass settles all its members.
//! After a failure the suspects are asked about alone, and the other members go on in smaller pools.

mod odds;
mod pool;

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};

use futures_util::future::join_all;
use rustc_hash::FxHashMap;

use super::planner::Planner;
use super::probe::{Outcome, Probe, Tests};
use crate::model::{MutantNo, Rung, TargetNo, TestName};
use odds::Odds;
use pool::{Member, Pool};

/// From about this chance of a catch on, pooling needs more probes than asking about each mutant alone.
const LIKELY: f32 = 0.33;

/// What the mutants in a sieve are to show.
pub(super) trait Goal {
    /// Takes in the verdicts of the last wave.
    fn refresh(&mut self) {}

    /// What a catch of `mutant` would settle, such as a use or a fault. None if nothing is open.
    fn topic(&self, mutant: MutantNo) -> Option<usize>;

    /// The probe for some open mutants of one recording, which are in order.
    fn probe(&self, mutants: Vec<MutantNo>) -> Probe;

    /// A test that probably catches a likely mutant.
    fn likely_killer(&self, _mutant: MutantNo) -> Option<TestName> {
        None
    }
}

/// The pools of one recording.
#[derive(Default)]
struct Queue {
    /// What is left of pools that were taken up before.
    begun: Vec<Pool>,
    fresh: VecDeque<Pool>,
    /// How many pools the recording may have under way.
    width: usize,
}

pub(super) struct Sieve<'p, 'a, 'i> {
    planner: &'p Planner<'a, 'i>,
    odds: RefCell<Odds<'i>>,
    queues: BTreeMap<TargetNo, Queue>,
    /// The pools that have passed.
    passed: Option<RefCell<Vec<Vec<MutantNo>>>>,
}

impl<'p, 'a, 'i> Sieve<'p, 'a, 'i> {
    pub(super) fn new(planner: &'p Planner<'a, 'i>) -> Self {
        let odds = RefCell::new(Odds::new(planner.index));
        Self { planner, odds, queues: BTreeMap::new(), passed: None }
    }

    /// Adds pools, each of one recording and in order.
    pub(super) fn add(&mut self, pools: impl IntoIterator<Item = Vec<MutantNo>>) {
        for pool in pools {
            let target = self.planner.index.target_of(pool[0]);
            self.queues.entry(target).or_default().fresh.push_back(Pool::new(pool));
        }
    }

    /// Sifts a pool that has had this `outcome`, and gives the parts of it that have passed.
    pub(super) async fn sift_failed(
        mut self,
        goal: &mut impl Goal,
        mutants: Vec<MutantNo>,
        outcome: &Outcome,
    ) -> Vec<Vec<MutantNo>> {
        let (target, mut pool) = (self.planner.index.target_of(mutants[0]), Pool::new(mutants));
        pool.blame(self.planner.index, outcome);
        self.queues.entry(target).or_default().begun.push(pool);
        self.passed = Some(RefCell::default());
        self.sift(goal, 1).await;
        self.passed.unwrap_or_default().into_inner()
    }

    /// Goes on until each mutant has been in a pool that passed, has been alone, or is no longer open.
    /// A recording starts with `width` pools at a time, and gets twice as many after each wave without
    /// a failure.
    pub(super) async fn sift(&mut self, goal: &mut impl Goal, width: usize) {
        self.queues.values_mut().for_each(|queue| queue.width = width);
        while !self.queues.is_empty() {
            goal.refresh();
            let due = self.plan(goal);
            let asked = due.into_iter().map(|(pool, is_likely)| self.ask(goal, pool, is_likely));
            let left = join_all(asked).await;
            for queue in self.queues.values_mut() {
                queue.width = queue.width.saturating_mul(2);
            }
            for pool in left.into_iter().flatten() {
                let target = self.planner.index.target_of(pool.members[0].mutant);
                let queue = self.queues.entry(target).or_default();
                queue.begun.push(pool);
                queue.width = width;
            }
            self.queues.retain(|_, queue| !queue.begun.is_empty() || !queue.fresh.is_empty());
        }
    }

    /// The pools of the next wave, each with whether it is one mutant that is likely to be caught.
    ///
    /// One catch may settle a topic for every recording. So a topic's mutants go alone only a few at a
    /// time, and while a likely one does, the others wait outside their pools.
    fn plan(&mut self, goal: &impl Goal) -> Vec<(Pool, bool)> {
        let (odds, index) = (self.odds.get_mut(), self.planner.index);
        let (mut due, mut pooled) = (Vec::new(), Vec::new());
        // For each topic: how many of its mutants go alone, and whether any of those is likely.
        let mut alone = FxHashMap::<usize, (u32, bool)>::default();
        let mut queues: Vec<_> = self.queues.iter_mut().collect();
        queues.sort_by_cached_key(|(target, _)| index.weight(**target));
        for (_, queue) in queues {
            let room = queue.width.saturating_sub(queue.begun.len()).min(queue.fresh.len());
            let mut pools = std::mem::take(&mut queue.begun);
            pools.extend(queue.fresh.drain(..room));
            for mut pool in pools {
                let members = std::mem::take(&mut pool.members).into_iter();
                let mut open: Vec<_> =
                    members.filter_map(|one| Some((goal.topic(one.mutant)?, one))).collect();
                let is_last = open.len() == 1;
                open.retain(|&(topic, member)| {
                    let is_likely =
                        member.suspicion.max(odds.chance(topic, member.mutant)) >= LIKELY;
                    if !is_likely && !is_last {
                        return true;
                    }
                    let (count, has_likely) = alone.entry(topic).or_default();
                    if *count < odds.tried(topic).max(1) {
                        (*count, *has_likely) = (*count + 1, *has_likely || is_likely);
                        due.push((pool.with(vec![member]), is_likely));
                    } else {
                        queue.begun.push(pool.with(vec![member]));
                    }
                    false
                });
                pooled.push((pool, open));
            }
        }
        for (pool, open) in pooled {
            let must_wait = |topic| alone.get(topic).is_some_and(|(_, has_likely)| *has_likely);
            let (mut now, mut later) = (Vec::new(), Vec::new());
            for (topic, member) in &open {
                if must_wait(topic) { later.push(*member) } else { now.push(*member) }
            }
            if let Some(Member { mutant, .. }) = later.first() {
                let queue = self.queues.entry(index.target_of(*mutant)).or_default();
                queue.begun.push(pool.with(later));
            }
            if !now.is_empty() {
                due.extend(pool.with(now).split().into_iter().map(|part| (part, false)));
            }
        }
        due
    }

    /// Asks about `pool`, and gives what is left of it.
    async fn ask(&self, goal: &impl Goal, mut pool: Pool, is_likely: bool) -> Option<Pool> {
        let planner = self.planner;
        let mut probe = goal.probe(pool.mutants());
        if is_likely && self.odds.borrow().may_be_fatal(probe.mutants()[0]) {
            probe.rung = probe.rung.max(Rung::Forked);
        }
        let topics: Vec<_> = probe.mutants().iter().map(|mutant| goal.topic(*mutant)).collect();
        let learn = |mutant: MutantNo, outcome: &Outcome| {
            let mut odds = self.odds.borrow_mut();
            let position = probe.mutants().binary_search(&mutant).ok();
            if let Some(topic) = position.and_then(|position| topics[position]) {
                odds.learn(topic, mutant, outcome.has_failed());
            }
            if matches!(outcome, Outcome::Failed(failure) if !planner.suite.is_test(&failure.tests[0]))
            {
                odds.note_fatal(mutant);
            }
        };
        let first = probe.mutants()[0];
        // One test that probably catches the mutant spares the others a run.
        let tests = if is_likely { planner.trial(&probe).tests } else { Vec::new() };
        let guesses =
            || [pool.failed_test.clone(), goal.likely_killer(first)].into_iter().flatten();
        if tests.len() > 1
            && let Some(test) = guesses().find(|test| tests.contains(test))
            && let guess = (Probe { tests: Tests::Named(vec![test]), ..probe.clone() })
            && let outcome @ Outcome::Failed(_) = planner.ask(&guess).await
        {
            planner.take_in(&guess, &outcome);
            learn(first, &outcome);
            return None;
        }

        let outcome = planner.settle(&probe).await;
        let missed = planner.missed(&probe, &outcome);
        missed.iter().for_each(|mutant| learn(*mutant, &outcome));
        pool.members.retain(|member| missed.binary_search(&member.mutant).is_err());
        if !missed.is_empty() {
            self.passed.iter().for_each(|passed| passed.borrow_mut().push(missed.clone()));
            // The members that did not reach the client try again without the others.
            return (!pool.members.is_empty()).then_some(pool);
        }
        if !probe.is_pool() {
            learn(first, &outcome);
            return None;
        }
        pool.blame(planner.index, &outcome);
        planner.can_be_traced(&probe, &outcome).await.then_some(pool)
    }
}
