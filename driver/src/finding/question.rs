//! The changes that are put to each test of a recording.

use std::collections::BTreeMap;

use super::lists::{self, Role};
use crate::execute::Readership;
use crate::links::links;
use crate::mutation::{Effect, Mutant, MutantId, RecordingSubject, Subject};
use crate::schedule::{Census, Change, Lapse, MutantNo, SCRAMBLES, SubjectNo, TestName};

/// The names that tell a reader best which response is meant.
const TELLING: &[&str] = &["name", "title", "login", "status", "state", "id"];

/// Does any of these tests pass with this change?
pub(super) struct Question {
    pub subject: SubjectNo,
    pub change: Change,
    /// The mutant, or an example from the pool.
    pub shown: Mutant,
    pub pool: Option<MutantId>,
    pub tests: Vec<TestName>,
    /// Whether tests beside these meet the change.
    pub contested: bool,
    /// A pass means nothing of a test that never meets the change, so it must fail one of these.
    /// There are none if opening the file is all the proof there can be.
    pub proofs: Vec<Change>,
    /// A test that fails this takes the value from elsewhere, and is not to blame.
    pub excuse: Option<Change>,
}

/// A recording, and the tests that may depend on it.
pub(super) struct Topic<'a> {
    census: &'a Census,
    readership: &'a Readership,
    number: SubjectNo,
    subject: &'a RecordingSubject,
    tests: &'a [TestName],
    mutants: Vec<MutantNo>,
}

impl<'a> Topic<'a> {
    pub(super) fn new(
        census: &'a Census,
        readership: &'a Readership,
        number: SubjectNo,
        tests: &'a [TestName],
    ) -> Self {
        let (subject, mutants) = (census.recording(number), census.mutants_of(number).collect());
        Self { census, readership, number, subject, tests, mutants }
    }

    pub(super) fn questions(&self, lapse: Lapse) -> Vec<Question> {
        match lapse {
            Lapse::Empty => self.empty_lists(),
            Lapse::Error => self.errors(),
            Lapse::Values => self.values(),
            Lapse::Link => self.links(),
        }
    }

    fn empty_lists(&self) -> Vec<Question> {
        let emptied =
            self.having(&self.mutants, Effect::EmptiesList).filter(|it| self.is_success(*it));
        let question = |mutant| {
            let (at, place) = (self.census.mutant(mutant).place, self.census.place(mutant));
            let proofs = match lists::role(self.subject, at)? {
                Role::Fetched => self.plays(place.exchange),
                Role::Beside => {
                    let inside = self.within(at + 1, place.end);
                    // Two mutants of one place can't be applied together.
                    let mut values: Vec<_> = self.having(inside, Effect::OtherValue).collect();
                    values.dedup_by_key(|mutant| self.census.mutant(*mutant).place);
                    vec![pool(values.into_iter())?]
                }
            };
            Some(self.about(mutant, proofs))
        };
        emptied.filter_map(question).collect()
    }

    fn errors(&self) -> Vec<Question> {
        let errors = self.having(&self.mutants, Effect::ErrorStatus);
        let errors = errors.filter(|it| self.is_success(*it));
        errors.map(|it| self.about(it, self.plays(self.census.place(it).exchange))).collect()
    }

    fn links(&self) -> Vec<Question> {
        let other = |at: u32| self.having(self.within(at, at + 1), Effect::OtherValue).next();
        let question = |link: crate::links::Link| {
            let mut rivals: Vec<_> = link.rivals.iter().filter_map(|at| other(*at)).collect();
            rivals.sort_unstable();
            let question = self.about(other(link.place)?, self.plays(link.exchange));
            Some(Question { excuse: pool(rivals.into_iter()), ..question })
        };
        links(self.subject).into_iter().filter_map(question).collect()
    }

    fn values(&self) -> Vec<Question> {
        let Self { census, readership, subject, .. } = *self;
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for test in self.tests.iter().filter(|_| census.rules.changes_every_value()) {
            groups.entry(readership.sources(test)).or_default().push(test.clone());
        }
        // The values of a body file belong to the first recording that names it.
        groups.retain(|sources, _| !sources.iter().any(|it| borrows_values(census, *it, sources)));

        let place = |it: &Mutant| subject.places()[it.place as usize];
        let telling = |it: &&Mutant| {
            let key = subject.key(it.place);
            (place(it).depth, TELLING.iter().position(|name| *name == key).unwrap_or(usize::MAX))
        };
        let values: Vec<_> = subject.other_values().collect();
        let exchanges = values.chunk_by(|a, b| place(a).exchange == place(b).exchange);
        let mut questions = Vec::new();
        for shown in exchanges.filter_map(|values| values.iter().min_by_key(telling)) {
            for (sources, tests) in groups.iter().filter(|it| it.0.contains(&self.number)) {
                let mut others = sources.iter().flat_map(|it| readership.openers(*it));
                let everybody = !readership.shared.is_empty() && readership.opens.len() > 1;
                questions.push(Question {
                    subject: self.number,
                    change: Change::Values(sources.clone()),
                    shown: *shown,
                    pool: Some(Subject::pool_id(sources.iter().map(|it| census.subject(*it)))),
                    tests: tests.clone(),
                    contested: everybody || others.any(|test| !tests.contains(test)),
                    proofs: self.plays(place(shown).exchange),
                    excuse: None,
                });
            }
        }
        questions
    }

    fn about(&self, mutant: MutantNo, proofs: Vec<Change>) -> Question {
        Question {
            subject: self.number,
            change: Change::Mutants(vec![mutant]),
            shown: self.census.mutant(mutant),
            pool: None,
            tests: self.tests.to_vec(),
            contested: false,
            proofs,
            excuse: None,
        }
    }

    /// The changes of which a test that plays `exchange` fails at least one.
    fn plays(&self, exchange: u32) -> Vec<Change> {
        let exchanges = self.subject.exchanges();
        let own = &exchanges[exchange as usize];
        if own.recorded_request().is_some() && self.subject.recording().can_break_requests() {
            // A later answer to the same request would stand in for it.
            let later = (0..).zip(exchanges).skip(exchange as usize);
            let same = later.filter(|it| it.1.request() == own.request()).map(|it| it.0);
            return vec![Change::Wreck(vec![(self.number, same.collect())])];
        }
        let is_shared = self.readership.shared.contains(&self.number);
        if !is_shared && (exchanges.len() == 1 || self.tests.len() == 1) {
            return Vec::new();
        }
        let places = self.subject.places();
        let start = |exchange| places.partition_point(|it| it.exchange < exchange) as u32;
        let mutants = self.within(start(exchange), start(exchange + 1));
        let pools = SCRAMBLES.iter().map(|it| pool(it.of(self.census, mutants).into_iter()));
        pools.map(|it| it.unwrap_or(Change::Control(vec![self.number]))).collect()
    }

    /// A response without a status is taken to be one.
    fn is_success(&self, mutant: MutantNo) -> bool {
        let exchange = self.census.place(mutant).exchange as usize;
        self.subject.exchanges()[exchange].status().is_none_or(|it| it / 100 == 2)
    }

    /// The mutants from the place `start` up to the place `end`.
    fn within(&self, start: u32, end: u32) -> &[MutantNo] {
        let first =
            |place| self.mutants.partition_point(|it| self.census.mutant(*it).place < place);
        &self.mutants[first(start)..first(end)]
    }

    fn having(&self, mutants: &[MutantNo], effect: Effect) -> impl Iterator<Item = MutantNo> {
        mutants.iter().copied().filter(move |mutant| self.census.effect(*mutant) == effect)
    }
}

fn pool(mutants: impl Iterator<Item = MutantNo>) -> Option<Change> {
    let mutants: Vec<_> = mutants.collect();
    (!mutants.is_empty()).then_some(Change::Mutants(mutants))
}

/// Whether a recording has a body file whose values none of `sources` can change.
fn borrows_values(census: &Census, subject: SubjectNo, sources: &[SubjectNo]) -> bool {
    let files = |subject: SubjectNo, owned: bool| {
        let recording = census.recording(subject).recording();
        let exchanges = recording.exchanges().iter();
        let bodies = exchanges.filter(move |it| it.own_json().is_some() == owned);
        let bodies = bodies.filter_map(|it| it.body()).filter(|it| it.value_count() > 0);
        bodies.map(move |body| &recording.files()[body.file()].path)
    };
    let is_owned = |path| sources.iter().flat_map(|it| files(*it, true)).any(|it| it == path);
    !files(subject, false).all(is_owned)
}
