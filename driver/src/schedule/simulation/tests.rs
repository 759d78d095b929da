//! The scheduler against simulated suites.

use rand::RngExt;

use super::*;

fn user(number: usize) -> Value {
    json!({ "id": number, "login": format!("user{number}"), "admin": false, "plan": { "name": "free" } })
}

fn page(users: usize) -> Value {
    json!({ "total": users, "next": null, "items": (0..users).map(user).collect::<Vec<_>>() })
}

fn api(files: usize, users: usize, strategy: Strategy) -> Census {
    census(&vec![vec![user(1), page(users)]; files], strategy)
}

pub(super) fn with(ledger: &Ledger, status: Status) -> BTreeSet<Seen> {
    let census = ledger.census;
    census
        .mutants()
        .filter(|it| ledger.status(*it) == status)
        .map(|it| Seen::of(census, it))
        .collect()
}

pub(super) fn those(census: &Census, wanted: impl Fn(&Seen) -> bool) -> BTreeSet<Seen> {
    census.mutants().map(|it| Seen::of(census, it)).filter(wanted).collect()
}

fn caught(ledger: &Ledger) -> BTreeSet<usize> {
    ledger.kills().keys().map(|it| ledger.census.fault_of(*it).index()).collect()
}

fn checks_the_second_login(seen: &Seen) -> bool {
    seen.code == "R5XX" || seen.file == 1 && seen.changes("/items/1/login")
}

#[test]
fn pooling_finds_exactly_the_kills_of_any_seeded_suite() {
    let census = api(2, 4, Strategy::Exhaustive);
    for (seed, one_in) in (0..).zip([1, 2, 3, 10, 30, 100, 1000]) {
        let kills = move |seen: &Seen| {
            xxhash_rust::xxh3::xxh3_64_with_seed(format!("{seen:?}").as_bytes(), seed)
                .is_multiple_of(one_in)
        };
        let ledger = Simulated::killing(&census, kills).decide(Tests::Selected);
        assert_eq!(with(&ledger, Status::Killed), those(&census, kills));
        assert_eq!(with(&ledger, Status::Survived), those(&census, |it| !kills(it)));
    }
}

#[test]
fn both_schedules_catch_the_same_faults_and_cover_their_other_mutants() {
    let census = api(3, 5, Strategy::Fields);
    let mut solo_suite = Simulated::killing(&census, checks_the_second_login);
    let solo = solo_suite.decide(Tests::Exact);
    let pooled = Simulated::killing(&census, checks_the_second_login).decide(Tests::Selected);
    assert_eq!(caught(&solo), caught(&pooled));
    assert_eq!(solo.kills().len(), caught(&solo).len());
    assert!(solo_suite.probes.iter().all(|it| it.tests == Tests::Exact && it.mutants().len() <= 1));
    for ledger in [solo, pooled] {
        assert!(with(&ledger, Status::Pending).is_empty());
        assert!(with(&ledger, Status::Covered).iter().any(|it| it.path == "/items/4/login"));
        // A status is a fault of each exchange, which no other covers.
        assert_eq!(with(&ledger, Status::Killed).iter().filter(|it| it.code == "R5XX").count(), 6);
    }
}

#[test]
fn survivors_cost_few_probes_however_many_they_are() {
    let census = api(1, 500, Strategy::Fields);
    let ledger = Simulated::killing(&census, |it| it.destroys("/total")).decide(Tests::Selected);
    assert!(with(&ledger, Status::Survived).len() > 10_000);
    assert!(ledger.probes < 160, "{} probes", ledger.probes);
}

#[test]
fn a_strict_client_costs_little_more_than_a_probe_a_kill() {
    let body = |file| {
        let object: serde_json::Map<_, _> =
            (0..40).map(|at| (format!("k{at}"), json!("text"))).collect();
        vec![json!({ format!("endpoint{file}"): object })]
    };
    let census = census(&(0..20).map(body).collect::<Vec<_>>(), Strategy::Fields);
    let needs_keys =
        |it: &Seen| it.destroys(&format!("/endpoint{}/k0", it.file)) || it.code == "OPR";
    let mut suite = Simulated::killing(&census, needs_keys);
    let kills = suite.decide(Tests::Selected).kills().len();
    let wasted = suite.probes.iter().filter(|it| it.tests == Tests::Selected).count() - kills;
    assert_eq!(kills, 20 * 45);
    assert!(wasted < kills * 2 / 3, "{wasted} other probes");
}

#[test]
fn a_failure_that_names_its_field_is_found_in_fewer_probes() {
    let keys: serde_json::Map<_, _> = (0..300).map(|at| (format!("k{at}"), json!(1))).collect();
    let census = census(&[vec![keys.into()]], Strategy::Fields);
    let probes = [false, true].map(|names| {
        let rule = move |pool: &[Seen], _: &Tests| {
            let hit = pool.iter().find(|it| it.code == "NPR" && it.path.ends_with("77"))?;
            Some((
                Reason::Assertion,
                if names { format!("wrong {}", hit.path) } else { String::new() },
            ))
        };
        let ledger = Simulated::new(&census, rule).decide(Tests::Selected);
        assert_eq!(ledger.kills().len(), 3);
        ledger.probes
    });
    assert!(probes[1] + 5 < probes[0], "{probes:?}");
}

#[test]
fn a_kill_that_another_mutant_masks_is_found_by_a_later_pool() {
    let census =
        census(&[vec![json!({ "a": "x", "b": "x", "rest": page(3) })]], Strategy::Exhaustive);
    // The test asserts that the two are equal, which they still are when both are null.
    let rule = |pool: &[Seen], _: &Tests| {
        let is_null = |path: &str| pool.iter().any(|it| it.path == path && it.code == "NPS");
        failing(is_null("/a") != is_null("/b"))
    };
    let ledger = Simulated::new(&census, rule).decide(Tests::Selected);
    let nulls = those(&census, |it| it.code == "NPS" && ["/a", "/b"].contains(&it.path.as_str()));
    assert_eq!(with(&ledger, Status::Killed), nulls);
}

#[test]
fn the_audit_corrects_and_counts_a_kill_that_every_pool_masks() {
    let census = census(&[vec![page(30)]], Strategy::Exhaustive);
    let is_tender = |it: &Seen| it.path.starts_with("/items/") && it.code == "SCA";
    let rule = move |pool: &[Seen], _: &Tests| failing(matches!(pool, [only] if is_tender(only)));
    let ledger = Simulated::new(&census, rule).decide(Tests::Selected);
    assert!(ledger.audit_misses > 0 && ledger.audited > ledger.audit_misses);
    assert!(ledger.kills().len() as u64 >= ledger.audit_misses);
    assert!(with(&ledger, Status::Killed).iter().all(is_tender));
}

#[test]
fn mutants_that_fail_only_together_are_not_killed() {
    let census = api(1, 3, Strategy::Exhaustive);
    let rule =
        |pool: &[Seen], _: &Tests| failing(pool.iter().filter(|it| it.code == "NPS").count() > 2);
    let ledger = Simulated::new(&census, rule).decide(Tests::Selected);
    assert_eq!(with(&ledger, Status::Survived).len(), census.mutants().len());
}

#[test]
fn a_killer_that_the_selection_lacks_is_found_by_the_exact_command() {
    let census = api(3, 3, Strategy::Exhaustive);
    let rule = |pool: &[Seen], tests: &Tests| {
        // Having met the killer, the suite would select it.
        failing(*tests != Tests::Selected && pool.iter().any(checks_the_second_login))
    };
    let ledger = Simulated::new(&census, rule).decide(Tests::Selected);
    assert_eq!(with(&ledger, Status::Killed), those(&census, checks_the_second_login));
}

#[test]
fn a_suite_that_fails_one_time_in_ten_gets_no_false_kill() {
    let census = api(2, 3, Strategy::Fields);
    let truth = caught(&Simulated::killing(&census, checks_the_second_login).decide(Tests::Exact));
    for (seed, tests) in (0..8).zip([Tests::Exact, Tests::Selected].into_iter().cycle()) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let rule = move |pool: &[Seen], _: &Tests| {
            failing(pool.iter().any(checks_the_second_login) || random.random_ratio(1, 10))
        };
        let mut suite = Simulated::new(&census, rule);
        let ledger = suite.decide(tests);
        assert_eq!(caught(&ledger), truth, "seed {seed}");
        assert_eq!(suite.distrusted, ledger.remarks.iter().any(|it| it.contains("flaky")));
        assert!(with(&ledger, Status::Pending).is_empty());
    }
}

#[test]
fn a_hang_is_traced_to_its_mutant_and_counts_as_caught() {
    let census = api(1, 3, Strategy::Fields);
    let hangs = |it: &Seen| it.path == "/next" && it.code == "PTC";
    let rule = move |pool: &[Seen], _: &Tests| {
        pool.iter().any(hangs).then(|| (Reason::Timeout, String::new()))
    };
    let ledger = Simulated::new(&census, rule).decide(Tests::Selected);
    assert_eq!(with(&ledger, Status::Timeout), those(&census, hangs));
    assert_eq!(caught(&ledger).len(), 1);
}

#[test]
fn an_exchange_that_is_never_played_is_unreached_and_gets_no_probe() {
    let census = api(2, 3, Strategy::Fields);
    let mut suite = Simulated::killing(&census, |_| false);
    suite.unplayed.insert(1);
    let ledger = suite.decide(Tests::Selected);
    assert_eq!(with(&ledger, Status::Unreached), those(&census, |it| it.exchange == 1));
    assert!(suite.probes.iter().flat_map(Probe::mutants).all(|it| census.place(*it).exchange == 0));
}

#[test]
fn a_recording_whose_control_fails_gets_errors_and_no_kills() {
    let census = api(5, 1, Strategy::Exhaustive);
    let mut suite = Simulated::killing(&census, |_| false);
    suite.checksummed.insert(3);
    let ledger = suite.decide(Tests::Selected);
    assert_eq!(with(&ledger, Status::Error), those(&census, |it| it.file == 3));
    assert_eq!(with(&ledger, Status::Survived), those(&census, |it| it.file != 3));
}

#[test]
fn a_short_budget_goes_to_statuses_and_shallow_fields_and_the_rest_can_follow() {
    let census = api(2, 6, Strategy::Fields);
    let truth = caught(&Simulated::killing(&census, checks_the_second_login).decide(Tests::Exact));
    for (tests, budget) in [(Tests::Exact, 110), (Tests::Selected, 45)] {
        let mut suite = Simulated::killing(&census, checks_the_second_login);
        suite.budget = budget;
        let mut ledger = suite.decide(tests.clone());
        let pending = with(&ledger, Status::Pending);
        assert!(!ledger.finished && pending.iter().all(|it| it.path != "status"));
        assert!(pending.is_superset(&those(&census, |it| it.path.ends_with("/0/plan/name"))));
        suite.budget = usize::MAX;
        suite.go_on(&mut ledger, tests);
        assert!(ledger.finished);
        assert_eq!(caught(&ledger), truth);
    }
}

#[test]
fn the_same_answers_give_the_same_probes() {
    let census = api(3, 4, Strategy::Fields);
    let [first, second] = [(); 2].map(|()| {
        let mut suite = Simulated::killing(&census, checks_the_second_login);
        suite.decide(Tests::Selected);
        suite.probes
    });
    assert_eq!(first, second);
}

#[test]
fn the_random_strategy_takes_one_operator_at_each_place() {
    let places = |census: &Census| -> Vec<_> {
        census.mutants().map(|it| census.mutant(it).place).collect()
    };
    let (mut all, random) = (places(&api(1, 4, Strategy::Exhaustive)), api(1, 4, Strategy::Random));
    all.dedup();
    assert_eq!(places(&random), all);
    assert!(those(&random, |_| true).iter().map(|it| &it.code).collect::<BTreeSet<_>>().len() > 5);
}

#[test]
fn a_cause_that_fails_many_pools_is_chased_in_one() {
    // These lists have unequal numbers of mutants, which puts their elements' into other pools.
    let lists = [json!([1]), json!([1, 1]), json!([1, 2])];
    let body = json!({ "all": lists.iter().cycle().take(300).collect::<Vec<_>>() });
    let census = census(&[vec![body]], Strategy::Fields);
    // The scout is in the first list, which the test passes over.
    let kills = |it: &Seen| it.code == "NPR" && !it.path.starts_with("/all/0/");
    let mut suite = Simulated::killing(&census, kills);
    let ledger = suite.decide(Tests::Selected);
    let failed = |probe: &&Probe| probe.mutants().iter().any(|it| kills(&Seen::of(&census, *it)));
    let failed = suite.probes.iter().filter(failed).count();
    assert_eq!(ledger.kills().len(), 1);
    assert!(failed <= 8, "{failed} probes failed");
}

#[test]
fn keys_that_are_needed_in_one_object_are_soon_no_longer_expected_to_be_in_another() {
    let object = |name: &str| -> serde_json::Map<_, _> {
        (0..400).map(|at| (format!("{name}{at}"), json!(1))).collect()
    };
    let bodies = [vec![object("a").into()], vec![json!({}), object("b").into()]];
    let census = census(&bodies, Strategy::Fields);
    let needed = |it: &Seen| it.code == "OPR" && (it.file == 0 || it.path == "/b0");
    let mut suite = Simulated::killing(&census, needed);
    assert_eq!(suite.decide(Tests::Selected).kills().len(), 401);
    let singles = suite.probes.iter().filter_map(|it| <[_; 1]>::try_from(it.mutants()).ok());
    let spared = singles.filter(|[it]| !needed(&Seen::of(&census, *it))).count();
    assert!(spared < 120, "{spared} survivors ran singly");
}
