//! Answers several probes in one process, without taking one probe's leftovers for another's kill.
//!
//! A mutant can stay behind in a shared client or a cache, and fail the tests of a later probe. For a
//! pool that is harmless, since its failure only has it split. Any other failure needs evidence that
//! it is the probe's own:
//!
//! - Tests that can run again in a process must have passed there, unmutated, just before.
//! - Tests that cannot are cross-checked in further processes.
//!
//! A probe that is left without such evidence is run again in a process of its own.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use super::alone;
use super::grouping::{Batch, Layout};
use super::job::Job;
use super::ladder::{Ladder, Prepared, Unclear};
use crate::model::Rung;
use crate::plan::probe::Outcome;
use crate::plan::worker::{Request, Step, StepResult, StepTests};

/// Outcomes by the position of their probe in the round.
type Outcomes = BTreeMap<usize, Outcome>;

/// The outcomes of the probes of `batch`, except those that a shared process leaves in doubt.
pub(super) fn run(
    ladder: &Ladder,
    job: &mut Job,
    batch: &Batch,
    probes: &[Prepared],
) -> Result<Outcomes> {
    let positions = batch.steps.concat();
    if let [position] = positions[..] {
        return Ok(Outcomes::from([(position, alone::run(ladder, job, &probes[position])?)]));
    }
    let mut shared = Shared { ladder, job, probes, rung: probes[positions[0]].rung };
    match batch.layout {
        Layout::Alternating => shared.run_alternating(&positions),
        Layout::Together => shared.run_and_cross_check(&batch.steps),
    }
}

/// Runs shared processes. Each method leaves a probe out of its answer if the outcome is in doubt.
struct Shared<'a, 'j> {
    ladder: &'a Ladder<'a>,
    job: &'a mut Job<'j>,
    probes: &'a [Prepared<'a>],
    /// This is [`Rung::Warm`] if the probes are pools that share one step of a warm process.
    rung: Rung,
}

impl<'a> Shared<'a, '_> {
    /// A step with the tests of the probes at `positions`, and the changes of those that `is_served`.
    fn step(&self, positions: &[usize], is_served: impl Fn(usize) -> bool) -> Step<'a> {
        let probes = self.probes;
        let served = positions.iter().filter(|position| is_served(**position));
        let lists = positions.iter().map(|position| probes[*position].tests.as_slice()).collect();
        Step {
            changes: served.map(|position| &probes[*position].probe.change).collect(),
            tests: StepTests::Lists { lists, keep_going: false },
        }
    }

    /// Gives no result if a test wrote a file, which a later one may have read in place of its change.
    fn run_process(&mut self, steps: Vec<Step>) -> Result<Vec<StepResult>> {
        let results = self.job.run(self.rung, &Request { steps, patience: 1 })?;
        if results.iter().any(|result| result.left_files || result.target_writes > 0) {
            tracing::debug!("a shared process wrote files, so its probes go down the ladder");
            return Ok(Vec::new());
        }
        Ok(results)
    }

    fn judge(&mut self, position: usize, result: &StepResult) -> Result<Option<Outcome>> {
        if result.outside.is_some() {
            self.log_descent(position, "the shared process failed outside its tests");
            return Ok(None);
        }
        let probe = &self.probes[position];
        let judged = self.ladder.judge_tests(self.job, probe, result, self.rung)?;
        Ok(judged.inspect_err(|doubt| self.log_descent(position, doubt)).ok())
    }

    fn log_descent(&self, position: usize, doubt: Unclear) {
        self.ladder.log_descent(&self.probes[position], self.rung, doubt);
    }

    /// Runs each probe after a step in which its tests are served nothing. The first needs none.
    fn run_alternating(&mut self, positions: &[usize]) -> Result<Outcomes> {
        let pair =
            |position: &usize| [false, true].map(|served| self.step(&[*position], |_| served));
        let results = self.run_process(positions.iter().flat_map(pair).skip(1).collect())?;
        let mut outcomes = Outcomes::new();
        for (&position, step) in positions.iter().zip((0..results.len()).step_by(2)) {
            if step > 0 && !results[step - 1].passed_all(&self.probes[position].tests) {
                self.log_descent(position, "an earlier probe left its tests failing");
            } else if let Some(outcome) = self.judge(position, &results[step])? {
                outcomes.insert(position, outcome);
            }
        }
        Ok(outcomes)
    }

    fn run_together(
        &mut self,
        steps: &[Vec<usize>],
        is_served: impl Fn(usize) -> bool,
    ) -> Result<Outcomes> {
        let results =
            self.run_process(steps.iter().map(|step| self.step(step, &is_served)).collect())?;
        let mut outcomes = Outcomes::new();
        for (positions, result) in steps.iter().zip(&results) {
            for &position in positions {
                outcomes.extend(self.judge(position, result)?.map(|outcome| (position, outcome)));
            }
        }
        Ok(outcomes)
    }

    fn run_and_cross_check(&mut self, steps: &[Vec<usize>]) -> Result<Outcomes> {
        let busy_before = self.job.busy;
        let mut outcomes = self.run_together(steps, |_| true)?;
        let time_each = (self.job.busy - busy_before) / steps.concat().len() as u32;
        let mut unproved = Vec::new();
        outcomes.retain(|position, outcome| {
            let needs_evidence = outcome.has_failed() && !self.probes[*position].probe.is_pool();
            if needs_evidence {
                unproved.push(*position);
            }
            !needs_evidence
        });
        outcomes.extend(self.cross_check(unproved, time_each)?);
        Ok(outcomes)
    }

    /// Proves the failures of the probes at `positions`, which change different targets, in a few
    /// more shared processes. It does nothing if a process for each would be cheaper, given that
    /// a probe has just taken `time_each` of a shared process.
    ///
    /// Every process runs all those probes' tests, and each change is served in half of the processes.
    /// No two changes get the same half, so for any two there is a process that has the one without
    /// the other. Tests that fail in just their own half therefore fail because of their own change.
    fn cross_check(&mut self, positions: Vec<usize>, time_each: Duration) -> Result<Outcomes> {
        let (processes, halves) = distinct_halves(positions.len());
        let proved = &self.ladder.selections.proved;
        let selections =
            positions.iter().map(|position| &proved[&self.probes[*position].targets[0]]);
        let overheads: Duration = selections.clone().map(|selection| selection.overhead).sum();
        let tests: Duration = selections.map(|selection| selection.duration).sum();
        let overhead = overheads / positions.len().max(1) as u32;
        // Tests that fail can take longer than they did with their control.
        let one_process = (overhead + tests).max(time_each * positions.len() as u32);
        if one_process * processes >= overheads + tests {
            return Ok(Outcomes::new());
        }

        let half_of: BTreeMap<_, _> = positions.iter().copied().zip(halves).collect();
        let (mut failures, mut consistent) = (Outcomes::new(), positions.clone());
        for process in 0..processes {
            let is_served = |position: usize| half_of[&position] & (1 << process) != 0;
            let mut outcomes = self.run_together(std::slice::from_ref(&positions), is_served)?;
            consistent.retain(|position| match outcomes.remove(position) {
                Some(failed @ Outcome::Failed(_)) if is_served(*position) => {
                    failures.insert(*position, failed);
                    true
                }
                Some(Outcome::Passed(_)) if !is_served(*position) => true,
                _ => {
                    self.log_descent(*position, "its tests do not fail with its change alone");
                    false
                }
            });
        }
        failures.retain(|position, _| consistent.contains(position));
        Ok(failures)
    }
}

/// The fewest processes that have `count` different halves, and those halves as bit sets.
fn distinct_halves(count: usize) -> (u32, Vec<u32>) {
    let mut processes = 2;
    loop {
        let halves = (0..1u32 << processes).filter(|set| set.count_ones() == processes / 2);
        let halves: Vec<_> = halves.take(count).collect();
        if halves.len() == count {
            return (processes, halves);
        }
        processes += 1;
    }
}
