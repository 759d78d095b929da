//! Suites whose tests leave state behind in their process.

use super::*;
use crate::plan::inquiries::faults;

/// Asserts that pooling gives every mutant the verdict of the reference, with each kind of runner.
/// Gives the pooled verdicts under a runner with steps, and under one without.
fn assert_agreement<'a>(mut suite: Simulated<'a>) -> [Verdicts<'a>; 2] {
    let (solo, _) = suite.solo();
    assert!(!solo.kills().is_empty());
    [true, false].map(|has_steps| {
        suite.has_steps = has_steps;
        let (pooled, _) = suite.pooled();
        assert_eq!(with(&pooled, Status::Killed), with(&solo, Status::Killed), "{has_steps}");
        assert_eq!(with(&pooled, Status::Survived), with(&solo, Status::Survived), "{has_steps}");
        pooled
    })
}

/// The rung and the path of every kill of the first pass, before any audit.
fn first_kills(suite: &Simulated, index: &MutantIndex) -> BTreeSet<(Rung, String)> {
    let mut verdicts = Verdicts::new(index);
    suite.run_with(&mut verdicts, true, |planner| planner.run(faults::decide(planner)));
    let kills = verdicts.kills().iter();
    kills.map(|(mutant, kill)| (kill.trust.rung, Seen::of(index, *mutant).path)).collect()
}

#[test]
fn a_mutant_that_is_left_in_a_shared_client_kills_no_other() {
    let mut bodies =
        vec![vec![json!({ "token": "abc" })], vec![numbered_keys("unread", 4, json!(1))]];
    bodies.extend((2..24).map(|file| vec![numbered_keys(&format!("k{file}_"), 4, json!(1))]));
    let index = of_cassettes(&bodies, Strategy::Exhaustive);
    // The first test logs in, the second fails with a bad token, and the others check everything.
    let rule = |call: &mut Call| {
        if call.test == 0 {
            call.state.clear();
            call.state.extend(call.has(|seen| seen.destroys("/token")).then(|| "bad".to_owned()));
        }
        match call.test {
            1 => fails_if(call.state.contains("bad")),
            _ => fails_if(call.has(|seen| seen.path.starts_with("/k"))),
        }
    };
    for has_steps in [true, false] {
        let mut suite = Simulated::new(&index, rule);
        suite.has_steps = has_steps;
        let kills = first_kills(&suite, &index);
        assert!(kills.iter().any(|(rung, _)| *rung == Rung::Shared), "{has_steps}");
        assert!(kills.iter().all(|(_, path)| path.starts_with("/k")), "{has_steps}: {kills:?}");
    }
    for verdicts in assert_agreement(Simulated::new(&index, rule)) {
        assert!(with(&verdicts, Status::Killed).iter().any(|seen| seen.is("/token", "NPS")));
        assert!(!has_remark(&verdicts, "flaky"));
    }
}

#[test]
fn a_leftover_that_its_victim_clears_kills_no_other() {
    let index = alike(1, numbered_keys("k", 30, json!(1)), Strategy::Exhaustive);
    let kills = |seen: &Seen| seen.path.ends_with(['0', '2', '4', '6', '8']);
    // The test also checks what its last run has cached, and then replaces that.
    let suite = Simulated::new(&index, |call| {
        let cache_was_bad = call.state.remove("bad");
        if call.has(kills) {
            call.state.insert("bad".into());
        }
        fails_if(cache_was_bad || call.has(kills))
    });
    let found = first_kills(&suite, &index);
    assert!(found.iter().all(|(_, path)| path.ends_with(['0', '2', '4', '6', '8'])), "{found:?}");
    assert_agreement(suite);
}

#[test]
fn sharing_saves_processes_for_kills_too() {
    let bodies: Vec<_> =
        (0..40).map(|file| vec![numbered_keys(&format!("k{file}_"), 5, json!(1))]).collect();
    let index = of_cassettes(&bodies, Strategy::Exhaustive);
    for has_steps in [true, false] {
        let mut suite = Simulated::killing(&index, |_| true);
        suite.has_steps = has_steps;
        let (verdicts, log) = suite.pooled();
        assert_eq!(verdicts.kills().len(), index.mutants().len());
        assert!(log.processes * 2 < verdicts.kills().len(), "{has_steps}: {}", log.processes);
    }
}

#[test]
fn a_test_that_needs_an_earlier_one_gets_it() {
    let index = api(2, 2, Strategy::Exhaustive);
    for ending in [fails_if(true), TestEnding::Skipped] {
        assert_agreement(Simulated::new(&index, |call| match call.test {
            0 => {
                call.state.insert("logged in".into());
                TestEnding::Passed
            }
            _ if !call.state.contains("logged in") => ending.clone(),
            _ => fails_if(call.has(checks_the_second_login)),
        }));
    }
}

#[test]
fn a_kill_that_an_earlier_test_would_prevent_is_overturned_however_many_kills_there_are() {
    let index = api(6, 4, Strategy::Exhaustive);
    // The first test makes the client tolerant of a missing key, which the last one never sees alone.
    let suite = Simulated::new(&index, |call| {
        if call.test == 0 && call.rung == Rung::Exact {
            call.state.insert("tolerant".into());
        }
        let is_strict = call.test < 5 || !call.state.contains("tolerant");
        fails_if(is_strict && call.has(|seen| seen.code == "OPR"))
    });
    for verdicts in assert_agreement(suite) {
        assert!(
            has_remark(&verdicts, "5.json are stricter by themselves"),
            "{:?}",
            verdicts.remarks
        );
        assert_eq!(verdicts.required(TargetNo::new(4)), Trust::default());
    }
}

#[test]
fn a_false_kill_is_not_confirmed_by_another_mutant_that_its_test_reads() {
    let index = api(8, 2, Strategy::Exhaustive);
    // The last test reads every file, and is strict about the last one only outside the whole suite.
    let mut suite = Simulated::new(&index, |call| {
        let is_strict = call.rung != Rung::Exact;
        fails_if(call.has(|seen| seen.code == "OPR" && (seen.file < 7 || is_strict)))
    });
    suite.opens[7] = (0..8).collect();
    let (verdicts, _) = suite.pooled();
    let killed = those(&index, |seen| seen.code == "OPR" && seen.file < 7);
    assert_eq!(with(&verdicts, Status::Killed), killed);
}

#[test]
fn kills_that_only_a_fork_gives_are_all_overturned() {
    let index = api(2, 4, Strategy::Exhaustive);
    let suite = Simulated::new(&index, |call| {
        fails_if(
            call.has(|seen| seen.code == "OPR" || (seen.code == "NPS" && call.rung < Rung::Fresh)),
        )
    });
    let (verdicts, _) = suite.pooled();
    assert_eq!(with(&verdicts, Status::Killed), those(&index, |seen| seen.code == "OPR"));
    assert!(verdicts.kills().values().all(|kill| kill.trust.rung == Rung::Fresh));
}

#[test]
fn the_readers_of_files_that_are_opened_at_import_are_learnt() {
    let index = api(5, 2, Strategy::Exhaustive);
    let mut suite = Simulated::killing(&index, |seen| seen.changes("/total"));
    suite.opens = vec![vec![0], vec![1, 2], vec![2], vec![3, 4]];
    suite.opens_at_import = true;
    for verdicts in assert_agreement(suite) {
        let readers = Evidence::Readers([1, 2].map(fake::test_name).to_vec());
        assert!(verdicts.evidence.contains(&(TargetNo::new(2), readers)));
    }
}

#[test]
fn what_stays_in_a_warm_process_kills_no_later_mutant() {
    let index = alike(1, numbered_keys("k", 30, json!(1)), Strategy::Exhaustive);
    // A new number in the first key alone is not noticed, but spoils the process for good.
    let mut suite = Simulated::new(&index, |call| {
        let was_spoilt = call.state.contains("spoilt");
        if call.has(|seen| seen.is("/k0", "NPR")) {
            call.state.insert("spoilt".into());
        }
        fails_if(was_spoilt || call.has(|seen| seen.path.ends_with('5')))
    });
    suite.stays_warm = true;
    let found = first_kills(&suite, &index);
    assert!(found.iter().any(|(rung, _)| *rung == Rung::Warm), "{found:?}");
    assert!(found.iter().all(|(_, path)| path.ends_with('5')), "{found:?}");
    assert_agreement(suite);
}

#[test]
fn tests_that_keep_their_first_response_get_the_verdicts_of_new_processes() {
    let index = alike(1, numbered_keys("k", 5, json!(1)), Strategy::Exhaustive);
    // The file is opened each time, but a mock answers with what it was given first.
    let mut suite = Simulated::new(&index, |call| {
        if call.state.is_empty() {
            call.state.insert(call.has(|seen| seen.changes("/k1")).to_string());
        }
        fails_if(call.state.contains("true"))
    });
    (suite.stays_warm, suite.has_steps) = (true, false);
    assert_agreement(suite);
}

#[test]
fn mutants_that_pass_in_a_warm_process_need_no_unmutated_run_each() {
    let index = alike(1, numbered_keys("k", 30, json!(1)), Strategy::Exhaustive);
    let mut unmutated_runs = 0;
    let mut suite = Simulated::new(&index, |call| {
        unmutated_runs += usize::from(call.rung == Rung::Warm && call.mutants.is_empty());
        TestEnding::Passed
    });
    suite.stays_warm = true;
    let fifty = Vec::from_iter(index.mutants().take(50));
    let mut verdicts = Verdicts::new(&index);
    suite.run_with(&mut verdicts, true, |planner| {
        planner.run(crate::plan::inquiries::solo::settle_singly(planner, &fifty, Rung::Warm))
    });
    drop(suite);
    assert_eq!((with(&verdicts, Status::Survived).len(), unmutated_runs), (50, 0));
}
