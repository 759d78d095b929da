//! Takes out of a failed pool, one at a time, the members that make its tests fail.
//!
//! Only the tests that failed are run, which is far cheaper than the exact command. A member that fails
//! them alone is killed. One that fails them only together with others is set aside for another pool.

use super::drawing::Pool;
use crate::model::{MutantNo, Status, TestName};
use crate::plan::bisect::Suspects;
use crate::plan::clues;
use crate::plan::planner::Planner;
use crate::plan::probe::{Change, Outcome, Probe};

pub(super) struct Narrowing {
    /// The survivors that are still in the pool, in order.
    pub members: Pool,
    pub set_aside: Pool,
    /// The tests that the pool has failed. Those that it failed last come first.
    tests: Vec<TestName>,
    next: Next,
}

/// What the next probe asks.
enum Next {
    /// Does the pool still fail any of the tests?
    AllTests,
    /// Does it fail the first test by itself? The outcome is that of all the tests.
    FirstTest(Outcome),
    /// Does a start of the suspects fail the tests? The last member of the shortest one that does is a cause.
    Start {
        tests: Vec<TestName>,
        suspects: Suspects<MutantNo>,
        passes: usize,
        fails: usize,
    },
    /// Does that member fail the tests by itself?
    Alone {
        tests: Vec<TestName>,
        member: MutantNo,
    },
    Nothing,
}

impl Narrowing {
    /// Starts with a pool that has failed `tests`. Without any, there is nothing to ask.
    pub(super) fn new(members: Pool, tests: Vec<TestName>) -> Self {
        let next = if tests.is_empty() { Next::Nothing } else { Next::AllTests };
        Self { members, set_aside: Pool::new(), tests, next }
    }

    /// Drops the members that other probes have killed meanwhile. Those may have been the cause.
    pub(super) fn drop_decided(&mut self, planner: &Planner) {
        let size = self.members.len();
        self.members.retain(|mutant| planner.verdicts().status(*mutant) == Status::Survived);
        if self.members.is_empty() {
            self.next = Next::Nothing;
        } else if self.members.len() < size && !matches!(self.next, Next::Nothing) {
            self.next = Next::AllTests;
        }
    }

    /// None once the pool passes the tests.
    pub(super) fn probe(&self) -> Option<Probe> {
        let (mut mutants, tests) = match &self.next {
            Next::AllTests => (self.members.clone(), &self.tests[..]),
            Next::FirstTest(_) => (self.members.clone(), &self.tests[..1]),
            Next::Start { tests, suspects, passes, fails } => {
                (suspects.members().take(suspects.middle(*passes, *fails)).collect(), &tests[..])
            }
            Next::Alone { tests, member } => (vec![*member], &tests[..]),
            Next::Nothing => return None,
        };
        mutants.sort_unstable();
        Some(Probe::named(Change::Mutants(mutants), tests))
    }

    /// Takes in the outcome of the last [`probe`](Self::probe).
    pub(super) fn take_in(&mut self, planner: &mut Planner, probe: &Probe, outcome: Outcome) {
        let has_failed = outcome.has_failed();
        if let ([mutant], true) = (probe.mutants(), has_failed) {
            // `drop_decided` now takes the member out, and starts over.
            return planner.settle(*mutant, &outcome);
        }
        let search = |tests: &[TestName], outcome: &Outcome| {
            let suspects = clues::suspects(planner.index, &self.members, outcome, |_| 1.0);
            search_between(tests.to_vec(), suspects, 0, self.members.len())
        };
        self.next = match (std::mem::replace(&mut self.next, Next::Nothing), &outcome) {
            (Next::AllTests, Outcome::Failed(failure)) => {
                self.tests.sort_by_key(|test| !failure.tests.contains(test));
                match self.tests.len() {
                    1 => search(&self.tests, &outcome),
                    _ => Next::FirstTest(outcome),
                }
            }
            (Next::FirstTest(_), _) if has_failed => search(&self.tests[..1], &outcome),
            (Next::FirstTest(of_all), _) => search(&self.tests, &of_all),
            (Next::Start { tests, suspects, passes, fails }, _) => {
                let length = probe.mutants().len();
                let (passes, fails) = if has_failed { (passes, length) } else { (length, fails) };
                search_between(tests, suspects, passes, fails)
            }
            (Next::Alone { member, .. }, _) => {
                self.members.retain(|other| *other != member);
                self.set_aside.push(member);
                Next::AllTests
            }
            (Next::AllTests | Next::Nothing, _) => Next::Nothing,
        };
    }
}

/// The first `passes` of the suspects are known to pass the tests, and the first `fails` to fail them.
fn search_between(
    tests: Vec<TestName>,
    suspects: Suspects<MutantNo>,
    passes: usize,
    fails: usize,
) -> Next {
    let last = suspects.members().nth(passes).filter(|_| fails == passes + 1);
    match last {
        Some(member) => Next::Alone { tests, member },
        None => Next::Start { tests, suspects, passes, fails },
    }
}
