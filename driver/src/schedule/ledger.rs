//! The verdicts so far.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::census::{Census, FaultNo, MutantNo, SubjectNo};
use super::evidence::Evidence;
use super::probe::{Reason, TestName};

/// What is known of one mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Killed,
    Timeout,
    Survived,
    Covered,
    Unreached,
    Unviable,
    Pending,
    Error,
}

impl Status {
    pub(crate) const ALL: [Self; 8] = [
        Self::Killed,
        Self::Timeout,
        Self::Survived,
        Self::Covered,
        Self::Unreached,
        Self::Unviable,
        Self::Pending,
        Self::Error,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Killed => "killed",
            Self::Timeout => "timeout",
            Self::Survived => "survived",
            Self::Covered => "covered",
            Self::Unreached => "unreached",
            Self::Unviable => "unviable",
            Self::Pending => "pending",
            Self::Error => "error",
        }
    }
}

/// How a mutant was caught.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Kill {
    pub tests: Vec<TestName>,
    pub reason: Reason,
}

/// One step of knowledge. A later entry about a mutant replaces an earlier one.
#[derive(Clone, Debug)]
pub(crate) enum Entry {
    /// The tests passed with these mutants, which are in order, applied together.
    Survived {
        mutants: Vec<MutantNo>,
        pooled: bool,
    },
    Killed {
        mutant: MutantNo,
        kill: Kill,
    },
    /// The tests can't be built with it.
    Unviable {
        mutant: MutantNo,
    },
    /// No test runs the code that these source mutants change.
    NeverRun {
        mutants: Vec<MutantNo>,
    },
    /// For the kill matrix: the tests that read a recording, and so miss all its survivors.
    Readers {
        subject: SubjectNo,
        tests: Vec<TestName>,
    },
    /// For the kill matrix: the tests that read a killed mutant, and passed.
    Missed {
        mutant: MutantNo,
        tests: Vec<TestName>,
    },
    /// The probe gave no evidence either way.
    Error {
        mutants: Vec<MutantNo>,
        why: String,
    },
    /// No test opens the recording or, if one is named, plays that exchange.
    Unreached {
        subject: SubjectNo,
        exchange: Option<u32>,
    },
    Evidence(SubjectNo, Evidence),
    /// Something that the reader of the summary should know.
    Remark(String),
    /// So many more probes were run.
    Probes(u64),
    /// Pooled survivors were re-run singly, and so many of them were killed after all.
    Audit {
        sampled: u64,
        missed: u64,
    },
    /// Every mutant has its verdict, and the survivors are confirmed.
    Finished,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Open,
    Pooled,
    Alone,
    Killed,
    Unreached,
    Unviable,
    Error,
}

pub(crate) struct Ledger<'a> {
    pub census: &'a Census,
    marks: Vec<Mark>,
    kills: BTreeMap<MutantNo, Kill>,
    readers: BTreeMap<SubjectNo, Vec<TestName>>,
    missed: BTreeMap<MutantNo, Vec<TestName>>,
    errors: BTreeMap<MutantNo, usize>,
    error_texts: Vec<String>,
    kills_of_fault: Vec<u32>,
    covers: bool,
    pub unreached: BTreeSet<(SubjectNo, Option<u32>)>,
    pub evidence: BTreeSet<(SubjectNo, Evidence)>,
    pub remarks: Vec<String>,
    pub probes: u64,
    pub audited: u64,
    pub audit_misses: u64,
    pub finished: bool,
}

impl<'a> Ledger<'a> {
    pub(crate) fn new(census: &'a Census) -> Self {
        Self {
            census,
            marks: vec![Mark::Open; census.mutants().len()],
            kills: BTreeMap::new(),
            readers: BTreeMap::new(),
            missed: BTreeMap::new(),
            errors: BTreeMap::new(),
            error_texts: Vec::new(),
            kills_of_fault: vec![0; census.faults().len()],
            covers: census.covers(),
            unreached: BTreeSet::new(),
            evidence: BTreeSet::new(),
            remarks: Vec::new(),
            probes: 0,
            audited: 0,
            audit_misses: 0,
            finished: false,
        }
    }

    pub(crate) fn apply(&mut self, entry: &Entry) {
        match entry {
            Entry::Survived { mutants, pooled } => {
                let mark = if *pooled { Mark::Pooled } else { Mark::Alone };
                mutants.iter().for_each(|mutant| self.mark(*mutant, mark));
            }
            Entry::Killed { mutant, kill } => {
                self.mark(*mutant, Mark::Killed);
                self.kills.insert(*mutant, kill.clone());
                self.kills_of_fault[self.census.fault_of(*mutant).index()] += 1;
            }
            Entry::NeverRun { mutants } => {
                mutants.iter().for_each(|mutant| self.mark(*mutant, Mark::Unreached));
            }
            Entry::Unviable { mutant } => self.mark(*mutant, Mark::Unviable),
            Entry::Readers { subject, tests } => drop(self.readers.insert(*subject, tests.clone())),
            Entry::Missed { mutant, tests } => drop(self.missed.insert(*mutant, tests.clone())),
            Entry::Error { mutants, why } => {
                for mutant in mutants {
                    self.mark(*mutant, Mark::Error);
                    self.errors.insert(*mutant, self.error_texts.len());
                }
                self.error_texts.push(why.clone());
            }
            Entry::Unreached { subject, exchange } => {
                self.unreached.insert((*subject, *exchange));
                for mutant in self.census.mutants_of(*subject) {
                    if exchange.is_none_or(|it| it == self.census.place(mutant).exchange) {
                        self.mark(mutant, Mark::Unreached);
                    }
                }
            }
            Entry::Evidence(subject, it) => drop(self.evidence.insert((*subject, it.clone()))),
            Entry::Remark(text) if self.remarks.contains(text) => {}
            Entry::Remark(text) => self.remarks.push(text.clone()),
            Entry::Finished => self.finished = true,
            Entry::Probes(count) => self.probes += count,
            Entry::Audit { sampled, missed } => {
                self.audited += sampled;
                self.audit_misses += missed;
            }
        }
    }

    fn mark(&mut self, mutant: MutantNo, mark: Mark) {
        match std::mem::replace(&mut self.marks[mutant.index()], mark) {
            Mark::Killed => {
                self.kills.remove(&mutant);
                self.missed.remove(&mutant);
                self.kills_of_fault[self.census.fault_of(mutant).index()] -= 1;
            }
            Mark::Error => drop(self.errors.remove(&mutant)),
            _ => {}
        }
    }

    pub(crate) fn status(&self, mutant: MutantNo) -> Status {
        let covered = || self.covers && self.is_caught(self.census.fault_of(mutant));
        match self.marks[mutant.index()] {
            // Once its fault is caught, a pooled survivor is no longer worth confirming.
            Mark::Open | Mark::Pooled if covered() => Status::Covered,
            Mark::Open => Status::Pending,
            Mark::Pooled | Mark::Alone => Status::Survived,
            Mark::Killed if self.kills[&mutant].reason == Reason::Timeout => Status::Timeout,
            Mark::Killed => Status::Killed,
            Mark::Unreached => Status::Unreached,
            Mark::Unviable => Status::Unviable,
            Mark::Error => Status::Error,
        }
    }

    pub(crate) fn is_pending(&self, mutant: MutantNo) -> bool {
        self.marks[mutant.index()] == Mark::Open && self.status(mutant) == Status::Pending
    }

    /// Whether `mutant` survived, and only ever among others.
    pub(crate) fn is_pooled(&self, mutant: MutantNo) -> bool {
        self.marks[mutant.index()] == Mark::Pooled && self.status(mutant) == Status::Survived
    }

    pub(crate) fn is_caught(&self, fault: FaultNo) -> bool {
        self.kills_of_fault[fault.index()] > 0
    }

    pub(crate) fn kills(&self) -> &BTreeMap<MutantNo, Kill> {
        &self.kills
    }

    /// The tests that read `mutant` and passed, if the kill matrix has them.
    pub(crate) fn missed_by(&self, mutant: MutantNo) -> Option<&[TestName]> {
        let tests = match self.status(mutant) {
            Status::Survived => self.readers.get(&self.census.subject_of(mutant)),
            _ => self.missed.get(&mutant),
        };
        tests.map(Vec::as_slice)
    }

    /// Why `mutant` has the status `error`.
    pub(crate) fn error(&self, mutant: MutantNo) -> Option<&str> {
        self.errors.get(&mutant).map(|text| self.error_texts[*text].as_str())
    }

    pub(crate) fn with_status(
        &self,
        subject: SubjectNo,
        status: Status,
    ) -> impl Iterator<Item = MutantNo> {
        self.census.mutants_of(subject).filter(move |mutant| self.status(*mutant) == status)
    }
}
