//! Chooses the fewest assertions that meet all the goals.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::goal::{Attempt, Goal};
use super::prove::Claim;
use crate::language::Assertion;

/// One claim for each goal that has an option, in the order of the goals.
pub(super) fn fewest(goals: &[Goal]) -> Vec<Claim> {
    let goals_met = goals.iter().flat_map(|goal| &goal.options).counts_by(|(option, _)| option);
    // The goals with the least choice go first, so that the others can share their assertions.
    let order = (0..goals.len()).sorted_by_key(|position| goals[*position].options.len());
    let (mut taken, mut claims) = (FxHashSet::default(), Vec::new());
    for goal in order {
        let rank = |(assertion, _): &&(Assertion, Attempt)| {
            (!taken.contains(assertion), Reverse(goals_met[assertion]))
        };
        if let Some((assertion, Attempt { test, change, .. })) =
            goals[goal].options.iter().min_by_key(rank)
        {
            taken.insert(assertion);
            claims.push(Claim {
                goal,
                assertion: assertion.clone(),
                test: test.clone(),
                change: change.clone(),
            });
        }
    }
    claims.sort_by_key(|claim| claim.goal);
    claims
}
