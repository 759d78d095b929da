//! What the user has changed since a run, as far as a recheck needs to know.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::model::{RunEvent, TargetNo, TestName, Verdicts, test_file};
use crate::run::revisit::Revisit;
use crate::trace::Trace;

pub(super) struct Edits<'a> {
    revisit: &'a Revisit<'a>,
    earlier_readers: FxHashMap<TargetNo, &'a [TestName]>,
    new_tests: BTreeSet<TestName>,
    /// The tests that are new, and those whose file has changed or is not known.
    pub changed_tests: BTreeSet<TestName>,
    /// The events that update the text of the test files.
    pub of_tests: Vec<RunEvent>,
    pub has_changed_client: bool,
    /// Whether every test of the run that still exists is run now.
    pub runs_every_test: bool,
}

impl<'a> Edits<'a> {
    pub(super) fn since(
        verdicts: &'a Verdicts,
        revisit: &'a Revisit<'a>,
        is_same_command: bool,
    ) -> Self {
        let (reads, earlier_readers) = (&revisit.reads, verdicts.readers());
        let of_bugs = verdicts.bugs().map(|(_, bug)| &bug.at.file);
        let of_client: BTreeSet<_> =
            verdicts.lookups().map(|(_, lookup)| &lookup.at.file).chain(of_bugs).collect();
        // A response of an API has the number that its request's line had in the run, which fits only the old text.
        let asking = verdicts.of_api().iter().filter_map(|&(target, exchange)| {
            let asker = verdicts.index.recording(target).exchanges()[exchange as usize].asker()?;
            Some(asker.line.as_ref()?.0.as_str())
        });
        let asking = BTreeSet::from_iter(asking);
        let (mut of_tests, mut unchanged) = (Vec::new(), BTreeSet::new());
        for (file, before) in &verdicts.code {
            let text = String::from_utf8_lossy(&fs::read(&**file).unwrap_or_default()).into_owned();
            if text == *before {
                unchanged.insert(&**file);
            } else if !of_client.contains(file) && !asking.contains(&**file) {
                of_tests.push(RunEvent::Code { file: file.clone(), text });
            }
        }
        let earlier_tests: BTreeSet<_> =
            earlier_readers.values().copied().flatten().chain(&verdicts.tests).collect();
        let is_new = |test: &&TestName| !earlier_tests.contains(test);
        let has_changed = |test: &&TestName| {
            is_new(test) || !test_file(test).is_some_and(|file| unchanged.contains(file))
        };
        Self {
            revisit,
            new_tests: reads.tests().filter(is_new).cloned().collect(),
            changed_tests: reads.tests().filter(has_changed).cloned().collect(),
            of_tests,
            has_changed_client: of_client.iter().any(|file| !unchanged.contains(&***file)),
            runs_every_test: is_same_command
                || earlier_tests.iter().all(|test| reads.has_test(test)),
            earlier_readers,
        }
    }

    /// The tests that may depend on `target` now.
    pub(super) fn readers(&self, target: TargetNo) -> Vec<TestName> {
        let reads = &self.revisit.reads;
        let mut tests: BTreeSet<_> = reads.openers(target).collect();
        if reads.opened_for_all.contains(&target) {
            let earlier = self.earlier_readers.get(&target).copied().unwrap_or_default();
            tests.extend(
                earlier.iter().filter(|test| reads.has_test(test)).chain(&self.changed_tests),
            );
        }
        tests.into_iter().cloned().collect()
    }

    pub(super) fn new_readers(&self, target: TargetNo) -> Vec<TestName> {
        self.readers(target).into_iter().filter(|test| self.new_tests.contains(test)).collect()
    }

    /// The recordings that are as they were, with their readers. Those of changed tests come first.
    pub(super) fn recordings(&self) -> Vec<(TargetNo, Vec<TestName>)> {
        let index = self.revisit.index;
        let current = index.recordings().filter(|target| self.revisit.is_current(*target));
        let mut recordings: Vec<_> = current.map(|target| (target, self.readers(target))).collect();
        recordings.retain(|(_, tests)| !tests.is_empty());
        recordings.sort_by_key(|(target, tests)| {
            (
                !tests.iter().any(|test| self.changed_tests.contains(test)),
                index.target(*target).places().len(),
            )
        });
        recordings
    }

    /// The events that add what the changed tests read now, unless all tests were traced anew.
    pub(super) fn trace_changed_tests(&self, verdicts: &Verdicts) -> Result<Vec<RunEvent>> {
        let has_only_api = !verdicts.of_api().is_empty() && verdicts.lookups().next().is_none();
        if self.has_changed_client || self.changed_tests.is_empty() || has_only_api {
            return Ok(Vec::new());
        }
        let Revisit { bed, index, .. } = self.revisit;
        let in_order = bed.baseline.results.tests.iter().map(|test| test.name.clone());
        let tests: Vec<_> = in_order.filter(|test| self.changed_tests.contains(test)).collect();
        Ok(Trace::take(bed, index, Some(&tests))?.with_earlier(verdicts).replacing(verdicts))
    }
}
