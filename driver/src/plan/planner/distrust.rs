//! Raises the evidence that kills need, when a shortcut or the tests turn out to be unreliable.

use super::selection::Sharing;
use super::{Planner, REPEATS};
use crate::model::{RunEvent, Rung, TargetNo, Trust};
use crate::plan::suite::Leftovers;
use crate::plan::waves::Trial;

impl Planner<'_, '_> {
    pub(in crate::plan) fn is_flaky(&self) -> bool {
        self.repeats.get() > 1
    }

    /// From now on every kill, earlier ones included, must repeat. `sign` is what showed the need.
    pub(in crate::plan) fn suspect_flakiness(&self, sign: &str) {
        if !self.is_flaky() {
            self.require_of_all(Trust { rung: Rung::Fresh, repeats: REPEATS });
            let advice = match self.suite.leftovers {
                Leftovers::InService => " If they leave something in a service, give --reset.",
                _ => "",
            };
            self.record(RunEvent::Remark(format!(
                "The tests are flaky or collide with each other: {sign}. \
                 A kill counted only if it happened {REPEATS} times in a row.{advice}"
            )));
        }
    }

    /// Requires `trust` of every kill in `target`. Earlier kills that fall short become doubted.
    pub(in crate::plan) fn require(&self, target: TargetNo, trust: Trust) {
        self.use_at_least(target, trust.rung);
        self.repeats.update(|repeats| repeats.max(trust.repeats));
        if !self.verdicts().required(target).meets(trust) {
            tracing::debug!(path = ?self.index.target(target).path(), ?trust, "kills need more");
            self.record(RunEvent::Required { target, trust });
        }
    }

    /// From now on no probe of `target` is answered on a rung that is less trusted than `rung`.
    pub(in crate::plan) fn use_at_least(&self, target: TargetNo, rung: Rung) {
        let mut selections = self.selections.borrow_mut();
        let least = &mut selections.of(target).least_rung;
        *least = rung.max(*least);
    }

    pub(in crate::plan) fn require_of_all(&self, trust: Trust) {
        let index = self.index;
        for target in index.targets().filter(|target| index.scope.includes(*target)) {
            self.require(target, trust);
        }
    }

    /// Lets the probes of the trial's targets share no more than `sharing`. Tests that other probes
    /// can make fail may have failed that way before, so their targets' kills are then asked for again.
    pub(super) fn limit_sharing(&self, trial: &Trial, sharing: Sharing) {
        // A change to many targets doesn't tell which of them is the trouble.
        let [target] = trial.targets[..] else { return };
        let mut selections = self.selections.borrow_mut();
        let own = &mut selections.of(target).sharing;
        if std::mem::replace(own, sharing.min(*own)) == sharing || sharing != Sharing::Never {
            return;
        }
        let is_shared = |mutant: &_| {
            self.verdicts().kills().get(mutant).is_some_and(|kill| kill.trust.rung <= Rung::Shared)
        };
        for mutant in Vec::from_iter(self.index.mutants_of(target).filter(is_shared)) {
            self.record(RunEvent::Reopened { mutant });
        }
    }
}
