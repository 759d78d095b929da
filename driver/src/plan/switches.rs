//! Finds as many source mutants as will work together, each behind a switch, in one build.

use std::collections::{BTreeSet, VecDeque};

use anyhow::Result;

use crate::model::MutantNo;

/// The search may take this many builds, and one more for every [`MUTANTS_PER_BUILD`] mutants. A
/// mutant that it leaves out gets a build of its own.
const FREE_BUILDS: usize = 6;
const MUTANTS_PER_BUILD: usize = 8;

/// What came of building with switches for some mutants. `B` is a build.
pub(crate) enum Attempt<B> {
    Works(B),
    /// `blamed` are the mutants that the compiler's errors point at, if any.
    Fails {
        blamed: BTreeSet<MutantNo>,
        why: String,
    },
    Cancelled,
}

/// The best build that the search found, and the first failure for which no mutant was blamed.
pub(crate) struct Found<B> {
    pub build: Option<B>,
    pub obstacle: Option<String>,
}

/// `attempt` builds with the given mutants, which are in order, as are the `candidates`.
pub(crate) fn find_build<B>(
    candidates: Vec<MutantNo>,
    mut attempt: impl FnMut(&[MutantNo]) -> Result<Attempt<B>>,
) -> Result<Found<B>> {
    let mut builds_left = FREE_BUILDS + candidates.len() / MUTANTS_PER_BUILD;
    let (mut working, mut found) = (Vec::new(), Found { build: None, obstacle: None });
    let mut untried = VecDeque::from([candidates]);
    while let Some(mut members) = untried.pop_front().filter(|_| builds_left > 0) {
        if members.is_empty() {
            continue;
        }
        builds_left -= 1;
        let mut tried = [working.as_slice(), &members].concat();
        tried.sort_unstable();
        match attempt(&tried)? {
            Attempt::Works(build) => (working, found.build) = (tried, Some(build)),
            Attempt::Fails { blamed, .. } if members.iter().any(|m| blamed.contains(m)) => {
                members.retain(|member| !blamed.contains(member));
                untried.push_back(members);
            }
            Attempt::Fails { why, .. } => {
                found.obstacle.get_or_insert(why);
                // Trying a lone mutant would cost as much as the build that it might save.
                if members.len() > 2 {
                    untried.extend(members.chunks(members.len().div_ceil(2)).map(<[_]>::to_vec));
                }
            }
            Attempt::Cancelled => return Ok(Found { build: None, obstacle: None }),
        }
    }
    Ok(found)
}
