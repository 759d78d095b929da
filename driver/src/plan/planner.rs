//! Runs rounds of probes, and is the one place where an outcome becomes a verdict.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::observer::{Monitor, Observer};
use super::probe::{Change, Failure, Outcome, Pass, Probe, Tests};
use super::probing::Prober;
use super::suite::Suite;
use super::worker::Workers;
use crate::exit::Exit;
use crate::model::{
    CheckKind, Kill, MutantIndex, MutantNo, Reason, RunEvent, Rung, TargetNo, TestName, Trust,
    Verdicts,
};

/// One probe in this many is followed by a control that runs in the same way.
const CONTROL_EVERY: u64 = 64;
/// In a flaky suite a failure counts when it happens this many times in a row. A suite that fails
/// one time in ten then gives one false kill in 100,000 survivors.
pub(super) const REPEATS: u32 = 5;
/// The time from one check of the unmutated tests to the next, in runs of the exact command. It
/// starts short, so that a run which is stopped early keeps most of its kills, and grows so that the
/// checks stay a small part of a long run. The end of a run is always checked.
const CHECK_INTERVALS: [u32; 4] = [2, 8, 32, 64];
/// How many mutants get a probe of their own in one round. A driver that is killed loses its round.
pub(super) const SINGLES_PER_ROUND: usize = 64;
/// How many kinds of side effect are reported. A suite that has more is repeating itself.
const MOST_SIDE_EFFECTS: usize = 12;

/// Why a run ended before every mutant had its verdict.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The user interrupted the run, or its time is up.
    Interrupted,
    /// The unmutated tests passed at first, and now fail every time.
    TestsBroke(Box<Failure>),
    /// httpmut itself failed, for instance on a full disk.
    Internal(anyhow::Error),
}

impl Stop {
    /// The error with which the program ends.
    pub(crate) fn into_error(self) -> anyhow::Error {
        match self {
            Self::Interrupted => Exit::Interrupted.because("interrupted"),
            Self::TestsBroke(failure) => Exit::Baseline.because(format!(
                "the tests passed at first, but now fail unmutated ({}), so no kill since they last \
                 passed counts. Their output:\n\n{}\n\nSomething that they need, such as a \
                 service, may have gone. Make them pass again, and go on with --resume.",
                failure.tests[..failure.tests.len().min(3)].join(", "),
                failure.output.trim_end()
            )),
            Self::Internal(error) => error,
        }
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Internal(error)
    }
}

pub(crate) struct Planner<'a, 'i> {
    pub(super) index: &'i MutantIndex,
    pub(super) suite: &'a Suite,
    pub(super) prober: Prober<'a>,
    pub(super) observer: &'a mut dyn Observer,
    /// Only [`record`](Self::record) changes the verdicts.
    verdicts: &'a mut Verdicts<'i>,
    /// The rung of most probes: [`Rung::Shared`] if they are pooled, and [`Rung::Exact`] if not.
    pub(super) rung: Rung,
    /// How often a failure must happen in a row.
    repeats: u32,
    /// The kills since the unmutated tests last passed. They are not in the journal yet.
    unchecked: BTreeSet<MutantNo>,
    /// How many checks of the unmutated tests have let kills stand.
    checks_of_kills: usize,
    /// For how long the jobs had been busy when the unmutated tests last passed.
    busy_at_last_check: Duration,
    /// The mutants that make a test skip itself, which hides whatever else is in their pool.
    skip_causes: BTreeSet<MutantNo>,
    probes_since_control: u64,
    side_effects: usize,
    was_cut_short: bool,
}

impl<'a, 'i: 'a> Planner<'a, 'i> {
    /// Goes on from `verdicts`. `workers` has an entry for each job.
    pub(crate) fn new(
        verdicts: &'a mut Verdicts<'i>,
        suite: &'a Suite,
        workers: Vec<Workers<'a>>,
        (observer, monitor): (&'a mut dyn Observer, &'a dyn Monitor),
        pooled: bool,
    ) -> Result<Self> {
        let index = verdicts.index;
        let mut prober = Prober::new(index, suite, workers, monitor)?;
        for target in index.targets() {
            prober.require(target, verdicts.required(target).rung);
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
            rung: if pooled { Rung::Shared } else { Rung::Exact },
            repeats: 1,
            unchecked: BTreeSet::new(),
            checks_of_kills: 0,
            busy_at_last_check: Duration::ZERO,
            skip_causes: BTreeSet::new(),
            probes_since_control: 0,
            side_effects: 0,
            was_cut_short: false,
        })
    }
}

impl<'i> Planner<'_, 'i> {
    pub(super) fn verdicts(&self) -> &Verdicts<'i> {
        self.verdicts
    }

    /// Applies the event. A kill is kept from the journal until the unmutated tests pass after it.
    pub(crate) fn record(&mut self, event: RunEvent) {
        self.verdicts.apply(&event);
        if let RunEvent::Killed { mutant, .. } = event {
            self.unchecked.insert(mutant);
        } else {
            self.observer.event(&event);
        }
    }

    pub(super) fn report_accepted(&mut self, kind: CheckKind) {
        self.observer.check_accepted(kind, self.verdicts);
    }

    /// Runs one round, with controls among its probes. A round that is cut short still answers, so
    /// that its verdicts are kept, and the next call fails.
    pub(super) fn run(&mut self, probes: &[Probe]) -> Result<Vec<Outcome>, Stop> {
        self.end_round()?;
        let mut round = probes.to_vec();
        round.extend(self.controls_for(probes));
        // Every unchecked kill is older than this round, so the check can run beside its probes.
        let checks = self.is_check_due();
        if checks {
            round.push(Probe::exact(Change::Nothing));
        }
        let mut outcomes = self.execute(&round)?;

        let controls = outcomes.split_off(probes.len());
        if controls.iter().any(Outcome::has_failed) {
            self.explain_failed_control("they failed on recordings whose meaning was unchanged")?;
        } else if checks && controls.last().is_some_and(Outcome::has_passed) {
            self.keep_unchecked_kills();
        }
        self.repeat_failures(probes, &mut outcomes)?;
        Ok(outcomes)
    }

    /// Tells the observer that a round's events are complete, and fails if the round was cut short.
    pub(super) fn end_round(&mut self) -> Result<(), Stop> {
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

    fn is_check_due(&mut self) -> bool {
        let interval = CHECK_INTERVALS[self.checks_of_kills.min(CHECK_INTERVALS.len() - 1)];
        !self.unchecked.is_empty()
            && self.prober.busy() - self.busy_at_last_check >= self.suite.exact_duration * interval
    }

    /// Runs the exact command unmutated until it passes, and says whether the first try did.
    fn run_unmutated(&mut self) -> Result<bool, Stop> {
        let mut tries = 0;
        loop {
            tries += 1;
            match self.execute(&[Probe::exact(Change::Nothing)])?.remove(0) {
                Outcome::Passed(_) => return Ok(tries == 1),
                Outcome::NotRun => return Err(Stop::Interrupted),
                _ if tries < REPEATS => {}
                Outcome::Failed(failure) => return Err(Stop::TestsBroke(Box::new(failure))),
                Outcome::Error(why) => {
                    return Err(anyhow::anyhow!("the unmutated tests cannot be run: {why}").into());
                }
            }
        }
    }

    /// Makes sure that the unmutated tests still pass, which lets the kills so far stand.
    pub(super) fn check_unmutated(&mut self) -> Result<(), Stop> {
        if !self.run_unmutated()? {
            self.suspect_flakiness("they failed unmutated, and then passed");
        }
        self.keep_unchecked_kills();
        Ok(())
    }

    pub(super) fn check_kills(&mut self) -> Result<(), Stop> {
        if self.unchecked.is_empty() { Ok(()) } else { self.check_unmutated() }
    }

    /// Something that had to pass has failed, as `sign` says. The tests are either broken or flaky.
    pub(super) fn explain_failed_control(&mut self, sign: &str) -> Result<(), Stop> {
        self.run_unmutated()?;
        self.suspect_flakiness(sign);
        self.keep_unchecked_kills();
        Ok(())
    }

    fn keep_unchecked_kills(&mut self) {
        self.busy_at_last_check = self.prober.busy();
        if !self.unchecked.is_empty() {
            self.checks_of_kills += 1;
        }
        for mutant in std::mem::take(&mut self.unchecked) {
            if let Some(kill) = self.verdicts.kill_or_doubted(mutant) {
                self.observer.event(&RunEvent::Killed { mutant, kill: kill.clone() });
            }
        }
    }

    /// Withdraws the kills after which the unmutated tests were not seen to pass.
    pub(super) fn withdraw_unchecked_kills(&mut self) {
        for mutant in std::mem::take(&mut self.unchecked) {
            if self.verdicts.kill_or_doubted(mutant).is_some() {
                tracing::debug!(id = %self.index.id(mutant), "a kill is withdrawn: it was not checked");
                self.record(RunEvent::Reopened { mutant });
            }
        }
    }

    /// Lets the planner run a few more probes after the run was stopped.
    pub(super) fn begin_wrapping_up(&mut self) {
        self.was_cut_short = false;
        self.prober.is_wrapping_up = true;
        if !self.unchecked.is_empty() {
            self.prober.monitor.allow_last_check();
        }
    }

    pub(super) fn is_flaky(&self) -> bool {
        self.repeats > 1
    }

    /// From now on every kill, earlier ones included, must repeat. `sign` is what showed the need.
    pub(super) fn suspect_flakiness(&mut self, sign: &str) {
        if !self.is_flaky() {
            self.require_of_all(Trust { rung: Rung::Fresh, repeats: REPEATS });
            self.record(RunEvent::Remark(format!(
                "The tests are flaky or collide with each other: {sign}. \
                 A kill counted only if it happened {REPEATS} times in a row."
            )));
        }
    }

    /// Requires `trust` of every kill in `target`. Earlier kills that fall short become doubted.
    pub(super) fn require(&mut self, target: TargetNo, trust: Trust) {
        self.prober.require(target, trust.rung);
        self.repeats = self.repeats.max(trust.repeats);
        if !self.verdicts.required(target).meets(trust) {
            tracing::debug!(path = ?self.index.target(target).path(), ?trust, "kills need more");
            self.record(RunEvent::Required { target, trust });
        }
    }

    pub(super) fn require_of_all(&mut self, trust: Trust) {
        let index = self.index;
        for target in index.targets().filter(|target| index.scope.includes(*target)) {
            self.require(target, trust);
        }
    }

    /// Whether a test was skipped that runs when nothing is changed.
    fn skips_more(&self, pass: &Pass) -> bool {
        pass.skipped.iter().any(|test| !self.suite.skipped.contains(test))
    }

    pub(super) fn causes_skip(&self, mutant: MutantNo) -> bool {
        self.skip_causes.contains(&mutant)
    }

    /// Whether a pass with `pool` says nothing of some members, because another made a test skip.
    pub(super) fn hides_members(&self, pool: &[MutantNo], pass: &Pass) -> bool {
        self.skips_more(pass) && !pool.iter().any(|mutant| self.causes_skip(*mutant))
    }

    /// Records the verdict that `outcome` gives a mutant which was alone in its probe.
    pub(super) fn settle(&mut self, mutant: MutantNo, outcome: &Outcome) {
        let mutants = vec![mutant];
        let event = match outcome {
            Outcome::Passed(pass) if pass.unopened.is_empty() => {
                if self.skips_more(pass) {
                    self.skip_causes.insert(mutant);
                }
                RunEvent::Survived { mutants, pooled: false }
            }
            Outcome::Passed(_) => RunEvent::Error { mutants, why: UNOPENED.to_owned() },
            Outcome::Failed(Failure { reason: Reason::Build, .. }) => RunEvent::Unviable { mutant },
            Outcome::Failed(Failure { tests, reason, trust, .. }) => {
                let kill = Kill { tests: tests.clone(), reason: *reason, trust: *trust };
                RunEvent::Killed { mutant, kill }
            }
            Outcome::Error(why) => RunEvent::Error { mutants, why: why.clone() },
            Outcome::NotRun => return,
        };
        self.record(event);
    }

    /// Says whether a pool's outcome, which is not a clean pass, can be traced to a member. If even
    /// the control gives no evidence, no member is to blame, and each gets the verdict `error`.
    pub(super) fn can_be_traced(&mut self, probe: &Probe, outcome: &Outcome) -> Result<bool, Stop> {
        let why = match outcome {
            Outcome::NotRun => return Ok(false),
            Outcome::Error(why) => why.as_str(),
            Outcome::Passed(pass) if !pass.unopened.is_empty() => UNOPENED,
            Outcome::Passed(_) | Outcome::Failed(_) => return Ok(true),
        };
        let control = Change::Control(probe.change.targets(self.index));
        match self.execute(&[Probe { change: control, ..probe.clone() }])?.remove(0) {
            Outcome::Passed(pass) if pass.unopened.is_empty() => Ok(true),
            Outcome::NotRun => Ok(false),
            _ => {
                let mutants = probe.mutants().to_vec();
                self.record(RunEvent::Error { mutants, why: why.to_owned() });
                Ok(false)
            }
        }
    }

    /// Gives each of `mutants` a probe of its own, and records the verdicts.
    pub(super) fn settle_singly(&mut self, mutants: &[MutantNo], rung: Rung) -> Result<(), Stop> {
        for round in mutants.chunks(SINGLES_PER_ROUND) {
            let probes: Vec<_> = round.iter().map(|mutant| Probe::single(*mutant, rung)).collect();
            for (mutant, outcome) in round.iter().zip(self.run(&probes)?) {
                self.settle(*mutant, &outcome);
            }
        }
        self.end_round()
    }

    /// The proved tests of each of `targets`. There are none where only the exact command will do.
    pub(super) fn proved_selections(
        &mut self,
        targets: &[TargetNo],
    ) -> Result<Vec<Vec<TestName>>, Stop> {
        if !self.prober.prove(targets)? {
            return Err(Stop::Interrupted);
        }
        Ok(targets.iter().map(|target| self.prober.selection(*target).to_vec()).collect())
    }

    /// Runs a round whose answers are of no use unless it is complete.
    pub(super) fn run_whole(&mut self, probes: &[Probe]) -> Result<Vec<Outcome>, Stop> {
        let outcomes = self.run(probes)?;
        self.end_round()?;
        Ok(outcomes)
    }

    pub(super) fn run_one(&mut self, probe: Probe) -> Result<Outcome, Stop> {
        Ok(self.run_whole(&[probe])?.remove(0))
    }
}

const UNOPENED: &str = "the tests passed without opening the changed file";
