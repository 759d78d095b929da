//! The things that a run can learn. Each is applied to the verdicts, and is one line of the journal.

use std::sync::Arc;
use std::time::Duration;

use super::api::Untested;
use super::evidence::Evidence;
use super::index::{MutantIndex, MutantNo, TargetNo};
use super::trust::Trust;
use super::verdict::{Kill, TestName};

/// One thing learnt. A later event about a mutant replaces an earlier one.
#[derive(Clone, Debug)]
pub(crate) enum RunEvent {
    /// The tests passed with these mutants, which are in order, applied together.
    Survived { mutants: Vec<MutantNo>, pooled: bool },
    /// A test, or the whole command, failed with the mutant.
    Killed { mutant: MutantNo, kill: Kill },
    /// The target's tests may have kept old responses, so none of their passes with its mutants counts.
    MissesForgotten { target: TargetNo },
    /// The mutant's kill is withdrawn: its tests were not seen to pass after it, or can fail without it.
    Reopened { mutant: MutantNo },
    /// The tests cannot be built with the mutant.
    Unviable { mutant: MutantNo },
    /// No test runs the code that these source mutants change.
    NeverRun { mutants: Vec<MutantNo> },
    /// For the kill matrix: the tests that read a target, and so miss all its survivors.
    Readers { target: TargetNo, tests: Vec<TestName> },
    /// For the kill matrix: the tests that read a killed mutant, and passed.
    Missed { mutant: MutantNo, tests: Vec<TestName> },
    /// These tests passed with these mutants of one recording applied together. Others may not.
    Passed { mutants: Vec<MutantNo>, tests: Vec<TestName> },
    /// The text of one of the user's files that the tracer saw, or that holds a test.
    Code { file: Arc<str>, text: String },
    /// The probe of these mutants gave no evidence either way.
    Error { mutants: Vec<MutantNo>, why: String },
    /// No test opens the target or, if an exchange is named, plays that exchange.
    Unreached { target: TargetNo, exchange: Option<u32> },
    /// The tests now open the target or, if an exchange is named, play that exchange. Or it has gone.
    NoLongerUnused { target: TargetNo, exchange: Option<u32> },
    /// Something that the run has learnt about the target.
    Evidence(TargetNo, Evidence),
    /// The evidence no longer holds.
    Retracted(TargetNo, Evidence),
    /// The tests get this many responses that could not be captured, or not be changed.
    LeftOut(usize),
    /// What the API's specification has, and no test meets.
    Untested(Vec<Untested>),
    /// Every test that the command runs.
    Tests(Vec<TestName>),
    /// The events that follow are from a recheck, which has tried only some mutants on other tests.
    Rechecked,
    /// From now on the target's kills, earlier ones included, need at least this evidence.
    Required { target: TargetNo, trust: Trust },
    /// The target's own probes took this much more time. Shards are weighed by it.
    Spent { target: TargetNo, time: Duration },
    /// Something that the reader of the summary should know.
    Remark(String),
    /// This many more probes were run.
    Probes(u64),
    /// `sampled` pooled survivors were run again singly, and `missed` of them were killed after all.
    Audit { sampled: u64, missed: u64 },
    /// Every mutant has its verdict, and the survivors are confirmed.
    Finished,
}

impl RunEvent {
    /// The (first) target that the event is about, unless it is about the whole run.
    pub(crate) fn target(&self, index: &MutantIndex) -> Option<TargetNo> {
        match self {
            Self::Survived { mutants, .. }
            | Self::Error { mutants, .. }
            | Self::Passed { mutants, .. }
            | Self::NeverRun { mutants } => mutants.first().map(|mutant| index.target_of(*mutant)),
            Self::Killed { mutant, .. }
            | Self::Reopened { mutant }
            | Self::Unviable { mutant }
            | Self::Missed { mutant, .. } => Some(index.target_of(*mutant)),
            Self::Unreached { target, .. }
            | Self::MissesForgotten { target }
            | Self::Readers { target, .. }
            | Self::Required { target, .. }
            | Self::Spent { target, .. }
            | Self::NoLongerUnused { target, .. }
            | Self::Retracted(target, _)
            | Self::Evidence(target, _) => Some(*target),
            Self::Code { .. }
            | Self::LeftOut(_)
            | Self::Untested(_)
            | Self::Tests(_)
            | Self::Rechecked
            | Self::Remark(_)
            | Self::Probes(_)
            | Self::Audit { .. }
            | Self::Finished => None,
        }
    }
}
