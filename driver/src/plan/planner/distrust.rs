//! Raises the evidence that kills need, when a shortcut or the tests turn out to be unreliable.

use super::{Planner, REPEATS};
use crate::model::{RunEvent, Rung, TargetNo, Trust};

impl Planner<'_, '_> {
    pub(in crate::plan) fn is_flaky(&self) -> bool {
        self.repeats > 1
    }

    /// From now on every kill, earlier ones included, must repeat. `sign` is what showed the need.
    pub(in crate::plan) fn suspect_flakiness(&mut self, sign: &str) {
        if !self.is_flaky() {
            self.require_of_all(Trust { rung: Rung::Fresh, repeats: REPEATS });
            self.record(RunEvent::Remark(format!(
                "The tests are flaky or collide with each other: {sign}. \
                 A kill counted only if it happened {REPEATS} times in a row."
            )));
        }
    }

    /// Requires `trust` of every kill in `target`. Earlier kills that fall short become doubted.
    pub(in crate::plan) fn require(&mut self, target: TargetNo, trust: Trust) {
        self.prober.require(target, trust.rung);
        self.repeats = self.repeats.max(trust.repeats);
        if !self.verdicts.required(target).meets(trust) {
            tracing::debug!(path = ?self.index.target(target).path(), ?trust, "kills need more");
            self.record(RunEvent::Required { target, trust });
        }
    }

    pub(in crate::plan) fn require_of_all(&mut self, trust: Trust) {
        let index = self.index;
        for target in index.targets().filter(|target| index.scope.includes(*target)) {
            self.require(target, trust);
        }
    }
}
