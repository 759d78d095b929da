//! Finds the tests that depend on each target, and proposes them as its selection.
//!
//! For most targets those are the tests that open it. A recording that is opened for all tests, as
//! at import, has its readers learnt: it is changed all over, and the tests that then fail read it.
//! Many such recordings are changed at once, and halved along with the tests that fail.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::model::{MutantIndex, TargetNo, TestName};
use crate::plan::bisect::{Bisection, Trial};
use crate::plan::mutate_all::MutateAll;
use crate::plan::planner::{Planner, Stop};
use crate::plan::probe::Change;

/// For each target with mutants that the tests open, the tests that seem to depend on it.
pub(in crate::plan) type Readers = BTreeMap<TargetNo, Vec<TestName>>;

/// Without `learn`, a recording that is opened for all tests has only the readers that open it too.
pub(in crate::plan) fn propose(planner: &mut Planner, learn: bool) -> Result<Readers, Stop> {
    planner.observer.phase("selecting");
    let (index, suite) = (planner.index, planner.suite);
    let has_mutants = |target: &TargetNo| index.mutants_of(*target).len() > 0;
    let opened_for_all = &suite.reads.opened_for_all;
    let recordings = index.recordings().filter(has_mutants);
    let to_learn = recordings.filter(|target| learn && opened_for_all.contains(target)).collect();
    let mut learnt = learn_readers(planner, to_learn)?;
    // Changing a source file all over would only break the build, so any test may depend on it.
    for source in index.sources().filter(|source| opened_for_all.contains(source)) {
        learnt.readers.insert(source, suite.tests().to_vec());
    }

    let mut all_readers = Readers::new();
    for target in index.targets().filter(has_mutants).filter(|t| suite.reads.is_opened(*t)) {
        let dependents = learnt.readers.remove(&target).unwrap_or_default();
        let readers = suite.in_order(suite.reads.openers(target).cloned().chain(dependents));
        let mut tests = readers.clone();
        if tests.is_empty() {
            // Even a recording that no test depends on may keep them all from loading.
            tests.extend(suite.tests().first().cloned());
        }
        planner.prober.propose(target, tests, learnt.certain.contains(&target));
        all_readers.insert(target, readers);
    }
    Ok(all_readers)
}

#[derive(Default)]
struct Learnt {
    readers: Readers,
    /// The recordings that were seen to matter to no test but their readers.
    certain: BTreeSet<TargetNo>,
}

/// How a group of recordings is tried.
#[derive(Clone)]
struct Experiment {
    change: MutateAll,
    /// The tests that may depend on the group. All others are known not to.
    tests: Vec<TestName>,
    /// Whether the group was in a process that failed as a whole, and so gets one of its own.
    needs_own_process: bool,
}

type Group = Trial<TargetNo, Experiment>;

fn learn_readers(planner: &mut Planner, recordings: Vec<TargetNo>) -> Result<Learnt, Stop> {
    let (index, suite) = (planner.index, planner.suite);
    let mut learnt = Learnt::default();
    if suite.tests().len() < 2 {
        let all = recordings.into_iter().map(|recording| (recording, suite.tests().to_vec()));
        learnt.readers.extend(all);
        return Ok(learnt);
    }
    let mut bisection = Bisection::new();
    for change in MutateAll::ALL {
        let tests = suite.tests().to_vec();
        bisection
            .add_untried(recordings.clone(), Experiment { change, tests, needs_own_process: true });
    }
    // For each recording, the number of changes with which the tests did not even load.
    let mut unloadable = BTreeMap::<TargetNo, usize>::new();
    loop {
        let processes = combine(bisection.next_trials(|_| true));
        if processes.is_empty() {
            break;
        }
        let run = |groups: &Vec<Group>| {
            let tests = groups.iter().flat_map(|group| &group.context.tests).cloned();
            (change_of(index, groups), suite.in_order(tests))
        };
        let runs: Vec<_> = processes.iter().map(run).collect();
        let results = planner.prober.observe(&runs)?.ok_or(Stop::Interrupted)?;

        for ((groups, (_, tests)), result) in processes.into_iter().zip(&runs).zip(results) {
            let all_ran = result.outside.is_none() && result.tests.len() == tests.len();
            let failed: FxHashSet<_> = result.failures().map(|test| &test.name).collect();
            let was_combined = groups.len() > 1;
            for group in groups {
                let mut experiment = Experiment { needs_own_process: !all_ran, ..group.context };
                if all_ran {
                    experiment.tests.retain(|test| failed.contains(test));
                }
                match group.members[..] {
                    _ if !all_ran && was_combined => {
                        bisection.add_untried(group.members, experiment)
                    }
                    [recording] if !all_ran => *unloadable.entry(recording).or_default() += 1,
                    [recording] => {
                        learnt.readers.entry(recording).or_default().extend(experiment.tests)
                    }
                    _ if experiment.tests.is_empty() => {}
                    _ => bisection.add_halves(&group.members, experiment),
                }
            }
        }
    }

    learnt
        .certain
        .extend(recordings.iter().filter(|recording| !unloadable.contains_key(recording)));
    for (recording, changes) in unloadable {
        if changes == MutateAll::ALL.len() {
            learnt.readers.insert(recording, suite.tests().to_vec());
        }
    }
    Ok(learnt)
}

/// Groups that have no test in common can be tried in one process, since a test outside a group is
/// known not to depend on it.
fn combine(groups: Vec<Group>) -> Vec<Vec<Group>> {
    let mut processes: Vec<(Vec<Group>, FxHashSet<TestName>)> = Vec::new();
    for group in groups {
        let new = &group.context;
        let fits = processes.iter().position(|(others, their_tests)| {
            let other = &others[0].context;
            !new.needs_own_process
                && !other.needs_own_process
                && new.change == other.change
                && !new.tests.iter().any(|test| their_tests.contains(test))
        });
        let position = fits.unwrap_or_else(|| {
            processes.push(Default::default());
            processes.len() - 1
        });
        let (groups, tests) = &mut processes[position];
        tests.extend(new.tests.iter().cloned());
        groups.push(group);
    }
    processes.into_iter().map(|(groups, _)| groups).collect()
}

fn change_of(index: &MutantIndex, groups: &[Group]) -> Change {
    let recordings: BTreeSet<_> = groups.iter().flat_map(|group| &group.members).collect();
    let pool = |recording: &TargetNo| {
        groups[0].context.change.pool(index, &Vec::from_iter(index.mutants_of(*recording)))
    };
    Change::Mutants(recordings.into_iter().flat_map(pool).collect())
}
