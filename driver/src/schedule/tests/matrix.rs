//! The kill matrix.

use super::*;

#[test]
fn each_reader_is_asked_once_about_each_kill_that_it_may_have_missed() {
    let census = alike(2, json!({ "a": 1 }), Strategy::Exhaustive);
    let [[partly, unread], [wholly, _], [cut_short, _], [survivor, _]] =
        ["NPR", "NPS", "OPR", "PTC"].map(|code| at(&census, "/a", code));
    let readers = names(&script::READERS);
    let mut ledger = all_survived(&census);
    for mutant in [partly, unread, cut_short] {
        ledger.apply(&killed(mutant, &["one"], Reason::Assertion));
    }
    ledger.apply(&killed(wholly, &script::READERS, Reason::Assertion));
    let fill = |ledger: &mut Ledger| {
        let answer = |probe: &Probe| {
            let complete = probe.mutants() != [cut_short];
            Outcome::Failed(Failure { tests: names(&["one", "three"]), complete, ..failure() })
        };
        let subjects = census.subjects().collect::<Vec<_>>();
        play(ledger, Tests::Selected, answer, |trials| fill_matrix(trials, &subjects)).probes()
    };
    let probe = |mutant| Probe::of(vec![mutant], Tests::Named(readers.clone()));

    assert_eq!(fill(&mut ledger), [probe(cut_short), probe(partly)]);
    assert_eq!(ledger.kills()[&partly].tests, names(&["one", "three"]));
    assert_eq!(
        [partly, wholly, survivor, cut_short, unread].map(|it| ledger.missed_by(it)),
        [Some(&readers[1..2]), Some(&[]), Some(&readers), None, None]
    );
    assert_eq!(fill(&mut ledger), [probe(cut_short)]);
}
