//! Tries an earlier run's findings again, for `recheck`.

use std::collections::BTreeSet;

use anyhow::Result;

use super::phases::uses;
use super::planner::{Planner, Stop};
use super::probe::{Change, Outcome, Probe};
use crate::model::{MutantNo, Questions, RunEvent, TargetNo, TestName, Use, UseState, Verdicts};

/// The planner's verdicts must be [`Verdicts::without_passes`].
pub(crate) struct Retry<'a> {
    /// The recordings that can be changed, each with the tests that may read it now. Those in which a
    /// catch is likeliest come first.
    pub recordings: Vec<(TargetNo, Vec<TestName>)>,
    /// The mutants that are likely to be caught now, each with its test.
    pub guesses: Vec<(MutantNo, Option<TestName>)>,
    pub is_wanted: &'a dyn Fn(&Use) -> bool,
    /// Traces the tests that have changed, which may now reach more of the client's lines.
    pub trace_again: &'a dyn Fn(&Verdicts) -> Result<Vec<RunEvent>>,
    /// For each field, the survivors of which one must be caught.
    pub fields: Vec<Vec<MutantNo>>,
    /// Changes that these tests should notice.
    pub checks: Vec<(Change, Vec<TestName>)>,
}

impl Retry<'_> {
    /// Records the kills, and returns the outcome of each check.
    pub(crate) fn run(&self, planner: &mut Planner) -> Result<Vec<Outcome>, Stop> {
        for (target, tests) in &self.recordings {
            planner.prober.propose(*target, planner.suite.in_order(tests.iter().cloned()), false);
        }
        loop {
            let was_flaky = planner.is_flaky();
            uses::try_singly(planner, self.guesses.clone())?;
            if self.leaves_uses_unchecked(planner)? {
                let events = (self.trace_again)(planner.verdicts())?;
                events.into_iter().for_each(|event| planner.record(event));
                self.leaves_uses_unchecked(planner)?;
            }
            self.try_fields(planner)?;
            let outcomes = self.try_checks(planner)?;
            let failed =
                self.checks.iter().zip(&outcomes).filter(|(_, outcome)| outcome.has_failed());
            let tests = failed.flat_map(|((_, tests), _)| tests.iter().cloned());
            planner.let_kills_stand_by_their_tests(tests.collect())?;
            // Once the tests turn out to be flaky, every failure has to be repeated.
            if planner.is_flaky() == was_flaky {
                return Ok(outcomes);
            }
        }
    }

    /// Asks about the wanted uses, and says whether any is still not checked.
    fn leaves_uses_unchecked(&self, planner: &mut Planner) -> Result<bool, Stop> {
        let Some(mut questions) = Questions::of(planner.verdicts()) else { return Ok(false) };
        questions.retain(self.is_wanted);
        let index = planner.index;
        let asked: BTreeSet<_> = questions.iter().map(|one| index.target_of(one.mutant)).collect();
        let recordings = self.recordings.iter().map(|(target, _)| *target);
        uses::ask(
            planner,
            &questions,
            &Vec::from_iter(recordings.filter(|one| asked.contains(one))),
        )?;
        let is_unchecked = |used: &Use| used.state != UseState::Checked && (self.is_wanted)(used);
        Ok(questions.uses(planner.verdicts()).iter().any(is_unchecked))
    }

    /// Takes twice as many of each field's survivors in every round, until one is caught.
    fn try_fields(&self, planner: &mut Planner) -> Result<(), Stop> {
        for round in 0.. {
            let (tried, kills) = ((1 << round) - 1, planner.verdicts().kills());
            let is_open = |field: &&Vec<MutantNo>| !field.iter().any(|one| kills.contains_key(one));
            let open = self.fields.iter().filter(is_open);
            let due = open.flat_map(|field| field.iter().skip(tried).take(tried + 1));
            let due: Vec<_> = due.copied().collect();
            if due.is_empty() {
                break;
            }
            planner.settle_singly(&due, planner.rung)?;
        }
        Ok(())
    }

    fn try_checks(&self, planner: &mut Planner) -> Result<Vec<Outcome>, Stop> {
        let probe = |(change, tests): &(Change, Vec<TestName>)| Probe::named(change.clone(), tests);
        let probes: Vec<_> = self.checks.iter().map(probe).collect();
        let outcomes = planner.run_whole(&probes)?;
        for (probe, outcome) in probes.iter().zip(&outcomes) {
            if let ([mutant], Outcome::Failed(failure)) = (probe.mutants(), outcome) {
                planner.settle_beside_other_killers(*mutant, failure);
            }
        }
        Ok(outcomes)
    }
}
