//! Controls, exchanges that no test plays, and recordings that no test uses.

use super::*;

/// The exchanges of a recording of three that are called unplayed, if `rule` says what the test does
/// when some have their requests broken.
fn unplayed(rule: impl Fn(&[u32], &mut Call) -> TestEnding + Send) -> Vec<u32> {
    let index = of_cassettes(&[vec![json!({}); 3]], Strategy::Fields);
    let mut suite = Simulated::new(&index, move |call| match call.change {
        Change::BreakRequests(broken) => rule(&broken[0].1, call),
        _ => rule(&[], call),
    });
    suite.rule_judges_all = true;
    let [pooled, solo] = [true, false].map(|pooled| {
        let (verdicts, _) = suite.decide(pooled);
        let unplayed: Vec<_> =
            verdicts.unreached.iter().filter_map(|(_, exchange)| *exchange).collect();
        let in_those = those(&index, |seen| unplayed.contains(&seen.exchange));
        assert_eq!(with(&verdicts, Status::Unreached), in_those);
        unplayed
    });
    assert_eq!(pooled, solo);
    pooled
}

#[test]
fn of_exchanges_that_stand_in_for_each_other_the_first_is_played() {
    assert_eq!(unplayed(|broken, _| fails_if(broken.len() == 3)), [1, 2]);
    assert_eq!(unplayed(|broken, _| fails_if(broken.len() >= 2)), [2]);
    assert_eq!(unplayed(|broken, _| fails_if(broken.contains(&1))), [0, 2]);
}

#[test]
fn an_exchange_is_played_if_the_exact_command_needs_it() {
    assert!(
        unplayed(|broken, call| fails_if(!broken.is_empty() && call.rung == Rung::Exact))
            .is_empty()
    );
}

#[test]
fn an_exchange_is_played_if_the_test_skips_without_it() {
    let skips = |broken: &[u32], _: &mut Call| match broken.contains(&1) {
        true => TestEnding::Skipped,
        false => TestEnding::Passed,
    };
    assert_eq!(unplayed(skips), [0, 2]);
}

#[test]
fn an_exchange_is_played_if_the_recorder_asks_a_service_in_its_place() {
    let records_again = |broken: &[u32], call: &mut Call| {
        *call.connections = 3 + u32::from(broken.contains(&1));
        TestEnding::Passed
    };
    assert_eq!(unplayed(records_again), [0, 2]);
}

#[test]
fn a_recording_whose_control_fails_gets_errors_and_no_kills() {
    let index = api(5, 1, Strategy::Exhaustive);
    let suite =
        Simulated::new(&index, |call| fails_if(call.test == 3 && *call.change != Change::Nothing));
    let (verdicts, _) = suite.pooled();
    assert_eq!(with(&verdicts, Status::Error), those(&index, |seen| seen.file == 3));
    assert_eq!(with(&verdicts, Status::Survived), those(&index, |seen| seen.file != 3));
}

#[test]
fn a_control_that_fails_only_once_shows_flakiness_and_spoils_no_recording() {
    let index = alike(1, json!({}), Strategy::Fields);
    let mut is_first = true;
    let (verdicts, _) =
        Simulated::new(&index, move |_| fails_if(std::mem::take(&mut is_first))).solo();
    assert!(has_remark(&verdicts, "a control failed, and then passed"));
    assert_eq!(with(&verdicts, Status::Survived).len(), index.mutants().len());
}

#[test]
fn a_recording_is_called_unused_only_if_it_has_no_kill_and_passes_unreadable() {
    let files = ["unused.json", "parsed.json", "exact.json", "killed.json", "skipped.json"];
    let index = of_files(&files.map(|name| (name, "[1]")), scope(Strategy::Exhaustive));
    let mut suite = Simulated::new(&index, |call| {
        let is_corrupt = matches!(call.change, Change::Corrupt(_));
        fails_if(match files[call.test] {
            "parsed.json" => is_corrupt,
            "exact.json" => is_corrupt && call.rung == Rung::Exact,
            "killed.json" => call.has(|seen| seen.code == "NPR"),
            _ => false,
        })
    });
    (suite.rule_judges_all, suite.skipped) = (true, vec![4]);
    let remarks = suite.pooled().0.remarks;
    assert!(matches!(&remarks[..], [only] if only.contains("unused.json")), "{remarks:?}");
}

#[test]
fn an_exchange_with_a_kill_is_played_though_its_request_is_ignored() {
    let kills =
        |call: &mut Call| fails_if(call.has(|seen| seen.exchange == 1 && seen.code == "R5XX"));
    assert_eq!(unplayed(|_, call| kills(call)), [0, 2]);
}

/// The probes of a run on one recording with so many `exchanges`, of which the test plays three.
fn probes_with_unplayed(exchanges: usize, matches_requests: bool) -> usize {
    let played = [1, exchanges as u32 / 3, exchanges as u32 - 2];
    let index = of_cassettes(&[vec![json!({ "n": 1 }); exchanges]], Strategy::Fields);
    let mut suite = Simulated::new(&index, |call| match call.change {
        Change::BreakRequests(broken) => {
            fails_if(matches_requests && broken[0].1.iter().any(|one| played.contains(one)))
        }
        _ => fails_if(call.has(|seen| played.contains(&seen.exchange) && seen.path == "/n")),
    });
    suite.rule_judges_all = true;
    let (verdicts, log) = suite.pooled();
    assert_eq!(
        with(&verdicts, Status::Unreached),
        those(&index, |seen| !played.contains(&seen.exchange))
    );
    log.served.len()
}

#[test]
fn ten_times_the_unplayed_exchanges_take_at_most_twice_the_probes() {
    for matches_requests in [true, false] {
        let [few, many] = [200, 2000].map(|count| probes_with_unplayed(count, matches_requests));
        assert!(many <= 2 * few && many < 400, "{few} and {many}");
    }
}
