//! Turns the outcomes of probes into verdicts.

use super::stop::Stop;
use super::{Planner, SINGLES_PER_ROUND};
use crate::model::{Kill, MutantNo, Reason, RunEvent, Rung, TargetNo};
use crate::plan::probe::{Change, Failure, Outcome, Pass, Probe};

const UNOPENED: &str = "the tests passed without opening the changed file";

impl Planner<'_, '_> {
    /// Whether a test was skipped that runs when nothing is changed.
    pub(in crate::plan) fn skips_more(&self, pass: &Pass) -> bool {
        pass.skipped.iter().any(|test| !self.suite.skipped.contains(test))
    }

    fn causes_skip(&self, mutant: MutantNo) -> bool {
        self.skip_causes.contains(&mutant)
    }

    /// Whether there is a reason to think that `mutant` hides the kills of others in its pool.
    pub(in crate::plan) fn may_hide(&self, mutant: MutantNo) -> bool {
        self.causes_skip(mutant) || self.hiding_places.contains(&self.place_of(mutant))
    }

    /// Notes that `mutant` hid a kill, and says whether that is news of its place.
    pub(in crate::plan) fn note_hiding_place(&mut self, mutant: MutantNo) -> bool {
        tracing::debug!(mutant = %self.index.id(mutant), "a survivor hides a kill in its pool");
        self.hiding_places.insert(self.place_of(mutant))
    }

    fn place_of(&self, mutant: MutantNo) -> (TargetNo, u32) {
        (self.index.target_of(mutant), self.index.mutant(mutant).place)
    }

    /// Whether a pass with `pool` says nothing of some members, because another made a test skip.
    pub(in crate::plan) fn hides_members(&self, pool: &[MutantNo], pass: &Pass) -> bool {
        self.skips_more(pass) && !pool.iter().any(|mutant| self.causes_skip(*mutant))
    }

    /// Records the verdict that `outcome` gives a mutant which was alone in its probe.
    pub(in crate::plan) fn settle(&mut self, mutant: MutantNo, outcome: &Outcome) {
        let mutants = vec![mutant];
        let event = match outcome {
            Outcome::Passed(pass) if pass.unopened.is_empty() => {
                if self.skips_more(pass) {
                    self.skip_causes.insert(mutant);
                }
                RunEvent::Survived { mutants, pooled: false }
            }
            Outcome::Passed(_) => RunEvent::Error { mutants, why: UNOPENED.to_owned() },
            Outcome::Failed(Failure { reason: Reason::Build, .. }) => RunEvent::Unviable { mutant },
            Outcome::Failed(Failure { tests, reason, answer, trust, .. }) => {
                let kill = Kill {
                    tests: tests.clone(),
                    reason: *reason,
                    answer: Some(answer.clone()),
                    trust: *trust,
                };
                RunEvent::Killed { mutant, kill }
            }
            Outcome::Error(why) => RunEvent::Error { mutants, why: why.clone() },
            Outcome::NotRun => return,
        };
        self.record(event);
    }

    /// Records a failure of some tests with a mutant that others may have killed already.
    pub(in crate::plan) fn settle_beside_other_killers(
        &mut self,
        mutant: MutantNo,
        failure: &Failure,
    ) {
        let mut failure = failure.clone();
        if let Some(earlier) = self.verdicts.kills().get(&mutant) {
            failure.tests.retain(|test| !earlier.tests.contains(test));
            failure.tests.splice(..0, earlier.tests.iter().cloned());
            failure.reason = earlier.reason;
        }
        self.settle(mutant, &Outcome::Failed(failure));
    }

    /// Says whether a pool's outcome, which is not a clean pass, can be traced to a member. If even
    /// the control gives no evidence, no member is to blame, and each gets the verdict `error`.
    pub(in crate::plan) fn can_be_traced(
        &mut self,
        probe: &Probe,
        outcome: &Outcome,
    ) -> Result<bool, Stop> {
        let why = match outcome {
            Outcome::NotRun => return Ok(false),
            Outcome::Error(why) => why.as_str(),
            Outcome::Passed(pass) if !pass.unopened.is_empty() => UNOPENED,
            Outcome::Passed(_) | Outcome::Failed(_) => return Ok(true),
        };
        let control = Change::Control(probe.change.targets(self.index));
        match self.execute(&[Probe { change: control, ..probe.clone() }])?.remove(0) {
            Outcome::Passed(pass) if pass.unopened.is_empty() => Ok(true),
            Outcome::NotRun => Ok(false),
            _ => {
                let mutants = probe.mutants().to_vec();
                self.record(RunEvent::Error { mutants, why: why.to_owned() });
                Ok(false)
            }
        }
    }

    /// Gives each of `mutants` a probe of its own, and records the verdicts.
    pub(in crate::plan) fn settle_singly(
        &mut self,
        mutants: &[MutantNo],
        rung: Rung,
    ) -> Result<(), Stop> {
        for round in mutants.chunks(SINGLES_PER_ROUND) {
            let probes: Vec<_> = round.iter().map(|mutant| Probe::single(*mutant, rung)).collect();
            for (mutant, outcome) in round.iter().zip(self.run(&probes)?) {
                self.settle(*mutant, &outcome);
            }
        }
        self.end_round()
    }
}
