//! What the second round of pools costs, and what it finds.

use super::tests::{those, with};
use super::*;

const DEEPEST: &str = "/in/0/in/0/in/0/in/0/name";

fn deep(files: usize, strategy: Strategy) -> Census {
    let wrap = |inner, _| json!({ "id": 1, "in": [inner, { "id": 2 }] });
    census(&vec![vec![(0..4).fold(json!({ "name": "x" }), wrap)]; files], strategy)
}

/// The pools that were run with the exact command.
fn exact(suite: &Simulated) -> usize {
    suite.probes.iter().filter(|it| it.tests == Tests::Exact && !it.mutants().is_empty()).count()
}

#[test]
fn depth_that_no_test_reads_takes_no_more_pools_of_the_exact_command() {
    let census = deep(1, Strategy::Exhaustive);
    let mut unread = Simulated::killing(&census, |it| it.changes("/id"));
    unread.decide(Tests::Selected);
    // The test looks before it reads, so it passes without the values on the way.
    let mut read = Simulated::killing(&census, |it| it.path == DEEPEST && it.code == "PVR");
    let ledger = read.decide(Tests::Selected);
    assert!(exact(&unread) < 20 && exact(&read) > 40, "{} {}", exact(&unread), exact(&read));

    let probes = read.probes.iter().filter(|it| it.tests == Tests::Exact);
    let confirmed = probes.flat_map(Probe::mutants).map(|it| Seen::of(&census, *it)).collect();
    assert_eq!(with(&ledger, Status::Survived), confirmed);
}

#[test]
fn a_killer_that_the_selection_lacks_is_followed_to_any_depth() {
    let census = deep(2, Strategy::Exhaustive);
    let kills = |it: &Seen| it.file == 1 && it.changes(DEEPEST);
    for concerned in [None, Some(vec!["another test".into()])] {
        let rule = move |pool: &[Seen], tests: &Tests| {
            failing(matches!(tests, Tests::Exact | Tests::Isolated) && pool.iter().any(kills))
        };
        let mut suite = Simulated { concerned, ..Simulated::new(&census, rule) };
        let ledger = suite.decide(Tests::Selected);
        assert_eq!(with(&ledger, Status::Killed), those(&census, kills));
    }
}

#[test]
fn tests_that_have_no_part_in_the_recordings_run_for_a_quarter_of_the_pools() {
    let census = deep(2, Strategy::Exhaustive);
    let [all, fewer] = [None, Some(vec!["test".into()])].map(|concerned| {
        let mut suite = Simulated { concerned, ..Simulated::killing(&census, |_| false) };
        suite.decide(Tests::Selected);
        suite
    });
    assert_eq!(exact(&fewer), exact(&all).div_ceil(4));
    assert_eq!(fewer.probes.len(), all.probes.len());
}

#[test]
fn survivors_are_confirmed_again_only_if_they_are_no_longer_the_same() {
    let census = deep(2, Strategy::Fields);
    let mut ledger = Simulated::killing(&census, |it| it.changes("/id")).decide(Tests::Selected);
    let mut again = Simulated::killing(&census, |it| it.changes("/id"));
    again.go_on(&mut ledger, Tests::Selected);
    assert_eq!(exact(&again), 0);

    let is_npr = |it: &&MutantNo| Seen::of(&census, **it).code == "NPR";
    let withdrawn = *ledger.kills().keys().find(is_npr).unwrap();
    ledger.apply(&Entry::Survived { mutants: vec![withdrawn], pooled: false });
    let mut weakened = Simulated::killing(&census, |it| it.changes("/id") && it.code != "NPR");
    weakened.go_on(&mut ledger, Tests::Selected);
    assert!(exact(&weakened) > 0);
}
