//! A line of the journal. Mutants are named by id, and recordings by their place in the manifest.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{
    Evidence, Kill, MutantIndex, MutantNo, RunEvent, TargetNo, TestName, Trust, Untested,
};
use crate::mutation::MutantId;
use crate::secrets;

pub(super) const FILE: &str = "journal.jsonl";
/// The keys under which a line has names of tests, messages, code or keys of a response.
const KEYS_OF_TEXT: [&str; 14] = [
    "what",
    "headers",
    "body",
    "tests",
    "test",
    "by",
    "readers",
    "remark",
    "why",
    "text",
    "key",
    "nearest",
    "exception",
    "message",
];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Line {
    Survived { ids: Vec<MutantId>, pooled: bool },
    Killed { id: MutantId, by: Kill },
    Reopened { id: MutantId },
    MissesForgotten { recording: usize },
    Unviable { id: MutantId },
    NeverRun { ids: Vec<MutantId> },
    Readers { recording: usize, tests: Vec<TestName> },
    Missed { id: MutantId, by: Vec<TestName> },
    Passed { ids: Vec<MutantId>, tests: Vec<TestName> },
    Code { file: Arc<str>, text: String },
    Error { ids: Vec<MutantId>, why: String },
    Unreached { recording: usize, exchange: Option<u32> },
    Evidence { recording: usize, shows: Evidence },
    NoLongerUnused { recording: usize, exchange: Option<u32> },
    Retracted { recording: usize, showed: Evidence },
    LeftOut(usize),
    Untested(Vec<Untested>),
    Tests(Vec<TestName>),
    Rechecked,
    Required { recording: usize, trust: Trust },
    Spent { recording: usize, milliseconds: u64 },
    Remark(String),
    Probes(u64),
    Audit { sampled: u64, missed: u64 },
    Finished,
}

impl Line {
    /// The line with its line feed, and with placeholders for the known secrets.
    pub(super) fn encode(&self) -> serde_json::Result<Vec<u8>> {
        let mut bytes = serde_json::to_vec(self)?;
        if !secrets::find(&bytes).is_empty() {
            let mut json = serde_json::to_value(self)?;
            secrets::conceal_json(&mut json, &|key| KEYS_OF_TEXT.contains(&key));
            bytes = serde_json::to_vec(&json)?;
        }
        bytes.push(b'\n');
        Ok(bytes)
    }

    pub(super) fn decode(bytes: &[u8]) -> serde_json::Result<Self> {
        if memchr::memmem::find(bytes, secrets::MASK.as_bytes()).is_none() {
            return serde_json::from_slice(bytes);
        }
        let mut json = serde_json::from_slice(bytes)?;
        secrets::restore_json(&mut json);
        serde_json::from_value(json)
    }

    pub(super) fn of(index: &MutantIndex, event: &RunEvent) -> Self {
        let ids = |mutants: &[MutantNo]| mutants.iter().map(|mutant| index.id(*mutant)).collect();
        match event {
            RunEvent::Survived { mutants, pooled } => {
                Self::Survived { ids: ids(mutants), pooled: *pooled }
            }
            RunEvent::Killed { mutant, kill } => {
                Self::Killed { id: index.id(*mutant), by: kill.clone() }
            }
            RunEvent::NeverRun { mutants } => Self::NeverRun { ids: ids(mutants) },
            RunEvent::Unviable { mutant } => Self::Unviable { id: index.id(*mutant) },
            RunEvent::Readers { target, tests } => {
                Self::Readers { recording: target.index(), tests: tests.clone() }
            }
            RunEvent::Missed { mutant, tests } => {
                Self::Missed { id: index.id(*mutant), by: tests.clone() }
            }
            RunEvent::Passed { mutants, tests } => {
                Self::Passed { ids: ids(mutants), tests: tests.clone() }
            }
            RunEvent::Code { file, text } => Self::Code { file: file.clone(), text: text.clone() },
            RunEvent::Error { mutants, why } => Self::Error { ids: ids(mutants), why: why.clone() },
            RunEvent::Unreached { target, exchange } => {
                Self::Unreached { recording: target.index(), exchange: *exchange }
            }
            RunEvent::Evidence(target, shows) => {
                Self::Evidence { recording: target.index(), shows: shows.clone() }
            }
            RunEvent::NoLongerUnused { target, exchange } => {
                Self::NoLongerUnused { recording: target.index(), exchange: *exchange }
            }
            RunEvent::Retracted(target, showed) => {
                Self::Retracted { recording: target.index(), showed: showed.clone() }
            }
            RunEvent::LeftOut(count) => Self::LeftOut(*count),
            RunEvent::Untested(all) => Self::Untested(all.clone()),
            RunEvent::Tests(tests) => Self::Tests(tests.clone()),
            RunEvent::MissesForgotten { target } => {
                Self::MissesForgotten { recording: target.index() }
            }
            RunEvent::Rechecked => Self::Rechecked,
            RunEvent::Reopened { mutant } => Self::Reopened { id: index.id(*mutant) },
            RunEvent::Required { target, trust } => {
                Self::Required { recording: target.index(), trust: *trust }
            }
            RunEvent::Spent { target, time } => {
                Self::Spent { recording: target.index(), milliseconds: time.as_millis() as u64 }
            }
            RunEvent::Remark(text) => Self::Remark(text.clone()),
            RunEvent::Probes(count) => Self::Probes(*count),
            RunEvent::Audit { sampled, missed } => {
                Self::Audit { sampled: *sampled, missed: *missed }
            }
            RunEvent::Finished => Self::Finished,
        }
    }

    /// None if the line names a mutant or a recording that the run doesn't have.
    pub(super) fn event(
        self,
        target: impl Fn(usize) -> Option<TargetNo>,
        number: impl Fn(MutantId) -> Option<MutantNo>,
    ) -> Option<RunEvent> {
        let numbers = |ids: Vec<MutantId>| ids.into_iter().map(&number).collect::<Option<Vec<_>>>();
        Some(match self {
            Self::Survived { ids, pooled } => RunEvent::Survived { mutants: numbers(ids)?, pooled },
            Self::Killed { id, by } => RunEvent::Killed { mutant: number(id)?, kill: by },
            Self::Passed { ids, tests } => RunEvent::Passed { mutants: numbers(ids)?, tests },
            Self::Code { file, text } => RunEvent::Code { file, text },
            Self::Error { ids, why } => RunEvent::Error { mutants: numbers(ids)?, why },
            Self::Unreached { recording, exchange } => {
                RunEvent::Unreached { target: target(recording)?, exchange }
            }
            Self::NeverRun { ids } => RunEvent::NeverRun { mutants: numbers(ids)? },
            Self::Unviable { id } => RunEvent::Unviable { mutant: number(id)? },
            Self::Readers { recording, tests } => {
                RunEvent::Readers { target: target(recording)?, tests }
            }
            Self::Missed { id, by } => RunEvent::Missed { mutant: number(id)?, tests: by },
            Self::Evidence { recording, shows } => RunEvent::Evidence(target(recording)?, shows),
            Self::NoLongerUnused { recording, exchange } => {
                RunEvent::NoLongerUnused { target: target(recording)?, exchange }
            }
            Self::Retracted { recording, showed } => {
                RunEvent::Retracted(target(recording)?, showed)
            }
            Self::LeftOut(count) => RunEvent::LeftOut(count),
            Self::Untested(all) => RunEvent::Untested(all),
            Self::Tests(tests) => RunEvent::Tests(tests),
            Self::MissesForgotten { recording } => {
                RunEvent::MissesForgotten { target: target(recording)? }
            }
            Self::Rechecked => RunEvent::Rechecked,
            Self::Reopened { id } => RunEvent::Reopened { mutant: number(id)? },
            Self::Required { recording, trust } => {
                RunEvent::Required { target: target(recording)?, trust }
            }
            Self::Spent { recording, milliseconds } => RunEvent::Spent {
                target: target(recording)?,
                time: Duration::from_millis(milliseconds),
            },
            Self::Remark(text) => RunEvent::Remark(text),
            Self::Probes(count) => RunEvent::Probes(count),
            Self::Audit { sampled, missed } => RunEvent::Audit { sampled, missed },
            Self::Finished => RunEvent::Finished,
        })
    }
}
