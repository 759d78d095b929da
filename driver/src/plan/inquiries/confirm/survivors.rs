//! Confirms the survivors of a whole run, and draws them again until a drawing shows nothing new.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashSet;

use super::drawing::{Pool, draw};
use super::exact::{Misses, serve_exactly};
use crate::model::{Evidence, MutantIndex, MutantNo, Reason, RunEvent, Status, TargetNo, Verdicts};
use crate::mutation::MutantId;
use crate::plan::halving::narrow;
use crate::plan::inquiries::solo::settle_singly;
use crate::plan::planner::Planner;
use crate::plan::probe::{Change, Probe};
use crate::plan::sieve::Sieve;

/// One survivor is run alone for every this many probes of the run, within [`SAMPLE`].
const PROBES_PER_SAMPLED: usize = 40;
const SAMPLE: (usize, usize) = (16, 256);
/// Where more places than this hide one kill, nearly any change does, and parting them would not help.
const MOST_HIDING_PLACES: usize = 8;

/// Confirms the survivors of each recording, unless an earlier run has confirmed just those.
pub(in crate::plan) async fn survivors(planner: &Planner<'_, '_>, random: &mut Xoshiro256PlusPlus) {
    let is_due = |target: &TargetNo| {
        let verdicts = planner.verdicts();
        confirmation(&verdicts, *target)
            .is_some_and(|it| !verdicts.evidence.contains(&(*target, it)))
    };
    let due: BTreeSet<_> = planner.index.recordings().filter(is_due).collect();
    planner.begin("confirming");
    let mut known_kills: FxHashSet<_> = planner.verdicts().kills().keys().copied().collect();
    serve_exactly(planner, draw_all(planner, &due, random)).await;
    sample_alone(planner, &due, random).await;

    // Where pools hid one kill they may hide more, so its recording is drawn again.
    loop {
        let mut late_kills = Vec::from_iter(planner.verdicts().kills().keys().copied());
        late_kills.retain(|mutant| known_kills.insert(*mutant));
        if late_kills.is_empty() {
            break;
        }
        planner.begin("redrawing");
        find_hiding_places(planner, &late_kills, random).await;
        let targets = late_kills.iter().map(|mutant| planner.index.target_of(*mutant)).collect();
        let mut sieve = Sieve::new(planner);
        sieve.add(draw_all(planner, &targets, random));
        sieve.sift(&mut Misses { planner, others: Vec::new() }, 1).await;
    }
    for target in due {
        let confirmed = confirmation(&planner.verdicts(), target);
        confirmed.into_iter().for_each(|it| planner.record(RunEvent::Evidence(target, it)));
    }
}

fn survivors_of(planner: &Planner, target: TargetNo) -> Vec<MutantNo> {
    planner.verdicts().with_status(target, Status::Survived).collect()
}

fn draw_all(
    planner: &Planner,
    targets: &BTreeSet<TargetNo>,
    random: &mut Xoshiro256PlusPlus,
) -> Vec<Pool> {
    targets
        .iter()
        .flat_map(|target| draw(planner, survivors_of(planner, *target), random))
        .collect()
}

/// The evidence that would say that the present survivors of `target` are confirmed, if it has any.
fn confirmation(verdicts: &Verdicts, target: TargetNo) -> Option<Evidence> {
    let survivors = verdicts.with_status(target, Status::Survived);
    let ids = survivors.map(|mutant| verdicts.index.id(mutant).0);
    ids.reduce(|all, id| all ^ id).map(|all| Evidence::Confirmed(MutantId(all)))
}

/// Runs a sample of the pooled survivors of `targets` alone, and records how many were killed after all.
async fn sample_alone(
    planner: &Planner<'_, '_>,
    targets: &BTreeSet<TargetNo>,
    random: &mut Xoshiro256PlusPlus,
) {
    let index = planner.index;
    // One survivor of each fault is drawn first, or the elements of a long list would fill the sample.
    let mut seen = vec![0u32; index.faults().len()];
    let mut drawn = vec![None; index.faults().len()];
    let mutants = targets.iter().flat_map(|target| index.mutants_of(*target));
    for mutant in mutants.filter(|mutant| planner.verdicts().is_pooled(*mutant)) {
        let fault = index.fault_of(mutant).index();
        seen[fault] += 1;
        if random.random_range(0..seen[fault]) == 0 {
            drawn[fault] = Some(mutant);
        }
    }
    let mut sample: Vec<_> = drawn.into_iter().flatten().collect();
    sample.shuffle(random);
    let (fewest, most) = SAMPLE;
    sample.truncate((planner.verdicts().probes as usize / PROBES_PER_SAMPLED).clamp(fewest, most));

    settle_singly(planner, &sample, planner.rung).await;
    let missed = sample.iter().filter(|one| planner.verdicts().kills().contains_key(one)).count();
    planner.record(RunEvent::Audit { sampled: sample.len() as u64, missed: missed as u64 });
}

/// Finds the places where a survivor hides the kills in its pool.
///
/// A changed id can send the tests to other data, so that nothing beside that id matters any more.
/// Almost every pool has a mutant of the id, so drawing again seldom helps. A kill that was found late
/// shows such a place: served beside it, the killed mutant passes. One is tried for each recording and killer.
async fn find_hiding_places(
    planner: &Planner<'_, '_>,
    late_kills: &[MutantNo],
    random: &mut Xoshiro256PlusPlus,
) {
    let index = planner.index;
    let mut examples = BTreeMap::new();
    for &mutant in late_kills {
        if let Some(kill) =
            planner.verdicts().kills().get(&mutant).filter(|it| it.reason != Reason::Timeout)
        {
            examples.insert((index.target_of(mutant), kill.tests.first().cloned()), mutant);
        }
    }
    let with_pools = examples.into_values().map(|killed| {
        let mut others = survivors_of(planner, index.target_of(killed));
        others.retain(|other| !planner.may_hide(*other) && are_apart(index, *other, killed));
        (killed, draw(planner, others, random))
    });
    let find = async |(killed, pools): (MutantNo, Vec<Pool>)| {
        let hides = async |others: &[MutantNo]| {
            let mut pool: Pool = [others, &[killed]].concat();
            pool.sort_unstable();
            planner.ask(&Probe::selected(Change::Mutants(pool), planner.rung)).await.has_passed()
        };
        if hides(&[]).await {
            return;
        }
        let mut found = 0;
        for mut pool in pools {
            pool.retain(|other| found < MOST_HIDING_PLACES && !planner.may_hide(*other));
            // One cause is looked for at a time, since a pool that hides the kill may have thousands.
            let mut causes = Vec::new();
            if !pool.is_empty() && hides(&pool).await {
                while pool.len() > 2 {
                    let first_half: Pool = pool.drain(..pool.len() / 2).collect();
                    pool = if hides(&first_half).await { first_half } else { pool };
                }
                causes = narrow(vec![pool], hides).await;
            }
            found += causes.len();
            causes.into_iter().for_each(|cause| planner.note_hiding_place(cause));
        }
    };
    join_all(with_pools.map(find)).await;
}

/// Whether neither mutant's place holds the other's. Both are of one recording.
fn are_apart(index: &MutantIndex, left: MutantNo, right: MutantNo) -> bool {
    let ends_before = |first, second| index.place(first).end <= index.mutant(second).place;
    ends_before(left, right) || ends_before(right, left)
}
