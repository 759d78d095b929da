//! A recording, or a source file, with its places and mutants.

use std::borrow::Cow;
use std::sync::OnceLock;

use anyhow::{Context, Result};

use super::place::{self, Place};
use super::{Change, Extent, Mutant, MutantId, Part, Rules, Site, edits};
use crate::recording::{Position, Recording, Revision, Served};
use crate::source::Source;

#[derive(Debug)]
pub(crate) struct Subject {
    recording: Recording,
    /// If there is one, the recording has its file and no exchange.
    source: Option<Source>,
    rules: Rules,
    places: Vec<Place>,
    mutants: Vec<Mutant>,
    /// One a place. Most runs describe few files, so they are found on demand.
    positions: OnceLock<Vec<Position>>,
}

impl Subject {
    pub(crate) fn new(recording: Recording, rules: &Rules) -> Self {
        Self::of_part(recording, 0, rules)
    }

    /// For a run of a file's exchanges, of which the first has the number `first` there.
    pub(crate) fn of_part(mut recording: Recording, first: u32, rules: &Rules) -> Self {
        recording.name_endpoints(&rules.choices().endpoints);
        let places = place::places(&recording, first, |name| rules.wants_header(name));
        let mut subject = Self::assemble(recording, rules, places, Vec::new(), None);
        let mut mutants = Vec::new();
        let mut place = 0;
        while (place as usize) < subject.places.len() {
            let site = subject.site(place);
            if rules.ignores(&site) {
                place = site.place.end;
                continue;
            }
            let applying =
                rules.operators().iter().filter(|&&operator| rules.applies(operator, &site));
            mutants.extend(applying.map(|&operator| Mutant { place, operator }));
            place += 1;
        }
        mutants.shrink_to_fit();
        subject.mutants = mutants;
        subject
    }

    pub(super) fn assemble(
        recording: Recording,
        rules: &Rules,
        places: Vec<Place>,
        mutants: Vec<Mutant>,
        source: Option<Source>,
    ) -> Self {
        Self {
            recording,
            source,
            rules: rules.clone(),
            places,
            mutants,
            positions: OnceLock::new(),
        }
    }

    pub(crate) fn source(&self) -> Option<&Source> {
        self.source.as_ref()
    }

    pub(crate) fn recording(&self) -> &Recording {
        &self.recording
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    /// In preorder, exchange by exchange.
    pub(crate) fn places(&self) -> &[Place] {
        &self.places
    }

    /// Ordered by place, then by operator.
    pub(crate) fn mutants(&self) -> &[Mutant] {
        &self.mutants
    }

    /// A property's or header's name; `*` for an element; nothing for a root or a status.
    pub(crate) fn key(&self, place: u32) -> Cow<'_, str> {
        self.site(place).key()
    }

    /// A JSON pointer, or a header's name in lower case.
    pub(crate) fn path(&self, place: u32) -> String {
        self.site(place).pointer(false)
    }

    /// The path with `*` for each index.
    pub(crate) fn folded_path(&self, place: u32) -> String {
        self.site(place).pointer(true)
    }

    /// Two mutants can be applied together unless they have one place, or one has
    /// [`Extent::Subtree`] at an ancestor of the other.
    pub(crate) fn extent(&self, mutant: Mutant) -> Extent {
        self.rules.extent(mutant.operator)
    }

    /// Whether a test that catches the mutant has checked the value, not merely parsed it.
    pub(crate) fn is_plausible(&self, mutant: Mutant) -> bool {
        self.places[mutant.place as usize].part != Part::Body
            || self.rules.is_plausible(mutant.operator)
    }

    pub(crate) fn id(&self, mutant: Mutant) -> MutantId {
        let in_recording = || self.site(mutant.place).id(self.rules.code(mutant.operator));
        self.source_id(mutant).unwrap_or_else(in_recording)
    }

    pub(crate) fn find(&self, id: MutantId) -> Option<Mutant> {
        self.mutants.iter().copied().find(|&mutant| self.id(mutant) == id)
    }

    /// The files that change when the mutants, in any order, are applied together.
    pub(crate) fn apply(&self, mutants: &[Mutant]) -> Result<Vec<Served>> {
        if self.is_source() {
            return self.apply_to_source(mutants);
        }
        let mut mutants = Cow::Borrowed(mutants);
        if !mutants.is_sorted() {
            mutants.to_mut().sort_unstable();
        }
        let exchange = |mutant: &Mutant| self.places[mutant.place as usize].exchange;
        let groups = mutants.chunk_by(|a, b| exchange(a) == exchange(b));
        self.recording
            .rewrite(&groups.map(|group| self.revision(group)).collect::<Result<Vec<_>>>()?)
    }

    /// Every file with the same meaning and another length.
    pub(crate) fn control(&self) -> Result<Vec<Served>> {
        let padded = |source: &Source| Ok(vec![Served { file: 0, bytes: source.control() }]);
        self.source.as_ref().map_or_else(|| self.recording.control(), padded)
    }

    /// Every file with unreadable contents.
    pub(crate) fn canary(&self) -> Result<Vec<Served>> {
        Ok(self.recording.canary())
    }

    /// Files with which tests pass only if they never play these exchanges. None where the format
    /// has no requests.
    pub(crate) fn wreck_exchanges(&self, exchanges: &[u32]) -> Option<Result<Vec<Served>>> {
        self.source.is_none().then(|| self.recording.wreck(exchanges).transpose())?
    }

    /// What one or more mutants of one exchange do to it.
    pub(crate) fn revision(&self, mutants: &[Mutant]) -> Result<Revision> {
        let first = self.site(mutants[0].place);
        let mut revision =
            Revision { exchange: first.place.exchange as usize, ..Revision::default() };
        let mut in_body = Vec::new();
        for &mutant in mutants {
            let site = self.site(mutant.place);
            match self.change(mutant)? {
                Change::Status(status) => revision.status = Some(status),
                Change::Header(value) => revision.headers.push((site.place.item as usize, value)),
                change => {
                    in_body.push((site.json(), site.parent().map(|parent| parent.json()), change))
                }
            }
        }
        let body = first.exchange().body().filter(|_| !in_body.is_empty());
        revision.body = body.map(|body| edits(body.text(), in_body));
        Ok(revision)
    }

    pub(crate) fn change(&self, mutant: Mutant) -> Result<Change> {
        self.rules.change(mutant.operator, &self.site(mutant.place)).with_context(|| {
            format!(
                "the operator {} gives different answers for one place",
                self.rules.code(mutant.operator)
            )
        })
    }

    pub(super) fn site(&self, place: u32) -> Site<'_> {
        Site {
            recording: &self.recording,
            places: &self.places,
            place: &self.places[place as usize],
            ranges: &self.rules.choices().ranges,
            seed: self.rules.seed(),
        }
    }

    /// Where the place is written in the main file.
    pub(crate) fn position(&self, place: u32) -> Position {
        let spots = self.places.iter().map(|place| (place.exchange as usize, place.spot()));
        self.positions.get_or_init(|| self.recording.positions(spots))[place as usize]
    }
}
