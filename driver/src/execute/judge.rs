//! Runs probes on one launcher and judges them. A verdict that is in doubt is sought again by a
//! plainer way, down to the exact command.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline::{Baseline, side_effects};
use super::launcher::Launcher;
use super::profile::Profile;
use super::reason;
use super::runner::Orders;
use super::selection::Selections;
use super::serving::{Serving, Watched};
use super::switches::Switches;
use super::system::FileIndex;
use super::transcript::{TestRun, Transcript};
use crate::schedule::{
    Census, Change, Failure, Outcome, Probe, Reason, SubjectNo, TestName, Tests,
};

/// A derived time limit is so many times what the tests took in the baseline, and a little more.
const TIMEOUT_FACTOR: u32 = 3;
const TIMEOUT_MARGIN: Duration = Duration::from_secs(1);
/// The side effects that are reported; a suite that has more repeats itself.
const MOST_REMARKS: usize = 12;

/// A probe with the tests chosen for it. Without any, it takes the exact command.
pub(super) struct Job<'a> {
    pub probe: &'a Probe,
    pub tests: Vec<TestName>,
}

/// What all the jobs share.
pub(super) struct Judge<'a> {
    pub census: &'a Census,
    pub watched: &'a Watched,
    pub baseline: &'a Baseline,
    pub selections: Selections,
    pub switches: Option<Switches>,
    /// The recordings that each file belongs to.
    pub owners: FxHashMap<FileIndex, Vec<SubjectNo>>,
    durations: FxHashMap<TestName, Duration>,
    /// What the baseline spent outside its tests.
    start_up: Duration,
    pub may_fork: bool,
    /// Whether a process was seen to be forked.
    pub forks: bool,
    /// One test was seen to disturb another, so processes are no longer shared.
    pub leaks: AtomicBool,
    /// For each list of tests tried so: whether it passes unmutated.
    pub sound: Mutex<FxHashMap<Vec<TestName>, bool>>,
    pub remarks: Mutex<BTreeSet<String>>,
    pub profile: Profile,
}

impl<'a> Judge<'a> {
    pub(super) fn new(census: &'a Census, watched: &'a Watched, baseline: &'a Baseline) -> Self {
        let tests = &baseline.transcript.tests;
        Self {
            census,
            watched,
            baseline,
            selections: Selections::new(census, &baseline.transcript),
            switches: None,
            owners: watched.owners(census.all_subjects()),
            durations: tests.iter().map(|test| (test.name.clone(), test.wall)).collect(),
            start_up: baseline.slowest.saturating_sub(tests.iter().map(|test| test.wall).sum()),
            may_fork: true,
            forks: false,
            leaks: AtomicBool::new(false),
            sound: Mutex::default(),
            remarks: Mutex::default(),
            profile: Profile::new(),
        }
    }

    /// The recordings that `transcript` shows to have been opened.
    pub(super) fn opened(&self, transcript: &Transcript) -> BTreeSet<SubjectNo> {
        let owners = transcript.opened.iter().filter_map(|opening| self.owners.get(&opening.file));
        owners.flatten().copied().collect()
    }

    pub(super) fn duration<'t>(&self, tests: impl IntoIterator<Item = &'t TestName>) -> Duration {
        // A runner may round a quick test down to nothing.
        let least = Duration::from_micros(100);
        tests.into_iter().filter_map(|test| self.durations.get(test)).map(|it| least.max(*it)).sum()
    }

    pub(super) fn cost_of_a_process(&self) -> Duration {
        if self.forks { Duration::ZERO } else { self.start_up }
    }

    fn limit(&self, usual: Duration) -> Duration {
        self.baseline.user_timeout.unwrap_or(usual * TIMEOUT_FACTOR + TIMEOUT_MARGIN)
    }

    pub(super) fn orders<'t>(&self, jobs: Vec<&'t [TestName]>, keep_going: bool) -> Orders<'t> {
        let timeout = self.limit(self.start_up + self.duration(jobs.iter().copied().flatten()));
        Orders { jobs, keep_going, may_fork: self.may_fork, timeout }
    }

    /// For a run whose result is kept for long, and so must not be a chance timeout.
    pub(super) fn patient_orders<'t>(&self, tests: &'t [TestName]) -> Orders<'t> {
        let orders = self.orders(vec![tests], true);
        Orders { timeout: orders.timeout * 3, ..orders }
    }

    pub(super) fn serve(&self, change: &Change) -> Result<Serving> {
        let mut serving = self.profile.making_bytes(|| self.watched.serve(self.census, change))?;
        let switches = self.switches.as_ref().filter(|it| it.cover(change, &serving));
        serving.prebuilt = switches.map(|it| it.prebuilt.clone());
        Ok(serving)
    }

    /// Runs one job in a process of its own.
    pub(super) fn alone(&self, launcher: &mut Launcher, job: &Job) -> Result<Outcome> {
        if launcher.is_cancelled() {
            return Ok(Outcome::NotRun);
        }
        let serving = self.serve(&job.probe.change)?;
        let files: Vec<_> = serving.files.iter().map(|file| file.0).collect();
        let switches = self.switches.as_ref().filter(|_| serving.prebuilt.is_some());
        let limit_unbuilt = switches.map(|it| self.limit(it.wall));
        if !job.tests.is_empty() {
            let mut orders =
                self.orders(vec![&job.tests], matches!(job.probe.tests, Tests::Named(_)));
            orders.may_fork &= job.probe.tests != Tests::Isolated;
            let transcript =
                self.patiently(job.probe, limit_unbuilt.unwrap_or(orders.timeout), |timeout| {
                    orders.timeout = timeout;
                    self.baseline.runner.some(launcher, &serving, &orders)
                })?;
            if let Some(outcome) = self.of_selected(launcher, job, &files, &transcript)? {
                return Ok(outcome);
            }
        }
        let mut outcome = Outcome::NotRun;
        let limit = limit_unbuilt.unwrap_or(self.limit(self.baseline.slowest));
        // A failure without evidence may be a passing one, so it is given more tries.
        for _ in 0..3 {
            let transcript = self.patiently(job.probe, limit, |limit| {
                self.baseline.runner.exact(launcher, &serving, Some(limit))
            })?;
            outcome = self.of_exact(job.probe, &files, &transcript);
            if !matches!(outcome, Outcome::Error(_)) {
                break;
            }
        }
        Ok(outcome)
    }

    /// A derived limit may be missed on a busy machine, so a timeout that would be a verdict is
    /// tried again with more time.
    fn patiently(
        &self,
        probe: &Probe,
        limit: Duration,
        mut run: impl FnMut(Duration) -> Result<Transcript>,
    ) -> Result<Transcript> {
        let mut transcript = run(limit)?;
        let timed_out = transcript.failures().any(|test| reason::of(test) == Reason::Timeout);
        if timed_out && probe.mutants().len() <= 1 && self.baseline.user_timeout.is_none() {
            transcript = run(limit * 3)?;
        }
        self.note(&transcript);
        Ok(transcript)
    }

    /// Takes note of an execution's cost and side effects.
    pub(super) fn note(&self, transcript: &Transcript) {
        self.profile.execution(transcript);
        for remark in side_effects(transcript, self.watched) {
            let mut remarks = self.remarks.lock().expect("no job panics");
            if remarks.len() < MOST_REMARKS {
                remarks.insert(remark);
            }
        }
    }

    /// The recordings of `probe` whose changed `files` were not all handed to the tests.
    fn unopened(
        &self,
        probe: &Probe,
        files: &[FileIndex],
        transcript: &Transcript,
    ) -> Vec<SubjectNo> {
        let served: FxHashSet<_> =
            transcript.opened.iter().filter(|it| it.served).map(|it| it.file).collect();
        let mut subjects = probe.change.subjects(self.census);
        subjects.retain(|subject| {
            let own = self.watched.files_of(self.census.subject(*subject));
            let mut changed = own.iter().filter(|file| files.contains(file));
            match probe.change {
                Change::Mutants(_) => !changed.all(|file| served.contains(file)),
                _ => !changed.any(|file| served.contains(file)),
            }
        });
        subjects
    }

    fn of_exact(&self, probe: &Probe, files: &[FileIndex], transcript: &Transcript) -> Outcome {
        let failed: Vec<_> = transcript.failures().collect();
        if transcript.cancelled {
            Outcome::NotRun
        } else if let Some(fault) = &transcript.fault {
            Outcome::Error(fault.clone())
        } else if failed.is_empty() {
            Outcome::Passed { unopened: self.unopened(probe, files, transcript) }
        } else if !probe.mutants().is_empty() && !transcript.opened.iter().any(|it| it.served) {
            Outcome::Error("the tests failed before they opened the changed file".to_owned())
        } else {
            let complete = transcript.tests.len() == self.baseline.transcript.tests.len();
            Outcome::Failed(self.failure(probe, &failed, complete, transcript))
        }
    }

    /// None if the transcript leaves the verdict in doubt.
    pub(super) fn of_selected(
        &self,
        launcher: &mut Launcher,
        job: &Job,
        files: &[FileIndex],
        transcript: &Transcript,
    ) -> Result<Option<Outcome>> {
        if transcript.cancelled {
            return Ok(Some(Outcome::NotRun));
        }
        let ran: Vec<_> =
            transcript.tests.iter().filter(|it| job.tests.contains(&it.name)).collect();
        let all = ran.iter().copied().chain(&transcript.outside);
        let failed: Vec<_> = all.filter(|test| test.complaint.is_some()).collect();
        let complete = ran.len() == job.tests.len();
        let unopened = self.unopened(job.probe, files, transcript);
        let is_named = matches!(job.probe.tests, Tests::Named(_));
        let served = unopened.is_empty()
            || is_named && unopened.len() < job.probe.change.subjects(self.census).len();
        Ok(match failed.first() {
            _ if transcript.fault.is_some() => None,
            None if complete && (served || is_named) => Some(Outcome::Passed { unopened }),
            Some(first) if served => {
                let tried = if first.name == job.tests[0] { &job.tests[..1] } else { &job.tests };
                let failure = self.failure(job.probe, &failed, complete && is_named, transcript);
                self.passes_unmutated(launcher, tried)?.then_some(Outcome::Failed(failure))
            }
            _ => None,
        })
    }

    /// A failure of some tests says nothing of the probe unless the same tests, in the same order,
    /// pass without it.
    fn passes_unmutated(&self, launcher: &mut Launcher, tests: &[TestName]) -> Result<bool> {
        if let Some(known) = self.sound.lock().expect("no job panics").get(tests) {
            return Ok(*known);
        }
        let orders = self.patient_orders(tests);
        let transcript = self.baseline.runner.some(launcher, &Serving::nothing(), &orders)?;
        self.note(&transcript);
        let passes = transcript.passed() && transcript.tests.len() == tests.len();
        self.sound.lock().expect("no job panics").insert(tests.to_vec(), passes);
        Ok(passes)
    }

    fn failure(
        &self,
        probe: &Probe,
        failed: &[&TestRun],
        complete: bool,
        transcript: &Transcript,
    ) -> Failure {
        let tests: Vec<_> = failed.iter().map(|test| test.name.clone()).collect();
        let complaints = failed.iter().filter_map(|test| test.complaint.as_ref()).take(4);
        let mut read = probe.change.subjects(self.census);
        read.retain(|it| self.selections.of(*it).tests.iter().any(|test| tests.contains(test)));
        Failure {
            reason: reason::of(failed[0]),
            message: complaints.map(|it| format!("{}\n{}\n", it.raised, it.code)).collect(),
            complete: complete && transcript.outside.is_none(),
            tests,
            read,
        }
    }
}
