//! How often a rider is killed although its scout survived.
//!
//! The chance is a product: of a rate for the recording, of a factor for the operator and the key,
//! and of the rider's novelty. The tenth mutant of a fault seldom does what nine didn't, so a long
//! list counts for little more than a short one.

use rustc_hash::FxHashMap;

use super::census::{Census, MutantNo};

/// The rate before any rider has been tried, and the weight of riders that it is worth.
const AT_FIRST: (f64, f64) = (1e-6, 10_000.0);
/// The weight of riders after which a recording's own rate counts as much as that of all.
const OWN_WEIGHT: f64 = 100.0;
/// The same for an operator, and for an operator at a key, in expected kills.
const OPERATOR_KILLS: f64 = 2.0;
const NAMESAKE_KILLS: f64 = 0.5;

/// Kills, against the weight of the riders that were tried.
#[derive(Clone, Copy, Default)]
struct Rate {
    kills: f64,
    weight: f64,
}

impl Rate {
    fn add(&mut self, killed: bool, weight: f64) {
        self.kills += f64::from(killed);
        self.weight += weight;
    }

    /// Drawn towards `prior` as if that had been seen with a weight of `strength`.
    fn towards(self, prior: f64, strength: f64) -> f64 {
        (self.kills + prior * strength) / (self.weight + strength)
    }
}

pub(super) struct Surprises<'a> {
    census: &'a Census,
    all: Rate,
    of_subjects: Vec<Rate>,
    /// These two weigh a rider by the kills that were expected of it, so each gives a factor.
    of_operators: FxHashMap<usize, Rate>,
    of_namesakes: Vec<Rate>,
    /// For each fault, its place in `of_namesakes`: one for each operator and key.
    namesakes: Vec<u32>,
}

impl<'a> Surprises<'a> {
    pub(super) fn new(census: &'a Census) -> Self {
        let mut numbers = FxHashMap::default();
        let mut namesakes = vec![u32::MAX; census.faults().len()];
        for mutant in census.mutants() {
            let number = &mut namesakes[census.fault_of(mutant).index()];
            if *number == u32::MAX {
                let name = (census.mutant(mutant).operator.index(), census.key(mutant));
                let next = numbers.len() as u32;
                *number = *numbers.entry(name).or_insert(next);
            }
        }
        Self {
            census,
            all: Rate::default(),
            of_subjects: vec![Rate::default(); census.subjects().len()],
            of_operators: FxHashMap::default(),
            of_namesakes: vec![Rate::default(); numbers.len()],
            namesakes,
        }
    }

    fn namesake(&self, mutant: MutantNo) -> usize {
        self.namesakes[self.census.fault_of(mutant).index()] as usize
    }

    /// The recording's rate, and the factor of the operator at that key.
    fn parts(&self, mutant: MutantNo) -> (f64, f64) {
        let own = self.of_subjects[self.census.subject_of(mutant).index()];
        let operator = self.of_operators.get(&self.census.mutant(mutant).operator.index());
        let operator = operator.copied().unwrap_or_default().towards(1.0, OPERATOR_KILLS);
        let namesakes =
            self.of_namesakes[self.namesake(mutant)].towards(operator, NAMESAKE_KILLS / operator);
        (own.towards(self.all.towards(AT_FIRST.0, AT_FIRST.1), OWN_WEIGHT), namesakes)
    }

    /// For a rider that comes after so many `others` of its fault.
    pub(super) fn risk(&self, mutant: MutantNo, others: u32) -> f32 {
        let (rate, factor) = self.parts(mutant);
        (rate * factor * novelty(others)).min(1.0) as f32
    }

    pub(super) fn learn(&mut self, mutant: MutantNo, others: u32, killed: bool) {
        let ((rate, factor), novelty) = (self.parts(mutant), novelty(others));
        let (operator, namesake) =
            (self.census.mutant(mutant).operator.index(), self.namesake(mutant));
        self.all.add(killed, novelty);
        self.of_subjects[self.census.subject_of(mutant).index()].add(killed, novelty * factor);
        self.of_operators.entry(operator).or_default().add(killed, novelty * rate);
        self.of_namesakes[namesake].add(killed, novelty * rate);
    }
}

fn novelty(others: u32) -> f64 {
    f64::from(others.max(1)).recip()
}
