//! The real suite behind the scheduler's rounds.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use anyhow::Result;

use super::baseline::Baseline;
use super::command::TestCommand;
use super::crew::Crew;
use super::dependence::Candidates;
use super::judge::{Job, Judge};
use super::serving::Watched;
use super::{batch, dependence, sharing, switches};
use crate::schedule::{Census, Entry, MutantNo, Outcome, Probe, SubjectNo, Suite, TestName, Tests};

/// Is told of every probe as it ends.
pub(crate) type Tick<'a> = &'a (dyn Fn(u64) + Sync);

pub(crate) struct Executor<'a> {
    judge: Judge<'a>,
    crew: Crew<'a>,
    tick: Tick<'a>,
    /// Each is proved when it is first needed, so that the first findings needn't wait for all.
    unproved: Candidates,
    share: bool,
    rounds: usize,
    /// The first failure of httpmut's own, such as a full disk. It stops the run.
    failure: Option<anyhow::Error>,
}

impl<'a> Executor<'a> {
    /// An executor for which every probe takes the exact command, until tests are selected.
    pub(crate) fn new(
        census: &'a Census,
        watched: &'a Watched,
        baseline: &'a Baseline,
        crew: Crew<'a>,
        tick: Tick<'a>,
    ) -> Self {
        let (judge, share) = (Judge::new(census, watched, baseline), baseline.runner.shares());
        Self { judge, crew, tick, unproved: Candidates::new(), share, rounds: 0, failure: None }
    }

    /// Finds the tests that depend on each recording.
    pub(crate) fn select_tests(&mut self) -> Result<()> {
        self.unproved = dependence::candidates(&mut self.judge, &mut self.crew)?;
        let census = self.judge.census;
        self.prove(census.sources())
    }

    fn prove(&mut self, subjects: impl IntoIterator<Item = SubjectNo>) -> Result<()> {
        let due = subjects.into_iter().filter_map(|it| self.unproved.remove_entry(&it)).collect();
        dependence::prove(&mut self.judge, &mut self.crew, due)
    }

    /// None if this or an earlier step fails, which stops the run.
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        if self.failure.is_some() {
            return None;
        }
        step(self).map_err(|error| self.failure = Some(error)).ok()
    }

    /// Builds as many of the `pending` source mutants as it can into one program, and tells what
    /// that showed.
    pub(crate) fn build_switches(
        &mut self,
        command: &TestCommand,
        pending: impl Iterator<Item = MutantNo>,
    ) -> Result<Vec<Entry>> {
        let census = self.judge.census;
        let pending: Vec<_> =
            pending.filter(|mutant| census.locate(*mutant).0.as_source().is_some()).collect();
        let entries;
        (self.judge.switches, entries) =
            switches::prepare(&self.judge, self.crew.first(), command, &pending)?;
        Ok(entries)
    }

    /// Whether probes are forked or, if that was tried, why not.
    pub(crate) fn forking(&mut self) -> Option<Result<(), &str>> {
        self.crew.first().forking()
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.judge.profile.write()?;
        self.failure.map_or(Ok(()), Err)
    }

    fn job<'p>(&self, probe: &'p Probe) -> Job<'p> {
        let Judge { census, selections, .. } = &self.judge;
        let tests = match (&probe.tests, probe.change.subjects(census).as_slice()) {
            (Tests::Named(names), _) => selections.in_order(names.iter().cloned()),
            (Tests::Selected | Tests::Isolated, [subject]) => {
                selections.for_probe(census, *subject, probe)
            }
            _ => Vec::new(),
        };
        Job { probe, tests }
    }

    fn try_run(&mut self, probes: &[Probe]) -> Result<Vec<Outcome>> {
        self.rounds += 1;
        let (census, selecting) =
            (self.judge.census, probes.iter().filter(|it| it.tests != Tests::Exact));
        self.prove(selecting.flat_map(|it| it.change.subjects(census)))?;
        self.judge.forks = self.crew.first().forking() == Some(Ok(()));
        let jobs: Vec<_> = probes.iter().map(|probe| self.job(probe)).collect();
        let (judge, tick) = (&self.judge, self.tick);
        let share = self.share && !judge.leaks.load(Ordering::Relaxed);
        let batches = batch::group(judge, &jobs, share, self.crew.jobs(), self.rounds);
        let answers = self.crew.map(&batches, |launcher, batch| {
            sharing::run(judge, launcher, batch, &jobs).inspect(|outcomes| {
                tick(outcomes.iter().filter(|it| !matches!(it.1, Outcome::NotRun)).count() as u64);
            })
        });
        let mut outcomes = vec![Outcome::NotRun; probes.len()];
        for answer in answers {
            match answer {
                Ok(answer) => answer.into_iter().for_each(|(at, outcome)| outcomes[at] = outcome),
                Err(error) => drop(self.failure.get_or_insert(error)),
            }
        }
        self.judge.profile.round(probes, &outcomes);
        self.adapt(&jobs, &outcomes)?;
        Ok(outcomes)
    }

    /// Lets a finished round change the order and the choice of tests for the next.
    fn adapt(&mut self, jobs: &[Job], outcomes: &[Outcome]) -> Result<()> {
        let Judge { census, selections, sound, .. } = &mut self.judge;
        let sound = sound.get_mut().expect("no job panics");
        let mut widened = BTreeSet::new();
        for (job, outcome) in jobs.iter().zip(outcomes) {
            let ([mutant], Outcome::Failed(failure)) = (job.probe.mutants(), outcome) else {
                continue;
            };
            let subject = census.subject_of(*mutant);
            if selections.credit(subject, census.field_of(*mutant), &failure.tests) {
                widened.insert(subject);
            }
            let mut lists = [job.tests.get(..1).unwrap_or_default(), &job.tests].into_iter();
            selections.of_mut(subject).ordered |= lists.any(|it| sound.get(it) == Some(&false));
        }
        let widened = widened.into_iter().map(|it| (it, selections.of(it).tests.clone())).collect();
        dependence::prove(&mut self.judge, &mut self.crew, widened)
    }
}

impl Suite for Executor<'_> {
    fn run(&mut self, probes: &[Probe]) -> Vec<Outcome> {
        let outcomes = self.attempt(|it| it.try_run(probes));
        outcomes.unwrap_or_else(|| vec![Outcome::NotRun; probes.len()])
    }

    fn select(&mut self, subjects: &[SubjectNo]) -> Option<Vec<Vec<TestName>>> {
        self.attempt(|it| it.prove(subjects.iter().copied()))?;
        let tests = subjects.iter().map(|it| self.judge.selections.of(*it).tests.clone());
        (!self.crew.first().is_cancelled()).then(|| tests.collect())
    }

    fn concerned(&mut self, subjects: &BTreeSet<SubjectNo>) -> Option<Vec<TestName>> {
        self.attempt(|it| {
            it.prove(subjects.iter().copied())?;
            dependence::concerned(&it.judge, it.crew.first(), subjects)
        })?
    }

    fn begin(&mut self, phase: &'static str) {
        self.judge.profile.begin(phase);
    }

    fn distrust(&mut self) {
        self.share = false;
        self.judge.may_fork = false;
    }

    fn remarks(&mut self) -> Vec<String> {
        self.judge.remarks.get_mut().expect("no job panics").iter().cloned().collect()
    }
}
