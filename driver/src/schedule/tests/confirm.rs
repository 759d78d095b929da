//! Survivors that are drawn again.

use super::super::confirm::survivors;
use super::super::draw::Undrawn;
use super::*;

#[test]
fn one_miss_of_the_audit_leads_to_the_other_hidden_kills_of_its_recording() {
    let census = alike(1, json!(vec![1; 10]), Strategy::Exhaustive);
    let is_hidden = |it: &MutantNo| Seen::of(&census, *it).code == "NPR";
    let answer = |probe: &Probe| {
        fails_if(probe.tests == Tests::Selected && probe.mutants().iter().any(is_hidden))
    };
    let mut ledger = all_survived(&census);
    play(&mut ledger, Tests::Selected, answer, |trials| survivors(trials, &mut random()));
    assert_eq!((ledger.audit_misses, ledger.kills().len()), (1, 10));
}

#[test]
fn depth_inside_any_value_that_can_be_wiped_takes_no_more_pools() {
    let [deep, deeper] = [10, 20].map(|depth| {
        let nest = (0..depth).fold(json!(1), |inner, _| json!({ "in": inner }));
        let census = alike(1, json!({ "a": nest, "b": 1, "c": nest }), Strategy::Exhaustive);
        let ledger = all_survived(&census);
        Undrawn::of(&ledger, SubjectNo::new(0)).draw(&ledger, &mut random()).len()
    });
    assert!(deep > 0 && deep == deeper, "{deep} {deeper}");
}

#[test]
fn a_value_that_survives_only_one_way_of_wiping_it_shelters_nothing() {
    let nest = (0..8).fold(json!(1), |inner, _| json!({ "in": inner }));
    let census = alike(1, nest, Strategy::Exhaustive);
    let mut ledger = all_survived(&census);
    // An error is neither a survivor nor a kill.
    let mutants = census.mutants().filter(|it| Seen::of(&census, *it).code == "PTC").collect();
    ledger.apply(&Entry::Error { mutants, why: String::new() });
    let drawn = Undrawn::of(&ledger, SubjectNo::new(0)).draw(&ledger, &mut random()).concat();
    assert_eq!(drawn.len(), ledger.with_status(SubjectNo::new(0), Status::Survived).count());
}
