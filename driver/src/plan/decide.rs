//! A whole run, from top to bottom.

use std::collections::BTreeSet;

use futures_util::future::{join, join_all, join3};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::inquiries::audit::{self, Sample};
use super::inquiries::bugs::BugSearch;
use super::inquiries::checks::Checker;
use super::inquiries::{
    confirm, doubts, examples, faults, handings, matrix, reach, readers, solo, unseen, uses,
};
use super::planner::{Planner, Stop};
use crate::model::{Chore, Kill, MutantNo, Questions, Reason, RunEvent, Rung, Status, TargetNo};

/// What a run is asked for, beyond the verdicts.
#[derive(Clone, Copy, Default)]
pub(crate) struct Goals {
    pub kill_matrix: bool,
    /// Whether other shards judge the other recordings.
    pub is_shard: bool,
    /// Whether the unmutated tests were seen to fail after they had passed.
    pub baseline_failed_once: bool,
    pub has_time_budget: bool,
}

/// Gives every pending mutant a verdict. If it stops early, only verdicts with full evidence remain.
pub(crate) fn decide(
    planner: &Planner,
    goals: Goals,
    bugs: Option<&BugSearch>,
) -> Result<(), Stop> {
    // A quick run that may be cut short owes the share first. It is complete without the search for bugs.
    let put_off = bugs.filter(|_| {
        goals.has_time_budget && planner.index.scope.quick && planner.index.scope.only.is_none()
    });
    let bugs = bugs.filter(|_| put_off.is_none());
    let mut result = doubts::take_over_flakiness(planner, goals.baseline_failed_once)
        .and_then(|()| planner.run(inquire(planner, goals, bugs)));
    if matches!(result, Err(Stop::Interrupted)) {
        result = planner.run(wrap_up(planner, goals)).and(result);
    } else if let (Ok(()), Some(bugs)) = (&result, put_off) {
        result = match planner.run(bugs.run(planner)) {
            Err(Stop::Interrupted) => Ok(()),
            other => other,
        };
    }
    planner.withdraw_provisional_kills();
    remark_on_timeouts(planner);
    remark_on_lost_selections(planner);
    for (target, time) in planner.waves.spent.take() {
        planner.record(RunEvent::Spent { target, time });
    }
    if result.is_ok() && !planner.verdicts().finished {
        planner.record(RunEvent::Finished);
    }
    result
}

async fn inquire(planner: &Planner<'_, '_>, goals: Goals, bugs: Option<&BugSearch<'_>>) {
    let index = planner.index;
    let is_pooled = planner.rung != Rung::Exact;
    // A run of listed mutants wants their verdicts, and no findings about whole recordings.
    let wants_findings = index.scope.only.is_none();
    let questions = Questions::of(&planner.verdicts());
    // Without a tracer the uses are fields, and only their verdicts can tell which fields those are.
    let (is_whole, needs_verdicts) =
        (!index.scope.quick, !index.scope.quick || questions.is_none());
    let recordings: Vec<_> = index.recordings().collect();
    let ask_uses = async || {
        if let Some(questions) = &questions {
            uses::ask(planner, questions, &recordings).await;
        }
    };
    let ask_tracer = async || {
        if let Some(questions) = &questions {
            handings::ask(planner, questions, &recordings).await;
        }
    };
    let serve_misses_alone = async || {
        if let Some(questions) = &questions {
            uses::serve_misses_alone(planner, questions).await;
        }
    };
    let find_bugs = async || {
        if let Some(bugs) = bugs.filter(|_| wants_findings) {
            bugs.run(planner).await;
        }
    };

    // A target's control is otherwise tried when a probe of its own first needs the exact command.
    let will_need_exact = |target: &TargetNo| {
        let is_recording = index.target(*target).as_recording().is_some();
        !(is_pooled && planner.suite.can_share && is_recording)
            && planner.verdicts().has_any(*target, Status::Pending)
    };
    planner.check_controls(index.targets().filter(will_need_exact).collect()).await;
    let readers = readers::find(planner, is_pooled || wants_findings || goals.kill_matrix).await;

    planner.begin("findings");
    let checker = Checker::new(planner, &readers);
    if let Some(questions) = questions.as_ref().filter(|_| is_pooled) {
        uses::ask_named_fields(planner, questions).await;
    }
    let checked = if wants_findings { &recordings[..] } else { &[] };
    let unplayed = check(planner, &checker, checked).await;
    // The reference schedule answers the questions with the verdicts that it gives anyway.
    let decide_uses = async {
        if is_pooled || !needs_verdicts {
            planner.begin("uses");
            ask_uses().await;
            join3(ask_tracer(), serve_misses_alone(), find_bugs()).await;
        }
    };
    let find_unneeded = async {
        if questions.is_some() {
            unseen::find_unneeded(planner).await;
        }
    };
    let record_unplayed = reach::record_unplayed(planner, unplayed.into_iter().collect());
    join3(record_unplayed, decide_uses, find_unneeded).await;

    let mut random = Xoshiro256PlusPlus::seed_from_u64(index.scope.seed);
    let mut audited = BTreeSet::new();
    // Any inquiry can find a reason to doubt earlier answers, which opens their questions again.
    loop {
        let revision = planner.verdicts().revision;
        doubts::repeat_kills(planner).await;
        if needs_verdicts {
            solo::decide_sources(planner).await;
            match is_pooled {
                true => faults::decide(planner).await,
                false => solo::decide_all(planner).await,
            }
            if is_pooled && is_whole {
                confirm::survivors(planner, &mut random).await;
            }
            examples::verify(planner, goals.is_shard).await;
        }
        ask_uses().await;
        ask_tracer().await;
        join(serve_misses_alone(), find_bugs()).await;

        planner.begin("the exact command");
        let misses =
            if is_whole { Vec::new() } else { uses::missed_by_all(planner, questions.as_ref()) };
        // A pass of the exact command lets the last kills stand, whether or not it has misses to serve.
        let pass = async {
            if misses.is_empty() {
                return planner.let_kills_stand().await;
            }
            let targets: Vec<_> = misses.iter().map(|pool| index.target_of(pool[0])).collect();
            confirm::serve_exactly(planner, misses).await;
            planner.record_done(Chore::ServingMisses, targets.into_iter());
        };
        let sample = if is_whole { Sample::WHOLE } else { Sample::QUICK };
        let kills =
            audit::kills(planner, sample, &mut audited, Xoshiro256PlusPlus::from_rng(&mut random));
        join(pass, kills).await;
        ask_uses().await;
        ask_tracer().await;
        if wants_findings && needs_verdicts {
            reach::find_unused(planner).await;
        }
        planner.let_kills_stand().await;
        let is_settled =
            || planner.verdicts().revision == revision && doubts::due(planner).is_empty();
        if goals.kill_matrix && is_settled() {
            matrix::fill(planner, &Vec::from_iter(readers.keys().copied())).await;
        }
        if is_settled() {
            return checker.record_unanswered();
        }
    }
}

/// Runs the per-test checks of `recordings`, and gives the exchanges of each that seem to be unplayed.
async fn check(
    planner: &Planner<'_, '_>,
    checker: &Checker<'_, '_, '_>,
    recordings: &[TargetNo],
) -> Vec<(TargetNo, Vec<u32>)> {
    let unplayed = async |target: &TargetNo| (*target, reach::unplayed(planner, *target).await);
    let (large, small): (Vec<_>, Vec<_>) =
        recordings.iter().partition(|target| reach::is_large(planner.index, **target));
    // The checks ask about each exchange, so those of a large recording that aren't played go first.
    let check_large = async {
        let all = join_all(large.iter().map(unplayed)).await;
        reach::record_unplayed(planner, all.into_iter().collect()).await;
        join_all(large.iter().map(|target| checker.run(*target))).await;
    };
    let check_small = async |target: &TargetNo| {
        checker.run(*target).await;
        unplayed(target).await
    };
    let (unplayed, ()) = join(join_all(small.iter().map(check_small)), check_large).await;
    checker.run_spared().await;
    unplayed
}

/// Lets the last kills of a stopped run stand, and uses what is left of a budget to verify findings.
async fn wrap_up(planner: &Planner<'_, '_>, goals: Goals) {
    let monitor = planner.waves.monitor;
    planner.waves.is_wrapping_up.set(true);
    if planner.has_provisional_kills() {
        monitor.allow_last_check();
    }
    planner.let_kills_stand().await;
    if !monitor.was_interrupted() {
        examples::verify(planner, goals.is_shard).await;
    }
    planner.let_kills_stand().await;
}

/// A client that backs off and retries cannot be told from one that hangs, except by waiting.
fn remark_on_timeouts(planner: &Planner) {
    let index = planner.index;
    let is_timeout = |(mutant, kill): &(&MutantNo, &Kill)| {
        kill.reason == Reason::Timeout && index.locate(**mutant).0.as_recording().is_some()
    };
    let first = planner.verdicts().kills().iter().find(is_timeout).map(|(mutant, _)| *mutant);
    let Some(example) = first.map(|mutant| index.id(mutant)) else { return };
    planner.record(RunEvent::Remark(format!(
        "Some mutants, such as {example}, were caught only by a timeout. If the client backs off and \
         retries, the tests may pass in the end. To find out, run again with a limit that outlasts \
         the back-off, such as --timeout 2m."
    )));
}

fn remark_on_lost_selections(planner: &Planner) {
    let (suite, lost) = (planner.suite, planner.without_selection.take());
    let Some((&target, why)) = lost.first_key_value().filter(|_| suite.can_share) else { return };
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
