//! Fills the kill matrix: for each killed mutant, all the tests that catch it and all that miss it.

use crate::model::{MutantNo, RunEvent, Status, TargetNo, TestName};
use crate::plan::planner::{Planner, Stop};
use crate::plan::probe::{Change, Outcome, Probe};

const PROBES_PER_ROUND: usize = 256;

pub(in crate::plan) fn fill(planner: &mut Planner, targets: &[TargetNo]) -> Result<(), Stop> {
    planner.observer.phase("kill matrix");
    let selections = planner.proved_selections(targets)?;
    let mut due: Vec<(MutantNo, &[TestName])> = Vec::new();
    for (&target, tests) in targets.iter().zip(&selections).filter(|(_, tests)| !tests.is_empty()) {
        planner.record(RunEvent::Readers { target, tests: tests.clone() });
        let verdicts = planner.verdicts();
        let killed = verdicts.with_status(target, Status::Killed);
        let unfilled = killed.filter(|mutant| verdicts.missed_by(*mutant).is_none());
        due.extend(unfilled.map(|mutant| (mutant, tests.as_slice())));
    }

    // Where every reader has failed already, there is nothing left to ask.
    let (mut misses, mut asked) = (Vec::new(), Vec::new());
    for (mutant, tests) in due {
        let killers = &planner.verdicts().kills()[&mutant].tests;
        if tests.iter().all(|test| killers.contains(test)) {
            misses.push(RunEvent::Missed { mutant, tests: Vec::new() });
        } else {
            asked.push(Probe::named(Change::Mutants(vec![mutant]), tests));
        }
    }

    let mut kills = Vec::new();
    for round in asked.chunks(PROBES_PER_ROUND) {
        for (probe, outcome) in round.iter().zip(planner.run_whole(round)?) {
            // A test that did not run to its end has neither caught nor missed the mutant.
            let (mutant, Outcome::Failed(failure)) = (probe.mutants()[0], outcome) else {
                continue;
            };
            if failure.complete {
                let passed = probe.named_tests().iter().filter(|test| failure.has_passed(test));
                misses.push(RunEvent::Missed { mutant, tests: passed.cloned().collect() });
                kills.push((mutant, failure));
            }
        }
    }
    planner.replace_killers(kills)?;
    // The misses come last, because a kill that is recorded again forgets them.
    misses.into_iter().for_each(|missed| planner.record(missed));
    planner.end_round()
}
