//! The tracer, which notes in one unmutated run which line of the client reads which part of which
//! response.
//!
//! `brief` tells it what to look for, `notes` reads what it saw, and `matching` finds those
//! responses among the recordings. The code that runs inside the tests is each language's agent.

mod brief;
mod files;
mod matching;
mod notes;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::Arc;

use anyhow::Result;

use crate::execute::TestBed;
use crate::language::Injected;
use crate::model::{Evidence, Lookup, MutantIndex, RunEvent, TargetNo, TestName, Verdicts};
use crate::mutation::{Mutant, Part};

/// The traced tests may fail this often by chance.
const TRIES: usize = 2;

const SAW_NO_READ: &str =
    "The tracer saw no client read a response, so uses are fields and not lines of the client.";

/// The lines on which tests compare something with a recording's own value.
type Echoes = BTreeSet<(TargetNo, Evidence)>;

#[derive(Default)]
pub(crate) struct Trace {
    lookups: BTreeMap<TargetNo, Vec<Lookup>>,
    /// The echoes, the user's files, and what the summary must say.
    other_events: Vec<RunEvent>,
}

impl Trace {
    /// Runs `tests`, or else all, under the tracer. The trace has no lookups if they fail, or if none is
    /// in Python or Node.
    pub(crate) fn take(
        bed: &TestBed,
        index: &MutantIndex,
        tests: Option<&[TestName]>,
    ) -> Result<Self> {
        if !index.scope.judges_uses()
            || !index.recordings().any(|target| index.scope.includes(target))
        {
            return Ok(Self::default());
        }
        let reads = bed.read_map(index.all_targets());
        let test_files = files::test_files(&reads);
        if !bed.may_run_interpreters() {
            return Ok(Self::with_code(BTreeMap::new(), BTreeSet::new(), test_files));
        }
        let folder = bed.scratch_folder().join("_httpmut_tracer");
        let tracer = Injected::write(&folder, |language| &language.tracer)?;
        let containers = matching::Containers::of(index, &reads);
        fs::write(folder.join("brief.json"), brief::text(containers.shapes(), &test_files)?)?;

        let notes_folder = folder.join("notes");
        let mut failed = Vec::new();
        for _ in 0..TRIES {
            fs::create_dir(&notes_folder)?;
            let results = bed.rerun_with(tests, &tracer)?;
            let notes = notes::read(&notes_folder)?;
            tracing::debug!(wall = ?results.wall, notes = notes.len(), passed = results.passed(), "the tests were traced");
            fs::remove_dir_all(&notes_folder)?;
            if results.passed() {
                let (mut lookups, echoes) =
                    matching::match_notes(index, &reads, &containers, notes);
                // An empty list says that the tracer was in the tests, and saw nothing read.
                if test_files.iter().any(|file| reads.tests().any(|test| test.starts_with(&**file)))
                {
                    index.recordings().for_each(|target| _ = lookups.entry(target).or_default());
                }
                return Ok(Self::with_code(lookups, echoes, test_files));
            }
            failed = results.failures().map(|test| test.name.clone()).take(1).collect();
        }
        let remark = format!(
            "The tests fail under the tracer ({}), so uses are fields and not lines of the client.",
            failed.join(", ")
        );
        let mut trace = Self::with_code(BTreeMap::new(), BTreeSet::new(), test_files);
        trace.other_events.push(RunEvent::Remark(remark));
        Ok(trace)
    }

    /// Reports show the user's code as it was during the run, so it is kept with the verdicts.
    fn with_code(
        lookups: BTreeMap<TargetNo, Vec<Lookup>>,
        echoes: Echoes,
        mut files: BTreeSet<Arc<str>>,
    ) -> Self {
        files.extend(lookups.values().flatten().map(|lookup| lookup.at.file.clone()));
        files.extend(echoes.iter().filter_map(|(_, echo)| match echo {
            Evidence::Echo { at, .. } => Some(at.file.clone()),
            _ => None,
        }));
        let code = files.into_iter().filter_map(|file| {
            let text = String::from_utf8_lossy(&fs::read(&*file).ok()?).into_owned();
            Some(RunEvent::Code { file, text })
        });
        let echoes = echoes.into_iter().map(|(target, echo)| RunEvent::Evidence(target, echo));
        Self { lookups, other_events: code.chain(echoes).collect() }
    }

    /// The names of the headers that the client reads, and that have mutants only for that reason.
    pub(crate) fn headers(&self, index: &MutantIndex) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for (target, lookups) in &self.lookups {
            let recording = index.recording(*target);
            let headers = lookups.iter().filter(|lookup| lookup.part == Part::Header);
            let places: BTreeSet<_> = headers.flat_map(|lookup| &lookup.places).collect();
            let is_wanted = |mutant: &&Mutant| {
                places.contains(&mutant.place) && recording.needs_reader(**mutant)
            };
            let wanted = recording.mutants().iter().filter(is_wanted);
            names.extend(wanted.map(|mutant| recording.key(mutant.place).into_owned()));
        }
        names
    }

    /// Adds the lookups in `verdicts`, unless the tracer saw nothing. The client must be the same.
    pub(crate) fn with_earlier(mut self, verdicts: &Verdicts) -> Self {
        if !self.lookups.is_empty() {
            for (target, lookup) in verdicts.lookups() {
                self.lookups.entry(target).or_default().push(lookup.clone());
            }
        }
        for lookups in self.lookups.values_mut() {
            lookups.sort_unstable();
            lookups.dedup();
        }
        self
    }

    /// The events that put the trace in place of the one in `verdicts`. There are none if the tracer
    /// saw nothing.
    pub(crate) fn replacing(mut self, verdicts: &Verdicts) -> Vec<RunEvent> {
        if self.lookups.is_empty() {
            return Vec::new();
        }
        verdicts.lookups().for_each(|(target, _)| _ = self.lookups.entry(target).or_default());
        self.into_events()
    }

    /// What a run records of the trace, if it already has these `verdicts`.
    pub(crate) fn events(mut self, verdicts: &Verdicts) -> Vec<RunEvent> {
        let is_lookups =
            |(_, evidence): &&(TargetNo, Evidence)| matches!(evidence, Evidence::Lookups(_));
        let saw_no_read = !self.lookups.is_empty() && self.lookups.values().all(Vec::is_empty);
        if saw_no_read && verdicts.lookups().next().is_none() {
            self.other_events.push(RunEvent::Remark(SAW_NO_READ.to_owned()));
        }
        let known: BTreeSet<_> =
            verdicts.evidence.iter().filter(is_lookups).map(|(target, _)| *target).collect();
        self.lookups.retain(|target, _| !known.contains(target));
        self.into_events()
    }

    fn into_events(self) -> Vec<RunEvent> {
        let event = |(target, lookups)| RunEvent::Evidence(target, Evidence::Lookups(lookups));
        self.other_events.into_iter().chain(self.lookups.into_iter().map(event)).collect()
    }
}
