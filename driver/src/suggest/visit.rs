//! Chooses the tests in which to look for assertions, and takes as few as will do.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::goal::{Attempt, Goal};
use crate::model::{TargetNo, TestName};

/// A test, with one of the recordings that it reads.
pub(super) type Visit = (TestName, TargetNo);

pub(super) fn attempts_of<'a>(goal: &'a Goal, (test, target): &Visit) -> Vec<&'a Attempt> {
    goal.attempts
        .iter()
        .filter(|attempt| attempt.target == *target && attempt.test == *test)
        .collect()
}

/// Gives each open goal one of the visits that suit it best, and takes the visits that suit most goals.
pub(super) fn fewest_visits(goals: &[Goal]) -> BTreeMap<Visit, Vec<usize>> {
    let mut suited = BTreeMap::<Visit, BTreeSet<usize>>::new();
    for (position, goal) in goals.iter().enumerate().filter(|(_, goal)| goal.options.is_empty()) {
        let rank = |attempt: &Attempt| (attempt.is_weak, attempt.is_preparation, attempt.depth);
        let best = goal.attempts.iter().map(rank).min();
        for attempt in goal.attempts.iter().filter(|attempt| Some(rank(attempt)) == best) {
            suited.entry((attempt.test.clone(), attempt.target)).or_default().insert(position);
        }
    }
    let mut taken = BTreeMap::new();
    while let Some((visit, members)) =
        suited.iter().min_by_key(|(_, members)| Reverse(members.len()))
    {
        let (visit, members) = (visit.clone(), members.clone());
        suited.retain(|_, others| {
            others.retain(|goal| !members.contains(goal));
            !others.is_empty()
        });
        taken.insert(visit, members.into_iter().collect());
    }
    taken
}
