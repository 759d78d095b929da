//! What entries make of the verdicts.

use super::*;

fn two_alike() -> Census {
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
    let census = two_alike();
    let [first, second] = at(&census, "/a", "NPR");
    let mut ledger = Ledger::new(&census);
    // The kill matrix records a kill a second time.
    ledger.apply(&killed(first, &["one"], Reason::Assertion));
    ledger.apply(&killed(first, &["one", "two"], Reason::Assertion));
    assert_eq!((ledger.status(second), ledger.is_pending(second)), (Status::Covered, false));
    ledger.apply(&Entry::Survived { mutants: vec![first], pooled: false });
    assert_eq!((ledger.status(second), ledger.is_pending(second)), (Status::Pending, true));
    assert!(ledger.kills().is_empty());
}

#[test]
fn a_kill_covers_a_pooled_survivor_but_not_one_that_ran_alone() {
    let census = alike(3, json!({ "a": 1 }), Strategy::Fields);
    let [first, pooled, alone] = at(&census, "/a", "NPR");
    let mut ledger = all_survived(&census);
    ledger.apply(&Entry::Survived { mutants: vec![alone], pooled: false });
    assert_eq!([pooled, alone].map(|it| ledger.is_pooled(it)), [true, false]);
    ledger.apply(&killed(first, &[], Reason::Exit));
    assert_eq!([pooled, alone].map(|it| ledger.status(it)), [Status::Covered, Status::Survived]);
    assert!(!ledger.is_pooled(pooled));
}

#[test]
fn an_error_keeps_its_cause_until_a_verdict_replaces_it() {
    let census = two_alike();
    let [first, second] = at(&census, "/a", "NPR");
    let mut ledger = Ledger::new(&census);
    ledger.apply(&Entry::Error { mutants: vec![first], why: "no disk".into() });
    ledger.apply(&Entry::Error { mutants: vec![second], why: "no memory".into() });
    assert_eq!([first, second].map(|it| ledger.error(it)), [Some("no disk"), Some("no memory")]);
    ledger.apply(&Entry::Survived { mutants: vec![first], pooled: false });
    assert_eq!([first, second].map(|it| ledger.error(it)), [None, Some("no memory")]);
}

#[test]
fn counts_add_up_and_a_remark_is_kept_once() {
    let census = two_alike();
    let mut ledger = Ledger::new(&census);
    for remark in ["slow", "flaky", "slow"] {
        ledger.apply(&Entry::Remark(remark.into()));
        ledger.apply(&Entry::Probes(7));
        ledger.apply(&Entry::Audit { sampled: 5, missed: 2 });
    }
    assert_eq!(ledger.remarks, ["slow", "flaky"]);
    assert_eq!((ledger.probes, ledger.audited, ledger.audit_misses), (21, 15, 6));
}
