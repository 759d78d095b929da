//! Passes what the scheduler learns to the journal and the progress bar.

use anyhow::Result;

use super::progress::Progress;
use crate::execute::system::Cancel;
use crate::journal::Journal;
use crate::schedule::{Entry, Ledger, Witness};

pub(super) struct Scribe<'a> {
    journal: Journal<'a>,
    progress: &'a Progress,
    cancel: &'a Cancel,
    /// The first failure to write. It stops the run, whose verdicts could no longer be kept.
    written: Result<()>,
}

impl<'a> Scribe<'a> {
    pub(super) fn new(journal: Journal<'a>, progress: &'a Progress, cancel: &'a Cancel) -> Self {
        Self { journal, progress, cancel, written: Ok(()) }
    }

    fn write(&mut self, write: impl FnOnce(&mut Journal) -> Result<()>) {
        if self.written.is_ok() {
            self.written = write(&mut self.journal).inspect_err(|_| self.cancel.cancel());
        }
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.write(|journal| journal.flush());
        self.written
    }
}

impl Witness for Scribe<'_> {
    fn entry(&mut self, entry: &Entry) {
        if let Entry::Remark(text) = entry {
            self.progress.say(text);
        }
        self.write(|journal| journal.append(entry));
    }

    fn round(&mut self, ledger: &Ledger) {
        self.write(|journal| journal.flush());
        self.progress.round(ledger);
    }

    fn begin(&mut self, phase: &'static str) {
        self.progress.begin(phase);
    }

    fn confirming(&mut self, pools: usize) {
        self.progress.confirming(pools);
    }
}
