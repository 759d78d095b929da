//! Finds, for each killed mutant, all the tests that catch it and all that miss it.

use super::census::{MutantNo, SubjectNo};
use super::ledger::{Entry, Kill, Status};
use super::probe::{Outcome, Probe, TestName, Tests};
use super::trials::{Stopped, Trials};

const ROUND: usize = 256;

pub(crate) fn fill_matrix(trials: &mut Trials, subjects: &[SubjectNo]) -> Result<(), Stopped> {
    let readers: Vec<_> = subjects.iter().copied().zip(trials.select(subjects)?).collect();
    let mut due: Vec<(MutantNo, &[TestName])> = Vec::new();
    for (subject, tests) in readers.iter().filter(|it| !it.1.is_empty()) {
        trials.record(Entry::Readers { subject: *subject, tests: tests.clone() });
        let killed = trials.ledger.with_status(*subject, Status::Killed);
        let open = killed.filter(|mutant| trials.ledger.missed_by(*mutant).is_none());
        due.extend(open.map(|mutant| (mutant, tests.as_slice())));
    }
    // Where every reader has failed already, there is nothing left to ask.
    let has_all = |(mutant, tests): &(MutantNo, &[TestName])| {
        tests.iter().all(|test| trials.ledger.kills()[mutant].tests.contains(test))
    };
    let (known, due): (Vec<_>, Vec<_>) = due.into_iter().partition(has_all);
    known.iter().for_each(|it| trials.record(Entry::Missed { mutant: it.0, tests: Vec::new() }));

    for round in due.chunks(ROUND) {
        let probe = |it: &(_, &[_])| Probe::of(vec![it.0], Tests::Named(it.1.to_vec()));
        let outcomes = trials.run(&round.iter().map(probe).collect::<Vec<_>>())?;
        for ((mutant, tests), outcome) in round.iter().copied().zip(outcomes) {
            // A test that didn't run to its end has neither caught nor missed the mutant.
            let Outcome::Failed(failure) = outcome else { continue };
            if failure.complete {
                let missed = tests.iter().filter(|it| !failure.tests.contains(it)).cloned();
                let missed = Entry::Missed { mutant, tests: missed.collect() };
                let kill = Kill { tests: failure.tests, reason: failure.reason };
                trials.record(Entry::Killed { mutant, kill });
                trials.record(missed);
            }
        }
    }
    trials.pause()
}
