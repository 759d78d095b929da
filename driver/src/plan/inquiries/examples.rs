//! Runs the survivors that the leading `shape-only` findings will show, each on its own.

use super::solo::settle_singly;
use crate::model::{FieldStates, LEADING_FINDINGS, MutantNo, Score, UseState, Verdicts, unchecked};
use crate::plan::planner::Planner;

/// How many examples are verified: ten times what a summary prints.
const VERIFIED: usize = 10 * LEADING_FINDINGS;
/// How many more a shard verifies, in case another shard shows that the code needs their fields.
const VERIFIED_FOR_OTHER_SHARDS: usize = 2 * LEADING_FINDINGS;

/// An example that is killed after all makes room for the next.
pub(in crate::plan) async fn verify(planner: &Planner<'_, '_>, is_shard: bool) {
    planner.begin("examples");
    loop {
        let due = pooled_examples(&planner.verdicts(), is_shard);
        if due.is_empty() {
            return;
        }
        settle_singly(planner, &due, planner.rung).await;
    }
}

fn pooled_examples(verdicts: &Verdicts, is_shard: bool) -> Vec<MutantNo> {
    let fields = FieldStates::of(verdicts, &Score::of(verdicts));
    let mut due = unchecked::examples(verdicts, fields.in_state(UseState::Unchecked));
    due.truncate(VERIFIED);
    if is_shard {
        let is_in_another_shard = unchecked::is_also_elsewhere(verdicts.index);
        let ignored =
            fields.in_state(UseState::Ignored).filter(|field| is_in_another_shard(*field));
        let examples = unchecked::examples(verdicts, ignored);
        due.extend(examples.into_iter().take(VERIFIED_FOR_OTHER_SHARDS));
    }
    due.retain(|mutant| verdicts.is_pooled(*mutant));
    due
}
