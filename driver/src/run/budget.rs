//! What a run leaves behind when its time budget ends before the first verdict.

use anyhow::Result;

use super::Run;
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::journal::{Journal, Snapshot};
use crate::report::OUT_OF_TIME;
use crate::schedule::{Entry, Ledger, Status};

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
    pub(crate) fn carry_out_within_budget(&self) -> Result<Ledger<'a>> {
        // A run has no files only if the time was up before they were chosen.
        let has_files = self.census.subjects().len() > 0;
        let ledger =
            if has_files { unless_out_of_time(self.cancel, self.carry_out())? } else { None };
        match ledger {
            None if has_files => self.record_out_of_time(false, "while the tests ran unmutated"),
            None => {
                self.record_out_of_time(false, "while the tests ran to show which files to judge")
            }
            Some(ledger) if self.deadline.is_none() || self.needs_no_reason(&ledger) => Ok(ledger),
            Some(_) => self.record_out_of_time(true, "after the tests had passed unmutated"),
        }
    }

    fn needs_no_reason(&self, ledger: &Ledger) -> bool {
        ledger.finished || self.cancel.was_interrupted() || has_verdict(ledger)
    }

    /// Records `when` the time was up. The journal has been `started` if the baseline passed.
    fn record_out_of_time(&self, started: bool, when: &str) -> Result<Ledger<'a>> {
        let reason = format!(
            "{OUT_OF_TIME} ended {when}. A run takes several executions of the tests before its \
             first verdict, so raise --time-budget or run fewer tests."
        );
        let remark = Entry::Remark(reason.clone());
        if self.resume && self.census.subjects().len() == 0 && self.folder.has_run() {
            // The verdicts that are to be resumed stay in the folder.
            let mut ledger = Ledger::new(self.census);
            ledger.apply(&remark);
            return Ok(ledger);
        }
        let goes_on = started || self.resume;
        let open = if goes_on { Journal::resume } else { Journal::start };
        let (mut journal, mut ledger) = open(self.folder, self.manifest, self.census)?;
        if !goes_on {
            // What `--incremental` has found to hold is kept for the next run. This run can't count
            // as finished, since the tests have not been seen to pass.
            let mut reused = self.reused.to_vec();
            reused.retain(|entry| !matches!(entry, Entry::Finished));
            Snapshot::keep(self.snapshot, self.folder)?;
            journal.take_over(&reused, &mut ledger)?;
        }
        if has_verdict(&ledger) {
            eprintln!("{reason} The verdicts in the report are those of an earlier run.");
        } else {
            journal.take_over(&[remark], &mut ledger)?;
        }
        Ok(ledger)
    }
}

fn has_verdict(ledger: &Ledger) -> bool {
    let mut statuses = ledger.census.mutants().map(|mutant| ledger.status(mutant));
    statuses.any(|status| matches!(status, Status::Killed | Status::Timeout | Status::Survived))
}
