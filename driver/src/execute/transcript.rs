//! What one execution of the tests showed.

use std::time::Duration;

use super::system::{Ending, Event, Execution, FileIndex};
use crate::schedule::TestName;

/// What a failed test said.
#[derive(Clone, Debug, Default)]
pub(crate) struct Complaint {
    /// The error's type and text, or the end of the output.
    pub raised: String,
    /// The lines of code that raised it, where the runner knows them.
    pub code: String,
    /// How the process ended, if that is how the test did.
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug)]
pub(crate) struct TestRun {
    pub name: TestName,
    pub complaint: Option<Complaint>,
    pub wall: Duration,
    /// Whether one of its connections was refused.
    pub blocked: bool,
    /// Whether the test was skipped, expected to fail, pending or to do. Such a test has no
    /// complaint, but it has not passed either: it says nothing about the files that it read.
    pub skipped: bool,
    /// How many connections to a local service (loopback or a Unix socket) the test attempted.
    pub connections: u32,
}

impl TestRun {
    pub(super) fn new(name: TestName) -> Self {
        Self {
            name,
            complaint: None,
            wall: Duration::ZERO,
            blocked: false,
            skipped: false,
            connections: 0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Opening {
    pub file: FileIndex,
    /// Whether the probe's bytes were handed over.
    pub served: bool,
    /// The position of the test that opened it, unless that was for all tests, as at import.
    pub by: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Transcript {
    /// In the order in which they ran.
    pub tests: Vec<TestRun>,
    /// A failure that belongs to no test, such as a module that doesn't load.
    pub outside: Option<TestRun>,
    pub opened: Vec<Opening>,
    pub refused: Vec<String>,
    /// How many connections to a local service were attempted, inside and outside the tests.
    pub connections: u32,
    pub written: Vec<FileIndex>,
    /// Whether interception was live in any process.
    pub entered: bool,
    /// A failure of httpmut's own.
    pub fault: Option<String>,
    pub cancelled: bool,
    pub output: Vec<u8>,
    pub wall: Duration,
}

impl Transcript {
    /// Takes in an event that happened during the test at position `by`, or during none.
    pub(super) fn witness(&mut self, event: &Event, by: Option<usize>) {
        match event {
            Event::Opened { file, served } => {
                self.opened.push(Opening { file: *file, served: *served, by });
            }
            Event::Wrote { file } => self.written.push(*file),
            Event::Refused { address } => {
                self.refused.push(address.clone());
                if let Some(test) = by {
                    self.tests[test].blocked = true;
                }
            }
            Event::Connected { times } => {
                self.connections = self.connections.saturating_add(*times);
                if let Some(test) = by {
                    self.tests[test].connections =
                        self.tests[test].connections.saturating_add(*times);
                }
            }
            Event::Entered => self.entered = true,
            Event::Fault(why) => self.fault = Some(why.clone()),
            Event::Note(_) => {}
        }
    }

    /// Takes in the end of a process.
    pub(super) fn close(&mut self, execution: &Execution) {
        self.cancelled |= execution.ending == Ending::Cancelled;
        self.output.extend(&execution.output);
        self.wall += execution.wall;
    }

    /// Adds a process that is one test, judged by its exit code.
    pub(super) fn add_program(&mut self, name: &TestName, execution: &Execution) {
        let complaint = complaint_of(execution);
        self.tests.push(TestRun { complaint, wall: execution.wall, ..TestRun::new(name.clone()) });
        let by = Some(self.tests.len() - 1);
        execution.events.iter().for_each(|event| self.witness(event, by));
        self.close(execution);
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &TestRun> {
        self.tests.iter().chain(&self.outside).filter(|test| test.complaint.is_some())
    }

    pub(crate) fn passed(&self) -> bool {
        self.failures().next().is_none() && self.fault.is_none() && !self.cancelled
    }
}

/// What a process that didn't succeed has to say.
pub(super) fn complaint_of(execution: &Execution) -> Option<Complaint> {
    const TAIL: usize = 8192;
    let tail = &execution.output[execution.output.len().saturating_sub(TAIL)..];
    (execution.ending != Ending::Code(0)).then(|| Complaint {
        raised: String::from_utf8_lossy(tail).into_owned(),
        code: String::new(),
        ending: Some(execution.ending),
    })
}
