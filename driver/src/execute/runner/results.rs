//! What a runner reports about its tests, and how that is weighed against its exit code.

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::execute::process_results::{FailureDetail, ProcessResults, TestRun, failure_of};
use crate::execute::system::{Ending, Execution};
use crate::language::{Report, ReportedTest, TestOutcome};
use crate::model::TestName;

#[derive(Default)]
pub(super) struct ReportedResults {
    /// A name may come more than once, for example once for each of the test's parameters.
    pub tests: Vec<TestRun>,
    /// The tests that were running, each alone in its process, when that process ended.
    pub unfinished: Vec<TestName>,
    /// A file or a class of tests that failed as a whole.
    pub broken_group: Option<TestRun>,
    /// The tests that an event belongs to, by the event's position in the execution.
    pub event_owners: FxHashMap<usize, Vec<TestName>>,
    /// Whether the reported failures stand even if the exit code is zero.
    pub outweighs_exit_code: bool,
}

impl From<Report> for ReportedResults {
    fn from(report: Report) -> Self {
        let run = |test: ReportedTest| TestRun {
            wall: Duration::try_from_secs_f64(test.seconds).unwrap_or_default(),
            skipped: test.outcome == TestOutcome::Skipped,
            failure: match test.outcome {
                TestOutcome::Failed(raised) => Some(FailureDetail { raised, ..Default::default() }),
                TestOutcome::Passed | TestOutcome::Skipped => None,
            },
            ..TestRun::new(test.name.into())
        };
        let unfinished = Vec::from_iter(report.unfinished.map(Into::into));
        Self { tests: report.tests.into_iter().map(run).collect(), unfinished, ..Self::default() }
    }
}

impl ReportedResults {
    pub(super) fn renamed(mut self, rename: impl Fn(&str) -> TestName) -> Self {
        let reported = self.tests.iter_mut().map(|test| &mut test.name);
        let owners = self.event_owners.values_mut().flatten();
        for name in reported.chain(&mut self.unfinished).chain(owners) {
            *name = rename(name);
        }
        self
    }

    /// Combines the results with the events and the ending of their execution. If the process
    /// failed and no test accounts for that, the failure is named after the `command`.
    pub(super) fn into_process_results(
        mut self,
        command: &TestName,
        execution: &Execution,
    ) -> ProcessResults {
        let process_failure = failure_of(execution);
        if process_failure.is_some() {
            for name in self.unfinished {
                self.tests.push(TestRun { failure: process_failure.clone(), ..TestRun::new(name) });
            }
        } else if !self.outweighs_exit_code {
            // A failure that the runner tolerated says nothing either way.
            self.tests.retain(|test| test.failure.is_none());
            self.broken_group = None;
        }

        let mut results = ProcessResults::default();
        let positions = results.merge_tests(self.tests);
        for (position, event) in execution.events.iter().enumerate() {
            // An owner that has no result is dropped, and the event then belongs to no test.
            let owners = self.event_owners.get(&position).into_iter().flatten();
            let owners: Vec<_> = owners.filter_map(|test| positions.get(test).copied()).collect();
            results.record_event(event, &owners);
        }
        results.record_end(execution);

        results.outside = self.broken_group;
        if process_failure.is_some() && !explains_failure(&results, execution.ending) {
            let failure = TestRun { failure: process_failure, ..TestRun::new(command.clone()) };
            results.outside.get_or_insert(failure);
        }
        if let Some(outside) = &mut results.outside {
            outside.blocked = !results.refused.is_empty();
        }
        results
    }
}

/// Any failed test explains a failed process, but only a test that hung explains a timeout.
fn explains_failure(results: &ProcessResults, ending: Ending) -> bool {
    let mut failures = results.tests.iter().filter_map(|test| test.failure.as_ref());
    failures.any(|failure| ending != Ending::TimedOut || failure.ending.is_some())
}
