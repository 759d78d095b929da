//! Takes apart mutants that fail the tests together, though each passes alone.

use super::drawing::Pool;
use crate::model::Rung;
use crate::plan::planner::{Planner, Stop};
use crate::plan::probe::{Change, Probe, Tests};

/// A binary search for the shortest start of a pool that fails some tests. The last member of that
/// start is one of those that conflict.
struct Search<'a> {
    pool: &'a mut Pool,
    tests: &'a Tests,
    /// The longest start that is known to pass, and the shortest that is known to fail, by length.
    passes: usize,
    fails: Option<usize>,
}

impl Search<'_> {
    fn next_length(&self) -> usize {
        self.fails.map_or(self.pool.len(), |fails| self.passes.midpoint(fails))
    }
}

/// Removes members from each pool until it passes its tests in a cheap probe, and returns them. A
/// pool keeps at least one member. Nothing here is a verdict.
pub(super) fn set_aside<'a>(
    planner: &mut Planner,
    pools: impl Iterator<Item = (&'a mut Pool, &'a Tests)>,
) -> Result<Pool, Stop> {
    let begin = |(pool, tests)| Search { pool, tests, passes: 1, fails: None };
    let (mut searches, mut aside) = (Vec::from_iter(pools.map(begin)), Pool::new());
    loop {
        searches.retain(|search| search.passes < search.pool.len());
        if searches.is_empty() {
            aside.sort_unstable();
            return Ok(aside);
        }
        let probe = |search: &Search| Probe {
            change: Change::Mutants(search.pool[..search.next_length()].to_vec()),
            tests: search.tests.clone(),
            rung: Rung::Warm,
        };
        let outcomes = planner.run_whole(&Vec::from_iter(searches.iter().map(probe)))?;
        for (search, outcome) in searches.iter_mut().zip(outcomes) {
            if outcome.has_failed() {
                search.fails = Some(search.next_length());
            } else {
                search.passes = search.next_length();
            }
            if search.fails == Some(search.passes + 1) {
                aside.push(search.pool.remove(search.passes));
                search.fails = None;
            }
        }
    }
}
