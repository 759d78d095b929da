//! Checks seeded samples of the verdicts in a more trusted way than the one that gave them.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::model::{Kill, MutantNo, Reason, RunEvent, Rung, TargetNo, Trust};
use crate::plan::planner::{Planner, Stop};
use crate::plan::probe::{Change, Outcome, Probe};

/// One survivor is sampled for every this many probes of the run, within [`SURVIVORS`].
const PROBES_PER_SURVIVOR: usize = 40;
const SURVIVORS: (usize, usize) = (16, 256);
/// At least this many kills are repeated with the exact command, if there are so many.
const KILLS: usize = 24;
/// Where there are more, this many runs of the exact command each repeat one kill of every recording.
const JOINT_RUNS: usize = 4;
const DID_NOT_REPEAT: &str = "a mutant was killed once, and survived the next time";

/// Runs a sample of the pooled survivors of `targets` singly. One that is killed is a miss.
pub(in crate::plan) fn survivors(
    planner: &mut Planner,
    targets: &BTreeSet<TargetNo>,
    random: &mut Xoshiro256PlusPlus,
) -> Result<(), Stop> {
    planner.observer.phase("auditing");
    let (index, verdicts) = (planner.index, planner.verdicts());
    // One survivor of each fault is drawn first, or the elements of a long list would fill the sample.
    let mut seen = vec![0u32; index.faults().len()];
    let mut drawn = vec![None; index.faults().len()];
    let mutants = targets.iter().flat_map(|target| index.mutants_of(*target));
    for mutant in mutants.filter(|mutant| verdicts.is_pooled(*mutant)) {
        let fault = index.fault_of(mutant).index();
        seen[fault] += 1;
        if random.random_range(0..seen[fault]) == 0 {
            drawn[fault] = Some(mutant);
        }
    }
    let mut sample: Vec<_> = drawn.into_iter().flatten().collect();
    sample.shuffle(random);
    let (fewest, most) = SURVIVORS;
    sample.truncate((verdicts.probes as usize / PROBES_PER_SURVIVOR).clamp(fewest, most));

    planner.settle_singly(&sample, planner.rung)?;
    let kills = planner.verdicts().kills();
    let missed = sample.iter().filter(|mutant| kills.contains_key(mutant)).count();
    planner.record(RunEvent::Audit { sampled: sample.len() as u64, missed: missed as u64 });
    Ok(())
}

/// Repeats a sample of the kills with the exact command. One that does not repeat is overturned, the
/// shortcut that gave it is no longer trusted, and another sample is taken. Says whether any was.
pub(in crate::plan) fn kills(
    planner: &mut Planner,
    audited: &mut BTreeSet<MutantNo>,
    random: &mut Xoshiro256PlusPlus,
) -> Result<bool, Stop> {
    planner.observer.phase("auditing");
    let mut has_overturned = false;
    loop {
        let mut candidates = candidates(planner, audited, random);
        let (mut sample, mut repeated) = (Vec::new(), Vec::new());
        if candidates.len() > KILLS {
            (repeated, sample) = repeat_jointly(planner, &candidates)?;
            audited.extend(repeated.iter().chain(&sample));
            candidates.retain(|mutant| !audited.contains(mutant));
        }
        sample.extend(candidates.into_iter().take(KILLS.saturating_sub(repeated.len())));
        audited.extend(&sample);
        if !repeat_singly(planner, &sample)? {
            return Ok(has_overturned);
        }
        has_overturned = true;
    }
}

/// The kills that are worth repeating, at random, but with each test's first kill of a target ahead
/// of its second.
fn candidates(
    planner: &Planner,
    audited: &BTreeSet<MutantNo>,
    random: &mut Xoshiro256PlusPlus,
) -> Vec<MutantNo> {
    let is_worth_repeating = |(mutant, kill): &(&MutantNo, &Kill)| {
        let is_certain = kill.trust.rung == Rung::Exact && kill.trust.repeats > 1;
        // A timeout has been repeated already, and is the slowest thing to repeat.
        !is_certain && kill.reason != Reason::Timeout && !audited.contains(mutant)
    };
    let mut kills: Vec<_> = planner.verdicts().kills().iter().filter(is_worth_repeating).collect();
    kills.shuffle(random);
    let mut seen = BTreeMap::<_, usize>::new();
    let mut ranked = Vec::new();
    for (mutant, kill) in kills {
        let earlier = seen.entry((planner.index.target_of(*mutant), &kill.tests)).or_default();
        ranked.push((*earlier, *mutant));
        *earlier += 1;
    }
    ranked.sort_by_key(|(earlier, _)| *earlier);
    ranked.into_iter().map(|(_, mutant)| mutant).collect()
}

/// Serves one killed mutant of each recording at once, and sees whether the test that killed it fails
/// again. Gives the kills for which it did, and those for which it passed.
fn repeat_jointly(
    planner: &mut Planner,
    candidates: &[MutantNo],
) -> Result<(Vec<MutantNo>, Vec<MutantNo>), Stop> {
    let (index, suite) = (planner.index, planner.suite);
    let mut pools = vec![Vec::<MutantNo>::new(); JOINT_RUNS];
    let readers = planner.verdicts().readers();
    let readers_of = |target: TargetNo| -> BTreeSet<_> {
        let learnt = match readers.get(&target) {
            None if suite.reads.opened_for_all.contains(&target) => suite.tests(),
            learnt => learnt.copied().unwrap_or_default(),
        };
        suite.reads.openers(target).chain(learnt).collect()
    };
    let readers_by_target: BTreeMap<_, _> =
        index.recordings().map(|target| (target, readers_of(target))).collect();
    // A test may fail for any mutant that it reads. So a killer must read no other mutant of its pool,
    // or that one could stand in for its own. These are each pool's killers, and all its readers.
    let mut taken = vec![(BTreeSet::new(), BTreeSet::new()); JOINT_RUNS];
    for &mutant in candidates {
        let killers = &planner.verdicts().kills()[&mutant].tests;
        let Some(readers) = readers_by_target.get(&index.target_of(mutant)) else { continue };
        if !killers.iter().all(|killer| suite.is_test(killer)) {
            continue;
        }
        let readers = || readers.iter().copied().chain(killers);
        let is_free = |pool: &usize| {
            let (other_killers, other_readers) = &taken[*pool];
            !killers.iter().any(|killer| other_readers.contains(killer))
                && !readers().any(|reader| other_killers.contains(reader))
                && pools[*pool]
                    .iter()
                    .all(|other| index.target_of(*other) != index.target_of(mutant))
        };
        if let Some(pool) = (0..JOINT_RUNS).find(is_free) {
            taken[pool].0.extend(killers);
            taken[pool].1.extend(readers());
            pools[pool].push(mutant);
        }
    }
    pools.retain(|pool| pool.len() > 1);
    pools.iter_mut().for_each(|pool| pool.sort_unstable());

    let probes: Vec<_> = pools.into_iter().map(Change::Mutants).map(Probe::exact).collect();
    let (mut repeated, mut passed) = (Vec::new(), Vec::new());
    for (probe, outcome) in probes.iter().zip(planner.run_whole(&probes)?) {
        for &mutant in probe.mutants() {
            let Some(Kill { tests: killers, .. }) = planner.verdicts().kills().get(&mutant) else {
                continue;
            };
            match &outcome {
                Outcome::Failed(failure) if killers.iter().any(|t| failure.tests.contains(t)) => {
                    repeated.push(mutant);
                }
                Outcome::Failed(failure) if !killers.iter().all(|t| failure.has_passed(t)) => {}
                Outcome::Failed(_) | Outcome::Passed(_) => passed.push(mutant),
                Outcome::Error(_) | Outcome::NotRun => {}
            }
        }
    }
    Ok((repeated, passed))
}

/// Runs each of `sample` with the exact command, and says whether any kill was overturned.
fn repeat_singly(planner: &mut Planner, sample: &[MutantNo]) -> Result<bool, Stop> {
    let probes: Vec<_> = sample.iter().map(|mutant| Probe::single(*mutant, Rung::Exact)).collect();
    let mut overturned = Vec::new();
    for (&mutant, outcome) in sample.iter().zip(planner.run(&probes)?) {
        if outcome.has_passed()
            && let Some(kill) = planner.verdicts().kill_or_doubted(mutant)
        {
            overturned.push((mutant, kill.trust));
            planner.settle(mutant, &outcome);
        }
    }
    for &(mutant, found_with) in &overturned {
        let target = planner.index.target_of(mutant);
        // An earlier one of these may have raised what is required past this kill's evidence.
        if found_with.meets(planner.verdicts().required(target))
            && let Err(stop) = distrust_the_cause(planner, mutant, found_with.rung)
        {
            // The cause stays unknown, and the run must not be resumed with the same trust.
            planner.suspect_flakiness(DID_NOT_REPEAT);
            return Err(stop);
        }
    }
    planner.end_round()?;
    Ok(!overturned.is_empty())
}

/// The exact command passes with `mutant`, which was killed on `found_on`. This finds the most
/// trusted rung that also kills it, and requires the next one.
fn distrust_the_cause(planner: &mut Planner, mutant: MutantNo, found_on: Rung) -> Result<(), Stop> {
    let target = planner.index.target_of(mutant);
    let mut kills_on = |rung: Rung| {
        planner.run_one(Probe::single(mutant, rung)).map(|outcome| outcome.has_failed())
    };
    let at_least = |rung| Trust { rung, repeats: 1 };
    if found_on < Rung::Exact && kills_on(Rung::Fresh)? {
        planner.require(target, at_least(Rung::Exact));
        planner.record(RunEvent::Remark(format!(
            "The tests that read {} are stricter by themselves than in the whole suite, so it was \
             judged with the whole test command.",
            planner.index.target(target).path().display()
        )));
    } else if found_on < Rung::Fresh && kills_on(Rung::Forked)? {
        planner.require_of_all(at_least(Rung::Fresh));
    } else if found_on == Rung::Warm && kills_on(Rung::Warm)? {
        planner.require_of_all(at_least(Rung::Shared));
    } else {
        // Chance explains any kill. A shared process does too, and flaky tests get none.
        planner.suspect_flakiness(DID_NOT_REPEAT);
    }
    Ok(())
}
