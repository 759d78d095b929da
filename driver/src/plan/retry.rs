//! Tries an earlier run's findings again, for `recheck`.

use anyhow::Result;
use futures_util::future::join_all;

use super::inquiries::bugs::BugSearch;
use super::inquiries::solo::settle_singly;
use super::inquiries::{handings, uses};
use super::planner::{Planner, Stop};
use super::probe::{Change, Outcome, Probe};
use crate::model::{
    Bug, MutantNo, Questions, RunEvent, TargetNo, TestName, Use, UseState, Verdicts,
};
use crate::mutation::MutantId;

/// The planner's verdicts must be [`Verdicts::without_passes`].
pub(crate) struct Retry<'a> {
    /// The recordings that can be changed, each with the tests that may read it now.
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
    /// The bugs in the client whose responses are to be served again.
    pub bugs: (&'a BugSearch<'a>, Vec<(TargetNo, Bug)>),
}

pub(crate) struct Retried {
    /// One for each check.
    pub outcomes: Vec<Outcome>,
    /// The ids of the legal responses that no test got.
    pub unserved: Vec<MutantId>,
}

impl Retry<'_> {
    /// Records the kills, and what has become of the bugs.
    pub(crate) fn run(&self, planner: &Planner) -> Result<Retried, Stop> {
        for (target, tests) in &self.recordings {
            planner.add_readers(*target, tests);
        }
        loop {
            let was_flaky = planner.is_flaky();
            let guesses = self.guesses.iter().cloned();
            let guesses = guesses.map(|(mutant, test)| (mutant, test.map(|test| vec![test])));
            planner.run(uses::try_singly(planner, guesses.collect()))?;
            if planner.run(self.ask_uses(planner))?.iter().any(|it| it.state != UseState::Checked) {
                let events = (self.trace_again)(&planner.verdicts())?;
                events.into_iter().for_each(|event| planner.record(event));
                planner.run(self.ask_uses(planner))?;
            }
            planner.run(self.try_fields(planner))?;
            let outcomes = planner.run(self.try_checks(planner))?;
            // Once the tests turn out to be flaky, every failure has to be repeated.
            if planner.is_flaky() == was_flaky {
                let (search, bugs) = &self.bugs;
                return Ok(Retried {
                    outcomes,
                    unserved: planner.run(search.retry(planner, bugs))?,
                });
            }
        }
    }

    /// Asks about the wanted uses, and gives them in their new states.
    async fn ask_uses(&self, planner: &Planner<'_, '_>) -> Vec<Use> {
        let Some(mut questions) = Questions::of(&planner.verdicts()) else { return Vec::new() };
        questions.retain(self.is_wanted);
        let recordings: Vec<_> = self.recordings.iter().map(|(target, _)| *target).collect();
        uses::ask(planner, &questions, &recordings).await;
        handings::ask(planner, &questions, &recordings).await;
        questions.uses(&planner.verdicts()).into_iter().filter(self.is_wanted).collect()
    }

    /// Takes twice as many of each field's survivors in every wave, until one is caught.
    async fn try_fields(&self, planner: &Planner<'_, '_>) {
        let try_field = async |field: &Vec<MutantNo>| {
            let (mut untried, mut count) = (&field[..], 1);
            let is_caught = || field.iter().any(|one| planner.verdicts().kills().contains_key(one));
            while !untried.is_empty() && !is_caught() {
                let (due, later) = untried.split_at(count.min(untried.len()));
                settle_singly(planner, due, planner.rung).await;
                (untried, count) = (later, count * 2);
            }
        };
        join_all(self.fields.iter().map(try_field)).await;
    }

    /// The failures count once their tests have passed unmutated after them.
    async fn try_checks(&self, planner: &Planner<'_, '_>) -> Vec<Outcome> {
        let try_check = async |(change, tests): &(Change, Vec<TestName>)| {
            let probe = Probe::named(change.clone(), tests);
            let outcome = planner.ask(&probe).await;
            if outcome.has_failed() {
                planner.take_in(&probe, &outcome);
            }
            outcome
        };
        let outcomes = join_all(self.checks.iter().map(try_check)).await;
        let failed = self.checks.iter().zip(&outcomes).filter(|(_, outcome)| outcome.has_failed());
        let mut tests = planner.provisional_killers();
        tests.extend(failed.flat_map(|((_, tests), _)| tests.iter().cloned()));
        if !tests.is_empty()
            && !planner.ask(&Probe::named(Change::Nothing, &tests)).await.has_passed()
        {
            planner.check_unmutated().await;
        }
        planner.let_kills_stand().await;
        outcomes
    }
}
