//! Quick runs of traced suites: the states of the uses, and how many executions of tests they cost.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

const PATHS: [&str; 8] = ["/kind", "/name", "/city", "/mail", "/plan", "/note", "/code", "/team"];

/// Recordings of one endpoint, in which no two values are equal.
fn accounts(files: usize) -> MutantIndex {
    let body = |file| {
        let property =
            |path: &&str| (path[1..].to_owned(), json!(format!("{}of{file}", &path[1..])));
        vec![Value::Object(PATHS.iter().map(property).collect())]
    };
    let mut index = of_cassettes(&Vec::from_iter((0..files).map(body)), Strategy::Fields);
    index.set_scope(Scope { quick: true, ..index.scope.clone() });
    index
}

fn traced(mut suite: Simulated) -> Simulated {
    suite.reads = PATHS.to_vec();
    suite
}

/// The paths whose use is checked. Every use must be decided.
fn checked(verdicts: &Verdicts) -> BTreeSet<&'static str> {
    let uses = Questions::of(verdicts).unwrap().uses(verdicts);
    let states: Vec<_> = uses.iter().map(|used| used.state).collect();
    assert!(verdicts.finished && states.len() == PATHS.len(), "{states:?}");
    assert!(states.iter().all(|state| matches!(state, UseState::Checked | UseState::Unchecked)));
    let with_states = PATHS.into_iter().zip(states);
    with_states.filter(|(_, state)| *state == UseState::Checked).map(|(path, _)| path).collect()
}

/// A failure whose message compares the two values, as an assertion's does.
fn compares(index: &MutantIndex, seen: &Seen) -> TestEnding {
    let mutant = index.mutants().find(|mutant| Seen::of(index, *mutant) == *seen).unwrap();
    let row = index.locate(mutant).0.describe(index.mutant(mutant));
    fails(Reason::Assertion, &format!("{} != {}", row.after, row.before))
}

#[test]
fn the_checked_uses_are_the_asserted_ones_whatever_state_the_tests_keep() {
    let index = accounts(6);
    for seed in 0..200 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut path = || PATHS[random.random_range(0..PATHS.len())];
        let asserts: Vec<_> =
            (0..6).map(|test| Vec::from_iter((0..test % 3).map(|_| path()))).collect();
        let (token, guard) = (path(), path());
        let [names_values, leaves_mess, needs_login, has_guard, is_flaky] =
            [0.5, 0.3, 0.3, 0.3, 0.15].map(|chance| random.random_bool(chance));
        let (runner, at_import) = (random.random_range(0..3), random.random_bool(0.25));

        let mut suite = traced(Simulated::new(&index, |call| {
            // The last test is hurt by what an earlier one leaves when its token is wrong. In the
            // user's command it runs before that one could.
            let is_hurt = call.test == 5 && call.rung < Rung::Exact && call.state.contains("mess");
            if leaves_mess && call.test == 3 && call.has(|seen| seen.changes(token)) {
                call.state.insert("mess".into());
            }
            if call.test == 0 {
                call.state.insert("logged in".into());
            }
            let is_logged_out = needs_login && call.test == 4 && !call.state.contains("logged in");
            if is_hurt || is_logged_out || (is_flaky && random.random_ratio(1, 60)) {
                return fails_if(true);
            }
            // With another value in `guard`, the test doesn't get to its other assertions.
            let is_turned_away = has_guard && call.has(|seen| seen.changes(guard));
            let is_asserted = |seen: &&Seen| {
                let mut own = asserts[call.test].iter();
                own.any(|path| seen.changes(path) && (!is_turned_away || *path == guard))
            };
            match call.mutants.iter().find(is_asserted) {
                Some(seen) if names_values => compares(&index, seen),
                hit => fails_if(hit.is_some()),
            }
        }));
        (suite.has_steps, suite.stays_warm) = (runner == 0, runner == 1);
        suite.opens_at_import = at_import;
        let (verdicts, _) = suite.pooled();
        assert_eq!(checked(&verdicts), asserts.concat().into_iter().collect(), "seed {seed}");
    }
}

#[test]
fn a_value_that_a_condition_names_hides_no_assertion_in_a_large_suite() {
    let index = accounts(100);
    // Only the last test is careful, and only for its own kind of account.
    let mut suite = traced(Simulated::new(&index, |call| {
        let has = |path| call.has(|seen| seen.changes(path));
        fails_if(call.test == 99 && has("/name") && !has("/kind"))
    }));
    suite.test_code = "if account.kind == ORGANISATION:\n    assert account.name == NAME";
    assert_eq!(checked(&suite.pooled().0), ["/name"].into());
}

#[test]
fn a_test_that_keeps_its_first_response_is_asked_in_new_processes() {
    let index = accounts(1);
    for (has_steps, stays_warm) in [(true, false), (false, true)] {
        let mut suite = traced(Simulated::new(&index, |call| {
            if call.state.is_empty() {
                call.state.insert(call.has(|seen| seen.changes("/city")).to_string());
            }
            fails_if(call.state.contains("true"))
        }));
        (suite.has_steps, suite.stays_warm) = (has_steps, stays_warm);
        assert_eq!(checked(&suite.pooled().0), ["/city"].into(), "{has_steps}");
    }
}

#[test]
fn a_quick_run_executes_each_test_a_few_times_in_a_few_processes() {
    let tests = 200;
    let (index, mut executions) = (accounts(tests), 0);
    let suite = traced(Simulated::new(&index, |call| {
        executions += 1;
        let is_noticed =
            |seen: &&Seen| seen.path == "status" || (call.test % 4 == 0 && seen.changes("/name"));
        call.mutants
            .iter()
            .find(is_noticed)
            .map_or(TestEnding::Passed, |seen| compares(&index, seen))
    }));
    let (verdicts, log) = suite.pooled();
    assert_eq!(checked(&verdicts), ["/name"].into());
    drop(suite);
    assert!(executions <= 8 * tests && log.processes < 40, "{executions} in {}", log.processes);
}

#[test]
fn every_resumed_run_advances() {
    let index = accounts(3);
    let mut suite = traced(Simulated::killing(&index, |seen| seen.changes("/mail")));
    suite.budget = (3, usize::MAX);
    let mut stored = Verdicts::new(&index);
    for _ in 0..20 {
        let log = suite.resume(&mut stored.clone(), true);
        log.journal.iter().for_each(|event| stored.apply(event));
    }
    assert_eq!(checked(&stored), ["/mail"].into());
}
