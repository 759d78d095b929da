//! What an assertion has to catch in order to fix a finding.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::finding::{Finding, Kind};
use crate::language::{Assertion, file_of_test};
use crate::model::{
    Acceptance, Evidence, FieldNo, Kill, MutantNo, Questions, TargetNo, TestName, Verdicts,
    test_file, unchecked,
};
use crate::plan::Change;
use crate::report::Results;
use crate::run::revisit::Revisit;

/// A goal is met when the test of any of its attempts fails with that attempt's change.
pub(super) struct Goal {
    /// The position of the finding among those that are to be fixed. It may have several goals.
    pub finding: usize,
    pub kind: Kind,
    /// Whether the finding is about what an API returns to its tests.
    pub is_of_api: bool,
    pub attempts: Vec<Attempt>,
    /// The client's line that reads the value, the key that it reads, and the name of its function.
    /// They are empty unless the finding is about a line.
    pub code: String,
    pub key: String,
    pub function: String,
    /// The acceptance whose change depends on which recordings the test reads now.
    acceptance: Option<(TargetNo, Acceptance)>,
    /// The assertions that should meet the goal, with the best first, and the attempt that each is for.
    pub options: Vec<(Assertion, Attempt)>,
    /// What kept the first attempt from giving an option.
    pub obstacle: Option<Obstacle>,
}

#[derive(Clone)]
pub(super) struct Attempt {
    pub test: TestName,
    pub target: TargetNo,
    pub change: Change,
    /// Whether a catch would leave the use weak.
    pub is_weak: bool,
    /// Whether the test of an API goes on to further requests, and so is probably about another route.
    pub is_preparation: bool,
    /// A value near the top of a response is more likely what its test is about.
    pub depth: u16,
}

pub(super) enum Obstacle {
    /// The sentence says why the attempt could not be made.
    Impossible(String),
    Secret,
    TooLong,
    TooManyKeys,
    Unsteady(TestName),
    AlreadyCaught(TestName),
    /// No variable of the test changes. The test's call of the client is given if it was found.
    NotHeld(TestName, Option<String>),
}

impl Goal {
    /// Keeps the attempts that can be made with the tests and the recordings as they are now.
    pub(super) fn fit_to(&mut self, revisit: &Revisit, unpatchable: &BTreeMap<&str, String>) {
        let reads = &revisit.reads;
        // A command whose tests have no names counts as one test, however it is spelt.
        let only_test = reads
            .tests()
            .next()
            .filter(|test| reads.tests().len() == 1 && test_file(test).is_none());
        let mut why = None;
        self.attempts.retain_mut(|attempt| {
            attempt.test = only_test.unwrap_or(&attempt.test).clone();
            let of_acceptance =
                |accepted| Change::of_acceptance(revisit.index, reads, accepted, &attempt.test);
            if let Some(change) = self.acceptance.as_ref().and_then(of_acceptance) {
                attempt.change = change;
            }
            let cause = if !reads.has_test(&attempt.test) {
                format!("the command no longer runs {}", attempt.test)
            } else if let Some(cause) =
                file_of_test(&attempt.test).and_then(|file| unpatchable.get(&*file))
            {
                cause.clone()
            } else if !attempt
                .change
                .targets(revisit.index)
                .into_iter()
                .all(|one| revisit.is_current(one))
            {
                "the recording has changed since the run".to_owned()
            } else {
                return true;
            };
            why = Some(cause);
            false
        });
        self.obstacle = why.filter(|_| self.attempts.is_empty()).map(Obstacle::Impossible);
    }

    /// For a goal without a proved assertion.
    pub(super) fn why_no_patch(&self, verdicts: &Verdicts) -> String {
        if let Some((_, attempt)) = self.options.first() {
            return format!(
                "The value turns up in {}, but no assertion on it could be proved.",
                attempt.test
            );
        }
        match &self.obstacle {
            None => "No test of the run meets the change.".to_owned(),
            Some(Obstacle::Impossible(cause)) => format!("Nothing was tried: {cause}."),
            Some(Obstacle::Secret) => {
                "The value is a secret. Compare it with a constant that the tests keep.".to_owned()
            }
            Some(Obstacle::TooLong) => {
                "The value is too long to write out. Assert a part of it.".to_owned()
            }
            Some(Obstacle::TooManyKeys) => "The object has too many keys to list.".to_owned(),
            Some(Obstacle::NotHeld(test, _)) if self.is_of_api => format!(
                "No variable or chain of {test} gets at it. Keep the whole decoded body in a variable."
            ),
            Some(Obstacle::Unsteady(test)) => format!(
                "In {test} the value differs from run to run, or from case to case. Assert its form, \
                 or give each case the value to expect."
            ),
            Some(Obstacle::AlreadyCaught(test)) => {
                format!("{test} fails with the change already. Run `httpmut-drive recheck`.")
            }
            Some(Obstacle::NotHeld(test, call)) => {
                let result = match (call, self.function.as_str()) {
                    (Some(call), _) => format!("the result of `{call}`"),
                    (None, "") => "what the client returns".to_owned(),
                    (None, function) => format!("what {function} makes of it"),
                };
                let is_echo = |(_, evidence): &(_, _)| matches!(evidence, Evidence::Echo { test: Some(own), .. } if own == test);
                match self.kind {
                    Kind::ErrorAccepted => format!(
                        "No variable of {test} changes with the status. Have the client raise an error or \
                         return the status, and keep its result in a variable."
                    ),
                    _ if verdicts.evidence.iter().any(is_echo) => format!(
                        "{test} expects the very fixture that it serves, and no variable holds {result}. \
                         Keep that in one, and write the expected values out."
                    ),
                    _ => format!(
                        "No variable of {test} holds the value. One would if the test kept {result}, \
                         unless the client drops it."
                    ),
                }
            }
        }
    }
}

/// Whether any test may fix `finding` by catching a mutant of its use. Each finding about a route is of that sort.
fn is_about_use(finding: &Finding) -> bool {
    finding.kind == Kind::Unchecked
        || (finding.ties.route.is_some() && !finding.is_about_one_test())
}

pub(super) struct GoalMaker<'a> {
    results: &'a Results<'a>,
    readers: FxHashMap<TargetNo, &'a [TestName]>,
    /// The attempts of each use, by its position.
    of_uses: FxHashMap<usize, Vec<Attempt>>,
    survivors: FxHashMap<FieldNo, Vec<MutantNo>>,
}

impl<'a> GoalMaker<'a> {
    pub(super) fn new(results: &'a Results<'a>) -> Self {
        let verdicts = results.verdicts;
        Self {
            results,
            readers: verdicts.readers(),
            of_uses: FxHashMap::default(),
            survivors: unchecked::survivors(verdicts),
        }
    }

    /// Only a new response fixes the other kinds of finding, so they have no goal.
    pub(super) fn goals(mut self, findings: &[&Finding]) -> Vec<Goal> {
        let verdicts = self.results.verdicts;
        let unchecked = findings.iter().filter(|finding| is_about_use(finding));
        self.of_uses =
            unchecked.filter_map(|finding| Some((finding.ties.about_use?, Vec::new()))).collect();
        for question in Questions::of(verdicts).iter().flat_map(Questions::iter) {
            // A test that fails with a mutant already would seem to prove any assertion.
            let has_failed =
                |kill: &Kill| question.test.as_ref().is_none_or(|it| kill.tests.contains(it));
            if verdicts.kills().get(&question.mutant).is_some_and(has_failed) {
                continue;
            }
            if let Some(mut attempts) = self.of_uses.remove(&(question.about as usize)) {
                let is_weak = !question.mistakes.is_empty();
                let own =
                    self.attempts(question.mutant, question.test.as_ref(), is_weak).into_iter();
                attempts.extend(
                    own.map(|it| Attempt { is_preparation: question.is_preparation, ..it }),
                );
                self.of_uses.insert(question.about as usize, attempts);
            }
        }
        let numbered = findings.iter().enumerate();
        numbered.flat_map(|(position, finding)| self.goals_of(position, finding)).collect()
    }

    fn goals_of(&mut self, position: usize, finding: &Finding) -> Vec<Goal> {
        let (verdicts, about_use) = (self.results.verdicts, finding.ties.about_use);
        let used = about_use.map(|position| &self.results.uses.all[position]);
        let at = used.and_then(|used| used.at.as_ref());
        let goal = |attempts, acceptance| Goal {
            finding: position,
            kind: finding.kind,
            is_of_api: finding.ties.route.is_some(),
            attempts,
            code: at.map_or("", |at| verdicts.text_of(at)).to_owned(),
            key: used.and_then(|used| used.key.as_deref()).unwrap_or_default().to_owned(),
            function: at.map_or("", |at| &at.function).to_owned(),
            acceptance,
            options: Vec::new(),
            obstacle: None,
        };
        match (finding.kind, finding.mutant) {
            _ if is_about_use(finding) => {
                let attempts = about_use.and_then(|position| self.of_uses.remove(&position));
                vec![goal(attempts.unwrap_or_default(), None)]
            }
            (Kind::ShapeOnly, Some(shown)) => {
                let survivors =
                    self.survivors.get(&verdicts.index.field_of(shown)).into_iter().flatten();
                vec![goal(
                    survivors.flat_map(|mutant| self.attempts(*mutant, None, false)).collect(),
                    None,
                )]
            }
            _ => {
                let of_acceptance = |own: &(TargetNo, Acceptance)| {
                    let (test, target) = (own.1.test.clone(), own.0);
                    let attempt = Attempt {
                        test,
                        target,
                        change: Change::Nothing,
                        is_weak: false,
                        is_preparation: false,
                        depth: 0,
                    };
                    goal(vec![attempt], Some(own.clone()))
                };
                finding.ties.acceptances.iter().map(of_acceptance).collect()
            }
        }
    }

    /// The attempts with `test` or, without one, with each reader of the mutant's recording.
    fn attempts(&self, mutant: MutantNo, test: Option<&TestName>, is_weak: bool) -> Vec<Attempt> {
        let index = self.results.verdicts.index;
        let (target, depth) = (index.target_of(mutant), index.place(mutant).depth);
        let readers = self.readers.get(&target).copied().unwrap_or_default();
        let attempt = |test: &TestName| Attempt {
            test: test.clone(),
            target,
            change: Change::Mutants(vec![mutant]),
            is_weak,
            is_preparation: false,
            depth,
        };
        test.map_or(readers, std::slice::from_ref).iter().map(attempt).collect()
    }
}
