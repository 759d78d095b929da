//! Sets aside the targets whose control fails, since every mutant of theirs would look killed.

use crate::model::{RunEvent, Status, TargetNo};
use crate::plan::bisect::Bisection;
use crate::plan::planner::{Planner, REPEATS, Stop};
use crate::plan::probe::{Change, Outcome, Probe};

pub(in crate::plan) fn check(planner: &mut Planner) -> Result<(), Stop> {
    planner.observer.phase("controls");
    let has_pending = |target: &TargetNo| planner.verdicts().has_any(*target, Status::Pending);
    let targets = planner.index.targets().filter(has_pending).collect();
    for target in failing_targets(planner, targets, |targets| Change::Control(targets.to_vec()))? {
        if let Some(why) = why_it_always_fails(planner, target)? {
            let mutants = planner.verdicts().with_status(target, Status::Pending).collect();
            planner.record(RunEvent::Error { mutants, why });
        }
    }
    Ok(())
}

/// The target's control has failed once. None if that was by chance.
fn why_it_always_fails(planner: &mut Planner, target: TargetNo) -> Result<Option<String>, Stop> {
    let mut why = format!(
        "the tests fail when {} is served with the same meaning in other bytes, so they check its \
         size or checksum; leave it out with --exclude",
        planner.index.target(target).path().display()
    );
    // Tests that have broken since the baseline would fail any control.
    planner.check_unmutated()?;
    let more_tries = if planner.is_flaky() { 1 } else { REPEATS - 1 };
    for _ in 0..more_tries {
        match planner.run_one(Probe::exact(Change::Control(vec![target])))? {
            Outcome::Passed(_) => {
                planner.suspect_flakiness("a control failed, and then passed");
                return Ok(None);
            }
            Outcome::Error(error) => why = error,
            Outcome::Failed(_) | Outcome::NotRun => {}
        }
    }
    planner.check_unmutated()?;
    Ok(Some(why))
}

/// Those of `targets` whose `change` keeps the exact command from passing.
pub(super) fn failing_targets(
    planner: &mut Planner,
    targets: Vec<TargetNo>,
    change: impl Fn(&[TargetNo]) -> Change,
) -> Result<Vec<TargetNo>, Stop> {
    let mut failing = Vec::new();
    let mut bisection = Bisection::new();
    bisection.add_untried(targets, ());
    loop {
        let trials = bisection.next_trials(|_| true);
        if trials.is_empty() {
            return Ok(failing);
        }
        let probes: Vec<_> =
            trials.iter().map(|trial| Probe::exact(change(&trial.members))).collect();
        let outcomes = planner.run_whole(&probes)?;
        if !outcomes.iter().any(Outcome::has_passed) {
            // If the tests have broken, the bisection would only end by blaming every target.
            planner.check_unmutated()?;
        }
        for (trial, outcome) in trials.iter().zip(outcomes) {
            match trial.members[..] {
                _ if outcome.has_passed() => {}
                [target] => failing.push(target),
                _ => bisection.add_halves(&trial.members, ()),
            }
        }
    }
}
