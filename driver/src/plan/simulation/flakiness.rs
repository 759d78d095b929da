//! Suites that fail by chance, or that break while the run goes on.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use crate::plan::planner::REPEATS;

fn is_repeated(kill: &Kill) -> bool {
    kill.trust.repeats == REPEATS && kill.trust.rung >= Rung::Fresh
}

#[test]
fn a_suite_that_fails_one_time_in_ten_is_noticed_and_then_gets_no_false_kill() {
    let index = api(2, 3, Strategy::Fields);
    let truth = caught(&Simulated::killing(&index, checks_the_second_login).solo().0);
    let mut noticed = 0;
    for seed in 0..12 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let suite = Simulated::new(&index, move |call| {
            fails_if(
                call.has(checks_the_second_login) || (call.test == 0 && random.random_ratio(1, 10)),
            )
        });
        let (verdicts, _) = suite.decide(seed % 2 == 0);
        assert!(verdicts.finished && with(&verdicts, Status::Pending).is_empty(), "seed {seed}");
        if has_remark(&verdicts, "flaky") {
            noticed += 1;
            assert_eq!(caught(&verdicts), truth, "seed {seed}");
            assert!(verdicts.kills().values().all(is_repeated), "seed {seed}");
        }
    }
    // A run this short can miss it, since the repeats of the baseline are not simulated.
    assert!(noticed >= 11, "{noticed}");
}

/// A suite that checks nothing. It fails once with a status that a per-test check has changed, and
/// then once unmutated.
fn failing_twice(index: &MutantIndex) -> Simulated<'_> {
    let (mut failures, mut first_was_unmutated) = (0, false);
    Simulated::new(index, move |call| {
        let is_unmutated = *call.change == Change::Nothing;
        let fails_now = match failures {
            0 => call.has(|seen| seen.code == "R5XX"),
            1 => call.test == 1 && is_unmutated && first_was_unmutated,
            _ => false,
        };
        first_was_unmutated = call.test == 0 && is_unmutated;
        failures += usize::from(fails_now);
        fails_if(fails_now)
    })
}

#[test]
fn flakiness_that_shows_late_has_the_first_kills_checked_again() {
    let index = api(2, 8, Strategy::Exhaustive);
    for pooled in [true, false] {
        let (verdicts, _) = failing_twice(&index).decide(pooled);
        assert!(has_remark(&verdicts, "flaky"), "{pooled}");
        assert_eq!(with(&verdicts, Status::Survived).len(), index.mutants().len());
    }
}

#[test]
fn a_run_that_stops_after_flakiness_shows_counts_no_old_kill_and_resumes_with_repeats() {
    let index = api(2, 8, Strategy::Exhaustive);
    let mut verdicts = Verdicts::new(&index);
    verdicts.apply(&killed(index.mutants().next().unwrap(), &["file0::test"], Rung::Exact));
    let mut suite = Simulated::killing(&index, |_| false);
    (suite.goals.baseline_failed_once, suite.budget) = (true, (1, 1));
    suite.resume(&mut verdicts, false);
    assert!(has_remark(&verdicts, "flaky") && !verdicts.finished);
    assert_eq!((verdicts.kills().len(), verdicts.doubted().len()), (0, 1));

    let kills = |seen: &Seen| seen.path == "/items/7/plan/name";
    Simulated::killing(&index, kills).resume(&mut verdicts, false);
    assert!(verdicts.doubted().is_empty() && !verdicts.kills().is_empty());
    assert!(verdicts.kills().values().all(is_repeated));
}

#[test]
fn in_a_flaky_suite_a_kill_must_happen_five_times_in_a_row() {
    let index = alike(1, json!({ "four": 1, "five": 1 }), Strategy::Exhaustive);
    let mut failures_left = [("/four", REPEATS - 1), ("/five", REPEATS)];
    let mut suite = Simulated::new(&index, move |call| {
        let is_due = |(path, left): &&mut (&str, u32)| {
            *left > 0 && matches!(call.mutants, [only] if only.is(path, "NPS"))
        };
        fails_if(failures_left.iter_mut().find(is_due).map(|(_, left)| *left -= 1).is_some())
    });
    suite.goals.baseline_failed_once = true;
    assert_eq!(
        with(&suite.solo().0, Status::Killed),
        those(&index, |seen| seen.is("/five", "NPS"))
    );
}

#[test]
fn tests_that_break_at_any_point_give_no_false_kill_and_no_error() {
    let index = api(2, 2, Strategy::Fields);
    for (pooled, breaks_after) in [true, false].into_iter().cycle().zip((0..120).step_by(3)) {
        let mut calls = 0;
        let suite = Simulated::new(&index, move |call| {
            calls += 1;
            fails_if(calls > breaks_after || call.has(checks_the_second_login))
        });
        let (verdicts, log) = suite.decide(pooled);
        assert!(matches!(log.stop, Some(Stop::TestsBroke(_))), "after {breaks_after}");
        assert!(with(&verdicts, Status::Killed).iter().all(checks_the_second_login));
        assert!(with(&verdicts, Status::Error).is_empty() && !has_remark(&verdicts, "flaky"));
    }
}

#[test]
fn no_kill_reaches_the_journal_before_the_unmutated_tests_pass_after_it() {
    let index = api(2, 2, Strategy::Fields);
    let mut suite = Simulated::killing(&index, |_| true);
    let all = suite.solo().0.kills().len();
    // Workers that stay cancelled cannot check the last kills. A time budget leaves room for that.
    suite.budget = (usize::MAX, 40);
    let interrupted = suite.solo().0.kills().len();
    suite.budget = (40, usize::MAX);
    let budgeted = suite.solo().0.kills().len();
    assert!(
        0 < interrupted && interrupted < budgeted && budgeted < all,
        "{interrupted} {budgeted}"
    );
}

#[test]
fn tests_that_break_before_they_open_anything_leave_the_survivors_alone() {
    let index = api(2, 2, Strategy::Exhaustive);
    let mut is_broken = false;
    let suite = Simulated::new(&index, move |call| {
        is_broken |= call.rung == Rung::Exact && call.mutants.len() > 1;
        if is_broken && *call.change != Change::Nothing {
            *call.error = Some("the tests failed before they opened the changed file".to_owned());
        }
        fails_if(is_broken)
    });
    let (verdicts, log) = suite.pooled();
    assert!(matches!(log.stop, Some(Stop::TestsBroke(_))));
    assert_eq!(with(&verdicts, Status::Survived).len(), index.mutants().len());
}
