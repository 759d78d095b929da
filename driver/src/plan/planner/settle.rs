//! Turns the outcomes of probes into verdicts.

use super::Planner;
use crate::model::{Kill, MutantNo, Reason, RunEvent, TargetNo, TestName, Verdict};
use crate::plan::probe::{Change, Failure, Outcome, Probe};

const UNOPENED: &str = "the tests passed without opening the changed file";

impl Planner<'_, '_> {
    /// Whether a test was skipped that runs when nothing is changed.
    pub(in crate::plan) fn skips_more(&self, outcome: &Outcome) -> bool {
        matches!(outcome, Outcome::Passed(pass)
            if pass.skipped.iter().any(|test| !self.suite.skipped.contains(test)))
    }

    /// Whether there is a reason to think that `mutant` hides the kills of others in its pool.
    pub(in crate::plan) fn may_hide(&self, mutant: MutantNo) -> bool {
        self.skip_causes.borrow().contains(&mutant)
            || self.hiding_places.borrow().contains(&self.place_of(mutant))
    }

    pub(in crate::plan) fn note_hiding_place(&self, mutant: MutantNo) {
        tracing::debug!(mutant = %self.index.id(mutant), "a survivor hides a kill in its pool");
        self.hiding_places.borrow_mut().insert(self.place_of(mutant));
    }

    fn place_of(&self, mutant: MutantNo) -> (TargetNo, u32) {
        (self.index.target_of(mutant), self.index.mutant(mutant).place)
    }

    /// The mutants of `probe` that every one of its tests got and passed with. A test that a pool
    /// made skip has said nothing of the pool's members, unless the cause is known to be among them.
    pub(in crate::plan) fn missed(&self, probe: &Probe, outcome: &Outcome) -> Vec<MutantNo> {
        let Outcome::Passed(pass) = outcome else { return Vec::new() };
        let mut mutants = probe.mutants().to_vec();
        let has_cause = || mutants.iter().any(|mutant| self.skip_causes.borrow().contains(mutant));
        if probe.is_pool() && self.skips_more(outcome) && !has_cause() {
            return Vec::new();
        }
        mutants.retain(|mutant| {
            !pass.unopened.contains(&self.index.target_of(*mutant))
                && pass.undelivered.binary_search(mutant).is_err()
        });
        mutants
    }

    /// Asks a probe of mutants, and records what its outcome proves.
    pub(in crate::plan) async fn settle(&self, probe: &Probe) -> Outcome {
        let outcome = self.ask(probe).await;
        self.take_in(probe, &outcome);
        outcome
    }

    /// Records what `outcome` proves of the probe's mutants. Only a mutant that was alone can be killed.
    pub(in crate::plan) fn take_in(&self, probe: &Probe, outcome: &Outcome) {
        let (named, mut missed) = (probe.named_tests(), self.missed(probe, outcome));
        if let Outcome::Failed(failure) = outcome {
            let tests =
                named.iter().filter(|test| failure.passed.contains(test)).cloned().collect();
            self.record_pass(probe.mutants().to_vec(), tests);
        } else if !named.is_empty() {
            // A test that is skipped has not caught the mutant either.
            self.record_pass(missed.clone(), named.to_vec());
        }
        let [mutant] = *probe.mutants() else {
            // A pool may have hidden a kill, so it takes none back.
            missed.retain(|mutant| self.verdicts().verdict(*mutant) == Verdict::Open);
            if named.is_empty() && !missed.is_empty() {
                self.record(RunEvent::Survived { mutants: missed, pooled: true });
            }
            return;
        };
        if self.skips_more(outcome) {
            self.skip_causes.borrow_mut().insert(mutant);
        }
        let (mutants, verdict) = (vec![mutant], self.verdicts().verdict(mutant));
        match outcome {
            _ if verdict == Verdict::Unreached && !outcome.has_failed() => {}
            Outcome::Failed(Failure { reason: Reason::Build, .. }) => {
                self.record(RunEvent::Unviable { mutant });
            }
            Outcome::Failed(failure) => self.record_kill(mutant, failure),
            _ if verdict == Verdict::Killed => {}
            Outcome::Error(why) => self.record(RunEvent::Error { mutants, why: why.clone() }),
            _ if missed.is_empty() => {
                self.record(RunEvent::Error { mutants, why: UNOPENED.into() })
            }
            _ if named.is_empty() => self.record(RunEvent::Survived { mutants, pooled: false }),
            Outcome::Passed(_) => {}
        }
    }

    fn record_pass(&self, mutants: Vec<MutantNo>, tests: Vec<TestName>) {
        if !mutants.is_empty() && !tests.is_empty() {
            self.record(RunEvent::Passed { mutants, tests });
        }
    }

    /// The one place where a mutant becomes killed. Tests that have killed it before stay its first killers.
    fn record_kill(&self, mutant: MutantNo, failure: &Failure) {
        let Failure { tests, bystanders, reason, answer, trust, .. } = failure.clone();
        let target = self.index.target_of(mutant);
        let readers = self.readers(target);
        if let Some(killer) = tests.iter().find(|test| self.suite.is_test(test))
            && !tests.iter().any(|test| readers.contains(test))
        {
            tracing::debug!(path = ?self.index.target(target).path(), %killer, "the selection lacked a killer");
            self.add_readers(target, &tests);
        }
        let mut kill = Kill { tests, reason, answer: Some(answer), bystanders, trust };
        if let Some(earlier) = self.verdicts().kills().get(&mutant) {
            kill.tests.retain(|test| !earlier.tests.contains(test));
            let tests = [&earlier.tests[..], &kill.tests].concat();
            let mut bystanders = earlier.bystanders.clone();
            bystanders.retain(|test| !failure.tests.contains(test));
            bystanders.extend(kill.bystanders);
            let trust = earlier.trust.raised_to(trust);
            kill = Kill { tests, bystanders, trust, ..earlier.clone() };
        }
        self.record(RunEvent::Killed { mutant, kill });
        if failure.is_followed_by_pass {
            self.let_stand(mutant);
        }
    }

    /// Says whether a pool's outcome, which has shown nothing of its members, can be traced to one of
    /// them. If even the control gives no evidence, no member is to blame, and each gets an error.
    pub(in crate::plan) async fn can_be_traced(&self, probe: &Probe, outcome: &Outcome) -> bool {
        let why = match outcome {
            Outcome::Error(why) => why.as_str(),
            Outcome::Passed(pass) if !pass.unopened.is_empty() => UNOPENED,
            Outcome::Passed(_) | Outcome::Failed(_) => return true,
        };
        let control = Change::Control(probe.change.targets(self.index));
        let control = self.ask(&Probe { change: control, ..probe.clone() }).await;
        if matches!(control, Outcome::Passed(pass) if pass.unopened.is_empty()) {
            return true;
        }
        let mut mutants = probe.mutants().to_vec();
        mutants.retain(|mutant| self.verdicts().verdict(*mutant) != Verdict::Killed);
        self.record(RunEvent::Error { mutants, why: why.to_owned() });
        false
    }
}
