//! The per-test checks, and the kill matrix.

use super::*;

/// The tests that accept a change of this kind.
fn accepting(verdicts: &Verdicts, kind: CheckKind) -> BTreeSet<TestName> {
    let accepted = verdicts.evidence.iter().filter_map(|(_, evidence)| match evidence {
        Evidence::Accepted(acceptance) if acceptance.kind == kind => Some(acceptance.test.clone()),
        _ => None,
    });
    accepted.collect()
}

#[test]
fn only_a_test_that_plays_the_exchange_and_passes_is_blamed() {
    let index = alike(1, page(2), Strategy::Fields);
    let roles =
        ["careful", "careless", "only opens the file", "skips on a change", "always skipped"];
    let mut suite = Simulated::new(&index, |call| {
        let is_broken = matches!(call.change, Change::BreakRequests(_));
        match roles[call.test] {
            "careful" => fails_if(is_broken || call.has(|_| true)),
            "only opens the file" => TestEnding::Passed,
            "skips on a change" if call.has(|_| true) => TestEnding::Skipped,
            _ => fails_if(is_broken),
        }
    });
    (suite.opens, suite.skipped, suite.rule_judges_all) = (vec![vec![0]; 5], vec![4], true);
    for pooled in [true, false] {
        let (verdicts, _) = suite.decide(pooled);
        for kind in [CheckKind::Empty, CheckKind::Error, CheckKind::Values] {
            assert_eq!(accepting(&verdicts, kind), [fake::test_name(1)].into(), "{kind:?}");
        }
    }
}

#[test]
fn the_matrix_asks_each_reader_once_about_each_kill() {
    let index = alike(1, json!({ "a": 1 }), Strategy::Exhaustive);
    let [[partly], [wholly], [survivor]] = ["NPR", "NPS", "PTC"].map(|code| at(&index, "/a", code));
    let mut suite = Simulated::new(&index, |call| match call.test {
        3 if call.has(|seen| seen.code == "NPR") => TestEnding::Skipped,
        test => fails_if(call.has(|seen| seen.code == "NPS" || (seen.code == "NPR" && test != 1))),
    });
    (suite.opens, suite.goals.kill_matrix) = (vec![vec![0]; 4], true);
    let readers: Vec<_> = (0..4).map(fake::test_name).collect();

    let (mut verdicts, _) = suite.pooled();
    assert_eq!(verdicts.kills()[&partly].tests, [0, 2].map(fake::test_name));
    assert_eq!(
        [partly, wholly, survivor].map(|mutant| verdicts.missed_by(mutant)),
        [Some(&readers[1..2]), Some(&[]), Some(&readers)]
    );
    assert!(suite.resume(&mut verdicts, true).probes(|stage| stage == "kill matrix").is_empty());
}

#[test]
fn a_check_that_gives_no_evidence_is_an_error_and_not_a_clean_bill() {
    let index = alike(1, page(2), Strategy::Fields);
    let suite = Simulated::new(&index, |call| {
        if matches!(call.change, Change::OtherValues(_)) {
            *call.error = Some("too many events".to_owned());
        }
        TestEnding::Passed
    });
    let (verdicts, _) = suite.pooled();
    assert_eq!(with(&verdicts, Status::Error), those(&index, |seen| seen.is("/total", "NPR")));
    assert!(!verdicts.evidence.contains(&(TargetNo::new(0), Evidence::Asked(CheckKind::Values))));
}

#[test]
fn a_stop_while_the_matrix_is_filled_withdraws_no_kill() {
    let index = alike(1, json!({ "a": 1 }), Strategy::Exhaustive);
    let mut suite = Simulated::new(&index, |call| {
        fails_if(call.test == 0 && call.has(|seen| seen.path == "/a"))
    });
    (suite.opens, suite.goals.kill_matrix) = (vec![vec![0]; 2], true);
    let (whole, log) = suite.pooled();
    suite.budget = (usize::MAX, log.processes - 1);
    let (stopped, _) = suite.pooled();
    assert!(!stopped.finished && !whole.kills().is_empty());
    assert_eq!(caught(&stopped), caught(&whole));
}
