//! What entries make of the verdicts.

use super::*;

fn two_alike() -> MutantIndex {
    alike(2, json!({ "a": 1 }), Strategy::Fields)
}

#[test]
fn a_status_has_one_name_in_text_and_in_json() {
    for status in Status::ALL {
        assert_eq!(json!(status), status.name());
    }
}

#[test]
fn a_kill_covers_its_fault_until_it_is_withdrawn() {
    let index = two_alike();
    let [first, second] = at(&index, "/a", "NPR");
    let mut verdicts = Verdicts::new(&index);
    // The kill matrix records a kill a second time.
    verdicts.apply(&killed(first, &["one"], Rung::Exact));
    verdicts.apply(&killed(first, &["one", "two"], Rung::Exact));
    assert_eq!((verdicts.status(second), verdicts.is_pending(second)), (Status::Covered, false));
    verdicts.apply(&RunEvent::Survived { mutants: vec![first], pooled: false });
    assert_eq!((verdicts.status(second), verdicts.is_pending(second)), (Status::Pending, true));
    assert!(verdicts.kills().is_empty());
}

#[test]
fn a_kill_covers_a_pooled_survivor_but_not_one_that_ran_alone() {
    let index = alike(3, json!({ "a": 1 }), Strategy::Fields);
    let [first, pooled, alone] = at(&index, "/a", "NPR");
    let mut verdicts = all_survived(&index);
    verdicts.apply(&RunEvent::Survived { mutants: vec![alone], pooled: false });
    assert_eq!([pooled, alone].map(|it| verdicts.is_pooled(it)), [true, false]);
    verdicts.apply(&killed(first, &[], Rung::Exact));
    assert_eq!([pooled, alone].map(|it| verdicts.status(it)), [Status::Covered, Status::Survived]);
    assert!(!verdicts.is_pooled(pooled));
}

#[test]
fn an_error_keeps_its_cause_until_a_verdict_replaces_it() {
    let index = two_alike();
    let [first, second] = at(&index, "/a", "NPR");
    let mut verdicts = Verdicts::new(&index);
    verdicts.apply(&RunEvent::Error { mutants: vec![first], why: "no disk".into() });
    verdicts.apply(&RunEvent::Error { mutants: vec![second], why: "no memory".into() });
    assert_eq!([first, second].map(|it| verdicts.error(it)), [Some("no disk"), Some("no memory")]);
    verdicts.apply(&RunEvent::Survived { mutants: vec![first], pooled: false });
    assert_eq!([first, second].map(|it| verdicts.error(it)), [None, Some("no memory")]);
}

#[test]
fn counts_add_up_and_a_remark_is_kept_once() {
    let index = two_alike();
    let mut verdicts = Verdicts::new(&index);
    for remark in ["slow", "flaky", "slow"] {
        verdicts.apply(&RunEvent::Remark(remark.into()));
        verdicts.apply(&RunEvent::Probes(7));
        verdicts.apply(&RunEvent::Audit { sampled: 5, missed: 2 });
    }
    assert_eq!(verdicts.remarks, ["slow", "flaky"]);
    assert_eq!((verdicts.probes, verdicts.audited, verdicts.audit_misses), (21, 15, 6));
}

#[test]
fn a_kill_is_doubted_once_its_target_requires_more_whichever_comes_first() {
    let index = alike(2, json!({ "a": 1 }), Strategy::Exhaustive);
    let [[forked, elsewhere], [exact, _]] = ["NPR", "NPS"].map(|code| at(&index, "/a", code));
    let trust = Trust { rung: Rung::Fresh, repeats: 1 };
    let mut events = [
        killed(forked, &[], Rung::Forked),
        killed(elsewhere, &[], Rung::Forked),
        killed(exact, &[], Rung::Exact),
        RunEvent::Required { target: TargetNo::new(0), trust },
    ];
    for _ in 0..2 {
        let mut verdicts = Verdicts::new(&index);
        events.iter().for_each(|event| verdicts.apply(event));
        let statuses = [forked, elsewhere, exact].map(|mutant| verdicts.status(mutant));
        assert_eq!(statuses, [Status::Pending, Status::Killed, Status::Killed]);
        assert_eq!(Vec::from_iter(verdicts.doubted().keys()), [&forked]);
        events.reverse();
    }
}
