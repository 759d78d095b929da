//! Which test opened which recording in the baseline.

use std::collections::{BTreeMap, BTreeSet};

use super::baseline::Baseline;
use super::serving::Watched;
use crate::mutation::Subject;
use crate::schedule::{SubjectNo, TestName};

#[derive(Default)]
pub(crate) struct Readership {
    /// Every test, with the recordings that it opens itself.
    pub opens: BTreeMap<TestName, BTreeSet<SubjectNo>>,
    /// The same, by recording.
    openers: BTreeMap<SubjectNo, BTreeSet<TestName>>,
    /// The recordings that are opened on behalf of all tests, as at import.
    pub shared: BTreeSet<SubjectNo>,
}

impl Readership {
    pub(crate) fn of(subjects: &[Subject], watched: &Watched, baseline: &Baseline) -> Self {
        let owners = watched.owners(subjects);
        let is_recording = |number: &&SubjectNo| subjects[number.index()].as_recording().is_some();
        let tests = &baseline.transcript.tests;
        let opens = tests.iter().map(|test| (test.name.clone(), BTreeSet::new())).collect();
        let mut readership = Self { opens, ..Self::default() };
        for opening in &baseline.transcript.opened {
            for subject in owners.get(&opening.file).into_iter().flatten().filter(is_recording) {
                let Some(test) = opening.by.map(|at| &tests[at].name) else {
                    readership.shared.insert(*subject);
                    continue;
                };
                readership.opens.entry(test.clone()).or_default().insert(*subject);
                readership.openers.entry(*subject).or_default().insert(test.clone());
            }
        }
        readership
    }

    /// The tests that open a recording themselves.
    pub(crate) fn openers(&self, subject: SubjectNo) -> impl Iterator<Item = &TestName> {
        self.openers.get(&subject).into_iter().flatten()
    }

    /// The recordings from which a test's responses may come.
    pub(crate) fn sources(&self, test: &TestName) -> Vec<SubjectNo> {
        self.opens.get(test).map_or(Vec::new(), |own| own.union(&self.shared).copied().collect())
    }
}
