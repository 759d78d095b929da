//! What one execution of the tests showed.

use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::system::{Delivered, Ending, Event, Execution, FileIndex};
use crate::capture::Collection;
use crate::language::Thrown;
use crate::model::TestName;

/// About so many bytes of a failure's text are kept.
const MESSAGE_LIMIT: usize = 8192;

/// The details of a test's failure.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct FailureDetail {
    /// The error's type and text, or the end of the output.
    pub raised: String,
    /// The lines of code that raised it and the values that they compared, where the agent knows them.
    pub code: String,
    pub thrown: Option<Thrown>,
    /// Whether the client began a pause that it doesn't make unmutated.
    #[serde(skip)]
    pub has_backed_off: bool,
    /// How the process ended, if the test failed by ending its process or by hanging in it.
    #[serde(skip)]
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TestRun {
    pub name: TestName,
    pub failure: Option<FailureDetail>,
    pub wall: Duration,
    /// Whether the network guard refused one of the test's connections.
    pub blocked: bool,
    /// Whether the test was skipped, expected to fail, pending or to do. Such a test has no
    /// failure, but it has not passed either: it says nothing about the files that it read.
    pub skipped: bool,
    /// How many connections to a local service (loopback or a Unix socket) the test attempted.
    /// Go, GoogleTest and JUnit XML don't tell which test connected, so theirs count only in the
    /// [`ProcessResults`]. So do those of a fixture that several tests share.
    pub connections: u32,
}

impl TestRun {
    pub(super) fn new(name: TestName) -> Self {
        Self { name, ..Self::default() }
    }

    pub(super) fn has_timed_out(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.ending == Some(Ending::TimedOut))
    }

    /// Merges another result of the same test, such as that for another of its parameters. The
    /// test fails if either result does, and is skipped only if both are.
    fn merge(&mut self, other: Self) {
        self.wall += other.wall;
        self.blocked |= other.blocked;
        self.skipped &= other.skipped;
        self.connections = self.connections.saturating_add(other.connections);
        let Some(later) = other.failure else { return };
        match &mut self.failure {
            None => self.failure = Some(later),
            Some(first) if first.raised.len() < MESSAGE_LIMIT => {
                first.raised = format!("{}\n{}", first.raised, later.raised);
            }
            Some(_) => {}
        }
    }
}

/// One open of a watched file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Opening {
    pub file: FileIndex,
    /// Whether the probe's bytes were handed over.
    pub served: bool,
    /// The position of the test that opened the file, or `None` if no single test did, as at import.
    pub by: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct ProcessResults {
    /// The tests that have a result, in the order in which they ran. Remove one only through
    /// [`Self::retain_tests`], because each [`Opening`] refers to a position here.
    pub tests: Vec<TestRun>,
    /// A failure that belongs to no test, such as a module that doesn't load.
    pub outside: Option<TestRun>,
    pub opened: Vec<Opening>,
    /// The captured responses that reached the client, each with the position of the test that was
    /// running, as in an [`Opening`].
    pub delivered: Vec<(Delivered, Option<usize>)>,
    /// The addresses that the network guard refused.
    pub refused: Vec<String>,
    /// How many connections to a local service were attempted, inside and outside the tests.
    pub connections: u32,
    /// The fixed ports and abstract sockets that the tests tried to bind.
    pub bound: Vec<String>,
    /// What the taps recorded, for each process.
    pub collections: Vec<Collection>,
    /// The files that the tests tried to change.
    pub written: Vec<FileIndex>,
    /// Whether interception was live in any process.
    pub entered: bool,
    /// Why interception failed, if it did. The execution then proves nothing.
    pub error: Option<String>,
    pub cancelled: bool,
    /// What the watchers of `suggest` have noted of the tests' variables.
    pub snapshots: Vec<String>,
    pub output: Vec<u8>,
    pub wall: Duration,
}

impl ProcessResults {
    /// Records an event that belongs to the tests at the positions `owners`, which may be none.
    pub(super) fn record_event(&mut self, event: &Event, owners: &[usize]) {
        match event {
            Event::Opened { file, served } => {
                let opening = |by| Opening { file: *file, served: *served, by };
                if owners.is_empty() {
                    self.opened.push(opening(None));
                }
                self.opened.extend(owners.iter().map(|&owner| opening(Some(owner))));
            }
            Event::Delivered(delivered) => {
                if owners.is_empty() {
                    self.delivered.push((*delivered, None));
                }
                self.delivered.extend(owners.iter().map(|&owner| (*delivered, Some(owner))));
            }
            Event::Wrote { file } => self.written.push(*file),
            Event::Refused { address } => {
                self.refused.push(address.clone());
                for &owner in owners {
                    self.tests[owner].blocked = true;
                }
            }
            Event::Connected { times } => {
                self.connections = self.connections.saturating_add(*times);
                for &owner in owners {
                    let test = &mut self.tests[owner];
                    test.connections = test.connections.saturating_add(*times);
                }
            }
            Event::Entered => self.entered = true,
            Event::Error(why) => self.error = Some(why.clone()),
            Event::Note(text) => {
                self.snapshots.extend(text.strip_prefix("watched ").map(Into::into))
            }
            Event::Printed => {}
        }
    }

    /// Records the output and the time of a process that has ended.
    pub(super) fn record_end(&mut self, execution: &Execution) {
        self.cancelled |= execution.ending == Ending::Cancelled;
        self.output.extend(&execution.output);
        self.wall += execution.wall;
        self.bound.extend_from_slice(&execution.bound);
        self.collections.extend(execution.collection.clone());
    }

    /// Adds a process that is one test, judged by its exit code.
    pub(super) fn add_program(&mut self, name: &TestName, execution: &Execution) {
        let (position, failure) = (self.tests.len(), failure_of(execution));
        self.tests.push(TestRun { failure, wall: execution.wall, ..TestRun::new(name.clone()) });
        for event in &execution.events {
            self.record_event(event, &[position]);
        }
        self.record_end(execution);
    }

    /// Adds results, merging those that have the same name. Returns the position of every test.
    pub(super) fn merge_tests(&mut self, tests: Vec<TestRun>) -> FxHashMap<TestName, usize> {
        let mut positions: FxHashMap<_, _> =
            self.tests.iter().map(|test| test.name.clone()).zip(0..).collect();
        for test in tests {
            if let Some(&position) = positions.get(&test.name) {
                self.tests[position].merge(test);
            } else {
                positions.insert(test.name.clone(), self.tests.len());
                self.tests.push(test);
            }
        }
        positions
    }

    /// Adds the results of another process that was part of the same probe.
    pub(super) fn append(&mut self, other: Self) {
        let names: Vec<_> = other.tests.iter().map(|test| test.name.clone()).collect();
        let positions = self.merge_tests(other.tests);
        let moved = |by: Option<usize>| by.map(|old_position| positions[&names[old_position]]);
        self.opened.extend(other.opened.iter().map(|open| Opening { by: moved(open.by), ..*open }));
        self.delivered.extend(other.delivered.iter().map(|(response, by)| (*response, moved(*by))));
        self.outside = self.outside.take().or(other.outside);
        self.error = self.error.take().or(other.error);
        self.refused.extend(other.refused);
        self.connections = self.connections.saturating_add(other.connections);
        self.written.extend(other.written);
        self.bound.extend(other.bound);
        self.collections.extend(other.collections);
        self.output.extend(other.output);
        self.snapshots.extend(other.snapshots);
        self.entered |= other.entered;
        self.cancelled |= other.cancelled;
        self.wall += other.wall;
    }

    /// Removes the tests that are not `wanted`. The files that they opened then belong to no test.
    pub(super) fn retain_tests(&mut self, wanted: impl Fn(&TestName) -> bool) {
        let mut new_positions = Vec::new();
        for test in std::mem::take(&mut self.tests) {
            if wanted(&test.name) {
                new_positions.push(Some(self.tests.len()));
                self.tests.push(test);
            } else {
                new_positions.push(None);
            }
        }
        let openers = self.opened.iter_mut().map(|opening| &mut opening.by);
        for by in openers.chain(self.delivered.iter_mut().map(|(_, by)| by)) {
            *by = by.and_then(|old_position| new_positions[old_position]);
        }
    }

    /// How often the tests were handed a changed file, or a changed piece of a captured response.
    pub(super) fn changes_served(&self) -> usize {
        let changed = self.delivered.iter().filter(|(response, _)| response.changed.is_some());
        self.opened.iter().filter(|opening| opening.served).count() + changed.count()
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &TestRun> {
        self.tests.iter().chain(&self.outside).filter(|test| test.failure.is_some())
    }

    pub(crate) fn passed(&self) -> bool {
        self.failures().next().is_none() && self.error.is_none() && !self.cancelled
    }
}

/// The failure of a process, with the end of its output, or `None` if it succeeded.
pub(super) fn failure_of(execution: &Execution) -> Option<FailureDetail> {
    let tail = &execution.output[execution.output.len().saturating_sub(MESSAGE_LIMIT)..];
    (execution.ending != Ending::Code(0)).then(|| FailureDetail {
        raised: String::from_utf8_lossy(tail).into_owned(),
        ending: Some(execution.ending),
        ..FailureDetail::default()
    })
}
