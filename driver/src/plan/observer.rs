//! How the planner tells the rest of the program what it is doing, and is told to stop.

use crate::model::{CheckKind, RunEvent, Verdicts};

/// Follows a run from the planner's thread: the journal, the progress bar and the profile.
pub(crate) trait Observer {
    /// The event is final, and belongs in the journal.
    fn event(&mut self, event: &RunEvent);

    /// Every event of the last wave has been given.
    fn wave_recorded(&mut self, _verdicts: &Verdicts) {}

    /// The probes that follow belong to this stage of the run.
    fn stage(&mut self, _name: &'static str) {}

    /// This many pools are left to confirm with the exact command.
    fn pools_left(&mut self, _count: usize) {}

    /// A test has just failed to notice a per-test check of this kind.
    fn check_accepted(&mut self, _kind: CheckKind, _verdicts: &Verdicts) {}
}

/// Follows a run from the jobs' threads, while a wave is under way, and says when to stop.
pub(crate) trait Monitor: Sync {
    fn probes_ended(&self, _count: u64) {}

    /// Whether so little of the time budget is left that no more mutants should be started.
    fn is_time_short(&self) -> bool {
        false
    }

    /// Whether the user has stopped the run.
    fn was_interrupted(&self) -> bool {
        false
    }

    /// The run has been stopped, and the last kills need one more run of the unmutated tests. The
    /// monitor may let the workers do that, although they were cancelled.
    fn allow_last_check(&self) {}
}

/// An observer and a monitor for a planner that nobody follows.
pub(crate) struct Unwatched;

impl Observer for Unwatched {
    fn event(&mut self, _event: &RunEvent) {}
}

impl Monitor for Unwatched {}
