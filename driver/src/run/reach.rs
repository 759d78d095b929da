//! Divides the targets of a run into those that the baseline opened, and the others.

use anyhow::Result;

use super::sources;
use crate::execute::{TestBed, TestCommand};
use crate::exit::Exit;
use crate::model::{MutantIndex, RunEvent, TargetNo};

/// Both lists have only the targets that the run judges.
pub(super) struct Reach {
    pub read: Vec<TargetNo>,
    pub unread: Vec<TargetNo>,
}

impl Reach {
    /// It is an error if the baseline opened no target at all.
    pub(super) fn of(index: &MutantIndex, bed: &TestBed, command: &TestCommand) -> Result<Self> {
        let reads = bed.read_map(index.all_targets());
        let (mut read, mut unread): (Vec<_>, Vec<_>) =
            index.targets().partition(|target| reads.is_opened(*target));
        if read.is_empty() && index.recordings().next().is_none() {
            return Err(sources::none_opened(index, &unread));
        }
        if read.is_empty() && index.all_targets().iter().any(|file| file.as_captured().is_some()) {
            return Err(Exit::Baseline.because(
                "the tests pass, but made none of the captured requests again. Their requests or \
                 their names differ too much from run to run.",
            ));
        }
        if read.is_empty() {
            let described = format!("the {} recordings", unread.len());
            return Err(bed.baseline.read_nothing(command, &described));
        }
        read.retain(|target| index.scope.includes(*target));
        unread.retain(|target| index.scope.includes(*target));
        Ok(Self { read, unread })
    }

    /// How many mutants the tests can meet.
    pub(super) fn mutants(&self, index: &MutantIndex) -> usize {
        let mutants = self.read.iter().flat_map(|target| index.mutants_of(*target));
        mutants.filter(|mutant| index.rules.is_listed(index.mutant(*mutant).operator)).count()
    }

    /// What a run records of the unread targets.
    pub(super) fn events(&self, index: &MutantIndex) -> Vec<RunEvent> {
        let unreached = |target: &TargetNo| RunEvent::Unreached { target: *target, exchange: None };
        let remark = sources::unopened(index, &self.unread);
        remark.into_iter().chain(self.unread.iter().map(unreached)).collect()
    }
}
