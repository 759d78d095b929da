//! Fills the kill matrix: for each killed mutant, all the tests that catch it and all that miss it.

use futures_util::future::join_all;

use crate::model::{MutantNo, RunEvent, Status, TargetNo, TestName};
use crate::plan::planner::Planner;
use crate::plan::probe::{Change, Outcome, Probe};

pub(in crate::plan) async fn fill(planner: &Planner<'_, '_>, targets: &[TargetNo]) {
    planner.begin("kill matrix");
    let mut due: Vec<(MutantNo, Vec<TestName>)> = Vec::new();
    for &target in targets {
        let tests = planner
            .trial(&Probe::selected(Change::Control(vec![target]), Default::default()))
            .tests;
        if !tests.is_empty() {
            planner.record(RunEvent::Readers { target, tests: tests.clone() });
            let verdicts = planner.verdicts();
            let killed = verdicts.with_status(target, Status::Killed);
            let unfilled = killed.filter(|mutant| verdicts.missed_by(*mutant).is_none());
            due.extend(unfilled.map(|mutant| (mutant, tests.clone())));
        }
    }

    let ask = async |(mutant, tests): (MutantNo, Vec<TestName>)| {
        // Where every reader has failed already, there is nothing left to ask.
        if tests.iter().all(|test| planner.verdicts().kills()[&mutant].tests.contains(test)) {
            return Some((mutant, Vec::new(), None));
        }
        let probe = Probe::named(Change::Mutants(vec![mutant]), &tests);
        let Outcome::Failed(failure) = planner.ask(&probe).await else { return None };
        // A test that did not run to its end has neither caught nor missed the mutant.
        let is_complete = tests.iter().all(|test| failure.has_ended(test));
        let passed = tests.into_iter().filter(|test| failure.passed.contains(test)).collect();
        is_complete.then_some((mutant, passed, Some(failure)))
    };
    let rows: Vec<_> = join_all(due.into_iter().map(ask)).await.into_iter().flatten().collect();
    // The check comes before the new killers are recorded, so that a stop during it withdraws no kill.
    if rows.iter().any(|(.., failure)| failure.is_some()) {
        planner.check_unmutated().await;
    }
    for (mutant, tests, failure) in rows {
        if let Some(mut failure) = failure {
            failure.is_followed_by_pass = true;
            planner.take_in(&Probe::single(mutant, planner.rung), &Outcome::Failed(failure));
        }
        // The misses come last, because a kill that is recorded again forgets them.
        planner.record(RunEvent::Missed { mutant, tests });
    }
}
