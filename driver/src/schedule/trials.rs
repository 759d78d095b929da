//! Runs rounds of probes with controls among them, and keeps what they show.

use std::collections::BTreeSet;

use super::census::{Census, MutantNo, SubjectNo};
use super::ledger::{Entry, Kill, Ledger};
use super::probe::{Change, Failure, Outcome, Probe, Reason, Suite, TestName, Tests};

/// One probe in so many is a control.
const CONTROL_EVERY: u64 = 64;
/// In a flaky suite, a failure counts when it happens so many times in a row. A suite that fails
/// one time in ten then gives one false kill in 100,000 survivors.
const REPEATS: usize = 5;

/// The run was interrupted, or its time is up.
#[derive(Debug)]
pub(crate) struct Stopped;

/// Whoever follows a run: the journal, and the progress bar.
pub(crate) trait Witness {
    fn entry(&mut self, entry: &Entry);

    /// A round is over, and all its entries have been given.
    fn round(&mut self, ledger: &Ledger);

    /// What follows belongs to this part of the work.
    fn begin(&mut self, _phase: &'static str) {}

    /// So many pools are left to confirm with the exact command.
    fn confirming(&mut self, pools: usize);
}

pub(crate) struct Trials<'a, 'c> {
    pub census: &'c Census,
    pub ledger: &'a mut Ledger<'c>,
    suite: &'a mut dyn Suite,
    pub(super) witness: &'a mut dyn Witness,
    /// How the bulk of the probes runs.
    pub tests: Tests,
    since_control: u64,
    flaky: bool,
    stopped: bool,
}

impl<'a, 'c> Trials<'a, 'c> {
    pub(crate) fn new(
        ledger: &'a mut Ledger<'c>,
        suite: &'a mut dyn Suite,
        witness: &'a mut dyn Witness,
        tests: Tests,
    ) -> Self {
        let census = ledger.census;
        Self {
            census,
            ledger,
            suite,
            witness,
            tests,
            since_control: 0,
            flaky: false,
            stopped: false,
        }
    }

    pub(crate) fn begin(&mut self, phase: &'static str) {
        self.suite.begin(phase);
        self.witness.begin(phase);
    }

    /// See [`Suite::select`].
    pub(crate) fn select(&mut self, subjects: &[SubjectNo]) -> Result<Vec<Vec<TestName>>, Stopped> {
        self.suite.select(subjects).ok_or(Stopped)
    }

    /// See [`Suite::concerned`]. Flaky tests prove nothing by passing once.
    pub(super) fn concerned(&mut self, subjects: &BTreeSet<SubjectNo>) -> Option<Vec<TestName>> {
        if self.flaky { None } else { self.suite.concerned(subjects) }
    }

    pub(crate) fn is_flaky(&self) -> bool {
        self.flaky
    }

    /// From now on a failure must repeat. `sign` is what showed the need.
    pub(crate) fn suspect_flakiness(&mut self, sign: &str) {
        if !std::mem::replace(&mut self.flaky, true) {
            self.suite.distrust();
            self.record(Entry::Remark(format!(
                "The tests are flaky or collide with each other: {sign}. \
                 A kill counted only if it happened {REPEATS} times in a row."
            )));
        }
    }

    /// Runs one round. A round that is cut short still answers, so that its verdicts are kept,
    /// and the next call fails.
    pub(crate) fn run(&mut self, probes: &[Probe]) -> Result<Vec<Outcome>, Stopped> {
        self.pause()?;
        let controls = self.controls_for(probes);
        let mut outcomes = match controls.is_empty() {
            true => self.execute(probes),
            false => self.execute(&[probes, &controls].concat()),
        };
        if outcomes.drain(probes.len()..).any(|outcome| matches!(outcome, Outcome::Failed(_))) {
            self.suspect_flakiness("they failed on recordings whose meaning was unchanged");
        }
        for _ in 1..if self.flaky { REPEATS } else { 1 } {
            let failed = |at: &usize| matches!(outcomes[*at], Outcome::Failed(_));
            let failed: Vec<usize> = (0..probes.len()).filter(failed).collect();
            let again: Vec<Probe> = failed.iter().map(|at| probes[*at].clone()).collect();
            for (at, outcome) in failed.into_iter().zip(self.execute(&again)) {
                outcomes[at] = outcome;
            }
        }
        Ok(outcomes)
    }

    /// Ends the round for the witness, and fails if the run was stopped.
    pub(crate) fn pause(&mut self) -> Result<(), Stopped> {
        for remark in self.suite.remarks() {
            if !self.ledger.remarks.contains(&remark) {
                self.record(Entry::Remark(remark));
            }
        }
        self.witness.round(self.ledger);
        if self.stopped { Err(Stopped) } else { Ok(()) }
    }

    fn execute(&mut self, probes: &[Probe]) -> Vec<Outcome> {
        if probes.is_empty() {
            return Vec::new();
        }
        let outcomes = self.suite.run(probes);
        let ran = outcomes.iter().filter(|outcome| !matches!(outcome, Outcome::NotRun)).count();
        self.stopped |= ran < probes.len();
        self.record(Entry::Probes(ran as u64));
        outcomes
    }

    /// Controls that run as the probes beside them do, on recordings that are being scored.
    fn controls_for(&mut self, probes: &[Probe]) -> Vec<Probe> {
        let mut controls = Vec::new();
        for probe in probes.iter().filter(|probe| probe.tests == self.tests) {
            let Some(mutant) = probe.mutants().first() else { continue };
            self.since_control = (self.since_control + 1) % CONTROL_EVERY;
            if self.since_control == 0 {
                let change = Change::Control(vec![self.census.subject_of(*mutant)]);
                controls.push(Probe { change, tests: self.tests.clone() });
            }
        }
        controls
    }

    pub(crate) fn record(&mut self, entry: Entry) {
        self.witness.entry(&entry);
        self.ledger.apply(&entry);
    }

    /// Records what `outcome` proves of `mutants`. A failed pool proves nothing, and is returned.
    pub(crate) fn settle(&mut self, mutants: &[MutantNo], outcome: Outcome) -> Option<Failure> {
        match (outcome, mutants) {
            (Outcome::Passed { unopened }, _) if unopened.is_empty() => {
                self.record(Entry::Survived {
                    mutants: mutants.to_vec(),
                    pooled: mutants.len() > 1,
                });
            }
            (Outcome::Passed { .. }, _) => {
                let why = "the tests passed without opening the changed file".to_owned();
                self.record(Entry::Error { mutants: mutants.to_vec(), why });
            }
            (Outcome::Failed(Failure { reason: Reason::Build, .. }), [mutant]) => {
                self.record(Entry::Unviable { mutant: *mutant });
            }
            (Outcome::Failed(Failure { tests, reason, .. }), [mutant]) => {
                self.record(Entry::Killed { mutant: *mutant, kill: Kill { tests, reason } });
            }
            (Outcome::Failed(failure), _) => return Some(failure),
            (Outcome::Error(why), _) => {
                self.record(Entry::Error { mutants: mutants.to_vec(), why })
            }
            (Outcome::NotRun, _) => {}
        }
        None
    }

    /// Gives each of `mutants` a probe of its own, and records the verdicts.
    pub(crate) fn singly(&mut self, mutants: &[MutantNo], tests: &Tests) -> Result<(), Stopped> {
        for round in mutants.chunks(64) {
            let probes: Vec<_> = round.iter().map(|m| Probe::of(vec![*m], tests.clone())).collect();
            for (probe, outcome) in probes.iter().zip(self.run(&probes)?) {
                self.settle(probe.mutants(), outcome);
            }
        }
        self.pause()
    }

    /// The recordings among `subjects` whose `change` fails the exact command, found by halving.
    pub(crate) fn culprits(
        &mut self,
        subjects: Vec<SubjectNo>,
        change: impl Fn(&[SubjectNo]) -> Change,
    ) -> Result<Vec<SubjectNo>, Stopped> {
        let mut groups = if subjects.is_empty() { vec![] } else { vec![subjects] };
        let mut culprits = Vec::new();
        while !groups.is_empty() {
            let probe = |group: &Vec<_>| Probe { change: change(group), tests: Tests::Exact };
            let outcomes = self.run(&groups.iter().map(probe).collect::<Vec<_>>())?;
            self.pause()?;
            for (group, outcome) in std::mem::take(&mut groups).into_iter().zip(outcomes) {
                match (outcome, group.as_slice()) {
                    (Outcome::Passed { .. }, _) => {}
                    (_, [subject]) => culprits.push(*subject),
                    _ => groups.extend(group.chunks(group.len().div_ceil(2)).map(<[_]>::to_vec)),
                }
            }
        }
        Ok(culprits)
    }
}
