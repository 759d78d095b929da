//! A line of the journal. Mutants are named by id, and recordings by their place in the manifest.

use serde::{Deserialize, Serialize};

use crate::mutation::MutantId;
use crate::schedule::{Census, Entry, Evidence, Kill, MutantNo, SubjectNo, TestName};

pub(super) const FILE: &str = "journal.jsonl";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Line {
    Survived { ids: Vec<MutantId>, pooled: bool },
    Killed { id: MutantId, by: Kill },
    Unviable { id: MutantId },
    NeverRun { ids: Vec<MutantId> },
    Readers { recording: usize, tests: Vec<TestName> },
    Missed { id: MutantId, by: Vec<TestName> },
    Error { ids: Vec<MutantId>, why: String },
    Unreached { recording: usize, exchange: Option<u32> },
    Evidence { recording: usize, shows: Evidence },
    Remark(String),
    Probes(u64),
    Audit { sampled: u64, missed: u64 },
    Finished,
}

impl Line {
    pub(super) fn of(census: &Census, entry: &Entry) -> Self {
        let ids = |mutants: &[MutantNo]| mutants.iter().map(|mutant| census.id(*mutant)).collect();
        match entry {
            Entry::Survived { mutants, pooled } => {
                Self::Survived { ids: ids(mutants), pooled: *pooled }
            }
            Entry::Killed { mutant, kill } => {
                Self::Killed { id: census.id(*mutant), by: kill.clone() }
            }
            Entry::NeverRun { mutants } => Self::NeverRun { ids: ids(mutants) },
            Entry::Unviable { mutant } => Self::Unviable { id: census.id(*mutant) },
            Entry::Readers { subject, tests } => {
                Self::Readers { recording: subject.index(), tests: tests.clone() }
            }
            Entry::Missed { mutant, tests } => {
                Self::Missed { id: census.id(*mutant), by: tests.clone() }
            }
            Entry::Error { mutants, why } => Self::Error { ids: ids(mutants), why: why.clone() },
            Entry::Unreached { subject, exchange } => {
                Self::Unreached { recording: subject.index(), exchange: *exchange }
            }
            Entry::Evidence(subject, shows) => {
                Self::Evidence { recording: subject.index(), shows: shows.clone() }
            }
            Entry::Remark(text) => Self::Remark(text.clone()),
            Entry::Probes(count) => Self::Probes(*count),
            Entry::Audit { sampled, missed } => Self::Audit { sampled: *sampled, missed: *missed },
            Entry::Finished => Self::Finished,
        }
    }

    /// None if the line names a mutant or a recording that the run doesn't have.
    pub(super) fn entry(
        self,
        subject: impl Fn(usize) -> Option<SubjectNo>,
        number: impl Fn(MutantId) -> Option<MutantNo>,
    ) -> Option<Entry> {
        let numbers = |ids: Vec<MutantId>| ids.into_iter().map(&number).collect::<Option<Vec<_>>>();
        Some(match self {
            Self::Survived { ids, pooled } => Entry::Survived { mutants: numbers(ids)?, pooled },
            Self::Killed { id, by } => Entry::Killed { mutant: number(id)?, kill: by },
            Self::Error { ids, why } => Entry::Error { mutants: numbers(ids)?, why },
            Self::Unreached { recording, exchange } => {
                Entry::Unreached { subject: subject(recording)?, exchange }
            }
            Self::NeverRun { ids } => Entry::NeverRun { mutants: numbers(ids)? },
            Self::Unviable { id } => Entry::Unviable { mutant: number(id)? },
            Self::Readers { recording, tests } => {
                Entry::Readers { subject: subject(recording)?, tests }
            }
            Self::Missed { id, by } => Entry::Missed { mutant: number(id)?, tests: by },
            Self::Evidence { recording, shows } => Entry::Evidence(subject(recording)?, shows),
            Self::Remark(text) => Entry::Remark(text),
            Self::Probes(count) => Entry::Probes(count),
            Self::Audit { sampled, missed } => Entry::Audit { sampled, missed },
            Self::Finished => Entry::Finished,
        })
    }
}
