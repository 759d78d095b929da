//! The kills that the first pools miss, and that confirming and auditing find.

use super::*;
use crate::plan::inquiries::confirm;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

const DEEPEST: &str = "/in/0/in/0/in/0/in/0/name";

fn deep(files: usize, strategy: Strategy) -> MutantIndex {
    let wrap = |inner, _| json!({ "id": 1, "in": [inner, { "id": 2 }] });
    alike(files, (0..4).fold(json!({ "name": "x" }), wrap), strategy)
}

#[test]
fn every_survivor_is_confirmed_by_the_exact_command() {
    let index = deep(2, Strategy::Exhaustive);
    let (verdicts, log) = Simulated::killing(&index, |seen| seen.changes("/id")).pooled();
    let mut pools = log.probes(|stage| stage == "confirming");
    pools.retain(|pool| pool.rung == Rung::Exact);
    let confirmed = pools.iter().flat_map(|pool| &pool.mutants).map(|m| Seen::of(&index, *m));
    assert_eq!(with(&verdicts, Status::Survived), confirmed.collect());
}

#[test]
fn a_kill_that_only_the_exact_command_gives_is_found_at_any_depth_and_stands() {
    let index = deep(2, Strategy::Exhaustive);
    // The client looks before it reads, so it tolerates the loss of every value on the way.
    let kills = |seen: &Seen| seen.file == 1 && seen.path == DEEPEST;
    let suite =
        Simulated::new(&index, |call| fails_if(call.rung == Rung::Exact && call.has(kills)));
    let (verdicts, _) = suite.pooled();
    assert_eq!(with(&verdicts, Status::Killed), those(&index, kills));
    assert!(verdicts.kills().values().all(|kill| kill.trust.rung == Rung::Exact));
    assert!(!has_remark(&verdicts, "flaky"));
}

#[test]
fn a_failure_that_is_half_explained_by_a_narrower_probe_is_explained_in_full() {
    let index = alike(2, json!({ "a": 1 }), Strategy::Exhaustive);
    let [cheap, costly] = at(&index, "/a", "NPR");
    let suite = Simulated::new(&index, |call| {
        fails_if(
            call.has(|seen| seen.code == "NPR") && (call.test == 0 || call.rung == Rung::Exact),
        )
    });
    // Only these two have survived, so they are in one pool.
    let mut verdicts = Verdicts::new(&index);
    verdicts.apply(&RunEvent::Survived { mutants: vec![cheap, costly], pooled: false });
    suite.run_with(&mut verdicts, true, |planner| {
        planner.run(confirm::survivors(planner, &mut Xoshiro256PlusPlus::seed_from_u64(1)))
    });
    let rungs = [cheap, costly].map(|mutant| verdicts.kills()[&mutant].trust.rung);
    assert_eq!(rungs, [Rung::Shared, Rung::Exact]);
}

#[test]
fn mutants_of_two_recordings_that_fail_only_together_are_parted_without_the_exact_command() {
    let index = alike(8, numbered_keys("k", 8, json!(1)), Strategy::Exhaustive);
    // Each test reads two recordings, and needs the first key in at least one of them.
    let mut suite = Simulated::new(&index, |call| {
        fails_if(call.mutants.iter().filter(|seen| seen.path == "/k0").count() == 2)
    });
    suite.opens = (0..4).map(|test| vec![2 * test, 2 * test + 1]).collect();
    let mut verdicts = all_survived(&index);
    let log = suite.run_with(&mut verdicts, true, |planner| {
        planner.run(confirm::survivors(planner, &mut Xoshiro256PlusPlus::seed_from_u64(1)))
    });
    assert!(verdicts.kills().is_empty());

    let (exact, narrow): (Vec<_>, Vec<_>) =
        log.probes(|_| true).into_iter().partition(|probe| probe.rung == Rung::Exact);
    assert!(
        !narrow.is_empty() && exact.len() < narrow.len().min(16),
        "{} {}",
        exact.len(),
        narrow.len()
    );
    let confirmed = exact.iter().flat_map(|pool| &pool.mutants).map(|m| Seen::of(&index, *m));
    assert_eq!(with(&verdicts, Status::Survived), confirmed.collect());
}

#[test]
fn a_kill_that_another_mutant_masks_is_found_by_a_later_pool() {
    let index = alike(1, json!({ "a": "x", "b": "x", "rest": page(3) }), Strategy::Exhaustive);
    // The test asserts that the two are equal, which they still are when both are null.
    let suite = Simulated::new(&index, |call| {
        let is_null = |path| call.has(|seen| seen.is(path, "NPS"));
        fails_if(is_null("/a") != is_null("/b"))
    });
    let nulls = those(&index, |seen| seen.is("/a", "NPS") || seen.is("/b", "NPS"));
    assert_eq!(with(&suite.pooled().0, Status::Killed), nulls);
}

#[test]
fn one_late_kill_leads_to_the_place_that_hides_the_others() {
    let item = json!({ "id": 1, "of": numbered_keys("k", 30, json!(1)) });
    let index = alike(1, item, Strategy::Exhaustive);
    let kills = |seen: &Seen| seen.path.starts_with("/of/k") && seen.path.ends_with('7');
    // With another id, the tests take their data from elsewhere.
    let suite = Simulated::new(&index, |call| {
        fails_if(call.has(kills) && !call.has(|seen| seen.path == "/id"))
    });
    for seed in 0..5 {
        let mut verdicts = all_survived(&index);
        suite.run_with(&mut verdicts, true, |planner| {
            planner.run(confirm::survivors(planner, &mut Xoshiro256PlusPlus::seed_from_u64(seed)))
        });
        assert_eq!(with(&verdicts, Status::Killed), those(&index, kills), "seed {seed}");
    }
}

#[test]
fn a_mutant_that_makes_a_test_skip_hides_no_kill() {
    let index = alike(2, numbered_keys("k", 200, json!(1)), Strategy::Exhaustive);
    let kills = |seen: &Seen| seen.path.ends_with("77");
    let suite = Simulated::new(&index, |call| match call.has(|seen| seen.path == "/k0") {
        true => TestEnding::Skipped,
        false => fails_if(call.has(kills)),
    });
    let (verdicts, _) = suite.pooled();
    assert_eq!(with(&verdicts, Status::Killed), those(&index, kills));
    assert_eq!(with(&verdicts, Status::Survived), those(&index, |seen| !kills(seen)));
}

#[test]
fn the_audit_corrects_and_counts_a_kill_that_every_pool_masks() {
    let index = alike(1, page(30), Strategy::Exhaustive);
    let is_tender = |seen: &Seen| seen.path.starts_with("/items/") && seen.code == "SCA";
    let suite =
        Simulated::new(&index, |call| fails_if(matches!(call.mutants, [only] if is_tender(only))));
    let mut verdicts = all_survived(&index);
    verdicts.apply(&RunEvent::Probes(2000));
    suite.run_with(&mut verdicts, true, |planner| {
        planner.run(confirm::survivors(planner, &mut Xoshiro256PlusPlus::seed_from_u64(7)))
    });
    assert!(verdicts.audit_misses > 0 && verdicts.audited > verdicts.audit_misses);
    assert!(verdicts.kills().len() as u64 >= verdicts.audit_misses);
    assert!(with(&verdicts, Status::Killed).iter().all(is_tender));
}

#[test]
fn one_miss_of_the_audit_leads_to_the_other_hidden_kills_of_its_recording() {
    let index = alike(1, json!(vec![1; 10]), Strategy::Exhaustive);
    let suite = Simulated::new(&index, |call| {
        fails_if(call.rung < Rung::Exact && call.has(|seen| seen.code == "NPR"))
    });
    let mut verdicts = all_survived(&index);
    suite.run_with(&mut verdicts, true, |planner| {
        planner.run(confirm::survivors(planner, &mut Xoshiro256PlusPlus::seed_from_u64(7)))
    });
    assert_eq!((verdicts.audit_misses, verdicts.kills().len()), (1, 10));
}

#[test]
fn the_audit_samples_one_survivor_of_a_fault_and_grows_with_the_run() {
    let list = Vec::from_iter(std::iter::repeat_n(numbered_keys("k", 100, json!(1)), 5));
    let index = alike(1, json!(list), Strategy::Fields);
    let [short, long] = [10, 2000].map(|probes| {
        let mut verdicts = all_survived(&index);
        verdicts.apply(&RunEvent::Probes(probes));
        let log = Simulated::killing(&index, |_| false).run_with(&mut verdicts, true, |planner| {
            planner.run(confirm::survivors(planner, &mut Xoshiro256PlusPlus::seed_from_u64(7)))
        });
        let sample: Vec<_> = log
            .probes(|_| true)
            .iter()
            .filter(|it| it.rung < Rung::Exact)
            .map(|probe| probe.mutants[0])
            .collect();
        let faults: BTreeSet<_> = sample.iter().map(|mutant| index.fault_of(*mutant)).collect();
        assert_eq!(faults.len(), sample.len());
        assert!(sample.iter().any(|mutant| Seen::of(&index, *mutant).path.starts_with("/3")));
        verdicts.audited
    });
    assert_eq!((short, long), (16, 50));
}

#[test]
fn survivors_are_confirmed_again_only_if_they_are_no_longer_the_same() {
    let index = deep(2, Strategy::Fields);
    let suite = Simulated::killing(&index, |seen| seen.changes("/id"));
    let (mut verdicts, _) = suite.pooled();
    let confirming = |stage: &str| stage == "confirming";
    assert!(suite.resume(&mut verdicts, true).probes(confirming).is_empty());

    let [overturned, _] = at(&index, "/id", "NPR");
    verdicts.apply(&RunEvent::Survived { mutants: vec![overturned], pooled: false });
    let weakened = Simulated::killing(&index, |seen| seen.changes("/id") && seen.code != "NPR");
    assert!(!weakened.resume(&mut verdicts, true).probes(confirming).is_empty());
}
