//! Passes what the planner learns to the journal, the terminal and the profile.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::progress::Progress;
use crate::execute::Profile;
use crate::execute::system::Cancel;
use crate::finding::{self, Kind};
use crate::journal::{Journal, Manifest};
use crate::model::{CheckKind, RunEvent, Verdicts};
use crate::plan::{Monitor, Observer};

/// How many findings of each kind are printed while the run goes on.
const EARLY_FINDINGS: usize = 5;
/// A tenth of a time budget is kept for verifying findings, up to this time.
const LONGEST_VERIFYING: Duration = Duration::from_secs(10);
/// After an interrupt, only tests that take at most this long are run once more.
const LONGEST_WAIT_AFTER_INTERRUPT: Duration = Duration::from_secs(10);

pub(super) struct RunObserver<'a> {
    pub journal: Journal<'a>,
    pub manifest: &'a Manifest,
    pub progress: &'a Progress,
    pub profile: &'a Profile,
    pub cancel: &'a Cancel,
    /// The first failure to write. It stops the run, whose verdicts could no longer be kept.
    pub written: Result<()>,
    /// The tests whose findings have been printed early, by kind.
    pub printed: BTreeMap<CheckKind, BTreeSet<String>>,
}

impl RunObserver<'_> {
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

impl Observer for RunObserver<'_> {
    fn event(&mut self, event: &RunEvent) {
        if let RunEvent::Remark(text) = event {
            self.progress.say(text);
        }
        self.write(|journal| journal.append(event));
    }

    fn wave_recorded(&mut self, verdicts: &Verdicts) {
        self.write(|journal| journal.flush());
        self.progress.wave(verdicts);
        self.profile.wave();
    }

    fn stage(&mut self, name: &'static str) {
        tracing::debug!("stage: {name}");
        self.profile.begin(name);
        self.progress.begin(name);
    }

    fn pools_left(&mut self, count: usize) {
        self.progress.confirming(count);
    }

    fn check_accepted(&mut self, kind: CheckKind, verdicts: &Verdicts) {
        let printed = self.printed.entry(kind).or_default();
        if printed.len() == EARLY_FINDINGS {
            return;
        }
        let findings = finding::of_single_tests(self.manifest, verdicts);
        // A test that only loads a fixture has no value to check, so that is no news. An error whose status
        // nobody reads may yet turn out to be the client's fault.
        let is_due = |finding: &finding::Finding| {
            finding.kind == Kind::of(kind)
                && finding.ties.status_ignored.is_none()
                && !(kind == CheckKind::Values && finding.ties.ignores_file)
        };
        for finding in findings.into_iter().filter(is_due) {
            let finding::Finding { kind, test, message, file, line, .. } = finding;
            let test = test.unwrap_or_default();
            if printed.len() < EARLY_FINDINGS && printed.insert(test.clone()) {
                self.progress.say(&format!("{}: {test}: {message} ({file}:{line})", kind.name()));
            }
        }
    }
}

pub(super) struct RunMonitor<'a> {
    progress: &'a Progress,
    cancel: &'a Cancel,
    /// The time that the exact command takes.
    exact: Duration,
    /// When the planner has to stop starting mutants.
    wrap_up_at: Option<Instant>,
}

impl<'a> RunMonitor<'a> {
    pub(super) fn new(
        progress: &'a Progress,
        cancel: &'a Cancel,
        deadline: Option<Instant>,
        exact: Duration,
    ) -> Self {
        // The last kills stand only after the probes under way have ended, and the unmutated tests
        // have passed. Each may take as long as the exact command.
        let wrap_up_at = |deadline: Instant| {
            let left = deadline.saturating_duration_since(Instant::now());
            let reserve = exact * 2 + LONGEST_VERIFYING.min(left / 10);
            deadline - reserve.min(left / 2)
        };
        Self { progress, cancel, exact, wrap_up_at: deadline.map(wrap_up_at) }
    }
}

impl Monitor for RunMonitor<'_> {
    fn probes_ended(&self, count: u64) {
        self.progress.tick(count);
    }

    fn is_time_short(&self) -> bool {
        self.wrap_up_at.is_some_and(|time| Instant::now() > time)
    }

    fn was_interrupted(&self) -> bool {
        self.cancel.was_interrupted()
    }

    fn allow_last_check(&self) {
        if self.cancel.was_interrupted() && self.exact <= LONGEST_WAIT_AFTER_INTERRUPT {
            self.progress.say("Running the tests once more, so that the last kills count. Interrupt again to skip that.");
            self.cancel.reset();
        }
    }
}
