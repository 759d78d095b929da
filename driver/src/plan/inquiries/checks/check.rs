//! Makes the per-test checks of one recording.

use std::collections::BTreeMap;

use crate::links::{Link, links};
use crate::lists::{self, Role};
use crate::model::{
    CheckKind, DESCRIPTIVE_KEYS, MutantIndex, MutantNo, ReadMap, TargetNo, TestName, Verdicts,
};
use crate::mutation::{Effect, Mutant, MutantId, RecordingTarget, Target};
use crate::plan::mutate_all::MutateAll;
use crate::plan::probe::Change;

/// The question whether any of some tests passes with a change that it should notice.
#[derive(Clone)]
pub(super) struct Check {
    pub target: TargetNo,
    pub change: Change,
    /// The mutant or, if `pool` is set, an example from the pool.
    pub shown: Mutant,
    pub pool: Option<MutantId>,
    pub tests: Vec<TestName>,
    /// Whether tests beside these meet the change.
    pub contested: bool,
    /// A pass means nothing if the test never meets the change, so the test must fail one of these
    /// changes. There are none if opening the file is all the proof that there can be.
    pub proofs_of_use: Vec<Change>,
    /// The exchange that the proofs are about, if any kill in it is as good a proof.
    pub needs_exchange: Option<u32>,
    /// A test that fails with this change takes the value from elsewhere, and is not to blame.
    pub exempt_if_fails: Option<Change>,
}

/// A recording, with the tests that may depend on it.
pub(super) struct CheckMaker<'a> {
    index: &'a MutantIndex,
    reads: &'a ReadMap,
    target: TargetNo,
    recording: &'a RecordingTarget,
    tests: &'a [TestName],
    mutants: Vec<MutantNo>,
}

impl<'a> CheckMaker<'a> {
    pub(super) fn new(
        index: &'a MutantIndex,
        reads: &'a ReadMap,
        target: TargetNo,
        tests: &'a [TestName],
    ) -> Self {
        let (recording, mutants) = (index.recording(target), index.mutants_of(target).collect());
        Self { index, reads, target, recording, tests, mutants }
    }

    /// The test of an API is checked only with its last response, since it asks for the others in order to
    /// get there. The uses of their routes ask whether any test notices a change in those.
    pub(super) fn checks(&self, kind: CheckKind, verdicts: &Verdicts) -> Vec<Check> {
        let mut checks = match kind {
            CheckKind::Empty => self.empty_lists(),
            CheckKind::Error => self.error_statuses(),
            CheckKind::Values => self.other_values(),
            CheckKind::Link => self.linked_values(),
        };
        let ends_test = |exchange: &u32| verdicts.ends_a_test(self.target, *exchange);
        let mut kills = verdicts.kills_in(self.target);
        let checks_values = kills.any(|(mutant, kill)| {
            self.index.effect(*mutant) == Effect::OtherValue
                && self.tests.iter().all(|test| kill.tests.contains(test))
        });
        checks.retain(|Check { shown, .. }| {
            let exchange = self.recording.places()[shown.place as usize].exchange;
            let is_open = kind == CheckKind::Empty || (kind == CheckKind::Values && !checks_values);
            !verdicts.is_of_api(self.target, shown.place) || (is_open && ends_test(&exchange))
        });
        if kind == CheckKind::Error {
            let last = (0..self.recording.exchanges().len() as u32).find(ends_test);
            checks.extend(last.and_then(|exchange| self.failure_of_api(exchange)));
        }
        checks
    }

    fn failure_of_api(&self, exchange: u32) -> Option<Check> {
        let status = self.recording.exchanges()[exchange as usize].status()?;
        let mutant = self.index.opposite_outcome(self.target, exchange).filter(|_| status < 400)?;
        Some(self.check_of(mutant, exchange))
    }

    fn empty_lists(&self) -> Vec<Check> {
        let check = |mutant| {
            let (number, place) = (self.index.mutant(mutant).place, self.index.place(mutant));
            let check = self.check_of(mutant, place.exchange);
            Some(match lists::role(self.recording, number)? {
                Role::Fetched => check,
                Role::Beside => {
                    let inside = self.within(number + 1, place.end);
                    let mut values: Vec<_> = self.having(inside, Effect::OtherValue).collect();
                    // Two mutants of one place cannot be applied together.
                    values.dedup_by_key(|value| self.index.mutant(*value).place);
                    Check { proofs_of_use: vec![pool(values)?], needs_exchange: None, ..check }
                }
            })
        };
        self.in_successes(Effect::EmptiesList).filter_map(check).collect()
    }

    fn error_statuses(&self) -> Vec<Check> {
        let check = |mutant| self.check_of(mutant, self.index.place(mutant).exchange);
        self.in_successes(Effect::ErrorStatus).map(check).collect()
    }

    fn linked_values(&self) -> Vec<Check> {
        let other_value =
            |place: u32| self.having(self.within(place, place + 1), Effect::OtherValue).next();
        let check = |link: Link| {
            let mut rivals: Vec<_> = link.rivals.iter().copied().filter_map(other_value).collect();
            rivals.sort_unstable();
            let check = self.check_of(other_value(link.place)?, link.exchange);
            Some(Check { exempt_if_fails: pool(rivals), ..check })
        };
        links(self.recording).into_iter().filter_map(check).collect()
    }

    /// A test may check a value of any response that it gets, so all its recordings change at once.
    fn other_values(&self) -> Vec<Check> {
        let Self { index, reads, recording, .. } = *self;
        if !index.rules.changes_every_value() {
            return Vec::new();
        }
        let mut tests_by_recordings = BTreeMap::<Vec<TargetNo>, Vec<TestName>>::new();
        for test in self.tests {
            let recordings = reads.recordings_of(test, index);
            tests_by_recordings.entry(recordings).or_default().push(test.clone());
        }
        tests_by_recordings.retain(|recordings, _| {
            recordings.contains(&self.target) && can_change_every_value(index, recordings)
        });

        let place = |mutant: &Mutant| recording.places()[mutant.place as usize];
        let rank_as_example = |mutant: &&Mutant| {
            let key = recording.key(mutant.place);
            let position = DESCRIPTIVE_KEYS.iter().position(|name| *name == key);
            (place(mutant).depth, position.unwrap_or(usize::MAX))
        };
        let is_opened_for_others = reads.tests().len() > 1
            && index.recordings().any(|target| reads.opened_for_all.contains(&target));
        let values: Vec<_> = recording.other_values().collect();
        let by_exchange =
            values.chunk_by(|left, right| place(left).exchange == place(right).exchange);
        let mut checks = Vec::new();
        for shown in by_exchange.filter_map(|values| values.iter().min_by_key(rank_as_example)) {
            for (recordings, tests) in &tests_by_recordings {
                let mut openers = recordings.iter().flat_map(|target| reads.openers(*target));
                checks.push(Check {
                    target: self.target,
                    change: Change::OtherValues(recordings.clone()),
                    shown: *shown,
                    pool: Some(Target::pool_id(recordings.iter().map(|t| index.target(*t)))),
                    tests: tests.clone(),
                    contested: is_opened_for_others || openers.any(|test| !tests.contains(test)),
                    proofs_of_use: self.proofs_of_playing(place(shown).exchange),
                    needs_exchange: Some(place(shown).exchange),
                    exempt_if_fails: None,
                });
            }
        }
        checks
    }

    /// The check of `mutant`, for the tests that play `exchange`.
    fn check_of(&self, mutant: MutantNo, exchange: u32) -> Check {
        Check {
            target: self.target,
            change: Change::Mutants(vec![mutant]),
            shown: self.index.mutant(mutant),
            pool: None,
            tests: self.tests.to_vec(),
            contested: false,
            proofs_of_use: self.proofs_of_playing(exchange),
            needs_exchange: Some(exchange),
            exempt_if_fails: None,
        }
    }

    /// The changes of which a test that plays `exchange` fails at least one.
    fn proofs_of_playing(&self, exchange: u32) -> Vec<Change> {
        let exchanges = self.recording.exchanges();
        let own = &exchanges[exchange as usize];
        if own.recorded_request().is_some() && self.recording.recording().can_break_requests() {
            // A later answer to the same request would stand in for this one, so it is broken too.
            let from_here = (0..).zip(exchanges).skip(exchange as usize);
            let same = from_here.filter(|(_, other)| other.request() == own.request());
            let numbers = same.map(|(number, _)| number).collect();
            return vec![Change::BreakRequests(vec![(self.target, numbers)])];
        }
        let is_opened_for_all = self.reads.opened_for_all.contains(&self.target);
        if !is_opened_for_all && (exchanges.len() == 1 || self.tests.len() == 1) {
            return Vec::new();
        }
        let places = self.recording.places();
        let start = |exchange| places.partition_point(|place| place.exchange < exchange) as u32;
        let mutants = self.within(start(exchange), start(exchange + 1));
        // Without a mutant to prove use, the control stands in. No test fails it, so none is blamed.
        let proof = |change: MutateAll| {
            pool(change.pool(self.index, mutants)).unwrap_or(Change::Control(vec![self.target]))
        };
        MutateAll::ALL.map(proof).to_vec()
    }

    /// The mutants with `effect` in successful responses. One without a status counts as successful.
    fn in_successes(&self, effect: Effect) -> impl Iterator<Item = MutantNo> {
        self.having(&self.mutants, effect).filter(|mutant| {
            let exchange = &self.recording.exchanges()[self.index.place(*mutant).exchange as usize];
            exchange.status().is_none_or(|status| (200..300).contains(&status))
        })
    }

    /// The mutants from the place `start` up to the place `end`.
    fn within(&self, start: u32, end: u32) -> &[MutantNo] {
        let first_at =
            |place| self.mutants.partition_point(|mutant| self.index.mutant(*mutant).place < place);
        &self.mutants[first_at(start)..first_at(end)]
    }

    fn having(&self, mutants: &[MutantNo], effect: Effect) -> impl Iterator<Item = MutantNo> {
        mutants.iter().copied().filter(move |mutant| self.index.effect(*mutant) == effect)
    }
}

fn pool(mutants: Vec<MutantNo>) -> Option<Change> {
    (!mutants.is_empty()).then_some(Change::Mutants(mutants))
}

/// The values of a body file belong to the first recording that names it. So `recordings` can have
/// every value changed only if they include the owner of each of their body files.
fn can_change_every_value(index: &MutantIndex, recordings: &[TargetNo]) -> bool {
    let (mut owned, mut borrowed) = (Vec::new(), Vec::new());
    for recording in recordings.iter().map(|target| index.recording(*target).recording()) {
        for exchange in recording.exchanges() {
            let Some(body) = exchange.body().filter(|body| body.value_count() > 0) else {
                continue;
            };
            let path = &recording.files()[body.file()].path;
            if exchange.own_json().is_some() { owned.push(path) } else { borrowed.push(path) }
        }
    }
    borrowed.iter().all(|path| owned.contains(path))
}
