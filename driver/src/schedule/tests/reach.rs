//! Controls, wrecks and canaries.

use super::super::reach::{check_canaries, check_controls, find_unplayed};
use super::*;

/// The unplayed exchanges of a recording of three, if wrecking some gives this outcome.
fn unplayed(answer: impl Fn(&[u32], &Tests) -> Outcome) -> Vec<u32> {
    let census = census(&[vec![json!({}); 3]], Strategy::Fields);
    let mut ledger = Ledger::new(&census);
    let answer = |probe: &Probe| match &probe.change {
        Change::Wreck(wrecks) => answer(&wrecks[0].1, &probe.tests),
        other => panic!("{other:?}"),
    };
    play(&mut ledger, Tests::Selected, answer, find_unplayed);
    ledger.unreached.iter().map(|it| it.1.unwrap()).collect()
}

#[test]
fn of_exchanges_that_stand_in_for_each_other_the_first_is_played() {
    assert_eq!(unplayed(|wrecked, _| fails_if(wrecked.len() == 3)), [1, 2]);
    assert_eq!(unplayed(|wrecked, _| fails_if(wrecked.len() >= 2)), [2]);
    assert_eq!(unplayed(|wrecked, _| fails_if(wrecked.contains(&1))), [0, 2]);
}

#[test]
fn an_exchange_is_played_if_the_exact_command_needs_it() {
    assert!(unplayed(|_, tests| fails_if(*tests == Tests::Exact)).is_empty());
}

#[test]
fn a_wreck_that_was_not_opened_proves_nothing() {
    assert!(unplayed(|_, _| Outcome::Passed { unopened: vec![SubjectNo::new(0)] }).is_empty());
}

#[test]
fn a_control_that_fails_only_once_shows_flakiness_and_spoils_no_recording() {
    let census = alike(1, json!({}), Strategy::Fields);
    let (mut ledger, mut is_first) = (Ledger::new(&census), true);
    let answer = |_: &Probe| fails_if(std::mem::take(&mut is_first));
    assert!(play(&mut ledger, Tests::Selected, answer, check_controls).distrusted);
    assert!(census.mutants().all(|it| ledger.is_pending(it)));
}

#[test]
fn a_recording_is_called_idle_if_it_has_only_survivors_and_passes_unreadable() {
    let code = "int sum(int a, int b) { return a + b; }";
    let recordings = ["idle.json", "parsed.json", "exact.json", "killed.json", "unreached.json"];
    let files: Vec<_> = recordings.iter().map(|it| (*it, "[1]")).chain([("a.c", code)]).collect();
    let census = of_files(&files, scope(Strategy::Exhaustive));
    let subject = SubjectNo::new;
    let mut ledger = all_survived(&census);
    ledger.apply(&killed(census.mutants_of(subject(3)).next().unwrap(), &[], Reason::Exit));
    ledger.apply(&Entry::Unreached { subject: subject(4), exchange: None });
    let answer = |probe: &Probe| {
        let is_of = |number| probe.change == Change::Canary(subject(number));
        fails_if(is_of(1) || is_of(2) && probe.tests == Tests::Exact)
    };
    play(&mut ledger, Tests::Selected, answer, check_canaries);
    assert!(
        matches!(&ledger.remarks[..], [one] if one.contains("idle.json")),
        "{:?}",
        ledger.remarks
    );
}
