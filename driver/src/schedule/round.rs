//! Chooses a round's probes: likely kills singly, and the rest in pools that will mostly pass.

use rustc_hash::FxHashMap;

use super::census::MutantNo;
use super::forecast::{Forecast, Guess, LIKELY, Quota, UNLIKELY};
use super::ledger::Ledger;
use super::pack::{bits, pack};

/// The kills that a pool may be expected to hold. They come in clumps, so about half of such pools
/// pass, and a probe's result tells the most.
const POOL_RISK: f32 = 1.0;
/// The pools that one recording gets in a round, so that the next can learn from them.
const POOLS: usize = 16;
/// Pools of nothing but riders hold the same faults, and so tend to fail together.
const POOLS_OF_RIDERS: usize = 8;

/// The mutants of one recording that are due.
#[derive(Default)]
pub(super) struct Queue {
    /// By place, and within a place in the order to try them.
    pub scouts: Vec<MutantNo>,
    /// In order.
    pub riders: Vec<MutantNo>,
    /// The pools that the riders last had to themselves. It doubles with each round that passes.
    pub width: usize,
}

impl Queue {
    pub(super) fn is_empty(&self) -> bool {
        self.scouts.is_empty() && self.riders.is_empty()
    }
}

pub(super) struct Round<'a> {
    ledger: &'a Ledger<'a>,
    forecast: &'a Forecast<'a>,
    /// The single probes that one recording may have.
    singles: usize,
    claimed: FxHashMap<u64, u32>,
}

impl<'a> Round<'a> {
    /// Rounds start small, while little is known, and grow with the `probes` run so far.
    pub(super) fn new(
        ledger: &'a Ledger<'a>,
        forecast: &'a Forecast<'a>,
        probes: usize,
        recordings: usize,
    ) -> Self {
        let size = (16 + probes / 4).min(1024);
        let singles = (size / recordings.max(1)).clamp(2, 64);
        Self { ledger, forecast, singles, claimed: FxHashMap::default() }
    }

    fn claim(&mut self, quotas: &[Quota]) -> bool {
        let used = |quota: &Quota| self.claimed.get(&quota.key).copied().unwrap_or(0);
        let granted = quotas.iter().all(|quota| used(quota) < quota.most);
        if granted {
            quotas.iter().for_each(|quota| *self.claimed.entry(quota.key).or_default() += 1);
        }
        granted
    }

    /// The next probes of one recording. Pools wait until its likely kills are done, so that what
    /// those leave behind doesn't need pools of its own.
    pub(super) fn plan(
        &mut self,
        queue: &mut Queue,
        guesses: &mut FxHashMap<MutantNo, Guess>,
    ) -> Vec<Vec<MutantNo>> {
        let (ledger, forecast, census) = (self.ledger, self.forecast, self.ledger.census);
        queue.scouts.retain(|mutant| ledger.is_pending(*mutant));
        let places =
            queue.scouts.chunk_by(|a, b| census.mutant(*a).place == census.mutant(*b).place);
        let next = places.map(|scouts| (scouts[0], forecast.guess(scouts[0])));
        // A changed status or an emptied list keeps the client from reading anything else.
        let hides_others = |it| census.faults()[census.fault_of(it).index()].per_exchange;
        let (likely, others): (Vec<_>, Vec<_>) =
            next.partition(|(mutant, guess)| guess.risk >= LIKELY || hides_others(*mutant));

        if !likely.is_empty() {
            let most = self.singles;
            let granted = |(mutant, guess): &(_, _)| self.claim(&forecast.quotas(*mutant, guess));
            let singles: Vec<_> = likely.into_iter().filter(granted).take(most).collect();
            guesses.extend(singles.iter().copied());
            return singles.into_iter().map(|(mutant, _)| vec![mutant]).collect();
        }

        queue.riders.retain(|mutant| ledger.is_pending(*mutant));
        let mut ahead = FxHashMap::default();
        let with_risk = |rider: &MutantNo| {
            let ahead = ahead.entry(census.fault_of(*rider)).and_modify(|it| *it += 1).or_insert(0);
            (*rider, forecast.risk(*rider, *ahead))
        };
        let mut members: Vec<_> = queue.riders.iter().map(with_risk).collect();
        if members.iter().any(|member| member.1 >= LIKELY) {
            let most = self.singles;
            let likely = members.into_iter().filter(|member| member.1 >= LIKELY);
            let granted = likely.filter(|member| self.claim(&[forecast.quota(member.0)]));
            return granted.take(most).map(|member| vec![member.0]).collect();
        }
        members.retain(|(it, risk)| *risk < UNLIKELY || self.claim(&[forecast.quota(*it)]));

        let mut scouts_risk = 0.0;
        for (mutant, guess) in &others {
            if guess.risk < UNLIKELY || self.claim(&forecast.quotas(*mutant, guess)) {
                guesses.insert(*mutant, *guess);
                members.push((*mutant, guess.risk));
                scouts_risk += guess.risk;
            }
        }
        if !others.is_empty() && scouts_risk == 0.0 {
            return Vec::new();
        }
        // While there are scouts, riders only fill the pools that those need anyway.
        let width = if others.is_empty() {
            queue.width = (queue.width * 2).clamp(1, POOLS_OF_RIDERS);
            queue.width
        } else {
            (scouts_risk / POOL_RISK) as usize + 1
        };
        members.sort_by_key(|member| member.0);
        self.pools(&members, width.min(POOLS))
    }

    fn pools(&self, members: &[(MutantNo, f32)], width: usize) -> Vec<Vec<MutantNo>> {
        let mut load = [0.0; POOLS];
        let mut risks = members.iter();
        pack(self.ledger.census, members.iter().map(|member| member.0), width, |mutant, free| {
            let risk = risks.find(|member| member.0 == mutant)?.1;
            let pool = bits(free).find(|pool| load[*pool] < POOL_RISK)?;
            load[pool] += risk;
            Some(pool)
        })
    }
}
