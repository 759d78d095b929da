//! Makes sure that the tests still pass unmutated. A kill stands only once its tests have passed after it.

use super::stop::Stop;
use super::{Planner, REPEATS};
use crate::model::{MutantNo, RunEvent, Status, TargetNo, TestName};
use crate::plan::halving::narrow;
use crate::plan::probe::{Change, Outcome, Probe};
use crate::plan::waves::Wave;

/// The time from one check of the unmutated tests to the next, in runs of the exact command. Such a
/// check lets kills stand, and shows tests that fail by chance. The time grows so that the checks stay a
/// small part of a long run.
const CHECK_INTERVALS: [u32; 3] = [16, 32, 64];

impl Planner<'_, '_> {
    pub(super) fn is_check_due(&self) -> bool {
        let (checks, busy_then) = self.last_check.get();
        let interval = CHECK_INTERVALS[checks.min(CHECK_INTERVALS.len() - 1)];
        !self.verdicts().kills().is_empty()
            && self.waves.busy() - busy_then >= self.suite.exact_duration * interval
    }

    /// Runs the exact command unmutated until it passes. If it never does, the run stops here.
    pub(in crate::plan) async fn check_unmutated(&self) {
        self.last_check.set((self.last_check.get().0 + 1, self.waves.busy()));
        let mut tries = 0;
        let stop = loop {
            tries += 1;
            match self.run_exact(&Probe::exact(Change::Nothing)).await {
                Outcome::Passed(_) if tries == 1 => return,
                Outcome::Passed(_) => {
                    return self.suspect_flakiness("they failed unmutated, and then passed");
                }
                _ if tries < REPEATS => {}
                Outcome::Failed(failure) => {
                    break Stop::TestsBroke(Box::new(self.breakage(failure)));
                }
                Outcome::Error(why) => {
                    break anyhow::anyhow!("the unmutated tests cannot be run: {why}").into();
                }
            }
        };
        self.stop.replace(Some(stop));
        std::future::pending().await
    }

    pub(in crate::plan) async fn let_kills_stand(&self) {
        if self.has_provisional_kills() {
            self.check_unmutated().await;
        }
    }

    pub(in crate::plan) fn has_provisional_kills(&self) -> bool {
        !self.provisional.borrow().is_empty()
    }

    pub(in crate::plan) fn provisional_killers(&self) -> Vec<TestName> {
        let (verdicts, provisional) = (self.verdicts(), self.provisional.borrow());
        let kills = provisional.iter().filter_map(|mutant| verdicts.kill_or_doubted(*mutant));
        kills.flat_map(|kill| kill.tests.clone()).collect()
    }

    /// Lets the kills stand whose tests have passed in `wave`, which ran after all of them.
    pub(super) fn let_kills_stand_after(&self, wave: &Wave) {
        for mutant in self.provisional.clone().into_inner() {
            let has_passed = self
                .verdicts()
                .kill_or_doubted(mutant)
                .is_none_or(|kill| kill.tests.iter().all(|test| wave.passed_tests.contains(test)));
            if has_passed || wave.has_passed_exact {
                self.let_stand(mutant);
            }
        }
    }

    pub(super) fn let_stand(&self, mutant: MutantNo) {
        self.provisional.borrow_mut().remove(&mutant);
        if let Some(kill) = self.verdicts().kill_or_doubted(mutant) {
            self.observer.borrow_mut().event(&RunEvent::Killed { mutant, kill: kill.clone() });
        }
    }

    /// Withdraws the kills after which their tests were not seen to pass.
    pub(in crate::plan) fn withdraw_provisional_kills(&self) {
        for mutant in self.provisional.take() {
            if self.verdicts().kill_or_doubted(mutant).is_some() {
                tracing::debug!(id = %self.index.id(mutant), "a kill is withdrawn: the run ended before its tests were seen to pass after it");
                self.record(RunEvent::Reopened { mutant });
            }
        }
    }

    /// Those of `targets` whose `change` keeps the exact command from passing.
    pub(in crate::plan) async fn failing_targets(
        &self,
        targets: Vec<TargetNo>,
        change: impl Fn(&[TargetNo]) -> Change,
    ) -> Vec<TargetNo> {
        let fails = async |some: &[TargetNo]| {
            let has_failed = !self.run_exact(&Probe::exact(change(some))).await.has_passed();
            if has_failed {
                // If the tests have broken, halving would only end by blaming every target.
                self.check_unmutated().await;
            }
            has_failed
        };
        narrow(vec![targets], fails).await
    }

    /// Tries the controls of all `targets` at once, which spares each its own run of the exact command.
    pub(in crate::plan) async fn check_controls(&self, targets: Vec<TargetNo>) {
        for target in self.failing_targets(targets, |some| Change::Control(some.to_vec())).await {
            if self.check_control(target).await.is_ok() {
                self.suspect_flakiness("a control failed, and then passed");
            }
        }
    }

    /// Makes sure that the exact command passes with the control of `target`. If it doesn't, every
    /// mutant would look killed, so all get the error that this returns.
    pub(super) async fn check_control(&self, target: TargetNo) -> Result<(), String> {
        let mut why = format!(
            "the tests fail when {} is served with the same meaning in other bytes, so they check its \
             size or checksum; leave it out with --exclude",
            self.index.target(target).path().display()
        );
        for tries in 0..REPEATS {
            if let Some(why) = self.spoilt.borrow().get(&target) {
                return Err(why.clone());
            } else if self.selections.borrow_mut().of(target).tolerates_bytes {
                return Ok(());
            }
            match self.run_exact(&Probe::exact(Change::Control(vec![target]))).await {
                Outcome::Passed(_) if tries == 0 => return Ok(()),
                Outcome::Passed(_) => {
                    self.suspect_flakiness("a control failed, and then passed");
                    return Ok(());
                }
                Outcome::Error(error) => why = error,
                Outcome::Failed(_) => {}
            }
        }
        // Tests that have broken since the baseline would fail any control.
        self.check_unmutated().await;
        if self.spoilt.borrow_mut().insert(target, why.clone()).is_none() {
            let mutants = self.verdicts().with_status(target, Status::Pending).collect();
            self.record(RunEvent::Error { mutants, why: why.clone() });
        }
        Err(why)
    }
}
