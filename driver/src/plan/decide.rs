//! A whole run, from top to bottom.

use std::collections::BTreeSet;

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::phases::{
    audit, checks, confirm, controls, doubts, examples, matrix, reach, search, select, solo, uses,
};
use super::planner::{Planner, Stop};
use crate::model::{Reason, RunEvent, Rung, TargetNo};

/// What a run is asked for, beyond the verdicts.
#[derive(Clone, Copy, Default)]
pub(crate) struct Goals {
    pub kill_matrix: bool,
    /// Whether other shards judge the other recordings.
    pub is_shard: bool,
    /// Whether the unmutated tests were seen to fail after they had passed.
    pub baseline_failed_once: bool,
}

/// Gives every pending mutant a verdict. If it stops early, only verdicts with full evidence remain.
pub(crate) fn decide(planner: &mut Planner, goals: Goals) -> Result<(), Stop> {
    let mut result = run_phases(planner, goals);
    if matches!(result, Err(Stop::Interrupted)) {
        result = wrap_up(planner, goals).and(result);
    }
    planner.withdraw_provisional_kills();
    remark_on_timeouts(planner);
    remark_on_lost_selections(planner);
    for (target, time) in std::mem::take(&mut planner.prober.spent) {
        planner.record(RunEvent::Spent { target, time });
    }
    if result.is_ok() {
        planner.record(RunEvent::Finished);
    }
    result
}

fn run_phases(planner: &mut Planner, goals: Goals) -> Result<(), Stop> {
    let index = planner.index;
    let is_pooled = planner.rung != Rung::Exact;
    // A run of listed mutants wants their verdicts, and no findings about whole recordings.
    let wants_findings = index.scope.only.is_none();

    doubts::take_over_flakiness(planner, goals.baseline_failed_once)?;
    controls::check(planner)?;
    let readers = select::propose(planner, is_pooled || wants_findings || goals.kill_matrix)?;
    // The checks ask about each exchange, so those of a large recording that aren't played go first.
    let reached = index.recordings().filter(|_| wants_findings);
    let (large, small): (Vec<_>, Vec<_>) =
        reached.partition(|target| reach::is_large(index, *target));
    reach::find_unplayed(planner, &large)?;
    let unanswered = checks::run(planner, &readers, wants_findings)?;
    reach::find_unplayed(planner, &small)?;

    let mut random = Xoshiro256PlusPlus::seed_from_u64(index.scope.seed);
    let mut audited = BTreeSet::new();
    // Without a tracer the uses are fields, and only the search can tell which fields those are.
    let needs_every_verdict = !index.scope.quick || planner.verdicts().lookups().next().is_none();
    let is_all_decided = |planner: &Planner| {
        let is_pending = |mutant| planner.verdicts().is_pending(mutant);
        doubts::due(planner).is_empty() && !(needs_every_verdict && index.mutants().any(is_pending))
    };
    // Any phase can find a reason to doubt earlier kills. One that is then overturned leaves the
    // mutants that it covered pending or unconfirmed again.
    loop {
        doubts::doubted_kills(planner)?;
        if needs_every_verdict {
            solo::decide_sources(planner)?;
            if is_pooled {
                // The headline comes before the score, for a run that is cut short.
                uses::decide(planner)?;
                search::decide(planner)?;
                confirm::survivors(planner, &mut random)?;
            } else {
                solo::decide_all(planner)?;
            }
            examples::verify(planner, goals.is_shard)?;
        }
        uses::decide(planner)?;
        let has_overturned = audit::kills(planner, &mut audited, &mut random)?;
        if has_overturned || !is_all_decided(planner) {
            continue;
        }
        if wants_findings && needs_every_verdict {
            reach::find_unused(planner)?;
        }
        planner.let_kills_stand()?;
        if goals.kill_matrix {
            matrix::fill(planner, &Vec::from_iter(readers.keys().copied()))?;
        }
        if is_all_decided(planner) {
            unanswered.record(planner);
            return planner.end_round();
        }
    }
}

/// Lets the last kills of a stopped run stand, and uses what is left of a budget to verify findings.
fn wrap_up(planner: &mut Planner, goals: Goals) -> Result<(), Stop> {
    planner.begin_wrapping_up();
    planner.let_kills_stand()?;
    if !planner.prober.monitor.was_interrupted() {
        examples::verify(planner, goals.is_shard)?;
    }
    planner.let_kills_stand()
}

/// A client that backs off and retries cannot be told from one that hangs, except by waiting.
fn remark_on_timeouts(planner: &mut Planner) {
    let index = planner.index;
    let recordings: BTreeSet<TargetNo> = index.recordings().collect();
    let timeouts = planner.verdicts().kills().iter().filter(|(mutant, kill)| {
        kill.reason == Reason::Timeout && recordings.contains(&index.target_of(**mutant))
    });
    let Some(example) = timeouts.map(|(mutant, _)| index.id(*mutant)).next() else { return };
    planner.record(RunEvent::Remark(format!(
        "Some mutants, such as {example}, were caught only by a timeout. If the client backs off and \
         retries, the tests may pass in the end. To find out, run again with a limit that outlasts \
         the back-off, such as --timeout 2m."
    )));
}

fn remark_on_lost_selections(planner: &mut Planner) {
    let (suite, lost) = (planner.suite, &planner.prober.without_selection);
    let Some(&(target, why)) = lost.first().filter(|_| suite.can_share) else { return };
    let others = match lost.len() - 1 {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    planner.record(RunEvent::Remark(format!(
        "Each probe of {}{others} ran the whole command, because of the tests that read it: {why}. \
         That took {:.2?} each time, where those tests take {:.2?}.",
        planner.index.target(target).path().display(),
        suite.exact_duration,
        suite.duration(suite.reads.openers(target)),
    )));
}
