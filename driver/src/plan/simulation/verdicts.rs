//! What the two schedules find in suites that keep no state, and what that costs.

use super::*;

#[test]
fn pooling_finds_exactly_the_kills_of_any_seeded_suite() {
    let index = api(2, 4, Strategy::Exhaustive);
    for (seed, one_in) in (0..).zip([1, 2, 3, 10, 30, 100, 1000]) {
        let kills = move |seen: &Seen| {
            xxhash_rust::xxh3::xxh3_64_with_seed(format!("{seen:?}").as_bytes(), seed)
                .is_multiple_of(one_in)
        };
        let mut suite = Simulated::killing(&index, kills);
        suite.has_steps = seed % 2 == 0;
        let (verdicts, _) = suite.pooled();
        assert_eq!(with(&verdicts, Status::Killed), those(&index, kills));
        assert_eq!(with(&verdicts, Status::Survived), those(&index, |seen| !kills(seen)));
    }
}

#[test]
fn both_schedules_catch_the_same_faults_and_cover_their_other_mutants() {
    let index = api(3, 5, Strategy::Fields);
    let suite = Simulated::killing(&index, checks_the_second_login);
    let ((solo, log), (pooled, _)) = (suite.solo(), suite.pooled());
    assert_eq!(caught(&solo), caught(&pooled));
    assert_eq!(solo.kills().len(), caught(&solo).len());
    assert!(solo.kills().values().all(|kill| kill.trust.rung == Rung::Exact));
    let probes = log.probes(|stage| stage == "solo");
    assert!(probes.iter().all(|probe| probe.rung == Rung::Exact && probe.mutants.len() == 1));
    for verdicts in [solo, pooled] {
        assert!(verdicts.finished && with(&verdicts, Status::Pending).is_empty());
        assert!(with(&verdicts, Status::Covered).iter().any(|seen| seen.path == "/items/4/login"));
        // A status is a fault of each exchange, which no other covers.
        let statuses =
            with(&verdicts, Status::Killed).into_iter().filter(|seen| seen.code == "R5XX");
        assert_eq!(statuses.count(), 6);
    }
}

#[test]
fn survivors_cost_few_probes_however_many_they_are() {
    let index = api(1, 500, Strategy::Fields);
    let (verdicts, _) = Simulated::killing(&index, |seen| seen.destroys("/total")).pooled();
    assert!(with(&verdicts, Status::Survived).len() > 10_000);
    assert!(verdicts.probes < 180, "{} probes", verdicts.probes);
}

#[test]
fn a_strict_client_costs_little_more_than_a_probe_a_kill() {
    let body =
        |file| vec![json!({ format!("endpoint{file}"): numbered_keys("k", 40, json!("text")) })];
    let index = of_cassettes(&Vec::from_iter((0..20).map(body)), Strategy::Fields);
    let needs_keys =
        |seen: &Seen| seen.destroys(&format!("/endpoint{}/k0", seen.file)) || seen.code == "OPR";
    let (verdicts, log) = Simulated::killing(&index, needs_keys).pooled();
    let kills = verdicts.kills().len();
    let wasted = log.fault_probes().len() - kills;
    assert_eq!(kills, 20 * 45);
    assert!(wasted < kills * 2 / 3, "{wasted} other probes");
}

#[test]
fn a_failure_that_names_its_field_is_found_in_fewer_probes() {
    let index = alike(1, numbered_keys("k", 300, json!(1)), Strategy::Fields);
    let [unnamed, named] = [false, true].map(|names| {
        let suite = Simulated::new(&index, move |call| {
            match call.mutants.iter().find(|seen| seen.code == "NPR" && seen.path.ends_with("77")) {
                Some(hit) if names => fails(Reason::Assertion, &format!("wrong {}", hit.path)),
                hit => fails_if(hit.is_some()),
            }
        });
        let (verdicts, _) = suite.pooled();
        assert_eq!(verdicts.kills().len(), 3);
        verdicts.probes
    });
    assert!(named + 5 < unnamed, "{named} against {unnamed}");
}

#[test]
fn a_cause_that_fails_many_pools_is_bisected_in_one() {
    // These lists have unequal numbers of mutants, which puts their elements' into other pools.
    let lists = [json!([1]), json!([1, 1]), json!([1, 2])];
    let body = json!({ "all": lists.iter().cycle().take(300).collect::<Vec<_>>() });
    let index = alike(1, body, Strategy::Fields);
    // The fault's representative is in the first list, which the test passes over.
    let kills = |seen: &Seen| seen.code == "NPR" && !seen.path.starts_with("/all/0/");
    let (verdicts, log) = Simulated::killing(&index, kills).pooled();
    let mut failed = log.fault_probes();
    failed.retain(|probe| probe.mutants.iter().any(|mutant| kills(&Seen::of(&index, *mutant))));
    assert_eq!(verdicts.kills().len(), 1);
    assert!(failed.len() <= 8, "{} probes failed", failed.len());
}

#[test]
fn mutants_that_fail_only_together_are_not_killed() {
    let index = api(1, 3, Strategy::Exhaustive);
    let nulls = |call: &Call| call.mutants.iter().filter(|seen| seen.code == "NPS").count();
    let (verdicts, _) = Simulated::new(&index, |call| fails_if(nulls(call) > 2)).pooled();
    assert_eq!(with(&verdicts, Status::Survived).len(), index.mutants().len());
}

#[test]
fn a_hang_is_traced_to_its_mutant_and_the_user_is_told_that_it_may_be_a_back_off() {
    let index = api(1, 3, Strategy::Fields);
    let hangs = |seen: &Seen| seen.is("/next", "PTC");
    let suite = Simulated::new(&index, |call| match call.has(hangs) {
        true => fails(Reason::Timeout, ""),
        false => TestEnding::Passed,
    });
    let (verdicts, _) = suite.pooled();
    assert_eq!(with(&verdicts, Status::Timeout), those(&index, hangs));
    assert_eq!(caught(&verdicts).len(), 1);
    assert!(has_remark(&verdicts, "backs off"));
}

#[test]
fn a_mutant_that_gives_no_evidence_is_the_only_error_of_its_pool() {
    let index = api(2, 3, Strategy::Exhaustive);
    let floods = |seen: &Seen| seen.file == 1 && seen.is("/items/2/id", "NPR");
    // In the second suite only the pools that confirm survivors meet the error.
    for least_rung in [Rung::Shared, Rung::Exact] {
        let suite = Simulated::new(&index, |call| {
            if call.has(floods) && call.rung >= least_rung {
                *call.error = Some("too many events".to_owned());
            }
            TestEnding::Passed
        });
        let (verdicts, _) = suite.pooled();
        assert_eq!(with(&verdicts, Status::Error), those(&index, floods));
        assert_eq!(with(&verdicts, Status::Survived), those(&index, |seen| !floods(seen)));
    }
}

#[test]
fn an_error_that_no_mutant_causes_is_not_bisected() {
    let index = api(1, 100, Strategy::Exhaustive);
    let mut calls = 0;
    let suite = Simulated::new(&index, move |call| {
        calls += 1;
        if calls > 40 && *call.change != Change::Nothing {
            *call.error = Some("nothing is served".to_owned());
        }
        TestEnding::Passed
    });
    let (verdicts, _) = suite.pooled();
    assert!(with(&verdicts, Status::Error).len() > 2000);
    assert!(verdicts.probes < 400, "{} probes", verdicts.probes);
}

#[test]
fn the_work_goes_from_statuses_down_and_keeps_headers_and_emptied_lists_apart() {
    let index = alike(20, json!({ "a": { "b": { "c": 1 } }, "list": [2, 3] }), Strategy::Fields);
    let suite = Simulated::killing(&index, |seen| seen.destroys("/a/b"));
    let mut verdicts = Verdicts::new(&index);
    let decide = crate::plan::inquiries::faults::decide;
    let log = suite.run_with(&mut verdicts, true, |planner| planner.run(decide(planner)));
    let mut stages: Vec<_> = log.served.iter().map(|one| one.stage).collect();
    stages.dedup();
    assert_eq!(stages, ["statuses", "headers", "depth 1", "depth 2", "deeper"]);

    let probes = log.fault_probes();
    assert!(probes.iter().any(|probe| probe.mutants.len() > 1));
    for probe in &probes {
        let parts: Vec<_> = probe.mutants.iter().map(|mutant| index.place(*mutant).part).collect();
        assert!(parts.windows(2).all(|pair| pair[0] == pair[1]), "{parts:?}");
    }
    for emptied in at::<20>(&index, "/list", "EAS") {
        assert!(probes.iter().any(|probe| probe.mutants == [emptied]));
    }
}

#[test]
fn a_short_budget_goes_to_statuses_and_shallow_fields_and_the_rest_can_follow() {
    let index = api(2, 6, Strategy::Fields);
    let mut suite = Simulated::killing(&index, checks_the_second_login);
    let truth = caught(&suite.solo().0);
    for (pooled, budget) in [(false, 110), (true, 18)] {
        suite.budget = (budget, usize::MAX);
        let (mut verdicts, log) = suite.decide(pooled);
        let pending = with(&verdicts, Status::Pending);
        assert!(matches!(log.stop, Some(Stop::Interrupted)) && !verdicts.finished);
        assert!(pending.iter().all(|seen| seen.path != "status"));
        assert!(pending.is_superset(&those(&index, |seen| seen.path.ends_with("/0/plan/name"))));
        suite.budget = (usize::MAX, usize::MAX);
        suite.resume(&mut verdicts, pooled);
        assert!(verdicts.finished);
        assert_eq!(caught(&verdicts), truth);
    }
}

#[test]
fn the_probes_are_the_same_for_any_number_of_jobs() {
    let index = api(3, 4, Strategy::Fields);
    let [one, three] = [1, 3].map(|jobs| {
        let mut suite = Simulated::killing(&index, checks_the_second_login);
        suite.jobs = jobs;
        let (verdicts, log) = suite.pooled();
        let served = log.probes(|_| true).into_iter().map(|probe| probe.mutants.clone());
        (verdicts.probes, BTreeSet::from_iter(served))
    });
    assert_eq!(one, three);
}

#[test]
fn solo_runs_no_mutant_that_another_of_its_fault_has_covered() {
    for (strategy, kills) in [(Strategy::Exhaustive, 3), (Strategy::Fields, 1)] {
        let index = of_files(&[("a.json", "[1, 2, 3]")], scope(strategy));
        let suite = Simulated::killing(&index, |seen| seen.code == "NPS" && !seen.path.is_empty());
        let solo = crate::plan::inquiries::solo::decide_all;
        let mut verdicts = Verdicts::new(&index);
        let log = suite.run_with(&mut verdicts, false, |planner| planner.run(solo(planner)));
        assert_eq!(verdicts.kills().len(), kills);
        assert_eq!(log.probes(|_| true).len(), index.mutants().len() - (3 - kills));
    }
}

#[test]
fn a_source_mutant_runs_once_and_alone_in_a_new_process() {
    let files = [("a.json", "[1, 2]"), ("a.c", "int less(int a, int b) { return a < b; }")];
    let index = of_files(&files, scope(Strategy::Fields));
    let in_source: Vec<_> = index.mutants_of(TargetNo::new(1)).collect();
    for (pooled, rung) in [(true, Rung::Fresh), (false, Rung::Exact)] {
        let (_, log) = Simulated::killing(&index, |_| false).decide(pooled);
        let mut probes = log.probes(|_| true);
        probes.retain(|probe| probe.mutants.iter().any(|mutant| in_source.contains(mutant)));
        let found: Vec<_> =
            probes.iter().map(|probe| (probe.rung, probe.mutants.clone())).collect();
        let expected: Vec<_> = in_source.iter().map(|mutant| (rung, vec![*mutant])).collect();
        assert_eq!((found.len(), found), (4, expected));
    }
}

#[test]
fn a_mutant_that_does_not_build_is_unviable_and_catches_nothing() {
    let index =
        of_files(&[("a.c", "int less(int a, int b) { return a < b; }")], scope(Strategy::Fields));
    let suite = Simulated::new(&index, |call| match call.mutants {
        [] => TestEnding::Passed,
        _ => fails(Reason::Build, ""),
    });
    let (verdicts, _) = suite.pooled();
    assert!(index.mutants().all(|mutant| verdicts.status(mutant) == Status::Unviable));
}
