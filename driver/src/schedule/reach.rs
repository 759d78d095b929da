//! Finds the recordings that can't be scored, and the exchanges that no test plays.

use std::collections::BTreeMap;

use super::census::SubjectNo;
use super::ledger::{Entry, Status};
use super::probe::{Change, Outcome, Probe};
use super::trials::{Stopped, Trials};

fn with_pending(trials: &Trials) -> Vec<SubjectNo> {
    let pending = |s: &SubjectNo| trials.ledger.with_status(*s, Status::Pending).next().is_some();
    trials.census.subjects().filter(pending).collect()
}

/// Sets aside the recordings whose control fails: every mutant of theirs would look killed.
pub(super) fn check_controls(trials: &mut Trials) -> Result<(), Stopped> {
    trials.begin("reach");
    let control = |subjects: &[SubjectNo]| Change::Control(subjects.to_vec());
    for subject in trials.culprits(with_pending(trials), control)? {
        if trials.culprits(vec![subject], control)?.is_empty() {
            trials.suspect_flakiness("a control failed, and then passed");
            continue;
        }
        let why = format!(
            "the tests fail when {} is served with the same meaning in other bytes, so they check \
             its size or checksum; leave it out with --exclude",
            trials.census.subject(subject).path().display()
        );
        let mutants = trials.ledger.with_status(subject, Status::Pending).collect();
        trials.record(Entry::Error { mutants, why });
    }
    Ok(())
}

/// Marks the exchanges that can be wrecked, all at once, with the tests still passing.
pub(super) fn find_unplayed(trials: &mut Trials) -> Result<(), Stopped> {
    let census = trials.census;
    let mut wrecks = Vec::new();
    for subject in with_pending(trials) {
        let Some(recording) = census.subject(subject).as_recording() else { continue };
        if recording.recording().can_break_requests() {
            let exchanges = (0..).take(recording.exchanges().len());
            wrecks.extend(exchanges.map(|exchange| (subject, vec![exchange])));
        }
    }
    let mut unplayed: BTreeMap<SubjectNo, Vec<u32>> = BTreeMap::new();
    for ((subject, exchange), passed) in wrecks.iter().zip(passes(trials, &wrecks)?) {
        if passed {
            unplayed.entry(*subject).or_default().extend(exchange);
        }
    }

    // Of two equal requests either can be wrecked, since the other stands in. The first is played.
    let mut doubtful: Vec<_> = unplayed.clone().into_iter().collect();
    loop {
        doubtful.retain(|(_, exchanges)| exchanges.len() > 1);
        if doubtful.is_empty() {
            break;
        }
        let mut passed = passes(trials, &doubtful)?.into_iter();
        doubtful.retain(|_| passed.next() == Some(false));
        for (subject, exchanges) in &mut doubtful {
            exchanges.remove(0);
            unplayed.insert(*subject, exchanges.clone());
        }
    }

    let wreck = |subjects: &[SubjectNo]| {
        Change::Wreck(subjects.iter().map(|it| (*it, unplayed[it].clone())).collect())
    };
    let played = trials.culprits(unplayed.keys().copied().collect(), wreck)?;
    for (subject, exchanges) in unplayed.into_iter().filter(|it| !played.contains(&it.0)) {
        for exchange in exchanges {
            trials.record(Entry::Unreached { subject, exchange: Some(exchange) });
        }
    }
    Ok(())
}

fn passes(trials: &mut Trials, wrecks: &[(SubjectNo, Vec<u32>)]) -> Result<Vec<bool>, Stopped> {
    passed(trials, wrecks.iter().map(|wreck| Change::Wreck(vec![wreck.clone()])))
}

fn passed(trials: &mut Trials, all: impl Iterator<Item = Change>) -> Result<Vec<bool>, Stopped> {
    let probes: Vec<_> = all.map(|change| Probe { change, tests: trials.tests.clone() }).collect();
    let outcomes = trials.run(&probes)?;
    trials.pause()?;
    let passed = |it: &Outcome| matches!(it, Outcome::Passed { unopened } if unopened.is_empty());
    Ok(outcomes.iter().map(passed).collect())
}

/// Names the recordings that the tests open but pass without being able to read.
pub(super) fn check_canaries(trials: &mut Trials) -> Result<(), Stopped> {
    trials.begin("reach");
    let (census, ledger) = (trials.census, &trials.ledger);
    let has = |subject, status| ledger.with_status(subject, status).next().is_some();
    let idle = |it: &SubjectNo| has(*it, Status::Survived) && !has(*it, Status::Killed);
    let subjects: Vec<_> = census.recordings().filter(idle).collect();
    let passed = passed(trials, subjects.iter().copied().map(Change::Canary))?;
    let candidates = subjects.into_iter().zip(passed).filter(|it| it.1).map(|it| it.0);
    for subject in candidates {
        if trials.culprits(vec![subject], |_| Change::Canary(subject))?.is_empty() {
            trials.record(Entry::Remark(format!(
                "The tests open {} but don't depend on it: they pass when it is unreadable.",
                census.subject(subject).path().display()
            )));
        }
    }
    Ok(())
}
