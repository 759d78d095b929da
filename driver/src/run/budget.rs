//! What a run leaves behind when its time budget ends before the first verdict.

use std::time::Duration;

use anyhow::Result;

use super::{Run, Started};
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::journal::{Journal, Snapshot, StoredSetUp};
use crate::model::{RunEvent, SideBySide, Status, Verdicts};
use crate::report::OUT_OF_TIME;

/// The first verdicts cost at most so many runs of the tests: two for set-up, two for the first probes,
/// and two that are kept for confirming kills.
const RUNS_TO_FIRST_VERDICT: u32 = 6;

/// What a run has measured when its time is up.
pub(crate) struct Times {
    pub budget: Duration,
    /// What the unmutated tests take, if they have ended once.
    pub tests: Option<Duration>,
}

impl Times {
    /// Says how much time the run needs.
    fn advice(&self) -> String {
        let (measured, one_run) = match self.tests {
            Some(tests) => (format!("The tests take {tests:.2?}"), tests),
            None => (format!("The tests had not ended after {:.2?}", self.budget), self.budget),
        };
        // A budget that should have been enough has met a slow probe or a busy machine.
        let needed = (one_run * RUNS_TO_FIRST_VERDICT).max(self.budget * 2).as_secs() + 1;
        format!("{measured}, so give at least --time-budget {needed}s, or run fewer tests.")
    }
}

/// The value of `step`, or none if the time budget cut the step short.
pub(crate) fn unless_out_of_time<T>(cancel: &Cancel, step: Result<T>) -> Result<Option<T>> {
    match step {
        Err(error) if cancel.is_out_of_time() && Exit::of(&error) == Exit::Interrupted => Ok(None),
        step => step.map(Some),
    }
}

impl<'a> Run<'a> {
    /// Carries out the run. If the time is up before any mutant has a verdict, the run is still
    /// recorded, with the reason, so that no report takes an earlier run's results for this one's.
    pub(crate) fn carry_out_within_budget(
        &self,
        started: Option<Started>,
        times: &Times,
    ) -> Result<Verdicts<'a>> {
        // A run has no files only if the time was up before they were chosen.
        let (has_files, has_started) = (self.index.targets().len() > 0, started.is_some());
        let mut taken_over = 0;
        let verdicts = match started {
            Some(started) => {
                unless_out_of_time(self.cancel, self.carry_out(started, &mut taken_over))?
            }
            None => None,
        };
        let when = match verdicts {
            Some(verdicts) if self.needs_no_reason(&verdicts, taken_over) => {
                return Ok(verdicts);
            }
            _ if has_started => "after the tests had passed unmutated",
            _ if has_files => "while the tests ran unmutated",
            _ => "while the tests ran to show which files to judge",
        };
        self.record_out_of_time(
            has_started,
            format!("{OUT_OF_TIME} ended {when}. {}", times.advice()),
        )
    }

    /// Notes how far set-up has got. The manifest and the journal must have its results.
    pub(super) fn keep_set_up(
        &self,
        is_traced: bool,
        side_by_side: Option<SideBySide>,
    ) -> Result<()> {
        let (asked, remarks) = (self.asked.clone(), self.remarks.to_vec());
        StoredSetUp { asked, remarks, is_traced, side_by_side }.keep(self.folder)
    }

    fn needs_no_reason(&self, verdicts: &Verdicts, taken_over: usize) -> bool {
        self.deadline.is_none()
            || verdicts.finished
            || self.cancel.was_interrupted()
            || count_verdicts(verdicts) > taken_over
    }

    /// Records the `reason` why there is no verdict. The journal has been `started` if set-up is stored.
    fn record_out_of_time(&self, started: bool, reason: String) -> Result<Verdicts<'a>> {
        let remark = RunEvent::Remark(reason.clone());
        if self.resume && self.index.targets().len() == 0 && self.folder.has_run() {
            // The verdicts that are to be resumed stay in the folder.
            let mut verdicts = Verdicts::new(self.index);
            verdicts.apply(&remark);
            return Ok(verdicts);
        }
        let goes_on = started || self.resume;
        let open = if goes_on { Journal::resume } else { Journal::start };
        let (mut journal, mut verdicts) = open(self.folder, self.manifest, self.index)?;
        if !goes_on {
            // What `--incremental` has found to hold is kept for the next run. This run can't count
            // as finished, since the tests have not been seen to pass.
            let mut reused = self.reused.to_vec();
            reused.retain(|event| !matches!(event, RunEvent::Finished));
            Snapshot::keep(self.snapshot, self.folder)?;
            journal.take_over(&reused, &mut verdicts)?;
            if self.index.targets().len() > 0 {
                self.keep_set_up(false, None)?;
            }
        }
        if count_verdicts(&verdicts) > 0 {
            eprintln!("{reason} The verdicts in the report are those of an earlier run.");
        } else {
            journal.take_over(&[remark], &mut verdicts)?;
        }
        Ok(verdicts)
    }
}

pub(super) fn count_verdicts(verdicts: &Verdicts) -> usize {
    let statuses = verdicts.index.mutants().map(|mutant| verdicts.status(mutant));
    statuses.filter(|it| matches!(it, Status::Killed | Status::Timeout | Status::Survived)).count()
}
