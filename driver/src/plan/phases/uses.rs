//! Decides the uses that a tracer has seen, by asking only what can still change a state.
//!
//! One catch settles a use for all recordings, so they are taken in growing batches, the lightest first.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::model::{Catches, MutantNo, Questions, RunEvent, TargetNo, TestName, UseState};
use crate::mutation::{Effect, Kind, Part};
use crate::plan::bisect::{Bisection, Trial};
use crate::plan::clues;
use crate::plan::pack::{MOST_POOLS, bits, pack};
use crate::plan::planner::{Planner, Stop};
use crate::plan::probe::{Change, Outcome, Probe};

/// The first batch has this many recordings, and each later one twice as many, up to the largest.
const FIRST_BATCH: usize = 4;
const LARGEST_BATCH: usize = 128;

pub(in crate::plan) fn decide(planner: &mut Planner) -> Result<(), Stop> {
    let Some(questions) = Questions::of(planner.verdicts()) else { return Ok(()) };
    planner.observer.phase("uses");
    let index = planner.index;
    let mut recordings: Vec<_> = index.recordings().collect();
    recordings.sort_by_key(|target| index.target(*target).places().len());
    ask(planner, &questions, &recordings)?;
    ask_whole_command(planner, &questions, &recordings)?;
    verify_examples(planner, &questions)
}

/// Asks the open `questions` about `recordings`, in that order.
pub(in crate::plan) fn ask(
    planner: &mut Planner,
    questions: &Questions,
    recordings: &[TargetNo],
) -> Result<(), Stop> {
    let mut asker = Asker {
        planner,
        questions,
        bisection: Bisection::new(),
        open_when_alone: FxHashMap::default(),
    };
    let (mut rest, mut size) = (recordings, FIRST_BATCH);
    while !rest.is_empty() {
        let (batch, later) = rest.split_at(size.min(rest.len()));
        asker.ask(batch)?;
        (rest, size) = (later, LARGEST_BATCH.min(size * 2));
    }
    Ok(())
}

/// Puts the questions that are still open to the exact command. A test gives no answer by itself if,
/// for example, it opens its recording only after an earlier test.
fn ask_whole_command(
    planner: &mut Planner,
    questions: &Questions,
    recordings: &[TargetNo],
) -> Result<(), Stop> {
    let mut catches = questions.catches(planner.verdicts());
    let index = planner.index;
    for mutant in recordings.iter().flat_map(|target| questions.mutants_in(index, *target)) {
        let verdicts = planner.verdicts();
        let open = questions.open_tests(verdicts, &catches, mutant).map(Option::<&_>::cloned);
        let open = Vec::from_iter(open);
        if open.is_empty() || verdicts.error(mutant).is_some() {
            continue;
        }
        let probe = Probe::exact(Change::Mutants(vec![mutant]));
        let outcome = planner.run_one(probe.clone())?;
        record_single(planner, &probe, &outcome);
        let has_passed = |test: &TestName| match &outcome {
            Outcome::Failed(failure) => failure.has_passed(test),
            Outcome::Passed(pass) => pass.unopened.is_empty(),
            Outcome::Error(_) | Outcome::NotRun => false,
        };
        let tests: Vec<_> = open.into_iter().flatten().filter(has_passed).collect();
        if !tests.is_empty() {
            planner.record(RunEvent::Passed { mutants: vec![mutant], tests });
        }
        planner.end_round()?;
        catches = questions.catches(planner.verdicts());
    }
    Ok(())
}

/// Mutants share a pool only with those of their group, since any other could keep them from being read.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Alone(MutantNo),
    HeadersOf(u32),
    /// Flags, and the changes that add or take away a value, may send the client down another path.
    Flags,
    Shapes,
    Values,
}

struct Asker<'p, 'a, 'i> {
    planner: &'p mut Planner<'a, 'i>,
    questions: &'p Questions,
    bisection: Bisection<MutantNo, ()>,
    /// For each mutant that has been tried alone, how many tests it was then open for.
    open_when_alone: FxHashMap<MutantNo, usize>,
}

impl Asker<'_, '_, '_> {
    fn ask(&mut self, batch: &[TargetNo]) -> Result<(), Stop> {
        let catches = self.questions.catches(self.planner.verdicts());
        let pools: Vec<_> =
            batch.iter().map(|target| (*target, self.first_pools(*target, &catches))).collect();
        let due = pools.iter().filter(|(_, pools)| !pools.is_empty()).map(|(target, _)| *target);
        self.planner.prove_if_pooled(&Vec::from_iter(due))?;
        for pool in pools.into_iter().flat_map(|(_, pools)| pools) {
            self.bisection.add_untried(pool, ());
        }
        loop {
            let (verdicts, questions) = (self.planner.verdicts(), self.questions);
            let catches = questions.catches(verdicts);
            let is_open = |mutant| {
                let open = questions.open_tests(verdicts, &catches, mutant).count();
                // A mutant is tried alone again only while that answers something.
                open > 0
                    && verdicts.error(mutant).is_none()
                    && self.open_when_alone.get(&mutant).is_none_or(|before| open < *before)
            };
            let trials = self.bisection.next_trials(is_open);
            if trials.is_empty() {
                return self.planner.end_round();
            }
            let mut probes = Vec::new();
            for trial in &trials {
                let open = trial
                    .members
                    .iter()
                    .flat_map(|mutant| questions.open_tests(verdicts, &catches, *mutant));
                let open: Vec<_> = open.collect();
                if let [mutant] = trial.members[..] {
                    self.open_when_alone.insert(mutant, open.len());
                }
                probes.push(probe_of(self.planner, trial.members.clone(), open));
            }
            let outcomes = self.planner.run(&probes)?;
            for ((trial, probe), outcome) in trials.into_iter().zip(&probes).zip(&outcomes) {
                self.take_in(trial, probe, outcome)?;
            }
        }
    }

    fn first_pools(&self, target: TargetNo, catches: &Catches) -> Vec<Vec<MutantNo>> {
        let (index, verdicts) = (self.planner.index, self.planner.verdicts());
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for mutant in self.questions.mutants_in(index, target) {
            let place = index.place(mutant);
            let group = match place.part {
                _ if self.questions.open_tests(verdicts, catches, mutant).next().is_none() => {
                    continue;
                }
                Part::Header => Group::HeadersOf(place.exchange),
                Part::Body if index.effect(mutant) != Effect::OtherValue => Group::Shapes,
                Part::Body if place.kind == Kind::Bool => Group::Flags,
                Part::Body => Group::Values,
                _ => Group::Alone(mutant),
            };
            groups.entry(group).or_default().push(mutant);
        }
        groups
            .into_values()
            .flat_map(|group| pack(index, group, MOST_POOLS, |_, free| bits(free).next()))
            .collect()
    }

    fn take_in(
        &mut self,
        trial: Trial<MutantNo, ()>,
        probe: &Probe,
        outcome: &Outcome,
    ) -> Result<(), Stop> {
        let members = probe.mutants();
        if let [mutant] = *members {
            record_single(self.planner, probe, outcome);
            // The tests that did not get their turn are asked again.
            self.bisection.add_untried(vec![mutant], ());
        } else if let Outcome::Passed(pass) = outcome
            && pass.unopened.is_empty()
            && !self.planner.skips_more(pass)
            && !members.iter().all(|mutant| pass.undelivered.contains(mutant))
        {
            let (undelivered, mut mutants): (_, Vec<_>) =
                members.iter().partition(|mutant| pass.undelivered.contains(mutant));
            self.bisection.add_untried(undelivered, ());
            // A pool that passes the whole selection may have hidden a kill, but takes none back.
            let verdicts = self.planner.verdicts();
            let is_hidden = |mutant: &mut MutantNo| {
                probe.named_tests().is_empty() && verdicts.kill_or_doubted(*mutant).is_some()
            };
            for hidden in mutants.extract_if(.., is_hidden) {
                self.bisection.add_untried(vec![hidden], ());
            }
            self.planner.record(match probe.named_tests() {
                [] => RunEvent::Survived { mutants, pooled: true },
                tests => RunEvent::Passed { mutants, tests: tests.to_vec() },
            });
        } else if self.planner.can_be_traced(probe, outcome)? {
            record_passed_tests(self.planner, probe, outcome);
            self.bisection
                .add_failing(clues::suspects(self.planner.index, members, outcome, |_| 1.0), ());
        }
        if outcome.has_passed() {
            self.bisection.passed(trial);
        } else {
            self.bisection.failed(trial);
        }
        Ok(())
    }
}

/// A probe of `mutants` with the `tests`, or with the whole selection if one of those is any test.
fn probe_of(planner: &Planner, mutants: Vec<MutantNo>, tests: Vec<Option<&TestName>>) -> Probe {
    let named: Option<Vec<_>> = tests.into_iter().map(Option::<&_>::cloned).collect();
    match planner.suite.in_order(named.unwrap_or_default()) {
        tests if tests.is_empty() => Probe::selected(Change::Mutants(mutants), planner.rung),
        tests => Probe::named(Change::Mutants(mutants), &tests),
    }
}

fn record_passed_tests(planner: &mut Planner, probe: &Probe, outcome: &Outcome) {
    if let Outcome::Failed(failure) = outcome {
        let tests: Vec<_> =
            probe.named_tests().iter().filter(|test| failure.has_passed(test)).cloned().collect();
        if !tests.is_empty() {
            planner.record(RunEvent::Passed { mutants: probe.mutants().to_vec(), tests });
        }
    }
}

fn record_single(planner: &mut Planner, probe: &Probe, outcome: &Outcome) {
    let (mutant, tests) = (probe.mutants()[0], probe.named_tests());
    match outcome {
        Outcome::Failed(failure) => {
            planner.settle_beside_other_killers(mutant, failure);
            record_passed_tests(planner, probe, outcome);
        }
        Outcome::Passed(pass) if !tests.is_empty() && !pass.unopened.is_empty() => {}
        // A test that is skipped has not caught the mutant either.
        Outcome::Passed(_) if !tests.is_empty() => {
            planner.record(RunEvent::Passed { mutants: vec![mutant], tests: tests.to_vec() });
        }
        _ if planner.verdicts().kills().contains_key(&mutant) => {}
        _ => planner.settle(mutant, outcome),
    }
}

/// Runs alone the mutant that each unchecked use's finding will show. One that is caught after all
/// changes the state.
fn verify_examples(planner: &mut Planner, questions: &Questions) -> Result<(), Stop> {
    let verdicts = planner.verdicts();
    let unchecked =
        questions.uses(verdicts).into_iter().filter(|used| used.state == UseState::Unchecked);
    let examples = unchecked.filter_map(|used| used.example).collect();
    try_singly(planner, examples)
}

/// Runs each mutant alone, with its test or else with its selection, unless that is known to pass.
pub(in crate::plan) fn try_singly(
    planner: &mut Planner,
    mut examples: Vec<(MutantNo, Option<TestName>)>,
) -> Result<(), Stop> {
    let verdicts = planner.verdicts();
    examples.retain(|(mutant, test)| !verdicts.passes_with(*mutant, test.as_ref(), true));
    examples.sort();
    examples.dedup();
    let probe = |(mutant, test): &(MutantNo, Option<TestName>)| {
        probe_of(planner, vec![*mutant], vec![test.as_ref()])
    };
    let probes: Vec<_> = examples.iter().map(probe).collect();
    for (probe, outcome) in probes.iter().zip(planner.run(&probes)?) {
        record_single(planner, probe, &outcome);
    }
    planner.end_round()
}
