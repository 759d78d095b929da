//! A recording with its places and mutants.

use std::borrow::Cow;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use httpmut_recording::{Body, Edit, Exchange, Position, Recording, Revision, Served, Value};

use super::carried::Bearing;
use super::operators::unscored::is_commonly_used;
use super::place::{self, Part, Place};
use super::{Change, Mutant, MutantId, Placed, Reply, Rules, Site, edits};

#[derive(Debug)]
pub struct RecordingTarget {
    recording: Recording,
    rules: Rules,
    places: Vec<Place>,
    mutants: Vec<Mutant>,
    /// The position of each place in the main file. Most runs describe the mutants of few files,
    /// so the positions are computed on first use.
    positions: OnceLock<Vec<Position>>,
}

impl RecordingTarget {
    pub fn new(recording: Recording, rules: &Rules) -> Self {
        Self::of_part(recording, 0, rules)
    }

    /// Makes the mutants of a `recording` that holds only some of its file's exchanges. `first` is
    /// the number in that file of the first one, so that the ids are those of the whole file.
    pub fn of_part(recording: Recording, first: u32, rules: &Rules) -> Self {
        let mut target = Self::without_mutants(recording, first, rules);
        target.mutants = target.find_mutants();
        target
    }

    pub(super) fn without_mutants(mut recording: Recording, first: u32, rules: &Rules) -> Self {
        recording.name_endpoints(&rules.choices().endpoints);
        let places = place::places(&recording, first, |name| rules.wants_header(name));
        Self {
            recording,
            rules: rules.clone(),
            places,
            mutants: Vec::new(),
            positions: OnceLock::new(),
        }
    }

    /// The same recording, with no places in the bodies of these `exchanges`.
    pub fn without_bodies(mut self, exchanges: impl IntoIterator<Item = u32>) -> Self {
        exchanges.into_iter().for_each(|index| self.recording.leave_out_body(index as usize));
        Self::new(self.recording, &self.rules)
    }

    fn find_mutants(&self) -> Vec<Mutant> {
        let mut mutants = Vec::new();
        let mut place = 0;
        while (place as usize) < self.places.len() {
            let site = self.site(place);
            if self.rules.ignores(&site) || site.is_unsteady() {
                place = site.place.end;
                continue;
            }
            let bearing = Bearing::of(&site);
            for &operator in self.rules.operators() {
                let is_allowed = |bearing: Bearing| {
                    self.rules.change(operator, &site).is_some_and(|it| bearing.allows(&it))
                };
                if self.rules.applies(operator, &site) && bearing.is_none_or(is_allowed) {
                    mutants.push(Mutant { place, operator });
                }
            }
            place += 1;
        }
        mutants.shrink_to_fit();
        mutants
    }

    /// For each place, the hash from which the ids of its mutants derive.
    pub fn identities(&self) -> impl Iterator<Item = u64> {
        self.places.iter().map(|place| place.identity)
    }

    /// Gives a place the identity that it had in another version of the recording.
    pub fn set_identity(&mut self, place: u32, identity: u64) {
        if let Some(place) = self.places.get_mut(place as usize) {
            place.identity = identity;
        }
    }

    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// The path of the main file, from the working folder.
    pub fn path(&self) -> &Path {
        self.recording.path()
    }

    pub fn exchanges(&self) -> &[Exchange] {
        self.recording.exchanges()
    }

    /// The exchange that `place` is in.
    pub fn exchange_at(&self, place: u32) -> &Exchange {
        self.site(place).exchange()
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Every place, exchange by exchange, with each parent before its children.
    pub fn places(&self) -> &[Place] {
        &self.places
    }

    /// Every mutant, ordered by place and then by operator.
    pub fn mutants(&self) -> &[Mutant] {
        &self.mutants
    }

    /// The mutants that `list` and `export` give, which know of no client.
    pub fn listed_mutants(&self) -> impl Iterator<Item = Mutant> {
        let is_listed =
            |mutant: &Mutant| self.rules.is_listed(mutant.operator) && !self.needs_reader(*mutant);
        self.mutants.iter().copied().filter(is_listed)
    }

    /// Whether a run has `mutant` only if the client is seen to read its header.
    pub fn needs_reader(&self, mutant: Mutant) -> bool {
        self.places[mutant.place as usize].part == Part::Header
            && !self.rules.is_scored(mutant.operator)
            && !is_commonly_used(&self.key(mutant.place))
    }

    /// Whether `mutant` is the plainest way to learn if a test checks the value at its place.
    pub fn tests_value(&self, mutant: Mutant) -> bool {
        self.rules.tests_value(mutant.operator, &self.site(mutant.place))
    }

    /// Whether `place` is in a body, and holds null or an empty string, array or object.
    pub fn is_blank(&self, place: u32) -> bool {
        self.site(place).is_blank()
    }

    /// The value at `place`, which must be in a body.
    pub fn json(&self, place: u32) -> Value<'_> {
        self.site(place).json()
    }

    /// The status, the header or the value at `place` as JSON, unless it differs from run to run.
    pub fn steady_json(&self, place: u32) -> Option<String> {
        let site = self.site(place);
        (!site.is_volatile()).then(|| site.compact())
    }

    /// Whether a captured response had other values at `place` in two runs, or has a masked secret there.
    pub fn is_volatile(&self, place: u32) -> bool {
        self.site(place).is_volatile()
    }

    /// The same, without the secrets that were equal in both runs.
    pub fn differs_between_runs(&self, place: u32) -> bool {
        let capture = self.exchange_at(place).capture();
        self.is_volatile(place)
            && capture.is_some_and(|it| !it.masked.contains(&self.place_path(place)))
    }

    /// The text of the header, string or number at `place`.
    pub fn scalar_text(&self, place: u32) -> Option<String> {
        let site = self.site(place);
        match site.part() {
            Part::Header => Some(site.header().value.clone()),
            Part::Body => Some(String::from_utf8_lossy(&site.json().bytes()?).into_owned()),
            Part::Status | Part::Source => None,
        }
    }

    /// The places of the properties or elements of the value at `place`.
    pub fn children(&self, place: u32) -> impl Iterator<Item = u32> {
        let end = self.places[place as usize].end;
        let within = move |child: u32| (child < end).then_some(child);
        std::iter::successors(within(place + 1), move |child| {
            within(self.places[*child as usize].end)
        })
    }

    /// The name of the property or header at `place`, or `*` for an array's element. It is empty
    /// for a body's root and a status.
    pub fn key(&self, place: u32) -> Cow<'_, str> {
        self.site(place).key()
    }

    /// The JSON pointer of `place`, or its header's name in lower case.
    pub fn place_path(&self, place: u32) -> String {
        self.site(place).path()
    }

    /// Like [`place_path`](Self::place_path), with `*` for each array index.
    pub fn folded_path(&self, place: u32) -> String {
        self.site(place).folded_path()
    }

    /// Where `place` is written in the main file.
    pub fn position(&self, place: u32) -> Position {
        let spots = self.places.iter().map(|place| (place.exchange as usize, place.spot()));
        self.positions.get_or_init(|| self.recording.positions(spots))[place as usize]
    }

    pub fn id(&self, mutant: Mutant) -> MutantId {
        self.site(mutant.place).id(self.rules.code(mutant.operator))
    }

    /// The id of a change at `place` that is no operator's, and goes by `code`.
    pub fn id_at(&self, place: u32, code: &str) -> MutantId {
        self.site(place).id(code)
    }

    /// Whether the user has asked to leave `place` alone, or a captured response doesn't always have it.
    pub fn is_left_alone(&self, place: u32) -> bool {
        let mut sites = place::upwards(&self.places, place).map(|it| self.site(it));
        sites.any(|site| self.rules.ignores(&site) || site.is_unsteady())
    }

    /// The new contents of the files that change when `mutants`, in any order, are applied together.
    pub fn apply(&self, mutants: &[Mutant]) -> Result<Vec<Served>> {
        let mut mutants = mutants.to_vec();
        mutants.sort_unstable();
        self.apply_changes(self.changes(&mutants)?)
    }

    /// The same for `changes`, in which those of one exchange follow each other.
    pub fn apply_changes(&self, changes: Vec<Placed>) -> Result<Vec<Served>> {
        let (mut changes, mut revisions) = (changes.into_iter().peekable(), Vec::new());
        let exchange = |(place, _): &Placed| self.places[*place as usize].exchange;
        while let Some(number) = changes.peek().map(exchange) {
            let own = std::iter::from_fn(|| changes.next_if(|next| exchange(next) == number));
            revisions.push(self.revision_by(number, own));
        }
        self.recording.rewrite(&revisions)
    }

    /// What `mutants` do to their exchange. There is at least one, and all are of one exchange.
    pub fn revision(&self, mutants: &[Mutant]) -> Result<Revision> {
        Ok(self
            .revision_by(self.places[mutants[0].place as usize].exchange, self.changes(mutants)?))
    }

    /// What `changes` do to the exchange with this `number`, which all their places are in.
    pub fn revision_by(&self, number: u32, changes: impl IntoIterator<Item = Placed>) -> Revision {
        let exchange = &self.exchanges()[number as usize];
        let mut revision = Revision { exchange: number as usize, ..Revision::default() };
        let mut in_body = Vec::new();
        for (place, change) in changes {
            let site = self.site(place);
            let item = site.place.item as usize;
            match change {
                Change::Status(status) => revision.status = Some(status),
                Change::Header(value) => revision.headers.push((item, value)),
                Change::HeaderName(name) => revision.header_names.push((item, name)),
                Change::Reply(reply) => {
                    let Reply { status, headers, body: text } = *reply;
                    revision.status = Some(status);
                    for (name, value) in headers {
                        let position = exchange.headers().iter().position(|it| it.is(&name));
                        revision.headers.extend(position.map(|it| (it, Some(value))));
                    }
                    let whole = |body: &Body| vec![Edit::new(0..body.bytes().len(), text)];
                    revision.body = exchange.body().map(whole);
                }
                change => {
                    in_body.push((site.json(), site.parent().map(|parent| parent.json()), change))
                }
            }
        }
        if !in_body.is_empty() {
            revision.body = exchange.body().map(|body| edits(body.text(), in_body));
        }
        revision
    }

    fn changes(&self, mutants: &[Mutant]) -> Result<Vec<Placed>> {
        mutants.iter().map(|mutant| Ok((mutant.place, self.change(*mutant)?))).collect()
    }

    pub fn change(&self, mutant: Mutant) -> Result<Change> {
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
}
