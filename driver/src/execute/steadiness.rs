//! Finds out whether the unmutated tests pass side by side, and turns sandboxes on if those help.

use std::time::Duration;

use anyhow::Result;

use super::launcher::Launcher;
use super::process_results::ProcessResults;
use super::test_bed::TestBed;
use crate::job_pool::JobPool;
use crate::model::{SideBySide, Steadiness};

/// A quick suite that has something to collide on is repeated for about this long.
const REPEATING: Duration = Duration::from_secs(1);
/// However quick the suite is, it is repeated at most this often.
const MOST_REPEATS: usize = 48;

impl TestBed {
    /// Runs the tests on so many `jobs` at once, unless it is known how that goes. With one job nothing
    /// can collide, and the planner meets flaky tests by itself.
    pub(crate) fn check_steadiness(&mut self, jobs: usize) -> Result<Steadiness> {
        self.wait_for_companion()?;
        match self.side_by_side {
            Some(known) => Ok(known.steadiness),
            None if jobs == 1 => Ok(Steadiness::Steady),
            None => self.repeat_side_by_side(jobs, self.may_collide()),
        }
    }

    /// Takes over what an `earlier` run of the same tests has found, if this machine allows the same.
    pub(crate) fn take_over(&mut self, earlier: SideBySide) -> Result<()> {
        // Only running them shows whether tests that use a service pass in a sandbox.
        let environment = &self.environment;
        if !earlier.in_sandboxes
            || (!environment.may_reach_outside() && environment.start_sandboxes()?)
        {
            self.side_by_side = Some(earlier);
        }
        Ok(())
    }

    /// Whether the baseline has used anything that is not private to it.
    fn may_collide(&self) -> bool {
        self.environment.may_reach_outside() || !self.baseline.first_look.results.bound.is_empty()
    }

    /// Runs the tests once on each of the `jobs`, and more often if they are quick and it `is_thorough`.
    /// Tests that share a service with state are not tried, since they might ruin it for each other.
    pub(crate) fn repeat_side_by_side(
        &mut self,
        jobs: usize,
        is_thorough: bool,
    ) -> Result<Steadiness> {
        if let Some(why) = self.why_service_is_shared() {
            let notice = format!("The executions of the tests take turns, because {why}.");
            self.baseline.notices.push(notice);
            let steadiness = Steadiness::SharingService;
            self.side_by_side = Some(SideBySide { steadiness, in_sandboxes: false });
            return Ok(steadiness);
        }
        let (mut passes, mut notices) = (Vec::new(), Vec::new());
        let steadiness = self.judge(jobs, is_thorough, &mut passes, &mut notices)?;
        self.fail_if_cancelled()?;
        let baseline = &mut self.baseline;
        baseline.slowest = passes.iter().map(|run| run.wall).fold(baseline.slowest, Duration::max);
        let in_sandboxes = !notices.is_empty();
        baseline.notices.extend(notices);
        if steadiness == Steadiness::Steady && !self.environment.may_reach_outside() {
            passes.iter().take(2).for_each(|run| self.keep_capture(run));
        }
        self.side_by_side = Some(SideBySide { steadiness, in_sandboxes });
        Ok(steadiness)
    }

    /// `passes` gains the runs that have passed, the latest first.
    fn judge(
        &self,
        jobs: usize,
        is_thorough: bool,
        passes: &mut Vec<ProcessResults>,
        notices: &mut Vec<String>,
    ) -> Result<Steadiness> {
        let mut all_pass = |jobs: &JobPool<Launcher>, count: usize| -> Result<bool> {
            let runs = jobs.map(&vec![(); count], |launcher, ()| self.repeat(launcher));
            let runs = runs.into_iter().collect::<Result<Vec<_>>>()?;
            let all_pass = runs.iter().all(|run| run.passed() || run.cancelled);
            passes.splice(..0, runs.into_iter().filter(ProcessResults::passed));
            Ok(all_pass)
        };
        let pool = |jobs: usize| JobPool::new((0..jobs).map(|_| self.launcher()).collect());
        let side_by_side = pool(jobs)?;
        let affordable = crate::waits::unless_skipped(REPEATING)
            .div_duration_f64(self.baseline.slowest) as usize;
        let many = affordable.clamp(1, MOST_REPEATS.div_ceil(jobs)) * jobs;
        if all_pass(&side_by_side, if is_thorough { many } else { jobs })? {
            return Ok(Steadiness::Steady);
        }
        if jobs == 1 || !all_pass(&pool(1)?, (affordable * 4).clamp(3, MOST_REPEATS))? {
            return Ok(Steadiness::Flaky);
        }
        if !self.environment.start_sandboxes()? {
            return Ok(Steadiness::Colliding);
        }
        let mut changes = Vec::new();
        let alone = self.launcher().settling(&mut changes, |launcher| self.repeat(launcher));
        if !alone.is_ok_and(|run| run.passed()) || !all_pass(&side_by_side, many)? {
            self.environment.stop_sandboxes()?;
            return Ok(Steadiness::Colliding);
        }
        let how = self.describe_back_end();
        notices.push(format!("The tests collide side by side, so they run under {how}."));
        notices.extend(changes);
        Ok(Steadiness::Steady)
    }

    fn repeat(&self, launcher: &mut Launcher) -> Result<ProcessResults> {
        let baseline = &self.baseline;
        baseline.runner.again(launcher, baseline.ample_time())
    }
}
