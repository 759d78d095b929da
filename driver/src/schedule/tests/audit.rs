//! The samples of survivors and of kills.

use std::collections::BTreeSet;

use super::super::audit::{kills, survivors};
use super::*;

fn audit_all(trials: &mut Trials) -> Result<BTreeSet<SubjectNo>, Stopped> {
    let subjects = trials.census.subjects().collect();
    survivors(trials, &subjects, &mut random())
}

#[test]
fn the_sample_has_one_survivor_of_a_fault_and_not_always_its_first() {
    let census = of_files(&[("a.json", &json!(vec![1; 50]).to_string())], scope(Strategy::Fields));
    let step = |trials: &mut Trials| audit_all(trials).map(drop);
    let probes = play(&mut all_survived(&census), Tests::Selected, |_| passes(), step).probes();
    let mut faults: Vec<_> = probes.iter().map(|it| census.fault_of(it.mutants()[0])).collect();
    faults.sort();
    assert!(faults.iter().map(|it| it.index()).eq(0..census.faults().len()));
    let paths = probes.iter().map(|it| Seen::of(&census, it.mutants()[0]).path);
    assert!(paths.filter(|it| !it.is_empty()).collect::<BTreeSet<_>>().len() > 1);
}

#[test]
fn the_sample_grows_with_the_run_and_stays_a_small_part_of_it() {
    let keys: serde_json::Map<_, _> = (0..100).map(|at| (format!("k{at}"), json!(1))).collect();
    let census = alike(1, keys.into(), Strategy::Fields);
    let [short, long] = [10, 2000].map(|probes| {
        let mut ledger = all_survived(&census);
        ledger.apply(&Entry::Probes(probes));
        let step = |trials: &mut Trials| audit_all(trials).map(drop);
        play(&mut ledger, Tests::Selected, |_| passes(), step);
        ledger.audited
    });
    assert!(0 < short && short < long && long <= 200, "{short} {long}");
}

#[test]
fn a_miss_names_its_recording() {
    let census = of_files(&[("a.json", "[1]"), ("b.json", "[1]")], scope(Strategy::Fields));
    let [_, masked] = at(&census, "/0", "NPR");
    let (mut ledger, mut missed) = (all_survived(&census), BTreeSet::new());
    let step = |trials: &mut Trials| audit_all(trials).map(|it| missed = it);
    play(&mut ledger, Tests::Selected, |probe| fails_if(probe.mutants() == [masked]), step);
    assert_eq!(missed, [SubjectNo::new(1)].into());
    assert_eq!((ledger.status(masked), ledger.audit_misses), (Status::Killed, 1));
}

#[test]
fn a_kill_is_repeated_in_a_fresh_process_and_a_timeout_is_not() {
    let census = alike(2, json!({ "a": 1 }), Strategy::Exhaustive);
    let [failed, hung] = at(&census, "/a", "NPR");
    for (tests, fresh) in [(Tests::Selected, Tests::Isolated), (Tests::Exact, Tests::Exact)] {
        let mut ledger = Ledger::new(&census);
        ledger.apply(&killed(failed, &[], Reason::Exit));
        ledger.apply(&killed(hung, &[], Reason::Timeout));
        let transcript = play(&mut ledger, tests, |_| fails(), |it| kills(it, &mut random()));
        assert_eq!(transcript.probes(), [Probe::of(vec![failed], fresh)]);
        assert!(!transcript.distrusted);
    }
}

#[test]
fn a_kill_that_does_not_repeat_has_every_kill_tried_again() {
    let census = alike(1, json!(vec![1; 50]), Strategy::Exhaustive);
    let mut ledger = Ledger::new(&census);
    census.mutants().for_each(|mutant| ledger.apply(&killed(mutant, &[], Reason::Exit)));
    let step = |trials: &mut Trials| kills(trials, &mut random());
    assert!(play(&mut ledger, Tests::Selected, |_| passes(), step).distrusted);
    assert!(ledger.kills().is_empty());
}
