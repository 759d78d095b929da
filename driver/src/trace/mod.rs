//! The tracer, which notes in one unmutated run which line of the client reads which part of which
//! response.
//!
//! `brief` tells it what to look for, `notes` reads what it saw, and `locating` finds those responses
//! among the recordings. `reads` accounts for each of them, `lines` finds the further lines that a read
//! belongs to, `models` and `bindings` the fields that a decoder fills, and `status` a line for a status whose reads can't
//! be seen. `lookups` sums the reads up, and `calls` has how the client asks for each response. `api` sets the
//! responses of an API's own tests apart. The code that runs inside the tests is each language's agent.

mod api;
mod bindings;
mod brief;
mod calls;
mod files;
mod lines;
mod locating;
mod lookups;
mod models;
mod notes;
mod reads;
mod status;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::execute::{TestBed, TestCommand};
use crate::language::{Injected, is_test_file};
use crate::model::{
    Call, CodeLine, Evidence, FAILED_TRACE, Lookup, MutantIndex, ReadMap, RunEvent, TargetNo,
    TestName, Verdicts,
};
use crate::mutation::{Mutant, Part};
use crate::recording::normalised;
use lines::Code;
pub(crate) use lines::code_events;
use locating::Containers;
use notes::Note;
use reads::Reads;

const FOLDER: &str = "_httpmut_tracer";
const NOTES: &str = "notes";

const SAW_NO_READ: &str =
    "The tracer saw no client read a response, so uses are fields and not lines of the client.";

#[derive(Default)]
pub(crate) struct Trace {
    lookups: BTreeMap<TargetNo, Vec<Lookup>>,
    /// The exchanges of each recording whose bodies nobody was seen to read.
    unread: BTreeMap<TargetNo, Vec<u32>>,
    calls: BTreeMap<TargetNo, Vec<Call>>,
    /// The lines that get values from an imitation which no tap sees, each with its test.
    untapped: BTreeSet<(CodeLine, Option<TestName>)>,
    /// Whether any of the responses are what an API returns to its tests.
    has_api: bool,
    /// The echoes, the user's files, and what the summary must say.
    other_events: Vec<RunEvent>,
}

/// Writes the tracer into the `scratch` folder, for tests of which nothing is known yet.
pub(crate) fn install_unbriefed(scratch: &Path) -> Result<Injected> {
    install(&scratch.join(FOLDER), &brief::text(None, &BTreeSet::new(), false))
}

/// Writes the tracer that hands wrong values to single lines, and notes nothing.
pub(crate) fn install_hander(bed: &TestBed, index: &MutantIndex) -> Result<Injected> {
    let Subject { containers, test_files, .. } = Subject::new(bed, index);
    let folder = bed.scratch_folder().join("_httpmut_hander");
    install(&folder, &brief::text(Some(containers.shapes()), &test_files, true))
}

/// Writes the tracer and its `brief`, and removes any earlier notes.
fn install(folder: &Path, brief: &str) -> Result<Injected> {
    let tracer = Injected::write(folder, |language| &language.tracer)?;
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
        (index.scope.judges_uses() && has_recording).then(|| Self::new(bed, index))
    }

    fn new(bed: &TestBed, index: &'a MutantIndex) -> Self {
        let reads = bed.read_map(index.all_targets());
        let (test_files, containers) = (files::test_files(&reads), Containers::of(index, &reads));
        Self { index, reads, test_files, containers }
    }

    /// Whether a tracer without a brief has guessed right: it has declined no response, and has known
    /// each file of tests by its name, or as the `script` that the command starts.
    fn was_guessed(&self, notes: &[Note], script: Option<&Path>) -> bool {
        let shapes = self.containers.shapes().iter().map(|keys| keys.iter().cloned().collect());
        let shapes: BTreeSet<BTreeSet<String>> = shapes.collect();
        let is_missed =
            |note: &Note| matches!(note, Note::Declined { keys } if shapes.contains(keys));
        let is_known = |file: &Arc<str>| {
            is_test_file(file) || script.is_some_and(|it| normalised(it) == Path::new(&**file))
        };
        !notes.iter().any(is_missed) && self.test_files.iter().all(is_known)
    }

    /// The reads of the `failed` tests are lost, and their responses escape.
    fn into_trace(self, notes: Vec<Note>, failed: &BTreeSet<TestName>) -> Trace {
        let Self { index, reads, test_files, containers } = self;
        let (mut code, has_notes) = (Code::default(), !notes.is_empty());
        let mut all = Reads::of((index, &reads, &containers), notes, failed, &mut code);
        lines::add_status_variables(index, &mut all.reads, &mut code);
        let mut lookups = lookups::of(index, &containers, &all, &mut code);
        // An empty list says that the tracer was in the tests, and saw nothing read.
        let has_agent =
            test_files.iter().any(|file| reads.tests().any(|it| it.starts_with(&**file)))
                || has_notes;
        if has_agent || !lookups.is_empty() || !all.calls.is_empty() || !failed.is_empty() {
            index.recordings().for_each(|target| _ = lookups.entry(target).or_default());
        }

        let mut files = test_files;
        files.extend(lookups.values().flatten().map(|lookup| lookup.at.file.clone()));
        files.extend(all.echoes.iter().map(|(.., at)| at.file.clone()));
        let mut other_events = lines::code_events(files);
        let echo = |(target, test, at)| RunEvent::Evidence(target, Evidence::Echo { test, at });
        other_events.extend(all.echoes.into_iter().map(echo));
        other_events.extend(all.undecoded.first().map(|CodeLine { file, line, .. }| {
            RunEvent::Remark(format!(
                "{file}:{line} takes bodies that no decoder which httpmut knows is given, so each of \
                 their values counts there."
            ))
        }));
        other_events.extend(failed.first().map(|test| {
            RunEvent::Remark(format!(
                "{FAILED_TRACE} ({} of {}, such as {test}), so each value in their responses counts \
                 where it is parsed.",
                failed.len(),
                reads.tests().len()
            ))
        }));
        Trace {
            lookups,
            unread: all.unread,
            calls: all.calls,
            untapped: all.untapped,
            has_api: false,
            other_events,
        }
    }

    /// Runs `tests`, or else all, under a tracer that has its brief. Those that fail get a second chance,
    /// and so do those that the runner leaves out after a failure.
    fn trace(self, bed: &TestBed, tests: Option<&[TestName]>) -> Result<Trace> {
        if !bed.may_take_tracer() {
            let mut other_events = lines::code_events(self.test_files);
            other_events.extend(bed.why_untraced().map(|why| {
                RunEvent::Remark(format!("{why}, so uses are fields and not lines of the client."))
            }));
            return Ok(Trace { other_events, ..Trace::default() });
        }
        let brief = brief::text(Some(self.containers.shapes()), &self.test_files, false);
        let all = tests.map_or_else(|| self.reads.tests().cloned().collect(), <[_]>::to_vec);
        let run = |tests: Option<&[TestName]>, due: &[TestName]| {
            let results =
                bed.rerun_with(tests, &install(&bed.scratch_folder().join(FOLDER), &brief)?)?;
            tracing::debug!(wall = ?results.wall, passed = results.passed(), "the tests were traced");
            let passed = results.tests.iter().filter(|test| test.failure.is_none());
            let passed: BTreeSet<_> = passed.map(|test| &test.name).collect();
            let failed = due.iter().filter(|test| !results.passed() && !passed.contains(test));
            anyhow::Ok((read_notes(bed)?, BTreeSet::from_iter(failed.cloned())))
        };
        let (mut notes, mut failed) = run(tests, &all)?;
        if !failed.is_empty() {
            let are_all = failed.len() == all.len();
            let test_of = |note: &Note| note.reader()?.test.clone();
            notes.retain(|note| {
                !are_all && test_of(note).is_none_or(|test| !failed.contains(&test))
            });
            let again = bed.in_order(&failed);
            let more;
            (more, failed) = run(Some(&again), &again)?;
            notes.extend(more);
        }
        Ok(self.into_trace(notes, &failed))
    }
}

impl Trace {
    /// Runs `tests`, or else all, under the tracer. The trace has no lookups if their language has none.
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
                return Ok(subject.into_trace(notes, &BTreeSet::new()));
            }
            tracing::debug!("the tracer took a response or a test for something else");
        }
        subject.trace(bed, None)
    }

    pub(crate) fn lookups(&self) -> impl Iterator<Item = (TargetNo, &Lookup)> {
        self.lookups.iter().flat_map(|(target, all)| all.iter().map(|lookup| (*target, lookup)))
    }

    /// How many responses come from imitations that no tap sees, and what the summary must say of them.
    pub(crate) fn untapped(&self) -> Option<(usize, String)> {
        let (CodeLine { file, line, .. }, _) = self.untapped.first()?;
        let remark = format!(
            "{file}:{line} gets its values from an imitation of a response, which has no text. Have \
             the test give it a real response, or JSON text."
        );
        Some((self.untapped.len(), remark))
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
            let still_unread = verdicts.evidence.iter().filter_map(|(target, it)| match it {
                Evidence::Unread(exchanges) => Some((*target, exchanges.clone())),
                _ => None,
            });
            self.unread = still_unread.collect();
            for (target, call) in verdicts.calls() {
                let calls = self.calls.entry(target).or_default();
                if !calls.iter().any(|new| (new.exchange, &new.test) == (call.exchange, &call.test))
                {
                    calls.push(call.clone());
                }
            }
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
        self.leave_out(verdicts.index, verdicts.of_api());
        verdicts.lookups().for_each(|(target, _)| _ = self.lookups.entry(target).or_default());
        self.into_events()
    }

    /// What a run records of the trace, if it already has these `verdicts`.
    pub(crate) fn events(mut self, verdicts: &Verdicts) -> Vec<RunEvent> {
        let is_lookups =
            |(_, evidence): &&(TargetNo, Evidence)| matches!(evidence, Evidence::Lookups(_));
        let saw_no_read = !self.lookups.is_empty() && self.lookups.values().all(Vec::is_empty);
        if saw_no_read && !self.has_api && verdicts.lookups().next().is_none() {
            self.other_events.push(RunEvent::Remark(SAW_NO_READ.to_owned()));
        }
        let known: BTreeSet<_> =
            verdicts.evidence.iter().filter(is_lookups).map(|(target, _)| *target).collect();
        self.lookups.retain(|target, _| !known.contains(target));
        self.into_events()
    }

    fn into_events(mut self) -> Vec<RunEvent> {
        for (target, lookups) in self.lookups {
            let unread = self.unread.remove(&target).map(Evidence::Unread);
            let calls = self.calls.remove(&target).map(Evidence::Calls);
            let all = [Evidence::Lookups(lookups)].into_iter().chain(unread).chain(calls);
            self.other_events.extend(all.map(|evidence| RunEvent::Evidence(target, evidence)));
        }
        self.other_events
    }
}
