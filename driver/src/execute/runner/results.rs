//! What a framework says of its tests, and how that is weighed against the way its process ended.

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::execute::system::{Ending, Execution};
use crate::execute::transcript::{Complaint, TestRun, Transcript, complaint_of};
use crate::schedule::TestName;

#[derive(Default)]
pub(super) struct Results {
    /// A name may come more than once, as for each of its parameters.
    pub ended: Vec<TestRun>,
    /// The one test that was under way when the process ended.
    pub interrupted: Option<TestName>,
    /// A file or a group of tests that failed as a whole.
    pub broken: Option<TestRun>,
    /// The tests on whose behalf each event of the execution happened, where that is known.
    pub causes: FxHashMap<usize, Vec<TestName>>,
}

/// A test's result. `raised` is what it said, if it failed.
pub(super) fn result(name: TestName, raised: Option<String>, seconds: f64) -> TestRun {
    TestRun {
        complaint: raised.map(|raised| Complaint { raised, ..Complaint::default() }),
        wall: Duration::try_from_secs_f64(seconds).unwrap_or_default(),
        ..TestRun::new(name)
    }
}

impl Results {
    pub(super) fn renamed(mut self, rename: impl Fn(&str) -> TestName) -> Self {
        let ended = self.ended.iter_mut().map(|test| &mut test.name);
        let names = ended.chain(&mut self.interrupted).chain(self.causes.values_mut().flatten());
        names.for_each(|name| *name = rename(name));
        self
    }

    /// The exit code has the last word. `command` names a failure that no test accounts for.
    pub(super) fn transcribe(mut self, command: &TestName, execution: &Execution) -> Transcript {
        let complaint = complaint_of(execution);
        if complaint.is_none() {
            // A failure that the framework tolerates says nothing either way.
            self.ended.retain(|test| test.complaint.is_none());
        } else if let Some(name) = self.interrupted {
            self.ended.push(TestRun { complaint: complaint.clone(), ..TestRun::new(name) });
        }

        let (mut transcript, mut places) = (Transcript::default(), FxHashMap::default());
        for test in self.ended {
            let at = *places.entry(test.name.clone()).or_insert(transcript.tests.len());
            match transcript.tests.get_mut(at) {
                Some(same) => {
                    same.wall += test.wall;
                    same.complaint = same.complaint.take().or(test.complaint);
                }
                None => transcript.tests.push(test),
            }
        }
        for (at, event) in execution.events.iter().enumerate() {
            let causes = self.causes.get(&at).into_iter().flatten();
            let mut causes = causes.filter_map(|test| places.get(test).copied());
            transcript.witness(event, causes.next());
            causes.for_each(|test| transcript.witness(event, Some(test)));
        }
        transcript.close(execution);

        let hung = |test: &TestRun| test.complaint.as_ref().is_some_and(|it| it.ending.is_some());
        let is_explained =
            transcript.failures().any(|it| execution.ending != Ending::TimedOut || hung(it));
        if complaint.is_some() {
            let unexplained = TestRun { complaint, ..TestRun::new(command.clone()) };
            transcript.outside = self.broken.or((!is_explained).then_some(unexplained));
        }
        if let Some(outside) = &mut transcript.outside {
            outside.blocked = !transcript.refused.is_empty();
        }
        transcript
    }
}
