//! Turns what happened in a process into a probe's outcome, as far as its rung of the trust ladder allows.

use std::sync::Mutex;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::job::{Job, PATIENT, step_of_all};
use super::selection::Selections;
use crate::model::{MutantIndex, MutantNo, Reason, Rung, TargetNo, TestName, Trust};
use crate::plan::probe::{Change, Failure, Outcome, Pass, Probe, Tests};
use crate::plan::suite::Suite;
use crate::plan::worker::{Step, StepResult, StepTests, TestEnding, TestResult};

/// How many of the failed tests' messages are searched for the name of a field.
const MESSAGES: usize = 4;

/// A probe with the tests and the rung that were chosen for it.
pub(super) struct Prepared<'a> {
    pub probe: &'a Probe,
    pub targets: Vec<TargetNo>,
    /// There are no tests if the rung is [`Rung::Exact`].
    pub tests: Vec<TestName>,
    pub rung: Rung,
}

impl Prepared<'_> {
    fn keeps_going(&self) -> bool {
        matches!(self.probe.tests, Tests::Named(_))
    }

    /// The step that runs this probe by itself on `rung`.
    pub(super) fn step(&self, rung: Rung) -> Step<'_> {
        let tests = match rung {
            Rung::Exact => StepTests::Exact,
            _ => StepTests::Lists { lists: vec![&self.tests], keep_going: self.keeps_going() },
        };
        Step { changes: vec![&self.probe.change], tests }
    }
}

/// For each list of tests that was tried: whether it passes unmutated, in that order.
#[derive(Default)]
pub(super) struct UnmutatedResults(Mutex<FxHashMap<Vec<TestName>, bool>>);

impl UnmutatedResults {
    pub(super) fn get(&self, tests: &[TestName]) -> Option<bool> {
        self.0.lock().expect("no job panics").get(tests).copied()
    }

    pub(super) fn insert(&self, tests: &[TestName], passes: bool) {
        self.0.lock().expect("no job panics").insert(tests.to_vec(), passes);
    }
}

/// What every job needs to answer a probe. It does not change during a round.
pub(super) struct Ladder<'a> {
    pub index: &'a MutantIndex,
    pub suite: &'a Suite,
    pub selections: &'a Selections,
    pub unmutated: &'a UnmutatedResults,
}

/// Why a rung gave no outcome. The text is for the debug log.
pub(super) type Unclear = &'static str;

impl Ladder<'_> {
    pub(super) fn log_descent(&self, probe: &Prepared, from: Rung, doubt: Unclear) {
        let mutants = probe.probe.mutants();
        tracing::debug!(
            targets = ?probe.targets.iter().map(|target| target.index()).collect::<Vec<_>>(),
            mutants = mutants.len(),
            first = mutants.first().map(|mutant| self.index.id(*mutant).to_string()),
            ?from,
            "a probe goes down the ladder: {doubt}"
        );
    }

    pub(super) fn judge_exact(&self, probe: &Prepared, result: &StepResult) -> Outcome {
        let ran: Vec<_> = result.tests.iter().collect();
        if result.cancelled {
            Outcome::NotRun
        } else if let Some(error) = &result.error {
            Outcome::Error(error.clone())
        } else if result.failures().next().is_none() {
            Outcome::Passed(pass(probe, &ran, result, result.connections))
        } else if !probe.probe.mutants().is_empty() && result.served_opens == 0 {
            Outcome::Error("the tests failed before they opened the changed file".to_owned())
        } else {
            // Bazel's exact command runs only the tests that depend on the change.
            let names: FxHashSet<_> = ran.iter().map(|test| &test.name).collect();
            let complete = match probe.probe.named_tests() {
                [] => ran.len() >= self.suite.tests().len(),
                asked => asked.iter().all(|test| names.contains(test)),
            };
            Outcome::Failed(self.failure(probe, &ran, result, Rung::Exact, complete))
        }
    }

    /// The outcome that the probe's own tests show in `result`, which `rung` produced.
    pub(super) fn judge_tests(
        &self,
        job: &mut Job,
        probe: &Prepared,
        result: &StepResult,
        rung: Rung,
    ) -> Result<Result<Outcome, Unclear>> {
        if result.cancelled {
            return Ok(Ok(Outcome::NotRun));
        }
        if result.error.is_some() {
            return Ok(Err("interception failed, or the warm process did"));
        }
        let own: FxHashSet<_> = probe.tests.iter().collect();
        let ran: Vec<_> = result.tests.iter().filter(|test| own.contains(&test.name)).collect();
        let complete = ran.len() == probe.tests.len();
        let unopened = unopened(probe, result).len();
        // Named tests need not open every changed target, since the outcome lists those they left.
        let was_served = unopened == 0 || (probe.keeps_going() && unopened < probe.targets.len());

        let mut failed = ran.iter().copied().chain(&result.outside);
        let Some(first_failed) = failed.find(|test| test.failure().is_some()) else {
            if !complete {
                return Ok(Err("a test did not run"));
            }
            if !was_served && !probe.keeps_going() {
                return Ok(Err("the tests passed without opening the changed file"));
            }
            let connections = match rung {
                Rung::Warm | Rung::Shared => ran.iter().map(|test| test.connections).sum(),
                _ => result.connections,
            };
            return Ok(Ok(Outcome::Passed(pass(probe, &ran, result, connections))));
        };
        if !was_served {
            return Ok(Err("the tests failed without opening the changed file"));
        }
        if rung == Rung::Shared && !probe.probe.is_pool() && has_timed_out(result) {
            return Ok(Err("the shared process ran out of time"));
        }
        let is_first_and_only = first_failed.name == probe.tests[0] && !probe.keeps_going();
        let tried = if is_first_and_only { &probe.tests[..1] } else { &probe.tests };
        // In a warm process, the step before this one has shown that.
        if rung != Rung::Warm && !self.passes_unmutated(job, tried, probe.rung.max(Rung::Shared))? {
            return Ok(Err("the same tests, in the same order, fail unmutated"));
        }
        let complete = complete && probe.keeps_going();
        Ok(Ok(Outcome::Failed(self.failure(probe, &ran, result, rung, complete))))
    }

    /// A failure of some tests says nothing of a change, unless the same tests pass without it.
    fn passes_unmutated(&self, job: &mut Job, tests: &[TestName], rung: Rung) -> Result<bool> {
        if let Some(passes) = self.unmutated.get(tests) {
            return Ok(passes);
        }
        let result = job.run_step(rung, step_of_all(&Change::Nothing, tests), PATIENT)?;
        let passes = result.passed_all(tests);
        self.unmutated.insert(tests, passes);
        Ok(passes)
    }

    /// `ran` are the probe's tests in `result`. One of them, or something outside them, has failed.
    fn failure(
        &self,
        probe: &Prepared,
        ran: &[&TestResult],
        result: &StepResult,
        rung: Rung,
        complete: bool,
    ) -> Failure {
        let all = ran.iter().copied().chain(&result.outside);
        let (tests, details): (Vec<_>, Vec<_>) =
            all.filter_map(|test| Some((test.name.clone(), test.failure()?))).unzip();
        let is_read = |target: &TargetNo| {
            self.selections.tests(*target).iter().any(|test| tests.contains(test))
        };
        Failure {
            skipped: skipped(ran),
            complete: complete && result.outside.is_none(),
            reason: details[0].reason,
            answer: details[0].answer.clone(),
            message: details.iter().take(MESSAGES).map(|detail| &*detail.message).collect(),
            read: probe.targets.iter().copied().filter(is_read).collect(),
            trust: Trust { rung, repeats: 1 },
            output: match probe.probe.change {
                Change::Nothing => String::from_utf8_lossy(&result.output).into_owned(),
                _ => String::new(),
            },
            tests,
        }
    }
}

pub(super) fn has_timed_out(result: &StepResult) -> bool {
    let mut failures = result.failures().filter_map(TestResult::failure);
    failures.any(|failure| failure.reason == Reason::Timeout)
}

fn pass(probe: &Prepared, ran: &[&TestResult], result: &StepResult, connections: u32) -> Pass {
    let is_own = |mutant: &&MutantNo| probe.probe.mutants().binary_search(mutant).is_ok();
    Pass {
        undelivered: result.undelivered.iter().filter(is_own).copied().collect(),
        unopened: unopened(probe, result),
        skipped: skipped(ran),
        side_effects: connections + result.target_writes,
    }
}

fn unopened(probe: &Prepared, result: &StepResult) -> Vec<TargetNo> {
    result.unserved.iter().copied().filter(|target| probe.targets.contains(target)).collect()
}

fn skipped(ran: &[&TestResult]) -> Vec<TestName> {
    let skipped = ran.iter().filter(|test| matches!(test.ending, TestEnding::Skipped));
    skipped.map(|test| test.name.clone()).collect()
}
