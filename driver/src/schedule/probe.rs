//! What the scheduler asks of a test suite, and what it is told.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::census::{Census, MutantNo, SubjectNo};

pub(crate) type TestName = Arc<str>;

/// What a probe serves in place of the recordings. Every list is in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    Mutants(Vec<MutantNo>),
    /// The same meaning in other bytes, which the tests must pass.
    Control(Vec<SubjectNo>),
    /// A plausible other for every value, whatever the scope of the run.
    Values(Vec<SubjectNo>),
    /// Unreadable contents.
    Canary(SubjectNo),
    /// Exchanges that can no longer be played.
    Wreck(Vec<(SubjectNo, Vec<u32>)>),
}

impl Change {
    pub(crate) fn subjects(&self, census: &Census) -> Vec<SubjectNo> {
        match self {
            Self::Mutants(mutants) => census.by_subject(mutants).map(|run| run.0).collect(),
            Self::Control(subjects) | Self::Values(subjects) => subjects.clone(),
            Self::Canary(subject) => vec![*subject],
            Self::Wreck(wrecks) => wrecks.iter().map(|wreck| wreck.0).collect(),
        }
    }
}

/// Which tests a probe runs, and how.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tests {
    /// Those that read the changed files, by the fastest means, up to the first failure.
    Selected,
    /// The same, in a process that is neither forked nor shared.
    Isolated,
    /// Each of these, also after a failure.
    Named(Vec<TestName>),
    /// The user's exact command, in a fresh process.
    Exact,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Probe {
    pub change: Change,
    pub tests: Tests,
}

impl Probe {
    pub(crate) fn of(mutants: Vec<MutantNo>, tests: Tests) -> Self {
        Self { change: Change::Mutants(mutants), tests }
    }

    pub(crate) fn mutants(&self) -> &[MutantNo] {
        match &self.change {
            Change::Mutants(mutants) => mutants,
            _ => &[],
        }
    }
}

/// Why the tests failed, as far as the runner shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    Assertion,
    Exception,
    ReplayMismatch,
    NetworkBlocked,
    Crash,
    Timeout,
    Exit,
    /// They could not be built, which catches nothing.
    Build,
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub tests: Vec<TestName>,
    pub reason: Reason,
    /// What the failure said, which often names the field at fault.
    pub message: String,
    /// Whether every other test that was asked for ran and passed.
    pub complete: bool,
    /// The recordings that the failed tests are known to read.
    pub read: Vec<SubjectNo>,
}

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    /// The tests passed, which says nothing of the recordings that they left `unopened`.
    Passed {
        unopened: Vec<SubjectNo>,
    },
    Failed(Failure),
    /// No evidence either way, for this reason.
    Error(String),
    /// The run was stopped first.
    NotRun,
}

/// The tests, as the scheduler sees them.
pub(crate) trait Suite {
    /// Runs a round of probes that don't depend on each other, and answers in their order.
    fn run(&mut self, probes: &[Probe]) -> Vec<Outcome>;

    /// For each recording, the tests that depend on it and are proved to pass with its control.
    /// There are none where that is unknown, and no answer if the run was stopped.
    fn select(&mut self, subjects: &[SubjectNo]) -> Option<Vec<Vec<TestName>>> {
        Some(vec![Vec::new(); subjects.len()])
    }

    /// The tests that depend on any of `subjects`, provided that there are many others, and that
    /// those pass without opening one.
    fn concerned(&mut self, _subjects: &BTreeSet<SubjectNo>) -> Option<Vec<TestName>> {
        None
    }

    /// The probes that follow belong to this part of the work.
    fn begin(&mut self, _phase: &'static str) {}

    /// A verdict didn't repeat: give up every shortcut that could be the cause.
    fn distrust(&mut self);

    /// What the suite has had to say since it was last asked.
    fn remarks(&mut self) -> Vec<String>;
}
