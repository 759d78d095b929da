//! The `Planner`, through which every phase runs its rounds and records what they show.
//!
//! This file runs rounds. `settle` makes verdicts of their outcomes, `unmutated` lets kills stand,
//! and `distrust` raises the evidence that kills need.

mod distrust;
mod settle;
mod stop;
mod unmutated;

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::observer::{Monitor, Observer};
use super::probe::{Change, Outcome, Probe, Tests};
use super::probing::Prober;
use super::suite::Suite;
use super::worker::Jobs;
use crate::model::{
    CheckKind, MutantIndex, MutantNo, RunEvent, Rung, TargetNo, TestName, Verdicts,
};
pub(crate) use stop::Stop;

/// One probe in this many is followed by a control that runs in the same way.
const CONTROL_EVERY: u64 = 64;
/// In a flaky suite a failure counts when it happens this many times in a row. A suite that fails
/// one time in ten then gives one false kill in 100,000 survivors.
pub(in crate::plan) const REPEATS: u32 = 5;
/// How many mutants get a probe of their own in one round. A driver that is killed loses its round.
pub(in crate::plan) const SINGLES_PER_ROUND: usize = 64;
/// How many kinds of side effect are reported. A suite that has more is repeating itself.
const MOST_SIDE_EFFECTS: usize = 12;

pub(crate) struct Planner<'a, 'i> {
    pub(in crate::plan) index: &'i MutantIndex,
    pub(in crate::plan) suite: &'a Suite,
    pub(in crate::plan) prober: Prober<'a>,
    pub(in crate::plan) observer: &'a mut dyn Observer,
    /// Only [`record`](Self::record) changes the verdicts.
    verdicts: &'a mut Verdicts<'i>,
    /// The rung of most probes: [`Rung::Warm`] if they are pooled, and [`Rung::Exact`] if not.
    pub(in crate::plan) rung: Rung,
    /// How often a failure must happen in a row.
    repeats: u32,
    /// The kills since the unmutated tests last passed. They stand, and go into the journal, only when
    /// those pass again.
    provisional: BTreeSet<MutantNo>,
    /// How many checks of the unmutated tests have let kills stand.
    checks_of_kills: usize,
    /// For how long the jobs had been busy when the unmutated tests last passed.
    busy_at_last_check: Duration,
    /// The mutants that make a test skip itself, which hides whatever else is in their pool.
    skip_causes: BTreeSet<MutantNo>,
    /// The places, by target and number, at which a mutant was seen to hide a kill in its pool.
    hiding_places: BTreeSet<(TargetNo, u32)>,
    probes_since_control: u64,
    side_effects: usize,
    was_cut_short: bool,
}

impl<'a, 'i: 'a> Planner<'a, 'i> {
    /// Goes on from `verdicts`.
    pub(crate) fn new(
        verdicts: &'a mut Verdicts<'i>,
        suite: &'a Suite,
        jobs: Jobs<'a>,
        (observer, monitor): (&'a mut dyn Observer, &'a dyn Monitor),
        pooled: bool,
    ) -> Result<Self> {
        let index = verdicts.index;
        let mut prober = Prober::new(index, suite, jobs, monitor)?;
        for target in index.targets() {
            prober.require(target, verdicts.required(target).rung);
            if suite.needs_exact.contains(&target) {
                prober.require(target, Rung::Exact);
            }
            if !pooled {
                prober.require(target, Rung::Fresh);
            }
        }
        Ok(Self {
            index,
            suite,
            prober,
            observer,
            verdicts,
            rung: if pooled { Rung::Warm } else { Rung::Exact },
            repeats: 1,
            provisional: BTreeSet::new(),
            checks_of_kills: 0,
            busy_at_last_check: Duration::ZERO,
            skip_causes: BTreeSet::new(),
            hiding_places: BTreeSet::new(),
            probes_since_control: 0,
            side_effects: 0,
            was_cut_short: false,
        })
    }
}

impl<'i> Planner<'_, 'i> {
    pub(in crate::plan) fn verdicts(&self) -> &Verdicts<'i> {
        self.verdicts
    }

    /// Applies the event. A kill is kept from the journal until the unmutated tests pass after it.
    pub(crate) fn record(&mut self, event: RunEvent) {
        self.verdicts.apply(&event);
        if let RunEvent::Killed { mutant, .. } = event {
            self.provisional.insert(mutant);
        } else {
            self.observer.event(&event);
        }
    }

    pub(in crate::plan) fn report_accepted(&mut self, kind: CheckKind) {
        self.observer.check_accepted(kind, self.verdicts);
    }

    /// Runs one round, with controls among its probes. A round that is cut short still answers, so
    /// that its verdicts are kept, and the next call fails.
    pub(in crate::plan) fn run(&mut self, probes: &[Probe]) -> Result<Vec<Outcome>, Stop> {
        self.end_round()?;
        let mut round = probes.to_vec();
        round.extend(self.controls_for(probes));
        // Every provisional kill is older than this round, so the check can run beside its probes.
        let checks = self.is_check_due();
        if checks {
            round.push(Probe::exact(Change::Nothing));
        }
        let mut outcomes = self.execute(&round)?;

        let controls = outcomes.split_off(probes.len());
        if controls.iter().any(Outcome::has_failed) {
            self.explain_failed_control("they failed on recordings whose meaning was unchanged")?;
        } else if checks && controls.last().is_some_and(Outcome::has_passed) {
            self.keep_provisional_kills();
        }
        if outcomes.iter().any(|outcome| matches!(outcome, Outcome::Error(_))) {
            // Tests that have broken may fail before they open anything, which no mutant has caused.
            self.check_unmutated()?;
        }
        self.repeat_failures(probes, &mut outcomes)?;
        Ok(outcomes)
    }

    /// Tells the observer that a round's events are complete, and fails if the round was cut short.
    pub(in crate::plan) fn end_round(&mut self) -> Result<(), Stop> {
        for remark in self.prober.take_remarks() {
            if self.side_effects < MOST_SIDE_EFFECTS && !self.verdicts.remarks.contains(&remark) {
                self.side_effects += 1;
                self.record(RunEvent::Remark(remark));
            }
        }
        self.observer.round_recorded(self.verdicts);
        if self.was_cut_short { Err(Stop::Interrupted) } else { Ok(()) }
    }

    fn execute(&mut self, probes: &[Probe]) -> Result<Vec<Outcome>, Stop> {
        if probes.is_empty() {
            return Ok(Vec::new());
        }
        let outcomes = self.prober.run(probes)?;
        self.observer.round_answered(probes, &outcomes);
        let mut ran = 0;
        for (probe, outcome) in probes.iter().zip(&outcomes) {
            if matches!(outcome, Outcome::NotRun) {
                self.was_cut_short = true;
            } else if probe.change != Change::Nothing {
                // The checks depend on measured times, and the count of probes must not.
                ran += 1;
            }
        }
        self.record(RunEvent::Probes(ran));
        Ok(outcomes)
    }

    /// Controls that run as the usual probes among `probes` do, on the same targets.
    fn controls_for(&mut self, probes: &[Probe]) -> Vec<Probe> {
        let mut controls = Vec::new();
        for probe in probes {
            let is_usual = probe.tests == Tests::Selected && probe.rung == self.rung;
            let Some(mutant) = probe.mutants().first().filter(|_| is_usual) else { continue };
            self.probes_since_control += 1;
            if self.probes_since_control == CONTROL_EVERY {
                self.probes_since_control = 0;
                let control = Change::Control(vec![self.index.target_of(*mutant)]);
                controls.push(Probe::selected(control, self.rung));
            }
        }
        controls
    }

    /// Runs each failed probe again until it has failed often enough, or has another outcome.
    fn repeat_failures(&mut self, probes: &[Probe], outcomes: &mut [Outcome]) -> Result<(), Stop> {
        for repeats in 2..=self.repeats {
            let failed: Vec<_> =
                (0..probes.len()).filter(|at| outcomes[*at].has_failed()).collect();
            let again: Vec<_> = failed.iter().map(|at| probes[*at].clone()).collect();
            for (position, mut outcome) in failed.into_iter().zip(self.execute(&again)?) {
                if let Outcome::Failed(failure) = &mut outcome {
                    failure.trust.repeats = repeats;
                }
                outcomes[position] = outcome;
            }
        }
        Ok(())
    }

    /// Lets the planner run a few more probes after the run was stopped.
    pub(in crate::plan) fn begin_wrapping_up(&mut self) {
        self.was_cut_short = false;
        self.prober.is_wrapping_up = true;
        if !self.provisional.is_empty() {
            self.prober.monitor.allow_last_check();
        }
    }

    /// The proved tests of each of `targets`. There are none where only the exact command will do.
    pub(in crate::plan) fn proved_selections(
        &mut self,
        targets: &[TargetNo],
    ) -> Result<Vec<Vec<TestName>>, Stop> {
        if !self.prober.prove(targets)? {
            return Err(Stop::Interrupted);
        }
        Ok(targets.iter().map(|target| self.prober.selection(*target).to_vec()).collect())
    }

    /// Only a proved selection can share a process, which a solo run never does.
    pub(in crate::plan) fn prove_if_pooled(&mut self, targets: &[TargetNo]) -> Result<(), Stop> {
        if self.rung != Rung::Exact {
            self.proved_selections(targets)?;
        }
        Ok(())
    }

    /// Runs a round whose answers are of no use unless it is complete.
    pub(in crate::plan) fn run_whole(&mut self, probes: &[Probe]) -> Result<Vec<Outcome>, Stop> {
        let outcomes = self.run(probes)?;
        self.end_round()?;
        Ok(outcomes)
    }

    pub(in crate::plan) fn run_one(&mut self, probe: Probe) -> Result<Outcome, Stop> {
        Ok(self.run_whole(&[probe])?.remove(0))
    }
}
