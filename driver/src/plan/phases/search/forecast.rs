//! Estimates the chance that a mutant will be killed, from the trace and the verdicts so far.
//!
//! The search uses the estimates to choose which mutants run alone and which share a pool. A wrong
//! estimate costs probes; it is never taken for a verdict.
//!
//! # The model
//!
//! Verdicts are counted in [`Group`]s of similar mutants. An estimate walks a chain of groups from
//! the least specific to the most, and smooths each group's kill rate towards the estimate so far. A
//! specific group therefore decides once it has a few verdicts, and the others decide until then.
//!
//! The first mutant of a fault to be tried is its *representative*, and the others are its
//! *siblings*. The first row that fits a mutant gives its estimate:
//!
//! | Mutant | Estimate |
//! |---|---|
//! | A representative | the chain: its operator; that and its field's [`History`]; both and its parent; both and its key |
//! | A sibling in a caught fault | the kill rate of that fault |
//! | A sibling at a place with an unexpected kill | the chain: all such siblings, with its operator |
//! | Any other sibling | the kill rate of all such siblings, times its [`novelty`] |
//!
//! Representatives and the last row's siblings are counted apart for each [`Read`] of their places.
//! They all start from the same chance, since tests may check a value that the client never reads.
//!
//! `docs/figures.md` says how many probes each term saves. Measure a new term with
//! `tests/bench/search`, on suites other than those that suggested it.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::reads::{Read, Reads};
use crate::model::{FaultNo, FieldNo, MutantIndex, MutantNo, TargetNo};

/// From about this chance of a kill on, pooling needs more probes than running each mutant alone.
pub(super) const LIKELY: f32 = 0.33;
/// Below this chance a mutant is expected to survive, and is not held back until more is known.
pub(super) const UNLIKELY: f32 = 0.02;
/// No group's estimate is lower, so that every member of a failed pool keeps some weight.
const LEAST_CHANCE: f64 = 1e-6;

/// A representative's chance before any verdict. It is below [`LIKELY`], so a run starts with pools.
const REPRESENTATIVE_PRIOR: f64 = 0.25;
/// The first chance of a sibling at a place with an unexpected kill. It is above [`LIKELY`], since a
/// test probably checks that very value.
const SAME_PLACE_PRIOR: f64 = 0.5;
/// In a chain, the estimate so far counts as this many verdicts. It is less than one, so that a
/// single verdict in the next group outweighs it.
const CHAIN_SMOOTHING: f64 = 0.7;
/// A caught fault's rate is smoothed towards zero by this many verdicts. It is so few that one kill
/// makes the next sibling likely, even after the representative survived.
const CAUGHT_FAULT_SMOOTHING: f64 = 0.25;
/// Other siblings start at [`LEAST_CHANCE`], which counts as this many verdicts. There can be
/// millions of them, and a few early kills must not split them into thousands of pools.
const OTHER_SIBLINGS_SMOOTHING: f64 = 10_000.0;
/// The same for the siblings that the client reads, which are far fewer.
const READ_SIBLINGS_SMOOTHING: f64 = 100.0;

/// In a failed pool, a mutant gains this share of the kill rate of its operator and key. That puts
/// it ahead of the [`UNLIKELY`] members, but not of those that were at real risk.
const SAME_KEY_SUSPICION: f64 = 0.03;
/// The rate of an operator and key is smoothed towards zero by this many verdicts, so that one kill
/// counts for half as much as many.
const SAME_KEY_SMOOTHING: f64 = 1.0;

/// A value is taken to be unread after this many of its representatives survived. The first two
/// remove the value and make it null, and a client may allow for one of those and still read it.
const SURVIVORS_OF_AN_UNREAD_VALUE: f64 = 2.0;
/// A field's [`History`] counts kills up to this number. One kill may only show that the key is
/// required, and a second shows that the value is used.
const MOST_KILLS_IN_A_HISTORY: u32 = 2;

/// Each verdict on an operator and key lets a round try this many more such representatives, so
/// that a key of a thousand endpoints takes only a few rounds.
const REPRESENTATIVES_PER_VERDICT: u32 = 4;
/// Where every mutant needs a verdict, each one in a fault lets a round try this many more siblings.
/// It is fewer than for representatives, since tests often check only a list's first elements.
const SIBLINGS_PER_VERDICT: u32 = 2;

/// The verdicts of some mutants.
#[derive(Clone, Copy, Default)]
struct KillRate {
    kills: u32,
    /// The number of verdicts, of which some may count as a fraction.
    verdicts: f64,
}

impl KillRate {
    fn add(&mut self, killed: bool, weight: f64) {
        if killed {
            self.kills += 1;
        }
        self.verdicts += weight;
    }

    /// Returns the rate as if `smoothing` more verdicts had been seen, with the rate `prior`.
    fn smoothed(self, prior: f64, smoothing: f64) -> f64 {
        let rate = (f64::from(self.kills) + prior * smoothing) / (self.verdicts + smoothing);
        rate.clamp(LEAST_CHANCE, 1.0)
    }
}

/// What has become of the earlier representatives of a field, which had other operators, and how the
/// client reads the place of the next.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct History {
    read: Read,
    kills: u32,
    has_survivor: bool,
}

/// Mutants whose verdicts are counted together. An operator is given by its index, and a key, which
/// is the name of a property or header, by its hash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    /// The representatives with one operator, at places that are read in the same way.
    Operator { operator: usize, read: Read },
    /// The representatives with one operator, in fields with the same history.
    OperatorAndHistory { operator: usize, history: History },
    /// The representatives with one operator, in a parent's children with the same history.
    OperatorHistoryAndParent { operator: usize, history: History, parent: Option<FieldNo> },
    /// The representatives with one operator and key, in fields with the same history.
    OperatorHistoryAndKey { operator: usize, history: History, key: u64 },
    /// The representatives and the killed siblings with one operator and key.
    OperatorAndKey { operator: usize, key: u64 },
    /// The siblings in [`SiblingCase::Other`], each weighted by its novelty.
    OtherSiblings { read: Read },
    /// The siblings at places with an unexpected kill.
    AfterUnexpectedKill,
    /// The siblings with one operator, at places with an unexpected kill.
    OperatorAfterUnexpectedKill { operator: usize },
}

/// A representative's chance of being killed.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub chance: f32,
    /// The groups that gave the chance, from the least specific to the most.
    chain: [Group; 4],
}

/// A limit on the similar mutants in one round. The first verdicts will tell about the rest.
pub(super) struct Quota {
    pub key: QuotaKey,
    pub limit: u32,
}

/// Mutants with equal keys count against the same [`Quota`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct QuotaKey(Similar);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Similar {
    Representatives(Group),
    Siblings(FaultNo),
}

/// The rows of the model that are about siblings.
enum SiblingCase {
    InCaughtFault,
    AfterUnexpectedKill([Group; 2]),
    Other,
}

pub(super) struct Forecast<'a> {
    index: &'a MutantIndex,
    reads: Reads,
    groups: FxHashMap<Group, KillRate>,
    /// The verdicts of each field's representatives.
    fields: Vec<KillRate>,
    /// The verdicts of each fault's mutants.
    faults: Vec<KillRate>,
    /// The places, in their recordings, at which a mutant was killed that was expected to survive.
    unexpected_kills: FxHashSet<(TargetNo, u32)>,
    /// The representatives that await a verdict, each with the estimate that it was planned with.
    planned: FxHashMap<MutantNo, Estimate>,
}

impl<'a> Forecast<'a> {
    pub(super) fn new(index: &'a MutantIndex, reads: Reads) -> Self {
        Self {
            index,
            reads,
            groups: FxHashMap::default(),
            fields: vec![KillRate::default(); index.fields().len()],
            faults: vec![KillRate::default(); index.faults().len()],
            unexpected_kills: FxHashSet::default(),
            planned: FxHashMap::default(),
        }
    }

    /// Tells whether `mutant` is inside a value that could be destroyed with no test noticing. The
    /// nearest enclosing value with a verdict decides, unless the client was seen to read the place.
    pub(super) fn is_unread(&self, mutant: MutantNo) -> bool {
        if self.read(mutant) < Read::Unknown {
            return false;
        }
        let parent = self.parent(self.index.field_of(mutant));
        let nearest_tried = std::iter::successors(parent, |field| self.parent(*field))
            // A body's root is left out, because no operator destroys it.
            .filter(|field| self.parent(*field).is_some())
            .map(|field| self.fields[field.index()])
            .find(|rate| rate.verdicts > 0.0);
        nearest_tried
            .is_some_and(|rate| rate.kills == 0 && rate.verdicts >= SURVIVORS_OF_AN_UNREAD_VALUE)
    }

    pub(super) fn estimate_representative(&self, mutant: MutantNo) -> Estimate {
        let (operator, key) = (self.operator(mutant), self.key(mutant));
        let field = self.index.field_of(mutant);
        let read = self.read(mutant);
        let (history, parent) = (self.history(field, read), self.parent(field));
        let chain = [
            Group::Operator { operator, read },
            Group::OperatorAndHistory { operator, history },
            Group::OperatorHistoryAndParent { operator, history, parent },
            Group::OperatorHistoryAndKey { operator, history, key },
        ];
        Estimate { chance: self.along_chain(REPRESENTATIVE_PRIOR, &chain) as f32, chain }
    }

    /// Returns a sibling's chance of being killed. `ahead` is the number of its fault's mutants that
    /// are queued before it, and so have no verdict yet.
    pub(super) fn estimate_sibling(&self, mutant: MutantNo, ahead: u32) -> f32 {
        let fault = self.faults[self.index.fault_of(mutant).index()];
        let chance = match self.sibling_case(mutant) {
            SiblingCase::InCaughtFault => fault.smoothed(0.0, CAUGHT_FAULT_SMOOTHING),
            SiblingCase::AfterUnexpectedKill(chain) => self.along_chain(SAME_PLACE_PRIOR, &chain),
            SiblingCase::Other => {
                let read = self.read(mutant);
                let smoothing = match read {
                    Read::Required | Read::Optional => READ_SIBLINGS_SMOOTHING,
                    Read::Unknown | Read::Never => OTHER_SIBLINGS_SMOOTHING,
                };
                let rate =
                    self.rate(Group::OtherSiblings { read }).smoothed(LEAST_CHANCE, smoothing);
                rate * novelty(fault.verdicts + f64::from(ahead))
            }
        };
        chance as f32
    }

    /// Returns the weight of `mutant` when its pool has failed and is bisected. The estimate was
    /// probably wrong for one member, so kills of the same operator and key elsewhere count too.
    pub(super) fn weight_in_failed_pool(&self, mutant: MutantNo) -> f32 {
        let chance = match self.planned.get(&mutant) {
            Some(estimate) => estimate.chance,
            None => self.estimate_sibling(mutant, 0),
        };
        let same_key = self.rate(self.same_key(mutant)).smoothed(0.0, SAME_KEY_SMOOTHING);
        chance + (same_key * SAME_KEY_SUSPICION) as f32
    }

    pub(super) fn representative_quota(&self, estimate: &Estimate) -> Quota {
        let [.., same_key] = estimate.chain;
        let verdicts = self.rate(same_key).verdicts as u32;
        Quota {
            key: QuotaKey(Similar::Representatives(same_key)),
            limit: 1 + REPRESENTATIVES_PER_VERDICT * verdicts,
        }
    }

    pub(super) fn sibling_quota(&self, mutant: MutantNo) -> Quota {
        let fault = self.index.fault_of(mutant);
        let limit = if self.index.covers() {
            // One kill settles the whole fault, so a second one in the round would be wasted.
            1
        } else {
            1 + SIBLINGS_PER_VERDICT * self.faults[fault.index()].verdicts as u32
        };
        Quota { key: QuotaKey(Similar::Siblings(fault)), limit }
    }

    /// Notes that `mutant` goes into a round as a representative. Its verdict will be counted in the
    /// groups of `estimate`, even if its field's history has changed by then.
    pub(super) fn plan_representative(&mut self, mutant: MutantNo, estimate: Estimate) {
        self.planned.insert(mutant, estimate);
    }

    /// Counts a verdict. A mutant that was not planned as a representative counts as a sibling.
    pub(super) fn learn(&mut self, mutant: MutantNo, killed: bool) {
        match self.planned.remove(&mutant) {
            Some(estimate) => self.learn_from_representative(mutant, estimate, killed),
            None => self.learn_from_sibling(mutant, killed),
        }
        self.faults[self.index.fault_of(mutant).index()].add(killed, 1.0);
    }

    fn learn_from_representative(&mut self, mutant: MutantNo, estimate: Estimate, killed: bool) {
        self.count(&estimate.chain, killed);
        self.count(&[self.same_key(mutant)], killed);
        self.fields[self.index.field_of(mutant).index()].add(killed, 1.0);
        if killed && estimate.chance < UNLIKELY {
            self.unexpected_kills.insert(self.place(mutant));
        }
    }

    fn learn_from_sibling(&mut self, mutant: MutantNo, killed: bool) {
        match self.sibling_case(mutant) {
            SiblingCase::InCaughtFault => {}
            SiblingCase::AfterUnexpectedKill(chain) => self.count(&chain, killed),
            SiblingCase::Other => {
                let earlier = self.faults[self.index.fault_of(mutant).index()].verdicts;
                let group = Group::OtherSiblings { read: self.read(mutant) };
                self.groups.entry(group).or_default().add(killed, novelty(earlier));
                if killed {
                    self.unexpected_kills.insert(self.place(mutant));
                }
            }
        }
        // Surviving siblings are so many that they would hide the kills of their key.
        if killed {
            self.count(&[self.same_key(mutant)], true);
        }
    }

    fn sibling_case(&self, mutant: MutantNo) -> SiblingCase {
        if self.faults[self.index.fault_of(mutant).index()].kills > 0 {
            SiblingCase::InCaughtFault
        } else if self.unexpected_kills.contains(&self.place(mutant)) {
            SiblingCase::AfterUnexpectedKill([
                Group::AfterUnexpectedKill,
                Group::OperatorAfterUnexpectedKill { operator: self.operator(mutant) },
            ])
        } else {
            SiblingCase::Other
        }
    }

    fn history(&self, field: FieldNo, read: Read) -> History {
        // A status, a header and a body's root have no parent. Their operators change unrelated
        // things, so one verdict says little about the next.
        if self.parent(field).is_none() {
            return History { read, ..History::default() };
        }
        let KillRate { kills, verdicts } = self.fields[field.index()];
        History {
            read,
            kills: kills.min(MOST_KILLS_IN_A_HISTORY),
            has_survivor: verdicts > f64::from(kills),
        }
    }

    /// Smooths the rate of each group towards the result for the group before it.
    fn along_chain(&self, prior: f64, chain: &[Group]) -> f64 {
        chain
            .iter()
            .fold(prior, |so_far, group| self.rate(*group).smoothed(so_far, CHAIN_SMOOTHING))
    }

    fn rate(&self, group: Group) -> KillRate {
        self.groups.get(&group).copied().unwrap_or_default()
    }

    fn count(&mut self, groups: &[Group], killed: bool) {
        for group in groups {
            self.groups.entry(*group).or_default().add(killed, 1.0);
        }
    }

    fn same_key(&self, mutant: MutantNo) -> Group {
        Group::OperatorAndKey { operator: self.operator(mutant), key: self.key(mutant) }
    }

    fn read(&self, mutant: MutantNo) -> Read {
        self.reads.of(self.index, mutant)
    }

    fn operator(&self, mutant: MutantNo) -> usize {
        self.index.mutant(mutant).operator.index()
    }

    fn key(&self, mutant: MutantNo) -> u64 {
        FxBuildHasher.hash_one(self.index.key(mutant))
    }

    fn place(&self, mutant: MutantNo) -> (TargetNo, u32) {
        (self.index.target_of(mutant), self.index.mutant(mutant).place)
    }

    fn parent(&self, field: FieldNo) -> Option<FieldNo> {
        self.index.fields()[field.index()].parent
    }
}

/// Returns how much a sibling counts after `earlier` mutants of its fault. The tenth seldom does
/// what nine didn't, so a long list is expected to hold few more kills than a short one.
fn novelty(earlier: f64) -> f64 {
    1.0 / earlier.max(1.0)
}
