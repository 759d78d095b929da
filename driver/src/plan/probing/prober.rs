//! Prepares a round's probes, and spreads them over the jobs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;

use super::grouping::Batch;
use super::job::{Job, PATIENT, step_of_all};
use super::ladder::{Ladder, Prepared, UnmutatedResults};
use super::proof::{self, Candidate, Proof};
use super::selection::{self, Selections};
use super::{grouping, sharing};
use crate::job_pool::JobPool;
use crate::model::{MutantIndex, Rung, TargetNo, TestName};
use crate::plan::observer::Monitor;
use crate::plan::probe::{Change, Outcome, Probe, Tests};
use crate::plan::suite::Suite;
use crate::plan::worker::{Jobs, StepResult};

pub(in crate::plan) struct Prober<'a> {
    index: &'a MutantIndex,
    suite: &'a Suite,
    jobs: JobPool<Job<'a>>,
    pub monitor: &'a dyn Monitor,
    selections: Selections,
    unmutated: UnmutatedResults,
    /// The least trusted rung that may answer for each target, by the target's number.
    least_rungs: Vec<Rung>,
    /// The time that each target's own probes have taken.
    pub spent: BTreeMap<TargetNo, Duration>,
    /// The targets for which no tests could stand for the suite, each with the reason.
    pub without_selection: Vec<(TargetNo, &'static str)>,
    /// Whether probes are started although the monitor says that time is short.
    pub is_wrapping_up: bool,
}

impl<'a> Prober<'a> {
    pub(in crate::plan) fn new(
        index: &'a MutantIndex,
        suite: &'a Suite,
        Jobs { workers, turns }: Jobs<'a>,
        monitor: &'a dyn Monitor,
    ) -> Result<Self> {
        // A source file is compiled or imported once, so its mutants never get into a warm process.
        let least_rung = |target| match index.target(target).as_recording() {
            Some(_) if suite.can_stay_warm => Rung::Warm,
            _ => Rung::Shared,
        };
        Ok(Self {
            index,
            suite,
            jobs: JobPool::taking_turns(workers.into_iter().map(Job::new).collect(), turns)?,
            monitor,
            selections: Selections::default(),
            unmutated: UnmutatedResults::default(),
            least_rungs: index.targets().map(least_rung).collect(),
            spent: BTreeMap::new(),
            without_selection: Vec::new(),
            is_wrapping_up: false,
        })
    }

    /// From now on no probe of `target` is answered on a rung that is less trusted than `rung`.
    pub(in crate::plan) fn require(&mut self, target: TargetNo, rung: Rung) {
        let least = &mut self.least_rungs[target.index()];
        *least = rung.max(*least);
    }

    /// Proposes `tests` as the selection of `target`. `is_learnt` says that every test opens the
    /// target, but that only these were seen to depend on it.
    pub(in crate::plan) fn propose(
        &mut self,
        target: TargetNo,
        tests: Vec<TestName>,
        is_learnt: bool,
    ) {
        self.selections.unproved.insert(target, tests);
        if is_learnt {
            self.selections.learnt.insert(target);
        }
    }

    /// The proved tests of `target`. There are none if only the exact command will do.
    pub(in crate::plan) fn selection(&self, target: TargetNo) -> &[TestName] {
        self.selections.tests(target)
    }

    /// The targets whose selection has gained a killer since the last call.
    pub(in crate::plan) fn take_widened(&mut self) -> BTreeSet<TargetNo> {
        std::mem::take(&mut self.selections.widened)
    }

    /// The wall time for which the jobs have been busy, on average.
    pub(in crate::plan) fn busy(&mut self) -> Duration {
        self.jobs.each().map(|job| job.busy).sum::<Duration>() / self.jobs.count() as u32
    }

    /// The remarks that the processes have made since the last call.
    pub(in crate::plan) fn take_remarks(&mut self) -> BTreeSet<String> {
        self.jobs.each().flat_map(|job| std::mem::take(&mut job.remarks)).collect()
    }

    fn must_stop(&self) -> bool {
        !self.is_wrapping_up && self.monitor.is_time_short()
    }

    /// Proves the selections of those `targets` that still need it. One that fails is widened.
    /// Says whether it got to the end.
    pub(in crate::plan) fn prove(&mut self, targets: &[TargetNo]) -> Result<bool> {
        let due: BTreeSet<_> = targets.iter().copied().collect();
        loop {
            let unproved = due.iter().filter_map(|target| self.candidate(*target));
            let candidates: Vec<_> = unproved.collect();
            if candidates.is_empty() {
                return Ok(true);
            }
            let proofs = self.jobs.map(&candidates, |job, candidate| match self.must_stop() {
                true => Ok(Proof::Cancelled),
                false => proof::prove((self.index, self.suite), job, candidate),
            });
            let mut was_cancelled = false;
            for (candidate, proof) in candidates.into_iter().zip(proofs) {
                let (target, tests) = (candidate.target, candidate.tests);
                match proof? {
                    Proof::Holds(selection) => {
                        // Tests may pass in a warm process only thanks to those that ran there before.
                        if !selection.is_warm {
                            self.unmutated.insert(&tests, true);
                        }
                        self.selections.unproved.remove(&target);
                        self.selections.proved.insert(target, selection);
                    }
                    Proof::Fails(why) => self.widen(target, &tests, why),
                    Proof::Cancelled => was_cancelled = true,
                }
            }
            if was_cancelled {
                return Ok(false);
            }
        }
    }

    fn candidate(&self, target: TargetNo) -> Option<Candidate> {
        let tests = self.selections.unproved.get(&target)?.clone();
        let rung = self.least_rungs[target.index()].min(Rung::Fresh);
        let any_proved = self.selections.proved.values().next();
        let overhead = any_proved.map_or(self.suite.start_up(), |proved| proved.overhead);
        // A recording that is opened for all tests is not opened again by running a test again.
        let try_repeating = rung <= Rung::Shared
            && !self.selections.learnt.contains(&target)
            && grouping::is_worth_sharing(self.suite, &tests, overhead);
        let must_open = self.index.target(target).as_recording().is_some();
        Some(Candidate { target, tests, rung, try_repeating, must_open })
    }

    fn widen(&mut self, target: TargetNo, tests: &[TestName], why: &'static str) {
        let wider = selection::widen(self.suite, tests);
        tracing::debug!(
            path = ?self.index.target(target).path(),
            tests = tests.len(),
            to = wider.as_ref().map_or("the exact command".into(), |wider| wider.len().to_string()),
            "the selected tests are widened: {why}"
        );
        self.selections.proved.remove(&target);
        match wider {
            Some(wider) => self.selections.unproved.insert(target, wider),
            None => {
                self.without_selection.push((target, why));
                self.selections.unproved.remove(&target)
            }
        };
    }

    /// Runs each list of tests with its change, and gives what happened without judging it. That
    /// is for learning about the tests, never for a verdict. None if the run was stopped.
    pub(in crate::plan) fn observe(
        &self,
        runs: &[(Change, Vec<TestName>)],
    ) -> Result<Option<Vec<StepResult>>> {
        let results = self.jobs.map(runs, |job, (change, tests)| {
            if self.must_stop() {
                return Ok(StepResult { cancelled: true, ..StepResult::default() });
            }
            let rung =
                self.least_rung(&change.targets(self.index)).clamp(Rung::Shared, Rung::Fresh);
            job.run_step(rung, step_of_all(change, tests), PATIENT)
        });
        let results = results.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(results.iter().all(|result| !result.cancelled).then_some(results))
    }

    fn least_rung(&self, targets: &[TargetNo]) -> Rung {
        targets.iter().map(|target| self.least_rungs[target.index()]).max().unwrap_or_default()
    }

    /// Answers probes that do not depend on each other, in their order.
    pub(in crate::plan) fn run(&mut self, probes: &[Probe]) -> Result<Vec<Outcome>> {
        let mut outcomes = vec![Outcome::NotRun; probes.len()];
        let selecting = probes
            .iter()
            .filter(|probe| probe.tests == Tests::Selected && probe.rung < Rung::Exact);
        let targets: Vec<_> =
            selecting.flat_map(|probe| probe.change.targets(self.index)).collect();
        if !self.prove(&targets)? {
            return Ok(outcomes);
        }

        let prepared: Vec<_> = probes.iter().map(|probe| self.prepare(probe)).collect();
        let (index, suite, selections) = (self.index, self.suite, &self.selections);
        let ladder = Ladder { index, suite, selections, unmutated: &self.unmutated };
        let mut batches = grouping::group(&ladder, &prepared, self.jobs.count());
        while !batches.is_empty() {
            let answers = self.jobs.map(&batches, |job, batch| {
                if self.must_stop() {
                    return anyhow::Ok(None);
                }
                let busy_before = job.busy;
                let answered = sharing::run(&ladder, job, batch, &prepared)?;
                let ended = answered.values().filter(|outcome| !matches!(outcome, Outcome::NotRun));
                self.monitor.probes_ended(ended.count() as u64);
                Ok(Some((answered, job.busy - busy_before)))
            });
            // A probe that a shared process leaves in doubt gets a process of its own.
            for (batch, answer) in std::mem::take(&mut batches).into_iter().zip(answers) {
                let Some((mut answered, busy)) = answer? else { continue };
                let positions = batch.steps.concat();
                for &position in &positions {
                    if let [target] = prepared[position].targets[..] {
                        *self.spent.entry(target).or_default() += busy / positions.len() as u32;
                    }
                    match answered.remove(&position) {
                        Some(outcome) => outcomes[position] = outcome,
                        None => batches.push(Batch::alone(position, Duration::ZERO)),
                    }
                }
            }
        }
        for (probe, outcome) in prepared.iter().zip(&outcomes) {
            self.adapt(probe, outcome);
        }
        Ok(outcomes)
    }

    /// Chooses the probe's tests and rung. A probe without tests takes the exact command.
    fn prepare<'p>(&self, probe: &'p Probe) -> Prepared<'p> {
        let targets = probe.change.targets(self.index);
        let rung = probe.rung.max(self.least_rung(&targets));
        let tests = match (&probe.tests, targets.as_slice(), probe.mutants()) {
            _ if rung == Rung::Exact => Vec::new(),
            (Tests::Named(names), ..) => self.suite.in_order(names.iter().cloned()),
            (Tests::Selected, [target], [mutant]) => {
                self.selections.likeliest_first(*target, self.index.field_of(*mutant))
            }
            (Tests::Selected, [target], _) => self.selections.tests(*target).to_vec(),
            (Tests::Selected, ..) => Vec::new(),
        };
        let rung = match rung {
            _ if tests.is_empty() => Rung::Exact,
            Rung::Warm if !self.selections.are_warm(&targets, &tests) => Rung::Shared,
            _ => rung,
        };
        Prepared { probe, targets, tests, rung }
    }

    /// Lets a kill change the choice and the order of its target's tests for later rounds.
    fn adapt(&mut self, probe: &Prepared, outcome: &Outcome) {
        let ([mutant], Outcome::Failed(failure)) = (probe.probe.mutants(), outcome) else { return };
        let target = self.index.target_of(*mutant);
        self.selections.note_kill(
            self.suite,
            (target, self.index.field_of(*mutant)),
            &failure.tests,
        );
        let first_test = probe.tests.get(..1).unwrap_or_default();
        if [first_test, &probe.tests].iter().any(|tests| self.unmutated.get(tests) == Some(false)) {
            self.selections.order_matters.insert(target);
        }
    }
}
