//! Finds the tests that depend on each target.
//!
//! For most targets those are the tests that open it. For a recording that is opened for all tests, as
//! at import, the trace says which tests read it. Where the trace doesn't, the recording is changed
//! all over, and the tests that then fail read it.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;

use crate::model::{Evidence, TargetNo, TestName};
use crate::plan::halving::halves;
use crate::plan::mutate_all::MutateAll;
use crate::plan::planner::Planner;
use crate::plan::probe::Change;

/// For each target with mutants that the tests open, the tests that seem to depend on it.
pub(in crate::plan) type Readers = BTreeMap<TargetNo, Vec<TestName>>;

/// Without `may_probe`, no test is run for this.
pub(in crate::plan) async fn find(planner: &Planner<'_, '_>, may_probe: bool) -> Readers {
    let (index, suite) = (planner.index, planner.suite);
    let is_shared = |target: &TargetNo| suite.reads.opened_for_all.contains(target);
    let (mut traced, mut found) = (Readers::new(), Readers::new());
    for (target, evidence) in &planner.verdicts().evidence {
        match evidence {
            Evidence::Lookups(lookups) => {
                let tests = lookups.iter().filter_map(|lookup| lookup.test.clone());
                traced.entry(*target).or_default().extend(tests);
            }
            Evidence::Echo { test, .. } => traced.entry(*target).or_default().extend(test.clone()),
            Evidence::Readers(tests) => _ = found.insert(*target, tests.clone()),
            _ => {}
        }
    }
    traced.values_mut().for_each(|tests| *tests = suite.in_order(std::mem::take(tests)));

    let has_mutants = |target: &TargetNo| index.mutants_of(*target).len() > 0;
    // A test may compare a whole response, of which the client reads nothing. A quick run has no
    // question for such a test, but a verdict needs it.
    let is_known = |target: &TargetNo| {
        found.contains_key(target)
            || (index.scope.quick && traced.get(target).is_some_and(|tests| !tests.is_empty()))
    };
    let unknown = index.recordings().filter(has_mutants).filter(is_shared);
    let unknown = unknown.filter(|target| may_probe && !is_known(target)).collect();
    found.extend(learn(planner, unknown).await);
    // Changing a source file all over would only break the build, so any test may depend on it.
    found.extend(index.sources().map(|source| (source, suite.tests().to_vec())));

    let mut all = Readers::new();
    for target in index.targets().filter(has_mutants).filter(|one| suite.reads.is_opened(*one)) {
        let traced = traced.remove(&target).unwrap_or_default();
        let others = found.remove(&target).into_iter().flatten().chain(traced.iter().cloned());
        let others = others.filter(|_| is_shared(&target));
        let readers = suite.in_order(suite.reads.openers(target).cloned().chain(others));
        // A test that is handed a response by an earlier test may catch its mutants too.
        planner.add_readers(target, &[traced, readers.clone()].concat());
        all.insert(target, readers);
    }
    all
}

/// Changes many of `recordings` at once, and halves them along with the tests that fail.
async fn learn(planner: &Planner<'_, '_>, recordings: Vec<TargetNo>) -> Readers {
    let (index, suite) = (planner.index, planner.suite);
    if suite.tests().len() < 2 || recordings.is_empty() {
        return recordings.into_iter().map(|one| (one, suite.tests().to_vec())).collect();
    }
    planner.begin("finding readers");
    let (mut readers, mut unloadable) = (Readers::new(), BTreeMap::<TargetNo, usize>::new());
    // Each group of recordings has the tests that may depend on it. All others are known not to.
    let mut groups = Vec::from(
        MutateAll::ALL.map(|change| (change, recordings.clone(), suite.tests().to_vec())),
    );
    let observe = async |(change, group, tests): &(MutateAll, Vec<TargetNo>, Vec<TestName>)| {
        let pool = |one: &TargetNo| change.pool(index, &Vec::from_iter(index.mutants_of(*one)));
        planner.observe(Change::Mutants(group.iter().flat_map(pool).collect()), tests).await
    };
    while !groups.is_empty() {
        let results = join_all(groups.iter().map(observe)).await;
        for ((change, group, mut tests), result) in
            std::mem::take(&mut groups).into_iter().zip(results)
        {
            let all_ran = result.outside.is_none() && result.tests.len() == tests.len();
            let failed: BTreeSet<_> = result.failures().map(|test| &test.name).collect();
            tests.retain(|test| !all_ran || failed.contains(test));
            match group[..] {
                [recording] if !all_ran => *unloadable.entry(recording).or_default() += 1,
                [recording] => readers.entry(recording).or_default().extend(tests),
                _ if tests.is_empty() => {}
                _ => groups.extend(halves(&group).map(|half| (change, half, tests.clone()))),
            }
        }
    }
    unloadable.retain(|_, changes| *changes == MutateAll::ALL.len());
    readers.extend(unloadable.into_keys().map(|recording| (recording, suite.tests().to_vec())));
    readers
}
