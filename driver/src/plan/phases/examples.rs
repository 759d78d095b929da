//! Runs the survivors that the leading `shape-only` findings will show, each on its own.

use crate::model::{FieldStates, LEADING_FINDINGS, Score, UseState, unchecked};
use crate::plan::planner::{Planner, Stop};

/// How many examples are verified: ten times what a summary prints.
const VERIFIED: usize = 10 * LEADING_FINDINGS;
/// How many more a shard verifies, in case another shard shows that the code needs their fields.
const VERIFIED_FOR_OTHER_SHARDS: usize = 2 * LEADING_FINDINGS;

/// An example that is killed after all makes room for the next.
pub(in crate::plan) fn verify(planner: &mut Planner, is_shard: bool) -> Result<(), Stop> {
    planner.observer.phase("findings");
    let is_in_another_shard = unchecked::is_also_elsewhere(planner.index);
    loop {
        let verdicts = planner.verdicts();
        let fields = FieldStates::of(verdicts, &Score::of(verdicts));
        let mut due = unchecked::examples(verdicts, fields.in_state(UseState::Unchecked));
        due.truncate(VERIFIED);
        if is_shard {
            let ignored =
                fields.in_state(UseState::Ignored).filter(|field| is_in_another_shard(*field));
            let examples = unchecked::examples(verdicts, ignored);
            due.extend(examples.into_iter().take(VERIFIED_FOR_OTHER_SHARDS));
        }
        due.retain(|mutant| verdicts.is_pooled(*mutant));
        if due.is_empty() {
            return Ok(());
        }
        planner.settle_singly(&due, planner.rung)?;
    }
}
