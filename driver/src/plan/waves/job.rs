//! One of the jobs that run side by side. It turns a batch of trials into steps for its worker.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::trial::{Company, PATIENT, Ran, Trial};
use crate::model::{Rung, TestName};
use crate::plan::worker::{Request, Step, StepResult, StepTests, Worker};

pub(super) struct Job<'a> {
    worker: Box<dyn Worker + 'a>,
    /// The time that the job's processes have taken.
    pub busy: Duration,
    /// The remarks of the job's processes that have not been passed on yet.
    pub remarks: BTreeSet<String>,
}

impl<'a> Job<'a> {
    pub(super) fn new(worker: Box<dyn Worker + 'a>) -> Self {
        Self { worker, busy: Duration::ZERO, remarks: BTreeSet::new() }
    }

    /// What came of each of the first `trials`. The process may have ended before the others.
    pub(super) fn run(&mut self, trials: &[&Trial]) -> Result<Vec<Ran>> {
        let ran = |result, control| Ran {
            result,
            control,
            sharers: trials.len(),
            follows_trouble: false,
        };
        Ok(match trials[0].company {
            Company::InTurn { .. } => return self.run_in_turn(trials),
            Company::AtOnce(_) => {
                Vec::from_iter(self.run_at_once(trials)?.into_iter().map(|own| ran(own, None)))
            }
            Company::AfterControl => {
                let mut run =
                    |trial: &Trial| anyhow::Ok(self.run_at_once(&[trial])?.swap_remove(0));
                let has_failed = |result: &StepResult| result.failures().next().is_some();
                let unmutated = Trial { patience: PATIENT, ..trials[0].control() };
                let mut control = run(&unmutated)?;
                // Tests that fail on what they find may still clean it up.
                if has_failed(&control) {
                    control = run(&unmutated)?;
                }
                let result = if has_failed(&control) { control.clone() } else { run(trials[0])? };
                vec![ran(result, Some(control))]
            }
            Company::Alternating => {
                let controls: Vec<_> = trials.iter().map(|trial| trial.control()).collect();
                let mut run = |changed: usize| {
                    let pick =
                        |at: usize| if at % 2 == changed { trials[at] } else { &controls[at] };
                    self.run_at_once(&Vec::from_iter((0..trials.len()).map(pick)))
                };
                let both = run(0)?.into_iter().zip(run(1)?).enumerate();
                let sort_out = |(at, (first, second)): (usize, _)| match at % 2 {
                    0 => ran(first, Some(second)),
                    _ => ran(second, Some(first)),
                };
                both.map(sort_out).collect()
            }
        })
    }

    fn request(&mut self, trials: &[&Trial], steps: Vec<Step>) -> Result<Vec<StepResult>> {
        let patience = trials.iter().map(|trial| trial.patience).max().unwrap_or(1);
        let mut results = self.worker.run(trials[0].rung, &Request { steps, patience })?;
        for result in &mut results {
            self.busy += result.wall;
            self.remarks.extend(result.remarks.drain(..));
        }
        Ok(results)
    }

    fn run_at_once(&mut self, trials: &[&Trial]) -> Result<Vec<StepResult>> {
        let results = self.request(trials, vec![step(trials)])?;
        let result = results.into_iter().next().context("a worker gave no result")?;
        let shares = if trials.len() == 1 { vec![result] } else { share_out(result, trials) };
        let has_failed_control = |(trial, own): (&&Trial, &StepResult)| {
            trial.change.is_control() && own.failures().next().is_some()
        };
        if trials[0].rung == Rung::Warm && trials.iter().zip(&shares).any(has_failed_control) {
            self.worker.start_afresh();
        }
        Ok(shares)
    }

    fn run_in_turn(&mut self, trials: &[&Trial]) -> Result<Vec<Ran>> {
        let groups: Vec<_> = trials.chunk_by(|one, next| one.tests == next.tests).collect();
        let controls: Vec<_> = groups.iter().map(|group| control_of(group)).collect();
        let in_order = groups.iter().zip(&controls);
        let in_order = in_order.flat_map(|(group, control)| group.iter().copied().chain(control));
        let steps = in_order.map(|trial| step(&[trial])).collect();
        let mut results = self.request(trials, steps)?;
        // Any earlier step may have caused a failure outside the tests.
        if let Some(last) = results.iter().rposition(|result| result.outside.is_some()) {
            let outside = results[last].outside.clone();
            results[..last].iter_mut().for_each(|result| result.outside.clone_from(&outside));
        }
        let mut results = results.into_iter();

        let (mut all, mut follows_trouble) = (Vec::new(), false);
        for (group, control) in groups.iter().zip(&controls) {
            let own: Vec<_> = results.by_ref().take(group.len()).collect();
            let control = control.as_ref().and_then(|_| results.next());
            let (control, sharers) = (control.filter(|it| !it.cancelled), trials.len());
            let ran = |result| Ran { result, control: control.clone(), sharers, follows_trouble };
            all.extend(own.into_iter().map(ran));
            follows_trouble |= control.is_some_and(|control| !control.passed_all(&group[0].tests));
        }
        Ok(all)
    }
}

fn step<'t>(trials: &[&'t Trial]) -> Step<'t> {
    let tests = match trials[0].rung {
        Rung::Exact => StepTests::Exact,
        _ => StepTests::Lists {
            lists: trials.iter().map(|trial| trial.tests.as_slice()).collect(),
            keep_going: trials.iter().any(|trial| trial.keep_going),
        },
    };
    Step { changes: trials.iter().map(|trial| &trial.change).collect(), tests }
}

/// The one control that follows trials of the same tests, if any of them wants it.
fn control_of(group: &[&Trial]) -> Option<Trial> {
    let wanting = group.iter().find(|it| it.company == Company::InTurn { has_control: true })?;
    let targets: BTreeSet<_> = group.iter().flat_map(|trial| &trial.targets).copied().collect();
    Some(Trial { change: wanting.change.control(Vec::from_iter(targets)), ..wanting.control() })
}

/// Each trial's part of the `result` of the step that they shared.
pub(super) fn share_out(mut result: StepResult, trials: &[&Trial]) -> Vec<StepResult> {
    let (tests, unserved) =
        (std::mem::take(&mut result.tests), std::mem::take(&mut result.unserved));
    let undelivered = std::mem::take(&mut result.undelivered);
    result.output = Vec::new();
    let by_name: FxHashMap<&TestName, _> = tests.iter().map(|test| (&test.name, test)).collect();
    let share = |trial: &&Trial| {
        let own = trial.tests.iter().filter_map(|test| Some((*by_name.get(test)?).clone()));
        let (tests, mutants): (Vec<_>, _) = (own.collect(), trial.change.mutants());
        let undelivered = undelivered.iter().filter(|one| mutants.binary_search(one).is_ok());
        StepResult {
            connections: tests.iter().map(|test| test.connections).sum(),
            tests,
            unserved: unserved.iter().copied().filter(|one| trial.targets.contains(one)).collect(),
            undelivered: undelivered.copied().collect(),
            ..result.clone()
        }
    };
    trials.iter().map(share).collect()
}
