//! Looks for the assertions that would meet each goal, in as few tests as will do.

use rustc_hash::FxHashSet;

use super::api::Finder;
use super::goal::{Attempt, Goal, Obstacle};
use super::objection::objection;
use super::snapshot::Unmutated;
use super::visit::{Visit, attempts_of, fewest_visits};
use super::watch::{Altered, Watcher, single};
use crate::finding::Kind;
use crate::language::{Assertion, Expected, Origin, PointNo, Scalar, Step};
use crate::mask::{self, MASK};
use crate::model::{DESCRIPTIVE_KEYS, MutantIndex, TestName, Verdicts};
use crate::plan::{Change, Planner, Stop};

/// A goal is given up when so many of its tests have no variable that holds the value.
const MOST_TESTS: usize = 4;

/// Fills in each goal's options, or else its obstacle.
pub(super) fn all(
    goals: &mut [Goal],
    (watcher, planner): (&mut Watcher, &Planner),
    verdicts: &Verdicts,
) -> Result<(), Stop> {
    let mut finder = Finder::new(verdicts, watcher.files);
    for _ in 0..MOST_TESTS {
        let visits = fewest_visits(goals);
        watcher.learn_unmutated(planner, visits.keys().map(|(test, _)| test))?;
        let (mut cases, mut of_api) = (Vec::new(), Vec::new());
        for (visit, members) in &visits {
            let members = || members.iter().map(|member| &goals[*member]);
            of_api.extend(members().filter(|goal| goal.is_of_api).map(|goal| (goal, visit)));
            let attempts =
                members().filter(|goal| !goal.is_of_api).map(|goal| attempts_of(goal, visit));
            let changes = fewest_changes(verdicts.index, watcher, &visit.0, attempts.collect());
            cases.extend(changes.into_iter().map(|change| (visit.0.clone(), change)));
        }
        watcher.watch(planner, verdicts, cases)?;
        finder.watch((watcher, planner), &of_api)?;
        for (visit, members) in &visits {
            for &member in members {
                let found = match &goals[member] {
                    goal if goal.is_of_api => finder.options(watcher, goal, visit),
                    goal => Judge { index: verdicts.index, watcher, goal, visit }.options(),
                };
                let goal = &mut goals[member];
                match found {
                    Ok(options) => goal.options = options,
                    Err(obstacle) => _ = goal.obstacle.get_or_insert(obstacle),
                }
                goal.attempts
                    .retain(|attempt| (&attempt.test, attempt.target) != (&visit.0, visit.1));
            }
        }
    }
    Ok(())
}

/// One change for each goal, given as its attempts. A goal with a choice shares another's if it can.
fn fewest_changes(
    index: &MutantIndex,
    watcher: &Watcher,
    test: &TestName,
    mut goals: Vec<Vec<&Attempt>>,
) -> Vec<Change> {
    let scalars = watcher.points_of(test).flat_map(|(_, point)| point.scalars());
    let held: FxHashSet<_> =
        scalars.filter_map(|(_, value, is_steady)| is_steady.then_some(value)).collect();
    let mut changes = Vec::new();
    goals.sort_by_key(Vec::len);
    for attempts in goals {
        let ranked = attempts.into_iter().filter_map(|attempt| {
            let value = recorded(index, &attempt.change).ok()?;
            let is_held = value.is_some_and(|value| held.contains(&value));
            Some((
                (attempt.is_weak, !is_held, !changes.contains(&attempt.change), attempt.depth),
                attempt,
            ))
        });
        let best = ranked.min_by_key(|(rank, _)| *rank).map(|(_, attempt)| attempt.change.clone());
        changes.extend(best.filter(|change| !changes.contains(change)));
    }
    changes
}

/// The recorded value that a change replaces, if that is one scalar.
fn recorded(index: &MutantIndex, change: &Change) -> Result<Option<Scalar>, Obstacle> {
    let Some(mutant) = single(change) else { return Ok(None) };
    let row = mask::row(index.recording(index.target_of(mutant)), index.mutant(mutant));
    match Scalar::of_json(row.before.get()) {
        Some(Scalar::String(text)) if text.contains(MASK) => Err(Obstacle::Secret),
        value => Ok(value),
    }
}

/// Turns what the watchers saw in one visit into the options of one goal.
struct Judge<'a> {
    index: &'a MutantIndex,
    watcher: &'a Watcher<'a>,
    goal: &'a Goal,
    visit: &'a Visit,
}

impl Judge<'_> {
    fn options(&self) -> Result<Vec<(Assertion, Attempt)>, Obstacle> {
        let test = &self.visit.0;
        let (mut ranked, mut obstacle) = (Vec::new(), None);
        let attempts = attempts_of(self.goal, self.visit);
        for &attempt in &attempts {
            let Some(seen) = self.watcher.seen.get(&(test.clone(), attempt.change.clone())) else {
                continue;
            };
            let value = recorded(self.index, &attempt.change)?;
            for altered in seen.as_ref().ok_or_else(|| Obstacle::AlreadyCaught(test.clone()))? {
                let point = &self.watcher.unmutated[&altered.at];
                let assertion = point.assertion(altered.node);
                // A client's flags about a secret are left alone too.
                let is_by_secret =
                    assertion.steps.iter().filter_map(Step::name).any(mask::is_secret);
                let objection = is_by_secret
                    .then_some(Obstacle::Secret)
                    .or_else(|| objection(&assertion, point, test));
                match (objection, self.origin(&assertion)) {
                    (Some(objection), _) => obstacle = Some(objection),
                    (None, None) => {}
                    (None, Some(origin)) => {
                        let rank = (
                            attempt.is_weak,
                            self.rank(&assertion, altered, value.as_ref(), origin),
                        );
                        ranked.push((rank, assertion, attempt));
                    }
                }
            }
        }
        ranked.sort_by_key(|(rank, assertion, _)| {
            (*rank, assertion.steps.len(), assertion.at, assertion.node)
        });
        let Some(best) = ranked.first().map(|(rank, ..)| *rank) else {
            let value = recorded(self.index, &attempts[0].change)?;
            return Err(obstacle.unwrap_or_else(|| self.why_not_held(value.as_ref())));
        };
        // When every value changes, any assertion that the test gets for another goal will do.
        ranked.retain(|(rank, _, attempt)| *rank == best || single(&attempt.change).is_none());
        Ok(ranked.into_iter().map(|(_, assertion, attempt)| (assertion, attempt.clone())).collect())
    }

    /// The least is best. An attribute that the client's line sets comes before another with that value.
    fn rank(
        &self,
        assertion: &Assertion,
        altered: &Altered,
        recorded: Option<&Scalar>,
        origin: Origin,
    ) -> [bool; 5] {
        let assigned = self.goal.code.split(['=', ':']).next().unwrap_or_default();
        let mut words = assigned.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let is_apt = match recorded {
            _ if !self.goal.code.is_empty() => {
                words.any(|word| assertion.steps[1..].iter().any(|step| step.name() == Some(word)))
            }
            None if self.goal.kind == Kind::EmptyAccepted => {
                assertion.steps.last() == Some(&Step::Length)
            }
            _ => DESCRIPTIVE_KEYS.contains(&assertion.last_name()),
        };
        let is_recorded = matches!((recorded, &assertion.expected), (Some(one), Expected::Value(other)) if one.is_same(other));
        [
            altered.after.is_none(),
            !is_apt,
            origin == Origin::Given,
            !is_recorded,
            origin != Origin::Own,
        ]
    }

    /// None if the expression is in a mere copy of the response, and so checks nothing of the client.
    fn origin(&self, assertion: &Assertion) -> Option<Origin> {
        let Assertion { at, steps, node, .. } = assertion;
        let origin = self.watcher.files.get(at.file)?.origin(at.point, assertion.variable())?;
        let (point, recording) = (&self.watcher.unmutated[at], self.index.recording(self.visit.1));
        let is_in_copy = |node: usize| {
            let keys = point.keys_beside(node);
            let has_these_keys = |place: u32| {
                recording.children(place).count() == keys.len()
                    && recording.children(place).all(|child| keys.contains(&*recording.key(child)))
            };
            !keys.is_empty() && (0..recording.places().len() as u32).any(has_these_keys)
        };
        let is_attribute = |step: &Step| matches!(step, Step::Attribute(_) | Step::Getter(..));
        let is_kept_by_test = origin == Origin::Given
            && match steps.last() {
                Some(Step::Key(_)) => is_in_copy(*node),
                _ => steps.len() > 1 && !steps.iter().any(is_attribute),
            };
        // An object may keep the whole response beside the attributes that its lines set.
        let of_use =
            steps.iter().position(|step| matches!(step, Step::Key(key) if *key == self.goal.key));
        let is_kept_by_client = of_use.is_some_and(|step| {
            steps[..step].iter().any(is_attribute) && is_in_copy(point.path(*node)[step])
        });
        (!is_kept_by_test && !is_kept_by_client && origin < Origin::Parsed).then_some(origin)
    }

    fn why_not_held(&self, recorded: Option<&Scalar>) -> Obstacle {
        let test = &self.visit.0;
        let mut scalars = self.watcher.points_of(test).flat_map(|(_, point)| point.scalars());
        let is_in_it = |value: &Scalar| match (recorded, value) {
            (Some(Scalar::String(part)), Scalar::String(whole)) => {
                !part.is_empty() && whole.contains(part)
            }
            _ => recorded == Some(value),
        };
        let differs_by_case = |(at, point): (PointNo, &Unmutated)| {
            let is_result =
                |name| self.watcher.files[at.file].origin(at.point, name) != Some(Origin::Given);
            point.tests.len() > 1 && point.unsteady_variables().any(is_result)
        };
        if scalars.any(|(_, value, is_steady)| !is_steady && is_in_it(value))
            || self.watcher.points_of(test).any(differs_by_case)
        {
            return Obstacle::Unsteady(test.clone());
        }
        let name = self.goal.function.rsplit('.').next().filter(|name| !name.is_empty());
        let mut functions = self
            .watcher
            .points_of(test)
            .map(|(at, _)| self.watcher.files[at.file].function(at.point));
        Obstacle::NotHeld(
            test.clone(),
            name.and_then(|name| functions.find_map(|text| call_of(name, text))),
        )
    }
}

/// A call of the function `name` in a test's `text`, such as `client.repo(...)`.
fn call_of(name: &str, text: &str) -> Option<String> {
    let pattern = regex::Regex::new(&format!(r"[\w.]*\b{}\(", regex::escape(name))).ok()?;
    Some(format!("{}...)", pattern.find(text)?.as_str()))
}
