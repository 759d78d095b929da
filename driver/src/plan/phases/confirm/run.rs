//! Chooses the survivors to confirm, and draws them until a drawing shows nothing new.

use std::collections::BTreeSet;

use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashSet;

use super::drawing::{draw, join};
use super::find_kills::{find_kills, redraw};
use super::hiding::find_hiding_places;
use crate::model::{Evidence, MutantNo, RunEvent, Rung, Status, TargetNo, Verdicts};
use crate::mutation::MutantId;
use crate::plan::phases::audit;
use crate::plan::planner::{Planner, Stop};

/// How many pools with mutants of every recording are run in a round. The first round is small,
/// because a selection that lacks a test would fail every pool, and each later one is four times as
/// large. The pools take much memory.
const FIRST_JOINED_ROUND: usize = 4;
const LARGEST_JOINED_ROUND: usize = 64;

/// Confirms the survivors of each recording, unless an earlier run has confirmed just those.
pub(in crate::plan) fn survivors(
    planner: &mut Planner,
    random: &mut Xoshiro256PlusPlus,
) -> Result<(), Stop> {
    let (index, verdicts) = (planner.index, planner.verdicts());
    let is_due = |target: &TargetNo| {
        confirmation(verdicts, *target)
            .is_some_and(|confirmed| !verdicts.evidence.contains(&(*target, confirmed)))
    };
    let due: BTreeSet<_> = index.recordings().filter(is_due).collect();

    planner.observer.phase("confirming");
    let mut known_kills: FxHashSet<_> = planner.verdicts().kills().keys().copied().collect();
    let mut joined = join(due.iter().map(|target| draw(planner, *target, random)));
    let mut round_size = FIRST_JOINED_ROUND;
    // The search has used the selections that it widened.
    planner.prober.take_widened();
    while !joined.is_empty() {
        planner.observer.pools_left(joined.len());
        let round = joined.drain(..round_size.min(joined.len())).collect();
        find_kills(planner, round, Rung::Exact, random)?;
        follow_up_late_kills(planner, &mut known_kills, random)?;
        planner.observer.phase("confirming");
        round_size = LARGEST_JOINED_ROUND.min(round_size * 4);
    }
    planner.observer.pools_left(0);
    audit::survivors(planner, &due, random)?;
    follow_up_late_kills(planner, &mut known_kills, random)?;

    for target in due {
        if let Some(confirmed) = confirmation(planner.verdicts(), target) {
            planner.record(RunEvent::Evidence(target, confirmed));
        }
    }
    Ok(())
}

/// Where the first pools hid one kill they may hide more, so the recording of each kill that is not
/// yet `known` is drawn again, with its own tests, until a drawing shows nothing new.
fn follow_up_late_kills(
    planner: &mut Planner,
    known: &mut FxHashSet<MutantNo>,
    random: &mut Xoshiro256PlusPlus,
) -> Result<(), Stop> {
    loop {
        let kills = planner.verdicts().kills().keys().copied();
        let late_kills: Vec<_> = kills.filter(|mutant| known.insert(*mutant)).collect();
        if late_kills.is_empty() {
            return Ok(());
        }
        planner.observer.phase("redrawing");
        find_hiding_places(planner, &late_kills, random)?;
        let targets = late_kills.iter().map(|mutant| planner.index.target_of(*mutant)).collect();
        redraw(planner, &targets, random)?;
    }
}

/// The evidence that would say that the present survivors of `target` are confirmed, if it has any.
fn confirmation(verdicts: &Verdicts, target: TargetNo) -> Option<Evidence> {
    let survivors = verdicts.with_status(target, Status::Survived);
    let ids = survivors.map(|mutant| verdicts.index.id(mutant).0);
    ids.reduce(|all, id| all ^ id).map(|all| Evidence::Confirmed(MutantId(all)))
}
