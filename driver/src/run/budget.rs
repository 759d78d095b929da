//! What a run leaves behind when its time budget ends before the first verdict.

use anyhow::Result;

use super::{Run, Started};
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::journal::{Journal, Snapshot};
use crate::model::{RunEvent, Status, Verdicts};
use crate::report::OUT_OF_TIME;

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
    pub(crate) fn carry_out_within_budget(&self, started: Option<Started>) -> Result<Verdicts<'a>> {
        // A run has no files only if the time was up before they were chosen.
        let has_files = self.index.targets().len() > 0;
        let verdicts = match started {
            Some(started) => unless_out_of_time(self.cancel, self.carry_out(started))?,
            None => None,
        };
        match verdicts {
            None if has_files => self.record_out_of_time(false, "while the tests ran unmutated"),
            None => {
                self.record_out_of_time(false, "while the tests ran to show which files to judge")
            }
            Some(verdicts) if self.deadline.is_none() || self.needs_no_reason(&verdicts) => {
                Ok(verdicts)
            }
            Some(_) => self.record_out_of_time(true, "after the tests had passed unmutated"),
        }
    }

    fn needs_no_reason(&self, verdicts: &Verdicts) -> bool {
        verdicts.finished || self.cancel.was_interrupted() || has_verdict(verdicts)
    }

    /// Records `when` the time was up. The journal has been `started` if the baseline passed.
    fn record_out_of_time(&self, started: bool, when: &str) -> Result<Verdicts<'a>> {
        let reason = format!(
            "{OUT_OF_TIME} ended {when}. A run takes several executions of the tests before its \
             first verdict, so raise --time-budget or run fewer tests."
        );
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
        }
        if has_verdict(&verdicts) {
            eprintln!("{reason} The verdicts in the report are those of an earlier run.");
        } else {
            journal.take_over(&[remark], &mut verdicts)?;
        }
        Ok(verdicts)
    }
}

fn has_verdict(verdicts: &Verdicts) -> bool {
    let mut statuses = verdicts.index.mutants().map(|mutant| verdicts.status(mutant));
    statuses.any(|status| matches!(status, Status::Killed | Status::Timeout | Status::Survived))
}
