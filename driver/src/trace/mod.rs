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
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::execute::{TestBed, TestCommand};
use crate::language::{Injected, TEST_PATH};
use crate::model::{
    Evidence, Lookup, MutantIndex, ReadMap, RunEvent, TargetNo, TestName, Verdicts,
};
use crate::mutation::{Mutant, Part};
use crate::recording::normalised;
use matching::Containers;
use notes::Note;

const FOLDER: &str = "_httpmut_tracer";
const NOTES: &str = "notes";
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

/// Writes the tracer into the `scratch` folder, for tests of which nothing is known yet.
pub(crate) fn install_unbriefed(scratch: &Path) -> Result<Injected> {
    install(scratch, &brief::text(None, &BTreeSet::new())?)
}

/// Writes the tracer and its `brief`, and removes any earlier notes.
fn install(scratch: &Path, brief: &str) -> Result<Injected> {
    let folder = scratch.join(FOLDER);
    let tracer = Injected::write(&folder, |language| &language.tracer)?;
    fs::write(folder.join("brief.json"), brief)?;
    let _ = fs::remove_dir_all(folder.join(NOTES));
    fs::create_dir(folder.join(NOTES))?;
    Ok(tracer)
}

fn read_notes(bed: &TestBed) -> Result<Vec<Note>> {
    notes::read(&bed.scratch_folder().join(FOLDER).join(NOTES))
}

/// What it takes to brief the tracer, and to find its notes in the recordings.
struct Subject<'a> {
    index: &'a MutantIndex,
    reads: ReadMap,
    test_files: BTreeSet<Arc<str>>,
    containers: Containers,
}

impl<'a> Subject<'a> {
    /// None if the run has no uses to judge.
    fn of(bed: &TestBed, index: &'a MutantIndex) -> Option<Self> {
        let has_recording = index.recordings().any(|target| index.scope.includes(target));
        (index.scope.judges_uses() && has_recording).then(|| {
            let reads = bed.read_map(index.all_targets());
            let (test_files, containers) =
                (files::test_files(&reads), Containers::of(index, &reads));
            Self { index, reads, test_files, containers }
        })
    }

    /// Whether a tracer without a brief has guessed right: it has declined no response, and has known
    /// each file of tests by its name, or as the `script` that the command starts.
    fn was_guessed(&self, notes: &[Note], script: Option<&Path>) -> bool {
        let shapes = self.containers.shapes().iter().map(|keys| keys.iter().cloned().collect());
        let shapes: BTreeSet<BTreeSet<String>> = shapes.collect();
        let is_missed =
            |note: &Note| matches!(note, Note::Declined { keys } if shapes.contains(keys));
        let is_known = |file: &Arc<str>| {
            TEST_PATH.is_match(file)
                || script.is_some_and(|it| normalised(it) == Path::new(&**file))
        };
        !notes.iter().any(is_missed) && self.test_files.iter().all(is_known)
    }

    fn into_trace(self, notes: Vec<Note>) -> Trace {
        let Self { index, reads, test_files, containers } = self;
        let (mut lookups, echoes) = matching::match_notes(index, &reads, &containers, notes);
        // An empty list says that the tracer was in the tests, and saw nothing read.
        if test_files.iter().any(|file| reads.tests().any(|test| test.starts_with(&**file))) {
            index.recordings().for_each(|target| _ = lookups.entry(target).or_default());
        }
        Trace::with_code(lookups, echoes, test_files)
    }

    /// Runs `tests`, or else all, under a tracer that has its brief.
    fn trace(self, bed: &TestBed, tests: Option<&[TestName]>) -> Result<Trace> {
        if !bed.may_run_interpreters() {
            return Ok(Trace::with_code(BTreeMap::new(), BTreeSet::new(), self.test_files));
        }
        let brief = brief::text(Some(self.containers.shapes()), &self.test_files)?;
        let mut failed = Vec::new();
        for _ in 0..TRIES {
            let results = bed.rerun_with(tests, &install(bed.scratch_folder(), &brief)?)?;
            tracing::debug!(wall = ?results.wall, passed = results.passed(), "the tests were traced");
            if results.passed() {
                return Ok(self.into_trace(read_notes(bed)?));
            }
            failed = results.failures().map(|test| test.name.clone()).take(1).collect();
        }
        let remark = format!(
            "The tests fail under the tracer ({}), so uses are fields and not lines of the client.",
            failed.join(", ")
        );
        let mut trace = Trace::with_code(BTreeMap::new(), BTreeSet::new(), self.test_files);
        trace.other_events.push(RunEvent::Remark(remark));
        Ok(trace)
    }
}

impl Trace {
    /// Runs `tests`, or else all, under the tracer. The trace has no lookups if they fail, or if their
    /// language has no tracer.
    pub(crate) fn take(
        bed: &TestBed,
        index: &MutantIndex,
        tests: Option<&[TestName]>,
    ) -> Result<Self> {
        Subject::of(bed, index)
            .map_or_else(|| Ok(Self::default()), |subject| subject.trace(bed, tests))
    }

    /// The trace of the run that went on beside the baseline of `command`. If there was none, or its
    /// tracer has guessed wrong, the tests are traced now.
    pub(crate) fn of_set_up(
        bed: &mut TestBed,
        index: &MutantIndex,
        command: &TestCommand,
    ) -> Result<Self> {
        let Some(subject) = Subject::of(bed, index) else { return Ok(Self::default()) };
        if bed.wait_for_companion()? {
            let script = command.programs.first().and_then(|first| first.invocation.args.first());
            let notes = read_notes(bed)?;
            if subject.was_guessed(&notes, script.map(Path::new)) {
                return Ok(subject.into_trace(notes));
            }
            tracing::debug!("the tracer took a response or a test for something else");
        }
        subject.trace(bed, None)
    }

    pub(crate) fn lookups(&self) -> impl Iterator<Item = (TargetNo, &Lookup)> {
        self.lookups.iter().flat_map(|(target, all)| all.iter().map(|lookup| (*target, lookup)))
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
