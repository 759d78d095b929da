//! Probes pools of survivors, and splits those that fail until every kill in them is found.

use super::census::MutantNo;
use super::ledger::Status;
use super::probe::{Outcome, Probe, Tests};
use super::suspects::Suspects;
use super::trials::{Stopped, Trials};

pub(super) fn hunt(
    trials: &mut Trials,
    pools: impl Iterator<Item = Vec<MutantNo>>,
    tests: &Tests,
) -> Result<(), Stopped> {
    let census = trials.census;
    let mut whole: Vec<_> = pools.map(|pool| Probe::of(pool, tests.clone())).collect();
    let mut narrowing: Vec<(Suspects, Tests)> = Vec::new();
    loop {
        let survived = |mutant: MutantNo| trials.ledger.status(mutant) == Status::Survived;
        let (mut probes, mut rests) = (Vec::new(), Vec::new());
        for (mut suspects, tests) in std::mem::take(&mut narrowing) {
            if suspects.keep(survived) {
                probes.push(Probe::of(suspects.take_likelier_half(), tests.clone()));
                rests.push((suspects, tests));
            } else {
                whole.push(Probe::of(suspects.into_mutants(), tests));
            }
        }
        for probe in whole.drain(..) {
            let pool: Vec<_> = probe.mutants().iter().copied().filter(|it| survived(*it)).collect();
            probes.extend((!pool.is_empty()).then(|| Probe::of(pool, probe.tests)));
        }
        if probes.is_empty() {
            return trials.pause();
        }

        let mut rests = rests.into_iter();
        for (probe, outcome) in probes.iter().zip(trials.run(&probes)?) {
            let pool = probe.mutants();
            match (rests.next(), &outcome) {
                (Some(rest), Outcome::Passed { .. }) => narrowing.push(rest),
                (Some((rest, tests)), _) => whole.push(Probe::of(rest.into_mutants(), tests)),
                (None, _) => {}
            }
            match outcome {
                // A change in one recording kept the tests from another, which gets a second try.
                Outcome::Passed { unopened } if probe.tests == *tests => {
                    let runs = census.by_subject(pool).filter(|run| unopened.contains(&run.0));
                    let missed: Vec<_> = runs.flat_map(|run| run.1).copied().collect();
                    whole.extend(
                        (missed.len() < pool.len()).then(|| Probe::of(missed, Tests::Exact)),
                    );
                }
                Outcome::Passed { .. } | Outcome::NotRun => {}
                Outcome::Failed(_) | Outcome::Error(_) => {
                    let Some(failure) = trials.settle(pool, outcome) else { continue };
                    // The other tests have passed with all of this pool, and needn't run again.
                    let tests = match failure.complete {
                        true => Tests::Named(failure.tests.clone()),
                        false => probe.tests.clone(),
                    };
                    narrowing.push((Suspects::new(census, pool, &failure, |_| 1.0), tests));
                }
            }
        }
    }
}
