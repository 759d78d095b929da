//! Chooses a round's probes: likely kills run alone, and the other mutants share pools.
//!
//! Only a probe with one mutant can kill it, so a pool saves probes only if it passes. A recording
//! gets the first of these that it has: its likely representatives, its likely siblings, or pools.
//! Pools come last so that the mutants which the single probes leave over can join them.

use rustc_hash::FxHashMap;

use super::forecast::{Estimate, Forecast, LIKELY, Quota, QuotaKey, UNLIKELY};
use crate::model::MutantNo;
use crate::model::Verdicts;
use crate::plan::pack::{bits, pack};

/// A pool is filled up to this many expected kills. Kills come in clusters, so about half of such
/// pools pass, and that is when a probe's result tells the most.
const EXPECTED_KILLS_PER_POOL: f32 = 1.0;
/// A recording gets at most this many pools in a round, so that the next round can learn from them.
const MOST_POOLS: usize = 16;
/// Pools with only siblings hold the same faults and tend to fail together, so there are fewer.
const MOST_SIBLING_POOLS: usize = 8;

/// The first round has about this many single probes, since the forecast knows nothing yet.
const FIRST_ROUND_SINGLES: usize = 16;
/// A round may have one more single probe for each so many probes before it. What a round risks on
/// stale estimates thus stays a small part of the run.
const PROBES_PER_EXTRA_SINGLE: usize = 4;
/// Rounds stop growing at this many single probes, which keep all jobs busy.
const MOST_ROUND_SINGLES: usize = 1024;
/// However many recordings share a round, each may have this many single probes, and so advances.
const FEWEST_SINGLES_PER_RECORDING: usize = 2;
/// A recording has at most this many single probes in a round, since its verdicts are alike and the
/// first ones may show that the rest can be pooled.
const MOST_SINGLES_PER_RECORDING: usize = 64;

/// The mutants of one probe, in order.
type Pool = Vec<MutantNo>;

/// The mutants of one recording that wait for a verdict.
#[derive(Default)]
pub(super) struct Queue {
    /// The representatives are sorted by place, and within a place in the order to try them.
    pub representatives: Vec<MutantNo>,
    /// The siblings are sorted by number.
    pub siblings: Vec<MutantNo>,
    /// The number of pools in the last round with only siblings, or zero if a pool has failed since.
    sibling_pools: usize,
}

impl Queue {
    pub(super) fn is_empty(&self) -> bool {
        self.representatives.is_empty() && self.siblings.is_empty()
    }

    /// Makes the siblings start again with one pool a round, as more would likely fail too.
    pub(super) fn note_failed_pool(&mut self) {
        self.sibling_pools = 0;
    }

    /// Returns the number of pools for a round with only siblings. It doubles while they pass.
    fn widen_sibling_pools(&mut self) -> usize {
        self.sibling_pools = (self.sibling_pools * 2).clamp(1, MOST_SIBLING_POOLS);
        self.sibling_pools
    }
}

/// A mutant that may join a pool, with its chance of being killed.
#[derive(Clone, Copy)]
struct Candidate {
    mutant: MutantNo,
    chance: f32,
}

/// Plans one round, a recording at a time. The recordings share the round's quotas.
pub(super) struct Round<'a, 'c> {
    verdicts: &'a Verdicts<'c>,
    forecast: &'a mut Forecast<'c>,
    singles_per_recording: usize,
    used_quotas: FxHashMap<QuotaKey, u32>,
}

impl<'a, 'c> Round<'a, 'c> {
    /// Starts a round for the `recordings` that have mutants waiting.
    pub(super) fn new(
        verdicts: &'a Verdicts<'c>,
        forecast: &'a mut Forecast<'c>,
        probes_so_far: usize,
        recordings: usize,
    ) -> Self {
        let singles = FIRST_ROUND_SINGLES + probes_so_far / PROBES_PER_EXTRA_SINGLE;
        let singles_per_recording = (singles.min(MOST_ROUND_SINGLES) / recordings.max(1))
            .clamp(FEWEST_SINGLES_PER_RECORDING, MOST_SINGLES_PER_RECORDING);
        Self { verdicts, forecast, singles_per_recording, used_quotas: FxHashMap::default() }
    }

    /// Returns the next probes of one recording. There are none if the recordings before it have
    /// used up the quotas that it needs; it then waits for their verdicts.
    pub(super) fn plan(&mut self, queue: &mut Queue) -> Vec<Pool> {
        queue.representatives.retain(|mutant| self.verdicts.is_pending(*mutant));
        let (alone, pooled): (Vec<_>, Vec<_>) = self
            .next_at_each_place(&queue.representatives)
            .into_iter()
            .partition(|(mutant, estimate)| self.runs_alone(*mutant, estimate));
        if !alone.is_empty() {
            return self.single_representatives(alone);
        }

        queue.siblings.retain(|mutant| self.verdicts.is_pending(*mutant));
        let siblings = self.estimate_siblings(&queue.siblings);
        if siblings.iter().any(|sibling| sibling.chance >= LIKELY) {
            return self.single_siblings(siblings);
        }

        let mut members = self.admit_siblings(siblings);
        if pooled.is_empty() {
            return self.fill_pools(members, queue.widen_sibling_pools());
        }
        let representatives = self.admit_representatives(pooled);
        if representatives.is_empty() {
            return Vec::new();
        }
        // The siblings only fill the pools that the representatives need anyway.
        let expected_kills: f32 = representatives.iter().map(|member| member.chance).sum();
        let pools = (expected_kills / EXPECTED_KILLS_PER_POOL) as usize + 1;
        members.extend(representatives);
        self.fill_pools(members, pools.min(MOST_POOLS))
    }

    /// Takes one representative from each place, because its verdict tells about the next one there.
    fn next_at_each_place(&self, representatives: &[MutantNo]) -> Vec<(MutantNo, Estimate)> {
        let place = |mutant: &MutantNo| self.verdicts.index.mutant(*mutant).place;
        representatives
            .chunk_by(|left, right| place(left) == place(right))
            .map(|at_place| (at_place[0], self.forecast.estimate_representative(at_place[0])))
            .collect()
    }

    fn runs_alone(&self, representative: MutantNo, estimate: &Estimate) -> bool {
        let index = self.verdicts.index;
        // A changed status or an emptied list keeps the client from reading the other mutants.
        let masks_others = index.faults()[index.fault_of(representative).index()].per_exchange;
        masks_others || estimate.chance >= LIKELY
    }

    fn estimate_siblings(&self, siblings: &[MutantNo]) -> Vec<Candidate> {
        let mut queued_by_fault = FxHashMap::default();
        let mut candidates = Vec::with_capacity(siblings.len());
        for &mutant in siblings {
            let ahead = queued_by_fault.entry(self.verdicts.index.fault_of(mutant)).or_insert(0);
            let chance = self.forecast.estimate_sibling(mutant, *ahead);
            candidates.push(Candidate { mutant, chance });
            *ahead += 1;
        }
        candidates
    }

    fn single_representatives(&mut self, representatives: Vec<(MutantNo, Estimate)>) -> Vec<Pool> {
        let mut singles = Vec::new();
        for (mutant, estimate) in representatives {
            if singles.len() == self.singles_per_recording {
                break;
            }
            if self.claim(self.forecast.representative_quota(&estimate)) {
                self.forecast.plan_representative(mutant, estimate);
                singles.push(vec![mutant]);
            }
        }
        singles
    }

    fn single_siblings(&mut self, siblings: Vec<Candidate>) -> Vec<Pool> {
        let mut singles = Vec::new();
        for Candidate { mutant, chance } in siblings {
            if singles.len() == self.singles_per_recording {
                break;
            }
            if chance >= LIKELY && self.claim(self.forecast.sibling_quota(mutant)) {
                singles.push(vec![mutant]);
            }
        }
        singles
    }

    /// Keeps the representatives that are expected to survive, and others while their quotas last.
    fn admit_representatives(&mut self, waiting: Vec<(MutantNo, Estimate)>) -> Vec<Candidate> {
        let mut admitted = Vec::new();
        for (mutant, estimate) in waiting {
            let chance = estimate.chance;
            if chance < UNLIKELY || self.claim(self.forecast.representative_quota(&estimate)) {
                self.forecast.plan_representative(mutant, estimate);
                admitted.push(Candidate { mutant, chance });
            }
        }
        admitted
    }

    /// Keeps the siblings that are expected to survive, and others while their quotas last.
    fn admit_siblings(&mut self, mut siblings: Vec<Candidate>) -> Vec<Candidate> {
        siblings.retain(|sibling| {
            sibling.chance < UNLIKELY || self.claim(self.forecast.sibling_quota(sibling.mutant))
        });
        siblings
    }

    /// Uses one unit of `quota`, or returns false if the round has none left.
    fn claim(&mut self, quota: Quota) -> bool {
        let used = self.used_quotas.entry(quota.key).or_default();
        if *used >= quota.limit {
            return false;
        }
        *used += 1;
        true
    }

    /// Puts each member into the first of `count` pools that has room, and no mutant that overlaps
    /// it. A member that fits into none waits for a later round.
    fn fill_pools(&self, mut members: Vec<Candidate>, count: usize) -> Vec<Pool> {
        members.sort_by_key(|member| member.mutant);
        let mut expected_kills = vec![0.0; count];
        // `pack` asks about the members in order, so one pass finds the chance of each.
        let mut remaining = members.iter();
        let choose_pool = |mutant, allowed_pools| {
            let chance = remaining.find(|member| member.mutant == mutant)?.chance;
            let pool =
                bits(allowed_pools).find(|pool| expected_kills[*pool] < EXPECTED_KILLS_PER_POOL)?;
            expected_kills[pool] += chance;
            Some(pool)
        };
        pack(self.verdicts.index, members.iter().map(|member| member.mutant), count, choose_pool)
    }
}
