//! Looks for the assertions that would meet the goals about an API.
//!
//! An assertion here is on the status or on a field of the body, and each goal's `aim` says on which. The test
//! runs with that place changed, and the `comparison` of its `passage`s through a point tells the expressions
//! that hold the place from those that only have the same value, as what the test has sent does. A `chain`
//! whose response no watcher sees gets that from the recording.

mod aim;
mod chain;
mod comparison;
mod passage;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::goal::{Attempt, Goal, Obstacle};
use super::objection::objection;
use super::visit::Visit;
use super::watch::{Watcher, has_passed, snapshots};
use crate::language::{Assertion, Expected, Origin, PointNo, Step, TestFile};
use crate::model::{MutantNo, TestName, Verdicts};
use crate::plan::{Change, Planner, Stop, named};
use aim::{Aim, aims, pools};
use chain::Chains;
use comparison::Comparison;
use passage::Passage;

pub(super) struct Finder<'a> {
    verdicts: &'a Verdicts<'a>,
    files: &'a [TestFile],
    chains: Chains<'a>,
    /// Each unmutated passage through each point.
    unmutated: BTreeMap<PointNo, Vec<Passage>>,
    /// For each pool, its test's first passage through each point. None if the test fails with the pool.
    mutated: Vec<Option<BTreeMap<PointNo, Passage>>>,
    /// The position of the pool in which a test got each mutant.
    pool_of: FxHashMap<(TestName, MutantNo), usize>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(verdicts: &'a Verdicts<'a>, files: &'a [TestFile]) -> Self {
        let (unmutated, mutated, pool_of) = Default::default();
        Self { verdicts, files, chains: Chains::new(verdicts, files), unmutated, mutated, pool_of }
    }

    /// Runs the test of each goal's visit with the goal's aims changed.
    pub(super) fn watch(
        &mut self,
        (watcher, planner): (&mut Watcher, &Planner),
        goals: &[(&Goal, &Visit)],
    ) -> Result<(), Stop> {
        for mut snapshot in watcher.of_api.drain(..) {
            self.chains.supply_response(&mut snapshot);
            self.unmutated.entry(snapshot.at()).or_default().push(Passage::new(snapshot));
        }
        let mut wanted = BTreeMap::<_, Vec<_>>::new();
        for (goal, visit) in goals {
            let is_new = |aim: &Aim| !self.pool_of.contains_key(&(visit.0.clone(), aim.mutant));
            wanted
                .entry(&visit.0)
                .or_default()
                .extend(aims(self.verdicts, goal, visit).into_iter().filter(is_new));
        }
        let runs = wanted.iter().flat_map(|(test, aims)| {
            pools(aims).into_iter().map(|pool| (Change::Mutants(pool), vec![(*test).clone()]))
        });
        let runs = Vec::from_iter(runs);
        for ((change, tests), result) in runs.iter().zip(named::observe(planner, &runs)?) {
            let test = &tests[0];
            let mut passages = BTreeMap::new();
            for snapshot in snapshots(&result).filter(|snapshot| snapshot.is_of(test)) {
                passages.entry(snapshot.at()).or_insert_with(|| Passage::new(snapshot));
            }
            let position = self.mutated.len();
            self.pool_of.extend(change.mutants().iter().map(|it| ((test.clone(), *it), position)));
            self.mutated.push(has_passed(&result, test).then_some(passages));
        }
        Ok(())
    }

    /// The best assertion for each of the goal's aims, with the best of those first.
    pub(super) fn options(
        &self,
        watcher: &Watcher,
        goal: &Goal,
        visit: &Visit,
    ) -> Result<Vec<(Assertion, Attempt)>, Obstacle> {
        let (mut options, mut obstacle) = (Vec::new(), None);
        for aim in aims(self.verdicts, goal, visit) {
            match self.best_for(watcher, &aim) {
                // Only the best one tells an error from the route's others.
                Ok(assertion) if aim.is_of_error() => {
                    return Ok(vec![(assertion, aim.attempt.clone())]);
                }
                Ok(assertion) => options.push((assertion, aim.attempt.clone())),
                Err(own) => _ = obstacle.get_or_insert(own),
            }
        }
        match options.is_empty() {
            true => Err(obstacle.unwrap_or_else(|| Obstacle::NotHeld(visit.0.clone(), None))),
            false => Ok(options),
        }
    }

    fn best_for(&self, watcher: &Watcher, aim: &Aim) -> Result<Assertion, Obstacle> {
        let test = &aim.attempt.test;
        let mutated = self.mutated[self.pool_of[&(test.clone(), aim.mutant)]].as_ref();
        let (mut found, mut obstacle) = (Vec::new(), Obstacle::NotHeld(test.clone(), None));
        for (at, mutated) in mutated.ok_or_else(|| Obstacle::AlreadyCaught(test.clone()))? {
            let Some(all) = self.unmutated.get(at).filter(|_| self.chains.may_have(*at, aim))
            else {
                continue;
            };
            let comparison = Comparison::new(aim, &self.files[at.file], all, mutated);
            for assertion in comparison.iter().flat_map(Comparison::assertions) {
                match assertion
                    .and_then(|it| objection(&it, &watcher.unmutated[at], test).map_or(Ok(it), Err))
                {
                    Ok(assertion) => found.push(assertion),
                    Err(own) => obstacle = own,
                }
            }
        }
        found.into_iter().min_by_key(|assertion| self.rank(assertion, aim)).ok_or(obstacle)
    }

    /// The least is best. A variable that holds the body comes before the response, and that before a chain. A point
    /// that more cases pass comes before one in a branch.
    fn rank(&self, assertion: &Assertion, aim: &Aim) -> impl Ord + use<> {
        let (file, Assertion { at, steps, expected, .. }) =
            (&self.files[assertion.at.file], assertion);
        let is_chained = file.origin(at.point, assertion.variable()) == Some(Origin::Chained);
        // Of `r.json()`, `r.json` and `r.data`, the test's own way is taken, or else its file's.
        let is_unusual = [file.function(at.point), &file.text].map(|code| match steps.get(1) {
            Some(Step::Attribute(name) | Step::Call(name)) => !code.contains(&format!(".{name}")),
            _ => false,
        });
        // A body that can be read only once is left to the test for as long as possible.
        let is_late = is_chained || matches!(steps.get(1), Some(Step::Awaited(_)));
        let offset = file.points[at.point].insertion.offset;
        (
            !aim.is_named_by(steps),
            !matches!(expected, Expected::Elements(_) | Expected::Keys(_) | Expected::SameAs(_)),
            is_chained,
            steps.len(),
            is_unusual,
            Reverse(self.unmutated[at].len()),
            Reverse(is_late.then_some(offset)),
            offset,
        )
    }
}
