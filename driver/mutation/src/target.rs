//! A file that is mutated: a recording or a source file.

use std::borrow::Cow;
use std::path::Path;

use anyhow::Result;
use httpmut_recording::{Exchange, Files, Original, Recording, Served, Skipped};

use super::{Extent, Mutant, MutantId, Part, Place, RecordingTarget, Row, Rules, SourceTarget};

/// A file with its places and mutants. The methods here are those that both kinds have.
#[derive(Debug)]
pub enum Target {
    Recording(RecordingTarget),
    Source(SourceTarget),
}

impl Target {
    pub fn new(recording: Recording, rules: &Rules) -> Self {
        Self::Recording(RecordingTarget::new(recording, rules))
    }

    /// Reads the source file at `path` through `files`.
    pub fn of_source(path: &Path, files: Files, rules: &Rules) -> Result<Self, Skipped> {
        SourceTarget::read(path, files, rules).map(Self::Source)
    }

    pub fn as_recording(&self) -> Option<&RecordingTarget> {
        match self {
            Self::Recording(recording) => Some(recording),
            Self::Source(_) => None,
        }
    }

    /// The recording, if its responses were captured and so reach the tests through a tap.
    pub fn as_captured(&self) -> Option<&RecordingTarget> {
        self.as_recording().filter(|target| target.recording().owner().is_some())
    }

    pub fn as_source(&self) -> Option<&SourceTarget> {
        match self {
            Self::Recording(_) => None,
            Self::Source(source) => Some(source),
        }
    }

    /// A source file has none.
    pub fn exchanges(&self) -> &[Exchange] {
        self.as_recording().map_or(&[], RecordingTarget::exchanges)
    }

    /// The path of the main file, from the working folder.
    pub fn path(&self) -> &Path {
        &self.files()[0].path
    }

    /// The main file, followed by any files that a recording names as its bodies.
    pub fn files(&self) -> &[Original] {
        match self {
            Self::Recording(recording) => recording.recording().files(),
            Self::Source(source) => source.files(),
        }
    }

    /// The name of the recording's format, or of the source file's language.
    pub fn format(&self) -> &str {
        match self {
            Self::Recording(recording) => recording.recording().format(),
            Self::Source(source) => source.source().language.name(),
        }
    }

    fn rules(&self) -> &Rules {
        match self {
            Self::Recording(recording) => recording.rules(),
            Self::Source(source) => source.rules(),
        }
    }

    /// Every place, with each parent before its children.
    pub fn places(&self) -> &[Place] {
        match self {
            Self::Recording(recording) => recording.places(),
            Self::Source(source) => source.places(),
        }
    }

    /// Every mutant, ordered by place and then by operator.
    pub fn mutants(&self) -> &[Mutant] {
        match self {
            Self::Recording(recording) => recording.mutants(),
            Self::Source(source) => source.mutants(),
        }
    }

    /// The name of the property or header at `place`, or `*` for an array's element. It is empty
    /// for a body's root, a status and source code.
    pub fn key(&self, place: u32) -> Cow<'_, str> {
        match self {
            Self::Recording(recording) => recording.key(place),
            Self::Source(_) => "".into(),
        }
    }

    /// Two mutants of a recording can be applied together unless they have the same place, or one
    /// has [`Extent::Subtree`] at an ancestor of the other's place.
    pub fn extent(&self, mutant: Mutant) -> Extent {
        self.rules().extent(mutant.operator)
    }

    /// Whether a test that catches `mutant` must have checked the value, not merely parsed it.
    pub fn is_plausible(&self, mutant: Mutant) -> bool {
        self.places()[mutant.place as usize].part != Part::Body
            || self.rules().is_plausible(mutant.operator)
    }

    /// Whether faults at `place` count towards the score.
    pub fn is_scored_at(&self, place: u32) -> bool {
        let body = self.as_recording().and_then(|recording| recording.exchange_at(place).body());
        self.places()[place as usize].part != Part::Body
            || body.is_none_or(|body| body.framing().is_scored())
    }

    /// The mutants that a run has, if its client reads these `headers`.
    pub fn mutants_for<'a>(&'a self, headers: &'a [String]) -> impl Iterator<Item = Mutant> + 'a {
        let is_unwanted = |mutant: &Mutant| {
            self.as_recording().is_some_and(|recording| recording.needs_reader(*mutant))
                && !headers.iter().any(|name| *name == self.key(mutant.place))
        };
        self.mutants().iter().copied().filter(move |mutant| !is_unwanted(mutant))
    }

    /// The mutants that `list` prints.
    pub fn listed_mutants(&self) -> Box<dyn Iterator<Item = Mutant> + '_> {
        match self {
            Self::Recording(recording) => Box::new(recording.listed_mutants()),
            Self::Source(source) => Box::new(source.mutants().iter().copied()),
        }
    }

    pub fn id(&self, mutant: Mutant) -> MutantId {
        match self {
            Self::Recording(recording) => recording.id(mutant),
            Self::Source(source) => source.id(mutant),
        }
    }

    pub fn find(&self, id: MutantId) -> Option<Mutant> {
        self.mutants().iter().copied().find(|&mutant| self.id(mutant) == id)
    }

    pub fn describe(&self, mutant: Mutant) -> Row {
        match self {
            Self::Recording(recording) => recording.describe(mutant),
            Self::Source(source) => source.describe(mutant),
        }
    }

    /// The new contents of the files that change when `mutants` are applied together.
    pub fn apply(&self, mutants: &[Mutant]) -> Result<Vec<Served>> {
        match self {
            Self::Recording(recording) => recording.apply(mutants),
            Self::Source(source) => source.apply(mutants),
        }
    }

    /// New contents for every file that keep its meaning and change its length. Tests that fail
    /// on a control would fail on every mutant too.
    pub fn control(&self) -> Result<Vec<Served>> {
        match self {
            Self::Recording(recording) => recording.recording().control(),
            Self::Source(source) => Ok(vec![Served { file: 0, bytes: source.source().control() }]),
        }
    }
}
