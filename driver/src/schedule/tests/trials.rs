//! Controls, repeats, and what an outcome proves.

use super::*;

fn numbers() -> Census {
    alike(1, json!(vec![1; 50]), Strategy::Exhaustive)
}

fn is_control(probe: &Probe) -> bool {
    matches!(probe.change, Change::Control(_))
}

#[test]
fn only_a_failed_test_kills_and_only_an_opened_mutant_survives() {
    let census = numbers();
    let mutant = MutantNo::new(0);
    for (outcome, status) in [
        (passes(), Status::Survived),
        (Outcome::Passed { unopened: vec![SubjectNo::new(0)] }, Status::Error),
        (fails(), Status::Killed),
        (Outcome::Failed(Failure { reason: Reason::Build, ..failure() }), Status::Unviable),
        (Outcome::Error("no disk".into()), Status::Error),
        (Outcome::NotRun, Status::Pending),
    ] {
        let mut ledger = Ledger::new(&census);
        let step = |trials: &mut Trials| trials.singly(&[mutant], &Tests::Selected);
        let transcript = play(&mut ledger, Tests::Selected, |_| outcome.clone(), step);
        assert_eq!((ledger.status(mutant), ledger.is_pooled(mutant)), (status, false));
        assert_eq!(transcript.stopped, status == Status::Pending);
    }
}

#[test]
fn one_probe_in_64_of_the_usual_kind_brings_a_control() {
    let census = numbers();
    let mutants: Vec<_> = census.mutants().take(150).collect();
    for (tests, controls) in [(Tests::Selected, 2), (Tests::Isolated, 0)] {
        let step = |trials: &mut Trials| trials.singly(&mutants, &tests);
        let transcript = play(&mut Ledger::new(&census), Tests::Selected, |_| passes(), step);
        assert_eq!(transcript.probes().into_iter().filter(is_control).count(), controls);
        assert!(!transcript.distrusted);
    }
}

#[test]
fn after_a_failed_control_a_kill_must_happen_five_times_in_a_row() {
    let census = numbers();
    let mutants: Vec<_> = census.mutants().take(64).collect();
    let mut ledger = Ledger::new(&census);
    let mut failures_left = [0; 64];
    failures_left[..2].copy_from_slice(&[4, 5]);
    let answer = |probe: &Probe| {
        let Some(mutant) = probe.mutants().first() else { return fails() };
        failures_left[mutant.index()] -= 1;
        fails_if(failures_left[mutant.index()] >= 0)
    };
    let step = |trials: &mut Trials| trials.singly(&mutants, &Tests::Selected);
    assert!(play(&mut ledger, Tests::Selected, answer, step).distrusted);
    assert_eq!(ledger.kills().keys().collect::<Vec<_>>(), [&mutants[1]]);
}

#[test]
fn flakiness_and_what_the_suite_says_are_each_remarked_once() {
    let census = numbers();
    let mut ledger = Ledger::new(&census);
    let step = |trials: &mut Trials| {
        ["first sign", "second sign"].into_iter().try_for_each(|sign| {
            trials.suspect_flakiness(sign);
            trials.pause()
        })
    };
    let transcript = play(&mut ledger, Tests::Selected, |_| passes(), step);
    assert!(ledger.remarks[0].contains("first sign"));
    assert_eq!(ledger.remarks[1..], ["Forks are off."]);
    assert_eq!(transcript.witnessed.entries.len(), 2);
}
