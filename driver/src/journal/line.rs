//! A line of the journal. Mutants are named by id, and recordings by their place in the manifest.

use serde::{Deserialize, Serialize};

use crate::mutation::MutantId;
use crate::schedule::{Census, Entry, Kill, MutantNo, SubjectNo};

pub(super) const FILE: &str = "journal.jsonl";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Line {
    Survived { ids: Vec<MutantId>, pooled: bool },
    Killed { id: MutantId, by: Kill },
    Error { ids: Vec<MutantId>, why: String },
    Unreached { recording: usize, exchange: Option<u32> },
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
            Entry::Error { mutants, why } => Self::Error { ids: ids(mutants), why: why.clone() },
            Entry::Unreached { subject, exchange } => {
                Self::Unreached { recording: subject.index(), exchange: *exchange }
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
        census: &Census,
        number: impl Fn(MutantId) -> Option<MutantNo>,
    ) -> Option<Entry> {
        let numbers = |ids: Vec<MutantId>| ids.into_iter().map(&number).collect::<Option<Vec<_>>>();
        Some(match self {
            Self::Survived { ids, pooled } => Entry::Survived { mutants: numbers(ids)?, pooled },
            Self::Killed { id, by } => Entry::Killed { mutant: number(id)?, kill: by },
            Self::Error { ids, why } => Entry::Error { mutants: numbers(ids)?, why },
            Self::Unreached { recording, exchange } => {
                let subject =
                    (recording < census.subjects().len()).then(|| SubjectNo::new(recording))?;
                Entry::Unreached { subject, exchange }
            }
            Self::Remark(text) => Entry::Remark(text),
            Self::Probes(count) => Entry::Probes(count),
            Self::Audit { sampled, missed } => Entry::Audit { sampled, missed },
            Self::Finished => Entry::Finished,
        })
    }
}
