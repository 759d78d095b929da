//! Puts the survivors through differently drawn pools, to find kills that the first pass hid.

use std::collections::BTreeSet;

use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashSet;

use super::audit;
use super::census::{MutantNo, SubjectNo};
use super::draw::Undrawn;
use super::evidence::Evidence;
use super::hunt::hunt;
use super::ledger::{Entry, Ledger, Status};
use super::pack::MOST_POOLS;
use super::probe::Tests;
use super::trials::{Stopped, Trials};
use crate::mutation::MutantId;

/// Pools across recordings are large, so only so many are probed in one round.
const ROUND: usize = 32;
/// How often a kill that pooling hid leads to yet another drawing of that recording's survivors.
const MOST_REDRAWS: usize = 3;
/// Where most tests have nothing to do with the recordings, they run for one pool in so many.
const EXACT_EVERY: usize = 4;

type Pools = Vec<Vec<MutantNo>>;

/// Confirms the survivors of each recording, unless an earlier run has confirmed just those.
pub(super) fn survivors(
    trials: &mut Trials,
    random: &mut Xoshiro256PlusPlus,
) -> Result<(), Stopped> {
    let (census, ledger) = (trials.census, &*trials.ledger);
    let is_due = |it: &SubjectNo| {
        confirmation(ledger, *it).is_some_and(|done| !ledger.evidence.contains(&(*it, done)))
    };
    let due: BTreeSet<_> = census.recordings().filter(is_due).collect();

    trials.begin("confirming");
    let mut missed = redraw(trials, &due, random, |trials, pools| across(trials, &due, pools))?;
    missed.extend(audit::survivors(trials, &due, random)?);
    for _ in 0..MOST_REDRAWS {
        trials.begin("redrawing");
        missed = redraw(trials, &missed, random, apart)?;
    }
    for subject in due {
        if let Some(done) = confirmation(trials.ledger, subject) {
            trials.record(Entry::Evidence(subject, done));
        }
    }
    Ok(())
}

/// What would say that the present survivors of `subject` are confirmed. None if it has none.
fn confirmation(ledger: &Ledger, subject: SubjectNo) -> Option<Evidence> {
    let ids = ledger.with_status(subject, Status::Survived).map(|it| ledger.census.id(it));
    ids.reduce(|a, b| MutantId(a.0 ^ b.0)).map(Evidence::Confirmed)
}

/// Has `probe` try new pools of each of `subjects`, and returns those that had a kill after all.
fn redraw(
    trials: &mut Trials,
    subjects: &BTreeSet<SubjectNo>,
    random: &mut Xoshiro256PlusPlus,
    probe: impl Fn(&mut Trials, Vec<Pools>) -> Result<(), Stopped>,
) -> Result<BTreeSet<SubjectNo>, Stopped> {
    let kills_before: FxHashSet<MutantNo> = trials.ledger.kills().keys().copied().collect();
    let mut undrawn: Vec<_> = subjects.iter().map(|it| Undrawn::of(trials.ledger, *it)).collect();
    // A kill may take the shelter from survivors that were left out.
    loop {
        let pools: Vec<_> = undrawn.iter_mut().map(|it| it.draw(trials.ledger, random)).collect();
        if pools.iter().all(Vec::is_empty) {
            break;
        }
        probe(trials, pools)?;
    }
    let found = trials.ledger.kills().keys().filter(|it| !kills_before.contains(it));
    Ok(found.map(|mutant| trials.census.subject_of(*mutant)).collect())
}

/// Runs each recording's pools with its own tests.
fn apart(trials: &mut Trials, pools: Vec<Pools>) -> Result<(), Stopped> {
    let mut pools = pools.into_iter().flatten().peekable();
    while pools.peek().is_some() {
        hunt(trials, pools.by_ref().take(ROUND * MOST_POOLS), &Tests::Selected)?;
    }
    Ok(())
}

/// Joins the pools of all recordings, and runs them with the exact command. Most go without the tests
/// that seem to have no part in `subjects`, unless the first show that one of those has.
fn across(
    trials: &mut Trials,
    subjects: &BTreeSet<SubjectNo>,
    pools: Vec<Pools>,
) -> Result<(), Stopped> {
    let mut joined = vec![Vec::new(); pools.iter().map(Vec::len).max().unwrap_or(0)];
    for pools in pools {
        joined.iter_mut().zip(pools).for_each(|(all, pool)| all.extend(pool));
    }
    let mut tests = Tests::Exact;
    if let Some(concerned) = trials.concerned(subjects) {
        trials.witness.confirming(joined.len());
        let by_others = |trials: &Trials| {
            let kills = trials.ledger.kills().values();
            kills.filter(|kill| !kill.tests.iter().any(|it| concerned.contains(it))).count()
        };
        let before = by_others(trials);
        let mut at = 0..;
        let exact = joined.extract_if(.., |_| at.next().is_some_and(|at| at % EXACT_EVERY == 0));
        hunt(trials, exact, &tests)?;
        if by_others(trials) == before {
            tests = Tests::Named(concerned);
        }
    }
    while !joined.is_empty() {
        trials.witness.confirming(joined.len());
        hunt(trials, joined.drain(..ROUND.min(joined.len())), &tests)?;
    }
    trials.witness.confirming(0);
    Ok(())
}
