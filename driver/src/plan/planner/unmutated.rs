//! Lets kills stand once the unmutated tests have passed after them, and withdraws them otherwise.

use super::stop::Stop;
use super::{Planner, REPEATS};
use crate::model::{Kill, MutantNo, RunEvent, TestName};
use crate::plan::probe::{Change, Failure, Outcome, Probe};

/// The time from one check of the unmutated tests to the next, in runs of the exact command. It
/// starts short, so that a run which is stopped early keeps most of its kills, and grows so that the
/// checks stay a small part of a long run. The end of a run is always checked.
const CHECK_INTERVALS: [u32; 4] = [2, 8, 32, 64];

impl Planner<'_, '_> {
    pub(super) fn is_check_due(&mut self) -> bool {
        let interval = CHECK_INTERVALS[self.checks_of_kills.min(CHECK_INTERVALS.len() - 1)];
        !self.provisional.is_empty()
            && self.prober.busy() - self.busy_at_last_check >= self.suite.exact_duration * interval
    }

    /// Runs the exact command unmutated until it passes, and says whether the first try did.
    fn run_unmutated(&mut self) -> Result<bool, Stop> {
        let mut tries = 0;
        loop {
            tries += 1;
            match self.execute(&[Probe::exact(Change::Nothing)])?.remove(0) {
                Outcome::Passed(_) => return Ok(tries == 1),
                Outcome::NotRun => return Err(Stop::Interrupted),
                _ if tries < REPEATS => {}
                Outcome::Failed(failure) => return Err(Stop::TestsBroke(Box::new(failure))),
                Outcome::Error(why) => {
                    return Err(anyhow::anyhow!("the unmutated tests cannot be run: {why}").into());
                }
            }
        }
    }

    /// Makes sure that the unmutated tests still pass, which lets the kills so far stand.
    pub(in crate::plan) fn check_unmutated(&mut self) -> Result<(), Stop> {
        if !self.run_unmutated()? {
            self.suspect_flakiness("they failed unmutated, and then passed");
        }
        self.keep_provisional_kills();
        Ok(())
    }

    pub(in crate::plan) fn let_kills_stand(&mut self) -> Result<(), Stop> {
        if self.provisional.is_empty() { Ok(()) } else { self.check_unmutated() }
    }

    /// The same for a few kills, which stand if the tests that made them, and `others`, still pass.
    pub(in crate::plan) fn let_kills_stand_by_their_tests(
        &mut self,
        others: Vec<TestName>,
    ) -> Result<(), Stop> {
        let kills =
            self.provisional.iter().filter_map(|mutant| self.verdicts.kill_or_doubted(*mutant));
        let tests: Vec<_> = kills.flat_map(|kill| kill.tests.clone()).chain(others).collect();
        if !tests.is_empty()
            && !self.execute(&[Probe::named(Change::Nothing, &tests)])?[0].has_passed()
        {
            return self.check_unmutated();
        }
        self.keep_provisional_kills();
        Ok(())
    }

    /// Gives kills that stand the tests of a newer, fuller failure. They keep the stronger evidence.
    pub(in crate::plan) fn replace_killers(
        &mut self,
        failures: Vec<(MutantNo, Failure)>,
    ) -> Result<(), Stop> {
        if failures.is_empty() {
            return Ok(());
        }
        // The check comes first, so that a stop during it withdraws none of these kills.
        self.check_unmutated()?;
        for (mutant, Failure { tests, reason, answer, trust, .. }) in failures {
            if let Some(kill) = self.verdicts.kill_or_doubted(mutant) {
                let kill = Kill {
                    tests,
                    reason,
                    answer: Some(answer),
                    trust: kill.trust.raised_to(trust),
                };
                self.record(RunEvent::Killed { mutant, kill });
            }
        }
        self.keep_provisional_kills();
        Ok(())
    }

    /// Something that had to pass has failed, as `sign` says. The tests are either broken or flaky.
    pub(in crate::plan) fn explain_failed_control(&mut self, sign: &str) -> Result<(), Stop> {
        self.run_unmutated()?;
        self.suspect_flakiness(sign);
        self.keep_provisional_kills();
        Ok(())
    }

    pub(super) fn keep_provisional_kills(&mut self) {
        self.busy_at_last_check = self.prober.busy();
        if !self.provisional.is_empty() {
            self.checks_of_kills += 1;
        }
        for mutant in std::mem::take(&mut self.provisional) {
            if let Some(kill) = self.verdicts.kill_or_doubted(mutant) {
                self.observer.event(&RunEvent::Killed { mutant, kill: kill.clone() });
            }
        }
    }

    /// Withdraws the kills after which the unmutated tests were not seen to pass.
    pub(in crate::plan) fn withdraw_provisional_kills(&mut self) {
        for mutant in std::mem::take(&mut self.provisional) {
            if self.verdicts.kill_or_doubted(mutant).is_some() {
                tracing::debug!(id = %self.index.id(mutant), "a kill is withdrawn: the run ended before the unmutated tests were seen to pass after it");
                self.record(RunEvent::Reopened { mutant });
            }
        }
    }
}
